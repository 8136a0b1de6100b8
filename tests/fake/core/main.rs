//! Contexts, queues, buffers, events and programs, on drivers that are scripted to go wrong.
#![cfg(feature = "safe")]

mod arguments;
mod borrow;
mod build_inputs;
mod dropped_memory;
mod events;
mod failures;
mod handles;
mod host_access;
mod old_drivers;
mod ordering;
#[cfg(target_os = "linux")]
mod process;
mod shared_writes;
mod threads;
mod types;
mod wide_numbers;
mod workarounds;
mod workload;

use dyncl::{Kernel, Program, Queue, Selector};
use fake_driver::{Device, Execution, Fake, Script};

const SOURCE: &str = "kernel void add(uint n, global uint *x) {}";

fn selector(fake: &Fake) -> Selector {
    Selector::new().library(&fake_driver::library!(fake).unwrap())
}

fn open(script: Script) -> (Fake, Queue) {
    let fake = Fake::new(script);
    let queue = selector(&fake).queue().unwrap();
    (fake, queue)
}

/// A sound driver that passes for the one whose platform has this name.
fn named(platform: &str) -> Script {
    Script::default().with(|script| script.platforms[0].name = platform.into())
}

/// As [`named`], for a driver whose device is the CPU.
fn named_cpu(platform: &str) -> Script {
    named(platform).with(|script| script.platforms[0].devices = vec![Device::cpu("Host")])
}

fn sibling(queue: &Queue) -> Queue {
    Queue::builder(queue.context()).build().unwrap()
}

fn add_kernel(queue: &Queue) -> Kernel {
    Program::build(queue.context(), SOURCE)
        .unwrap()
        .kernel("add")
        .unwrap()
}

/// From now on, commands wait until the test releases them.
fn hold_commands(fake: &Fake) {
    fake.change(|script| script.execution = Execution::OnRelease);
}
