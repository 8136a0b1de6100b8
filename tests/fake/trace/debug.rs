//! What `DYNCL_DEBUG` logs. It is read once, so each value gets a process of its own.

use std::sync::Mutex;

use dyncl::raw::CL_OUT_OF_RESOURCES;
use dyncl::{Program, Queue, SvmVec};
use fake_driver::{Fake, Script};
use log::{Level, LevelFilter, Log, Metadata, Record};
use test_harness::{Child, Outcome};

use crate::context_on;

const SOURCE: &str = "kernel void traced(global int* p) {}";

struct Records(Mutex<Vec<(Level, String, String)>>);

static RECORDS: Records = Records(Mutex::new(Vec::new()));

impl Log for Records {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &Record<'_>) {
        let entry = (
            record.level(),
            record.target().into(),
            record.args().to_string(),
        );
        self.0.lock().unwrap().push(entry);
    }

    fn flush(&self) {}
}

fn logged(wanted: impl Fn(Level, &str) -> bool) -> Vec<String> {
    let records = RECORDS.0.lock().unwrap();
    let matching = records
        .iter()
        .filter(|(level, target, _)| wanted(*level, target));
    matching.map(|(.., message)| message.clone()).collect()
}

fn at(target: &str) -> Vec<String> {
    logged(|_, own| own == target)
}

fn warnings() -> Vec<String> {
    logged(|level, _| level <= Level::Warn)
}

/// Builds, launches and has one call fail, then lets `check` see the driver.
fn with_flags(flags: Option<&str>, check: impl FnOnce(&Fake)) -> Outcome {
    let child = match flags {
        Some(flags) => Child::new().env("DYNCL_DEBUG", flags),
        None => Child::new().env_remove("DYNCL_DEBUG"),
    };
    child.run(|| {
        log::set_logger(&RECORDS)?;
        log::set_max_level(LevelFilter::Trace);
        let fake =
            Fake::new(Script::default().with(|script| script.compiler.log = "a remark".into()));
        let queue = Queue::builder(&context_on(&fake)?).build()?;
        let program = Program::builder(queue.context())
            .source(SOURCE)
            .define("N", 42)
            .build()?;
        let mut memory = SvmVec::<i32>::zeros(&queue, 1)?;
        // SAFETY: the fake driver runs no kernels.
        unsafe { queue.launch(&mut program.kernel("traced")?, 1, (&mut memory,))? };
        fake.fail_next("clFlush", CL_OUT_OF_RESOURCES);
        assert!(queue.flush().is_err());
        drop((memory, program, queue));
        check(&fake);
        Ok(())
    })
}

#[test]
fn calls_logs_every_call_with_its_result_and_duration() -> Outcome {
    with_flags(Some("calls"), |fake| {
        let records = at("dyncl::calls");
        let functions = Vec::from_iter(records.iter().flat_map(|line| line.split(' ').next()));
        assert_eq!(
            functions,
            Vec::from_iter(fake.log().iter().map(|call| call.function))
        );
        for start in [
            "clEnqueueNDRangeKernel -> CL_SUCCESS (0) in ",
            "clFlush -> CL_OUT_OF_RESOURCES (-5) in ",
        ] {
            let duration = records
                .iter()
                .find_map(|line| line.strip_prefix(start))
                .unwrap();
            assert!(duration.starts_with(char::is_numeric) && duration.ends_with('s'));
        }
        assert_eq!([at("dyncl::program"), warnings()].concat(), [""; 0]);
    })
}

#[test]
fn program_logs_the_source_the_options_and_the_build_log() -> Outcome {
    with_flags(Some("program"), |_| {
        let text = at("dyncl::program").concat();
        for part in [SOURCE, "42", "-cl-kernel-arg-info", "a remark"] {
            assert!(text.contains(part), "{part} is not in {text}");
        }
        assert_eq!([at("dyncl::calls"), warnings()].concat(), [""; 0]);
    })
}

#[test]
fn an_unknown_flag_warns_once_and_the_others_hold() -> Outcome {
    with_flags(Some(" Calls ,,colour,program"), |_| {
        let warnings = warnings();
        assert!(matches!(&*warnings, [only] if only.contains("unknown flag \"colour\"")));
        assert!(!at("dyncl::calls").is_empty() && !at("dyncl::program").is_empty());
    })
}

#[test]
fn nothing_is_logged_when_it_is_unset_or_empty() -> Outcome {
    [None, Some("")].into_iter().try_for_each(|flags| {
        with_flags(flags, |_| {
            let all = [at("dyncl::calls"), at("dyncl::program"), warnings()];
            assert_eq!(all.concat(), [""; 0]);
        })
    })
}
