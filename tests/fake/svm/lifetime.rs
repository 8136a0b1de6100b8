//! Nothing is freed, moved or lent while a command may use it.

use std::sync::atomic::Ordering::Relaxed;
use std::{mem, thread};

use dyncl::grain::Fine;
use dyncl::raw::CL_OUT_OF_RESOURCES;
use dyncl::{ErrorKind, Indirect, Queue, SvmAtomics, SvmVec};
use fake_driver::{Execution, Fake, Kind, Script};

use crate::{cleanly, kernel_for, launch, queue_on};

fn hold_commands(fake: &Fake) {
    fake.change(|script| script.execution = Execution::OnRelease);
}

fn run_commands(fake: &Fake) {
    fake.change(|script| script.execution = Execution::Immediate);
    fake.release_commands();
}

/// Checks that `action` blocks, without a free, until the held commands have run.
fn assert_waits<R: Send>(fake: &Fake, action: impl FnOnce() -> R + Send) -> R {
    let frees = fake.calls("clSVMFree");
    thread::scope(|scope| {
        let waiter = scope.spawn(action);
        fake.wait_until_blocked();
        let early_frees = fake.calls("clSVMFree") - frees;
        run_commands(fake);
        assert_eq!(early_frees, 0);
        waiter.join().unwrap()
    })
}

#[test]
fn read_guards_share_one_mapping_which_the_last_ends() {
    cleanly(Script::default(), |fake, queue| {
        let other = Queue::builder(queue.context()).build()?;
        let mut vec = SvmVec::<i32>::from_slice(queue, &[1, 2])?;
        fake.reset_calls();
        let (first, second) = (vec.map(queue)?, vec.map(&other)?);
        assert_eq!(vec.to_vec(queue)?, [1, 2]);
        first.unmap()?;
        assert_eq!(fake.calls("clEnqueueSVMMap"), 1);
        assert_eq!(fake.calls("clEnqueueSVMUnmap"), 0);
        assert_eq!(*second, [1, 2]);
        second.unmap()?;
        assert_eq!(fake.calls("clEnqueueSVMUnmap"), 1);
        vec.map_mut(queue)?[0] = 3;
        assert_eq!(*vec.map(&other)?, [3, 2]);
        Ok(())
    });
}

#[test]
fn drop_and_growth_wait_for_a_kernel_on_any_queue() {
    // The kernel is held on one of three queues. The others have used the memory too, or not.
    for (held_on, grows, writes) in (0..12).map(|n| (n % 3, n / 3 % 2 == 1, n >= 6)) {
        cleanly(Script::default(), |fake, queue| {
            let builder = Queue::builder(queue.context());
            let unordered = builder.clone().out_of_order(true).build()?;
            let queues = [queue.clone(), builder.build()?, unordered];
            let mut kernel = kernel_for(queue);
            let mut vec = SvmVec::<i32>::from_slice(queue, &[1, 2])?;
            for queue in queues.iter().chain([&queues[held_on]]) {
                launch(queue, &mut kernel, (&vec,))?;
            }
            hold_commands(fake);
            match writes {
                true => launch(&queues[held_on], &mut kernel, (&mut vec,))?,
                false => launch(&queues[held_on], &mut kernel, (&vec,))?,
            }
            if grows {
                assert_waits(fake, || vec.push(queue, 3))?;
                assert_eq!(vec.to_vec(queue)?, [1, 2, 3]);
            } else {
                assert_waits(fake, || drop(vec));
            }
            Ok(())
        });
    }
}

#[test]
fn drop_waits_for_a_kernel_that_only_reaches_the_memory() {
    cleanly(Script::default(), |fake, queue| {
        let mut kernel = kernel_for(queue);
        let head = queue.zeros::<i32>(1)?;
        let reached = SvmVec::<i32, Fine>::from_slice(queue, &[1])?;
        hold_commands(fake);
        launch(queue, &mut kernel, Indirect::new((&head,)).reach(&reached))?;
        assert_waits(fake, || drop(reached));
        Ok(())
    });
}

#[test]
fn fine_accessors_wait_only_for_what_conflicts() {
    cleanly(Script::default(), |fake, queue| {
        let source = "kernel void k(global const int* p) {}";
        let mut kernel = dyncl::Program::build(queue.context(), source)?.kernel("k")?;
        let mut vec = SvmVec::<i32, Fine>::from_slice(queue, &[1])?;
        for _ in 0..2 {
            hold_commands(fake);
            vec.fill(queue, .., 7)?;
            assert_eq!(assert_waits(fake, || vec.as_slice())?, [7]);
        }

        // The memory is at home on the queue, so this read goes unrecorded.
        hold_commands(fake);
        launch(queue, &mut kernel, (&vec,))?;
        assert_eq!(vec.as_slice()?, [7]);
        assert_waits(fake, || vec.as_mut_slice())?[0] = 8;

        fake.reset_calls();
        vec.as_mut_slice()?[0] += 1;
        assert_eq!(vec.as_slice()?, [9]);
        assert_eq!(fake.total_calls(), 0);

        hold_commands(fake);
        launch(queue, &mut kernel, (&vec,))?;
        vec.truncate(0);
        assert_waits(fake, || vec.push(queue, 1))
    });
}

#[test]
fn atomics_are_ordered_only_by_wait_and_drop() {
    cleanly(Script::default(), |fake, queue| {
        let other = Queue::builder(queue.context()).build()?;
        let mut kernel = kernel_for(queue);
        let atomics = SvmAtomics::from_slice(queue.context(), &[5_i32, -7])?;
        hold_commands(fake);
        launch(queue, &mut kernel, (&atomics,))?;
        launch(&other, &mut kernel, (&atomics,))?;
        assert_eq!(atomics[1].fetch_add(1, Relaxed), -7);
        assert_eq!((fake.pending_commands(), fake.events_made()), (2, 0));
        assert_waits(fake, || atomics.wait())?;

        hold_commands(fake);
        launch(&other, &mut kernel, (&atomics,))?;
        assert_waits(fake, || drop(atomics));
        Ok(())
    });
}

#[test]
fn memory_outlives_its_queue_on_a_driver_that_needs_a_flush() {
    let fake = Fake::new(Script::default().with(|script| script.execution = Execution::OnFlush));
    let queue = queue_on(&fake);
    let [mut early, mut late] = [(); 2].map(|()| SvmVec::<i32, Fine>::zeros(&queue, 1).unwrap());
    early.fill(&queue, .., 1).unwrap();
    drop(early);
    late.fill(&queue, .., 2).unwrap();
    drop(queue);
    assert_eq!(late.as_slice().unwrap(), [2]);
    drop(late);
    fake.assert_clean();
}

#[test]
fn a_forgotten_map_guard_makes_commands_fail() -> dyncl::Result<()> {
    let fake = Fake::default();
    let queue = queue_on(&fake);
    let mut kernel = kernel_for(&queue);
    let mut read = SvmVec::<i32>::zeros(&queue, 1)?;
    let mut written = SvmVec::<i32>::zeros(&queue, 1)?;
    mem::forget((read.map(&queue)?, written.map_mut(&queue)?));
    launch(&queue, &mut kernel, (&read,))?;
    for refused in [
        launch(&queue, &mut kernel, (&mut read,)),
        launch(&queue, &mut kernel, (&written,)),
        launch(&queue, &mut kernel, Indirect::new((&read,)).reach(&written)),
        read.push(&queue, 1),
        written.fill(&queue, .., 1),
        written.map(&queue).map(drop),
    ] {
        assert_eq!(refused.unwrap_err().kind(), ErrorKind::Mapped);
    }
    drop((read, written));
    assert_eq!((fake.live(Kind::Svm), fake.violations()), (0, vec![]));
    Ok(())
}

#[test]
fn forgotten_memory_stays_for_its_kernel() -> dyncl::Result<()> {
    let fake = Fake::default();
    let queue = queue_on(&fake);
    let mut vec = SvmVec::<i32>::zeros(&queue, 1)?;
    hold_commands(&fake);
    launch(&queue, &mut kernel_for(&queue), (&mut vec,))?;
    mem::forget(vec);
    run_commands(&fake);
    drop(queue);
    assert_eq!((fake.live(Kind::Svm), fake.violations()), (1, vec![]));
    Ok(())
}

#[test]
fn memory_leaks_if_its_kernel_cannot_be_waited_for() -> dyncl::Result<()> {
    for function in ["clEnqueueMarkerWithWaitList", "clFlush", "clWaitForEvents"] {
        let fake = Fake::default();
        let queue = queue_on(&fake);
        let mut vec = SvmVec::<i32, Fine>::zeros(&queue, 1)?;
        hold_commands(&fake);
        launch(&queue, &mut kernel_for(&queue), (&mut vec,))?;
        fake.fail_always(function, CL_OUT_OF_RESOURCES);
        fake.fail_always("clFinish", CL_OUT_OF_RESOURCES);
        assert_eq!(vec.as_slice().unwrap_err().kind(), ErrorKind::OutOfMemory);
        drop(vec);
        assert_eq!(fake.calls("clSVMFree"), 0);
        fake.clear_faults();
        run_commands(&fake);
    }
    Ok(())
}

#[test]
fn live_events_stay_flat_while_memory_moves_between_queues() {
    cleanly(Script::default(), |fake, queue| {
        let other = Queue::builder(queue.context()).out_of_order(true).build()?;
        let mut vec = SvmVec::<i32>::zeros(queue, 1)?;
        for queue in [queue, &other, &other].repeat(1000) {
            vec.fill(queue, .., 1)?;
        }
        assert!(fake.live(Kind::Event) <= 3);
        Ok(())
    });
}

#[test]
fn nvidias_kernels_outlive_their_launches() {
    let nvidia = Script::default().with(|script| script.platforms[0].name = "NVIDIA CUDA".into());
    cleanly(nvidia, |fake, queue| {
        let (vec, buffer) = (SvmVec::<i32>::zeros(queue, 1)?, queue.zeros::<i32>(1)?);
        let mut kernel = kernel_for(queue);
        hold_commands(fake);
        fake.reset_calls();
        for _ in 0..2 {
            launch(queue, &mut kernel, (&vec,))?;
            launch(queue, &mut kernel, (&buffer,))?;
        }
        let mut plain = kernel.try_clone()?;
        launch(queue, &mut plain, (&buffer,))?;
        drop((kernel, plain));
        let early = fake.calls("clReleaseKernel");
        run_commands(fake);
        queue.finish()?;
        queue.zeros::<i32>(1)?;
        assert_eq!((early, fake.calls("clReleaseKernel")), (0, 4));
        Ok(())
    });
}
