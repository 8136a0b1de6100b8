//! The info tables against the specification's, as `$OPENCL_REGISTRY/info-queries.tsv` lists them.
//!
//! For each row, a scripted driver of the row's version or extension answers with a value of the
//! row's C type. The object must list that query, and take the answer.

mod row;
mod tables;

use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use dyncl::{ErrorKind, InfoValue};
use fake_driver::{Fake, Platform, Script};
use libtest_mimic::{Arguments, Completion, Failed, Trial};

use crate::row::Row;
use crate::tables::{TABLES, Table};

const VERSIONS: [&str; 8] = ["1.0", "1.1", "1.2", "2.0", "2.1", "2.2", "3.0", "3.1"];

fn main() -> ExitCode {
    let mut trials = vec![trial(
        "every_core_function_has_a_table",
        every_core_function_has_a_table,
    )];
    trials.extend(
        TABLES
            .iter()
            .map(|table| trial(table.function, |rows| matches_its_rows(table, rows))),
    );
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// `faults` gives what is wrong.
fn trial(name: &str, faults: impl FnOnce(&[Row]) -> Vec<String> + Send + 'static) -> Trial {
    Trial::ignorable_test(name, || {
        let Some(folder) = env::var_os("OPENCL_REGISTRY") else {
            return Ok(Completion::ignored_with("OPENCL_REGISTRY is not set"));
        };
        let text = fs::read_to_string(PathBuf::from(folder).join("info-queries.tsv"))?;
        match faults(&Vec::from_iter(text.lines().skip(1).map(Row::parse))) {
            faults if faults.is_empty() => Ok(Completion::Completed),
            faults => Err(Failed::from(faults.join("\n"))),
        }
    })
}

fn every_core_function_has_a_table(rows: &[Row]) -> Vec<String> {
    let is_known = |row: &Row| TABLES.iter().any(|table| table.function == row.function);
    let orphans = rows
        .iter()
        .filter(|row| row.since().is_some() && !is_known(row));
    orphans
        .map(|row| format!("{} has no table", row.query))
        .collect()
}

fn matches_its_rows(table: &Table, rows: &[Row]) -> Vec<String> {
    let rows: Vec<_> = rows
        .iter()
        .filter(|row| row.function == table.function)
        .collect();
    assert!(!rows.is_empty(), "the file has no {}", table.function);
    let mut faults = Vec::new();
    for row in &rows {
        let aliases: Vec<_> = rows
            .iter()
            .filter(|other| other.value == row.value)
            .copied()
            .collect();
        let oldest = aliases.iter().filter_map(|alias| alias.since()).min();
        // Of the queries that only an extension has, those of platforms and devices are covered.
        if oldest.is_none() && !["clGetPlatformInfo", "clGetDeviceInfo"].contains(&table.function) {
            continue;
        }
        let mut check = |version: &str, extension: Option<&str>, is_allowed: bool| {
            let fault = match (
                ask(table, row, &aliases, version.max(table.since), extension),
                is_allowed,
            ) {
                (None, _) => "is missing".to_owned(),
                (Some(Ok(value)), true) if row.is_whole(&value) => return,
                (Some(Err(ErrorKind::Unsupported)), false) => return,
                (Some(answer), _) => format!("gives {answer:?}"),
            };
            faults.push(format!(
                "{} ({}) at {version} with {extension:?} {fault}",
                row.query, row.c_type
            ));
        };
        if let Some(version) = row.since() {
            check(version, None, true);
        }
        if let Some(extension) = row.extension() {
            check("1.0", Some(extension), true);
        }
        // Just before its time, the query must not reach the driver.
        let before = VERSIONS
            .into_iter()
            .rfind(|&version| oldest.is_none_or(|oldest| version < oldest));
        if let Some(version) = before.filter(|&version| version >= table.since) {
            check(version, None, false);
        }
    }
    faults
}

/// What the object lists for the row, under any of the query's names.
fn ask(
    table: &Table,
    row: &Row,
    aliases: &[&Row],
    version: &str,
    extension: Option<&str>,
) -> Option<Result<InfoValue, ErrorKind>> {
    let platform = extension.into_iter().fold(
        Platform::new(format!("OpenCL {version}")),
        Platform::extension,
    );
    let fake = Fake::new(Script::new([platform.with(|platform| {
        // Only the extension under test may open a query.
        platform.extensions.remove(0);
        platform.devices[0].extensions.clear();
    })]));
    let library = fake_driver::library!(&fake).unwrap();
    let device = library.platforms().unwrap()[0].devices().unwrap().remove(0);
    let listing = match (table.list)(&device, &|| {
        fake.change(|script| drop(script.answers.insert(row.value, row.answer())))
    }) {
        Ok(listing) => listing,
        Err(error) => return Some(Err(error.kind())),
    };
    let named = |query: &str| listing.iter().find(|(name, _)| *name == query);
    let (_, answer) =
        named(&row.query).or_else(|| aliases.iter().find_map(|alias| named(&alias.query)))?;
    Some(answer.clone())
}
