//! Fails if an item of a listing is gone from rustdoc's JSON, or has changed.
//!
//! Usage: `api-listing JSON LISTING [--release]`. The flag then adds the new items to the file.

use std::collections::BTreeSet;
use std::error::Error;
use std::{env, fs};

/// Auto traits that are unstable, or that no program can be expected to lean on.
const UNPROMISED: [&str; 4] = [
    "::Freeze for",
    "::UnsafeUnpin for",
    "UnwindSafe for",
    "::StructuralPartialEq for",
];

fn main() -> Result<(), Box<dyn Error>> {
    let (Some(json), Some(listing)) = (env::args().nth(1), env::args().nth(2)) else {
        return Err("usage: api-listing JSON LISTING [--release]".into());
    };
    let api = public_api::Builder::from_rustdoc_json(json)
        .omit_blanket_impls(true)
        .build()?;
    let lines = api
        .items()
        .map(ToString::to_string)
        .filter(|item| is_promise(item));
    let current: BTreeSet<_> = lines.collect();
    let released: BTreeSet<_> = fs::read_to_string(&listing)?
        .lines()
        .map(str::to_owned)
        .collect();

    let kept: BTreeSet<_> = current
        .iter()
        .map(|item| without_private_paths(item))
        .collect();
    let is_gone = |item: &&String| !kept.contains(&without_private_paths(item));
    let broken: Vec<_> = released.iter().filter(is_gone).collect();
    if !broken.is_empty() {
        broken
            .iter()
            .for_each(|item| eprintln!("removed or changed: {item}"));
        return Err("the released API must be kept".into());
    }
    println!(
        "{} released items are kept, and {} are new",
        released.len(),
        current.len() - released.len()
    );
    if env::args().nth(3).is_some_and(|flag| flag == "--release") {
        fs::write(&listing, Vec::from_iter(current).join("\n") + "\n")?;
    }
    Ok(())
}

/// A sealed trait is listed with its private module, which no program can name.
fn without_private_paths(item: &str) -> String {
    let item = item.replace("dyncl_compute::trusted::", "dyncl::safe::");
    let mut parts = item.split("dyncl::safe::");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |line, part| {
        line + part.trim_start_matches(|c: char| c.is_ascii_lowercase() || "_:".contains(c))
    })
}

/// The lack of a trait is no promise: it may be added. The manual's modules exist only in rustdoc.
fn is_promise(item: &str) -> bool {
    !item.contains(" dyncl::manual")
        && !item.contains(" !core::")
        && !UNPROMISED.iter().any(|name| item.contains(name))
}
