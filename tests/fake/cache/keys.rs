//! What tells entries apart, and what is not cached at all.

use dyncl::raw::{CL_DEVICE_VENDOR, CL_DRIVER_VERSION};
use dyncl::{BuildFlag, Program, ProgramCache, Version};
use fake_driver::{Answer, Device, Platform, Script};
use test_harness::{Child, Outcome};

use super::{SOURCE, Scratch, context_of, files_in, hits};

#[test]
fn each_input_has_its_own_entry() {
    let (scratch, (_fake, context)) = (Scratch::new(), context_of(Script::default()));
    let plain = || scratch.builder(&context);
    let including = || plain().source("#include \"ab.h\"");
    // SAFETY: the fake driver takes source for IL.
    let il = |text: &str| unsafe {
        Program::builder(&context)
            .cache(&scratch.cache)
            .il(text.as_bytes())
    };
    let builders = [
        plain(),
        plain().source("// more"),
        plain().define("N", 1),
        plain().define("N", 2),
        plain().flag(BuildFlag::MadEnable),
        plain().language(Version::V1_2),
        plain().vendor_flag("-cl-nv-verbose"),
        plain().include_dir(scratch.root.path()),
        plain().header("a", "bc"),
        plain().header("ab", "c"),
        including().header("ab.h", "// one"),
        including().header("ab.h", "// two"),
        il(SOURCE),
        il(&format!("{SOURCE}    ")),
        il(SOURCE).specialize(0, 1_u32),
        il(SOURCE).specialize(0, 2_u32),
        il(SOURCE).specialize(1, 2_u32),
    ];
    for is_warm in [false, true] {
        for (index, builder) in builders.iter().enumerate() {
            assert_eq!(hits(builder.clone()), is_warm, "builder {index}");
        }
    }
}

#[test]
fn each_driver_and_device_has_its_own_entry() {
    let gpu = || Device::gpu("A");
    let scripts = [
        Script::devices([gpu()]),
        Script::devices([gpu().answer(CL_DRIVER_VERSION, Answer::text("updated"))]),
        Script::devices([gpu().answer(CL_DEVICE_VENDOR, Answer::text("Other"))]),
        Script::devices([gpu().extension("cl_acme_more")]),
        Script::devices([Device::gpu("B")]),
        Script::devices([gpu(), Device::gpu("B")]),
        Script::devices([Device::gpu("B"), gpu()]),
        Script::devices([gpu()]).with(|script| script.platforms[0].name.push('2')),
        Script::new([Platform::new("OpenCL 3.0 updated").devices([gpu()])]),
    ];
    let scratch = Scratch::new();
    for is_warm in [false, true] {
        for (index, script) in scripts.iter().enumerate() {
            assert_eq!(scratch.hits_on(script.clone()), is_warm, "script {index}");
        }
    }
}

#[test]
fn program_that_may_read_the_disk_is_not_stored() {
    let (scratch, (_fake, context)) = (Scratch::new(), context_of(Script::default()));
    let plain = || scratch.builder(&context);
    let including = |name: &str| plain().source(&format!("#include \"{name}\""));
    for builder in [
        including("a.h"),
        including("a.h").header("a.h", "#include <b.h>"),
        including("a.h")
            .header("a.h", "")
            .include_dir(scratch.root.path()),
        including("Cargo.toml").header("Cargo.toml", ""),
        plain().define("WHEN", "__TIME__"),
        plain().vendor_flag("-includea.h"),
    ] {
        assert!(!hits(builder));
        assert!(files_in(&scratch.folder).is_empty());
    }
}

#[test]
fn drivers_environment_is_part_of_the_key() -> Outcome {
    let mut scratch = Scratch::new();
    for (name, value, is_hit) in [
        ("UNRELATED", "1", false),
        ("POCL_DEBUG", "1", true),
        ("POCL_EXTRA_BUILD_FLAGS", "-DN=1", false),
        ("POCL_EXTRA_BUILD_FLAGS", "-DN=1", true),
        ("POCL_EXTRA_BUILD_FLAGS", "-DN=2", false),
        ("AMD_OCL_BUILD_OPTIONS_APPEND", "-include a.h", false),
        ("AMD_OCL_BUILD_OPTIONS_APPEND", "-include a.h", false),
    ] {
        let child = Child::new().env(name, value).env("FOLDER", &scratch.folder);
        child.run(|| {
            scratch.cache = ProgramCache::new(std::env::var("FOLDER")?);
            assert_eq!(scratch.hits(), is_hit, "{name}={value}");
            Ok(())
        })?;
    }
    Ok(())
}
