//! What an app can learn of where its calls ran.

use std::fmt;

use dyncl::Place;

use super::rule::Reason;
use crate::error::Error;

/// Where the last call of one kernel and size ran, from [`Algorithms::choices`](crate::Algorithms::choices).
///
/// `Display` also reports why. If the call moved between the host and the device, this describes
/// its last part.
///
/// ```
/// use dyncl_compute::{Algorithms, Order, Place};
///
/// let ops = Algorithms::auto();
/// ops.sort(&mut [3, 1, 2], Order::Ascending)?;
/// let choice = &ops.choices()[0];
/// assert_eq!((choice.name(), choice.items(), choice.place()), ("sort", 3, &Place::Host));
/// assert_eq!(choice.to_string(), "`sort` of 3 items ran on the host, as a first call of its size");
/// # Ok::<(), dyncl_compute::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Choice {
    pub(super) name: &'static str,
    pub(super) items: u64,
    pub(super) place: Place,
    pub(super) reason: Reason,
}

impl Choice {
    /// The name of the kernel or the algorithm.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The number of items in the call. Calls share a `Choice` if their numbers of items round down
    /// to the same power of two.
    pub fn items(&self) -> u64 {
        self.items
    }

    /// Where the call ran.
    pub fn place(&self) -> &Place {
        &self.place
    }

    /// If the call ran on the host because no device could run it, the error that says why.
    pub fn error(&self) -> Option<&Error> {
        match &self.reason {
            Reason::Failed(error) => Some(error),
            _ => None,
        }
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "`{}` of {} items ran on {}",
            self.name, self.items, self.place
        )?;
        match &self.reason {
            Reason::First => f.write_str(", as a first call of its size"),
            Reason::NoGain => f.write_str(", as moving its data would take longer"),
            Reason::Unpaid => {
                f.write_str(", as there has been too little work to pay for starting a device")
            }
            Reason::Opening => f.write_str(", while another thread opened the device"),
            Reason::Trial => f.write_str(", to be timed there"),
            Reason::Faster(factor) => write!(f, ", which has been {factor:.1} times as fast"),
            Reason::Failed(error) => write!(f, ": {error}"),
        }
    }
}
