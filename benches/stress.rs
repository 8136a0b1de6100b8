//! Long and large work on the device that the environment selects. `scripts/stress` runs it.
//!
//! The first argument is the number of mixed operations, a million by default.

use std::error::Error;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, fs, hint, process, thread};

use dyncl::{Buffer, BufferPool, ErrorKind, Kernel, Program, Queue};
use fastrand::Rng;

type Outcome<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

const THREADS: usize = 8;
const LEN: usize = 256;
const GIB: usize = 1 << 30;
const ADD: &str = "kernel void add(uint n, global uint *x) { x[get_global_id(0)] += n; }";

/// Longer than any stretch of a run without a mixed operation.
const PATIENCE: Duration = Duration::from_secs(60);

static OPERATIONS: AtomicUsize = AtomicUsize::new(0);

/// Turns a hang into a failure, with a core dump where those are on.
fn abort_when_stalled() {
    loop {
        let done = OPERATIONS.load(Relaxed);
        thread::sleep(PATIENCE);
        if OPERATIONS.load(Relaxed) == done {
            eprintln!("stalled for {PATIENCE:?}, after {done} operations");
            process::abort();
        }
    }
}

/// One thread's objects, and what its buffers should hold.
struct Worker {
    /// Its own queue, and one that all threads share.
    queues: [Queue; 2],
    add: Kernel,
    buffers: [(Buffer<u32>, Vec<u32>); 2],
    /// A view of the total that all threads add to, and this thread's share of it.
    total: (Buffer<u32>, u32),
}

impl Worker {
    fn step(&mut self, rng: &mut Rng) -> Outcome {
        let queue = &self.queues[usize::from(rng.u8(..8) == 0)];
        self.buffers.swap(0, rng.usize(..2));
        let [(buffer, model), (other, other_model)] = &mut self.buffers;
        let (value, part) = (rng.u32(..), rng.usize(..LEN / 2)..rng.usize(LEN / 2..=LEN));
        match rng.u8(..16) {
            0..=4 => {
                model.iter_mut().for_each(|x| *x = x.wrapping_add(value));
                // SAFETY: one work-item for each element.
                unsafe { queue.launch(&mut self.add, LEN, (value, buffer))? };
            }
            5 => {
                self.total.1 = self.total.1.wrapping_add(value);
                // SAFETY: as above.
                unsafe { queue.launch(&mut self.add, LEN, (value, &mut self.total.0))? };
            }
            6 | 7 => {
                model[part.clone()].fill(value);
                queue.fill(buffer.slice_mut(part)?, value)?;
            }
            8 | 9 => {
                model[part.clone()].copy_from_slice(&other_model[part.clone()]);
                queue.copy(other.slice(part.clone())?, buffer.slice_mut(part)?)?;
            }
            10 => {
                model[part.clone()].fill_with(|| rng.u32(..));
                queue.write(buffer.slice_mut(part.clone())?, &model[part])?;
            }
            11 => *buffer = buffer.try_clone(queue)?,
            12 => {
                model.reverse();
                queue.map_mut(buffer)?.reverse();
            }
            13 => drop(queue.enqueue().write(buffer, model.clone())?),
            14 => {
                let read = queue.enqueue().read(&*buffer, vec![0; LEN])?;
                assert_eq!(pollster::block_on(read.into_future())?, *model);
            }
            _ => assert_eq!(queue.download(&*buffer)?, *model),
        }
        OPERATIONS.fetch_add(1, Relaxed);
        Ok(())
    }
}

fn mixed_operations(shared: &Queue, add: &Kernel, count: usize) -> Outcome<Duration> {
    let mut total = shared.zeros(LEN)?;
    let start = Instant::now();
    let mut threads = Vec::new();
    for seed in 0..THREADS {
        let mut worker = Worker {
            queues: [Queue::builder(shared.context()).build()?, shared.clone()],
            add: add.try_clone()?,
            buffers: [
                (shared.zeros(LEN)?, vec![0; LEN]),
                (shared.zeros(LEN)?, vec![0; LEN]),
            ],
            total: (total.sub_buffer(..)?, 0),
        };
        threads.push(thread::spawn(move || -> Outcome<u32> {
            let mut rng = Rng::with_seed(seed as u64);
            (0..count / THREADS).try_for_each(|_| worker.step(&mut rng))?;
            Ok(worker.total.1)
        }));
    }
    let mut sum = 0_u32;
    for thread in threads {
        sum = sum.wrapping_add(thread.join().map_err(|_| "a thread saw a wrong result")??);
    }
    assert_eq!(shared.download(&total)?, [sum; LEN]);
    Ok(start.elapsed())
}

fn resident_mib() -> Outcome<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find(|line| line.starts_with("VmRSS:"));
    let kib = line
        .and_then(|line| line.split_whitespace().nth(1))
        .ok_or("no VmRSS")?;
    Ok(kib.parse::<f64>()? / 1024.0)
}

fn scales_with_flat_memory(queue: &Queue, add: &Kernel, count: usize) -> Outcome {
    mixed_operations(queue, add, count / 100)?;
    let short = mixed_operations(queue, add, count / 10)?;
    let before = resident_mib()?;
    let long = mixed_operations(queue, add, count)?;
    let (after, ratio) = (resident_mib()?, long.div_duration_f64(short));
    println!("{count} operations on {THREADS} threads: exact, in {long:.1?}");
    println!("a tenth of them: {short:.2?}, a ratio of {ratio:.1}");
    println!("resident memory: {before:.1} MiB before, {after:.1} MiB after");
    // Less than one small allocation for each operation.
    assert!(after - before < 16.0, "memory grew");
    assert!(ratio < 20.0, "time grew faster than the work");
    Ok(())
}

/// Preempts the drivers' threads at odd moments, which shows their races far sooner.
fn survives_a_crowded_host(queue: &Queue, add: &Kernel, count: usize) -> Outcome {
    let crowd = thread::available_parallelism()?.get() * 3 / 2;
    let (queue, add) = (queue.clone(), add.try_clone()?);
    let work = thread::spawn(move || mixed_operations(&queue, &add, count));
    thread::scope(|scope| {
        for _ in 0..crowd {
            scope.spawn(|| {
                while !work.is_finished() {
                    hint::spin_loop()
                }
            });
        }
    });
    work.join().map_err(|_| "the total is wrong")??;
    println!("{count} operations beside {crowd} busy threads: exact");
    Ok(())
}

fn a_buffer_over_4_gib_works(queue: &Queue, add: &mut Kernel) -> Outcome {
    let len = usize::try_from(5 * GIB as u64 / 4)?;
    let mut host: Vec<u32> = (0..len as u32).collect();
    let mut buffer = queue.upload(&host)?;
    // SAFETY: one work-item for each element.
    unsafe { queue.launch(add, len, (3_u32, &mut buffer))? };
    queue.read(&buffer.try_clone(queue)?, &mut host)?;
    assert!(
        host.iter()
            .zip(3..)
            .all(|(&seen, expected)| seen == expected)
    );
    queue.fill(buffer.slice_mut(1..len - 1)?, 9)?;
    queue.read(&buffer, &mut host)?;
    assert_eq!([host[0], host[len - 1]], [3, len as u32 + 2]);
    assert!(host[1..len - 1].iter().all(|&seen| seen == 9));
    println!("a buffer of 5 GiB: exact");
    Ok(())
}

fn the_context_outlives_a_full_device(queue: &Queue, add: &Kernel) -> Outcome {
    let most = 2 * queue.device().global_mem_size()? / GIB as u64;
    let pool = BufferPool::new(queue, 4 * GIB)?;
    drop(pool.zeros::<u8>(4 * GIB)?);
    let mut hoard = Vec::new();
    let error = loop {
        assert!(hoard.len() as u64 <= most, "the device never ran out");
        match queue
            .zeros::<u8>(GIB)
            .and_then(|buffer| queue.download(buffer.slice(..1)?).map(|_| buffer))
        {
            Ok(buffer) => hoard.push(buffer),
            Err(error) => break error,
        }
    };
    assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{error}");
    println!("after {} GiB: {error}", hoard.len());
    assert_eq!(pool.idle_bytes(), 4 * GIB);
    let ones = pool.filled(2 * GIB, 1_u8)?;
    assert_eq!(queue.download(ones.slice(2 * GIB - 1..)?)?, [1]);
    assert_eq!(pool.idle_bytes(), 0);
    println!("a pool gave up its idle memory to make room");
    drop(hoard);
    mixed_operations(queue, add, 1000)?;
    println!("the context still works");
    Ok(())
}

fn main() -> Outcome {
    let count = env::args()
        .nth(1)
        .and_then(|count| count.parse().ok())
        .unwrap_or(1_000_000);
    thread::spawn(abort_when_stalled);
    let queue = Queue::auto()?;
    println!("== {}", queue.device());
    let mut add = Program::build(queue.context(), ADD)?.kernel("add")?;
    survives_a_crowded_host(&queue, &add, count / 20)?;
    scales_with_flat_memory(&queue, &add, count)?;
    if queue.device().host_unified_memory()? || queue.device().global_mem_size()? < 12 * GIB as u64
    {
        println!("not run, as they need 12 GiB of the device's own: a huge buffer, a full device");
        return Ok(());
    }
    a_buffer_over_4_gib_works(&queue, &mut add)?;
    the_context_outlives_a_full_device(&queue, &add)
}
