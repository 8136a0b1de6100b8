//! Shared virtual memory and pipes, on scripted drivers.
#![cfg(feature = "safe")]

mod arguments;
mod faults;
mod lifetime;
mod refusals;

use dyncl::grain::Fine;
use dyncl::{Kernel, Pipe, PipeInfo, Program, Queue, SvmAtomics, SvmPtr, SvmVec};
use fake_driver::{Fake, Script};

fn queue_on(fake: &Fake) -> Queue {
    let library = fake_driver::library!(fake).unwrap();
    Queue::for_device(&library.platforms().unwrap()[0].devices().unwrap()[0]).unwrap()
}

/// A kernel of one `global int*`. The driver runs nothing, so every launch of it is safe.
fn kernel_for(queue: &Queue) -> Kernel {
    let program = Program::build(queue.context(), "kernel void k(global int* p) {}");
    program.unwrap().kernel("k").unwrap()
}

fn launch<Kinds>(
    queue: &Queue,
    kernel: &mut Kernel,
    args: impl dyncl::KernelArgs<Kinds>,
) -> dyncl::Result<()> {
    // SAFETY: the fake driver runs no kernels.
    unsafe { queue.launch(kernel, 1, args) }
}

/// Runs `test`, which must neither misuse the driver nor leave anything alive.
fn cleanly(script: Script, test: impl FnOnce(&Fake, &Queue) -> dyncl::Result<()>) {
    let fake = Fake::new(script);
    test(&fake, &queue_on(&fake)).unwrap();
    fake.assert_clean();
}

#[test]
fn the_types_cross_threads() {
    fn send_and_sync<T: Send + Sync>() {}
    send_and_sync::<SvmVec<f32>>();
    send_and_sync::<SvmVec<SvmPtr<f32>, Fine>>();
    send_and_sync::<SvmAtomics<usize>>();
    send_and_sync::<Pipe<f32>>();
    send_and_sync::<PipeInfo<'_>>();
    send_and_sync::<Kernel>();
}
