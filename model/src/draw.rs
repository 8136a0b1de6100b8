//! Random choices that favour edges and coincidences, which is where drivers go wrong.

use std::ops::{Range, RangeInclusive};

use fastrand::Rng;

use crate::areas::DrawCommand;
use crate::command::{Drawn, Form};
use crate::host::{Noise, Value};
use crate::memory::Layout;
use crate::queues::QueueKind;

/// What an area brings into a round, for the commands of all the round's areas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ingredient {
    SubBuffers,
    ImagesOverBuffers,
    Queue(QueueKind),
}

/// Draws the commands of one thread.
pub struct Draw<'a> {
    pub rng: Rng,
    pub layout: &'a Layout,
    /// The queue of the command that is being drawn.
    pub queue: QueueKind,
    pub next_image_is_over_buffer: bool,
    ingredients: &'a [Ingredient],
    recent: [usize; 6],
}

impl<'a> Draw<'a> {
    pub fn new(rng: Rng, layout: &'a Layout, ingredients: &'a [Ingredient]) -> Self {
        Self {
            rng,
            layout,
            queue: QueueKind::First,
            next_image_is_over_buffer: false,
            ingredients,
            recent: [1; 6],
        }
    }

    pub fn has(&self, ingredient: Ingredient) -> bool {
        self.ingredients.contains(&ingredient)
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    pub fn pick_where<T: Copy>(&mut self, choices: &[T], fits: impl Fn(&T) -> bool) -> Option<T> {
        let fitting: Vec<&T> = choices.iter().filter(|choice| fits(choice)).collect();
        self.rng.choice(fitting).copied()
    }

    /// Often an end of the range, a power of two, or a recent number or its multiple.
    pub fn number(&mut self, range: RangeInclusive<usize>) -> usize {
        let recent = self.recent[self.rng.usize(..self.recent.len())];
        let favoured = match self.rng.u8(..10) {
            0 => *range.start(),
            1 => *range.end(),
            2 => range.start() + self.rng.usize(1..4),
            3 => 1 << self.rng.u32(..=range.end().max(&1).ilog2()),
            4 | 5 => recent,
            6 => recent << self.rng.u32(1..=4),
            _ => usize::MAX,
        };
        let number = if range.contains(&favoured) {
            favoured
        } else {
            self.rng.usize(range)
        };
        self.recent[self.rng.usize(..self.recent.len())] = number;
        number
    }

    /// A length of at most `room`, and seldom 0.
    pub fn len(&mut self, room: usize) -> usize {
        if room == 0 || self.one_in(64) {
            0
        } else {
            self.number(1..=room)
        }
    }

    /// A range of `len` among `room` elements.
    pub fn range(&mut self, len: usize, room: usize) -> Range<usize> {
        let start = self.number(0..=room - len);
        start..start + len
    }

    pub fn noise(&mut self) -> Noise {
        Noise(self.rng.u16(..))
    }

    pub fn value(&mut self) -> Value {
        match self.rng.u8(..8) {
            0 => Value::Zero,
            1 => Value::Repeating(self.pick(&[1, 2, 4]), self.noise()),
            _ => Value::Random(self.noise()),
        }
    }

    pub fn form(&mut self) -> Form {
        self.pick(&[
            Form::Plain,
            Form::Plain,
            Form::Plain,
            Form::Event,
            Form::After,
        ])
    }

    /// Mostly stays on the queue: memory that has settled on one is ordered in another way.
    pub fn next_queue(&mut self) {
        if self.one_in(3) {
            let mut queues = vec![QueueKind::First, QueueKind::Second];
            queues.extend(
                self.ingredients
                    .iter()
                    .filter_map(|ingredient| match ingredient {
                        Ingredient::Queue(kind) => Some(kind),
                        _ => None,
                    }),
            );
            self.queue = self.pick(&queues);
        }
    }

    /// Draws one of `commands`, to run on `queue`.
    pub fn on(&mut self, queue: QueueKind, commands: &[DrawCommand]) -> Drawn {
        self.queue = queue;
        self.pick(commands)(self)
    }
}
