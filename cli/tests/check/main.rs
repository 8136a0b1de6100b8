//! `dyncl check`, on each real driver.

mod rust;

use std::fs;
use std::io;
use std::process::{Command, ExitCode};

use tempfile::TempDir;
use test_harness::{Failure, Implementation, Outcome, cases, driver, version_cap};

cases![
    signatures_are_listed_in_order_of_name @ 1.1,
    error_gives_file_and_line_and_later_files_are_checked,
    definitions_and_headers_reach_the_compiler,
    files_as_editors_save_them_give_the_same_report,
    hit_gives_the_same_warnings_and_signatures @ 1.1,
    unreadable_input_is_refused_by_name,
    odd_names_stay_text,
    failure_is_reported_to_a_reader_that_has_left,
];

const SOURCE: &str = "// Größe
#define TYPE \\
    float
kernel void scale(TYPE a, global const TYPE *x, global TYPE *y) { *y = a * *x; }
kernel void clear(global uint *x) { *x = 0; }
";

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &[u8])]) -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        for (name, content) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap())?;
            fs::write(path, content)?;
        }
        Ok(Self(folder))
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_dyncl"));
        command.current_dir(&self.0).arg("check").args(arguments);
        command
    }

    /// The report of a run that must end with `status`.
    fn check(&self, arguments: &[&str], status: i32) -> Result<String, Failure> {
        let output = self.command(arguments).output()?;
        assert!(has_ended_with(output.status, status), "{output:?}");
        Ok(String::from_utf8(output.stdout)?)
    }
}

/// rusticl now and then crashes at exit by itself.
fn has_ended_with(status: std::process::ExitStatus, code: i32) -> bool {
    status
        .code()
        .map_or(driver().is(Implementation::Rusticl), |own| own == code)
}

fn signatures(report: &str) -> Vec<&str> {
    let lines = report.lines();
    lines
        .filter_map(|line| line.strip_prefix("  kernel void "))
        .collect()
}

fn signatures_are_listed_in_order_of_name() -> Outcome {
    let folder = Folder::with(&[("a.cl", SOURCE.as_bytes()), ("empty.cl", b"")])?;
    let report = folder.check(&["a.cl", "empty.cl"], 0)?;
    assert!(report.starts_with("a.cl: ok on "), "{report}");
    assert!(report.ends_with("  no kernels\n"), "{report}");
    let expected = if version_cap().as_deref() == Some("1.1") {
        [
            "clear(/* 1 that the driver does not describe */)",
            "scale(/* 3 that the driver does not describe */)",
        ]
    } else {
        [
            "clear(global uint* x)",
            "scale(float a, global const float* x, global float* y)",
        ]
    };
    assert_eq!(signatures(&report), expected);
    Ok(())
}

fn error_gives_file_and_line_and_later_files_are_checked() -> Outcome {
    let bad = b"\r\nkernel void k(global int *x) { *x = missing; }\r\n";
    let folder = Folder::with(&[("src/bad.cl", bad), ("good.cl", SOURCE.as_bytes())])?;
    let report = folder.check(&["src/bad.cl", "good.cl", "-DA", "-DB=2"], 1)?;
    assert!(report.starts_with("src/bad.cl: failed on "), "{report}");
    for part in ["src/bad.cl:2:", "'missing'", "\ngood.cl: ok on "] {
        assert!(report.contains(part), "{report}");
    }
    assert!(!report.contains("\\u000d"), "{report}");
    Ok(())
}

fn definitions_and_headers_reach_the_compiler() -> Outcome {
    let source = b"#include \"own.h\"\n#include <other.h>
        #if OWN != 1 || OTHER != 2 || FLAG != 1 || !(SAME)
        #error wrong
        #endif
        kernel void NAME(global int *x) {}";
    let folder = Folder::with(&[
        ("my src/a.cl", source),
        ("my src/own.h", b"#define OWN 1\n"),
        ("inc/own.h", b"#error the file's own folder comes first\n"),
        (
            "own.h",
            b"#error the working directory is not the file's folder\n",
        ),
        ("inc/other.h", b"#define OTHER 2\n"),
    ])?;
    let arguments = [
        "my src/a.cl",
        "-D",
        "NAME=named",
        "-DFLAG",
        "-DSAME=1 == 1",
        "-I",
        "inc",
    ];
    let report = folder.check(&arguments, 0)?;
    assert!(signatures(&report)[0].starts_with("named("), "{report}");
    assert!(folder.check(&arguments[..5], 1)?.contains("other.h"));
    Ok(())
}

fn files_as_editors_save_them_give_the_same_report() -> Outcome {
    let crlf = format!("\u{feff}{}", SOURCE.replace('\n', "\r\n"));
    let utf16 = |order: fn(u16) -> [u8; 2]| crlf.encode_utf16().flat_map(order).collect();
    let forms: [Vec<u8>; 5] = [
        crlf.clone().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        SOURCE.chars().map(|c| u8::try_from(c).unwrap()).collect(),
        SOURCE.trim_end().into(),
    ];
    let report_on = |bytes: &[u8]| Folder::with(&[("a.cl", bytes)])?.check(&["a.cl"], 0);
    let expected = report_on(SOURCE.as_bytes())?;
    for form in forms {
        assert_eq!(signatures(&report_on(&form)?), signatures(&expected));
    }
    Ok(())
}

fn hit_gives_the_same_warnings_and_signatures() -> Outcome {
    // A driver's own cache may keep no log, so the source is new each time.
    let now = std::time::SystemTime::now();
    let source = format!("#warning look here\n{SOURCE}// {now:?}\n");
    let folder = Folder::with(&[("a.cl", source.as_bytes())])?;
    let first = folder.check(&["a.cl", "--cache", "cache"], 0)?;
    let second = folder.check(&["a.cl", "--cache", "cache"], 0)?;
    // rusticl keeps no warnings.
    assert!(
        first.contains("look here") || driver().is(Implementation::Rusticl),
        "{first}"
    );
    assert_eq!(second, first.replacen('\n', ", from the cache\n", 1));
    // A cache that cannot be used fails nothing.
    let uncached = folder.check(&["a.cl", "--cache", "a.cl"], 0)?;
    assert_eq!(signatures(&uncached), signatures(&first));
    Ok(())
}

fn unreadable_input_is_refused_by_name() -> Outcome {
    let folder = Folder::with(&[("dir/a.cl", SOURCE.as_bytes()), ("nul.cl", b"k\0e\0")])?;
    fs::File::create(folder.0.path().join("huge.cl"))?.set_len(1 << 30)?;
    let report = folder.check(&["absent.cl", "dir", "nul.cl", "huge.cl"], 1)?;
    let causes = [
        ("absent.cl: failed", "os error"),
        ("dir: failed", "os error"),
        ("nul.cl: failed", "byte order mark"),
        ("huge.cl: failed", "over the limit"),
    ];
    assert_eq!(report.lines().count(), causes.len(), "{report}");
    for (line, (start, cause)) in report.lines().zip(causes) {
        assert!(line.starts_with(start) && line.contains(cause), "{line}");
    }
    assert!(
        folder
            .check(&["dir/a.cl", "-D", "A -w=1"], 1)?
            .contains("not a macro's name")
    );
    Ok(())
}

fn odd_names_stay_text() -> Outcome {
    let name = "it's here/\"\x1b[2J\n#error.cl";
    let source = format!("// \x1b[2J include\n#warning \x1b[2J\n{SOURCE}");
    let report = Folder::with(&[(name, source.as_bytes())])?.check(&[name], 0)?;
    assert!(
        report.starts_with("it's here/\"\\u001b[2J\\u000a#error.cl: ok on "),
        "{report}"
    );
    assert!(!report.contains('\x1b'), "{report:?}");
    Ok(())
}

fn failure_is_reported_to_a_reader_that_has_left() -> Outcome {
    let (_, closed) = io::pipe()?;
    let folder = Folder::with(&[("good.cl", SOURCE.as_bytes())])?;
    let status = folder
        .command(&["good.cl", "absent.cl"])
        .stdout(closed)
        .status()?;
    assert!(has_ended_with(status, 1), "{status}");
    Ok(())
}

fn main() -> ExitCode {
    test_harness::main(&[CASES, rust::CASES])
}
