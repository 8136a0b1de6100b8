//! What a kernel is given, launch after launch.

use dyncl::{Indirect, Pipe, Program, SvmAtomics, SvmVec};
use fake_driver::{Argument, Script};

use crate::{cleanly, kernel_for, launch};

#[test]
fn an_argument_is_set_again_only_when_the_allocation_is_another() {
    cleanly(Script::default(), |fake, queue| {
        let mut kernel = kernel_for(queue);
        // A kernel's first launch also asks for its local memory.
        launch(queue, &mut kernel, (&SvmVec::<i32>::zeros(queue, 1)?,))?;
        let mut vec = SvmVec::<i32>::zeros(queue, 1)?;
        for round in 1..=20 {
            fake.reset_calls();
            for _ in 0..3 {
                launch(queue, &mut kernel, (&mut vec,))?;
            }
            let given = fake.last_launch().unwrap().arguments;
            assert_eq!(given, [Argument::Svm(vec.as_raw().addr())]);
            assert_eq!(fake.calls("clSetKernelArgSVMPointer"), 1);
            assert_eq!(fake.total_calls(), 4);
            if round % 2 == 0 {
                vec.reserve(queue, vec.capacity())?;
            } else {
                // The allocator is likely to give the same address again.
                drop(vec);
                vec = SvmVec::zeros(queue, 1)?;
            }
        }
        Ok(())
    });
}

#[test]
fn indirect_memory_is_declared_for_one_launch() {
    cleanly(Script::default(), |fake, queue| {
        let mut kernel = kernel_for(queue);
        let declared = || fake.last_launch().unwrap().indirect_svm;
        let head = SvmVec::<i32>::zeros(queue, 1)?;
        let mut first = SvmVec::<u8>::zeros(queue, 0)?;
        let second = SvmAtomics::from_slice(queue.context(), &[1])?;

        let args = Indirect::new((&head,)).reach(&mut first);
        launch(queue, &mut kernel, Indirect::new(args).reach(&second))?;
        assert_eq!(declared(), [first.as_raw().addr(), second.as_raw().addr()]);
        drop(first);
        let args = Indirect::new((&head,)).reach(&second);
        // SAFETY: the fake driver runs no kernels.
        unsafe { queue.enqueue().launch(&mut kernel, 1, args)? };
        assert_eq!(declared(), [second.as_raw().addr()]);
        drop(second);
        launch(queue, &mut kernel, (&head,))?;
        assert_eq!(declared(), [0_usize; 0]);
        launch(queue, &mut kernel, Indirect::new((&head,)))?;
        assert_eq!(declared(), [0_usize; 0]);
        Ok(())
    });
}

#[test]
fn a_buffer_after_shared_memory_goes_to_a_new_instance() {
    cleanly(Script::default(), |fake, queue| {
        let mut kernel = kernel_for(queue);
        let (vec, buffer) = (SvmVec::<i32>::zeros(queue, 1)?, queue.zeros::<i32>(1)?);
        let handle = kernel.as_raw();
        for _ in 0..3 {
            launch(queue, &mut kernel, (&buffer,))?;
            fake.reset_calls();
            launch(queue, &mut kernel, (&vec,))?;
            launch(queue, &mut kernel, Indirect::new((&vec,)).reach(&vec))?;
            assert_eq!(fake.calls("clCreateKernel"), 0);
            for _ in 0..2 {
                launch(queue, &mut kernel, Indirect::new((&buffer,)).reach(&vec))?;
                let last = fake.last_launch().unwrap();
                assert_eq!(last.arguments, [Argument::Memory(buffer.as_raw().addr())]);
                assert_eq!(last.indirect_svm, [vec.as_raw().addr()]);
            }
            assert_eq!(fake.calls("clCreateKernel"), 1);
        }
        assert_eq!((kernel.as_raw(), kernel.num_args()?), (handle, 1));
        Ok(())
    });
}

#[test]
fn a_wrong_argument_is_named() {
    cleanly(Script::default(), |_, queue| {
        let mut kernel = kernel_for(queue);
        let floats = SvmVec::<f32>::zeros(queue, 1)?;
        let mut pipe = Pipe::<i32>::new(queue.context(), 1)?;
        let refusals = [
            launch(queue, &mut kernel, (&floats,)),
            launch(queue, &mut kernel, (&mut pipe,)),
            launch(queue, &mut kernel, Indirect::new(()).reach(&floats)),
        ];
        assert_eq!(
            refusals.map(|refusal| refusal.unwrap_err().to_string()),
            [
                "kernel `k`, argument 0 (`p`): expected `global int*`, got `SvmVec<f32>`",
                "kernel `k`, argument 0 (`p`): expected `global int*`, got `Pipe<i32>`",
                "kernel `k`: expected 1 arguments, got 0",
            ]
        );
        Ok(())
    });
}

#[test]
fn a_pipe_is_passed_by_its_handle_and_can_be_adopted() {
    cleanly(Script::default(), |fake, queue| {
        let context = queue.context();
        let mut kernel =
            Program::build(context, "kernel void k(read_only pipe int p) {}")?.kernel("k")?;
        let handle = Pipe::<i32>::new(context, 9).map(|pipe| {
            let retain = context
                .platform()
                .library()
                .as_raw()
                .core()
                .clRetainMemObject;
            // SAFETY: the pipe is alive.
            assert_eq!(unsafe { retain.unwrap()(pipe.as_raw()) }, 0);
            pipe.as_raw()
        })?;
        // SAFETY: it is a pipe of `i32`, whose only reference is the one taken above.
        let mut pipe = unsafe { Pipe::<i32>::from_raw(context, handle)? };
        assert_eq!(pipe.info().max_packets()?, 9);
        launch(queue, &mut kernel, (&mut pipe,))?;
        assert_eq!(
            fake.last_launch().unwrap().arguments,
            [Argument::Memory(handle.addr())]
        );
        Ok(())
    });
}
