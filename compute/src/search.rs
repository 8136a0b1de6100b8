//! A search's range, and the pieces that it runs in.

use std::fmt;
use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use crate::error::{ErrorKind, Result, error};
use crate::run::MAX_PIECE;

/// A display's watchdog allows a launch a few seconds.
const PIECE_TIME: Duration = Duration::from_millis(100);
/// Pieces grow faster until they take this long, as much of a shorter one's time goes on starting it.
const SHORT_PIECE_TIME: Duration = Duration::from_millis(2);

/// It is told how many indices have been tried.
pub type Watcher<'a> = Box<dyn FnMut(u64) -> ControlFlow<()> + 'a>;

/// The indices that a `#[find]` tries, with a callback that receives its progress and can cancel
/// it. A plain range converts to a `Search`.
///
/// ```
/// use std::ops::ControlFlow;
///
/// use dyncl_compute::{ErrorKind, Place, Search};
///
/// #[dyncl_compute::device]
/// mod ops {
///     #[find]
///     pub fn root(#[at] n: u64, square: u128) -> bool {
///         u128::from(n).pow(2) >= square
///     }
/// }
///
/// let ops = ops::Kernels::new(&Place::auto())?;
/// assert_eq!(ops.root(0..1 << 40, 1_000_000)?, Some(1000));
/// let impatient = Search::new(0..1 << 40, |_tried| ControlFlow::Break(()));
/// assert_eq!(ops.root(impatient, u128::MAX).unwrap_err().kind(), ErrorKind::Cancelled);
/// # Ok::<(), dyncl_compute::Error>(())
/// ```
pub struct Search<'a, T> {
    range: Range<T>,
    watcher: Watcher<'a>,
}

impl<'a, T> Search<'a, T> {
    /// A search runs in pieces, about ten a second. After each piece without a match, it calls
    /// `watcher` with the total number of indices tried so far. If `watcher` returns `Break` while
    /// indices remain, the search fails with `Cancelled`.
    pub fn new(range: Range<T>, watcher: impl FnMut(u64) -> ControlFlow<()> + 'a) -> Self {
        let watcher = Box::new(watcher);
        Self { range, watcher }
    }
}

impl<T> From<Range<T>> for Search<'_, T> {
    fn from(range: Range<T>) -> Self {
        Self::new(range, |_| ControlFlow::Continue(()))
    }
}

impl<T: fmt::Debug> fmt::Debug for Search<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Search")
            .field(&self.range)
            .finish_non_exhaustive()
    }
}

/// The range, and the watcher.
pub fn open_search<'a, T>(search: impl Into<Search<'a, T>>) -> (Range<T>, Watcher<'a>) {
    let Search { range, watcher } = search.into();
    (range, watcher)
}

/// Tries pieces of `part` of `all` in order, of `least` indices or more. `piece` is given its first index and its
/// length, and returns how far into it the first match is.
///
/// With `narrows`, a piece may fail because of an index past a match. It is then tried in halves, so that
/// the outcome is that of a loop over the indices.
pub(crate) fn in_pieces(
    part: Range<u64>,
    all: Range<u64>,
    least: usize,
    narrows: bool,
    watcher: &mut Watcher<'_>,
    mut piece: impl FnMut(u64, usize) -> Result<Option<usize>>,
) -> Result<Option<u64>> {
    let (mut next, mut len) = (part.start, least);
    while next < part.end {
        len = (part.end - next).min(len as u64) as usize;
        let start = Instant::now();
        match piece(next, len) {
            Ok(Some(offset)) => return Ok(Some(next + offset as u64)),
            Ok(None) => next += len as u64,
            Err(error) if narrows && len > 1 && error.kind() == ErrorKind::FailedCheck => {
                len /= 2;
                continue;
            }
            Err(error) => return Err(error),
        }
        len = next_len(len, start.elapsed(), least);
        if watcher(next - all.start).is_break() && next < all.end {
            return Err(error!(
                Cancelled,
                "the search was cancelled, with no match below {next}"
            ));
        }
    }
    Ok(None)
}

/// It grows slowly enough that an early match does not wait for a long piece.
fn next_len(len: usize, took: Duration, least: usize) -> usize {
    let growth = SHORT_PIECE_TIME.div_duration_f64(took).clamp(4.0, 16.0);
    let factor = PIECE_TIME.div_duration_f64(took).min(growth);
    ((len as f64 * factor) as usize).clamp(least.min(len), MAX_PIECE)
}

#[cfg(test)]
mod tests {
    use super::{Duration, next_len};

    #[test]
    fn pieces_settle_at_a_tenth_of_a_second() {
        for nanoseconds in [0.5, 30.0, 20_000.0] {
            let took = |len| Duration::from_secs_f64(20e-6 + len as f64 * nanoseconds * 1e-9);
            let lens =
                std::iter::successors(Some(1024), |&len| Some(next_len(len, took(len), 1024)));
            let times = Vec::from_iter(lens.take(20).map(|len| took(len).as_millis()));
            assert!(
                times.iter().all(|&time| time <= 100) && times[19] >= 99,
                "{times:?}"
            );
        }
    }
}
