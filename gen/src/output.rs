//! Formats the generated files, and writes them or compares them with what is on disk.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The folder that belongs to the generator alone.
pub const FOLDER: &str = "src/raw/generated";

/// Text by path, relative to the checkout.
pub type Files = BTreeMap<String, String>;

pub fn format(mut files: Files) -> Result<Files> {
    for (path, text) in &mut files {
        *text = rustfmt(text).with_context(|| format!("cannot format {path}"))?;
    }
    Ok(files)
}

fn rustfmt(text: &str) -> Result<String> {
    let mut child = Command::new("rustfmt")
        .args(["--edition", "2024"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .context("cannot run rustfmt")?;
    // rustfmt reads all of its input before it writes, so the pipes cannot block each other.
    child
        .stdin
        .take()
        .context("no pipe")?
        .write_all(text.as_bytes())?;
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "rustfmt failed");
    Ok(String::from_utf8(output.stdout)?)
}

pub fn check(root: &Path, files: &Files) -> Result<()> {
    let mut stale = strays(root, files)?;
    stale.extend(changed(root, files).map(|(path, _)| path));
    let list: String = stale
        .iter()
        .map(|path| format!("\n  {}", path.display()))
        .collect();
    ensure!(
        stale.is_empty(),
        "stale output; run `cargo run -p dyncl-gen`{list}"
    );
    Ok(())
}

pub fn write(root: &Path, files: &Files) -> Result<()> {
    fs::create_dir_all(root.join(FOLDER).join("ext"))?;
    fs::create_dir_all(root.join("tests/stub"))?;
    for path in strays(root, files)? {
        fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    for (path, text) in changed(root, files) {
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

fn changed<'a>(root: &Path, files: &'a Files) -> impl Iterator<Item = (PathBuf, &'a String)> {
    let files = files
        .iter()
        .map(move |(path, text)| (root.join(path), text));
    files.filter(|(path, text)| fs::read_to_string(path).ok().as_ref() != Some(text))
}

/// The files in the output folders that the generator does not produce.
fn strays(root: &Path, files: &Files) -> Result<Vec<PathBuf>> {
    let mut strays = Vec::new();
    for inner in [root.join(FOLDER), root.join(FOLDER).join("ext")] {
        for entry in
            fs::read_dir(&inner).with_context(|| format!("cannot list {}", inner.display()))?
        {
            let path = entry?.path();
            if path.is_file() && files.keys().all(|name| root.join(name) != path) {
                strays.push(path);
            }
        }
    }
    Ok(strays)
}
