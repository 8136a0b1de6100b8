//! Proving that indices are in range, so that they need not be forced there, and placing barriers.

pub(crate) mod barriers;
mod hoist;
pub(crate) mod ranges;

use super::check::Checked;

/// A checked kernel, each of whose `is_in_range` is true, and whose lanes do not race.
pub(super) struct Proved(pub Checked, pub barriers::Shared);

pub(super) fn prove(mut checked: Checked, shares_all: bool) -> Proved {
    ranges::mark_indices(&mut checked.kernel);
    hoist::split_loops(&mut checked.kernel);
    let shared = match checked.kernel.group {
        Some(_) => barriers::place(&mut checked.kernel, shares_all),
        None => barriers::Shared::default(),
    };
    Proved(checked, shared)
}
