//! Memory that runs out, or that piles up behind a queue.

use std::fs;

use dyncl::{DeviceKind, ErrorKind, Queue};
use test_harness::{Child, Failure, Implementation, Outcome, cases, driver, skip};

use crate::fixture::add_and_blend;

cases![
    a_full_address_space_is_out_of_memory,
    dropped_buffers_do_not_pile_up_behind_a_queue,
];

const MIB: usize = 1 << 20;

/// A size in `/proc/self/status`, in bytes.
fn own_size(name: &str) -> Result<usize, Failure> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix(name));
    let kib = line.and_then(|line| line.split_whitespace().next());
    Ok(kib
        .ok_or("the system does not report it")?
        .parse::<usize>()?
        << 10)
}

fn a_full_address_space_is_out_of_memory() -> Outcome {
    if !matches!(
        driver().implementation,
        Implementation::Pocl | Implementation::Oclgrind
    ) {
        return skip("the driver's memory is not limited in this way, or its crash has no cure");
    }
    if own_size("VmSize:")? > 1 << 40 {
        return skip("this runs without a sanitizer");
    }
    // The race detector takes many times a buffer's size.
    Child::new().env_remove("OCLGRIND_DATA_RACES").run(|| {
        let queue = Queue::auto()?;
        let mut kept = vec![queue.zeros::<u8>(MIB)?];
        queue.finish()?;
        let most = (own_size("VmSize:")? + 200 * MIB) as libc::rlim_t;
        let limit = libc::rlimit {
            rlim_cur: most,
            rlim_max: most,
        };
        // SAFETY: the call only reads the limit.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
        let error = loop {
            match queue.zeros::<u8>(32 * MIB) {
                Ok(buffer) => kept.push(buffer),
                Err(error) => break error,
            }
            assert!(kept.len() < 20, "memory is promised that is not there");
        };
        assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{error}");
        assert_eq!(queue.download(kept.last().unwrap().slice(..1)?)?, [0]);
        Ok(())
    })
}

fn dropped_buffers_do_not_pile_up_behind_a_queue() -> Outcome {
    if own_size("VmSize:")? > 1 << 40 {
        return skip("this runs without a sanitizer");
    }
    // By default glibc keeps some large blocks that have been freed, which would count in the peak.
    let child = Child::new().env("MALLOC_MMAP_THRESHOLD_", MIB.to_string());
    child.run(|| {
        let queue = Queue::auto()?;
        if queue.device().kind()? != DeviceKind::CPU {
            return skip("the device's memory is not the process's");
        }
        let (_, mut blend) = add_and_blend(&queue)?;
        let mut x = queue.filled(MIB, 1_u32)?;
        let mut before = 0;
        for step in 0..200 {
            let mut next = queue.zeros::<u32>(MIB)?;
            // SAFETY: work-item i touches element i of each buffer.
            unsafe { queue.launch(&mut blend, MIB, (&x, &mut next))? };
            x = next;
            if step == 0 {
                queue.finish()?;
                before = own_size("VmHWM:")?;
            }
        }
        assert_eq!(queue.download(x.slice(..1)?)?, [1]);
        // The steps take 800 MiB in all.
        let grown = (own_size("VmHWM:")? - before) / MIB;
        assert!(grown < 256 + 64, "the peak has grown by {grown} MiB");
        Ok(())
    })
}
