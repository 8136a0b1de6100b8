//! The example `saxpy`, where no device works.

use std::process::Command;

use fake_driver::{Installation, Script};
use test_harness::{Outcome, cases, example, run};

cases![falls_back_to_the_cpu_and_says_why, is_not_linked_to_opencl];

fn falls_back_to_the_cpu_and_says_why() -> Outcome {
    let no_device = fake_driver::Platform::new("OpenCL 3.0").devices([]);
    let installed = Installation::new([Script::new([]), Script::new([no_device])])?;
    for (variable, value, reason) in [
        (
            "OPENCL_LIBRARY",
            "/nowhere/libOpenCL.so".into(),
            "No such file",
        ),
        (
            "OPENCL_LIBRARY",
            "libm.so.6".into(),
            "has no clGetPlatformIDs",
        ),
        ("OPENCL_LIBRARY", installed.library(0), "no OpenCL driver"),
        ("OPENCL_LIBRARY", installed.library(1), "no OpenCL device"),
        ("DYNCL_DISABLE", "1".into(), "DYNCL_DISABLE"),
    ] {
        let finished = run(example("saxpy")?.env(variable, value))?;
        let line = finished.last_line();
        assert!(
            finished.success() && line.starts_with("saxpy: ok on the CPU ("),
            "{line}"
        );
        assert!(line.contains(reason), "{line}");
    }
    Ok(())
}

fn is_not_linked_to_opencl() -> Outcome {
    let program = example("saxpy")?.get_program().to_owned();
    let listing = run(Command::new("readelf").arg("-d").arg(program))?.stdout;
    assert!(
        listing.contains("NEEDED") && !listing.contains("OpenCL"),
        "{listing}"
    );
    Ok(())
}
