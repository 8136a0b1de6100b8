//! Sorting and `unique` at a device.

use dyncl::Buffer;

use crate::data::{Data, DataMut};
use crate::error::{Result, error};
use crate::run::{OnQueue, Runner, require_room};
use crate::transfer::{Returning, bring_back};
use crate::trusted::algorithms::{Kept, Sorting, Words};
use crate::trusted::launch::{Memory, MemoryMut};

/// One attempt at a device.
#[derive(Clone, Copy)]
pub(super) struct Attempt<'a> {
    pub runner: &'a Runner,
    pub on: &'a OnQueue,
    /// It takes the first so many elements.
    pub len: usize,
    /// Whether it is only timed. Its data is then on the host, and stays as it is.
    pub is_sample: bool,
}

impl Attempt<'_> {
    fn upload(self, data: &dyn Data) -> Result<Buffer<u8>> {
        data.upload(self.on.destination(false)?, 0..self.len)
    }

    /// The data's own memory if it is at the device, or else a `copy`.
    fn input<'a>(
        self,
        data: &'a dyn Data,
        copy: &'a mut Option<Buffer<u8>>,
    ) -> Result<&'a dyn Memory> {
        match data.resident(self.on.queue.context())? {
            Some(memory) => Ok(memory),
            None => Ok(copy.insert(self.upload(data)?)),
        }
    }

    fn finish<'a>(self, outputs: impl IntoIterator<Item = Returning<'a>>) -> Result<()> {
        match self.is_sample {
            true => self.on.queue.finish(),
            false => bring_back(self.on, outputs.into_iter().collect()),
        }
    }
}

/// An output, with its copy if it is not at the device.
struct Target<'a>(&'a mut dyn DataMut, Option<Buffer<u8>>);

impl<'a> Target<'a> {
    /// With `fresh`, its copy is so many zeros, as its values are not read.
    fn new(at: Attempt<'_>, data: &'a mut dyn DataMut, fresh: Option<usize>) -> Result<Self> {
        let copy = match (data.resident(at.on.queue.context())?, fresh) {
            (Some(_), _) => None,
            (None, Some(bytes)) => Some(at.on.pool()?.zeros(bytes)?),
            (None, None) => Some(at.upload(data)?),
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
    at: Attempt<'_>,
    sorting: Sorting,
    keys: &mut dyn DataMut,
    values: Option<(&mut dyn DataMut, Words)>,
) -> Result<()> {
    let mut keys = Target::new(at, keys, None)?;
    let mut values = values
        .map(|(data, words)| Target::new(at, data, None).map(|own| (own, words)))
        .transpose()?;
    let memory = values
        .as_mut()
        .map(|(own, words)| own.memory().map(|memory| (memory, *words)))
        .transpose()?;
    at.runner
        .launcher(at.on)?
        .sort(sorting, keys.memory()?, memory)?;
    let all = [
        keys.returning(usize::MAX),
        values.as_mut().and_then(|own| own.0.returning(usize::MAX)),
    ];
    at.finish(all.into_iter().flatten())
}

pub(super) fn sorted_indices(
    at: Attempt<'_>,
    sorting: Sorting,
    keys: &dyn Data,
    (indices, words): (&mut dyn DataMut, Words),
) -> Result<()> {
    let copy = &mut None;
    let keys = at.input(keys, copy)?;
    let mut indices = Target::new(at, indices, Some(sorting.len * words.size()))?;
    at.runner
        .launcher(at.on)?
        .sort_indices(sorting, keys, (indices.memory()?, words))?;
    at.finish(indices.returning(usize::MAX))
}

pub(super) fn unique(
    at: Attempt<'_>,
    keys: &dyn Data,
    kept: &mut dyn DataMut,
    words: Words,
) -> Result<usize> {
    let (len, launcher, copy) = (at.len, at.runner.launcher(at.on)?, &mut None);
    let keys = at.input(keys, copy)?;
    let room = kept.element_count();
    let mut kept = Target::new(at, kept, Some(room.min(len) * words.size()))?;
    let counted = launcher.count(launcher.mark_ends(keys, len, words)?, len, words)?;
    launcher.keep(
        &counted,
        Kept::Elements(keys),
        words,
        kept.memory()?,
        room.min(len),
    )?;
    let total = counted.total()?;
    launcher.reuse(counted);
    require_room("kept", room, total, "kept")?;
    at.finish(kept.returning(total * words.size()))
        .map(|()| total)
}
