//! The listing for people.

use std::io::{self, Write};

use dyncl::{Device, DeviceKind, Feature, Info, Library, Result, Workaround};

use super::Listing;
use crate::terminal::{line, write_table};

/// One row for each device, with a star before the `preferred` one.
pub fn write_summary(
    out: &mut dyn Write,
    listing: &Listing,
    preferred: Option<&Device>,
) -> io::Result<()> {
    let mut rows = vec![
        [
            "  ID", "DEVICE", "KIND", "OPENCL", "MEMORY", "UNITS", "PLATFORM", "DRIVER",
        ]
        .map(str::to_owned),
    ];
    for (p, (platform, devices)) in listing.iter().enumerate() {
        for (d, device) in devices.iter().enumerate() {
            let mark = if preferred == Some(device) { '*' } else { ' ' };
            rows.push([
                format!("{mark} {p}:{d}"),
                cell(device.name()),
                cell(device.kind().map(kind)),
                device.version().to_string(),
                cell(device.global_mem_size().map(size)),
                cell(device.max_compute_units()),
                cell(platform.name()),
                cell(device.driver_version()),
            ]);
        }
    }
    write_table(out, &rows)?;
    if preferred.is_some() {
        writeln!(out, "\n* is tried first; DYNCL_DEVICE=ID chooses another")?;
    }
    Ok(())
}

/// Every query of every platform and device.
pub fn write_answers(out: &mut dyn Write, library: Library, listing: &Listing) -> io::Result<()> {
    if let Some(path) = library.path() {
        writeln!(out, "Library: {}", line(path.display()))?;
    }
    for (p, (platform, devices)) in listing.iter().enumerate() {
        writeln!(out, "\nPlatform {p}: {}", line(platform))?;
        write_queries(out, platform.queries())?;
        for (d, device) in devices.iter().enumerate() {
            writeln!(out, "\nDevice {p}:{d}: {}", line(device))?;
            let features: Vec<_> = Feature::ALL
                .iter()
                .filter(|&&feature| device.supports(feature))
                .collect();
            writeln!(out, "  Features: {features:?}")?;
            writeln!(
                out,
                "  Workarounds (DYNCL_WORKAROUNDS=NAME,-NAME forces them):"
            )?;
            for Workaround {
                name, fault, on, ..
            } in device.workarounds()
            {
                let state = if on { "on" } else { "off" };
                writeln!(out, "    {state:3} {name:30} {fault}")?;
            }
            write_queries(out, device.queries())?;
        }
    }
    Ok(())
}

fn write_queries(out: &mut dyn Write, queries: Vec<Info>) -> io::Result<()> {
    for Info { name, value, .. } in queries {
        let answer = value.map_or_else(
            |error| {
                format!(
                    "({})",
                    error
                        .to_string()
                        .trim_start_matches(name)
                        .trim_start_matches([':', ' '])
                )
            },
            |value| value.to_string(),
        );
        writeln!(out, "  {name:50} {}", line(answer))?;
    }
    Ok(())
}

fn cell(answer: Result<impl ToString>) -> String {
    answer.map_or_else(|_| "?".to_owned(), |value| value.to_string())
}

fn kind(kind: DeviceKind) -> String {
    let names: Vec<_> = kind
        .difference(DeviceKind::DEFAULT)
        .iter_names()
        .map(|(name, _)| name)
        .collect();
    names.join("/")
}

fn size(bytes: u64) -> String {
    match bytes >> 20 {
        mib @ ..1024 => format!("{mib} MiB"),
        mib => format!("{:.1} GiB", mib as f64 / 1024.0),
    }
}
