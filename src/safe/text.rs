//! Searches in text. The standard library inlines a large searcher at each use, which slows the crate's build.

/// `text.contains(part)`.
#[inline(never)]
pub(crate) fn mentions(text: &str, part: &str) -> bool {
    text.contains(part)
}
