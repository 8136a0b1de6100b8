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
        let Some((folder, key)) = self.open(builder) else {
            return builder.build_afresh();
        };
        match load(&folder, &key, builder) {
            Ok(Some(program)) => return Ok(program),
            Ok(None) => {}
            Err(cause) => self.warn("an entry is passed over", cause),
        }
        let program = builder.build_afresh()?;
        if let Err(cause) = store(&folder, &key, &program) {
            self.warn("the program is not stored", cause);
        }
        Ok(program)
    }

    /// What `run` returns, which depends only on the program of `builder`. It is kept as an entry's one
    /// binary, so that no later process builds that program.
    pub(super) fn output(
        &self,
        builder: &ProgramBuilder,
        run: &dyn Fn() -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let Some((folder, key)) = self.open(builder) else {
            return run();
        };
        let key = key.of_output();
        match read(&folder, &key).map(|entry| entry?.binaries.pop()) {
            Ok(Some(output)) => return Ok(output),
            Ok(None) => {}
            Err(cause) => self.warn("an entry is passed over", cause),
        }
        let output = run()?;
        let (binaries, report) = (vec![output.clone()], Report::default());
        if let Err(cause) = folder.write(&key, &Entry { binaries, report }.to_bytes(&key)) {
            self.warn(
                "the layouts of the program's types are not stored",
                cause.into(),
            );
        }
        Ok(output)
    }

    fn open(&self, builder: &ProgramBuilder) -> Option<(Folder<'_>, Key)> {
        let key =
            Key::of(builder).map_err(|cause| log::info!("the program is not cached: {cause}"));
        let key = key.ok()?;
        let folder = Folder::open(&self.folder, self.max_bytes);
        let folder = folder.map_err(|cause| self.warn("not used", cause.into()));
        Some((folder.ok()?, key))
    }

    fn warn(&self, what: &str, cause: CacheFailure) {
        log::warn!("cache {:?}: {what}: {cause}", self.folder);
    }
}

fn read(folder: &Folder, key: &Key) -> Result<Option<Entry>, CacheFailure> {
    let entry = folder.read(key)?.map(|bytes| Entry::parse(&bytes, key));
    Ok(entry.transpose()?)
}

fn load(
    folder: &Folder,
    key: &Key,
    builder: &ProgramBuilder,
) -> Result<Option<Program>, CacheFailure> {
    let Some(Entry { binaries, report }) = read(folder, key)? else {
        return Ok(None);
    };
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
        let kernel = program.instance(&name)?;
        if let Some(known) = kernel.parameters() {
            parameters.insert(kernel.function_name()?, known.to_vec());
        }
    }
    let logs = program.build_logs();
    let report = Report { logs, parameters };
    Ok(folder.write(key, &Entry { binaries, report }.to_bytes(key))?)
}

impl ProgramBuilder {
    /// Makes [`build`](ProgramBuilder::build) load the program from `cache`, or build it and store
    /// it there.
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

    /// A kernel's parameters at the first build, by the driver's name for it. Some drivers lose them in a binary.
    pub(crate) fn cached_parameters(&self, kernel: &str, count: u32) -> Option<Vec<Parameter>> {
        let parameters = self.0.cached.get()?.parameters.get(kernel)?;
        (parameters.len() == count as usize).then(|| parameters.clone())
    }
}
