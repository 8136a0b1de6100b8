//! Contexts and queues.

use dyncl::ErrorKind::{InvalidInput, Unsupported};
use dyncl::{Context, Feature, Partition, Program, Queue, QueueProperties};
use test_harness::{Outcome, cases, in_fresh_process, skip};

use crate::fixture::{add_and_blend, assert_answered, queue_with, refusal, sibling};

cases![
    contexts_and_queues_answer_their_queries @ 1.1 @ 1.2,
    out_of_order_queues_exist_exactly_where_supported @ 1.1 @ 1.2,
    the_shared_queue_is_one_for_all_threads @ 1.1,
    queues_run_one_kernel_side_by_side @ 1.1,
    a_context_of_sub_devices_shares_programs_and_buffers,
    exit_after_dropping_a_busy_queue_is_clean @ 1.1,
    objects_can_be_dropped_in_any_order @ 1.1,
];

fn contexts_and_queues_answer_their_queries() -> Outcome {
    let context = Context::new(Queue::auto()?.device())?;
    let queue = Queue::builder(&context).profiling(true).build()?;
    assert_eq!(queue.properties()?, QueueProperties::PROFILING);
    assert_eq!(context.properties()?[0], dyncl::raw::CL_CONTEXT_PLATFORM);
    assert_answered(context.queries(), &[]);
    // Only a queue on the device has a size, and Intel and NVIDIA cannot name the default one.
    test_harness::allow_diagnostics();
    assert_answered(
        queue.queries(),
        &["CL_QUEUE_SIZE", "CL_QUEUE_DEVICE_DEFAULT"],
    );
    refusal(InvalidInput, Context::with_devices(&[]));
    refusal(
        InvalidInput,
        Context::with_devices(&[queue.device().clone(), queue.device().clone()]),
    );
    Ok(())
}

fn out_of_order_queues_exist_exactly_where_supported() -> Outcome {
    let context = Queue::auto()?.context().clone();
    let built = Queue::builder(&context).out_of_order(true).build();
    if context.supports(Feature::OutOfOrderQueues) {
        assert_eq!(built?.properties()?, QueueProperties::OUT_OF_ORDER);
    } else {
        refusal(Unsupported, built);
    }
    Ok(())
}

fn the_shared_queue_is_one_for_all_threads() -> Outcome {
    in_fresh_process(|| {
        let threads: Vec<_> = (0..8).map(|_| std::thread::spawn(Queue::shared)).collect();
        for thread in threads {
            assert!(thread.join().unwrap()? == Queue::shared()?);
        }
        assert_eq!(
            Queue::shared()?.download(&Queue::shared()?.upload(&[3, 4])?)?,
            [3, 4]
        );
        Ok(())
    })
}

fn queues_run_one_kernel_side_by_side() -> Outcome {
    const LAUNCHES: u32 = 250;
    let first = Queue::auto()?;
    let (_, blend) = add_and_blend(&first)?;
    let expected = (0..LAUNCHES).fold(0_u32, |y, _| y.wrapping_mul(3).wrapping_add(1));
    let work = || -> dyncl::Result<()> {
        let (queue, mut blend) = (sibling(&first)?, blend.try_clone()?);
        for _ in 0..4 {
            let (x, mut y) = (queue.upload(&[1_u32])?, queue.zeros::<u32>(1)?);
            for _ in 0..LAUNCHES {
                // SAFETY: one work-item touches the one element of each buffer.
                unsafe { queue.launch(&mut blend, 1, (&x, &mut y))? };
            }
            assert_eq!(queue.download(&y)?, [expected]);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(work));
        (threads.into_iter()).try_for_each(|thread| Ok(thread.join().unwrap()?))
    })
}

fn a_context_of_sub_devices_shares_programs_and_buffers() -> Outcome {
    let whole = queue_with(Feature::SubDevices)?;
    let parts = whole.device().partition(&Partition::Equally(1))?;
    let Some(two) = parts.get(..2) else {
        return skip("the device has one compute unit");
    };
    let context = Context::with_devices(two)?;
    let first = Queue::builder(&context).build()?;
    let second = Queue::builder(&context).device(&two[1]).build()?;
    refusal(
        InvalidInput,
        Queue::builder(&context).device(whole.device()).build(),
    );

    let binaries = add_and_blend(&first)?.0.program().binaries()?;
    assert!(binaries.len() == 2 && binaries.iter().all(|binary| !binary.is_empty()));
    // SAFETY: they are what these devices have just given.
    let mut add = unsafe { Program::builder(&context).binaries(binaries) }
        .build()?
        .kernel("add")?;
    let mut buffer = first.zeros::<u32>(16)?;
    for queue in [&first, &second, &first, &second] {
        // SAFETY: one work-item for each element.
        unsafe { queue.launch(&mut add, 16, (1_u32, &mut buffer))? };
    }
    assert_eq!(first.download(&buffer)?, [4; 16]);
    Ok(())
}

fn exit_after_dropping_a_busy_queue_is_clean() -> Outcome {
    in_fresh_process(|| {
        let queue = Queue::auto()?;
        let (mut add, _) = add_and_blend(&queue)?;
        let mut buffer = queue.zeros::<u32>(16)?;
        // SAFETY: one work-item for each element.
        let mut launch = || unsafe { queue.enqueue().launch(&mut add, 16, (1_u32, &mut buffer)) };
        let events = (0..100).map(|_| launch()).collect::<Result<Vec<_>, _>>()?;
        drop(queue);
        assert!(events[99].status()?.has_ended());
        std::mem::forget((events, buffer, add));
        Ok(())
    })
}

fn objects_can_be_dropped_in_any_order() -> Outcome {
    let mut rng = fastrand::Rng::with_seed(24);
    for _ in 0..4 {
        let queue = Queue::auto()?;
        let reader = Queue::builder(queue.context()).build()?;
        let (mut add, blend) = add_and_blend(&queue)?;
        let mut buffer = queue.zeros::<u32>(16)?;
        let view = buffer.sub_buffer(..)?;
        // SAFETY: one work-item for each element.
        let event = unsafe { queue.enqueue().launch(&mut add, 16, (1_u32, &mut buffer))? };
        let mut objects: [Box<dyn Send>; 5] = [
            Box::new(queue),
            Box::new(add),
            Box::new(blend),
            Box::new(buffer),
            Box::new(event),
        ];
        rng.shuffle(&mut objects);
        drop(objects);
        assert_eq!(reader.download(&view)?, [1; 16]);
    }
    Ok(())
}
