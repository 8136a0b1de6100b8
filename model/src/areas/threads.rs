//! Threads that use one allocation at once.

use std::thread;

use dyncl::pixel::R;
use dyncl::{Buffer, Image1dBuffer, Placement, Queue};

use super::{Area, buffers};
use crate::command::{Command, Drawn, Outcome, drawn, ensure, optional};
use crate::draw::{Draw, Ingredient};
use crate::host::bytes;
use crate::memory::view::{Sharing, View};
use crate::queues::QueueKind;
use crate::worker::Worker;

pub const AREA: Area = Area {
    name: "threads",
    about: "threads that share an allocation, or race for it",
    adds: &[Ingredient::SubBuffers],
    commands: &[(30, copy_shared), (1, race)],
};

/// Threads copy between the same two parents in both directions, which takes two locks.
fn copy_shared(draw: &mut Draw<'_>) -> Drawn {
    let views = &draw.layout.views;
    let to = draw.pick_where(views, |view| view.of.sharing == Sharing::Divided)?;
    let is_source = |view: &View| view.of.sharing != Sharing::Private && *view != to;
    let from = draw.pick_where(views, is_source)?;
    let (from, to) = draw.parts_of(from, to)?;
    drawn(buffers::Copy {
        from,
        to,
        form: draw.form(),
    })
}

/// Calls that a library may turn into several commands.
#[derive(Clone, Copy, Debug)]
enum Call {
    /// Of 12 bytes, which no driver fills with.
    Fill,
    /// Of a subnormal number, which no colour is sure to give.
    FillImage,
    StagedWrite,
    /// Between two parts of one allocation.
    CopyRect,
}

/// One call is one step. This thread sets all elements to one value after another, while a rival
/// marks the first few and reads everything: it must never see half a call, or its mark elsewhere.
#[derive(Debug)]
struct Race {
    call: Call,
    len: usize,
    rival_queue: QueueKind,
}

type Element = [u32; 3];

const MARK: Element = [7, 8, 9];
const MARKED: usize = 32;
const TURNS: u32 = 4;

fn race(draw: &mut Draw<'_>) -> Drawn {
    use Call::*;
    let call = draw.pick(&[Fill, Fill, FillImage, StagedWrite, CopyRect]);
    let len = if matches!(call, Fill) && draw.one_in(8) {
        100_000
    } else {
        1024
    };
    drawn(Race {
        call,
        len,
        rival_queue: draw.pick(&[QueueKind::First, QueueKind::Second]),
    })
}

impl Command for Race {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let (len, rival_queue) = (self.len, worker.queue(self.rival_queue)?);
        let staged = worker.queue(QueueKind::Staged)?;
        // The second half is the source of the rectangles.
        let halves = if let Call::CopyRect = self.call { 2 } else { 1 };
        let mut parent = queue.zeros::<Element>(halves * len)?;
        let (mut marked, all) = (parent.sub_buffer(..MARKED)?, parent.sub_buffer(..len)?);
        let mut target = parent.sub_buffer(..len)?;
        let (mut parent, mut image) = match self.call {
            Call::FillImage => {
                let mut pixels = parent.cast()?;
                let image = optional(Image1dBuffer::<R<f32>>::from_buffer(&mut pixels))?;
                (pixels.cast()?, Some(image))
            }
            _ => (parent, None),
        };
        let mut set_all = |turn: u32| {
            let value = [turn, turn + 100, turn + 200];
            match (self.call, &mut image) {
                (_, Some(image)) => queue.fill_image(image, f32::from_bits(turn)),
                (Call::StagedWrite, _) => staged.write(&mut parent, &[value].repeat(len)),
                (Call::CopyRect, _) => {
                    queue.write(parent.slice_mut(len..)?, &[value].repeat(len))?;
                    let rows = |first| Placement::plane([0, first], 32);
                    queue.copy_rect(
                        &parent,
                        rows(len / 32),
                        &mut target,
                        rows(0),
                        [32, len / 32],
                    )
                }
                _ => queue.fill(&mut parent, value),
            }
        };
        thread::scope(|scope| {
            let rival = scope.spawn(|| {
                (0..TURNS).try_for_each(|_| {
                    (0..4).try_for_each(|_| rival_queue.fill(&mut marked, MARK))?;
                    check_whole_steps(&rival_queue, &all)
                })
            });
            let own = (1..=TURNS).try_for_each(|turn| {
                set_all(turn)?;
                check_whole_steps(queue, &all)
            });
            own.and(
                rival
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        })
    }
}

fn check_whole_steps(queue: &Queue, all: &Buffer<Element>) -> Outcome {
    let found = queue.download(all)?;
    let (head, rest) = found.split_at(MARKED);
    let is_uniform = |part: &[Element]| bytes(&part[1..]) == bytes(&part[..part.len() - 1]);
    ensure(
        is_uniform(rest) && rest[0] != MARK,
        "another thread's command came in the middle of a call",
    )?;
    ensure(
        is_uniform(head) && [MARK, rest[0]].contains(&head[0]),
        "two threads' writes to one range were mixed",
    )
}
