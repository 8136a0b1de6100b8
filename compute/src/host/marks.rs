//! Filters on the host: a part's items are marked, and then the marked ones of each column are copied.

use std::ops::Range;

use super::chain::Chain;
use super::spare::Lent;
use super::{MANY_ITEMS, Outputs, Row, Spare};
use crate::algorithms::{Key, Position};
use crate::error::Result;
use crate::run::{Items, require_room};

pub(super) const MASK: usize = u64::BITS as usize;

/// A bit for each of some consecutive items.
#[derive(Debug)]
pub struct Marks {
    pub(super) masks: Vec<u64>,
    pub(super) first: usize,
    pub(super) count: usize,
    /// The index of item 0.
    base: u64,
}

/// Makes the marks of each part. `F` sets a flag for each item from one on.
pub(super) struct Marker<'a, F> {
    test: F,
    /// The masks of all items and how many marks they have, if they have been counted first.
    counted: Option<(Lent<'a, u64>, usize)>,
}

impl<'a, F: Fn(usize, &mut [bool]) + Sync> Marker<'a, F> {
    /// Where `room` might be too little, it counts all marks first, so that the call can fail before it writes.
    pub fn new(chain: Chain<'_>, spare: &'a Spare, room: usize, test: F) -> Result<Self> {
        let mut marker = Self {
            test,
            counted: None,
        };
        if room < chain.len {
            let (mut masks, part) = (spare.lend(chain.len.div_ceil(MASK), 0)?, chain.part(MASK));
            let store = |(place, masks): (usize, &mut [u64])| {
                let marks = marker.marks(place * part..chain.len.min((place + 1) * part));
                masks.copy_from_slice(&marks.masks);
                marks.count
            };
            let count = chain.run(
                masks.chunks_mut(part / MASK).enumerate(),
                0,
                store,
                |sum, own| *sum += own,
                drop,
            )?;
            marker.counted = Some((masks, count));
        }
        Ok(marker)
    }

    /// It is 0 if they have not been counted.
    pub fn count(&self) -> usize {
        self.counted.as_ref().map_or(0, |own| own.1)
    }

    pub fn marks(&self, Range { start, end }: Range<usize>) -> Marks {
        let mut masks = Vec::with_capacity((end - start).div_ceil(MASK));
        match &self.counted {
            Some((all, _)) => masks.extend_from_slice(&all[start / MASK..end.div_ceil(MASK)]),
            None => {
                for first in (start..end).step_by(16 * MASK) {
                    let (mut flags, len) = ([false; 16 * MASK], (end - first).min(16 * MASK));
                    (self.test)(first, &mut flags[..len]);
                    masks.extend(
                        flags.as_chunks().0[..len.div_ceil(MASK)]
                            .iter()
                            .map(mask_of),
                    );
                }
            }
        }
        Marks {
            count: masks.iter().map(|own| own.count_ones() as usize).sum(),
            masks,
            first: start,
            base: 0,
        }
    }

    /// `keep` is given each part's marks, and its part of the outputs. Returns the number of marks.
    fn keep<O: Outputs>(
        &self,
        chain: Chain<'_>,
        outputs: O,
        keep: impl Fn(Marks, O) + Sync,
    ) -> Result<usize> {
        let part = chain.part(MASK);
        let take_room = |(count, rest): &mut (usize, Option<O>), marks: Marks| {
            let own;
            (*count, (own, *rest)) = (
                *count + marks.count,
                rest.take().map(|rest| rest.split_at(marks.count)).unzip(),
            );
            Some(marks).zip(own)
        };
        let begin = |first: usize| self.marks(first..chain.len.min(first + part));
        let end = |placed: Option<(Marks, O)>| {
            placed.into_iter().for_each(|(marks, own)| keep(marks, own))
        };
        chain
            .run(
                (0..chain.len).step_by(part),
                (0, Some(outputs)),
                begin,
                take_room,
                end,
            )
            .map(|own| own.0)
    }
}

#[inline]
fn mask_of(flags: &[bool; MASK]) -> u64 {
    // The product has the lowest bit of each byte in its top byte.
    let byte = |eight: &[bool; 8]| {
        u64::from_le_bytes(eight.map(u8::from)).wrapping_mul(0x0102_0408_1020_4080) >> 56
    };
    flags
        .as_chunks()
        .0
        .iter()
        .map(byte)
        .rfold(0, |later, byte| later << 8 | byte)
}

/// The test that marks the last of each run of equal keys.
pub(super) fn ends<K: Key>(keys: &[K]) -> impl Fn(usize, &mut [bool]) + Sync {
    move |first, flags| {
        let pairs = flags.iter_mut().zip(&keys[first..]).zip(&keys[first + 1..]);
        pairs.for_each(|((flag, own), next)| *flag = own.bits() != next.bits());
        flags
            .get_mut(keys.len() - 1 - first)
            .into_iter()
            .for_each(|last| *last = true);
    }
}

impl Marks {
    #[inline]
    fn fill<T>(&self, mut out: &mut [T], make: impl Fn(usize) -> T) {
        for (&(mut mask), first) in self.masks.iter().zip((self.first..).step_by(MASK)) {
            for slot in out
                .split_off_mut(..mask.count_ones() as usize)
                .unwrap_or_default()
            {
                *slot = make(first + mask.trailing_zeros() as usize);
                mask &= mask.wrapping_sub(1);
            }
        }
    }

    /// Copies the marked elements of a whole column.
    #[inline]
    pub fn keep<T: Clone>(&self, from: &[T], out: &mut [T]) {
        self.fill(out, |index| from[index].clone());
    }

    /// The same for their indices.
    #[inline]
    pub fn keep_indices<P: Position>(&self, out: &mut [P]) {
        self.fill(out, |index| P::from_bits(self.base + index as u64));
    }
}

pub(crate) fn unique<K: Key>(spare: &Spare, keys: &[K], kept: &mut [K]) -> Result<usize> {
    let chain = Chain::new(keys.len(), keys.len() < MANY_ITEMS);
    let marker = Marker::new(chain, spare, kept.len(), ends(keys))?;
    require_room("kept", kept.len(), marker.count(), "kept")?;
    marker.keep(chain, kept, |marks, kept| marks.keep(keys, kept))
}

impl Items {
    /// `test` sets a flag for each item of a row. `keep` is given the marks of some items, and their part of the outputs.
    pub fn filter<O: Outputs>(
        &self,
        outputs: O,
        test: impl Fn(Row, &mut [bool]) + Sync,
        keep: impl Fn(Marks, O) + Sync,
    ) -> Result<usize> {
        let (chain, base) = (Chain::of(self), self.part.start);
        let room = if self.is_sample {
            0
        } else {
            self.room_to_keep()
        };
        let marker = Marker::new(chain, &self.prepared.spare, room, |first, flags| {
            test(Row::flat(base, first), flags)
        })?;
        if self.is_sample {
            return Ok(0);
        }
        self.require_room_to_keep(marker.count())?;
        marker.keep(chain, outputs, |marks, own| {
            keep(Marks { base, ..marks }, own)
        })
    }
}
