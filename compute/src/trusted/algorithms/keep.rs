//! The launches of `keep.cl`.

use std::sync::Arc;

use dyncl::{ArgList, Buffer};

use super::{Blocks, Built, Launcher, Words, require_elements};
use crate::error::{Result, error};
use crate::run::lock;
use crate::trusted::launch::{Memory, MemoryMut, require_apart};

/// The elements whose marks are in one `u16`.
pub(crate) const RUN: usize = 16;

/// What is kept of the marked elements.
#[derive(Clone, Copy)]
pub(crate) enum Kept<'a> {
    Elements(&'a dyn Memory),
    /// Their indices, counted from this one.
    Indices(u64),
}

/// Masks, with the number of marks before each block. Nothing can change either.
pub(crate) struct Counted {
    masks: Buffer<u8>,
    len: usize,
    counts: Buffer<u8>,
    blocks: Blocks,
    built: Arc<Built>,
}

impl Launcher<'_> {
    /// Room for the masks of `len` elements, or more. Its contents are stale.
    pub fn masks(&self, len: usize) -> Result<Buffer<u8>> {
        let earlier = lock(&self.retained.masks).take();
        self.spare(earlier, 2 * len.div_ceil(RUN))
    }

    /// Keeps the masks' memory for a later call.
    pub fn reuse(&self, counted: Counted) {
        *lock(&self.retained.masks) = Some(counted.masks);
    }

    /// The masks that mark the last of each run of equal keys. A key is one word, and there is at least one.
    pub fn mark_ends(&self, keys: &dyn Memory, len: usize, key: Words) -> Result<Buffer<u8>> {
        require_elements(keys, len, key.size())?;
        let built = self.built(None, key, len)?;
        let (blocks, mut masks) = (built.blocks(len, 1)?, self.masks(len)?);
        let mut list = ArgList::new();
        keys.push(&mut list);
        list.push(len as u64).push(blocks.steps).push(&mut masks);
        // SAFETY: it reads `len` words, and each work-item writes the masks of its own runs.
        unsafe { built.launch("mark_ends", blocks.count, &mut list)? };
        drop(list);
        Ok(masks)
    }

    /// Counts the marks of `len` elements, for keeping elements like `element`. There is at least one.
    pub fn count(&self, masks: Buffer<u8>, len: usize, element: Words) -> Result<Counted> {
        require_elements(&masks, len.div_ceil(RUN), 2)?;
        let built = self.built(None, element, len)?;
        let blocks = built.blocks(len, 1)?;
        let (mut counts, mut list) = (self.counts(built.table_bytes(1, blocks))?, ArgList::new());
        list.push(&masks)
            .push(len as u64)
            .push(blocks.steps)
            .push(&mut counts);
        // SAFETY: it reads the masks of `len` elements, and each group writes its own count.
        unsafe { built.launch("count_marks", blocks.count, &mut list)? };
        drop(list);
        built.add_up(&mut counts, 1, blocks)?;
        Ok(Counted {
            masks,
            len,
            counts,
            blocks,
            built,
        })
    }

    /// Builds what [`Launcher::keep`] needs for such elements.
    pub fn prepare_to_keep(&self, len: usize, element: Words) -> Result<()> {
        self.built(None, element, len)?.blocks(len, 1).map(drop)
    }

    /// Writes what is kept to the start of `to`, unless that is more than `room` elements.
    pub fn keep(
        &self,
        counted: &Counted,
        kept: Kept<'_>,
        element: Words,
        to: &mut dyn MemoryMut,
        room: usize,
    ) -> Result<()> {
        let built = self.built(None, element, counted.len)?;
        if built.group != counted.built.group {
            // These counts are for blocks of another size.
            let mut masks = self.pool.zeros(counted.masks.len())?;
            self.queue.copy(&counted.masks, &mut masks)?;
            return self.keep(
                &self.count(masks, counted.len, element)?,
                kept,
                element,
                to,
                room,
            );
        }
        require_elements(to, room, element.size())?;
        let mut list = ArgList::new();
        list.push(&counted.masks)
            .push(counted.len as u64)
            .push(counted.blocks.steps)
            .push(&counted.counts);
        match kept {
            Kept::Elements(from) => {
                require_elements(from, counted.len, element.size())?;
                require_apart(("kept", to), ("input", from))?;
                from.push(&mut list);
                list.push(0_u32).push(0_u64)
            }
            Kept::Indices(base) if element.count == 1 => {
                list.push(None::<&Buffer<u8>>).push(1_u32).push(base)
            }
            Kept::Indices(_) => return Err(error!(InvalidInput, "an index is one number")),
        };
        to.push_mut(&mut list);
        list.push(room as u64);
        // SAFETY: the counts are those of these masks and blocks, so each marked element goes to a place of its
        // own below their total. The kernel writes only if that fits `room`, and reads only below `len`.
        unsafe { built.launch("keep", counted.blocks.count, &mut list) }
    }
}

impl Counted {
    pub fn masks(&self) -> &Buffer<u8> {
        &self.masks
    }

    /// Waits for the number of marks.
    pub fn total(&self) -> Result<usize> {
        let size = self.built.variant.index_bytes(self.built.group);
        let bytes = self.built.queue.download(
            self.counts
                .slice(self.blocks.count * size..)?
                .slice(..size)?,
        )?;
        let total = match size {
            4 => dyncl::bytemuck::pod_read_unaligned::<u32>(&bytes).into(),
            _ => dyncl::bytemuck::pod_read_unaligned::<u64>(&bytes),
        };
        match usize::try_from(total) {
            Ok(total) if total <= self.len => Ok(total),
            _ => Err(error!(
                BadAnswer,
                "the device kept {total} of {} elements", self.len
            )),
        }
    }
}
