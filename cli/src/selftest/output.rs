//! The verdicts, as text and as JSON.

use std::collections::BTreeSet;
use std::io::{self, Write};

use dyncl_model::Area;
use serde_json::{Value, json};

use super::cure::{self, Cure};
use super::protocol::{Count, DeviceFacts};
use super::runner::{Ending, Fault, FaultKind};
use super::{MIX, Trial};
use crate::terminal;

/// A longer list of operations is left to the JSON.
const LISTED: usize = 30;

impl Trial {
    /// Plain transfers come between an area's own operations, and say nothing of it.
    fn count(&self) -> Count {
        let mut total = Count::default();
        for area in &self.plan.areas {
            let count = self.run.counts.get(area.name).cloned().unwrap_or_default();
            total.ran += count.ran;
            total.skipped += count.skipped;
            total.reason = total.reason.or(count.reason);
        }
        total
    }

    fn verdict(&self) -> &'static str {
        match &self.run.ending {
            Ending::Done => verdict_of(&self.count()),
            Ending::OutOfTime => "out of time",
            Ending::Failed(fault) => match fault.kind {
                FaultKind::Wrong => "wrong",
                FaultKind::Crashed => "crashed",
                FaultKind::Hung => "hung",
            },
        }
    }

    fn fault(&self) -> Option<&Fault> {
        match &self.run.ending {
            Ending::Failed(fault) => Some(fault),
            _ => None,
        }
    }

    fn workarounds(&self) -> Option<&[String]> {
        match &self.cure {
            Some(Cure::Found(names)) => Some(names),
            _ => None,
        }
    }

    fn remark(&self) -> String {
        let option = if self.name == MIX {
            "--mix all".into()
        } else {
            format!("--areas {}", self.name)
        };
        match (&self.run.ending, &self.cure) {
            (Ending::Done, _) => describe(&self.count()),
            (_, Some(Cure::Found(names))) => format!("mended by {}", assignment(names)),
            (_, Some(Cure::None)) => "no workaround mends it".into(),
            (_, Some(Cure::Erratic)) => "it comes and goes, so no cure can be told".into(),
            (_, Some(Cure::OutOfTime)) => {
                format!("no time was left to find a cure: run with {option}")
            }
            (_, None) => format!("run with {option}"),
        }
    }
}

fn verdict_of(count: &Count) -> &'static str {
    if count.ran == 0 { "not run" } else { "exact" }
}

fn describe(
    Count {
        ran,
        skipped,
        reason,
    }: &Count,
) -> String {
    match reason {
        None => format!("{ran} operations"),
        Some(reason) if *ran == 0 => reason.clone(),
        Some(reason) => format!("{ran} operations; {skipped} skipped: {reason}"),
    }
}

fn assignment(names: &[String]) -> String {
    format!("{}={}", cure::VARIABLE, cure::setting(names))
}

/// The setting that has every cure found.
fn all_cures(trials: &[Trial]) -> Option<String> {
    let names: BTreeSet<_> = trials
        .iter()
        .filter_map(Trial::workarounds)
        .flatten()
        .cloned()
        .collect();
    (!names.is_empty()).then(|| assignment(&Vec::from_iter(names)))
}

/// Whether something ran, and all that was tried ended well.
pub fn passed(trials: &[Trial]) -> bool {
    trials
        .iter()
        .all(|trial| matches!(trial.run.ending, Ending::Done))
        && trials.iter().any(|trial| trial.count().ran > 0)
}

pub fn list_areas() -> String {
    let lines = Area::ALL
        .iter()
        .map(|area| format!("\n  {:15}{}", area.name, area.about));
    format!("Areas:{}", lines.collect::<String>())
}

pub fn write_device(out: &mut dyn Write, device: &DeviceFacts) -> io::Result<()> {
    let DeviceFacts {
        name,
        platform,
        version,
        driver_version,
        ..
    } = device;
    let line = format!("{name} ({platform}, driver {driver_version}, OpenCL {version})");
    writeln!(out, "{}\n", terminal::line(line))
}

pub fn write_text(out: &mut dyn Write, trials: &[Trial]) -> io::Result<()> {
    let mut rows: Vec<_> = trials
        .iter()
        .map(|trial| [trial.name.into(), trial.verdict().into(), trial.remark()])
        .collect();
    // A mix that stands alone must show which of its areas ran.
    if let [mix] = trials
        && mix.name == MIX
        && matches!(mix.run.ending, Ending::Done)
    {
        rows.extend(mix.plan.areas.iter().map(|area| {
            let count = mix.run.counts.get(area.name).cloned().unwrap_or_default();
            [
                format!("  {}", area.name),
                verdict_of(&count).into(),
                describe(&count),
            ]
        }));
    }
    terminal::write_table(out, &rows)?;
    for trial in trials {
        trial
            .fault()
            .map_or(Ok(()), |fault| write_fault(out, trial.name, fault))?;
    }
    writeln!(out)?;
    if let Some(setting) = all_cures(trials) {
        writeln!(
            out,
            "Set {} for programs that use dyncl.",
            terminal::line(setting)
        )?;
    }
    let conclusion = if passed(trials) {
        "All that ran is exact."
    } else if trials.iter().any(|trial| trial.fault().is_some()) {
        "Not exact. Please report it, with the output of `dyncl selftest --json`."
    } else {
        "No fault was found, but too little ran to call it exact."
    };
    writeln!(out, "{conclusion}")
}

fn write_fault(out: &mut dyn Write, name: &str, fault: &Fault) -> io::Result<()> {
    writeln!(out, "\n{name}: {}", terminal::line(&fault.message))?;
    writeln!(out, "  repeat it with: dyncl selftest {}", fault.plan)?;
    match fault.listing.len() {
        0..=LISTED => fault
            .listing
            .iter()
            .try_for_each(|line| writeln!(out, "  {}", terminal::line(line)))?,
        count => writeln!(out, "  it takes {count} operations, which --json lists")?,
    }
    fault
        .output
        .iter()
        .try_for_each(|line| writeln!(out, "  > {}", terminal::line(line)))
}

pub fn document(device: &DeviceFacts, trials: &[Trial]) -> Value {
    let area = |trial: &Trial| {
        let Count {
            ran,
            skipped,
            reason,
        } = trial.count();
        let failure = trial.fault().map(|fault| {
            json!({
                "message": fault.message,
                "seed": fault.plan.seed,
                "repeat": format!("dyncl selftest {}", fault.plan),
                "operations": fault.listing,
                "output": fault.output,
                "workarounds": trial.workarounds(),
            })
        });
        json!({
            "name": trial.name,
            "verdict": trial.verdict(),
            "remark": trial.remark(),
            "ran": ran,
            "skipped": skipped,
            "skip_reason": reason,
            "failure": failure,
        })
    };
    json!({
        "dyncl": env!("CARGO_PKG_VERSION"),
        "system": format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS),
        "device": device,
        "exact": passed(trials),
        "setting": all_cures(trials),
        "areas": trials.iter().map(area).collect::<Vec<_>>(),
    })
}
