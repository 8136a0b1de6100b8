//! Calls and commands that fail.

use dyncl::grain::{Coarse, Fine, Grain};
use dyncl::raw::CL_OUT_OF_RESOURCES;
use dyncl::{ErrorKind, Indirect, Kernel, Pipe, Queue, SvmAtomics, SvmVec};
use fake_driver::{Execution, Fake, Kind, Script};

use crate::{cleanly, kernel_for, launch, queue_on};

fn use_everything(queue: &Queue, kernel: &mut Kernel) -> dyncl::Result<Vec<i32>> {
    let other = Queue::builder(queue.context()).out_of_order(true).build()?;
    let mut coarse = SvmVec::<i32>::from_slice(queue, &[1, 2])?;
    let mut fine = SvmVec::<i32, Fine>::filled(&other, 2, 7)?;
    let atomics = SvmAtomics::from_slice(queue.context(), &[0])?;
    Pipe::<i32>::new(queue.context(), 1)?;
    launch(&other, kernel, (&mut coarse,))?;
    let args = Indirect::new((&atomics,)).reach(&coarse).reach(&mut fine);
    launch(queue, kernel, args)?;
    coarse.resize(queue, 5, 3)?;
    fine.as_mut_slice()?[1] = 8;
    coarse.copy_from(&other, &fine, .., 3)?;
    coarse.migrate(queue)?;
    atomics.wait()?;
    coarse.to_vec(queue)
}

#[test]
fn each_call_can_fail_without_a_wrong_result_or_an_early_free() {
    for n in 0.. {
        let fake =
            Fake::new(Script::default().with(|script| script.execution = Execution::OnFlush));
        let queue = queue_on(&fake);
        let mut kernel = kernel_for(&queue);
        fake.fail_nth_call(n, CL_OUT_OF_RESOURCES);
        let result = use_everything(&queue, &mut kernel);
        let struck = fake.clear_faults() == 0;
        drop((queue, kernel));

        let failed = fake
            .log()
            .into_iter()
            .find(|call| call.code == CL_OUT_OF_RESOURCES);
        assert_eq!(fake.violations(), [""; 0], "{failed:?}");
        match result {
            Ok(elements) => assert_eq!(elements, [1, 2, 3, 7, 8], "{failed:?}"),
            Err(error) => assert!(struck, "{error}"),
        }
        // Only a failed wait may leak, and then only the one allocation.
        let waits = [
            "clEnqueueMarkerWithWaitList",
            "clFlush",
            "clFinish",
            "clWaitForEvents",
            "clGetEventInfo",
        ];
        let may_leak = failed.is_some_and(|call| waits.contains(&call.function));
        let mut live = fake.live_objects();
        assert!(
            live.remove(&Kind::Svm).unwrap_or(0) <= may_leak.into(),
            "{failed:?}"
        );
        assert!(live.is_empty(), "{failed:?} leaves {live:?}");
        if !struck {
            assert!(n > 60, "only {n} calls");
            break;
        }
    }
}

#[test]
fn growth_whose_command_fails_keeps_the_elements() {
    fn check<G: Grain>(function: &str) {
        cleanly(Script::default(), |fake, queue| {
            let mut vec = SvmVec::<i32, G>::from_slice(queue, &[1, 2])?;
            fake.fail_next_command(function, CL_OUT_OF_RESOURCES);
            let error = vec.resize(queue, 100, 3).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::CommandFailed);
            assert_eq!(vec.to_vec(queue)?, [1, 2]);
            vec.resize(queue, 3, 3)?;
            assert_eq!(vec.to_vec(queue)?, [1, 2, 3]);
            Ok(())
        });
    }
    for function in ["clEnqueueSVMMemcpy", "clEnqueueSVMMemFill"] {
        check::<Coarse>(function);
        check::<Fine>(function);
    }
}

#[test]
fn a_failed_kernel_is_reported_to_the_host_and_its_memory_is_freed() {
    for out_of_order in [false, true] {
        cleanly(Script::default(), |fake, queue| {
            let queue = &Queue::builder(queue.context())
                .out_of_order(out_of_order)
                .build()?;
            let mut kernel = kernel_for(queue);
            let mut vec = SvmVec::<i32, Fine>::zeros(queue, 1)?;
            fake.fail_next_command("clEnqueueNDRangeKernel", CL_OUT_OF_RESOURCES);
            launch(queue, &mut kernel, (&mut vec,))?;
            assert_eq!(vec.as_slice().unwrap_err().kind(), ErrorKind::CommandFailed);
            assert_eq!(vec.as_slice()?, [0]);
            fake.fail_next_command("clEnqueueNDRangeKernel", CL_OUT_OF_RESOURCES);
            launch(queue, &mut kernel, (&mut vec,))
        });
    }
}

#[test]
fn migration_is_skipped_where_the_version_lacks_it() {
    for (version, calls) in [("2.0", 0), ("2.1", 2)] {
        cleanly(Script::version(version), |fake, queue| {
            let mut vec = SvmVec::<i32>::zeros(queue, 1)?;
            vec.migrate(queue)?;
            vec.migrate_to_host(queue)?;
            assert_eq!(fake.calls("clEnqueueSVMMigrateMem"), calls);
            Ok(())
        });
    }
}
