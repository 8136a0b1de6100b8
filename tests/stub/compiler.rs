//! The C compiler that `CC` names.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use test_harness::{Failure, Finished, missing};

/// Compiles `source` with `folder` as the working directory.
pub fn compile(folder: &Path, source: &str, flags: &[&str]) -> Result<Finished, Failure> {
    let line = env::var("CC").unwrap_or("cc".into());
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().ok_or("CC is empty")?);
    command
        .args(words)
        .args(cfg!(target_arch = "x86").then_some("-m32"));
    fs::write(folder.join("input.c"), source)?;
    let output = command
        .current_dir(folder)
        .arg("input.c")
        .args(flags)
        .output();
    let output = output.map_err(|error| missing(format!("no C compiler `{line}`: {error}")))?;
    Ok(Finished {
        status: Some(output.status),
        stdout: String::from_utf8(output.stdout)?,
        stderr: String::from_utf8(output.stderr)?,
    })
}
