//! `dyncl check --rust`. What it must print is in `expected/`, and is compiled into this test.

use std::path::{Path, PathBuf};
use std::{fs, io};

use dyncl::{Feature, Program, Queue, Version};
use test_harness::{Failure, Outcome, cases, skip};

use super::Folder;

cases![
    the_block_for_each_example_compiles_and_verifies,
    each_kind_of_parameter_compiles_and_verifies,
    headers_beside_the_file_count,
    a_failure_prints_no_code,
];

/// A name, the expected output, and what verifies that.
type Block = (
    &'static str,
    &'static str,
    fn(&Program) -> dyncl::Result<()>,
);

macro_rules! blocks {
    ($list:ident: $($name:ident)+) => {
        $(mod $name {
            include!(concat!("expected/", stringify!($name), ".rs"));
        })+

        const $list: &[Block] = &[$((
            stringify!($name),
            include_str!(concat!("expected/", stringify!($name), ".rs")),
            Program::verify::<$name::Kernels>,
        )),+];
    };
}

blocks!(EXAMPLES: async_pipeline filter image_blur matmul optional_gpu plugin saxpy scan service svm_atomics tensor typed_kernels);
blocks!(OTHERS: every_kind);

/// What the examples define as they run.
const DEFINITIONS: &str = "#define TILE 4\n#define ROUNDS 1\n\
    typedef struct { float3 position, velocity; float mass; } Particle;\n\
    typedef struct { float gravity, floor; } Field;\n";

fn queue() -> Result<Queue, Failure> {
    test_harness::allow_diagnostics();
    let queue = Queue::auto()?;
    if queue.device().version() < Version::V1_2 || !queue.device().supports(Feature::Images) {
        skip("it takes OpenCL 1.2 with images")?;
    }
    if queue.download(&queue.filled(1, 7_u32)?)? != [7] {
        skip("the driver runs nothing, so no type can be measured")?;
    }
    Ok(queue)
}

fn prints_and_verifies(
    queue: &Queue,
    source: &str,
    language: Option<Version>,
    block: &Block,
) -> Outcome {
    let (name, expected, verify) = block;
    let folder = Folder::with(&[("a.cl", source.as_bytes())])?;
    let (mut builder, mut arguments) = (Program::builder(queue.context()), vec!["--rust", "a.cl"]);
    let option = language.map(|version| format!("--language={version}"));
    arguments.extend(option.as_deref());
    assert_eq!(
        folder.check(&arguments, 0)?,
        expected.replace("\r\n", "\n"),
        "{name}"
    );
    if let Some(version) = language {
        builder = builder.language(version);
    }
    Ok(verify(&builder.source(source).build()?)?)
}

fn files_under(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let lists = fs::read_dir(path)?.map(|entry| files_under(&entry?.path()));
    Ok(lists.collect::<io::Result<Vec<_>>>()?.concat())
}

fn the_block_for_each_example_compiles_and_verifies() -> Outcome {
    let (queue, mut seen) = (queue()?, 0);
    for path in files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples"))? {
        let text = fs::read_to_string(&path)?;
        if !text.contains("kernel void") {
            continue;
        }
        let block = EXAMPLES
            .iter()
            .find(|block| path.file_stem().is_some_and(|own| own == block.0));
        let block = block.unwrap_or_else(|| panic!("{path:?} has no expected output"));
        seen += 1;
        let language = match block.0 {
            "svm_atomics" if !queue.device().supports(Feature::SvmAtomics) => continue,
            "svm_atomics" => Some(queue.device().version().min(Version::V3_0)),
            _ => None,
        };
        let (_, source) = text.split_once("const SOURCE: &str = \"").unwrap();
        let source = format!("{DEFINITIONS}{}", source.split_once("\";").unwrap().0);
        prints_and_verifies(&queue, &source, language, block)?;
    }
    assert_eq!(seen, EXAMPLES.len());
    Ok(())
}

fn each_kind_of_parameter_compiles_and_verifies() -> Outcome {
    let source = include_str!("every_kind.cl");
    prints_and_verifies(&queue()?, source, None, &OTHERS[0])
}

fn headers_beside_the_file_count() -> Outcome {
    queue()?;
    let folder = Folder::with(&[
        ("sub/a.cl", b"#include \"a.h\"\nkernel void k(real n) {}"),
        ("sub/a.h", b"typedef T real;\n"),
    ])?;
    let printed = folder.check(&["--rust", "sub/a.cl", "-D", "T=short"], 0)?;
    assert!(printed.contains("fn k(n: i16);"), "{printed}");
    Ok(())
}

fn a_failure_prints_no_code() -> Outcome {
    let folder = Folder::with(&[("a.cl", b"kernel void k(int n) { oops; }")])?;
    for (arguments, cause) in [
        (&["--rust", "a.cl"][..], "oops"),
        (&["--rust", "a.cl", "a.cl"], "one file"),
        (&["--rust", "a.cl", "--language", "two"], "--language"),
    ] {
        let output = folder.command(arguments).output()?;
        assert!(
            !output.status.success() && output.stdout.is_empty(),
            "{output:?}"
        );
        assert!(String::from_utf8(output.stderr)?.contains(cause), "{cause}");
    }
    Ok(())
}
