//! Proving that indices are in range, so that they need not be forced there.

mod hoist;
pub(crate) mod ranges;

use super::check::Checked;

/// A checked kernel, each of whose `is_in_range` is true.
pub(super) struct Proved(pub Checked);

pub(super) fn prove(mut checked: Checked) -> Proved {
    ranges::mark_indices(&mut checked.kernel);
    hoist::split_loops(&mut checked.kernel);
    Proved(checked)
}
