//! Host-visible buffers and the further kinds of map. Each takes its bytes from a buffer of the round
//! by a copy that is still queued, and gives them back in the same way.

use std::sync::Barrier;
use std::thread;

use dyncl::{Buffer, Queue};

use super::Area;
use crate::command::{Command, Drawn, Outcome, drawn};
use crate::draw::Draw;
use crate::host::Noise;
use crate::memory::view::{Part, Use};
use crate::worker::Worker;

pub const AREA: Area = Area {
    name: "host-visible",
    about: "host-visible buffers; maps that own, discard or lie side by side",
    adds: &[],
    commands: &[(1, round_trip)],
};

#[derive(Clone, Copy, Debug)]
enum Way {
    Owned,
    DroppedEarly,
    Discarding,
    SideBySide,
}

#[derive(Debug)]
struct RoundTrip {
    part: Part,
    way: Way,
    host_visible: bool,
    data: Noise,
}

fn round_trip(draw: &mut Draw<'_>) -> Drawn {
    let view = draw.view(Use::Write)?;
    let len = draw.len(view.size);
    drawn(RoundTrip {
        part: draw.part_of(view, 1, len)?,
        way: draw.pick(&[
            Way::Owned,
            Way::DroppedEarly,
            Way::Discarding,
            Way::SideBySide,
        ]),
        host_visible: draw.one_in(2),
        data: draw.noise(),
    })
}

impl Command for RoundTrip {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let (part, data) = (&self.part, self.data.bytes(self.part.len()));
        let mut buffer = worker.memory.buffer::<u8>(queue, part.view)?;
        let builder = if self.host_visible {
            queue.buffer().host_visible()
        } else {
            queue.buffer()
        };
        let mut frame = builder.zeros::<u8>(part.len())?;
        queue.copy(buffer.slice(part.range())?, &mut frame)?;
        let mut found = data.clone();
        match self.way {
            Way::Owned => {
                let mut map = queue.enqueue().map(frame)?.wait()?;
                map.swap_with_slice(&mut found);
                frame = map.unmap()?;
            }
            Way::DroppedEarly => {
                drop(queue.enqueue().map(frame)?);
                return Ok(());
            }
            Way::Discarding => {
                queue.read(&frame, &mut found)?;
                // SAFETY: every element is written.
                unsafe { queue.map_discarding(&mut frame)? }.copy_from_slice(&data);
            }
            Way::SideBySide => swap_from_threads(queue, &mut frame, &mut found)?,
        }
        worker.memory.expected.check(part, &found)?;
        queue.copy(&frame, buffer.slice_mut(part.range())?)?;
        worker.memory.expected.write(part, &data);
        Ok(())
    }
}

/// Swaps `bytes` with those of `frame`, through up to three sub-buffers that are all mapped at once.
fn swap_from_threads(queue: &Queue, frame: &mut Buffer<u8>, bytes: &mut [u8]) -> dyncl::Result<()> {
    let alignment = (queue.device().mem_base_addr_align()? as usize / 8).max(1);
    let (step, mut parts) = (
        bytes.len().div_ceil(3).max(1).next_multiple_of(alignment),
        Vec::new(),
    );
    for (index, own) in bytes.chunks_mut(step).enumerate() {
        parts.push((
            frame.sub_buffer(index * step..index * step + own.len())?,
            own,
        ));
    }
    let all_mapped = &Barrier::new(parts.len());
    let swap = |(mut part, own): (Buffer<u8>, &mut [u8])| {
        let mut map = queue.map_mut(&mut part);
        map.iter_mut().for_each(|map| map.swap_with_slice(own));
        all_mapped.wait();
        map?.unmap()
    };
    thread::scope(|scope| {
        let threads = Vec::from_iter(parts.into_iter().map(|part| scope.spawn(|| swap(part))));
        (threads.into_iter()).try_for_each(|thread| {
            thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}
