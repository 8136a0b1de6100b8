//! The model: the bytes that each allocation must hold.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use dyncl::{Pod, bytemuck};

use crate::command::{Outcome, Stop};

/// Names an allocation among those of one thread, such as `buffer2`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(pub &'static str, pub usize);

impl Name {
    /// What the allocation holds when it is made.
    pub fn first_contents(self, thread: usize) -> Noise {
        Noise((self.0.len() * 7919 + self.1 * 1009 + thread * 211) as u16)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.0, self.1)
    }
}

/// Random bytes. They are cut from one table, which is quick even without optimisation.
#[derive(Clone, Copy, Debug)]
pub struct Noise(pub u16);

impl Noise {
    pub fn bytes(self, len: usize) -> Vec<u8> {
        // No pitch divides the length, so a displaced row never matches by repetition.
        static TABLE: LazyLock<Vec<u8>> = LazyLock::new(|| {
            let mut table = vec![0; 65_537];
            fastrand::Rng::with_seed(0).fill(&mut table);
            table
        });
        let (mut bytes, mut start) = (Vec::with_capacity(len), usize::from(self.0));
        while bytes.len() < len {
            let end = TABLE.len().min(start + len - bytes.len());
            bytes.extend_from_slice(&TABLE[start..end]);
            start = 0;
        }
        bytes
    }

    pub fn elements<T: Pod>(self, len: usize) -> Vec<T> {
        elements(&self.bytes(len * size_of::<T>()))
    }
}

/// The value of a fill.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Zero,
    /// This many random bytes, repeated, which a library may fill with a shorter pattern.
    Repeating(usize, Noise),
    Random(Noise),
}

impl Value {
    pub fn get<T: Pod>(self) -> T {
        let size = size_of::<T>();
        let bytes = match self {
            Self::Zero => vec![0; size],
            Self::Repeating(period, noise) => noise.bytes(period).repeat(size),
            Self::Random(noise) => noise.bytes(size),
        };
        bytemuck::pod_read_unaligned(&bytes[..size])
    }

    /// The bytes of `len` such elements.
    pub fn repeated<T: Pod>(self, len: usize) -> Vec<u8> {
        bytemuck::bytes_of(&self.get::<T>()).repeat(len)
    }
}

pub fn bytes<T: Pod>(elements: &[T]) -> &[u8] {
    bytemuck::cast_slice(elements)
}

pub fn elements<T: Pod>(bytes: &[u8]) -> Vec<T> {
    bytemuck::pod_collect_to_vec(bytes)
}

/// A box of bytes in linear memory. A range is a box of one row.
#[derive(Clone, Copy, Debug)]
pub struct Rows {
    pub start: usize,
    /// Bytes in a row, rows, and slices.
    pub extent: [usize; 3],
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Rows {
    pub fn line(bytes: Range<usize>) -> Self {
        Self {
            start: bytes.start,
            extent: [bytes.len(), 1, 1],
            row_pitch: 0,
            slice_pitch: 0,
        }
    }

    /// From the first byte to the last.
    pub fn span(self) -> Range<usize> {
        self.start..self.each().next_back().map_or(self.start, |row| row.end)
    }

    pub fn gather(self, from: &[u8]) -> Vec<u8> {
        let mut packed = Vec::with_capacity(self.extent.iter().product());
        self.each()
            .for_each(|row| packed.extend_from_slice(&from[row]));
        packed
    }

    pub fn scatter(self, to: &mut [u8], packed: &[u8]) {
        for (row, bytes) in self.each().zip(packed.chunks(self.extent[0].max(1))) {
            to[row].copy_from_slice(bytes);
        }
    }

    fn each(self) -> impl DoubleEndedIterator<Item = Range<usize>> {
        let [width, height, depth] = self.extent;
        (0..height * depth).map(move |row| {
            let start =
                self.start + row / height * self.slice_pitch + row % height * self.row_pitch;
            start..start + width
        })
    }
}

/// Something that a command reads or writes.
pub trait Located {
    fn locate(&self) -> (Name, Rows);
}

#[derive(Default)]
pub struct Expected(HashMap<Name, Vec<u8>>);

impl Expected {
    pub fn set(&mut self, name: Name, contents: Vec<u8>) {
        self.0.insert(name, contents);
    }

    pub fn whole(&self, name: Name) -> &[u8] {
        &self.0[&name]
    }

    pub fn read(&self, place: &impl Located) -> Vec<u8> {
        let (name, rows) = place.locate();
        rows.gather(self.whole(name))
    }

    pub fn write(&mut self, place: &impl Located, packed: &[u8]) {
        let (name, rows) = place.locate();
        rows.scatter(
            self.0.get_mut(&name).expect("it was made for the call"),
            packed,
        );
    }

    pub fn copy(&mut self, from: &impl Located, to: &impl Located) {
        self.write(to, &self.read(from));
    }

    /// Fails unless `found` is what `place` holds.
    pub fn check(&self, place: &(impl Located + fmt::Debug), found: &[u8]) -> Outcome {
        compare(place, found, &self.read(place))
    }
}

pub fn compare(what: &dyn fmt::Debug, found: &[u8], expected: &[u8]) -> Outcome {
    if found == expected {
        return Ok(());
    }
    let len = expected.len();
    if found.len() != len {
        return Err(Stop::Failed(format!(
            "{what:?} has {} bytes, not {len}",
            found.len()
        )));
    }
    let wrong: Vec<usize> = (0..len).filter(|&at| found[at] != expected[at]).collect();
    let (first, last) = (wrong[0], wrong[wrong.len() - 1]);
    let shown = first..(first + 8).min(last + 1);
    Err(Stop::Failed(format!(
        "wrong data in {what:?}: {} of {len} bytes, from {first} to {last}, begin {:02x?} \
         instead of {:02x?}",
        wrong.len(),
        &found[shown.clone()],
        &expected[shown]
    )))
}
