//! What needs a process of its own: the logger, the system's loader, and exit.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use dyncl::raw::CL_DEVICE_NOT_AVAILABLE;
use dyncl::{Queue, SvmVec};
use fake_driver::{Device, Execution, Installation, Script};
use test_harness::Child;

use crate::open;

/// Sends each record's thread and text.
struct Relay(Mutex<mpsc::Sender<(String, String)>>);

impl log::Log for Relay {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        let thread = std::thread::current().name().unwrap_or_default().to_owned();
        let _ = self
            .0
            .lock()
            .unwrap()
            .send((thread, record.args().to_string()));
    }

    fn flush(&self) {}
}

#[test]
fn a_skipped_device_and_a_drivers_message_are_logged() {
    let checked = Child::new().run(|| {
        let (sender, records) = mpsc::channel();
        log::set_logger(Box::leak(Box::new(Relay(Mutex::new(sender))))).unwrap();
        log::set_max_level(log::LevelFilter::Info);
        let broken =
            Device::gpu("Best").with(|gpu| gpu.context_error = Some(CL_DEVICE_NOT_AVAILABLE));
        let (fake, _queue) = open(Script::devices([broken, Device::cpu("Spare")]));
        let (_, skipped) = records.try_recv()?;
        assert!(
            skipped.contains("Best") && skipped.contains("CL_DEVICE_NOT_AVAILABLE"),
            "{skipped}"
        );

        assert_eq!(fake.report_context_error(c"too hot"), 1);
        let record = records.recv_timeout(Duration::from_secs(60))?;
        assert_eq!(record, ("dyncl-events".to_owned(), "too hot".to_owned()));
        Ok(())
    });
    checked.unwrap();
}

#[test]
fn a_driver_that_shuts_down_at_exit_is_left_alone_by_then() {
    let script = Script::default().with(|script| {
        script.tears_down_at_exit = true;
        script.execution = Execution::OnFlush;
    });
    let installed = Installation::new([script]).unwrap();
    let exited = Child::new().envs(installed.direct_env(0)).run(|| {
        let queue = Queue::auto()?;
        let mut buffer = queue.zeros::<u8>(64)?;
        pollster::block_on(queue.enqueue().fill(&mut buffer, 1)?.into_future())?;
        drop(queue.enqueue().read(&buffer, vec![0; 64])?);
        std::mem::forget(buffer);
        Ok(())
    });
    exited.unwrap();
    assert_eq!(installed.violations(), [""; 0]);
}

struct Panicking;

impl log::Log for Panicking {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, _: &log::Record<'_>) {
        panic!("the logger fails");
    }

    fn flush(&self) {}
}

#[test]
fn a_panicking_logger_loses_no_command_and_breaks_no_drop() {
    let checked = Child::new().envs([("DYNCL_DEBUG", "calls")]).run(|| {
        let (fake, queue) = open(Script::default().with(|s| s.execution = Execution::OnFlush));
        let mut vec = SvmVec::<u32>::with_capacity(queue.context(), 4)?;
        let buffer = queue.zeros::<u32>(4)?;
        log::set_logger(&Panicking).unwrap();
        log::set_max_level(log::LevelFilter::Debug);
        let _ = catch_unwind(AssertUnwindSafe(|| vec.resize(&queue, 4, 1)));
        log::set_max_level(log::LevelFilter::Warn);
        drop(vec);
        assert_eq!(fake.violations(), [""; 0]);

        fake.fail_next("clReleaseMemObject", CL_DEVICE_NOT_AVAILABLE);
        drop(buffer);
        assert_eq!(fake.clear_faults(), 0);
        Ok(())
    });
    checked.unwrap();
}
