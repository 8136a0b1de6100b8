//! Keeping built programs on disk.

mod entry;
mod folder;
mod key;
mod outside;

use std::collections::BTreeMap;
use std::error::Error;

use self::entry::Entry;
pub(super) use self::entry::Report;
use self::folder::Folder;
use self::key::Key;
use super::{Parameter, Program, ProgramBuilder, ProgramCache};
use crate::safe::error::Result;

/// The version of the entries' format, which is also part of each key.
const VERSION: u64 = 1;

/// Why the cache was of no use. It is logged, and the build goes on.
type CacheFailure = Box<dyn Error>;

impl ProgramCache {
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
