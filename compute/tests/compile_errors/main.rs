//! What is outside the language gives one error, at the user's own line, that says what to do.

use std::fs;
use std::path::Path;
use std::process::Command;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// What `cargo check` reports of a crate whose manifest has `manifest` under `[dependencies]`.
fn check(name: &str, manifest: &str, source: &str, options: &[&str]) -> String {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compile-errors");
    let project = scratch.join(name);
    fs::create_dir_all(project.join("src")).unwrap();
    let manifest = format!(
        "[workspace]\n[package]\nname = '{name}'\nedition = '2024'\n[dependencies]\n{manifest}"
    );
    fs::write(project.join("Cargo.toml"), manifest).unwrap();
    fs::write(project.join("src/lib.rs"), source).unwrap();
    fs::copy(
        Path::new(ROOT).join("../Cargo.lock"),
        project.join("Cargo.lock"),
    )
    .unwrap();
    let output = Command::new(env!("CARGO"))
        .args(["check", "--offline", "--quiet", "--message-format=short"])
        .args(options)
        .arg("--target-dir")
        .arg(scratch.join("target"))
        .current_dir(project)
        .output()
        .unwrap();
    String::from_utf8(output.stderr).unwrap()
}

/// Each line of `source` that ends in `//~ WORDS` has one error with those words, and no other has any.
fn assert_errors(name: &str, source: &str) {
    let report = check(name, &format!("dyncl-compute.path = {ROOT:?}"), source, &[]);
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

#[test]
fn a_users_macro_does_not_pass_for_the_standard_one() {
    let source = "#[dyncl_compute::device] mod ops {
        macro_rules! assert { ($holds:expr) => { _ = $holds }; }
        fn lenient(x: u32) { assert!(x < 9); } //~ ambiguous
    }";
    assert_errors("shadowed", source);
}

#[test]
fn the_crate_can_be_optional_and_renamed() {
    let manifest =
        format!("gpu = {{ package = 'dyncl-compute', path = {ROOT:?}, optional = true }}");
    let source = "#[cfg_attr(feature = \"gpu\", gpu::device)]
    pub mod ops {
        #[cfg_attr(feature = \"gpu\", kernel)]
        pub fn double(#[cfg_attr(feature = \"gpu\", each)] x: u32, y: &mut u32) { *y = 2 * x; }
    }

    pub fn run(y: &mut [u32; 1]) {
        #[cfg(feature = \"gpu\")]
        ops::Kernels::new(&gpu::Place::Host).unwrap().double(&[1], y).unwrap();
        ops::double(1, &mut y[0]);
    }";
    for options in [&[][..], &["--features=gpu"]] {
        assert_eq!(check("optional", &manifest, source, options), "");
    }
}

#[test]
fn the_borrow_checker_refuses_races_between_lanes() {
    assert_errors("races", include_str!("races.txt"));
}
