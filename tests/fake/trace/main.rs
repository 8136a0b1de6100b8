//! `DYNCL_DEBUG` and Chrome traces, on scripted drivers.
#![cfg(feature = "safe")]

#[cfg(feature = "trace")]
mod chrome;
mod debug;

use dyncl::Context;
use fake_driver::Fake;

fn context_on(fake: &Fake) -> dyncl::Result<Context> {
    let library = fake_driver::library!(fake)?;
    Context::new(&library.platforms()?[0].devices()?[0])
}
