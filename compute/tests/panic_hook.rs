//! The hook is the process's, so this test has a process of its own.

use std::panic;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use dyncl_compute::{Place, Result, Tensor};

#[dyncl_compute::device]
mod ops {
    #[kernel]
    pub fn invert(x: &mut u32) {
        *x = 1 / *x;
    }
}

#[test]
fn the_apps_hook_sees_all_panics_but_those_of_kernels() -> Result<()> {
    static SEEN: AtomicUsize = AtomicUsize::new(0);
    let count = || panic::set_hook(Box::new(|_| _ = SEEN.fetch_add(1, SeqCst)));
    let mut ops = ops::Kernels::new(&Place::Host)?;
    let mut zero = Tensor::zeros(&Place::Host, &[1])?;
    let mut fail = || {
        let location = ops
            .invert(&mut zero)
            .err()
            .and_then(|error| error.location());
        (location, SEEN.load(SeqCst))
    };

    count();
    let first = fail();
    _ = panic::catch_unwind(|| panic!("the app's own"));
    let second = fail();
    // A hook that is set later replaces the library's, which leaves the kernel's first line.
    count();
    let third = fail();

    drop(panic::take_hook());
    let expected = [(12, 0), (12, 1), (11, 2)].map(|(line, seen)| (Some((file!(), line)), seen));
    assert_eq!([first, second, third], expected);
    Ok(())
}
