//! What is outside the language gives one error, at the user's own line, that says what to do.

use std::fs;
use std::path::Path;
use std::process::Command;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Each line of `source` that ends in `//~ WORDS` has one error with those words, and no other has any.
fn assert_errors(name: &str, source: &str) {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compile-errors");
    let project = scratch.join(name);
    fs::create_dir_all(project.join("src")).unwrap();
    let manifest = format!(
        "[package]\nname = '{name}'\nedition = '2024'\n[dependencies]\ndyncl-compute.path = {ROOT:?}\n[workspace]\n"
    );
    fs::write(project.join("Cargo.toml"), manifest).unwrap();
    fs::write(project.join("src/lib.rs"), source).unwrap();
    fs::copy(
        Path::new(ROOT).join("../Cargo.lock"),
        project.join("Cargo.lock"),
    )
    .unwrap();
    let output = Command::new(env!("CARGO"))
        .args([
            "check",
            "--offline",
            "--quiet",
            "--message-format=short",
            "--target-dir",
        ])
        .arg(scratch.join("target"))
        .current_dir(project)
        .output()
        .unwrap();

    let report = String::from_utf8(output.stderr).unwrap();
    let mut wrong = Vec::new();
    for (number, line) in (1..).zip(source.lines()) {
        let is_here = |error: &&str| {
            error.starts_with(&format!("src/lib.rs:{number}:")) && error.contains(": error")
        };
        let errors = Vec::from_iter(report.lines().filter(is_here));
        match (line.split_once("//~ "), &errors[..]) {
            (None, []) => {}
            (Some((_, words)), [error]) if error.contains(words) => {}
            _ => wrong.push(format!("{number}: {line}\n{errors:#?}")),
        }
    }
    assert!(wrong.is_empty(), "{}\n\n{report}", wrong.join("\n"));
}

#[test]
fn the_macro_says_what_to_write_instead() {
    assert_errors("syntax", include_str!("syntax.txt"));
}

#[test]
fn errors_of_types_are_given_once() {
    assert_errors("types", include_str!("types.txt"));
}
