//! The driver's side of a map guard, for buffers, images and shared virtual memory.

use std::cell::Cell;
use std::mem;
use std::ptr::{self, NonNull};
use std::sync::Mutex;

use super::Queue;
use crate::safe::Event;
use crate::safe::command::{MapKind, MapSource, Mapped, Op, Request, device_for_maps};
use crate::safe::driver::{Busy, lock};
use crate::safe::error::{Result, log_failure};
use crate::safe::resource::{Claim, SvmSpan, Tracker, zeroed_vec};

/// A mapped region of an allocation. The tracker knows of it, so forgetting it is only an error.
pub(crate) struct Mapping<'a> {
    queue: Queue,
    tracker: &'a Tracker,
    /// Its address is NULL once it is unmapped.
    pub(crate) mapped: Mapped,
    claim: Claim,
    /// How many guards share the driver's one mapping, if they may. The last one unmaps.
    sharers: Option<&'a Mutex<usize>>,
    stand_in: Option<StandIn>,
}

/// An aligned copy of mapped bytes, for a driver whose address is not aligned for the elements.
struct StandIn {
    original: *mut u8,
    copy: NonNull<[u8]>,
    _storage: Vec<u8>,
}

impl<'a> Mapping<'a> {
    /// Maps `source` unless it is empty, on which drivers disagree, and waits for its contents.
    #[inline]
    pub(crate) fn new(queue: &Queue, source: MapSource<'a>, writes: bool) -> Result<Option<Self>> {
        let kind = if writes {
            MapKind::Write
        } else {
            MapKind::Read
        };
        Self::of_kind(queue, source, kind)
    }

    /// As [`Mapping::new`], for any kind that blocks.
    #[inline]
    pub(crate) fn of_kind(
        queue: &Queue,
        source: MapSource<'a>,
        kind: MapKind,
    ) -> Result<Option<Self>> {
        let (mapping, _) = Self::start(queue, source, kind, Request::BLOCKING)?;
        mapping.iter().try_for_each(Self::check_contents)?;
        Ok(mapping)
    }

    /// Enqueues the map unless `source` is empty. Gives the event that `request` asks for too.
    #[inline]
    pub(crate) fn start(
        queue: &Queue,
        source: MapSource<'a>,
        kind: MapKind,
        request: Request<'_>,
    ) -> Result<(Option<Self>, Option<Event>)> {
        let tracker = source.tracker();
        queue.context().check_owns("memory", &tracker.context)?;
        if source.is_empty() {
            return Ok((None, queue.sink().submit(&Op::Nothing, request)?));
        }
        // Before too, as a map may be a copy.
        tracker.finish_suspect_queues()?;
        let (bytes, writes) = (source.claimed_bytes()?, kind.writes());
        let mut mapping = Self::unmapped(queue, tracker, Claim { bytes, writes })?;
        tracker.claim(&mapping.claim)?;
        let result = &Cell::new(Mapped::NONE);
        let event = (mapping.queue.sink()).submit(
            &Op::Map {
                source,
                kind,
                result,
            },
            request,
        );
        // A map that fails after the driver has taken it is unmapped as any other.
        mapping.mapped = result.get();
        if mapping.mapped.address.is_null() {
            tracker.give_up(&mapping.claim)?;
        }
        Ok((Some(mapping), event?))
    }

    /// Follows the wait for a map, which may be what shows that a command has failed.
    #[inline]
    pub(crate) fn check_contents(&self) -> Result<()> {
        self.tracker.finish_suspect_queues()
    }

    /// Maps shared virtual memory for reading, or joins its `sharers` if there are any: NVIDIA's
    /// driver does not count these mappings, so one guard would end them all.
    #[inline]
    pub(crate) fn shared(
        queue: &Queue,
        span: SvmSpan<'a>,
        sharers: &'a Mutex<usize>,
    ) -> Result<Option<Self>> {
        let mut count = lock(sharers)?;
        let mut mapping = match *count {
            0 => Self::new(queue, MapSource::Svm(span), false)?,
            _ => Some(Self::unmapped(
                queue,
                span.tracker,
                Claim {
                    bytes: Claim::ALL_BYTES,
                    writes: false,
                },
            )?),
        };
        if let Some(mapping) = &mut mapping {
            // Forgotten guards must not bring it round to 0.
            *count = count.saturating_add(1);
            (mapping.mapped.address, mapping.sharers) = (span.start, Some(sharers));
        }
        Ok(mapping)
    }

    #[inline]
    fn unmapped(queue: &Queue, tracker: &'a Tracker, claim: Claim) -> Result<Self> {
        let queue = match device_for_maps(queue.context()) {
            Some(device) if device != queue.device() => {
                Queue::builder(queue.context()).device(device).build()?
            }
            _ => queue.clone(),
        };
        Ok(Self {
            queue,
            tracker,
            mapped: Mapped::NONE,
            claim,
            sharers: None,
            stand_in: None,
        })
    }

    /// The mapped bytes from `offset` on, or a copy of them that has the `alignment`.
    ///
    /// # Safety
    ///
    /// The driver has mapped `size` bytes there, and this is called once.
    #[inline]
    pub(crate) unsafe fn lend(
        &mut self,
        offset: usize,
        size: usize,
        alignment: usize,
    ) -> Result<NonNull<u8>> {
        let original = self.mapped.address.cast::<u8>().wrapping_add(offset);
        if let Some(start) =
            NonNull::new(original).filter(|_| original.addr().is_multiple_of(alignment))
        {
            return Ok(start);
        }
        let mut storage = zeroed_vec::<u8>(size.saturating_add(alignment))?;
        let padding = storage.as_ptr().addr().wrapping_neg() % alignment;
        let copy = NonNull::from(&mut storage[padding..][..size]);
        let _busy = Busy::begin();
        // SAFETY: both have `size` bytes, and the storage is new.
        unsafe { ptr::copy_nonoverlapping(original, copy.as_ptr().cast(), size) };
        self.stand_in = Some(StandIn {
            original,
            copy,
            _storage: storage,
        });
        Ok(copy.cast())
    }

    #[inline]
    pub(crate) fn unmap(mut self) -> Result<()> {
        self.unmap_once()
    }

    #[inline]
    fn unmap_once(&mut self) -> Result<()> {
        let (tracker, writes, mapped) = (
            self.tracker,
            self.claim.writes,
            mem::replace(&mut self.mapped, Mapped::NONE),
        );
        if mapped.address.is_null() {
            return Ok(());
        }
        let mut sharers = self.sharers.map(lock).transpose()?;
        if let Some(count) = sharers.as_deref_mut() {
            *count -= 1;
            if *count > 0 {
                return Ok(());
            }
        }
        if let Some(StandIn { original, copy, .. }) = self.stand_in.as_ref().filter(|_| writes) {
            let _busy = Busy::begin();
            // SAFETY: the bytes are still mapped for writing, and nothing borrows the copy any more.
            unsafe { ptr::copy_nonoverlapping(copy.as_ptr().cast(), *original, copy.len()) };
        }
        let unmapped = self.queue.submit(&Op::Unmap {
            tracker,
            writes,
            mapped,
        });
        tracker.give_up(&self.claim).and(unmapped)
    }
}

impl Drop for Mapping<'_> {
    #[inline]
    fn drop(&mut self) {
        log_failure(self.unmap_once());
    }
}
