//! What the probe's errors and verdicts mean, and which driver is behind each.

use std::env;

use dyncl::probe::{PlatformReport, Report, Verdict};
use dyncl::{Error, ErrorKind};

use super::drivers::Driver;
use super::finding::Finding;
use super::prober::is_empty;

pub fn of_error(error: &Error) -> Finding {
    let code = match error.kind() {
        ErrorKind::Disabled => "disabled",
        ErrorKind::NoLibrary => "no-loader",
        _ => "no-probe",
    };
    // The library's messages end with their advice.
    let message = error.to_string();
    let separator = if code == "no-loader" { "); " } else { "; " };
    match message
        .rfind(separator)
        .map(|at| message.split_at(at + separator.len()))
    {
        Some((cause, advice)) => Finding::problem(code, cause.trim_end_matches("; "), advice),
        None => Finding::problem(code, message, "correct that, and run this again"),
    }
}

pub fn of_report(whole: &Report, drivers: &[Driver]) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut seen_alone = Vec::new();
    for driver in drivers {
        let (Some(alone), Ok(library)) = (&driver.alone, &driver.entry.library) else {
            continue;
        };
        let source = &driver.entry.source;
        for (part, verdict) in faults(alone) {
            let cause = format!("{library:?}, from {source}, tried alone: {part} {verdict}");
            let advice = format!(
                "update or reinstall that driver; to do without it, remove {source}, or set \
                 OCL_ICD_VENDORS to a folder with only the other .icd files"
            );
            findings.extend(of_verdict(verdict, cause, &advice));
            seen_alone.push(part);
        }
    }

    // The loader itself lists every driver's devices, so any fault may show as the library's.
    let is_explained = |part: &String| {
        seen_alone.contains(part)
            || (part == DRIVER && seen_alone.iter().any(|part| part.starts_with("platform")))
    };
    for (part, verdict) in faults(whole)
        .into_iter()
        .filter(|(part, _)| !is_explained(part))
    {
        let advice = match drivers {
            [] => "update or reinstall the driver",
            _ => "no driver did this alone, so two may clash: remove one .icd file at a time",
        };
        findings.extend(of_verdict(verdict, format!("{part} {verdict}"), advice));
    }

    let listed = whole
        .platforms
        .iter()
        .filter(|platform| platform.verdict == Verdict::Works);
    findings.extend(
        listed
            .filter(|platform| platform.devices.is_empty())
            .map(without_devices),
    );
    findings
}

/// For systems on which the doctor cannot see which drivers are registered.
pub fn without_platforms(whole: &Report) -> Option<Finding> {
    is_empty(whole).then(|| {
        Finding::problem(
            "no-driver",
            "the OpenCL library lists no platform",
            "install your GPU vendor's driver",
        )
    })
}

const DRIVER: &str = "the driver";

/// Each part that was tried and does not work.
fn faults(report: &Report) -> Vec<(String, &Verdict)> {
    let mut parts = vec![(DRIVER.to_owned(), &report.verdict)];
    for platform in &report.platforms {
        parts.push((format!("platform {:?}", platform.name), &platform.verdict));
        let devices = platform.devices.iter();
        parts.extend(devices.map(|device| (format!("device {:?}", device.name), &device.verdict)));
    }
    parts.retain(|(_, verdict)| code(verdict).is_some());
    parts
}

/// `advice` is for a fault of the driver's own. One that lacks its linker is sound, and dyncl's message
/// ends with the cure.
fn of_verdict(verdict: &Verdict, cause: String, advice: &str) -> Option<Finding> {
    let code = code(verdict)?;
    Some(match cause.rsplit_once("; ") {
        Some((cause, cure)) if cause.contains("the program `ld`") => {
            Finding::problem("no-linker", cause, cure)
        }
        _ => Finding::problem(code, cause, advice),
    })
}

fn code(verdict: &Verdict) -> Option<&'static str> {
    match verdict {
        Verdict::Failed(_) => Some("driver-fails"),
        Verdict::Crashed(_) => Some("driver-crashes"),
        Verdict::Hung(_) => Some("driver-hangs"),
        _ => None,
    }
}

fn without_devices(platform: &PlatformReport) -> Finding {
    if platform.name != "rusticl" {
        return Finding::note(
            "no-device",
            format!("platform {:?} lists no device", platform.name),
            "if it is the driver for your GPU, check that it supports the model and that a \
             container is given the device",
        );
    }
    let state = match env::var_os("RUSTICL_ENABLE") {
        Some(value) => format!("RUSTICL_ENABLE={value:?} enables none that is here"),
        None => "RUSTICL_ENABLE is not set".to_owned(),
    };
    Finding::problem(
        "rusticl-not-enabled",
        format!("Mesa's rusticl lists no device: {state}"),
        "set RUSTICL_ENABLE to your GPU's Mesa driver, such as radeonsi or iris, or to llvmpipe \
         for the CPU",
    )
}
