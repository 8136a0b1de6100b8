//! Sets of extensions.

use crate::safe::version::Version;

/// The extensions of a platform or a device, with their versions where the driver reports them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Extensions {
    /// Sorted by name, each name once.
    entries: Vec<(String, Option<Version>)>,
}

impl Extensions {
    /// Adds an extension, unless it is there or has no name.
    pub(crate) fn insert(&mut self, name: String, version: Option<Version>) {
        if let (Err(place), false) = (self.search(&name), name.is_empty()) {
            self.entries.insert(place, (name, version));
        }
    }

    /// Whether the set has exactly this name, such as `cl_khr_fp64`.
    pub fn contains(&self, name: &str) -> bool {
        self.search(name).is_ok()
    }

    /// The version of an extension, if it is present and the driver reports a version.
    pub fn version(&self, name: &str) -> Option<Version> {
        self.entries[self.search(name).ok()?].1
    }

    /// Each name and version, sorted by name.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, Option<Version>)> {
        self.entries
            .iter()
            .map(|(name, version)| (name.as_str(), *version))
    }

    #[inline(never)]
    fn search(&self, name: &str) -> Result<usize, usize> {
        (self.entries).binary_search_by(|entry| entry.0.as_str().cmp(name))
    }
}
