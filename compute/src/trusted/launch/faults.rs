//! Where a series of launches reports its first failed check.

use dyncl::{ArgList, Buffer, Queue};

use crate::error::{Result, error};
use crate::trusted::ir::Site;

/// Two words, which hold 0 or a launch's number and a site. Launches take turns in which they read and
/// which they write, so that none reads what its own items write:
///
/// ```text
/// launch    0        1          2
/// word 0             writes     reads
/// word 1    writes   reads      writes
/// ```
///
/// A launch that reads a failure writes it on, and does nothing else.
#[derive(Default)]
pub(crate) struct Faults {
    /// They hold 0 unless a launch is unread.
    words: Option<Buffer<u32>>,
    /// The launches since the first unread one that can fail.
    unread: usize,
}

impl Faults {
    /// Whether the numbers are about to run out, so that the words must be read.
    pub fn is_full(&self) -> bool {
        self.unread >= 65_000
    }

    /// Adds a launch's last two arguments, and returns its number if it takes part.
    pub(super) fn pass<'a>(
        &'a mut self,
        queue: &Queue,
        can_fail: bool,
        list: &mut ArgList<'a>,
    ) -> Result<Option<usize>> {
        if !can_fail && self.unread == 0 {
            list.push(None::<&mut Buffer<u32>>).push(0_u32);
            return Ok(None);
        }
        let number = u16::try_from(self.unread);
        let number = number.map_err(|_| error!(InvalidInput, "too many launches are unread"))?;
        let words = match &mut self.words {
            Some(words) => words,
            none => none.insert(queue.zeros(2)?),
        };
        list.push(Some(words)).push(u32::from(number));
        Ok(Some(number.into()))
    }

    /// Notes that the launch of this number has been enqueued.
    pub(super) fn count(&mut self, number: Option<usize>) {
        self.unread += usize::from(number.is_some());
    }

    /// Waits for the unread launches, if there are any. Returns the number of the one that failed.
    pub fn read(&mut self, queue: &Queue) -> Result<Option<(usize, Site)>> {
        if std::mem::take(&mut self.unread) == 0 {
            return Ok(None);
        }
        let (mut found, words) = ([0; 2], self.words.take());
        words
            .iter()
            .try_for_each(|words| queue.read(words, &mut found))?;
        match found[0].max(found[1]) {
            0 => self.words = words,
            word => return Ok(Some(((word >> 16) as usize, word as Site))),
        }
        Ok(None)
    }
}
