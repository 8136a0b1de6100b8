//! Staged transfers have the order and the errors of plain ones.

use std::{mem, thread};

use dyncl::pixel::R;
use dyncl::raw::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES};
use dyncl::{ErrorKind, Image3d, Placement, Queue, QueueBuilder, Staging};
use fake_driver::{Device, Effect, Execution, Fault, Kind, Script};

use crate::{lazy, open, random_bytes};

pub const READ: &str = "clEnqueueReadBuffer";
pub const WRITE: &str = "clEnqueueWriteBuffer";
/// Makes 11 pieces of `LEN` bytes.
const FORCED: Staging = Staging::new().threshold(200).threads(3).chunk_size(100);
pub const LEN: usize = 1001;

/// Makes the platform the only one on which staging is known to pay.
fn as_nvidia(script: Script) -> Script {
    script.with(|script| script.platforms[0].name = "NVIDIA CUDA".into())
}

pub fn staged(beside: &Queue) -> QueueBuilder {
    Queue::builder(beside.context()).staging(FORCED)
}

#[test]
fn only_large_transfers_of_ordinary_memory_are_split() -> dyncl::Result<()> {
    let (fake, plain) = open(Script::default());
    let queue = staged(&plain).build()?;
    let pieces = |data: &[u8]| {
        fake.reset_calls();
        queue.upload(data).map(|_| fake.calls(WRITE))
    };
    assert_eq!(pieces(&[0; 199])?, 1);
    assert_eq!(fake.live(Kind::Memory), 0, "nothing is pinned yet");
    assert_eq!((pieces(&[0; 200])?, fake.allocated_bytes()), (2, 200));
    assert_eq!((pieces(&[0; LEN])?, fake.allocated_bytes()), (11, 600));
    assert_eq!(pieces(&[0; 5000])?, 50);
    assert_eq!(fake.calls("clEnqueueMapBuffer"), 0, "the chunks are reused");
    assert_eq!(pieces(&queue.pinned(LEN)?[7..])?, 1);
    drop((queue, plain));
    fake.assert_clean();
    Ok(())
}

#[test]
fn by_default_only_a_device_with_its_own_memory_is_staged() -> dyncl::Result<()> {
    let has_cores = thread::available_parallelism().is_ok_and(|cores| cores.get() >= 4);
    let data = vec![0_u8; 16 << 20];
    for (device, staging, expected) in [
        (Device::gpu("Card"), Staging::new(), has_cores),
        (Device::gpu("Card"), Staging::OFF, false),
        (Device::integrated_gpu("Chip"), Staging::new(), false),
    ] {
        let (fake, first) = open(as_nvidia(Script::devices([device])));
        let queue = Queue::builder(first.context()).staging(staging).build()?;
        queue.upload(&data)?;
        assert_eq!(fake.calls(WRITE) > 1, expected, "{staging:?}");
    }
    Ok(())
}

#[test]
fn layers_over_other_apis_are_staged_only_on_request() -> dyncl::Result<()> {
    for name in ["OpenCLOn12", "clvk"] {
        let (fake, queue) = open(Script::default().with(|s| s.platforms[0].name = name.into()));
        let small = queue.upload(&[0_u8; 16])?;
        // A small read would be staged on any host.
        queue.download(&small)?;
        queue.upload(&vec![0_u8; 16 << 20])?;
        assert_eq!(fake.calls("clEnqueueMapBuffer"), 0, "{name}");
        staged(&queue).build()?.upload(&[0_u8; LEN])?;
        assert_eq!(fake.calls("clEnqueueMapBuffer"), 1, "{name}");
    }
    Ok(())
}

#[test]
fn small_reads_pin_one_chunk_and_still_report_failures() -> dyncl::Result<()> {
    let (fake, queue) = open(as_nvidia(lazy()));
    let (mut buffer, maps) = (queue.zeros::<u32>(3)?, || fake.calls("clEnqueueMapBuffer"));
    fake.fail_next("clEnqueueMapBuffer", CL_MEM_OBJECT_ALLOCATION_FAILURE);
    for count in 0..1100 {
        queue.fill(&mut buffer, count)?;
        assert_eq!(queue.download(&buffer)?, [count; 3]);
        assert_eq!(
            maps(),
            1 + usize::from(count > 1000),
            "it tries again much later"
        );
    }
    assert_eq!(fake.allocated_bytes(), 12 + (512 << 10));
    fake.fail_next_command("clEnqueueFillBuffer", CL_OUT_OF_RESOURCES);
    queue.fill(&mut buffer, 0)?;
    let error = queue.download(&buffer).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::CommandFailed);
    drop((buffer, queue));
    fake.assert_clean();
    Ok(())
}

#[test]
fn a_contexts_queues_share_their_pinned_memory() -> dyncl::Result<()> {
    let (fake, plain) = open(Script::default());
    let queues = [(); 20].map(|()| staged(&plain).build().unwrap());
    thread::scope(|scope| {
        for queue in &queues {
            scope.spawn(|| (0..10).for_each(|_| drop(queue.upload(&[1_u8; LEN]).unwrap())));
        }
    });
    assert!((600..=4 * 600).contains(&fake.allocated_bytes()));
    drop(queues);
    assert_eq!(fake.allocated_bytes(), 0);
    Ok(())
}

#[test]
fn images_and_padded_rows_are_split_by_rows() -> dyncl::Result<()> {
    let (fake, plain) = open(lazy());
    let (queue, data) = (staged(&plain).build()?, random_bytes(30 * 7 * 3));
    let image = Image3d::<R<u8>>::from_slice(&queue, [30, 7, 3], &data)?;
    assert_eq!(fake.calls("clEnqueueWriteImage"), 3 * 3);
    assert_eq!(plain.download_image(&image)?, data);
    let (buffer, mut padded) = (plain.upload(&data)?, vec![9; 40 * 21]);
    let [there, here] = [30, 40].map(|pitch| Placement::plane([0, 0], pitch));
    queue.read_rect(&buffer, there, &mut padded, here, [30, 21])?;
    assert_eq!(fake.calls(READ), 7);
    let rows = data.chunks(30).map(|row| [row, &[9; 10]].concat());
    assert_eq!(padded, rows.collect::<Vec<_>>().concat());
    Ok(())
}

#[test]
fn options_past_their_limits_are_refused() {
    let (_fake, queue) = open(Script::default());
    let sizes = [0, (64 << 20) + 1].map(|size| FORCED.chunk_size(size));
    for staging in [sizes, [FORCED.threads(0), FORCED.threads(65)]].concat() {
        let error = staged(&queue).staging(staging).build().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput, "{staging:?}");
    }
}

#[test]
fn without_pinned_memory_the_plain_path_runs() -> dyncl::Result<()> {
    for function in ["clCreateBuffer", "clEnqueueMapBuffer"] {
        let (fake, plain) = open(Script::default());
        let (queue, data) = (staged(&plain).build()?, random_bytes(LEN));
        let buffer = plain.upload(&data)?;
        fake.fail_always(function, CL_MEM_OBJECT_ALLOCATION_FAILURE);
        assert_eq!(queue.download(&buffer)?, data);
        assert_eq!(fake.calls(READ), 1);
        drop((buffer, queue, plain));
        fake.assert_clean();
    }
    Ok(())
}

#[test]
fn every_piece_waits_for_the_work_of_other_queues() -> dyncl::Result<()> {
    for out_of_order in [false, true] {
        let (fake, other) = open(lazy());
        let queue = staged(&other).out_of_order(out_of_order).build()?;
        let mut buffer = other.filled(LEN, 1_u8)?;
        assert_eq!(queue.download(&buffer)?, [1; LEN]);

        let before = buffer.try_clone(&other)?;
        queue.write(&mut buffer, &[2; LEN])?;
        assert_eq!(other.download(&before)?, [1; LEN]);
        assert_eq!(other.download(&buffer)?, [2; LEN]);
        drop((buffer, before, queue, other));
        fake.assert_clean();
    }
    Ok(())
}

#[test]
fn a_write_through_another_view_never_lands_between_pieces() -> dyncl::Result<()> {
    let (_fake, other) = open(Script::default());
    let queue = staged(&other).build()?;
    let mut buffer = queue.zeros::<u8>(LEN)?;
    let mut view = buffer.sub_buffer(..)?;
    thread::scope(|scope| {
        let reader = scope.spawn(|| {
            for _ in 0..50 {
                let seen = queue.download(&buffer).unwrap();
                assert_eq!(seen, [seen[0]; LEN]);
            }
        });
        for value in (0..=255).cycle().take_while(|_| !reader.is_finished()) {
            other.fill(&mut view, value)?;
            thread::yield_now();
        }
        Ok(())
    })
}

#[test]
fn mapped_or_foreign_memory_is_refused_before_any_piece() -> dyncl::Result<()> {
    let (fake, plain) = open(Script::default());
    let queue = staged(&plain).build()?;
    let mut mapped = queue.zeros::<u8>(LEN)?;
    mem::forget(queue.map(&mapped)?);
    let mut foreign = Queue::for_device(queue.device())?.zeros::<u8>(LEN)?;
    let refusal = |buffer| queue.write(buffer, &[1_u8; LEN]).unwrap_err().kind();
    assert_eq!(refusal(&mut mapped), ErrorKind::Mapped);
    assert_eq!(refusal(&mut foreign), ErrorKind::InvalidInput);
    assert_eq!(fake.calls(WRITE), 0);
    Ok(())
}

#[test]
fn a_failure_half_way_is_the_error_of_a_plain_transfer() -> dyncl::Result<()> {
    for effect in [
        Effect::Fail(CL_OUT_OF_RESOURCES),
        Effect::FailCommand(CL_OUT_OF_RESOURCES),
    ] {
        for function in [READ, WRITE] {
            let (fake, plain) = open(lazy());
            let (queue, data) = (staged(&plain).build()?, random_bytes(LEN));
            let mut buffer = queue.upload(&data)?;
            let [expected, error] = [(&plain, 0), (&queue, 5)].map(|(queue, pieces)| {
                fake.inject(Fault::once(function, effect).after(pieces));
                let result = match function {
                    READ => queue.download(&buffer).map(drop),
                    _ => queue.write(&mut buffer, &data),
                };
                result.unwrap_err()
            });
            assert_eq!(
                (error.kind(), error.code()),
                (expected.kind(), expected.code())
            );
            assert_eq!(fake.pending_commands(), 0);
            assert_eq!(queue.download(&buffer)?, data, "the queue still works");
            drop((buffer, queue, plain));
            fake.assert_clean();
        }
    }
    Ok(())
}

#[test]
fn a_read_behind_a_failed_command_is_an_error() -> dyncl::Result<()> {
    let (fake, plain) = open(lazy());
    let queue = staged(&plain).build()?;
    fake.fail_next_command("clEnqueueFillBuffer", CL_OUT_OF_RESOURCES);
    let buffer = queue.filled(LEN, 1_u8)?;
    let error = queue.download(&buffer).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::CommandFailed);
    Ok(())
}

#[test]
fn chunks_that_the_driver_may_still_use_are_neither_reused_nor_freed() -> dyncl::Result<()> {
    let (fake, plain) = open(Script::default());
    let queue = staged(&plain).build()?;
    let mut buffer = queue.upload(&[1_u8; LEN])?;
    fake.change(|script| script.execution = Execution::OnRelease);
    fake.fail_always("clWaitForEvents", CL_OUT_OF_RESOURCES);
    fake.fail_always("clFinish", CL_OUT_OF_RESOURCES);
    let mut host = [0; LEN];
    queue.read(&buffer, &mut host).unwrap_err();
    assert!(fake.pending_commands() > 0);

    fake.clear_faults();
    fake.change(|script| script.execution = Execution::OnFlush);
    queue.write(&mut buffer, &[2; LEN])?;
    assert_eq!(queue.download(&buffer)?, [2; LEN]);
    assert_eq!(host, [0; LEN]);
    drop((buffer, queue));
    assert_eq!(fake.live(Kind::Memory), 1);
    Ok(())
}

#[test]
fn each_call_can_fail_without_a_wrong_result() -> dyncl::Result<()> {
    let data = random_bytes(LEN);
    for call in 0.. {
        let (fake, plain) = open(lazy());
        let queue = staged(&plain).build()?;
        fake.fail_nth_call(call, CL_OUT_OF_RESOURCES);
        let result = queue
            .upload(&data)
            .and_then(|buffer| queue.download(&buffer));
        let struck = fake.clear_faults() == 0;
        assert!(result.map_or(struck, |read| read == data), "call {call}");
        drop((queue, plain));
        assert_eq!(fake.violations(), [""; 0], "call {call}");
        if !struck {
            assert!(call > 80, "{call}");
            break;
        }
    }
    Ok(())
}
