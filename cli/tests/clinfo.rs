//! `dyncl info --json` against `clinfo --raw`, on each real driver.

use std::collections::BTreeSet;
use std::process::{Command, ExitCode};

use serde_json::Value;
use test_harness::{Outcome, cases, missing, version_cap};

cases![json_agrees_with_clinfo @ 1.1 @ 1.2];

/// Answers that differ from one process to the next.
const CHANGING: &[&str] = &[
    "CL_DEVICE_MAX_CLOCK_FREQUENCY",
    "CL_DEVICE_GLOBAL_FREE_MEMORY_AMD",
];

/// Answers for which clinfo has a notation of its own.
const OTHER_NOTATION: &[&str] = &[
    "CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR",
    "CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR",
    "CL_DEVICE_LUID",
    "CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT",
    "CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT",
    "CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT",
];

fn json_agrees_with_clinfo() -> Outcome {
    let clinfo = Command::new("clinfo")
        .arg("--raw")
        .output()
        .map_err(|error| missing(format!("clinfo: {error}")))?;
    let dyncl = Command::new(env!("CARGO_BIN_EXE_dyncl"))
        .args(["info", "--json"])
        .output()?;
    assert!(dyncl.status.success(), "{dyncl:?}");
    let document: Value = serde_json::from_slice(&dyncl.stdout)?;
    let platform = &document["platforms"][0];
    let (mut agreed, mut disagreements, mut seen) = (0, Vec::new(), BTreeSet::new());
    for (query, theirs) in String::from_utf8_lossy(&clinfo.stdout)
        .lines()
        .filter_map(answer)
    {
        // A query comes again for each further platform and device.
        if !seen.insert(query) {
            continue;
        }
        let object = if query.starts_with("CL_PLATFORM") {
            platform
        } else {
            &platform["devices"][0]
        };
        let core_name = query.trim_end_matches("_KHR");
        let Some(ours) = object["info"].get(query).or(object["info"].get(core_name)) else {
            continue;
        };
        let is_held_back = ours.is_null() && version_cap().is_some();
        if is_held_back
            || CHANGING.contains(&query)
            || [query, core_name]
                .iter()
                .any(|name| OTHER_NOTATION.contains(name))
        {
            continue;
        }
        if agrees(ours, theirs) || differs_for_a_known_reason(query, ours, theirs) {
            agreed += 1;
        } else {
            disagreements.push(format!("{query}: {ours} against {theirs:?}"));
        }
    }
    assert!(disagreements.is_empty(), "{disagreements:#?}");
    assert!(agreed >= 60, "only {agreed} answers were compared");
    println!("{agreed} answers agree");
    Ok(())
}

fn differs_for_a_known_reason(query: &str, ours: &Value, theirs: &str) -> bool {
    match query {
        // PoCL answers this bitfield with 32 bits, which clinfo lets pass.
        "CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES" => ours.is_null() && theirs.is_empty(),
        // clinfo shows this bit for single precision only.
        "CL_DEVICE_DOUBLE_FP_CONFIG" | "CL_DEVICE_HALF_FP_CONFIG" => agrees(
            ours,
            &format!("{theirs} | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT"),
        ),
        _ => false,
    }
}

/// Splits a line such as `[POCL/0]  CL_DEVICE_NAME  cpu`.
fn answer(line: &str) -> Option<(&str, &str)> {
    let line = line
        .strip_prefix('[')
        .and_then(|rest| rest.split_once(']'))
        .map_or(line, |(_, rest)| rest)
        .trim();
    let (query, value) = line.split_once(' ').unwrap_or((line, ""));
    query.starts_with("CL_").then_some((query, value.trim()))
}

fn agrees(ours: &Value, theirs: &str) -> bool {
    match ours {
        // clinfo puts a failure between angle brackets.
        Value::Null => theirs.starts_with('<'),
        Value::Bool(yes) => theirs == if *yes { "CL_TRUE" } else { "CL_FALSE" },
        Value::Number(ours) => ours.as_u64() == number(theirs),
        Value::String(ours) => {
            ours == theirs.trim_start_matches("PCI-E, ")
                || number(theirs).is_some_and(|packed| version(packed) == *ours)
        }
        Value::Array(items) => {
            let mut ours: Vec<_> = items.iter().flat_map(words).collect();
            let theirs = theirs
                .split([' ', '|', ';'])
                .filter(|word| !["", "CL_NONE"].contains(word));
            let mut theirs: Vec<_> = theirs.map(unpack_version).collect();
            ours.sort();
            theirs.sort();
            ours == theirs
        }
        Value::Object(_) => false,
    }
}

/// An item of a list as clinfo would split it.
fn words(item: &Value) -> Vec<String> {
    let plain = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let text = match item {
        Value::Object(entry) => format!("{}:{}", plain(&entry["name"]), plain(&entry["version"])),
        _ => plain(item),
    };
    text.split(' ').map(str::to_owned).collect()
}

/// Turns `name:0x402000` into `name:1.2`.
fn unpack_version(word: &str) -> String {
    let entry = word
        .rsplit_once(':')
        .and_then(|(name, packed)| Some((name, number(packed)?)));
    entry.map_or_else(
        || word.to_owned(),
        |(name, packed)| format!("{name}:{}", version(packed)),
    )
}

fn version(packed: u64) -> String {
    match (packed >> 22, packed >> 12 & 0x3ff, packed & 0xfff) {
        (major, minor, 0) => format!("{major}.{minor}"),
        (major, minor, patch) => format!("{major}.{minor}.{patch}"),
    }
}

fn number(text: &str) -> Option<u64> {
    text.strip_prefix("0x").map_or_else(
        || text.parse().ok(),
        |digits| u64::from_str_radix(digits, 16).ok(),
    )
}

fn main() -> ExitCode {
    test_harness::main(&[CASES])
}
