//! What a driver needs of the process around it, and what it must leave alone.

use std::ffi::c_int;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{mem, ptr};

use dyncl::{Context, ErrorKind, Queue, Selector};
use test_harness::{Child, Implementation, Outcome, cases, driver, in_fresh_process, skip};

use crate::fixture::{add_and_blend, refusal};

cases![
    the_apps_signal_handlers_stay,
    a_linker_that_cannot_run_is_named,
    pocls_basic_device_shares_no_context,
];

fn run_a_kernel() -> Outcome {
    let queue = Queue::auto()?;
    let mut x = queue.upload(&[1_u32])?;
    // SAFETY: the one work-item touches the one element.
    unsafe { queue.launch(&mut add_and_blend(&queue)?.0, 1, (1_u32, &mut x))? };
    assert_eq!(queue.download(&x)?, [2]);
    Ok(())
}

fn handler_of(signal: c_int) -> libc::sighandler_t {
    // SAFETY: zeros are a valid action, and without a new one the call only reads.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action.sa_sigaction
    }
}

fn the_apps_signal_handlers_stay() -> Outcome {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn count(_: c_int) {
        CALLS.fetch_add(1, Relaxed);
    }
    in_fresh_process(|| {
        let handled = [libc::SIGUSR1, libc::SIGTERM, libc::SIGINT];
        for signal in handled {
            // SAFETY: the handler only adds to an atomic.
            unsafe { libc::signal(signal, count as *const () as libc::sighandler_t) };
        }
        let all = || {
            Vec::from_iter(
                (1..32)
                    .filter(|&signal| signal != libc::SIGFPE)
                    .map(handler_of),
            )
        };
        let before = all();
        run_a_kernel()?;
        assert_eq!(all(), before);
        // SAFETY: each has the handler above.
        assert_eq!(handled.map(|signal| unsafe { libc::raise(signal) }), [0; 3]);
        assert_eq!(CALLS.load(Relaxed), 3);
        Ok(())
    })
}

fn a_linker_that_cannot_run_is_named() -> Outcome {
    let expect = |cause| {
        if !driver().is(Implementation::Pocl) {
            return run_a_kernel();
        }
        let message = refusal(ErrorKind::NoDevice, Queue::auto());
        assert!(
            message.contains("`ld`") && message.contains(cause),
            "{message}"
        );
        Ok(())
    };
    Child::new()
        .env("PATH", "/no/such/folder")
        .run(|| expect("PATH"))?;
    in_fresh_process(|| {
        // SAFETY: this process has no child yet.
        unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
        expect("SIGCHLD")
    })
}

fn pocls_basic_device_shares_no_context() -> Outcome {
    if !driver().is(Implementation::Pocl) {
        return skip("only PoCL has this device");
    }
    Child::new().env("POCL_DEVICES", "basic pthread").run(|| {
        let devices = Selector::new().devices()?;
        assert_eq!(devices.len(), 2);
        let message = refusal(ErrorKind::Unsupported, Context::with_devices(&devices));
        assert!(message.contains("its own context"), "{message}");
        Ok(devices
            .iter()
            .try_for_each(|device| Context::new(device).map(drop))?)
    })
}
