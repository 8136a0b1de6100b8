//! Maps that own their buffer, and do not block.

use std::ops::{Deref, DerefMut};
use std::{fmt, mem};

use bytemuck::Pod;

use super::access::{DeviceAccess, ReadWrite};
use super::{Buffer, Map, MapMut};
use crate::safe::command::{MapKind, MapSource};
use crate::safe::driver::Quirk;
use crate::safe::error::{ErrorWith, Result, log_failure};
use crate::safe::queue::Mapping;
use crate::safe::{Enqueue, Event};

impl Enqueue<'_> {
    /// Enqueues a map of a buffer for reading and writing. The result owns the buffer, so it can be
    /// stored, or sent to another thread. On failure, the error holds the buffer. On Intel's CPU
    /// runtime, this call blocks until the map is complete.
    ///
    /// ```
    /// # let queue = dyncl::Queue::auto()?;
    /// let frame = queue.buffer().host_visible().zeros::<u8>(640 * 480)?;
    /// let pending = queue.enqueue().map(frame)?;
    /// let decoder = std::thread::spawn(move || -> dyncl::Result<_> {
    ///     let mut pixels = pending.wait()?;
    ///     pixels.fill(128);
    ///     Ok(pixels.unmap()?)
    /// });
    /// let frame = decoder.join().unwrap()?;
    /// assert_eq!(queue.download(frame.slice(..2)?)?, [128, 128]);
    /// # Ok::<(), dyncl::Error>(())
    /// ```
    pub fn map<T: Pod, D: DeviceAccess>(
        self,
        buffer: Buffer<T, D>,
    ) -> Result<PendingMap<T, D>, ErrorWith<Buffer<T, D>>> {
        let mut mapping = None;
        let event = self.run(|request| {
            let source = MapSource::Bytes(buffer.span());
            let (started, event) =
                Mapping::start(self.queue, source, MapKind::WriteLater, request)?;
            // SAFETY: it borrows only the tracker, which is on the heap for as long as the buffer lives.
            // Whatever holds both drops the mapping first.
            mapping = started
                .map(|it| Box::new(unsafe { mem::transmute::<Mapping<'_>, Mapping<'static>>(it) }));
            Ok(event)
        });
        match event {
            Ok(event) => Ok(PendingMap {
                started: Started { mapping, event },
                buffer,
            }),
            Err(error) => {
                drop(mapping);
                Err(ErrorWith::new(error, Some(buffer)))
            }
        }
    }
}

/// A map that may not be complete yet, from [`Enqueue::map`]. Dropping it enqueues the unmap. On
/// rusticl, the drop first waits for the map.
#[must_use = "wait for the map to get the elements"]
pub struct PendingMap<T, D = ReadWrite> {
    /// Dropped before the buffer.
    started: Started,
    buffer: Buffer<T, D>,
}

struct Started {
    /// Boxed, so that its borrow does not outlast a call that drops both it and the buffer.
    mapping: Option<Box<Mapping<'static>>>,
    event: Event,
}

impl Drop for Started {
    #[inline]
    fn drop(&mut self) {
        if self.mapping.is_some() && self.event.context().has(Quirk::RefusesEarlyUnmaps) {
            log_failure(self.event.wait());
        }
    }
}

// SAFETY: it lends nothing yet, and any thread may unmap.
unsafe impl<T: Send, D> Send for PendingMap<T, D> {}
// SAFETY: a shared one gives only its event.
unsafe impl<T: Sync, D> Sync for PendingMap<T, D> {}

impl<T: Pod, D: DeviceAccess> PendingMap<T, D> {
    /// The map's event. Once that has been awaited, [`wait`](Self::wait) does not block.
    pub fn event(&self) -> &Event {
        &self.started.event
    }

    /// Blocks until the map is complete. On failure, the error holds the buffer.
    pub fn wait(mut self) -> Result<OwnedMap<T, D>, ErrorWith<Buffer<T, D>>> {
        let (mapping, size) = (
            self.started.mapping.take().map(|it| *it),
            self.buffer.span().size,
        );
        let lent = self.started.event.wait().and_then(|()| {
            mapping.iter().try_for_each(Mapping::check_contents)?;
            // SAFETY: it is the mapping of the whole buffer, and has ended.
            unsafe { Map::lend(mapping, size) }
        });
        match lent {
            Ok(map) => Ok(OwnedMap {
                map: Box::new(MapMut(map)),
                buffer: self.buffer,
            }),
            Err(error) => Err(ErrorWith::new(error, Some(self.buffer))),
        }
    }
}

/// A buffer's elements as a mutable slice, from [`PendingMap::wait`]. Dropping it drops the buffer.
pub struct OwnedMap<T: 'static, D = ReadWrite> {
    /// Dropped before the buffer, and boxed as in [`Started`].
    map: Box<MapMut<'static, T>>,
    buffer: Buffer<T, D>,
}

impl<T: Pod, D: DeviceAccess> OwnedMap<T, D> {
    /// Enqueues the unmap, and returns the buffer. On failure, the error holds the buffer.
    pub fn unmap(self) -> Result<Buffer<T, D>, ErrorWith<Buffer<T, D>>> {
        match self.map.unmap() {
            Ok(()) => Ok(self.buffer),
            Err(error) => Err(ErrorWith::new(error, Some(self.buffer))),
        }
    }
}

impl<T, D> Deref for OwnedMap<T, D> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.map
    }
}

impl<T, D> DerefMut for OwnedMap<T, D> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.map
    }
}

impl<T: fmt::Debug, D> fmt::Debug for OwnedMap<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.map.fmt(f)
    }
}

impl<T, D> fmt::Debug for PendingMap<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PendingMap")
            .field("buffer", &self.buffer)
            .field("event", &self.started.event)
            .finish()
    }
}
