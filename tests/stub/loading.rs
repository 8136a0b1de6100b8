//! Finding the library, with stub libraries in a folder that the dynamic linker searches first.

use std::ffi::OsStr;
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;
use test_harness::{Failure, Outcome, cases, run, skip};

use crate::child;
use crate::compiler::compile;

cases![
    versioned_name_alone_loads,
    versioned_name_is_tried_first,
    library_that_is_not_opencl_is_passed_over,
    failure_lists_each_attempt_with_its_reason,
    free_functions_report_a_missing_library,
    free_functions_report_a_missing_command,
    no_platform_is_reported_after_one_call,
    variable_beats_the_process_and_the_search,
    failing_variable_has_no_second_choice,
    empty_variables_and_a_zero_switch_do_nothing,
    off_switch_opens_nothing,
    preloaded_library_beats_the_search,
    working_directory_is_not_searched,
    open_reports_awkward_names_on_one_line,
    set_uid_process_ignores_the_environment,
    eight_first_enumerations_see_the_same_devices,
    gl_commands_are_found_among_the_exports,
];

/// Runs one of [`child`]'s programs, with none of our own settings, and returns what it printed.
pub fn output(
    mut command: Command,
    program: &[&str],
    variables: &[(&str, &OsStr)],
) -> Result<String, Failure> {
    command
        .env_remove("OPENCL_LIBRARY")
        .env_remove("DYNCL_DISABLE")
        .envs(variables.iter().copied());
    let finished = run(command.arg(child::FLAG).args(program))?;
    assert!(finished.success(), "{finished}");
    Ok(finished.stdout.trim_end().to_owned())
}

struct System(TempDir);

impl System {
    /// Both usual names are empty files, which hide the machine's own library.
    fn new() -> Result<Self, Failure> {
        let system = Self(tempfile::tempdir()?);
        fs::write(system.path("libOpenCL.so.1"), "")?;
        fs::write(system.path("libOpenCL.so"), "")?;
        Ok(system)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn stub(&self, name: &str, options: &[&str]) -> Result<PathBuf, Failure> {
        let flags = [&["-shared", "-fPIC", "-o", name], options].concat();
        let compiled = compile(self.0.path(), include_str!("stub.c"), &flags)?;
        assert!(compiled.success(), "{compiled}");
        Ok(self.path(name))
    }

    fn run(&self, program: &[&str], variables: &[(&str, &OsStr)]) -> Result<String, Failure> {
        let mut command = Command::new(env::current_exe()?);
        command.env("LD_LIBRARY_PATH", self.0.path());
        output(command, program, variables)
    }
}

fn loaded(path: &Path) -> String {
    format!("loaded {}", path.display())
}

fn versioned_name_alone_loads() -> Outcome {
    let system = System::new()?;
    let stub = system.stub("libOpenCL.so.1", &[])?;
    assert_eq!(system.run(&["search"], &[])?, loaded(&stub));
    Ok(())
}

fn versioned_name_is_tried_first() -> Outcome {
    let system = System::new()?;
    let versioned = system.stub("libOpenCL.so.1", &[])?;
    system.stub("libOpenCL.so", &["-DCHATTY"])?;
    assert_eq!(system.run(&["search"], &[])?, loaded(&versioned));
    Ok(())
}

fn library_that_is_not_opencl_is_passed_over() -> Outcome {
    let system = System::new()?;
    system.stub("libOpenCL.so.1", &["-DNOT_OPENCL"])?;
    assert!(
        system
            .run(&["search"], &[])?
            .contains("libOpenCL.so.1 (has no clGetPlatformIDs)")
    );
    let second = system.stub("libOpenCL.so", &[])?;
    assert_eq!(system.run(&["search"], &[])?, loaded(&second));
    Ok(())
}

fn failure_lists_each_attempt_with_its_reason() -> Outcome {
    let text = System::new()?.run(&["search"], &[])?;
    let [attempts, message] = text.lines().collect::<Vec<_>>()[..] else {
        panic!("the message is not one line: {text}");
    };
    assert_eq!(
        attempts,
        r#"disabled false, tried ["this process", "libOpenCL.so.1", "libOpenCL.so"]"#
    );
    assert_eq!(message.matches("file too short").count(), 2, "{message}");
    assert!(message.contains("install an ICD loader"), "{message}");
    Ok(())
}

fn free_functions_report_a_missing_library() -> Outcome {
    assert_eq!(System::new()?.run(&["calls"], &[])?, "-1001 0, -1001 -1001");
    Ok(())
}

fn free_functions_report_a_missing_command() -> Outcome {
    let system = System::new()?;
    system.stub("libOpenCL.so.1", &[])?;
    assert_eq!(system.run(&["calls"], &[])?, "0 1, -59 -59");
    Ok(())
}

fn no_platform_is_reported_after_one_call() -> Outcome {
    let system = System::new()?;
    for status in [-1001, 0] {
        system.stub(
            "libOpenCL.so.1",
            &["-DCHATTY", "-DCOUNT=0", &format!("-DSTATUS={status}")],
        )?;
        assert_eq!(
            system.run(&["calls"], &[])?,
            format!("opened\nlisted\n{status} 0, -59 -59")
        );
    }
    Ok(())
}

fn variable_beats_the_process_and_the_search() -> Outcome {
    let system = System::new()?;
    let usual = system.stub("libOpenCL.so.1", &[])?;
    let chosen = system.stub("chosen one.so", &[])?;
    let variables = [
        ("OPENCL_LIBRARY", chosen.as_os_str()),
        ("LD_PRELOAD", usual.as_os_str()),
    ];
    assert_eq!(system.run(&["search"], &variables)?, loaded(&chosen));
    Ok(())
}

fn failing_variable_has_no_second_choice() -> Outcome {
    let system = System::new()?;
    system.stub("libOpenCL.so.1", &[])?;
    let text = system.run(&["search"], &[("OPENCL_LIBRARY", "absent.so".as_ref())])?;
    assert!(
        text.starts_with("disabled false, tried [\"absent.so\"]\n"),
        "{text}"
    );
    assert!(
        text.contains("No such file") && text.contains("correct OPENCL_LIBRARY"),
        "{text}"
    );
    Ok(())
}

fn empty_variables_and_a_zero_switch_do_nothing() -> Outcome {
    let system = System::new()?;
    let stub = system.stub("libOpenCL.so.1", &[])?;
    for (name, value) in [
        ("OPENCL_LIBRARY", ""),
        ("DYNCL_DISABLE", ""),
        ("DYNCL_DISABLE", "0"),
    ] {
        assert_eq!(
            system.run(&["search"], &[(name, value.as_ref())])?,
            loaded(&stub)
        );
    }
    Ok(())
}

fn off_switch_opens_nothing() -> Outcome {
    let system = System::new()?;
    let stub = system.stub("libOpenCL.so.1", &["-DCHATTY"])?;
    let variables = [
        ("DYNCL_DISABLE", "no".as_ref()),
        ("OPENCL_LIBRARY", stub.as_os_str()),
    ];
    for program in [&["search"][..], &["open", "libOpenCL.so.1"]] {
        assert!(system.run(program, &[])?.starts_with("opened\n"));
        let text = system.run(program, &variables)?;
        assert!(
            text.starts_with("disabled true, tried []\n") && text.contains("DYNCL_DISABLE"),
            "{text}"
        );
    }
    Ok(())
}

fn preloaded_library_beats_the_search() -> Outcome {
    let system = System::new()?;
    system.stub("libOpenCL.so.1", &["-DCHATTY"])?;
    let preloaded = system.stub("preloaded.so", &[])?;
    assert_eq!(
        system.run(&["search"], &[("LD_PRELOAD", preloaded.as_os_str())])?,
        loaded(&preloaded)
    );
    Ok(())
}

fn working_directory_is_not_searched() -> Outcome {
    let system = System::new()?;
    system.stub("libOpenCL.so.1", &["-DCHATTY"])?;
    let mut command = Command::new(env::current_exe()?);
    command
        .current_dir(system.0.path())
        .env_remove("LD_LIBRARY_PATH");
    assert!(!output(command, &["search"], &[])?.starts_with("opened"));
    Ok(())
}

fn open_reports_awkward_names_on_one_line() -> Outcome {
    let system = System::new()?;
    // With OpenCL in the process, the dynamic linker's meaning of the empty name would succeed.
    let preloaded = system.stub("preloaded.so", &[])?;
    for name in ["", "two\nlines\x1b[2J", "/", &"x".repeat(5000)] {
        let text = system.run(&["open", name], &[("LD_PRELOAD", preloaded.as_os_str())])?;
        assert!(
            text.starts_with("disabled false") && !text.contains('\x1b'),
            "{text}"
        );
        assert_eq!(text.lines().count(), 2, "{text}");
    }
    // SAFETY: no file has such a name.
    assert!(unsafe { dyncl::raw::Loader::open("a\0b") }.is_err());
    Ok(())
}

fn set_uid_process_ignores_the_environment() -> Outcome {
    const NOBODY: u32 = 65534;
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let copy = folder.path().join("set-uid");
    // A copy made in this process could leak its open file into another test's child, and be busy.
    assert!(run(Command::new("cp").arg(env::current_exe()?).arg(&copy))?.success());
    let obeys = || -> Result<[bool; 2], Failure> {
        let search =
            |name, value: &str| output(Command::new(&copy), &["search"], &[(name, value.as_ref())]);
        Ok([
            search("OPENCL_LIBRARY", "chosen.so")?.contains("chosen.so"),
            search("DYNCL_DISABLE", "1")?.contains("disabled true"),
        ])
    };
    assert_eq!(obeys()?, [true; 2]);
    if chown(&copy, Some(NOBODY), None).is_err() {
        return skip("only root can make a program set-uid to another user");
    }
    fs::set_permissions(&copy, fs::Permissions::from_mode(0o4755))?;
    if output(Command::new(&copy), &["user"], &[])? != NOBODY.to_string() {
        return skip("set-uid has no effect here");
    }
    assert_eq!(obeys()?, [false; 2]);
    Ok(())
}

fn eight_first_enumerations_see_the_same_devices() -> Outcome {
    let system = System::new()?;
    system.stub("libOpenCL.so.1", &[])?;
    assert_eq!(system.run(&["race"], &[])?, format!("{:?}", [1; 8]));
    Ok(())
}

fn gl_commands_are_found_among_the_exports() -> Outcome {
    let system = System::new()?;
    system.stub("libOpenCL.so.1", &[])?;
    assert_eq!(
        system.run(&["extensions"], &[])?.lines().last(),
        Some("Ok(true)")
    );
    Ok(())
}
