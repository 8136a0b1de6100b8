//! Sorting and `unique` at a device.

use dyncl::Buffer;

use crate::data::{Data, DataMut};
use crate::error::{Result, error};
use crate::run::{OnQueue, Runner, require_room};
use crate::transfer::{Returning, bring_back};
use crate::trusted::algorithms::{Kept, Sorting, Words};
use crate::trusted::launch::{Memory, MemoryMut};

/// An output, with its copy if it is not at the device.
struct Target<'a>(&'a mut dyn DataMut, Option<Buffer<u8>>);

impl<'a> Target<'a> {
    /// With `fresh`, its copy is so many zeros, as its values are not read.
    fn new(on: &OnQueue, data: &'a mut dyn DataMut, fresh: Option<usize>) -> Result<Self> {
        let copy = match (data.resident(on.queue.context())?, fresh) {
            (Some(_), _) => None,
            (None, Some(bytes)) => Some(on.pool()?.zeros(bytes)?),
            (None, None) => Some(data.upload(on, 0..data.element_count())?),
        };
        Ok(Self(data, copy))
    }

    fn memory(&mut self) -> Result<&mut dyn MemoryMut> {
        let memory = self
            .1
            .as_mut()
            .map(|own| own as &mut dyn MemoryMut)
            .or(self.0.resident_mut());
        memory.ok_or_else(|| error!(InvalidInput, "an argument cannot be written"))
    }

    /// At most `bytes` of its copy count.
    fn returning(&mut self, bytes: usize) -> Option<Returning<'_>> {
        let copy = self.1.as_ref()?;
        Some(Returning {
            data: self.0,
            start: 0,
            copy,
            len: bytes.min(copy.len()),
        })
    }
}

pub(super) fn sort(
    (runner, on): (&Runner, &OnQueue),
    sorting: Sorting,
    keys: &mut dyn DataMut,
    values: Option<(&mut dyn DataMut, Words)>,
) -> Result<()> {
    let mut keys = Target::new(on, keys, None)?;
    let mut values = values
        .map(|(data, words)| Target::new(on, data, None).map(|own| (own, words)))
        .transpose()?;
    let memory = values
        .as_mut()
        .map(|(own, words)| own.memory().map(|memory| (memory, *words)))
        .transpose()?;
    runner.launcher(on)?.sort(sorting, keys.memory()?, memory)?;
    let all = [
        keys.returning(usize::MAX),
        values.as_mut().and_then(|own| own.0.returning(usize::MAX)),
    ];
    bring_back(on, all.into_iter().flatten().collect())
}

pub(super) fn sorted_indices(
    (runner, on): (&Runner, &OnQueue),
    sorting: Sorting,
    keys: &dyn Data,
    (indices, words): (&mut dyn DataMut, Words),
) -> Result<()> {
    let (mut copy, mut indices) = (
        keys.upload(on, 0..sorting.len)?,
        Target::new(on, indices, Some(sorting.len * words.size()))?,
    );
    runner.launcher(on)?.sort(
        Sorting {
            numbers_values: true,
            ..sorting
        },
        &mut copy,
        Some((indices.memory()?, words)),
    )?;
    bring_back(on, indices.returning(usize::MAX).into_iter().collect())
}

pub(super) fn unique(
    (runner, on): (&Runner, &OnQueue),
    keys: &dyn Data,
    kept: &mut dyn DataMut,
    words: Words,
) -> Result<usize> {
    let (len, launcher, copy) = (keys.element_count(), runner.launcher(on)?, &mut None);
    let keys: &dyn Memory = match keys.resident(on.queue.context())? {
        Some(memory) => memory,
        None => copy.insert(keys.upload(on, 0..len)?),
    };
    let room = kept.element_count();
    let mut kept = Target::new(on, kept, Some(room.min(len) * words.size()))?;
    let counted = launcher.count(launcher.mark_ends(keys, len, words)?, len, words)?;
    launcher.keep(
        &counted,
        Kept::Elements(keys),
        words,
        kept.memory()?,
        room.min(len),
    )?;
    let total = counted.total()?;
    require_room("kept", room, total, "kept")?;
    bring_back(
        on,
        kept.returning(total * words.size()).into_iter().collect(),
    )
    .map(|()| total)
}
