//! The device's half of a staged transfer. The calling thread makes every call into the driver.
//!
//! The chunks form a ring, in which the device works on some pieces while the host copies others.

use std::collections::VecDeque;
use std::sync::Arc;

use super::copying::Copying;
use super::pieces::Pieces;
use super::stalls::Stopwatch;
use crate::safe::Event;
use crate::safe::command::Direction;
use crate::safe::driver::HandleList;
use crate::safe::error::Result;
use crate::safe::object::{EventArgs, RawQueue};

pub(super) struct Pipeline<'a> {
    pub(super) queue: &'a Arc<RawQueue>,
    /// The whole transfer's wait list, which each piece gets.
    pub(super) wait: HandleList<'a>,
    pub(super) pieces: Pieces,
    pub(super) chunks: usize,
    pub(super) copying: Copying,
    /// The events of the pieces that have been enqueued, but not yet waited for.
    pub(super) in_flight: VecDeque<Event>,
    pub(super) stopwatch: Option<&'a mut Stopwatch>,
}

impl Pipeline<'_> {
    /// Transfers all pieces, and returns the last one's event. After an error, some pieces may
    /// still be in flight.
    ///
    /// # Safety
    ///
    /// The whole transfer is sound to enqueue, and the ring stays valid while any piece may be in
    /// flight.
    pub(super) unsafe fn run(mut self) -> Result<Option<Event>> {
        let (count, chunks, mut last) = (self.pieces.count, self.chunks, None);
        // SAFETY: a piece is sent to the driver only once the host is done with its chunk, and is
        // opened to the host only once the driver is.
        unsafe {
            if self.pieces.whole.direction == Direction::Write {
                self.copying.open(chunks);
                for piece in 0..count {
                    self.finish_copy(piece);
                    self.send(piece)?;
                    // Keep at most half of the ring in flight, so that the host can fill the rest.
                    while self.in_flight.len() > chunks / 2
                        && piece + 1 - self.in_flight.len() + chunks < count
                    {
                        self.wait_for_oldest()?;
                        self.copying.open(piece + 1 - self.in_flight.len() + chunks);
                    }
                }
                while !self.in_flight.is_empty() {
                    last = self.wait_for_oldest()?;
                }
                return Ok(last);
            }
            let mut sent = 0;
            for piece in 0..count {
                // Keep half of the ring in flight, or more if the host has already emptied those
                // chunks.
                while sent < count.min(piece + chunks) {
                    match sent.checked_sub(chunks) {
                        Some(before) if sent < piece + chunks.div_ceil(2) => {
                            self.finish_copy(before)
                        }
                        Some(before) if !self.copying.is_copied(before) => break,
                        _ => {}
                    }
                    self.send(sent)?;
                    if sent == 0 {
                        self.copying.call_helpers();
                    }
                    sent += 1;
                }
                last = self.wait_for_oldest()?;
                self.copying.open(piece + 1);
            }
        }
        (count.saturating_sub(chunks)..count).for_each(|piece| self.finish_copy(piece));
        Ok(last)
    }

    /// # Safety
    ///
    /// Nothing else uses the piece's chunk until the piece has been waited for.
    unsafe fn send(&mut self, piece: usize) -> Result<()> {
        let (call, wait) = (
            self.pieces.call(piece, self.copying.chunk(piece)),
            self.wait,
        );
        self.time(Stopwatch::end_host_step);
        // SAFETY: the piece lies within the whole transfer, and the rest is the caller's promise.
        let event = (self.queue)
            .take_event(|event| unsafe { call.enqueue(self.queue, EventArgs { wait, event }) })?;
        self.in_flight
            .push_back(Event::of_command(self.queue, event, 0));
        self.queue.flush()?;
        self.time(Stopwatch::end_driver_step);
        Ok(())
    }

    fn finish_copy(&mut self, piece: usize) {
        self.copying.finish(piece);
        self.time(Stopwatch::end_host_step);
    }

    fn wait_for_oldest(&mut self) -> Result<Option<Event>> {
        let oldest = self.in_flight.pop_front();
        self.time(Stopwatch::end_host_step);
        oldest.as_ref().map_or(Ok(()), Event::wait_flushed)?;
        self.time(Stopwatch::end_driver_step);
        Ok(oldest)
    }

    fn time(&mut self, end_step: fn(&mut Stopwatch)) {
        if let Some(stopwatch) = &mut self.stopwatch {
            end_step(stopwatch);
        }
    }
}
