//! What a run found.

use std::collections::BTreeMap;
use std::fmt;

use crate::Plan;

/// The operations of one area.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Count {
    /// How many ran.
    pub ran: u64,
    /// How many needed something that the device lacks.
    pub skipped: u64,
    /// Why the first of those was skipped.
    pub reason: Option<String>,
}

/// The operations of a run, by the name of their area.
#[derive(Clone, Debug, Default)]
pub struct Tally(pub BTreeMap<&'static str, Count>);

impl Tally {
    /// How many ran in all.
    pub fn ran(&self) -> u64 {
        self.0.values().map(|count| count.ran).sum()
    }

    pub(crate) fn add(&mut self, other: Self) {
        for (area, more) in other.0 {
            let count = self.0.entry(area).or_default();
            count.ran += more.ran;
            count.skipped += more.skipped;
            count.reason = count.reason.take().or(more.reason);
        }
    }
}

/// A round that gave wrong data, an error, a warning or a panic.
#[derive(Clone, Debug)]
pub struct Failure {
    /// A plan whose first round is this one.
    pub plan: Plan,
    /// What went wrong.
    pub message: String,
    /// The operations that it takes, by their places in the round. [`Model::list`](crate::Model::list)
    /// describes them.
    pub steps: Vec<usize>,
    /// Those operations as text, once the failure has been [shortened](crate::Model::shorten).
    pub listing: Vec<String>,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}\nrepeat it with: dyncl selftest {}",
            self.message, self.plan
        )?;
        self.listing
            .iter()
            .try_for_each(|line| write!(f, "\n  {line}"))
    }
}

impl std::error::Error for Failure {}
