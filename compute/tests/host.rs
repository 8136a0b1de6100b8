//! What kernels on the host do with the process's threads and its panic hook.

use std::panic;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use dyncl_compute::{Place, Result};
use test_harness::{Child, Outcome};

#[dyncl_compute::device]
mod ops {
    #[kernel]
    pub fn invert(x: &mut u32) {
        *x = 1 / *x;
    }

    #[kernel]
    pub fn spin(iterations: u32, x: &mut u32) {
        for _ in 0..iterations {
            *x ^= *x >> 1;
        }
    }

    #[reduce(identity = 0)]
    pub fn sum(a: u32, b: u32) -> u32 {
        a + b
    }
}

#[test]
fn the_panic_hook_stays_the_apps() -> Outcome {
    static SEEN: AtomicUsize = AtomicUsize::new(0);
    Child::new().run(|| {
        panic::set_hook(Box::new(|_| _ = SEEN.fetch_add(1, SeqCst)));
        let result = ops::Kernels::new(&Place::Host)?.invert(&mut [0]);
        drop(panic::take_hook());
        let location = result.unwrap_err().location();
        assert_eq!((location, SEEN.load(SeqCst)), (Some((file!(), 13)), 1));
        Ok(())
    })
}

/// The global pool can be configured only until something has used it.
fn starts_the_pool(work: fn(&ops::Kernels) -> Result<()>, expected: bool) -> Outcome {
    Child::new().run(|| {
        work(&ops::Kernels::new(&Place::Host)?)?;
        let has_started = rayon::ThreadPoolBuilder::new().build_global().is_err();
        assert_eq!(has_started, expected);
        Ok(())
    })
}

#[test]
fn only_a_call_with_much_work_wakes_the_pool() -> Outcome {
    starts_the_pool(|ops| ops.invert(&mut [1; 4096]), false)?;
    starts_the_pool(|ops| ops.sum(&[1; 10_000]).map(drop), false)?;
    starts_the_pool(|ops| ops.invert(&mut vec![1; 1 << 16]), true)?;
    // Few items may take any time.
    starts_the_pool(|ops| ops.spin(9, &mut [1; 8]), true)
}
