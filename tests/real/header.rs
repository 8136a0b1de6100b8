//! Headers that the app provides.

use dyncl::ErrorKind::Build;
use dyncl::{BuildFlag, Feature, Program, Queue};
use test_harness::{Implementation, Outcome, cases, driver};

use crate::fixture::{queue_with, refusal};
use crate::program::{ANSWER, answer};

cases![
    guards_cycles_and_folders_work_as_in_files,
    errors_keep_their_files_and_lines,
    a_macro_can_name_a_header,
    a_header_or_a_link_loses_no_flag,
];

fn guards_cycles_and_folders_work_as_in_files() -> Outcome {
    let queue = Queue::auto()?;
    let program = Program::builder(queue.context())
        .header(
            "lib/a.h",
            "#pragma once\n#include \"b.h\"\nenum { A = B + 1 };",
        )
        .header(
            "lib/b.h",
            "#ifndef B\n#define B 10\n#include <lib/b.h>\n#include \"a.h\"\n#endif",
        )
        .header("b.h", "#error the other one is nearer")
        .header("term.h", "+ 100")
        .source("#if 0\n#include <stdint.h>\n#endif\n#include \"lib/a.h\"\n#include <lib/a.h>")
        .source("enum { ANSWER = A\n#include \"term.h\"\n#include \"term.h\"\n};")
        .source(ANSWER)
        .build()?;
    assert_eq!(answer(&queue, &program)?, 211);
    Ok(())
}

fn errors_keep_their_files_and_lines() -> Outcome {
    test_harness::allow_diagnostics();
    let source =
        "#include \"a.h\"\nvoid f() { two; }\n#if 0\n#include \"a.h\"\n#endif\nvoid g() { six; }";
    let builder = Program::builder(Queue::auto()?.context())
        .header("a.h", "\n\nvoid h() { three; }")
        .named_source("mine.cl", source);
    let message = refusal(Build, builder.build());
    for (place, name) in [
        ("a.h:3:", "three"),
        ("mine.cl:2:", "two"),
        ("mine.cl:6:", "six"),
    ] {
        let is_it = |line: &str| line.contains(place) && line.contains(name);
        assert!(message.lines().any(is_it), "{place} {message}");
    }
    Ok(())
}

fn a_macro_can_name_a_header() -> Outcome {
    test_harness::allow_diagnostics();
    let queue = queue_with(Feature::CompileAndLink)?;
    let builder = Program::builder(queue.context()).header("a.h", "#define ANSWER 5");
    let builder = builder.define("FILE", "\"a.h\"").source("#include FILE");
    let program = builder
        .source(ANSWER)
        .flag(BuildFlag::FastRelaxedMath)
        .build()?;
    assert_eq!(answer(&queue, &program)?, 5);
    Ok(())
}

fn a_header_or_a_link_loses_no_flag() -> Outcome {
    let queue = queue_with(Feature::CompileAndLink)?;
    let source = "kernel void twice(global float *x) { *x *= 2; }";
    let plain = Program::builder(queue.context()).source(source);
    let plain = plain.flag(BuildFlag::DenormsAreZero);
    let with_header = plain.clone().header("a.h", "");
    let programs = [
        plain.clone().build()?,
        with_header.clone().build()?,
        with_header.source("// __has_include").build()?,
        Program::link(queue.context(), &[&plain.compile()?])?,
    ];
    let mut results = Vec::new();
    for program in programs {
        let mut x = queue.upload(&[1e-40_f32])?;
        // SAFETY: one work-item has one element.
        unsafe { queue.launch(&mut program.kernel("twice")?, 1, (&mut x,))? };
        results.extend(queue.download(&x)?);
    }
    // PoCL refuses the flag in a link.
    let kept = if driver().is(Implementation::Pocl) {
        2
    } else {
        4
    };
    assert_eq!(results[..kept], vec![results[0]; kept]);
    Ok(())
}
