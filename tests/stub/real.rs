//! The loader with real drivers.

use std::env;
use std::path::Path;
use std::process::Command;

use test_harness::{Failure, Outcome, cases, example, missing, run, skip};

use crate::loading::output;

cases![
    oclgrind_takes_over_a_program_that_it_starts,
    eight_first_enumerations_agree_on_pocl,
    pocl_hands_out_its_extension_command,
    example_calls_the_extension_on_pocl,
];

const POCL: &str = "/etc/OpenCL/vendors/pocl.icd";

fn installed(path: &'static str) -> Result<&'static str, Failure> {
    if cfg!(target_arch = "x86") {
        skip("the installed drivers are those of the 64-bit host")?;
    }
    if !Path::new(path).exists() {
        return Err(missing(format!("no {path}")));
    }
    Ok(path)
}

fn on_pocl(program: &str) -> Result<String, Failure> {
    let vendor = installed(POCL)?;
    output(
        Command::new(env::current_exe()?),
        &[program],
        &[("OCL_ICD_VENDORS", vendor.as_ref())],
    )
}

fn oclgrind_takes_over_a_program_that_it_starts() -> Outcome {
    let mut command = Command::new(installed("/usr/bin/oclgrind")?);
    command.arg(env::current_exe()?);
    assert_eq!(output(command, &["platform"], &[])?, "Oclgrind");
    Ok(())
}

fn eight_first_enumerations_agree_on_pocl() -> Outcome {
    for _ in 0..5 {
        assert_eq!(on_pocl("race")?, format!("{:?}", [1; 8]));
    }
    Ok(())
}

fn pocl_hands_out_its_extension_command() -> Outcome {
    let text = on_pocl("extensions")?;
    assert!(text.contains("clSetContentSizeBufferPoCL: true"), "{text}");
    assert!(
        text.contains("NotAdvertised { extension: \"cl_khr_gl_sharing\" }"),
        "{text}"
    );
    Ok(())
}

fn example_calls_the_extension_on_pocl() -> Outcome {
    let vendor = installed(POCL)?;
    let mut command = example("raw_extension")?;
    let finished = run(command.env("OCL_ICD_VENDORS", vendor))?;
    assert!(
        finished.success() && finished.last_line().starts_with("raw_extension: ok on "),
        "{finished}"
    );
    let finished = run(command.env("DYNCL_DISABLE", "1"))?;
    assert!(
        finished.success()
            && finished
                .last_line()
                .starts_with("raw_extension: unsupported ("),
        "{finished}"
    );
    Ok(())
}
