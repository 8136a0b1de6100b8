//! The examples, run as a user would.

use test_harness::{
    Implementation, Outcome, cases, driver, example, missing, run, skip, with_two_drivers,
};

cases![
    saxpy_runs @ 1.1 @ 1.2,
    saxpy_runs_at_later_versions,
    saxpy_falls_back_on_a_platform_without_devices,
    async_pipeline_runs @ 1.1,
    typed_kernels_runs @ 1.1,
    matmul_runs_on_a_side_that_no_tile_divides,
    scan_runs_over_three_levels,
    scan_splits_its_input_between_two_drivers,
    service_answers_from_the_device,
    service_answers_from_the_cpu_without_opencl,
];

fn runs_on_a_device(name: &str, args: &[&str], environment: &[(&str, &str)]) -> Outcome {
    let device = dyncl::Queue::auto()?.device().to_string();
    let finished = run(example(name)?.args(args).envs(environment.iter().copied()))?;
    finished.assert_ends_with(&format!("{name}: ok on {device}"));
    Ok(())
}

fn saxpy_runs() -> Outcome {
    runs_on_a_device("saxpy", &[], &[])
}

fn saxpy_runs_at_later_versions() -> Outcome {
    ["2.0", "3.0"]
        .iter()
        .try_for_each(|version| runs_on_a_device("saxpy", &[], &[("DYNCL_MAX_VERSION", version)]))
}

fn saxpy_falls_back_on_a_platform_without_devices() -> Outcome {
    if !driver().is(Implementation::Rusticl) || driver().release >= (25, 2) {
        return skip("Clover is tried once, beside the rusticl of a Mesa that still has it");
    }
    let finished = run(example("saxpy")?.env("OCL_ICD_VENDORS", "mesa.icd"))?;
    if finished.last_line().contains("no OpenCL driver") {
        return Err(missing("Clover is not installed"));
    }
    let reason = r#"ok on the CPU (no OpenCL device: platform "Clover" lists no device"#;
    assert!(
        finished.success() && finished.last_line().contains(reason),
        "{finished}"
    );
    Ok(())
}

fn async_pipeline_runs() -> Outcome {
    runs_on_a_device("async_pipeline", &[], &[])
}

fn typed_kernels_runs() -> Outcome {
    runs_on_a_device("typed_kernels", &[], &[])
}

fn matmul_runs_on_a_side_that_no_tile_divides() -> Outcome {
    runs_on_a_device("matmul", &["10"], &[])
}

fn scan_runs_over_three_levels() -> Outcome {
    runs_on_a_device("scan", &["4200"], &[])
}

fn scan_splits_its_input_between_two_drivers() -> Outcome {
    with_two_drivers(|| {
        let devices = dyncl::Selector::new().devices()?;
        let names: Vec<_> = devices.iter().map(ToString::to_string).collect();
        assert!(names.len() >= 2, "{names:?}");
        let finished = run(example("scan")?.arg("1001"))?;
        finished.assert_ends_with(&format!("scan: ok on {}", names.join(" and ")));
        Ok(())
    })
}

fn service_answers_from_the_device() -> Outcome {
    runs_on_a_device("service", &["16"], &[])
}

fn service_answers_from_the_cpu_without_opencl() -> Outcome {
    let finished = run(example("service")?.arg("4").env("DYNCL_DISABLE", "1"))?;
    assert!(finished.success(), "{}", finished.stderr);
    let line = finished.last_line();
    assert!(
        line.starts_with("service: ok on the CPU (") && line.contains("DYNCL_DISABLE"),
        "{line}"
    );
    Ok(())
}
