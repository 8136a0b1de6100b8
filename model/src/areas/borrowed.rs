//! Objects of other code: a host's queue and buffers, another API's memory, and images in a format that
//! is chosen at run time.

use std::cell::Cell;

use dyncl::pixel::{Format, Rgba};
use dyncl::raw::{self, cl_command_queue, cl_event, cl_int, cl_mem, cl_uint};
use dyncl::sharing::SharedObject;
use dyncl::{Buffer, DynImage, Queue, Version};

use super::Area;
use crate::command::{Command, Drawn, Outcome, Stop, drawn, ensure, optional};
use crate::draw::Draw;
use crate::host::Noise;
use crate::memory::view::{Part, Use};
use crate::queues::QueueKind;
use crate::worker::Worker;

pub const AREA: Area = Area {
    name: "borrowed",
    about: "a host's queue and buffers, acquires and releases, formats as values",
    adds: &[],
    commands: &[(1, guest)],
};

#[derive(Clone, Copy, Debug)]
enum Way {
    Borrowed,
    /// The same, with transfers that are still in flight when the host gets its frame back.
    BorrowedInFlight,
    Shared,
    DynImage,
}

/// Reads a part and writes it, by way of a frame that a guest works on with its own queue.
#[derive(Debug)]
struct Guest {
    part: Part,
    way: Way,
    own_queue: QueueKind,
    data: Noise,
}

fn guest(draw: &mut Draw<'_>) -> Drawn {
    let view = draw.view(Use::Write)?;
    let len = draw.len(view.size);
    drawn(Guest {
        part: draw.part_of(view, 1, len).filter(|part| part.len() > 0)?,
        way: draw.pick(&[
            Way::Borrowed,
            Way::BorrowedInFlight,
            Way::Shared,
            Way::DynImage,
        ]),
        own_queue: draw.pick(&[
            QueueKind::First,
            QueueKind::Second,
            QueueKind::Background,
            QueueKind::Staged,
        ]),
        data: draw.noise(),
    })
}

impl Command for Guest {
    fn run(&self, worker: &mut Worker<'_>, host: &Queue) -> Outcome {
        let (part, data) = (&self.part, self.data.bytes(self.part.len()));
        let own = worker.queue(self.own_queue)?;
        let mut buffer = worker.memory.buffer::<u8>(host, part.view)?;
        let (mut frame, mut seen) = (host.zeros::<u8>(part.len())?, own.zeros::<u8>(part.len())?);
        let source = own.upload(&data)?;
        host.copy(buffer.slice(part.range())?, &mut frame)?;
        let mut work = |frame: &mut Buffer<u8>| {
            own.copy(&*frame, &mut seen)
                .and_then(|()| own.copy(&source, frame))
        };
        match self.way {
            Way::Borrowed => work(&mut borrow(host, &frame)?)?,
            Way::BorrowedInFlight => {
                let mut lent = borrow(host, &frame)?;
                let read = own.enqueue().read(&lent, vec![0; part.len()])?;
                drop(own.enqueue().write(&mut lent, data.clone())?);
                drop(lent);
                own.write(&mut seen, &read.wait()?)?;
            }
            Way::Shared => {
                let mut shared = share(host, &frame)?;
                ensure(
                    work(&mut shared).is_err(),
                    "memory was used before its acquire",
                )?;
                host.acquire(&mut [&mut shared])?;
                work(&mut shared)?;
                host.release(&mut [&mut shared])?;
                ensure(
                    work(&mut shared).is_err(),
                    "memory was used after its release",
                )?;
                host.enqueue().barrier()?;
            }
            Way::DynImage => return through_image(host, &own, &data),
        }
        let given_back = host.download(&frame)?;
        ensure(given_back == data, "the host overtook its guest's work")?;
        worker.memory.expected.check(part, &own.download(&seen)?)?;
        host.copy(&frame, buffer.slice_mut(part.range())?)?;
        worker.memory.expected.write(part, &data);
        Ok(())
    }
}

/// `frame` as a guest has it. The caller leaves the frame alone until the result is dropped.
fn borrow(host: &Queue, frame: &Buffer<u8>) -> dyncl::Result<Buffer<u8>> {
    // SAFETY: the frame's work is on the host's queue, and it is left alone meanwhile.
    unsafe {
        let queue = Queue::borrow_raw_in(&host.context().platform().library(), host.as_raw())?;
        Buffer::borrow_raw(&queue, frame.as_raw())
    }
}

thread_local! {
    static MARKER: Cell<Option<raw::clEnqueueMarkerWithWaitList_fn>> = const { Cell::new(None) };
}

/// Stands in for another API's acquire and release, which this thread is about to call.
unsafe extern "system" fn hand_over(
    queue: cl_command_queue,
    _: cl_uint,
    _: *const cl_mem,
    count: cl_uint,
    list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the arguments are those of an enqueueing call on a queue of the marker's library.
    MARKER
        .get()
        .map_or(raw::CL_INVALID_OPERATION, |marker| unsafe {
            marker(queue, count, list, event)
        })
}

/// `frame` as an object of another API, whose work on it is on `queue`.
fn share(queue: &Queue, frame: &Buffer<u8>) -> Outcome<Buffer<u8>> {
    let core = queue.context().platform().library().as_raw().core();
    let Some(retain) = core
        .clRetainMemObject
        .filter(|_| queue.device().version() >= Version::V1_2)
    else {
        return Err(Stop::Skipped(
            "the stand-in for another API needs OpenCL 1.2".into(),
        ));
    };
    MARKER.set(core.clEnqueueMarkerWithWaitList);
    queue.enqueue().barrier()?;
    let (object, acquire, release) = (frame.as_raw(), hand_over, hand_over);
    // SAFETY: the new reference is handed over, and the frame is left alone while this is acquired.
    unsafe {
        ensure(
            retain(object) == raw::CL_SUCCESS,
            "a buffer cannot be retained",
        )?;
        Ok(Buffer::from_shared(
            queue.context(),
            SharedObject::Other {
                object,
                acquire,
                release,
            },
        )?)
    }
}

fn through_image(writer: &Queue, reader: &Queue, data: &[u8]) -> Outcome {
    let format = if data.len().is_multiple_of(2) {
        Rgba::<u8>::FORMAT
    } else {
        Rgba::<u32>::FORMAT
    };
    let mut image: DynImage = optional(DynImage::zeros(reader, format, [1 + data.len() % 13, 3]))?;
    let pixels = Vec::from_iter(data.iter().copied().cycle().take(image.byte_len()));
    let mut found = vec![0; pixels.len()];
    image.write(writer, &pixels)?;
    image.read(reader, &mut found)?;
    ensure(
        found == pixels,
        "an image of a run-time format holds other bytes",
    )
}
