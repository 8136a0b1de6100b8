//! What real drivers cannot show: a device that fails, and the calls that a launch makes.

use dyncl::raw::{
    CL_BUILD_PROGRAM_FAILURE, CL_DEVICE_EXTENSIONS, CL_DEVICE_MAX_PARAMETER_SIZE,
    CL_DEVICE_MAX_WORK_ITEM_SIZES, CL_DEVICE_PROFILE, CL_DEVICE_SINGLE_FP_CONFIG,
    CL_OUT_OF_RESOURCES,
};
use dyncl::{FpConfig, Queue};
use dyncl_compute::{ErrorKind, Order, Place, Result, Tensor};
use fake_driver::{Answer, Fake, Script};

#[dyncl_compute::device]
mod ops {
    const SQUARES: [u8; 4] = [0, 1, 4, 9];

    /// Nothing here can fail, even with overflow checks.
    #[kernel]
    pub fn unchecked(x: &mut u32) {
        for i in 0..3 {
            *x ^=
                u32::from(SQUARES[i + 1]) * 3 + (u32::from(SQUARES[*x as usize % 4]) << 2) / 7 % 9;
        }
        *x = ((*x as f32).clamp(0.0, 9.5) as u32).clamp(1, 8);
    }

    #[kernel]
    pub fn checked(x: &mut u32) {
        *x = 1 / *x;
    }

    #[kernel]
    pub fn many(values: [u32; 40], x: &mut u32) {
        *x = values[39];
    }

    #[kernel]
    pub fn large(values: [u32; 300], x: &mut u32) {
        *x = values[299];
    }
}

fn open(script: Script) -> Result<(Fake, ops::Kernels, Tensor<u32>)> {
    let fake = Fake::new(script);
    let devices = fake_driver::library!(&fake)?.platforms()?[0].devices()?;
    let place = Place::Device(Queue::for_device(&devices[0])?);
    Ok((
        fake,
        ops::Kernels::new(&place)?,
        Tensor::filled(&place, &[3], 1)?,
    ))
}

#[test]
fn a_kernel_is_built_on_first_use_and_once() -> Result<()> {
    let (fake, ops, mut x) = open(Script::default())?;
    assert_eq!(fake.calls("clBuildProgram"), 0);
    ops.checked(&mut x)?;
    ops.checked(&mut x)?;
    assert_eq!(fake.calls("clBuildProgram"), 1);
    drop((ops, x));
    fake.assert_clean();
    Ok(())
}

#[test]
fn a_kernel_without_checks_makes_one_call() -> Result<()> {
    let (fake, ops, mut x) = open(Script::default())?;
    ops.unchecked(&mut x)?;
    fake.reset_calls();
    ops.unchecked(&mut x)?;
    assert_eq!(
        (fake.calls("clEnqueueNDRangeKernel"), fake.total_calls()),
        (1, 1)
    );
    Ok(())
}

#[test]
fn a_batch_reads_its_checks_once_for_each_65_000_launches() -> Result<()> {
    let (fake, ops, mut x) = open(Script::default())?;
    ops.checked(&mut x)?;
    for (launches, reads) in [(5, 1), (66_000, 2)] {
        fake.reset_calls();
        ops.batch(|ops| (0..launches).try_for_each(|_| ops.checked(&mut x)))?;
        assert_eq!(fake.calls("clEnqueueReadBuffer"), reads);
    }
    Ok(())
}

#[test]
fn after_a_failed_build_the_host_can_go_on() -> Result<()> {
    let (fake, ops, mut x) = open(Script::default())?;
    fake.fail_always("clBuildProgram", CL_BUILD_PROGRAM_FAILURE);
    assert_eq!(ops.build().unwrap_err().kind(), ErrorKind::Build);
    let error = ops.checked(&mut x).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Build);
    assert_eq!(error.code(), Some(CL_BUILD_PROGRAM_FAILURE));
    assert!(
        error.to_string().starts_with("kernel `checked`: "),
        "{error}"
    );

    let mut x = x.to(&Place::Host)?;
    ops::Kernels::new(&Place::Host)?.large([7; 300], &mut x)?;
    assert_eq!(x.to_vec()?, [7; 3]);
    Ok(())
}

#[test]
fn arguments_past_the_devices_limit_are_refused_before_a_build() -> Result<()> {
    let script = Script::default().answer(CL_DEVICE_MAX_PARAMETER_SIZE, Answer::list(&[256_usize]));
    let (fake, ops, mut x) = open(script)?;
    let error = ops.many([7; 40], &mut x).unwrap_err();
    assert_eq!(
        (error.kind(), fake.calls("clBuildProgram")),
        (ErrorKind::Unsupported, 0)
    );
    assert!(error.to_string().contains("limit is 256"), "{error}");
    // This one is passed in a buffer.
    ops.large([7; 300], &mut x)
}

#[test]
fn the_embedded_profile_is_refused_where_its_numbers_are_not_rusts() -> Result<()> {
    let nearest = FpConfig::ROUND_TO_NEAREST | FpConfig::INF_NAN;
    for (extensions, floats, lack) in [
        ("", nearest, Some("64-bit integers")),
        (
            "cles_khr_int64",
            FpConfig::ROUND_TO_ZERO,
            Some("round to nearest"),
        ),
        ("cles_khr_int64", nearest, None),
    ] {
        let script = Script::default()
            .answer(CL_DEVICE_PROFILE, Answer::text("EMBEDDED_PROFILE"))
            .answer(CL_DEVICE_EXTENSIONS, Answer::text(extensions))
            .answer(CL_DEVICE_SINGLE_FP_CONFIG, Answer::list(&[floats.bits()]));
        let (_fake, ops, mut x) = open(script)?;
        match (ops.unchecked(&mut x), lack) {
            (Err(error), Some(lack)) => {
                assert_eq!(error.kind(), ErrorKind::Unsupported);
                assert!(error.to_string().contains(lack), "{error}");
            }
            (result, _) => assert!(result.is_ok() && lack.is_none(), "{result:?}"),
        }
    }
    Ok(())
}

#[test]
fn each_failed_call_is_an_error_and_the_kernels_recover() -> Result<()> {
    let mut errors = 0;
    for nth in 0..40 {
        let (fake, ops, mut x) = open(Script::default())?;
        fake.fail_nth_call(nth, CL_OUT_OF_RESOURCES);
        errors += usize::from(ops.checked(&mut x).is_err());
        fake.clear_faults();
        ops.checked(&mut x)?;
        assert_eq!(fake.violations(), [""; 0]);
    }
    assert!(errors >= 10, "{errors}");
    Ok(())
}

#[test]
fn limits_of_zero_cause_no_panic() -> Result<()> {
    let zeros = Answer::list(&[0_usize; 3]);
    let (fake, ops, mut x) = open(Script::default().answer(CL_DEVICE_MAX_WORK_ITEM_SIZES, zeros))?;
    ops.unchecked(&mut x)?;
    assert_eq!(fake.calls("clEnqueueNDRangeKernel"), 1);
    Ok(())
}

#[test]
fn a_sort_reuses_scratch_memory_of_at_most_a_quarter_more_than_its_data() -> Result<()> {
    let (fake, ops, x) = open(Script::default())?;
    for len in [1 << 14, (1 << 20) + 1] {
        let mut keys = Tensor::<u8>::zeros(&x.place(), &[len])?;
        let before = fake.allocated_bytes();
        ops.sort(&mut keys, Order::Ascending)?;
        let scratch = fake.allocated_bytes() - before;
        assert!(
            (len..=len + len / 4).contains(&(scratch as usize)),
            "{scratch} for {len}"
        );
        fake.reset_calls();
        ops.sort(&mut keys, Order::Ascending)?;
        assert_eq!(fake.calls("clCreateBuffer"), 0);
        ops.trim();
        assert_eq!(fake.allocated_bytes(), before);
    }
    Ok(())
}

#[test]
fn a_sort_without_memory_launches_nothing() -> Result<()> {
    let (fake, ops, mut x) = open(Script::default())?;
    fake.fail_always("clCreateBuffer", CL_OUT_OF_RESOURCES);
    let error = ops.sort(&mut x, Order::Ascending).unwrap_err();
    assert_eq!(
        (error.kind(), fake.calls("clEnqueueNDRangeKernel")),
        (ErrorKind::OutOfMemory, 0)
    );
    Ok(())
}

const _: () = {
    const fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<(ops::Kernels, dyncl_compute::Error)>();
};
