//! No import in `src` points upwards or closes a circle. This needs no driver.

mod rules;
mod scan;

use std::fs;
use std::path::Path;

/// The faults of the crate, with `line` added to `file`.
fn faults_with(file: &str, line: &str) -> Vec<String> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let faults = rules::faults(&|name| {
        let text = fs::read_to_string(src.join(name)).ok()?;
        Some(if name == file { text + line } else { text })
    });
    faults.into_iter().collect()
}

#[test]
fn imports_point_downwards() {
    let faults = faults_with("", "");
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_planted_import_is_found_however_it_is_written() {
    for (file, line, fault) in [
        (
            "safe/driver/gate.rs",
            "use crate::safe::info::Query;",
            "upwards: safe::driver::gate",
        ),
        (
            "safe/resource/span.rs",
            "use crate::{Error, Queue as Q};",
            "upwards: safe::resource::span names crate::Queue",
        ),
        (
            "safe/command/order.rs",
            "fn f(_: crate::safe::Buffer<u8>) {}",
            "upwards: safe::command::order",
        ),
        (
            "safe/error.rs",
            "macro_rules! m { () => { $crate::Device::f() } }",
            "upwards: safe::error",
        ),
        (
            "safe/object/platform.rs",
            "use super::Device;",
            "upwards: safe::object::platform",
        ),
        ("raw/lazy.rs", "use crate::Error;", "upwards: raw::lazy"),
        (
            "safe/command/sink/place.rs",
            "use super::super::lower::*;",
            "in a circle: safe::command::sink::place",
        ),
    ] {
        let faults = faults_with(file, line);
        assert!(
            faults.iter().any(|found| found.starts_with(fault)),
            "{line}: {faults:?}"
        );
    }
}
