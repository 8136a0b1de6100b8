//! Dividing a host's devices among its processes.
//!
//! The processes never talk to each other, so each must arrive at the same list of cards by itself.
//! Nothing here may depend on the order of the platforms, which is the loader's choice.

use super::Fitting;
use super::rank::Rank;
use crate::raw;
use crate::safe::error::{Result, error};
use crate::safe::{PciAddress, Uuid};

/// Where Open MPI, MPICH and Slurm put a process's rank within its host.
///
/// Slurm comes last: under `mpiexec` in a Slurm job, all of a host's ranks inherit one value of its variable.
const LOCAL_RANK_VARIABLES: [&str; 3] = [
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MPI_LOCALRANKID",
    "SLURM_LOCALID",
];

/// One process's part of the equally best devices.
#[derive(Clone, Copy, Debug)]
pub(super) struct Share {
    pub(super) rank: usize,
    /// How many processes divide the devices. Without it, the share only changes their order.
    pub(super) ranks: Option<usize>,
}

/// One of the equally best devices. The fields are in the order of sorting.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Card {
    address: Option<PciAddress>,
    uuid: Option<Uuid>,
    /// The index of the device in its platform.
    index: usize,
    platform: usize,
}

impl Share {
    pub(super) fn from_launcher() -> Option<Self> {
        let rank = LOCAL_RANK_VARIABLES.iter().find_map(|name| {
            let value = raw::env::var(name)?;
            let rank = value.to_str().and_then(|text| text.trim().parse().ok());
            // The variable is another program's, so a bad value must not cost the app its device.
            if rank.is_none() {
                log::warn!("{name}={value:?} is not a rank, and is ignored");
            }
            rank
        })?;
        Some(Self { rank, ranks: None })
    }

    /// Moves this share to the front of `fitting`, which is best first, and returns how many devices
    /// the process may list. The other cards follow, so that ranks whose own cards fail fall back on
    /// different ones.
    pub(super) fn arrange(self, fitting: &mut Vec<Fitting>) -> Result<usize> {
        let (rank, ranks) = (self.rank, self.ranks.unwrap_or(usize::MAX));
        if self.ranks.is_some() && rank >= ranks {
            return Err(error!(
                InvalidInput,
                "there is no rank {rank} among {ranks}: ranks count from 0, within one host"
            ));
        }
        let cards = cards(fitting);
        let (mut own, mut others) = (Vec::new(), Vec::new());
        for step in 0..cards.len() {
            let number = (rank % cards.len() + step) % cards.len();
            let position = (cards[number].platform, cards[number].index);
            let found = fitting.iter().position(|(_, at, _)| *at == position);
            let device = found.map(|found| fitting.remove(found));
            match step == 0 || number % ranks == rank {
                true => own.extend(device),
                false => others.extend(device),
            }
        }
        let count = own.len();
        own.append(&mut others);
        own.append(fitting);
        *fitting = own;
        Ok(self.ranks.map_or(fitting.len(), |_| count))
    }
}

/// The equally best devices, with each card once, in the order that all processes agree on.
#[inline(never)]
fn cards(fitting: &[Fitting]) -> Vec<Card> {
    let Some((best, ..)) = fitting.first() else {
        return Vec::new();
    };
    // Each driver's offers stay together, so that a card goes to the best driver that has it.
    let mut offers: Vec<((Rank, &str, String), Card)> = Vec::new();
    for (rank, (platform, index), device) in fitting {
        if !rank.is_level_with(best) {
            continue;
        }
        let driver = match offers.iter().find(|(_, card)| card.platform == *platform) {
            Some((driver, _)) => driver.clone(),
            None => (
                *rank,
                device.platform().gate().name.as_str(),
                device.driver_version().unwrap_or_default(),
            ),
        };
        let card = Card {
            address: device.pci_address().ok(),
            uuid: device.uuid().ok(),
            index: *index,
            platform: *platform,
        };
        insert_sorted(&mut offers, (driver, card));
    }
    let mut cards = Vec::new();
    for (_, card) in offers {
        if cards.iter().all(|other| card.differs_from(other)) {
            insert_sorted(&mut cards, card);
        }
    }
    cards
}

#[inline(never)]
fn insert_sorted<T: Ord>(list: &mut Vec<T>, item: T) {
    list.insert(list.partition_point(|other| *other <= item), item);
}

impl Card {
    /// Whether the two are known to be different hardware.
    ///
    /// One driver's devices always are, even at one address: they may be tiles of a card, or differ only
    /// in a PCI domain that the driver does not report. Between drivers, only the bus and the slot are
    /// proof, since each driver may make up its own UUID for a card.
    fn differs_from(&self, other: &Self) -> bool {
        let same_uuid = self.uuid.is_some() && self.uuid == other.uuid;
        let apart = (self.address.zip(other.address))
            .is_some_and(|(a, b)| (a.bus, a.device) != (b.bus, b.device));
        self.platform == other.platform || (apart && !same_uuid)
    }
}
