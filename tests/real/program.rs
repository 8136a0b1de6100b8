//! Building programs.

use std::fs;
use std::process::Command;

use dyncl::ErrorKind::{Build, InvalidInput, Unsupported};
use dyncl::{BuildFlag, BuildStatus, CompiledProgram, Feature, Program, Queue, Version};
use test_harness::{Failure, Implementation, Outcome, cases, driver, missing, skip};

use crate::fixture::{assert_answered, queue_with, refusal};

cases![
    a_syntax_error_is_reported_with_its_line @ 1.1,
    definitions_and_earlier_sources_do_not_shift_lines @ 1.1,
    warnings_are_available_after_success @ 1.1,
    flags_for_warnings_apply_to_one_build @ 1.1,
    untidy_sources_build_like_clean_ones @ 1.1,
    a_kernel_without_parameters_builds @ 1.1,
    headers_and_compiled_parts_link,
    libraries_link,
    a_part_cannot_be_linked_twice,
    links_of_the_same_parts_in_opposite_orders_end,
    a_failed_link_is_a_build_error,
    binaries_run_like_their_source @ 1.1,
    spirv_runs_with_its_constants,
    what_the_device_lacks_is_unsupported @ 1.1 @ 1.2,
    programs_answer_their_queries @ 1.1 @ 1.2,
];

pub const ANSWER: &str = "kernel void answer(global int *out) { *out = ANSWER; }";

/// Runs the kernel `answer`, which stores one number.
pub fn answer(queue: &Queue, program: &Program) -> dyncl::Result<i32> {
    let mut out = queue.zeros(1)?;
    // SAFETY: one work-item stores one element.
    unsafe { queue.launch(&mut program.kernel("answer")?, 1, (&mut out,))? };
    Ok(queue.download(&out)?[0])
}

fn flags_for_warnings_apply_to_one_build() -> Outcome {
    test_harness::allow_diagnostics();
    let queue = Queue::auto()?;
    let build = |flags: &[BuildFlag]| {
        // No cache has seen the source, so the compiler runs.
        let source = format!(
            "#warning heed\n#define ANSWER {}\n{ANSWER}",
            fastrand::i32(0..)
        );
        let builder = Program::builder(queue.context()).source(&source);
        flags
            .iter()
            .fold(builder, |builder, &flag| builder.flag(flag))
            .build()
    };
    let has_warning = |program: Program| {
        program
            .build_logs()
            .iter()
            .any(|log| log.text.contains("heed"))
    };
    if !has_warning(build(&[])?) {
        return skip("the driver loses warnings");
    }
    assert!(refusal(Build, build(&[BuildFlag::WarningsAsErrors])).contains("heed"));
    assert!(!has_warning(build(&[BuildFlag::NoWarnings])?));
    assert!(has_warning(build(&[])?));
    Ok(())
}

pub const BROKEN: &str = "kernel void f(global int *x) { oops; }";

fn a_syntax_error_is_reported_with_its_line() -> Outcome {
    test_harness::allow_diagnostics();
    let error = Program::build(Queue::auto()?.context(), BROKEN).unwrap_err();
    assert_eq!((error.kind(), error.build_logs().len()), (Build, 1));
    let log = &error.build_logs()[0].text;
    assert!(
        log.contains("oops") && log.contains(":1:") && error.to_string().contains(log),
        "{error}"
    );
    Ok(())
}

fn definitions_and_earlier_sources_do_not_shift_lines() -> Outcome {
    test_harness::allow_diagnostics();
    let builder = Program::builder(Queue::auto()?.context())
        .define("A", 1)
        .define("B", 2);
    let message = refusal(Build, builder.clone().source(BROKEN).build());
    assert!(message.contains(":1:"), "{message}");
    let named = builder
        .named_source("a\"\\\n", "\n\n\n")
        .named_source("mine.cl", &format!("\n{BROKEN}"));
    let message = refusal(Build, named.build());
    assert!(
        message.contains("mine.cl:2:") && message.matches("error:").count() == 1,
        "{message}"
    );
    Ok(())
}

fn warnings_are_available_after_success() -> Outcome {
    if driver().is(Implementation::Rusticl) {
        return skip("rusticl keeps no log of a successful build");
    }
    // NVIDIA gives no more warnings once any build of the process has had `-w`.
    test_harness::in_fresh_process(|| {
        let queue = Queue::auto()?;
        // A driver's cache may keep no log, so the source is new each time.
        let builder = Program::builder(queue.context()).define("ANSWER", fastrand::i32(0..));
        let logs = builder
            .source("#warning mind this")
            .source(ANSWER)
            .build()?
            .build_logs();
        assert!(logs[0].text.contains("mind this"), "{logs:?}");
        Ok(())
    })
}

fn untidy_sources_build_like_clean_ones() -> Outcome {
    let queue = Queue::auto()?;
    let program = Program::builder(queue.context())
        .source("\u{feff}// café, naïve\r\n#define ANSWER \\\r\n 42\r\n// no final newline")
        .source(&format!("\u{feff}{ANSWER}"))
        .language(Version::V1_1)
        .flag(BuildFlag::MadEnable)
        .build()?;
    assert_eq!(answer(&queue, &program)?, 42);
    Ok(())
}

fn a_kernel_without_parameters_builds() -> Outcome {
    let queue = Queue::auto()?;
    let builder = Program::builder(queue.context()).define("ANSWER", 3);
    let builder = builder.source("kernel void nothing() {}").source(ANSWER);
    let mut programs = vec![builder.clone().build()?];
    if queue.context().supports(Feature::CompileAndLink) {
        programs.push(Program::link(queue.context(), &[&builder.compile()?])?);
    }
    for program in programs {
        // SAFETY: it does nothing.
        unsafe { queue.launch(&mut program.kernel("nothing")?, 1, ())? };
        assert_eq!(answer(&queue, &program)?, 3);
    }
    Ok(())
}

/// A function, and a kernel that calls it to answer 15. Signed arithmetic would raise one part's
/// SPIR-V version on rusticl 22, which then cannot link the two.
fn two_parts(queue: &Queue) -> dyncl::Result<[CompiledProgram; 2]> {
    let builder = || Program::builder(queue.context());
    let caller = builder()
        .define("ANSWER", "triple(5)")
        .source("uint triple(uint);")
        .source(ANSWER);
    Ok([
        builder()
            .source("uint triple(uint x) { return 3 * x; }")
            .compile()?,
        caller.compile()?,
    ])
}

fn headers_and_compiled_parts_link() -> Outcome {
    let queue = queue_with(Feature::CompileAndLink)?;
    let builder = Program::builder(queue.context()).header("answer.h", "#define ANSWER 11");
    let program = builder
        .source("#include \"answer.h\"")
        .source(ANSWER)
        .build()?;
    assert_eq!(answer(&queue, &program)?, 11);
    let [function, caller] = two_parts(&queue)?;
    assert_eq!(
        answer(
            &queue,
            &Program::link(queue.context(), &[&caller, &function])?
        )?,
        15
    );
    Ok(())
}

fn libraries_link() -> Outcome {
    let queue = queue_with(Feature::CompileAndLink)?;
    let [function, caller] = two_parts(&queue)?;
    let library = CompiledProgram::library(queue.context(), &[&function])?;
    // SAFETY: the library is compiled for the context, and the reference is a new one.
    let library = unsafe {
        dyncl::raw::clRetainProgram(library.as_raw());
        CompiledProgram::from_raw(queue.context(), library.as_raw())?
    };
    assert_eq!(
        answer(
            &queue,
            &Program::link(queue.context(), &[&caller, &library])?
        )?,
        15
    );
    Ok(())
}

fn a_part_cannot_be_linked_twice() -> Outcome {
    let queue = queue_with(Feature::CompileAndLink)?;
    let [function, caller] = two_parts(&queue)?;
    let parts = [&function, &caller, &function.clone()];
    let message = refusal(InvalidInput, Program::link(queue.context(), &parts));
    assert!(message.starts_with("parts 0 and 2"), "{message}");
    refusal(
        InvalidInput,
        CompiledProgram::library(queue.context(), &parts),
    );
    Ok(())
}

fn links_of_the_same_parts_in_opposite_orders_end() -> Outcome {
    let queue = queue_with(Feature::CompileAndLink)?;
    let [function, caller] = two_parts(&queue)?;
    std::thread::scope(|scope| {
        for parts in [[&function, &caller], [&caller, &function]].repeat(2) {
            let context = queue.context();
            scope.spawn(move || {
                let program = Program::link(context, &parts).unwrap();
                assert_eq!(program.kernel_names().unwrap(), ["answer"]);
            });
        }
    });
    Ok(())
}

fn a_failed_link_is_a_build_error() -> Outcome {
    test_harness::allow_diagnostics();
    let queue = queue_with(Feature::CompileAndLink)?;
    let builder = Program::builder(queue.context());
    assert!(refusal(Build, builder.clone().source("int f() { oops; }").compile()).contains("oops"));
    let part = builder
        .define("ANSWER", "absent(5)")
        .source("int absent(int);")
        .source(ANSWER)
        .compile()?;
    match Program::link(queue.context(), &[&part]) {
        Ok(_) => skip("the driver looks for functions only at launch"),
        failed => {
            assert!(refusal(Build, failed).contains("clLinkProgram"));
            Ok(())
        }
    }
}

fn binaries_run_like_their_source() -> Outcome {
    let queue = Queue::auto()?;
    let builder = || Program::builder(queue.context());
    let binaries = builder()
        .define("ANSWER", 21)
        .source(ANSWER)
        .build()?
        .binaries()?;
    // SAFETY: they are what this device has just given; the empty list never reaches it.
    unsafe {
        assert_eq!(answer(&queue, &builder().binaries(binaries).build()?)?, 21);
        refusal(InvalidInput, builder().binaries(Vec::new()).build());
    }
    Ok(())
}

/// `answer`, storing specialisation constant 3, whose default is 40.
fn spirv() -> Result<Vec<u8>, Failure> {
    let source = "int __attribute__((overloadable)) __spirv_SpecConstant(int, int);\n\
                  #define ANSWER __spirv_SpecConstant(3, 40)\n";
    to_spirv(&format!("{source}{ANSWER}"))
}

pub fn to_spirv(source: &str) -> Result<Vec<u8>, Failure> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("k.cl"), source)?;
    // Each release of the translator reads the bitcode of its own LLVM.
    let has = |tool: String| Command::new(tool).arg("--version").output().is_ok();
    let llvm = (15..40)
        .find(|llvm| has(format!("clang-{llvm}")) && has(format!("llvm-spirv-{llvm}")))
        .ok_or_else(|| missing("clang and llvm-spirv of one release"))?;
    for line in [
        format!("clang-{llvm} -c -target spir64 -cl-std=CL1.2 -O0 -emit-llvm k.cl"),
        format!("llvm-spirv-{llvm} --spirv-max-version=1.2 k.bc"),
    ] {
        let (tool, arguments) = line.split_once(' ').unwrap();
        let status = Command::new(tool)
            .args(arguments.split(' '))
            .current_dir(&folder)
            .status();
        assert!(status?.success(), "{line}");
    }
    Ok(fs::read(folder.path().join("k.spv"))?)
}

fn spirv_runs_with_its_constants() -> Outcome {
    let queue = queue_with(Feature::Il)?;
    let module = spirv()?;
    // SAFETY: the module is fresh from the translator.
    let builder = unsafe { Program::builder(queue.context()).il(&module) };
    let program = builder.clone().build()?;
    assert_eq!(answer(&queue, &program)?, 40);
    assert_eq!(program.il()?, module);
    let specialized = builder.specialize(3, 41_i32).build();
    if queue.context().supports(Feature::SpecializationConstants) {
        assert_eq!(answer(&queue, &specialized?)?, 41);
    } else {
        refusal(Unsupported, specialized);
    }
    Ok(())
}

fn what_the_device_lacks_is_unsupported() -> Outcome {
    let queue = Queue::auto()?;
    let (context, builder) = (queue.context(), Program::builder(queue.context()));
    if context.supports(Feature::Il) {
        return skip("the device takes SPIR-V");
    }
    // SAFETY: the device takes no module, so none reaches it.
    refusal(Unsupported, unsafe { builder.clone().il(&[]) }.build());
    if !context.supports(Feature::CompileAndLink) {
        refusal(Unsupported, builder.source(ANSWER).compile());
    }
    Ok(())
}

fn programs_answer_their_queries() -> Outcome {
    let queue = Queue::auto()?;
    let builder = Program::builder(queue.context())
        .define("ANSWER", 21)
        .source(ANSWER);
    let program = builder.flag(BuildFlag::NoOptimization).build()?;
    assert!(program.source()?.ends_with(&format!("{ANSWER}\n")));
    let build = program.build_info(queue.device())?;
    assert_eq!(build.status()?, BuildStatus::SUCCESS);
    assert!(build.options()?.contains("-cl-opt-disable"));
    assert_answered(program.queries(), &[]);
    // NVIDIA answers this one with the wrong width.
    assert_answered(
        build.queries(),
        &["CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE"],
    );
    test_harness::allow_diagnostics();
    let message = program.kernel("anser").unwrap_err().to_string();
    assert!(message.contains("\"anser\""), "{message}");
    Ok(())
}
