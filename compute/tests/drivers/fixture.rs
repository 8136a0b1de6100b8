//! What the cases share.

use std::fmt::Debug;

use dyncl::{Queue, TensorElement};
use dyncl_compute::{ErrorKind, Place, Result, Tensor};
use test_harness::{Outcome, skip, version_cap};

/// The case's device. `Place::auto` would hide a missing one.
pub fn device() -> Result<Place> {
    Ok(Place::Device(Queue::auto()?))
}

pub fn on_both(case: impl Fn(&Place) -> Outcome) -> Outcome {
    case(&Place::Host)?;
    case(&device()?)
}

/// Building is slow, so only some cases are repeated at older versions.
pub fn at_own_version() -> Outcome {
    version_cap().map_or(Ok(()), |_| skip("this runs at the driver's own version"))
}

pub fn tensor<T: TensorElement>(place: &Place, values: &[T]) -> Result<Tensor<T>> {
    Ok(Tensor::from_slice(place, &[values.len()], values)?)
}

/// Asserts that a call failed with `kind`, and that its message has `words`.
#[track_caller]
pub fn assert_refused<T: Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.expect_err("the call should fail");
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}
