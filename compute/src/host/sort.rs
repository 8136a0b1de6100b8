//! A stable radix sort for the host.
//!
//! It partitions by the highest bits in which keys differ, on all cores, until a part fits one core's cache.
//! There it goes on from the lowest digit up, if few digits are left.

use std::array;

use dyncl::bytemuck::Zeroable;
use rayon::prelude::*;

use super::{MANY_ITEMS, Spare};
use crate::algorithms::{Bits, Key, Order, Position};
use crate::error::Result;

/// So many keys are sorted by insertion.
const FEW: usize = 48;
/// So many bytes stay in a core's cache, with their copy.
const CACHED_BYTES: usize = 2 << 20;
/// The keys that a thread takes at once, at least.
const CHUNK: usize = MANY_ITEMS / 4;

type Counts = [usize; 256];

/// Keys with their values. Without values, `V` is `()`.
struct Rows<'a, K, V>(&'a mut [K], &'a mut [V]);

impl<'a, K: Key, V: Clone> Rows<'a, K, V> {
    fn split_off(&mut self, len: usize) -> Self {
        Self(
            self.0.split_off_mut(..len).unwrap_or_default(),
            self.1.split_off_mut(..len).unwrap_or_default(),
        )
    }

    fn all(&mut self) -> Rows<'_, K, V> {
        Rows(self.0, self.1)
    }

    fn copy_from(&mut self, other: &Rows<'_, K, V>) {
        self.0.copy_from_slice(other.0);
        self.1.clone_from_slice(other.1);
    }
}

/// What each key is XORed with, after its bits have been put in ascending order.
#[derive(Clone, Copy)]
struct Flip(u64);

impl Flip {
    #[inline(always)]
    fn rank<K: Key>(self, key: K) -> u64 {
        key.ascending() ^ self.0
    }

    #[inline(always)]
    fn digit<K: Key>(self, key: K, shift: u32) -> usize {
        usize::from((self.rank(key) >> shift) as u8)
    }

    /// The counts of `N` digits, from `shift` up.
    fn count<K: Key, const N: usize>(self, keys: &[K], shift: u32) -> [Counts; N] {
        let mut all = [[0; 256]; N];
        for &key in keys {
            let digits = (self.rank(key) >> shift).to_le_bytes();
            (0..N).for_each(|own| all[own][usize::from(digits[own])] += 1);
        }
        all
    }

    /// The bits in which any two keys differ. It is 0 too if the keys are in order.
    fn disorder<K: Key>(self, keys: &[K]) -> u64 {
        let is_sorted = |keys: &[K]| keys.is_sorted_by_key(|&key| self.rank(key));
        let differences = |part: &[K]| {
            part.iter()
                .fold(0, |bits, key| bits | key.ascending() ^ keys[0].ascending())
        };
        if keys.len() < MANY_ITEMS {
            return if is_sorted(keys) {
                0
            } else {
                differences(keys)
            };
        }
        // The first keys nearly always tell, without waking the pool. The parts overlap by one key.
        let parts = (0..keys.len())
            .into_par_iter()
            .step_by(CHUNK)
            .map(|first| &keys[first..keys.len().min(first + CHUNK + 1)]);
        let (head, top) = (&keys[..FEW], 8 * size_of::<K>() as u32 - 1);
        match is_sorted(head) && parts.clone().all(is_sorted) {
            true => 0,
            false if differences(head) >> top == 1 => u64::MAX >> (63 - top),
            false => parts.map(differences).reduce(|| 0, |a, b| a | b),
        }
    }
}

pub(crate) fn sort<K: Key, V: Clone + Send + Sync + 'static>(
    spare: &Spare,
    keys: &mut [K],
    values: &mut [V],
    order: Order,
) -> Result<()> {
    let (flip, len) = (
        Flip(if order == Order::Descending {
            u64::MAX
        } else {
            0
        }),
        keys.len(),
    );
    if len <= FEW {
        insert(flip, Rows(keys, values));
        return Ok(());
    }
    let disorder = flip.disorder(keys);
    if disorder != 0 {
        let (mut other_keys, mut other_values) = (
            spare.lend(len, keys[0])?,
            spare.lend(len, values[0].clone())?,
        );
        sort_by_bits(
            flip,
            disorder,
            Rows(keys, values),
            Rows(&mut other_keys, &mut other_values),
            false,
        );
    }
    Ok(())
}

/// Sorts by the low half of each key and then by the high half, so that its two copies of them take no more memory
/// than the keys. A byte is not halved.
pub(crate) fn sort_indices<K: Key, P: Position>(
    spare: &Spare,
    keys: &[K],
    indices: &mut [P],
    order: Order,
) -> Result<()> {
    let (len, zero) = (keys.len(), K::Half::zeroed());
    let mut halves = spare.lend(len, zero)?;
    // Nothing can fail once the sort's own scratch memory is there.
    drop((spare.lend(len, zero)?, spare.lend(len, P::zeroed())?));
    for shift in (0..8 * size_of::<K>()).step_by(8 * size_of::<K::Half>()) {
        let take = |(chunk, (halves, indices)): (usize, (&mut [K::Half], &mut [P]))| {
            for (place, (half, index)) in (chunk * CHUNK..).zip(halves.iter_mut().zip(indices)) {
                if shift == 0 {
                    *index = P::from_bits(place as u64);
                }
                *half = Bits::from_bits(keys[index.bits() as usize].ascending() >> shift);
            }
        };
        match len < MANY_ITEMS {
            true => take((0, (&mut halves, indices))),
            false => (halves
                .par_chunks_mut(CHUNK)
                .zip(indices.par_chunks_mut(CHUNK)))
            .enumerate()
            .for_each(take),
        }
        sort(spare, &mut halves, indices, order)?;
    }
    Ok(())
}

fn insert<K: Key, V>(flip: Flip, Rows(keys, values): Rows<'_, K, V>) {
    for next in 1..keys.len() {
        let (key, mut place) = (keys[next], next);
        while place > 0 && flip.rank(keys[place - 1]) > flip.rank(key) {
            keys[place] = keys[place - 1];
            values.swap(place, place - 1);
            place -= 1;
        }
        keys[place] = key;
    }
}

/// Sorts `rows`, whose keys differ only in the bits of `disorder`. With `to_other`, the result is in `other`.
fn sort_by_bits<K: Key, V: Clone + Send + Sync>(
    flip: Flip,
    disorder: u64,
    mut rows: Rows<'_, K, V>,
    mut other: Rows<'_, K, V>,
    mut to_other: bool,
) {
    let (len, end) = (rows.0.len(), u64::BITS - disorder.leading_zeros());
    let shifts = (disorder.trailing_zeros()..end).step_by(8);
    let fits_cache = len * (size_of::<K>() + size_of::<V>()) <= CACHED_BYTES;
    if len <= FEW || disorder == 0 {
        insert(
            flip,
            Rows(if disorder == 0 { &mut [] } else { rows.0 }, rows.1),
        );
    } else if fits_cache && shifts.len() <= 4 && (len < MANY_ITEMS || shifts.len() < size_of::<K>())
    {
        let (mut from, mut to) = (rows.all(), other.all());
        let lowest = disorder.trailing_zeros();
        let all: &[Counts] = match shifts.len() {
            1 => &flip.count::<K, 1>(from.0, lowest),
            2 => &flip.count::<K, 2>(from.0, lowest),
            3 => &flip.count::<K, 3>(from.0, lowest),
            _ => &flip.count::<K, 4>(from.0, lowest),
        };
        for (shift, counts) in shifts.zip(all) {
            partition(flip, shift, counts, &from, to.all());
            (from, to, to_other) = (to, from, !to_other);
        }
        if to_other {
            to.copy_from(&from);
        }
        return;
    } else {
        let shift = end.saturating_sub(8);
        let counts = match len < MANY_ITEMS {
            true => {
                let [counts] = flip.count(rows.0, shift);
                partition(flip, shift, &counts, &rows, other.all());
                counts
            }
            false => partition_on_all_cores(flip, shift, &rows, other.all()),
        };
        let parts = counts
            .iter()
            .filter(|&&count| count > 0)
            .map(|&count| (other.split_off(count), rows.split_off(count)));
        let sort_part = |(part, spare): (Rows<'_, K, V>, Rows<'_, K, V>)| {
            let disorder = if part.0.len() <= FEW {
                u64::MAX
            } else {
                flip.disorder(part.0)
            };
            sort_by_bits(flip, disorder, part, spare, !to_other)
        };
        return match len < MANY_ITEMS {
            true => parts.for_each(sort_part),
            false => Vec::from_iter(parts).into_par_iter().for_each(sort_part),
        };
    }
    if to_other {
        other.copy_from(&rows);
    }
}

fn partition<K: Key, V: Clone>(
    flip: Flip,
    shift: u32,
    counts: &Counts,
    from: &Rows<'_, K, V>,
    to: Rows<'_, K, V>,
) {
    let mut sum = 0;
    let mut next = counts.map(|count| {
        sum += count;
        sum - count
    });
    for (&key, value) in from.0.iter().zip(&*from.1) {
        let place = &mut next[flip.digit(key, shift)];
        (to.0[*place], to.1[*place]) = (key, value.clone());
        *place += 1;
    }
}

/// Each thread is given its own part of each digit's place in the output.
fn partition_on_all_cores<K: Key, V: Clone + Send + Sync>(
    flip: Flip,
    shift: u32,
    from: &Rows<'_, K, V>,
    mut to: Rows<'_, K, V>,
) -> Counts {
    let chunk = from
        .0
        .len()
        .div_ceil(4 * rayon::current_num_threads())
        .max(CHUNK);
    let counts: Vec<_> = from
        .0
        .par_chunks(chunk)
        .map(|keys| flip.count::<K, 1>(keys, shift)[0])
        .collect();
    let mut targets = Vec::from_iter(
        counts
            .iter()
            .map(|_| array::from_fn::<_, 256, _>(|_| Default::default())),
    );
    for digit in 0..256 {
        for (counts, targets) in counts.iter().zip(&mut targets) {
            let Rows(keys, values) = to.split_off(counts[digit]);
            targets[digit] = (keys.iter_mut(), values.iter_mut());
        }
    }
    (from.0.par_chunks(chunk), from.1.par_chunks(chunk), targets)
        .into_par_iter()
        .for_each(|(keys, values, mut targets)| {
            for (&key, value) in keys.iter().zip(values) {
                let (keys, values) = &mut targets[flip.digit(key, shift)];
                if let (Some(own_key), Some(own_value)) = (keys.next(), values.next()) {
                    (*own_key, *own_value) = (key, value.clone());
                }
            }
        });
    array::from_fn(|digit| counts.iter().map(|own| own[digit]).sum())
}
