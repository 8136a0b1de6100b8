//! Folders that are full, unusable or shared.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use dyncl::ProgramCache;
use fake_driver::{Device, Script};
use test_harness::Child;

use super::{Scratch, context_of, files_in, hits};

fn backdate(path: &Path, hours: u64) {
    let time = SystemTime::now() - Duration::from_secs(3600 * hours);
    let file = File::options().write(true).open(path).unwrap();
    file.set_modified(time).unwrap();
}

#[test]
fn unusable_folder_does_not_fail_the_build() {
    let mut scratch = Scratch::new();
    let file = scratch.root.path().join("file");
    fs::write(&file, "").unwrap();
    for folder in [file.join("below"), file, "".into(), "nul\0".into()] {
        scratch.cache = ProgramCache::new(folder);
        assert!(!scratch.hits() && !scratch.hits());
    }
}

#[test]
fn no_home_directory_is_needed() {
    let without_home = Child::new().env_remove("HOME").env_remove("XDG_CACHE_HOME");
    let built = without_home.run(|| {
        let scratch = Scratch::new();
        assert!(!scratch.hits() && scratch.hits());
        Ok(())
    });
    built.unwrap();
}

#[test]
fn device_names_never_become_file_names() {
    for name in ["gfx90a:sramecc+:xnack-", "../x"] {
        let (scratch, script) = (Scratch::new(), Script::devices([Device::gpu(name)]));
        assert!(!scratch.hits_on(script.clone()) && scratch.hits_on(script));
        let entry = scratch.only_entry();
        let stem = entry.file_stem().unwrap().to_str().unwrap();
        assert!(stem.chars().all(|c| c.is_ascii_hexdigit()), "{stem}");
        assert_eq!(files_in(scratch.folder.parent().unwrap()).len(), 1);
    }
}

#[test]
fn entry_unused_the_longest_is_evicted_at_the_limit() {
    let (mut scratch, (_fake, context)) = (Scratch::new(), context_of(Script::default()));
    let build = |scratch: &Scratch, n: u8| hits(scratch.builder(&context).define("N", n));
    build(&scratch, 1);
    let size = fs::metadata(scratch.only_entry()).unwrap().len();
    scratch.cache = scratch.cache.max_bytes(2 * size);
    build(&scratch, 2);
    files_in(&scratch.folder)
        .iter()
        .for_each(|entry| backdate(entry, 1));
    assert!(build(&scratch, 1));
    build(&scratch, 3);
    assert_eq!(files_in(&scratch.folder).len(), 2);
    assert_eq!([1, 3, 2].map(|n| build(&scratch, n)), [true, true, false]);
}

#[test]
fn entry_over_the_limit_is_not_stored() {
    let mut scratch = Scratch::new();
    scratch.cache = scratch.cache.max_bytes(100);
    assert!(!scratch.hits());
    assert!(files_in(&scratch.folder).is_empty());
}

#[test]
fn trimming_removes_abandoned_drafts_but_no_other_files() {
    let mut scratch = Scratch::new();
    scratch.cache = scratch.cache.max_bytes(1000);
    scratch.hits();
    fs::remove_file(scratch.only_entry()).unwrap();
    let files = [
        ("notes.dyncl", 9),
        ("new.dyncl-draft", 0),
        ("old.dyncl-draft", 9),
    ];
    let paths = files.map(|(name, hours)| {
        let path = scratch.folder.join(name);
        fs::write(&path, [0; 2000]).unwrap();
        backdate(&path, hours);
        path
    });
    scratch.hits();
    assert_eq!(paths.map(|path| path.exists()), [true, true, false]);
}

/// A limit on the size of files fails a write half-way, as a full disk does.
#[cfg(unix)]
#[test]
fn write_that_fails_half_way_leaves_nothing() -> test_harness::Outcome {
    test_harness::in_fresh_process(|| {
        let set_limit = |rlim_cur| {
            let limit = libc::rlimit {
                rlim_cur,
                rlim_max: 1 << 20,
            };
            // SAFETY: both calls change only settings of this child process.
            unsafe {
                libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
                assert_eq!(libc::setrlimit(libc::RLIMIT_FSIZE, &limit), 0);
            }
        };
        let scratch = Scratch::new();
        set_limit(100);
        let hit = scratch.hits();
        set_limit(1 << 20);
        assert!(!hit && files_in(&scratch.folder).is_empty());
        Ok(())
    })
}

/// Copies of this test build the same few programs, under a limit that has them evict each other's.
#[test]
fn eight_processes_at_once_never_read_a_half_written_entry() {
    use std::process::{Command, Stdio};

    struct NoWarnings;
    impl log::Log for NoWarnings {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }
        fn log(&self, record: &log::Record<'_>) {
            panic!("{}", record.args());
        }
        fn flush(&self) {}
    }

    const FOLDER: &str = "DYNCL_TEST_SHARED_CACHE";
    const LIMIT: u64 = 50_000;
    let scratch = Scratch::new();
    if let Some(folder) = std::env::var_os(FOLDER) {
        // An entry that is refused is warned of.
        log::set_logger(&NoWarnings).unwrap();
        log::set_max_level(log::LevelFilter::Warn);
        let cache = ProgramCache::new(folder).max_bytes(LIMIT);
        let (fake, context) = context_of(Script::default());
        for round in 0..30 {
            let builder = scratch.builder(&context).source(&" ".repeat(20_000));
            hits(builder.define("N", round % 3).cache(&cache));
        }
        drop(context);
        return fake.assert_clean();
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([std::thread::current().name().unwrap(), "--exact"]);
    command.env(FOLDER, &scratch.folder).stdout(Stdio::piped());
    for child in [(); 8].map(|()| command.spawn().unwrap()) {
        let output = child.wait_with_output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(
            output.status.success() && report.contains("1 passed"),
            "{report}"
        );
    }
    let entries = files_in(&scratch.folder);
    let sizes = entries
        .iter()
        .map(|entry| fs::metadata(entry).unwrap().len());
    assert!(sizes.sum::<u64>() <= LIMIT);
}
