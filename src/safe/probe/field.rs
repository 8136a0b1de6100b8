//! A driver's text, as a child may send it.

/// The most bytes in a field. The rest is cut off.
pub(super) const MAX_FIELD: usize = 4096;

/// The text as it arrives in the parent.
pub(super) fn plain(text: &str) -> String {
    let fitting = text
        .char_indices()
        .take_while(|(at, c)| at + c.len_utf8() <= MAX_FIELD);
    fitting
        .map(|(_, c)| if c.is_control() { ' ' } else { c })
        .collect()
}
