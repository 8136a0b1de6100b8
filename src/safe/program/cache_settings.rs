//! Where built programs are kept. `cache/` does the keeping.

use std::path::PathBuf;

/// A folder of built programs, so that later processes need not compile them again.
///
/// ```
/// use dyncl::{Program, ProgramCache};
///
/// # let queue = dyncl::Queue::auto()?;
/// // An app would choose a folder that lasts, such as one in the user's cache directory.
/// let folder = tempfile::tempdir()?;
/// let cache = ProgramCache::new(folder.path().join("kernels")).max_bytes(64 << 20);
/// let source = "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }";
/// let build = || Program::builder(queue.context()).source(source).cache(&cache).build();
///
/// assert!(!build()?.is_from_cache());
/// let again = build()?;
/// println!("compiler skipped: {}", again.is_from_cache());
/// assert_eq!(again.kernel_names()?, ["twice"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Nothing that goes wrong in the cache fails a build: the cause is logged, and the program is
/// built as if there were no cache. Any number of threads and processes may share the folder.
///
/// # When an entry is used
///
/// An entry is used only if all of these match: the source or SPIR-V module; its headers,
/// definitions, constants and options; the platform, the list of devices and the driver version;
/// and the environment variables that are known to affect drivers' compilers.
///
/// A program that may depend on anything else is built each time:
///
/// - It includes a file that [`header`](crate::ProgramBuilder::header) does not provide, or uses
///   `#import`, `#embed` or `__has_include`.
/// - It uses `__DATE__`, `__TIME__` or `__TIMESTAMP__`.
/// - It has a [`vendor_flag`](crate::ProgramBuilder::vendor_flag) that may name a file, which is any but
///   `-cl-…`, `-D…`, `-O…` and `-W…`.
///
/// The text is searched without expanding macros, so a name that `##` puts together is not seen.
///
/// # Trust
///
/// Drivers run a binary unchecked, so an entry is used only if its checksum and key are right. On
/// Unix the entry must also be private to the user, in a folder that the user owns and that nobody
/// else may write to. On Windows entries inherit the folder's access rights, which are not checked:
/// choose a folder under `%LOCALAPPDATA%`.
#[derive(Clone, Debug)]
pub struct ProgramCache {
    pub(super) folder: PathBuf,
    pub(super) max_bytes: u64,
}

impl ProgramCache {
    /// A cache of at most 256 MiB in `folder`, which is made when it is first needed.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            max_bytes: 256 << 20,
        }
    }

    /// Sets the limit on the size of all entries together. The least recently used entries are
    /// removed to stay within it. Other files in the folder are neither counted nor touched.
    #[must_use]
    pub fn max_bytes(mut self, limit: u64) -> Self {
        self.max_bytes = limit;
        self
    }
}
