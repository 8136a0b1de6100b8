//! What the cases share.

use std::fmt::Debug;
use std::panic;
use std::sync::{Arc, Mutex};

use dyncl::{Queue, TensorElement};
use dyncl_compute::{ErrorKind, Place, Result, Tensor};
use test_harness::Outcome;

/// The case's device. `Place::auto` would hide a missing one.
pub fn device() -> Result<Place> {
    Ok(Place::Device(Queue::auto()?))
}

pub fn on_both(case: impl Fn(&Place) -> Outcome) -> Outcome {
    case(&Place::Host)?;
    case(&device()?)
}

pub fn tensor<T: TensorElement>(place: &Place, values: &[T]) -> Result<Tensor<T>> {
    Tensor::from_slice(place, &[values.len()], values)
}

/// Asserts that a call failed with `kind`, and that its message has `words`.
#[track_caller]
pub fn assert_refused<T: Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.expect_err(&format!("the call should fail with {words:?}"));
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

/// Runs `work`, and returns the places of its panics, which are not printed.
pub fn with_panics<T>(work: impl FnOnce() -> T) -> (T, Vec<(String, u32)>) {
    let (seen, earlier) = (Arc::new(Mutex::new(Vec::new())), panic::take_hook());
    let shared = seen.clone();
    panic::set_hook(Box::new(move |panic| {
        let place = panic.location().map(|own| (own.file().into(), own.line()));
        shared.lock().unwrap().extend(place);
    }));
    let result = work();
    panic::set_hook(earlier);
    (result, std::mem::take(&mut seen.lock().unwrap()))
}

/// Whether a build has failed as rusticl's do with the libclc of LLVM 22.
pub fn lacks_fma(error: &dyncl::Error) -> bool {
    error.to_string().contains("not fully linked")
}
