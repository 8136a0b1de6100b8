//! The program cache.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use dyncl::{ErrorKind, Program, ProgramBuilder, ProgramCache, Queue, Version};
use test_harness::{Child, Outcome, cases, skip};

cases![
    new_process_runs_and_checks_a_cached_program @ 1.1,
    damaged_entry_is_rebuilt,
    another_users_entry_or_folder_is_not_used,
    provided_header_is_part_of_the_key,
    header_on_disk_is_read_each_time,
];

const KERNEL: &str = "kernel void put(global int *x, int more) { x[0] = VALUE + more; }";

fn builder(queue: &Queue, prelude: &str, folder: impl AsRef<Path>) -> ProgramBuilder {
    let cache = ProgramCache::new(folder.as_ref().join("cache"));
    let builder = Program::builder(queue.context()).cache(&cache);
    builder.source(prelude).source(KERNEL)
}

/// `VALUE` as the device sees it, and whether the build was a hit.
fn run(queue: &Queue, program: &Program) -> dyncl::Result<(i32, bool)> {
    let mut x = queue.upload(&[0_i32])?;
    // SAFETY: the one work-item writes the one element.
    unsafe { queue.launch(&mut program.kernel("put")?, 1, (&mut x, 0_i32))? };
    Ok((queue.download(&x)?[0], program.is_from_cache()))
}

fn new_process_runs_and_checks_a_cached_program() -> Outcome {
    let folder = tempfile::tempdir()?;
    for is_warm in [false, true] {
        Child::new().env("FOLDER", folder.path()).run(|| {
            let queue = Queue::auto()?;
            let program = builder(&queue, "#define VALUE 7", env::var("FOLDER")?).build()?;
            assert_eq!(run(&queue, &program)?, (7, is_warm));
            assert_eq!(program.kernel_names()?, ["put"]);
            if queue.device().version() >= Version::V1_2 {
                let (mut kernel, mut x) = (program.kernel("put")?, queue.upload(&[0_f32])?);
                // SAFETY: even if it ran, it would write one element of the same size.
                let launched = unsafe { queue.launch(&mut kernel, 1, (&mut x, 0_i32)) };
                let error = launched.unwrap_err();
                assert_ne!(error.kind(), ErrorKind::Driver);
                assert!(error.to_string().contains("global int*"), "{error}");
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn damaged_entry_is_rebuilt() -> Outcome {
    let (queue, folder) = (Queue::auto()?, tempfile::tempdir()?);
    let build = || builder(&queue, "#define VALUE 7", &folder).build();
    build()?;
    let mut entries = fs::read_dir(folder.path().join("cache"))?;
    let entry = entries.next().ok_or("nothing was stored")??.path();
    let mut bytes = fs::read(&entry)?;
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    for damaged in [&bytes[..], &bytes[..middle]] {
        fs::write(&entry, damaged)?;
        assert_eq!(run(&queue, &build()?)?, (7, false));
    }
    assert_eq!(run(&queue, &build()?)?, (7, true));
    Ok(())
}

fn another_users_entry_or_folder_is_not_used() -> Outcome {
    let (queue, root) = (Queue::auto()?, tempfile::tempdir()?);
    let build = || builder(&queue, "#define VALUE 7", &root).build();
    build()?;
    let folder = root.path().join("cache");
    let entry = fs::read_dir(&folder)?
        .next()
        .ok_or("nothing was stored")??;
    for path in [entry.path(), folder] {
        assert!(build()?.is_from_cache());
        let given = Command::new("chown").arg("12345").arg(path).output();
        if !given.is_ok_and(|output| output.status.success()) {
            return skip("only root can give a file away");
        }
        assert!(!build()?.is_from_cache());
    }
    Ok(())
}

fn provided_header_is_part_of_the_key() -> Outcome {
    let (queue, folder) = (Queue::auto()?, tempfile::tempdir()?);
    for (value, is_hit) in [(1, false), (2, false), (1, true)] {
        let builder = builder(&queue, "#include \"value.h\"", &folder);
        let program = builder
            .header("value.h", &format!("#define VALUE {value}"))
            .build()?;
        assert_eq!(run(&queue, &program)?, (value, is_hit));
    }
    Ok(())
}

fn header_on_disk_is_read_each_time() -> Outcome {
    let (queue, folder) = (Queue::auto()?, tempfile::tempdir()?);
    for value in [1, 2] {
        fs::write(
            folder.path().join("value.h"),
            format!("#define VALUE {value}\n"),
        )?;
        let builder = builder(&queue, "#include \"value.h\"", &folder);
        let program = builder.include_dir(&folder).build()?;
        assert_eq!(run(&queue, &program)?, (value, false));
    }
    Ok(())
}
