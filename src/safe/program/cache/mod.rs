//! Keeping built programs on disk.

mod entry;
mod folder;
mod key;
mod outside;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;

use self::entry::Entry;
pub(super) use self::entry::Report;
use self::folder::Folder;
use self::key::Key;
use super::{Parameter, Program, ProgramBuilder};
use crate::safe::error::Result;

/// Why the cache was of no use. It is logged, and the build goes on.
type CacheFailure = Box<dyn Error>;

/// A folder of built programs, which spares later processes the compiler.
///
/// ```no_run
/// use dyncl::{Program, ProgramCache};
///
/// # fn run(context: &dyncl::Context, source: &str) -> dyncl::Result<()> {
/// let cache = ProgramCache::new("/home/me/.cache/my-app/kernels").max_bytes(64 << 20);
/// let program = Program::builder(context).source(source).cache(&cache).build()?;
/// println!("compiler skipped: {}", program.is_from_cache());
/// # Ok(()) }
/// ```
///
/// Nothing that goes wrong in the cache fails a build: the cause is logged, and the program is
/// built as without it. Any number of threads and processes may share the folder.
///
/// # When an entry is used
///
/// An entry is for one source or SPIR-V module, with its headers, definitions, constants and
/// options, on one platform, list of devices and driver version, and for the values of the
/// environment variables that are known to steer drivers' compilers.
///
/// A program that may depend on anything else is built each time:
///
/// - It includes a file that [`header`](ProgramBuilder::header) does not provide, or uses
///   `#import`, `#embed` or `__has_include`.
/// - It uses `__DATE__`, `__TIME__` or `__TIMESTAMP__`.
/// - It has a [`vendor_flag`](ProgramBuilder::vendor_flag) that may name a file, which is any but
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
    folder: PathBuf,
    max_bytes: u64,
}

impl ProgramCache {
    /// A cache of at most 256 MiB in `folder`, which is made when it is first needed.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            max_bytes: 256 << 20,
        }
    }

    /// Sets the limit on the size of all entries together. To keep to it, those that have gone
    /// unused the longest are removed. Other files in the folder are neither counted nor touched.
    #[must_use]
    pub fn max_bytes(mut self, limit: u64) -> Self {
        self.max_bytes = limit;
        self
    }

    pub(super) fn build(&self, builder: &ProgramBuilder) -> Result<Program> {
        let key = match Key::of(builder) {
            Ok(key) => key,
            Err(cause) => {
                log::info!("the program is not cached: {cause}");
                return builder.build_afresh();
            }
        };
        let warn =
            |what, cause: CacheFailure| log::warn!("cache {:?}: {what}: {cause}", self.folder);
        let folder = match Folder::open(&self.folder, self.max_bytes) {
            Ok(folder) => folder,
            Err(cause) => {
                warn("not used", cause.into());
                return builder.build_afresh();
            }
        };
        match load(&folder, &key, builder) {
            Ok(Some(program)) => return Ok(program),
            Ok(None) => {}
            Err(cause) => warn("an entry is passed over", cause),
        }
        let program = builder.build_afresh()?;
        if let Err(cause) = store(&folder, &key, &program) {
            warn("the program is not stored", cause);
        }
        Ok(program)
    }
}

fn load(
    folder: &Folder,
    key: &Key,
    builder: &ProgramBuilder,
) -> Result<Option<Program>, CacheFailure> {
    let Some(bytes) = folder.read(key)? else {
        return Ok(None);
    };
    let Entry { binaries, report } = Entry::parse(&bytes, key)?;
    // SAFETY: the checksum shows that these are the bytes that `store` got from the driver, the key
    // that it was this driver for these devices, and the file's rights that only the user wrote it.
    let mut from_binaries = unsafe { Program::builder(&builder.context).binaries(binaries) };
    from_binaries.options = builder.options.clone();
    from_binaries.binaries_are_from_source = builder.il.is_none();
    let program = from_binaries.build()?;
    program.0.cached.get_or_init(|| report);
    Ok(Some(program))
}

fn store(folder: &Folder, key: &Key, program: &Program) -> Result<(), CacheFailure> {
    let binaries = program.binaries()?;
    if binaries.iter().any(Vec::is_empty) {
        return Err("the driver gives no binary".into());
    }
    let mut parameters = BTreeMap::new();
    for name in program.kernel_names()? {
        if let Some(known) = program.kernel(&name)?.parameters() {
            parameters.insert(name, known.to_vec());
        }
    }
    let logs = program.build_logs();
    let report = Report { logs, parameters };
    Ok(folder.write(key, &Entry { binaries, report }.to_bytes(key))?)
}

impl ProgramBuilder {
    /// Has [`build`](ProgramBuilder::build) take the program from `cache`, or else put it there.
    pub fn cache(mut self, cache: &ProgramCache) -> Self {
        self.cache = Some(cache.clone());
        self
    }
}

impl Program {
    /// Whether the program came from a [`ProgramCache`].
    ///
    /// If so, [`build_logs`](Program::build_logs) and the kernels' parameters are those of the
    /// first build, while [`source`](Program::source) and [`build_info`](Program::build_info) are
    /// the driver's answers for a binary.
    pub fn is_from_cache(&self) -> bool {
        self.0.cached.get().is_some()
    }

    /// A kernel's parameters at the first build. Some drivers lose them in a binary.
    pub(crate) fn cached_parameters(&self, kernel: &str, count: u32) -> Option<Vec<Parameter>> {
        let parameters = self.0.cached.get()?.parameters.get(kernel)?;
        (parameters.len() == count as usize).then(|| parameters.clone())
    }
}
