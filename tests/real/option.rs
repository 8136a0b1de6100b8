//! Definitions, include paths and flags on their way to the compiler.

use std::fs;

use dyncl::ErrorKind::Build;
use dyncl::{BuildFlag, Program, Queue};
use test_harness::{Failure, Outcome, cases, skip};

use crate::fixture::refusal;
use crate::program::{ANSWER, BROKEN, answer};

cases![
    a_defined_value_stays_one_value,
    a_defined_float_is_the_same_float @ 1.1,
    an_include_path_with_a_blank_works_or_is_named,
    a_typo_is_not_blamed_on_the_include_path,
    a_built_in_of_a_later_language_names_the_cure @ 1.1 @ 1.2,
    repeated_or_incomplete_flags_crash_no_compiler,
];

fn a_defined_value_stays_one_value() -> Outcome {
    let queue = Queue::auto()?;
    let program = Program::builder(queue.context())
        .define("TEXT", r#""a \" -DX=1 // b""#)
        .define("TYPE", "unsigned short")
        .define("TWICE(x)", "(2 * (x))")
        .define("ANSWER", "TWICE(sizeof(TEXT)) + 100 * sizeof(TYPE)")
        .source("#ifdef X\n#error leaked\n#endif")
        .source(ANSWER)
        .build()?;
    assert_eq!(answer(&queue, &program)?, 2 * 15 + 200);
    Ok(())
}

fn a_defined_float_is_the_same_float() -> Outcome {
    let queue = Queue::auto()?;
    let mut random = fastrand::Rng::with_seed(1);
    let mut values = vec![2.0, 0.5, -0.0, 0.1, f32::MAX, f32::MIN_POSITIVE, 1e-45];
    values.extend([f32::INFINITY, f32::NEG_INFINITY, f32::NAN]);
    values.extend((0..20).map(|_| f32::from_bits(random.u32(..))));
    let mut builder = Program::builder(queue.context());
    let mut body = String::new();
    for (index, value) in values.iter().enumerate() {
        builder = builder.define(&format!("V{index}"), value);
        // `as_uint` takes only what has the size of a `float`.
        body += &format!("out[{index}] = as_uint(V{index});");
    }
    let source = format!("kernel void bits(global uint *out) {{ {body} }}");
    let builder = builder.source(&source).define("ANSWER", "1 / V0 * 100");
    let program = builder.source(ANSWER).build()?;
    assert_eq!(answer(&queue, &program)?, 50);
    let mut out = queue.zeros::<u32>(values.len())?;
    // SAFETY: one work-item stores an element for each value.
    unsafe { queue.launch(&mut program.kernel("bits")?, 1, (&mut out,))? };
    for (bits, value) in queue.download(&out)?.into_iter().zip(values) {
        let both_are_nan = f32::from_bits(bits).is_nan() && value.is_nan();
        assert!(
            bits == value.to_bits() || both_are_nan,
            "{value:e}: {bits:x}"
        );
    }
    if queue.device().extensions().contains("cl_khr_fp64") {
        let checks =
            "(as_ulong(A) == 0x3fb999999999999aUL) + 2 * sizeof(B) + sizeof(C) + (1 / B > 0)";
        let builder = Program::builder(queue.context()).define("ANSWER", checks);
        let builder = builder
            .define("A", 0.1)
            .define("B", 2.0)
            .define("C", f64::INFINITY);
        let builder = builder.source("#pragma OPENCL EXTENSION cl_khr_fp64 : enable");
        assert_eq!(answer(&queue, &builder.source(ANSWER).build()?)?, 26);
    }
    Ok(())
}

fn an_include_path_with_a_blank_works_or_is_named() -> Outcome {
    test_harness::allow_diagnostics();
    let (queue, root) = (Queue::auto()?, tempfile::tempdir()?);
    let build_from = |name: &str| -> Result<_, Failure> {
        let folder = root.path().join(name);
        fs::create_dir(&folder)?;
        fs::write(folder.join("answer.h"), "#define ANSWER 7\n")?;
        let builder = Program::builder(queue.context()).include_dir(&folder);
        Ok(builder
            .source("#include \"answer.h\"")
            .source(ANSWER)
            .build())
    };
    assert_eq!(answer(&queue, &build_from("plain")??)?, 7);
    for name in ["my kernels", "O'Neil"] {
        match build_from(name)? {
            Ok(program) => assert_eq!(answer(&queue, &program)?, 7),
            failed => assert!(refusal(Build, failed).contains("give its files to `header`")),
        }
    }
    Ok(())
}

fn a_typo_is_not_blamed_on_the_include_path() -> Outcome {
    test_harness::allow_diagnostics();
    let (queue, folder) = (
        Queue::auto()?,
        tempfile::TempDir::with_prefix("my kernels")?,
    );
    let builder = Program::builder(queue.context()).include_dir(&folder);
    let message = refusal(Build, builder.source(BROKEN).build());
    // A driver that chokes on the path never sees the typo.
    assert_ne!(
        message.contains("oops"),
        message.contains("include path"),
        "{message}"
    );
    Ok(())
}

fn a_built_in_of_a_later_language_names_the_cure() -> Outcome {
    test_harness::allow_diagnostics();
    let builder = Program::builder(Queue::auto()?.context()).source(ANSWER);
    match builder
        .define("ANSWER", "get_global_linear_id() + memory_order_relaxed")
        .build()
    {
        Ok(_) => skip("the driver defaults to a later language"),
        failed => {
            let message = refusal(Build, failed);
            assert!(message.contains("`language(Version::V2_0)`"), "{message}");
            Ok(())
        }
    }
}

fn repeated_or_incomplete_flags_crash_no_compiler() -> Outcome {
    test_harness::allow_diagnostics();
    let queue = Queue::auto()?;
    let plain = Program::builder(queue.context())
        .define("ANSWER", 42)
        .source(ANSWER);
    let repeated = |flag| (0..2000).fold(plain.clone(), |builder, _| builder.flag(flag));
    let program = repeated(BuildFlag::DenormsAreZero).build()?;
    assert_eq!(answer(&queue, &program)?, 42);
    let incomplete = ["-include", "-cl-std=", "-cl-std=CL", "-create-library"]
        .map(|flag| plain.clone().vendor_flag(flag));
    // Drivers differ in which of these they take.
    for builder in incomplete
        .into_iter()
        .chain([repeated(BuildFlag::DebugInfo)])
    {
        if let Err(error) = builder.build() {
            assert_eq!(error.kind(), Build, "{error}");
        }
    }
    Ok(())
}
