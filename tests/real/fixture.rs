//! What the cases of the safe layer share.

use std::fmt::Debug;

use dyncl::{Error, ErrorKind, Feature, Kernel, Program, Queue};
use test_harness::{Failure, Implementation, driver};

/// One program for many cases, so that drivers with a cache compile it once.
const KERNELS: &str = "
    kernel void add(uint n, global uint *x) { x[get_global_id(0)] += n; }
    kernel void blend(global const uint *x, global uint *y) {
        size_t i = get_global_id(0);
        y[i] = y[i] * 3 + x[i];
    }";

/// `add(n, x)` and `blend(x, y)`, which sets `y` to `3 * y + x`.
pub fn add_and_blend(queue: &Queue) -> dyncl::Result<(Kernel, Kernel)> {
    let program = Program::build(queue.context(), KERNELS)?;
    Ok((program.kernel("add")?, program.kernel("blend")?))
}

/// A further in-order queue of the same context.
pub fn sibling(queue: &Queue) -> dyncl::Result<Queue> {
    Queue::builder(queue.context()).build()
}

/// A queue whose device has `feature`; otherwise the case is ignored.
pub fn queue_with(feature: Feature) -> Result<Queue, Failure> {
    let queue = Queue::auto()?;
    match queue.device().require(feature) {
        Ok(()) => Ok(queue),
        Err(lack) => Err(Failure::Skipped(lack.to_string())),
    }
}

/// Whether the driver measures its commands.
pub fn has_clock() -> bool {
    !driver().is(Implementation::Rusticl) || driver().release.0 > 22
}

/// Asserts that a call failed with `kind`, and gives the message.
#[track_caller]
pub fn refusal<T: Debug>(kind: ErrorKind, result: Result<T, impl Into<Error>>) -> String {
    let error: Error = result
        .map_err(Into::into)
        .expect_err("the call should fail");
    assert_eq!(error.kind(), kind, "{error}");
    error.to_string()
}

/// Asserts that each listed query is answered, unless it is above the version or in `optional`.
#[track_caller]
pub fn assert_answered(listing: Vec<dyncl::Info>, optional: &[&str]) {
    assert!(listing.iter().any(|info| info.value.is_ok()));
    for info in listing.iter().filter(|info| !optional.contains(&info.name)) {
        if let Err(error) = &info.value {
            assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
        }
    }
}
