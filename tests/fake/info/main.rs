//! Platforms, devices and their queries, on scripted drivers.
#![cfg(feature = "safe")]

mod answers;
mod discovery;
mod features;
mod partitions;
mod properties;
mod selection;
mod shares;
mod versions;

use dyncl::{Device, Library, Selector};
use fake_driver::{Fake, Script};

fn library_of(fake: &Fake) -> Library {
    fake_driver::library!(fake).unwrap()
}

/// The driver, and the first device of its first platform.
fn first_device(script: Script) -> (Fake, Device) {
    let fake = Fake::new(script);
    let device = library_of(&fake).platforms().unwrap()[0]
        .devices()
        .unwrap()
        .remove(0);
    (fake, device)
}

/// The names of the devices that a selector finds in a driver, or the error.
fn select(script: Script, selector: Selector) -> dyncl::Result<Vec<String>> {
    let fake = Fake::new(script);
    let devices = selector.library(&library_of(&fake)).devices();
    fake.assert_clean();
    Ok(devices?.iter().map(Device::to_string).collect())
}
