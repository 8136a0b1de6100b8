//! The fast paths, on scripted drivers: what they ask of the driver, and how they fail.
#![cfg(feature = "safe")]

mod background;
mod launch;
mod pinned;
mod pool;
mod staging;
mod waiting;

use dyncl::{Queue, Selector};
use fake_driver::{Execution, Fake, Script};

fn open(script: Script) -> (Fake, Queue) {
    let fake = Fake::new(script);
    let library = fake_driver::library!(&fake).unwrap();
    let queue = Selector::new().library(&library).queue().unwrap();
    (fake, queue)
}

/// A driver that runs a command only once its queue is flushed, which shows a missing dependency.
fn lazy() -> Script {
    Script::default().with(|script| script.execution = Execution::OnFlush)
}

fn random_bytes(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(len as u64).fill(&mut bytes);
    bytes
}
