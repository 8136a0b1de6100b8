//! Commands on shared virtual memory.

use super::buffer::{migration_flags, pattern_of, reach};
use super::plan::Plan;
use crate::safe::command::sink::Call;
use crate::safe::driver::{Quirk, has};
use crate::safe::resource::SvmSpan;

impl<'a> Plan<'a> {
    pub(super) fn fill_svm(&mut self, to: SvmSpan<'_>, value: &'a [u8]) {
        let at = |offset| to.start.wrapping_byte_add(offset);
        if let Some(pattern) =
            pattern_of(value).filter(|pattern| to.start.addr().is_multiple_of(pattern.len()))
        {
            for offset in (0..to.size).step_by(reach(pattern)) {
                let size = reach(pattern).min(to.size - offset);
                self.push(Call::FillSvm {
                    to: at(offset),
                    size,
                    pattern,
                });
            }
            return;
        }
        // Write the first value with several fills of aligned patterns, then double the filled part
        // with copies.
        let mut filled = 0;
        while filled < value.len().min(to.size) {
            let bits = (at(filled).addr().trailing_zeros()).min((value.len() - filled).ilog2());
            let size = 1 << bits.min(7);
            self.push(Call::FillSvm {
                to: at(filled),
                size,
                pattern: &value[filled..][..size],
            });
            filled += size;
        }
        while filled < to.size {
            self.push(Call::CopySvm(
                to.start,
                at(filled),
                filled.min(to.size - filled),
            ));
            filled *= 2;
        }
    }

    pub(super) fn copy_svm(&mut self, from: SvmSpan<'_>, to: SvmSpan<'_>) {
        let size = from.size.min(to.size);
        if size > 0 {
            self.push(Call::CopySvm(from.start, to.start, size));
        }
    }

    /// A migration is a hint, so it may be left out.
    pub(super) fn migrate_svm(&mut self, span: SvmSpan<'_>, to_host: bool) {
        if span.size > 0
            && has!(self.context.gate(), clEnqueueSVMMigrateMem)
            && !self.context.has(Quirk::CrashesMigrating)
        {
            self.push(Call::MigrateSvm(
                span.start,
                span.size,
                migration_flags(to_host),
            ));
        }
    }
}
