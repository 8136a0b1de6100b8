//! The program cache, on scripted drivers.
#![cfg(feature = "cache")]

mod damage;
mod folder;
mod keys;

use std::fs;
use std::path::{Path, PathBuf};

use dyncl::raw::CL_OUT_OF_RESOURCES;
use dyncl::{Buffer, Context, Program, ProgramBuilder, ProgramCache};
use fake_driver::{Device, Fake, Script};
use tempfile::TempDir;

const SOURCE: &str = "kernel void scale(float a, global float *x) {}";

/// A cache whose folder does not exist yet.
struct Scratch {
    root: TempDir,
    folder: PathBuf,
    cache: ProgramCache,
}

impl Scratch {
    fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("app/kernels");
        let cache = ProgramCache::new(&folder);
        Self {
            root,
            folder,
            cache,
        }
    }

    fn builder(&self, context: &Context) -> ProgramBuilder {
        Program::builder(context).source(SOURCE).cache(&self.cache)
    }

    /// Builds on a new driver, and tells whether that was a hit.
    fn hits_on(&self, script: Script) -> bool {
        let (fake, context) = context_of(script);
        let hit = hits(self.builder(&context));
        let calls =
            ["clCreateProgramWithBinary", "clCreateProgramWithSource"].map(|f| fake.calls(f));
        assert_eq!(calls, if hit { [1, 0] } else { [0, 1] });
        drop(context);
        fake.assert_clean();
        hit
    }

    fn hits(&self) -> bool {
        self.hits_on(Script::default())
    }

    fn only_entry(&self) -> PathBuf {
        let [entry] = files_in(&self.folder).try_into().unwrap();
        entry
    }
}

fn context_of(script: Script) -> (Fake, Context) {
    let fake = Fake::new(script);
    let library = fake_driver::library!(&fake).unwrap();
    let devices = library.platforms().unwrap()[0].devices().unwrap();
    (fake, Context::with_devices(&devices).unwrap())
}

fn hits(builder: ProgramBuilder) -> bool {
    let program = builder.build().unwrap();
    program.kernel("scale").unwrap();
    program.is_from_cache()
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(folder).into_iter().flatten();
    files.map(|file| file.unwrap().path()).collect()
}

#[test]
fn second_build_skips_the_compiler() {
    let two_devices = Script::devices([Device::gpu("A"), Device::cpu("B")]);
    for script in [Script::default(), Script::version("1.1"), two_devices] {
        let scratch = Scratch::new();
        assert!(!scratch.hits_on(script.clone()));
        assert!(scratch.hits_on(script));
    }
}

dyncl::kernels! {
    struct Right { fn scale(a: f32, x: &mut Buffer<f32>); }
}
dyncl::kernels! {
    struct Wrong { fn scale(a: f32, x: &mut Buffer<i32>); }
}

#[test]
fn checks_names_and_warnings_survive_a_hit() {
    let (fake, context) = context_of(Script::default());
    fake.change(|script| {
        script.compiler.loses_arg_info_in_binaries = true;
        script.compiler.log = b"warning: unused".into();
    });
    let scratch = Scratch::new();
    let first = scratch.builder(&context).build().unwrap();
    fake.change(|script| script.compiler.log.clear());
    let second = scratch.builder(&context).build().unwrap();
    assert!(second.is_from_cache());
    assert_eq!(second.build_logs()[0].text, "warning: unused");
    assert_eq!(second.kernel_names().unwrap(), ["scale"]);
    assert_eq!(
        Right::new(&second).unwrap().scale.parameters(),
        Right::new(&first).unwrap().scale.parameters()
    );
    let error = Wrong::new(&second).unwrap_err().to_string();
    assert!(error.contains("global float*"), "{error}");
}

#[test]
fn kernels_are_listed_on_opencl_1_1() {
    let (fake, context) = context_of(Script::version("1.1"));
    let scratch = Scratch::new();
    for _ in 0..2 {
        let builder = scratch.builder(&context).source("kernel void other() {}");
        assert_eq!(
            builder.build().unwrap().kernel_names().unwrap(),
            ["scale", "other"]
        );
    }
    drop(context);
    fake.assert_clean();
}

#[test]
fn failed_build_is_reported_and_not_stored() {
    let (_fake, context) = context_of(Script::default());
    let scratch = Scratch::new();
    let error = scratch
        .builder(&context)
        .source("#error no")
        .build()
        .unwrap_err();
    assert_eq!(error.kind(), dyncl::ErrorKind::Build);
    assert_eq!(files_in(&scratch.folder), [""; 0].map(PathBuf::from));
}

#[test]
fn driver_that_fails_a_call_for_the_cache_does_not_fail_the_build() {
    let scratch = Scratch::new();
    for (function, is_warm) in [
        ("clGetPlatformInfo", false),
        ("clGetProgramInfo", false),
        ("clCreateKernel", false),
        ("clCreateProgramWithBinary", true),
        ("clBuildProgram", true),
    ] {
        if is_warm {
            scratch.hits();
        }
        let (fake, context) = context_of(Script::default());
        fake.fail_next(function, CL_OUT_OF_RESOURCES);
        assert!(!hits(scratch.builder(&context)), "{function}");
        assert_eq!(fake.clear_faults(), 0, "{function} was never called");
        assert_eq!(files_in(&scratch.folder).len(), usize::from(is_warm));
        drop(context);
        fake.assert_clean();
    }
}
