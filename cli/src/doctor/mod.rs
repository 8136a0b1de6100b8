//! `dyncl doctor`. No driver is loaded into this process: all that is known comes from probes.

mod drivers;
mod faults;
mod finding;
mod linking;
mod nodes;
mod output;
mod prober;
mod registry;
mod variables;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use dyncl::ErrorKind;
use dyncl::probe::Report;

use self::drivers::Driver;
use self::finding::Finding;
use self::prober::{Prober, both, each};
use self::registry::Registry;
use crate::{Outcome, terminal};

#[derive(clap::Args)]
pub struct Options {
    /// Print all that was found as JSON, for a bug report
    #[arg(long)]
    json: bool,
    /// How long each probe may take
    #[arg(long, value_name = "SECONDS", default_value_t = 12, value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
    /// The folder of device nodes
    #[arg(long, hide = true, default_value = "/dev")]
    dev: PathBuf,
}

struct Diagnosis {
    /// What an app's probe sees here.
    whole: dyncl::Result<Report>,
    drivers: Vec<Driver>,
    /// Problems first.
    findings: Vec<Finding>,
}

pub fn run(options: &Options, out: &mut dyn Write) -> Outcome {
    let diagnosis = diagnose(options)?;
    if options.json {
        terminal::write_json(out, &output::document(&diagnosis))?;
    } else {
        output::write_text(out, &diagnosis)?;
    }
    Ok(match diagnosis.best_device() {
        Some(_) => ExitCode::SUCCESS,
        None => ExitCode::FAILURE,
    })
}

fn diagnose(options: &Options) -> io::Result<Diagnosis> {
    let prober = Prober::new(Duration::from_secs(options.timeout))?;
    let (whole, obeys_vendors) = both(|| prober.whole(), || prober.library_obeys_vendors());
    let mut findings = Vec::from_iter(whole.as_ref().err().map(faults::of_error));
    let mut drivers = Vec::new();

    let error = whole.as_ref().err().map(dyncl::Error::kind);
    if matches!(error, None | Some(ErrorKind::NoLibrary)) {
        let report = whole.as_ref().ok();
        // Without a library the registry still shows what else is missing.
        let registry = Registry::read().filter(|_| obeys_vendors || report.is_none());
        let entries = registry
            .as_ref()
            .map_or(&[][..], |registry| &registry.entries);
        let about_variables;
        (drivers, about_variables) = both(
            || each(entries, |entry| Driver::examine(entry, &prober)),
            || variables::check(report, &prober),
        );
        match &registry {
            Some(registry) => findings.extend(drivers::check_registry(registry, &prober)),
            None => findings.extend(report.and_then(faults::without_platforms)),
        }
        findings.extend(
            drivers
                .iter()
                .filter_map(|driver| driver.check(report, &drivers, &prober)),
        );
        findings.extend(
            report
                .into_iter()
                .flat_map(|report| faults::of_report(report, &drivers)),
        );
        findings.extend(nodes::check(&options.dev));
        findings.extend(about_variables);
    }
    findings.sort_by_key(|finding| finding.severity);
    Ok(Diagnosis {
        whole,
        drivers,
        findings,
    })
}

impl Diagnosis {
    fn best_device(&self) -> Option<&dyncl::probe::DeviceReport> {
        Some(self.whole.as_ref().ok()?.working().ok()?[0])
    }
}
