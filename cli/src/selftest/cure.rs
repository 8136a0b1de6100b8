//! Finding the fewest workarounds that mend a fault.

use std::time::{Duration, Instant};
use std::{env, io};

use dyncl_model::Plan;

use super::protocol::{DeviceFacts, Request, Task};
use super::runner::{Ending, Fault, Runner};
use super::{AREA_TIME, OPERATIONS};

pub const VARIABLE: &str = "DYNCL_WORKAROUNDS";

/// If one area seems to need more workarounds than this, chance made it so.
const MOST_NEEDED: usize = 4;

pub enum Cure {
    Found(Vec<String>),
    /// It fails with every workaround on.
    None,
    /// It comes and goes, so a run without it proves nothing.
    Erratic,
    OutOfTime,
}

/// The value of [`VARIABLE`] that adds `forced` to what the user has set.
pub fn setting(forced: &[String]) -> String {
    let given = env::var(VARIABLE).ok().filter(|given| !given.is_empty());
    given
        .iter()
        .chain(forced)
        .map(String::as_str)
        .collect::<Vec<_>>()
        .join(",")
}

/// Tries the cures that are `known` from other areas, then all that are off, and narrows down.
pub fn find(
    runner: &Runner,
    device: &DeviceFacts,
    fault: &Fault,
    known: &mut Vec<String>,
) -> io::Result<Cure> {
    let attempt = |operations: u64, forced: &[String]| {
        let plan = Plan {
            operations: operations.max(fault.plan.operations),
            ..fault.plan.clone()
        };
        let task = Task::Run {
            time: Some(AREA_TIME),
            patience: Duration::ZERO,
        };
        runner
            .run(&Request::new(&plan, task), forced, &|_| {})
            .map(|run| run.ending)
    };
    // Briefly, the round that failed and a few more; or for as long as an area is tried.
    let (brief, long) = (OPERATIONS / 4, OPERATIONS);
    let off = device
        .workarounds
        .iter()
        // Those refuse the device, which mends nothing.
        .filter(|(name, on)| !**on && !matches!(name.as_str(), "no-context" | "check-linker"))
        .map(|(name, _)| name.clone());
    let mut candidates = known.clone();
    if candidates.is_empty() || !matches!(attempt(long, &candidates)?, Ending::Done) {
        candidates = off.collect();
        match attempt(long, &candidates)? {
            Ending::Done => {}
            Ending::Failed(_) => return Ok(Cure::None),
            Ending::OutOfTime => return Ok(Cure::OutOfTime),
        }
    }
    match attempt(brief, &[])? {
        Ending::Failed(_) => {}
        Ending::Done => return Ok(Cure::Erratic),
        Ending::OutOfTime => return Ok(Cure::OutOfTime),
    }
    let names = |chosen: &[usize]| {
        chosen
            .iter()
            .map(|&at| candidates[at].clone())
            .collect::<Vec<_>>()
    };
    let mends = |chosen: &[usize]| matches!(attempt(brief, &names(chosen)), Ok(Ending::Done));
    let deadline = runner
        .deadline
        .unwrap_or(Instant::now() + 10 * runner.timeout);
    let fewest = names(&dyncl_model::shorten(
        (0..candidates.len()).collect(),
        deadline,
        mends,
    ));
    if Instant::now() >= deadline {
        return Ok(Cure::OutOfTime);
    }
    // A fault that depends on timing lets some attempts pass by luck, so look at both sides again.
    match (attempt(long, &fewest)?, attempt(brief, &[])?) {
        (Ending::Done, Ending::Failed(_)) if fewest.len() <= MOST_NEEDED => {}
        (Ending::OutOfTime, _) | (_, Ending::OutOfTime) => return Ok(Cure::OutOfTime),
        _ => return Ok(Cure::Erratic),
    }
    known.extend(fewest.iter().cloned());
    known.sort();
    known.dedup();
    Ok(Cure::Found(fewest))
}
