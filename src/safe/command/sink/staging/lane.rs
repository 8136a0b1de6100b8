//! One thread's share of a staged transfer: it copies one chunk while the device transfers the other.

use std::iter::Enumerate;
use std::ops::Deref;
use std::ptr::{self, NonNull};
use std::slice::{Chunks, ChunksMut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::copy::copy_past_cache;
use crate::safe::Event;
use crate::safe::driver::HandleList;
use crate::safe::error::{Error, Result};
use crate::safe::object::{EventArgs, RawQueue, has_ended};

/// Up to this size, a read through a chunk is faster than the driver's own, even on one thread.
pub(super) const SMALL_READ: usize = 512 << 10;

/// The caller's side of a transfer, or of a piece of one.
pub(super) enum HostBytes<'a> {
    Source(&'a [u8]),
    Destination(&'a mut [u8]),
}

impl Deref for HostBytes<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Source(bytes) => bytes,
            Self::Destination(bytes) => bytes,
        }
    }
}

/// Enqueues, without blocking, the piece at an offset in the transfer, from or to pinned bytes.
pub(super) type PieceFn<'a> = dyn Fn(usize, NonNull<[u8]>, EventArgs<'_>) -> Result<()> + Sync + 'a;

/// What the lanes of one transfer share.
pub(super) struct Job<'a> {
    queue: &'a Arc<RawQueue>,
    chunk_size: usize,
    wait: HandleList<'a>,
    enqueue_piece: &'a PieceFn<'a>,
    progress: Mutex<Progress<'a>>,
}

struct Progress<'a> {
    pieces: Pieces<'a>,
    outcome: Outcome,
}

enum Pieces<'a> {
    Source(Enumerate<Chunks<'a, u8>>),
    Destination(Enumerate<ChunksMut<'a, u8>>),
}

pub(super) struct Outcome {
    /// The first failure, or else the event of a piece that is done, if there is one.
    pub(super) result: Result<Option<Event>>,
    /// A piece could not be proved to have ended.
    pub(super) chunks_in_use: bool,
}

impl<'a> Job<'a> {
    pub(super) fn new(
        queue: &'a Arc<RawQueue>,
        host: HostBytes<'a>,
        chunk_size: usize,
        wait: HandleList<'a>,
        enqueue_piece: &'a PieceFn<'a>,
    ) -> Self {
        let pieces = match host {
            HostBytes::Source(bytes) => Pieces::Source(bytes.chunks(chunk_size).enumerate()),
            HostBytes::Destination(bytes) => {
                Pieces::Destination(bytes.chunks_mut(chunk_size).enumerate())
            }
        };
        let outcome = Outcome {
            result: Ok(None),
            chunks_in_use: false,
        };
        Self {
            queue,
            chunk_size,
            wait,
            enqueue_piece,
            progress: Mutex::new(Progress { pieces, outcome }),
        }
    }

    pub(super) fn outcome(self) -> Outcome {
        let progress = self.progress.into_inner();
        progress.unwrap_or_else(PoisonError::into_inner).outcome
    }

    fn progress(&self) -> MutexGuard<'_, Progress<'a>> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The next piece and its offset, unless a piece has failed.
    fn claim(&self) -> Option<(usize, HostBytes<'a>)> {
        let mut progress = self.progress();
        progress.outcome.result.as_ref().ok()?;
        let (index, piece) = match &mut progress.pieces {
            Pieces::Source(rest) => rest.next().map(|(i, bytes)| (i, HostBytes::Source(bytes))),
            Pieces::Destination(rest) => rest
                .next()
                .map(|(i, bytes)| (i, HostBytes::Destination(bytes))),
        }?;
        Some((index * self.chunk_size, piece))
    }

    fn fail(&self, error: Error, chunks_in_use: bool) {
        let outcome = &mut self.progress().outcome;
        outcome.chunks_in_use |= chunks_in_use;
        if outcome.result.is_ok() {
            outcome.result = Err(error);
        }
    }

    fn succeed(&self, event: &Event) {
        if let Ok(first @ None) = &mut self.progress().outcome.result {
            *first = Some(event.clone());
        }
    }
}

pub(super) struct Lane<'j, 'a> {
    job: &'j Job<'a>,
    chunks: NonNull<u8>,
}

// SAFETY: the chunks are the lane's alone, and the job can be shared.
unsafe impl<'a> Send for Lane<'_, 'a> where Job<'a>: Sync {}

/// A piece that the driver has been given.
struct SentPiece<'a> {
    piece: HostBytes<'a>,
    chunk: NonNull<u8>,
    event: Event,
}

impl<'j, 'a> Lane<'j, 'a> {
    /// # Safety
    ///
    /// Two of the job's chunks begin at `chunks`. They are the lane's alone while it runs, and until
    /// the queue has finished if it panics or the job's outcome says that they are in use.
    pub(super) unsafe fn new(job: &'j Job<'a>, chunks: NonNull<u8>) -> Self {
        Self { job, chunks }
    }

    /// Transfers pieces until none is left or one has failed, and waits for its own.
    pub(super) fn run(self) {
        let mut previous = None;
        for offset in [0, self.job.chunk_size].into_iter().cycle() {
            // SAFETY: it is one of the two chunks, and not that of the only piece in flight.
            let next = unsafe { self.send(self.chunks.add(offset)) };
            if let Some(sent) = previous {
                self.finish(sent);
            }
            previous = next;
            if previous.is_none() {
                break;
            }
        }
    }

    /// # Safety
    ///
    /// `chunk` is one of the lane's, and idle.
    unsafe fn send(&self, chunk: NonNull<u8>) -> Option<SentPiece<'a>> {
        let (job, (offset, piece)) = (self.job, self.job.claim()?);
        if let HostBytes::Source(bytes) = piece {
            // SAFETY: a piece fits a chunk, and the caller's memory is never a chunk.
            unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), chunk.as_ptr(), bytes.len()) };
        }
        let (wait, pinned) = (job.wait, NonNull::slice_from_raw_parts(chunk, piece.len()));
        let mut taken = false;
        let sent = job.queue.take_event(|event| {
            (job.enqueue_piece)(offset, pinned, EventArgs { wait, event })
                .inspect(|()| taken = true)
        });
        let event = sent.map_err(|error| job.fail(error, taken)).ok()?;
        let event = Event::of_command(job.queue, event, 0);
        // The device is to start now, while this thread turns to its other chunk.
        event.flush().map_err(|error| job.fail(error, true)).ok()?;
        Some(SentPiece {
            piece,
            chunk,
            event,
        })
    }

    fn finish(&self, sent: SentPiece<'_>) {
        let waited = sent.event.wait_flushed();
        let ended = has_ended(&waited);
        if let Err(error) = waited {
            return self.job.fail(error, !ended);
        }
        if let HostBytes::Destination(bytes) = sent.piece {
            let chunk = sent.chunk.as_ptr();
            // The result of a small read is best left in the cache.
            let copy = match bytes.len() > SMALL_READ {
                true => copy_past_cache,
                false => ptr::copy_nonoverlapping,
            };
            // SAFETY: the driver has put that many bytes in the chunk, and is done with it.
            unsafe { copy(chunk, bytes.as_mut_ptr(), bytes.len()) };
        }
        self.job.succeed(&sent.event);
    }
}
