//! The launches of `sort.cl`.

use std::mem;
use std::sync::Arc;

use dyncl::{ArgList, Buffer};

use super::{Blocks, Built, Launcher, Words, require_elements};
use crate::error::{Result, error};
use crate::run::lock;
use crate::trusted::launch::{Memory, MemoryMut, require_apart};

/// The bytes of keys in a block, at least. Its counts take an eighth of that, at most.
const LEAST_BLOCK_BYTES: usize = 16 << 10;

/// How a key's bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyKind {
    Unsigned,
    Signed,
    Float,
}

/// What is sorted, and how.
#[derive(Clone, Copy)]
pub(crate) struct Sorting {
    pub len: usize,
    /// The size of a key: 1, 2, 4 or 8.
    pub key_bytes: usize,
    pub kind: KeyKind,
    pub is_descending: bool,
}

impl Sorting {
    /// What keys are XORed with to be ordered as unsigned integers: most keys, and negative floats.
    pub fn flips(self) -> [u64; 2] {
        let (sign, all) = (
            1 << (8 * self.key_bytes - 1),
            u64::MAX >> (64 - 8 * self.key_bytes),
        );
        let flips = match self.kind {
            KeyKind::Unsigned => [0, 0],
            KeyKind::Signed => [sign, sign],
            KeyKind::Float => [sign, all],
        };
        flips.map(|flip| if self.is_descending { flip ^ all } else { flip })
    }

    /// Refuses columns that are too short, or that overlap.
    fn require(self, keys: &dyn Memory, values: Option<(&dyn Memory, Words)>) -> Result<()> {
        if self.len == 0 || !matches!(self.key_bytes, 1 | 2 | 4 | 8) {
            return Err(error!(
                InvalidInput,
                "there are no keys of 1, 2, 4 or 8 bytes"
            ));
        }
        require_elements(keys, self.len, self.key_bytes)?;
        values.map_or(Ok(()), |(values, element)| {
            require_elements(values, self.len, element.size())?;
            require_apart(("values", values), ("keys", keys))
        })
    }

    /// The bits of the key that sorts last.
    fn last(self) -> u64 {
        let (flips, all) = (self.flips(), u64::MAX >> (64 - 8 * self.key_bytes));
        all ^ flips[usize::from(self.is_descending)]
    }
}

/// Keys, and their values if they have any.
struct Columns<'a>(&'a mut dyn MemoryMut, Option<&'a mut dyn MemoryMut>);

fn columns<'a>(from: &'a Columns<'_>, to: &'a mut Columns<'_>) -> ArgList<'a> {
    let mut list = ArgList::new();
    from.0.push(&mut list);
    to.0.push_mut(&mut list);
    match (&from.1, &mut to.1) {
        (Some(from), Some(to)) => {
            from.push(&mut list);
            to.push_mut(&mut list);
        }
        _ => _ = list.push(None::<&Buffer<u8>>).push(None::<&mut Buffer<u8>>),
    }
    list
}

/// All that a sort needs beside its data. It is made before anything changes.
struct Sorter {
    sorting: Sorting,
    built: Arc<Built>,
    blocks: Blocks,
    counts: Buffer<u8>,
    spare_keys: Buffer<u8>,
    spare_values: Option<Buffer<u8>>,
}

impl Launcher<'_> {
    /// Enqueues a stable sort of one key or more.
    pub fn sort(
        &self,
        sorting: Sorting,
        keys: &mut dyn MemoryMut,
        values: Option<(&mut dyn MemoryMut, Words)>,
    ) -> Result<()> {
        let (values, element) = values.unzip();
        sorting.require(keys, values.as_deref().map(|own| own as _).zip(element))?;
        let mut sorter = self.sorter(sorting, element)?;
        sorter.sort(Columns(keys, values.map(|own| own as _)))?;
        *lock(&self.retained.spares) = [Some(sorter.spare_keys), sorter.spare_values];
        Ok(())
    }

    /// The same for the keys' indices alone. It sorts by the low half of each key and then by the high half, so
    /// that its two copies of them take no more memory than the keys. A byte is not halved.
    pub fn sort_indices(
        &self,
        sorting: Sorting,
        keys: &dyn Memory,
        (indices, index): (&mut dyn MemoryMut, Words),
    ) -> Result<()> {
        sorting.require(keys, Some((indices, index)))?;
        let parts = sorting.key_bytes.min(2);
        let of_parts = Sorting {
            key_bytes: sorting.key_bytes / parts,
            kind: KeyKind::Unsigned,
            is_descending: false,
            ..sorting
        };
        let mut sorter = self.sorter(of_parts, Some(index))?;
        let mut copy = self.pool.zeros::<u8>(sorting.len * of_parts.key_bytes)?;
        for part in 0..parts {
            let mut list = ArgList::new();
            keys.push(&mut list);
            list.push(&mut copy);
            indices.push_mut(&mut list);
            let [flip, negative_flip] = sorting
                .flips()
                .map(|flip| flip >> (8 * of_parts.key_bytes * part));
            list.push(sorting.len as u64).push(sorter.blocks.steps);
            list.push(part as u32)
                .push(parts as u32)
                .push(flip)
                .push(negative_flip);
            // SAFETY: it reads among `len` keys, and writes a word of each of `len` parts and indices, which are apart.
            unsafe {
                sorter
                    .built
                    .launch("take_part", sorter.blocks.count, &mut list)?
            };
            drop(list);
            sorter.sort(Columns(&mut copy, Some(indices)))?;
        }
        *lock(&self.retained.spares) = [Some(sorter.spare_keys), sorter.spare_values];
        Ok(())
    }

    fn sorter(&self, sorting: Sorting, element: Option<Words>) -> Result<Sorter> {
        let Sorting { len, key_bytes, .. } = sorting;
        let keys = (key_bytes, sorting.kind == KeyKind::Float);
        let built = self.built(Some(keys), element.unwrap_or(Words::NONE), len)?;
        let blocks = built.blocks(len, LEAST_BLOCK_BYTES / key_bytes)?;
        let tiles_with_offsets = if built.group == 1 { 0 } else { blocks.tiles };
        let counts = self.counts(built.table_bytes(256, blocks) + 512 * tiles_with_offsets)?;
        let [spare_keys, mut spare_values] = mem::take(&mut *lock(&self.retained.spares));
        let spare_keys = self.spare(spare_keys, len * key_bytes)?;
        if let Some(element) = element {
            spare_values = Some(self.spare(spare_values, len * element.size())?);
        }
        Ok(Sorter {
            sorting,
            built,
            blocks,
            counts,
            spare_keys,
            spare_values,
        })
    }
}

impl Sorter {
    /// The columns have `len` elements of the types that this was made for, and do not overlap.
    fn sort(&mut self, Columns(keys, values): Columns<'_>) -> Result<()> {
        let Self {
            sorting,
            blocks,
            ref built,
            ..
        } = *self;
        let spare_values = values.as_ref().and(self.spare_values.as_mut());
        let mut from = Columns(keys, values.map(|own| own as _));
        let mut to = Columns(&mut self.spare_keys, spare_values.map(|own| own as _));
        for shift in (0..8 * sorting.key_bytes as u32).step_by(8) {
            pass(
                built,
                sorting,
                blocks,
                shift,
                &mut self.counts,
                &from,
                &mut to,
            )?;
            mem::swap(&mut from, &mut to);
        }
        if sorting.key_bytes == 1 {
            let mut list = columns(&from, &mut to);
            list.push(sorting.len as u64).push(blocks.steps);
            // SAFETY: it copies `len` elements between columns that have them, and that do not overlap.
            unsafe { built.launch("copy_keys", blocks.count, &mut list)? };
        }
        Ok(())
    }
}

fn pass(
    built: &Built,
    sorting: Sorting,
    blocks: Blocks,
    shift: u32,
    counts: &mut Buffer<u8>,
    from: &Columns<'_>,
    to: &mut Columns<'_>,
) -> Result<()> {
    let [flip, negative_flip] = sorting.flips().map(|flip| (flip >> shift) as u32);
    let push_pass = |list: &mut ArgList<'_>| {
        list.push(sorting.len as u64)
            .push(blocks.steps)
            .push(shift)
            .push(flip)
            .push(negative_flip);
    };
    let mut list = ArgList::new();
    from.0.push(&mut list);
    push_pass(&mut list);
    list.push(&mut *counts);
    // SAFETY: it reads `len` keys, and each group writes its own count in each of the 256 rows, and its tiles' offsets.
    unsafe { built.launch("count_digits", blocks.count, &mut list)? };
    drop(list);
    built.add_up(counts, 256, blocks)?;

    let mut list = columns(from, to);
    push_pass(&mut list);
    list.push(&*counts).push(sorting.last());
    let groups = if built.group == 1 {
        blocks.count
    } else {
        blocks.tiles
    };
    // SAFETY: the four columns have `len` elements and do not overlap, and the kernel writes only below `len`.
    // Each key has a place of its own, unless an alias has changed the keys: then two stores of plain words may meet.
    unsafe { built.launch("move_keys", groups, &mut list) }
}
