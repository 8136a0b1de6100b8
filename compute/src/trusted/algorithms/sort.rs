//! The launches of `sort.cl`.

use std::mem;

use dyncl::{ArgList, Buffer};

use super::{Blocks, Built, Launcher, Words, require_elements};
use crate::error::Result;
use crate::run::lock;
use crate::trusted::launch::{MemoryMut, require_apart};

/// The bytes of keys in a block, at least. Its row of counts takes an eighth of that, at most.
const LEAST_BLOCK_BYTES: usize = 16 << 10;

/// How a key's bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
    /// Whether the values are first set to their indices.
    pub numbers_values: bool,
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

impl Launcher<'_> {
    /// Enqueues a stable sort. All is built and allocated before anything changes.
    pub fn sort(
        &self,
        sorting: Sorting,
        keys: &mut dyn MemoryMut,
        values: Option<(&mut dyn MemoryMut, Words)>,
    ) -> Result<()> {
        let (len, key) = (sorting.len, Words::new(sorting.key_bytes).word);
        let sorting = Sorting {
            key_bytes: key,
            ..sorting
        };
        if len == 0 {
            return Ok(());
        }
        require_elements(keys, len, key)?;
        if let Some((values, element)) = &values {
            require_elements(&**values, len, element.size())?;
            require_apart(("keys", keys), ("values", &**values))?;
        }
        let (values, element) = values.unzip();
        // Integers of both signs share a program.
        let kind = if sorting.kind == KeyKind::Float {
            KeyKind::Float
        } else {
            KeyKind::Unsigned
        };
        let built = self.built(Some((key, kind)), element.unwrap_or(Words::NONE), len)?;
        let blocks = built.blocks(len, LEAST_BLOCK_BYTES / key)?;
        let offset_rows = if built.group == 1 { 0 } else { blocks.tiles };
        let mut counts = self.counts(built.table_bytes(256, blocks) + 512 * offset_rows)?;
        let [spare_keys, spare_values] = mem::take(&mut *lock(&self.retained.spares));
        let (mut spare_keys, mut spare_values) = (self.spare(spare_keys, len * key)?, spare_values);
        if let Some(element) = element {
            spare_values = Some(self.spare(spare_values, len * element.size())?);
        }
        let mut from = Columns(keys, values.map(|own| own as _));
        let mut to = Columns(
            &mut spare_keys,
            element.and(spare_values.as_mut()).map(|own| own as _),
        );

        if let Some(values) = from.1.as_mut().filter(|_| sorting.numbers_values) {
            let mut list = ArgList::new();
            values.push_mut(&mut list);
            list.push(len as u64).push(blocks.steps);
            // SAFETY: it writes one word for each of the `len` elements, which have at least one.
            unsafe { built.launch("number", blocks.count, &mut list)? };
        }
        for digit in 0..key {
            pass(
                &built,
                sorting,
                blocks,
                8 * digit as u32,
                &mut counts,
                &from,
                &mut to,
            )?;
            mem::swap(&mut from, &mut to);
        }
        if key == 1 {
            let mut list = columns(&from, &mut to);
            list.push(len as u64).push(blocks.steps);
            // SAFETY: it copies `len` elements between columns that have them, and that do not overlap.
            unsafe { built.launch("copy_keys", blocks.count, &mut list)? };
        }
        *lock(&self.retained.spares) = [Some(spare_keys), spare_values];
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
    // SAFETY: it reads `len` keys, and each group writes its own row of counts, and one of offsets for each of its tiles.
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
