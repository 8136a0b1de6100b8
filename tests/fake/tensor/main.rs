//! Tensors on the host and on scripted drivers.
#![cfg(feature = "tensor")]

mod elements;
mod shapes;
mod sharing;

use std::fmt::Debug;

use dyncl::{ErrorKind, Place, Queue, Result, Tensor};
use fake_driver::{Fake, Script};

/// The driver, and a queue in a context of its own for each of its devices.
fn open<const N: usize>(script: Script) -> (Fake, [Queue; N]) {
    let fake = Fake::new(script);
    let library = fake_driver::library!(&fake).unwrap();
    let devices = library.platforms().unwrap()[0].devices().unwrap();
    (
        fake,
        std::array::from_fn(|index| Queue::for_device(&devices[index]).unwrap()),
    )
}

fn on(queue: &Queue) -> Place {
    Place::Device(queue.clone())
}

#[track_caller]
fn refused(outcome: Result<impl Debug>, words: &str) {
    let error = outcome.unwrap_err();
    assert!(
        error.kind() == ErrorKind::InvalidInput && error.to_string().contains(words),
        "{error:?}"
    );
}

const _: () = {
    const fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<(Tensor<bool>, Place)>();
};
