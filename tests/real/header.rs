//! Headers that the app provides.

use dyncl::ErrorKind::{Build, Unsupported};
use dyncl::{BuildFlag, Feature, Program, ProgramBuilder, Queue};
use test_harness::{Implementation, Outcome, cases, driver};

use crate::fixture::{queue_with, refusal};
use crate::program::{ANSWER, answer};

cases![
    guards_cycles_and_folders_work_as_in_files @ 1.1,
    errors_keep_their_files_and_lines @ 1.1,
    a_macro_can_name_a_header,
    headers_give_what_the_same_files_give @ 1.1,
    relative_paths_reach_a_header_of_a_compiled_part,
    headers_that_include_each_other_are_copied_once @ 1.1,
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

/// Headers by name, a source that defines `ANSWER`, and that answer.
type Files = (&'static [(&'static str, &'static str)], &'static str, i32);

const RELATIVE: Files = (
    &[
        ("x.h", "#define X 1"),
        ("lib/x.h", "#error the path leads out of this folder"),
        ("lib/y.h", "#define Y 20"),
        (
            "lib/a.h",
            "#include \"../x.h\"\n#include \"./y.h\"\n#include \"../lib//z.h\"",
        ),
        ("lib/z.h", "#define Z 300"),
    ],
    "#include \"./lib/a.h\"\nenum { ANSWER = X + Y + Z };",
    321,
);

const TWICE: &str = "enum { ANSWER = 0\n#include \"t.h\"\n#include \"t.h\"\n};";

const UNUSUAL: [Files; 7] = [
    RELATIVE,
    (
        &[(
            "t.h",
            "#ifndef T\n#define T 1\n#include \"t.h\"\n#else\n+ T\n#endif",
        )],
        TWICE,
        2,
    ),
    (
        &[("t.h", "#ifdef ABSENT\n#pragma once\n#endif\n+ 1")],
        TWICE,
        2,
    ),
    (
        &[("t.h", "#ifndef ABSENT\n#pragma once\n#endif\n+ 1")],
        TWICE,
        1,
    ),
    (
        &[("t.h", "#ifndef T\n#define T\n+ 1\n#undef T\n#endif")],
        TWICE,
        2,
    ),
    (
        &[("t.h", "#ifndef T\n#define T\n#include \"t.h\"\n#endif\n+ 1")],
        TWICE,
        3,
    ),
    (
        &[("t.h", "#if !defined(T)\n#define T\n+ 1\n#endif")],
        "enum { ANSWER = 0\n#if 0\n#include \"t.h\"\n#else\n#include \"t.h\"\n#endif\n#include \"t.h\"\n};",
        1,
    ),
];

fn with_headers(queue: &Queue, (headers, source, _): Files) -> ProgramBuilder {
    let builder = Program::builder(queue.context())
        .source(source)
        .source(ANSWER);
    (headers.iter()).fold(builder, |builder, (name, text)| builder.header(name, text))
}

fn headers_give_what_the_same_files_give() -> Outcome {
    test_harness::allow_diagnostics();
    let queue = Queue::auto()?;
    for files @ (headers, source, expected) in UNUSUAL {
        assert_eq!(
            answer(&queue, &with_headers(&queue, files).build()?)?,
            expected,
            "{headers:?}"
        );
        let folder = tempfile::tempdir()?;
        std::fs::create_dir(folder.path().join("lib"))?;
        for (name, text) in headers {
            std::fs::write(folder.path().join(name), format!("{text}\n"))?;
        }
        let from_disk = with_headers(&queue, (&[], source, expected)).include_dir(&folder);
        assert_eq!(
            answer(&queue, &from_disk.build()?)?,
            expected,
            "{headers:?}"
        );
    }
    // This goes deeper than copies are made, so only the compiler can include it.
    let deep: Files = (
        &[("t.h", "#if __COUNTER__ < 20\n+ 1\n#include \"t.h\"\n#endif")],
        "enum { ANSWER = 0\n#include \"t.h\"\n};",
        20,
    );
    let built = with_headers(&queue, deep).build();
    match queue.device().supports(Feature::CompileAndLink) {
        true => assert_eq!(answer(&queue, &built?)?, deep.2),
        false => drop(refusal(Unsupported, built)),
    }
    Ok(())
}

fn relative_paths_reach_a_header_of_a_compiled_part() -> Outcome {
    let queue = queue_with(Feature::CompileAndLink)?;
    let program = Program::link(
        queue.context(),
        &[&with_headers(&queue, RELATIVE).compile()?],
    )?;
    assert_eq!(answer(&queue, &program)?, RELATIVE.2);
    Ok(())
}

fn headers_that_include_each_other_are_copied_once() -> Outcome {
    const COUNT: usize = 24;
    let queue = Queue::auto()?;
    for (guard, end) in [("#pragma once", ""), ("#ifndef H@\n#define H@", "#endif")] {
        let (mut builder, mut size) = (Program::builder(queue.context()), 0);
        for n in 0..COUNT {
            let earlier = String::from_iter((0..n).rev().map(|n| format!("#include \"{n}.h\"\n")));
            let text = format!("{guard}\n{earlier}enum {{ N@ = @ }};\n//{:1000}\n{end}", "");
            size += text.len();
            builder = builder.header(&format!("{n}.h"), &text.replace('@', &n.to_string()));
        }
        let program = builder
            .source("#include \"23.h\"\n#define ANSWER N1 + N23")
            .source(ANSWER)
            .build()?;
        assert_eq!(answer(&queue, &program)?, 24);
        assert!(
            (size / 2..3 * size).contains(&program.source()?.len()),
            "{guard}"
        );
    }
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
