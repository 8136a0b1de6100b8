//! Text that must stay text on its way to the compiler.

use dyncl::{BuildFlag, CompiledProgram, ErrorKind, Local, Program, ProgramBuilder};
use fake_driver::{Argument, Script};

use crate::{SOURCE, open};

#[track_caller]
fn assert_refused(cause: &str, change: impl FnOnce(ProgramBuilder) -> ProgramBuilder) {
    let (fake, queue) = open(Script::default());
    let error = change(Program::builder(queue.context()).source(SOURCE))
        .build()
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput);
    assert!(error.to_string().contains(cause), "{error}");
    assert_eq!(
        fake.calls("clBuildProgram") + fake.calls("clCompileProgram"),
        0
    );
}

#[test]
fn a_definition_that_would_spill_over_is_refused() {
    for (value, cause) in [
        ("1\n#define B 2", "line break"),
        ("1\r2", "line break"),
        ("1 \\", "backslash"),
        ("1 ??/ ", "backslash"),
        ("1 /* open", "comment"),
        ("http://host", "comment"),
        ("'\"' /* open", "comment"),
    ] {
        assert_refused(cause, |builder| builder.define("A", value));
    }
    for name in ["", "1A", "A B", "A=1", "A(x", "A(x) y", "A(/*)"] {
        assert_refused("macro's name", |builder| builder.define(name, 1));
    }
}

#[test]
fn a_path_or_flag_that_would_become_several_options_is_refused() {
    for path in ["/a -DB=1", "/a -"] {
        assert_refused("take a part for an option", |builder| {
            builder.include_dir(path)
        });
    }
    assert_refused("quotes", |builder| builder.include_dir("/a\" -w \""));
    assert_refused("empty", |builder| builder.include_dir(""));
    for flag in ["-w -Werror", "w", "-D\"", "", "-", "--", "-D", "-I"] {
        assert_refused("not one option", |builder| builder.vendor_flag(flag));
    }
}

#[test]
fn a_header_cannot_leave_the_drivers_folder() {
    for name in [
        "../a.h",
        "/a.h",
        "a/../../b.h",
        "",
        "a\\b.h",
        "c:a.h",
        "a\0.h",
    ] {
        assert_refused("cannot name a header", |builder| builder.header(name, ""));
    }
}

#[test]
fn oversized_mixed_or_truncating_input_is_refused() {
    assert_refused("line 2", |builder| builder.source("a\nb\0c"));
    assert_refused("limit", |builder| builder.source(&" ".repeat(32 << 20)));
    assert_refused("limit", |builder| builder.vendor_flag(&"-".repeat(70_000)));
    assert_refused("only SPIR-V", |builder| builder.specialize(0, 1_u8));
    // SAFETY: it never reaches the driver.
    assert_refused("exactly one", |builder| unsafe { builder.il(&[]) });
}

#[test]
fn a_program_with_a_header_builds_where_compiling_apart_fails() {
    let (fake, queue) = open(Script::default());
    fake.fail_always("clCompileProgram", dyncl::raw::CL_BUILD_PROGRAM_FAILURE);
    let builder = Program::builder(queue.context()).header("add.h", SOURCE);
    let builder = builder
        .source("#include \"add.h\"")
        .vendor_flag("-cl-nv-verbose");
    assert_eq!(builder.build().unwrap().kernel_names().unwrap(), ["add"]);
    assert!(
        fake.last_build_options()
            .unwrap()
            .contains("-cl-nv-verbose")
    );
}

#[test]
fn a_link_keeps_the_flags_that_all_its_parts_have() {
    let (fake, queue) = open(Script::default());
    let builder = Program::builder(queue.context()).source(SOURCE);
    let builder = builder
        .flag(BuildFlag::DenormsAreZero)
        .flag(BuildFlag::MadEnable);
    let fast = builder.clone().flag(BuildFlag::FastRelaxedMath);
    let parts = [fast, builder].map(|builder| builder.compile().unwrap());
    let library = CompiledProgram::library(queue.context(), &[&parts[1]]).unwrap();
    Program::link(queue.context(), &[&parts[0], &library]).unwrap();
    assert_eq!(fake.last_build_options().unwrap(), "-cl-denorms-are-zero");
}

#[test]
fn no_local_memory_is_one_element() {
    let (fake, queue) = open(Script::default());
    let program = Program::build(queue.context(), "kernel void k(local long *room) {}").unwrap();
    let args = (Local::<i64>::new(0),);
    // SAFETY: the fake driver runs no kernels.
    unsafe { queue.launch(&mut program.kernel("k").unwrap(), 1, args) }.unwrap();
    assert_eq!(fake.last_launch().unwrap().arguments, [Argument::Local(8)]);
}
