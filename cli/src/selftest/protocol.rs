//! What the command and its children say to each other: one request on the child's stdin, and
//! messages among whatever the driver prints.

use std::collections::BTreeMap;
use std::time::Duration;

use dyncl_model::{Area, Plan};
use serde::{Deserialize, Serialize};

/// Comes before a message, which is JSON up to the end of the line.
pub const MARK: &str = "dyncl-selftest: ";

#[derive(Serialize, Deserialize)]
pub struct Request {
    seed: u64,
    operations: u64,
    threads: usize,
    areas: Vec<String>,
    pub task: Task,
}

#[derive(Serialize, Deserialize)]
pub enum Task {
    /// Runs rounds until the plan or the `time` is up, and has `patience` to shorten a failure.
    Run {
        time: Option<Duration>,
        patience: Duration,
    },
    /// Describes the first round.
    List,
    /// Runs these operations of the first round.
    Replay(Vec<usize>),
}

impl Request {
    pub fn new(plan: &Plan, task: Task) -> Self {
        let areas = plan.areas.iter().map(|area| area.name.into()).collect();
        Self {
            seed: plan.seed,
            operations: plan.operations,
            threads: plan.threads,
            areas,
            task,
        }
    }

    pub fn plan(&self) -> Plan {
        let areas = self
            .areas
            .iter()
            .filter_map(|name| Area::named(name))
            .collect();
        Plan {
            seed: self.seed,
            operations: self.operations,
            threads: self.threads,
            areas,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    Device(DeviceFacts),
    /// The child could not begin.
    Error(String),
    /// A round begins, after these operations.
    Round {
        seed: u64,
        counts: Counts,
    },
    /// The round failed. Shortening it follows, which the driver may not survive.
    Wrong {
        message: String,
        operations: u64,
    },
    Listing(Vec<String>),
    Done(Counts),
}

#[derive(Serialize, Deserialize)]
pub struct DeviceFacts {
    pub name: String,
    pub platform: String,
    pub version: String,
    pub driver_version: String,
    /// Whether each is on.
    pub workarounds: BTreeMap<String, bool>,
}

/// By the name of the area.
pub type Counts = BTreeMap<String, Count>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Count {
    pub ran: u64,
    pub skipped: u64,
    pub reason: Option<String>,
}
