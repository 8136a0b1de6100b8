//! Processes and threads that end with work in flight. Each child must exit with 0.

use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;
use std::time::Duration;
use std::{mem, process, thread};

use dyncl::{
    Buffer, Context, Event, Feature, Kernel, Program, Queue, Selector, Staging, SvmAtomics,
};
use test_harness::{Child, Outcome, cases, in_fresh_process, with_two_drivers};

use crate::fixture::{add_and_blend, queue_with};

cases![
    exit_is_clean_just_after_a_launch,
    a_thread_that_ends_waits_for_nothing,
    objects_may_live_in_a_thread_local,
    a_thread_local_may_be_made_between_the_calls_into_two_drivers,
];

/// A kernel that no cache has seen, so that the driver's threads compile it at its launch.
fn new_kernel(context: &Context) -> dyncl::Result<Kernel> {
    let salt = fastrand::u32(..);
    let source = format!("kernel void set(global uint *x) {{ x[get_global_id(0)] = {salt}u; }}");
    Program::build(context, &source)?.kernel("set")
}

fn launch(queue: &Queue) -> dyncl::Result<(Buffer<u32>, Event)> {
    let mut x = queue.zeros::<u32>(1 << 10)?;
    // SAFETY: work-item i touches element i.
    let event =
        unsafe { (queue.enqueue()).launch(&mut new_kernel(queue.context())?, x.len(), (&mut x,))? };
    queue.flush()?;
    Ok((x, event))
}

/// The child calls `exit` when one of these returns.
const ENDINGS: [fn() -> Outcome; 9] = [
    // The process has no queue.
    || {
        let context = Context::new(&Selector::new().devices()?[0])?;
        let (built, first) = mpsc::channel();
        thread::spawn(move || {
            while new_kernel(&context).is_ok() {
                let _ = built.send(());
            }
        });
        Ok(first.recv()?)
    },
    || Ok(launch(Queue::shared()?).map(drop)?),
    // The exiting thread has never called dyncl, and the other one goes on building and launching.
    || {
        let (launched, first) = mpsc::channel();
        thread::spawn(move || {
            let queue = Queue::auto().unwrap();
            while launch(&queue).is_ok() {
                let _ = launched.send(());
            }
        });
        Ok(first.recv()?)
    },
    || {
        let queue = Queue::auto()?;
        mem::forget(queue.enqueue().read(&launch(&queue)?.0, vec![0; 1 << 10])?);
        Ok(())
    },
    || {
        let queue = Queue::auto()?;
        Ok(launch(&queue)?.1.on_complete(move |_| drop(queue))?)
    },
    || {
        let staging = Staging::new().threshold(1).threads(3);
        let queue = Queue::builder(Queue::auto()?.context())
            .staging(staging)
            .build()?;
        let mut x = queue.zeros::<u8>(1 << 20)?;
        (0..8).try_for_each(|_| {
            mem::forget(queue.enqueue().write(&mut x, vec![1; 1 << 20])?);
            Ok(())
        })
    },
    || {
        let exit = || launch(Queue::shared()?).map(|_| process::exit(0));
        Ok(thread::spawn(exit).join().unwrap()?)
    },
    // In these, the other thread spends most of its time writing to the driver's memory, outside any call of the driver.
    || {
        let staging = Staging::new().threshold(1).threads(1).chunk_size(LONG_COPY);
        let queue = Queue::builder(Queue::auto()?.context())
            .staging(staging)
            .build()?;
        let (mut x, data) = (queue.zeros::<u8>(LONG_COPY)?, vec![1; LONG_COPY]);
        leave_repeating(move || queue.write(&mut x, &data))
    },
    || {
        let queue = Queue::auto()?;
        leave_repeating(move || queue.pinned::<u8>(4 * LONG_COPY).map(drop))
    },
];

const LONG_COPY: usize = 16 << 20;

/// Returns a moment after another thread has begun its second round of `work`.
fn leave_repeating(mut work: impl FnMut() -> dyncl::Result<()> + Send + 'static) -> Outcome {
    let (ended, first) = mpsc::channel();
    thread::spawn(move || {
        while work().is_ok() {
            let _ = ended.send(());
        }
    });
    first.recv()?;
    thread::sleep(Duration::from_millis(2));
    Ok(())
}

fn exit_is_clean_just_after_a_launch() -> Outcome {
    // Without the exit handler a run crashes only now and then, so `DYNCL_TEST_EXITS` can ask for more.
    let rounds = std::env::var("DYNCL_TEST_EXITS").map_or(Ok(2), |count| count.parse())?;
    for (number, ending) in ENDINGS.into_iter().enumerate() {
        for _ in 0..rounds {
            Child::new().observe(ending, |child| {
                assert!(child.success(), "ending {number}: {child}");
                Ok(())
            })?;
        }
    }
    Ok(())
}

fn a_thread_that_ends_waits_for_nothing() -> Outcome {
    const WAIT: &str = "kernel void wait(volatile global int *flag) { while (!*flag) {} }";
    let queue = queue_with(Feature::SvmAtomics)?;
    let mut wait = Program::build(queue.context(), WAIT)?.kernel("wait")?;
    let flag = SvmAtomics::from_slice(queue.context(), &[0_i32])?;
    // SAFETY: the kernel only loads the flag, which is one aligned word.
    let launch = || unsafe { queue.enqueue().launch(&mut wait, 1, (&flag,)) };
    let event = thread::scope(|scope| scope.spawn(launch).join().unwrap())?;
    queue.flush()?;
    assert!(!event.status()?.has_ended());
    flag[0].store(1, Relaxed);
    Ok(queue.finish()?)
}

fn objects_may_live_in_a_thread_local() -> Outcome {
    thread_local!(static KEPT: RefCell<Vec<Box<dyn Send>>> = const { RefCell::new(Vec::new()) });
    in_fresh_process(|| {
        let queue = Queue::auto()?;
        let references = queue.context().reference_count()?;
        for _ in 0..20 {
            // The thread-local comes before the thread's first call, and so goes after the driver's own.
            let keep = || {
                KEPT.with_borrow_mut(|kept| -> dyncl::Result<()> {
                    let own = Queue::builder(queue.context()).build()?;
                    let (mut x, kernels) = (own.zeros::<u32>(4)?, add_and_blend(&own)?);
                    let event = own.enqueue().fill(&mut x, 1)?;
                    kept.push(Box::new((x, kernels, event, own)));
                    Ok(())
                })
            };
            thread::scope(|scope| scope.spawn(keep).join().unwrap())?;
        }
        // A driver's thread may hold its last objects for a moment longer.
        assert!(queue.context().reference_count()? < references + 20);
        Ok(())
    })
}

fn a_thread_local_may_be_made_between_the_calls_into_two_drivers() -> Outcome {
    thread_local! {
        static KEPT: RefCell<Vec<Buffer<u32>>> = const { RefCell::new(Vec::new()) };
    }
    with_two_drivers(|| {
        let devices = Selector::new().devices()?;
        let queues = [
            Queue::for_device(&devices[0])?,
            Queue::for_device(&devices[1])?,
        ];
        for order in [[0, 1], [1, 0]] {
            let queues = order.map(|index| queues[index].clone());
            let work = move || -> dyncl::Result<()> {
                for queue in &queues {
                    let buffer = queue.upload(&[7])?;
                    assert_eq!(queue.download(&buffer)?, [7]);
                    KEPT.with_borrow_mut(|kept| kept.push(buffer));
                }
                Ok(())
            };
            thread::spawn(work).join().unwrap()?;
        }
        Ok(())
    })
}
