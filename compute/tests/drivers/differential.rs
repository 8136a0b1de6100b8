//! Generated programs on seeded inputs: a device gives Rust's value, or fails at Rust's line.
#![forbid(unsafe_code)]

use std::collections::HashMap;

use dyncl::{DeviceKind, Feature, FpConfig, Program, Queue};
use dyncl_compute::{ErrorKind, Place, Result};
use fastrand::Rng;
use test_harness::{Implementation, Outcome, cases, driver, progress, skip};

use crate::fixture::{lacks_fma, with_panics};

compute_programs::include_programs!();

cases![
    integers_equal_rust,
    wide_integers_equal_rust,
    the_programs_build_for_a_gpu_of_mesa,
    overflow_fails_where_the_profile_checks_it,
    overflow_wraps_where_the_profile_does_not,
    singles_equal_rust,
    singles_that_need_fma_equal_rust,
    doubles_equal_rust,
    random_programs_equal_rust_with_overflow_checks,
    random_programs_equal_rust_without_them,
    each_construct_equals_rust_with_overflow_checks,
    each_construct_equals_rust_without_them,
];

fn integers_equal_rust() -> Outcome {
    compare("integers", WRAPPING)
}

fn wide_integers_equal_rust() -> Outcome {
    compare("wide", CHECKED)
}

fn each_construct_equals_rust_with_overflow_checks() -> Outcome {
    compare("constructs", CHECKED)
}

fn each_construct_equals_rust_without_them() -> Outcome {
    compare("constructs", WRAPPING)
}

/// This is all that a driver can show without its GPU.
fn the_programs_build_for_a_gpu_of_mesa() -> Outcome {
    let queue = Queue::auto()?;
    if !driver().is(Implementation::Rusticl) || queue.device().kind()? != DeviceKind::GPU {
        return skip("the other cases build them as they run them");
    }
    let has_doubles = queue.device().supports(Feature::Fp64);
    let place = Place::Device(queue);
    let kernels = compute_programs::programs::Kernels::new(&place)?;
    // Mesa makes machine code only for a launch.
    let mut launch = (WRAPPING.launcher)(&place)?;
    for (name, cases) in WRAPPING.kernels {
        if *name != "double" || has_doubles {
            launch(name, &[(cases[0], [1; 3])])?;
        }
        progress();
    }
    // Mesa would take `x * 0.0` for 0.
    assert!(
        kernels
            .source("single")?
            .contains("copysign((float)(launch >> 31)")
    );
    Ok(())
}

fn overflow_fails_where_the_profile_checks_it() -> Outcome {
    if !cfg!(debug_assertions) {
        return skip("this profile has no overflow checks");
    }
    compare("overflowing", CHECKED)
}

fn overflow_wraps_where_the_profile_does_not() -> Outcome {
    compare("overflowing", WRAPPING)
}

fn singles_equal_rust() -> Outcome {
    compare("single", WRAPPING)
}

fn singles_that_need_fma_equal_rust() -> Outcome {
    let plain = "kernel void fuse(global float *x) { x[0] = fma(x[1], x[2], x[3]); }";
    match Program::build(Queue::auto()?.context(), plain) {
        Err(error) if lacks_fma(&error) => skip("the driver's libclc lacks `fma`"),
        _ => compare("fused_single", WRAPPING),
    }
}

fn doubles_equal_rust() -> Outcome {
    match Queue::auto()?.device().require(Feature::Fp64) {
        Ok(()) => compare("double", WRAPPING),
        Err(lack) => skip(lack),
    }
}

fn random_programs_equal_rust_with_overflow_checks() -> Outcome {
    compare("random", CHECKED)
}

fn random_programs_equal_rust_without_them() -> Outcome {
    compare("random", WRAPPING)
}

type Item = (Case, [u64; 3]);
/// Runs the kernel of a name on some items.
type Launcher = Box<dyn FnMut(&str, &[Item]) -> Result<Vec<u64>>>;

/// A generated module.
struct Programs {
    /// The name of its file.
    source: &'static str,
    kernels: &'static [(&'static str, &'static [Case])],
    launcher: fn(&Place) -> Result<Launcher>,
    wraps: bool,
}

macro_rules! programs {
    ($($module:ident)::+, wraps: $wraps:expr) => {
        Programs {
            source: $($module)::+::SOURCE,
            kernels: $($module)::+::KERNELS,
            wraps: $wraps,
            launcher: |place| {
                let kernels = $($module)::+::Kernels::new(place)?;
                let table = Vec::from_iter((1..=64_u32).map(|i| i.wrapping_mul(0x9E37_79B9)));
                Ok(Box::new(move |name, items| {
                    let (cases, x): (Vec<_>, Vec<_>) = items.iter().map(|(case, x)| (case.number, *x)).unzip();
                    let mut out = vec![0; items.len()];
                    $($module)::+::launch(&kernels, name, &cases, &x, &table, &mut out).map(|()| out)
                }))
            },
        }
    };
}

const CHECKED: Programs = programs!(programs, wraps: false);
const WRAPPING: Programs = programs!(compute_programs::programs, wraps: true);

/// Runs the kernels whose names begin with `prefix`.
fn compare(prefix: &str, programs: Programs) -> Outcome {
    let kernels = Vec::from_iter(
        programs
            .kernels
            .iter()
            .filter(|(name, _)| name.starts_with(prefix)),
    );
    assert!(!kernels.is_empty());
    kernels
        .into_iter()
        .try_for_each(|(name, cases)| compare_kernel(name, cases, &programs))
}

fn compare_kernel(
    name: &str,
    cases: &[Case],
    &Programs {
        source,
        launcher,
        wraps,
        ..
    }: &Programs,
) -> Outcome {
    let queue = Queue::auto()?;
    let floats = match name {
        "double" => FpConfig::all(),
        _ => queue.device().single_fp_config()?,
    };
    let (mut rust, mut device) = (launcher(&Place::Host)?, launcher(&Place::Device(queue))?);

    let (inputs, failures) = match driver().implementation {
        Implementation::Oclgrind => (cases.len().max(100) * 3, 1),
        _ => (cases.len().max(50) * 64, 3),
    };

    let (mut rng, mut passing, mut failing) = (Rng::with_seed(7), Vec::new(), HashMap::new());
    for &case in cases.iter().cycle().take(inputs) {
        let item = (case, [0; 3].map(|_| draw(&mut rng, case.input)));
        if !floats.contains(FpConfig::DENORM)
            && item
                .1
                .iter()
                .any(|&x| case.input == "f32" && is_denormal(x))
        {
            continue;
        }
        match with_panics(|| rust(name, &[item])) {
            (Ok(value), _) => passing.push((item, value[0])),
            (Err(error), mut panics) => {
                // A panic within the standard library, as in `abs`, does not tell its caller's line.
                let line = panics
                    .pop()
                    .filter(|(file, _)| file.ends_with(source))
                    .map(|own| own.1);
                let alike: &mut Vec<_> = failing.entry((case.number, line)).or_default();
                alike.extend((alike.len() < failures).then_some((item, line, error)));
            }
        }
    }
    let passes = |case: &Case| {
        passing
            .iter()
            .any(|((own, _), _)| own.number == case.number)
    };
    assert!(
        name != "constructs" || cases.iter().all(passes),
        "a case never passes"
    );
    assert!(passing.len() > inputs / 20, "too few inputs pass");
    let cannot_fail = name == "fused_single" || name == "overflowing" && wraps;
    assert_eq!(failing.is_empty(), cannot_fail);

    let mut wrong = Vec::new();
    let found = device(name, &Vec::from_iter(passing.iter().map(|(item, _)| *item)))?;
    for (((case, x), expected), found) in passing.into_iter().zip(found) {
        if !agrees(case, floats, expected, found) {
            wrong.push(format!(
                "{} of {x:x?} is {expected:#x}, not {found:#x}",
                case.text
            ));
        }
    }
    for (item @ (case, x), line, expected) in failing.into_values().flatten() {
        assert_eq!(expected.kind(), ErrorKind::FailedCheck, "{expected}");
        let is_there = |(_, own): (&str, u32)| line.is_none_or(|line| line == own);
        match device(name, &[item]) {
            Err(found) if found.location().is_some_and(is_there) => {}
            found => wrong.push(format!(
                "{} of {x:x?} gives {expected} (line {line:?}), not {found:?}",
                case.text
            )),
        }
    }
    wrong.sort();
    wrong.dedup_by(|a, b| a.split(" of ").next() == b.split(" of ").next());
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    Ok(())
}

/// The bits of a value of `ty`, most often a small one or one near a limit.
fn draw(rng: &mut Rng, ty: &str) -> u64 {
    let bits: u32 = ty[1..].parse().unwrap_or(usize::BITS).min(64);
    if !ty.starts_with('f') {
        let power = match rng.u8(..5) {
            0 => return rng.u64(..),
            1 => return rng.u64(..12),
            2 => bits - rng.u32(..2),
            3 => bits / 2 - rng.u32(..2),
            _ => rng.u32(..=64),
        };
        let near = 1_u64
            .unbounded_shl(power)
            .wrapping_add_signed(rng.i64(-1..=1));
        return if rng.u8(..4) == 0 {
            near.wrapping_neg()
        } else {
            near
        };
    }
    let sign = if rng.bool() { 1.0 } else { -1.0 };
    let (value, nudge) = match rng.u8(..6) {
        0 => (f64::from(f32::from_bits(rng.u32(..))), 0),
        1 => (
            rng.choice([
                0.0,
                0.5,
                1.0,
                1.5,
                2.5,
                1e-40,
                1e-310,
                f64::INFINITY,
                f64::NAN,
            ])
            .unwrap(),
            0,
        ),
        2 => (
            2_f64.powi(rng.choice([7, 8, 15, 16, 23, 31, 32, 52, 63, 64]).unwrap()),
            rng.i64(-1..=1),
        ),
        _ => (rng.f64() * 10_f64.powi(rng.i32(-2..4)), 0),
    };
    match bits {
        32 => u64::from(((sign * value) as f32).to_bits()).wrapping_add_signed(nudge),
        _ => (sign * value).to_bits().wrapping_add_signed(nudge),
    }
}

fn is_denormal(bits: u64) -> bool {
    f32::from_bits(bits as u32).is_subnormal()
}

fn agrees(case: Case, floats: FpConfig, expected: u64, found: u64) -> bool {
    let value = |bits: u64| match case.input {
        "f32" => f64::from(f32::from_bits(bits as u32)),
        _ => f64::from_bits(bits),
    };
    let ulps = match case.agreement {
        Agreement::Exact => return found == expected,
        _ if value(expected).is_nan() => return value(found).is_nan(),
        _ if !floats.contains(FpConfig::DENORM) && is_denormal(expected) => return true,
        Agreement::AnyZero => return value(found) == value(expected),
        Agreement::RoundedIfAble if !floats.contains(FpConfig::CORRECTLY_ROUNDED_DIVIDE_SQRT) => 3,
        Agreement::Rounded | Agreement::RoundedIfAble => 0,
        Agreement::Ulps(ulps) => ulps,
    };
    found.abs_diff(expected) <= ulps
}
