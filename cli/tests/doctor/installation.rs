//! Loaders, `.icd` files and libraries that are missing or wrong.

use std::fs;
use std::process::Command;

use fake_driver::Script;
use test_harness::{Outcome, cases};

use crate::rig::*;

cases![
    no_loader,
    no_icd_files,
    icd_names_a_missing_library,
    icd_names_a_library_of_the_wrong_architecture,
    icd_names_a_library_with_a_missing_dependency,
    icd_names_no_library_at_all,
    nvidia_library_without_its_icd,
    no_platform_and_no_device_are_told_apart,
    rusticl_not_enabled,
    single_icd_file_or_library_is_examined_too,
    driver_in_a_variable_that_the_loader_ignores,
    two_drivers_that_need_two_versions_of_one_library,
];

fn no_loader() -> Outcome {
    let machine = Machine::new([])?;
    // These stand before the system's loader in the library search.
    machine.write("libOpenCL.so.1", "");
    machine.write("libOpenCL.so", "");
    let said = consult(
        machine.doctor().env("LD_LIBRARY_PATH", machine.0.vendors()),
        false,
    );
    said.finds("no-loader", &["libOpenCL.so.1", "-> install an ICD loader"]);
    assert_eq!(said.codes(), ["no-loader", "no-icd-files"]);
    Ok(())
}

fn no_icd_files() -> Outcome {
    let machine = Machine::new([])?;
    let said = consult(&mut machine.doctor(), false);
    said.finds(
        "no-icd-files",
        &[machine.0.vendors().to_str().unwrap(), "-> install"],
    );
    assert_eq!(said.codes(), ["no-icd-files"]);

    let mut doctor = machine.doctor();
    doctor
        .env_remove("OCL_ICD_VENDORS")
        .env("OPENCL_VENDOR_PATH", machine.path("absent"));
    consult(&mut doctor, false).finds("no-icd-files", &["no .icd file in", "absent"]);
    Ok(())
}

fn icd_names_a_missing_library() -> Outcome {
    let machine = Machine::new([sound("Good")])?;
    machine.write("path.icd", "/nonexistent (old)/libgone.so\n");
    machine.write("bare.icd", "libgone-too.so.1");
    machine.write(
        "crlf.icd",
        format!("{}\r\n", machine.0.library(0).display()),
    );
    let said = consult(&mut machine.doctor(), true);
    said.finds("missing-library", &["path.icd", "libgone.so", "not found"]);
    said.finds(
        "missing-library",
        &["bare.icd", "libgone-too.so.1", "not found"],
    );
    said.finds("missing-library", &["crlf.icd", "carriage return"]);
    assert_eq!(said.codes(), ["missing-library"; 3]);
    Ok(())
}

fn icd_names_a_library_of_the_wrong_architecture() -> Outcome {
    const CLASS: usize = 4;
    const MACHINE: usize = 18;
    const RISC_V: u8 = 243;

    let machine = Machine::new([sound("Good")])?;
    let mut other_width = fs::read(machine.0.library(0))?;
    let mut other_processor = other_width.clone();
    other_width[CLASS] ^= 3;
    other_processor[MACHINE] = RISC_V;
    machine.write("libwidth.so", other_width);
    machine.write("width.icd", machine.path("libwidth.so").to_str().unwrap());
    machine.write("libprocessor.so", other_processor);
    machine.write("processor.icd", "libprocessor.so\n");

    let said = consult(
        machine.doctor().env("LD_LIBRARY_PATH", machine.0.vendors()),
        true,
    );
    said.finds(
        "wrong-architecture",
        &["width.icd", &format!("built for {}-bit", 96 - usize::BITS)],
    );
    said.finds(
        "wrong-architecture",
        &["processor.icd", "RISC-V, while this program is"],
    );
    Ok(())
}

fn icd_names_a_library_with_a_missing_dependency() -> Outcome {
    let machine = Machine::new([])?;
    let mut image = fs::read(Machine::new([sound("Needy")])?.0.library(0))?;
    let needed = image
        .windows(10)
        .position(|name| name == b"libc.so.6\0")
        .unwrap();
    image[needed + 3] = b'Z';
    machine.write("libneedy.so", image);
    machine.write("needy.icd", machine.path("libneedy.so").to_str().unwrap());
    let said = consult(&mut machine.doctor(), false);
    said.finds(
        "missing-dependency",
        &["needy.icd", "needs libZ.so.6, which is not found"],
    );
    Ok(())
}

fn icd_names_no_library_at_all() -> Outcome {
    let machine = Machine::new([sound("Good")])?;
    machine.write("empty.icd", "");
    machine.write("text.icd", machine.path("fake0.json").to_str().unwrap());
    let said = consult(&mut machine.doctor(), true);
    said.finds("bad-icd", &["empty.icd", "empty"]);
    said.finds("bad-library", &["text.icd", "invalid ELF header"]);

    // The loader waits for good when it opens this.
    assert!(
        Command::new("mkfifo")
            .arg(machine.path("pipe.icd"))
            .status()?
            .success()
    );
    let said = consult(machine.doctor().args(["--timeout", "3"]), false);
    said.finds("bad-icd", &["pipe.icd", "not a regular file"]);
    Ok(())
}

fn nvidia_library_without_its_icd() -> Outcome {
    let machine = Machine::new([])?;
    let driver = Machine::new([sound("GeForce")])?;
    let library = machine.path("libnvidia-opencl.so.1");
    std::os::unix::fs::symlink(driver.0.library(0), library)?;
    let mut doctor = machine.doctor();
    let said = consult(doctor.env("LD_LIBRARY_PATH", machine.0.vendors()), false);
    let advice = format!(
        "create {} with the one line libnvidia-opencl.so.1",
        machine.path("nvidia.icd").display()
    );
    said.finds("nvidia-without-icd", &[&advice]);

    machine.write("nvidia.icd", "libnvidia-opencl.so.1\n");
    let said = consult(
        machine.doctor().env("LD_LIBRARY_PATH", machine.0.vendors()),
        false,
    );
    assert_eq!(said.all("nvidia-without-icd"), [""; 0]);
    Ok(())
}

fn no_platform_and_no_device_are_told_apart() -> Outcome {
    let machine = Machine::new([Script::new([]), Script::devices([])])?;
    let said = consult(&mut machine.doctor(), false);
    said.finds(
        "no-platform",
        &["fake0.icd", "loads but offers no platform"],
    );
    said.finds("no-device", &["\"Fake Platform\" lists no device"]);
    assert_eq!(said.codes(), ["no-platform", "no-device"]);
    Ok(())
}

fn rusticl_not_enabled() -> Outcome {
    let machine = Machine::new([])?;
    machine.add_real_driver("rusticl.icd")?;
    let said = consult(&mut machine.doctor(), false);
    said.finds(
        "rusticl-not-enabled",
        &["RUSTICL_ENABLE is not set", "llvmpipe"],
    );

    let said = consult(
        machine
            .doctor()
            .env("RUSTICL_ENABLE", "llvmpipe")
            .args(["--timeout", "60"]),
        true,
    );
    assert_eq!(said.all("rusticl-not-enabled"), [""; 0]);
    Ok(())
}

fn single_icd_file_or_library_is_examined_too() -> Outcome {
    let machine = Machine::new([])?;
    machine.write("gone.icd", "libgone.so\n");
    for (value, source) in [
        ("gone.icd", "/gone.icd names"),
        ("libgone.so", "OCL_ICD_VENDORS names"),
    ] {
        let mut doctor = machine.doctor();
        doctor
            .env("OPENCL_VENDOR_PATH", machine.0.vendors())
            .env("OCL_ICD_VENDORS", value);
        consult(&mut doctor, false).finds("missing-library", &[source, "libgone.so"]);
    }
    Ok(())
}

fn driver_in_a_variable_that_the_loader_ignores() -> Outcome {
    let (machine, extra) = (Machine::new([])?, Machine::new([sound("Extra")])?);
    let said = consult(
        machine
            .doctor()
            .env("OCL_ICD_FILENAMES", extra.0.library(0)),
        false,
    );
    said.finds(
        "ignored-driver",
        &["OCL_ICD_FILENAMES names", "Extra Platform"],
    );
    Ok(())
}

/// Each driver brings its own `libshared.so.1`, so whichever the loader takes second fails.
fn two_drivers_that_need_two_versions_of_one_library() -> Outcome {
    let (machine, drivers) = (
        Machine::new([])?,
        Machine::new([sound("Old"), sound("New")])?,
    );
    drivers.write("shared.c", "void shared(void) {}");
    drivers.write(
        "driver.c",
        "void shared(void); void start(void) { shared(); }",
    );
    for (index, name) in ["OLD", "NEW"].into_iter().enumerate() {
        let folder = drivers.path(name);
        fs::create_dir(&folder)?;
        fs::write(folder.join("versions"), format!("{name} {{ global: *; }};"))?;
        let build = |arguments: &str, libraries: &[std::path::PathBuf]| {
            let mut compiler = Command::new("cc");
            compiler
                .current_dir(&folder)
                .args(["-shared", "-fPIC"])
                .args(arguments.split(' '));
            test_harness::run(compiler.args(libraries))
                .map(|built| assert!(built.success(), "{built}"))
        };
        build(
            "../shared.c -o libshared.so.1 -Wl,-soname,libshared.so.1,--version-script=versions",
            &[],
        )?;
        build(
            "../driver.c -o driver.so libshared.so.1 -Wl,-rpath,$ORIGIN,--no-as-needed",
            &[drivers.0.library(index)],
        )?;
        machine.write(
            &format!("{name}.icd"),
            format!("{}\n", folder.join("driver.so").display()),
        );
    }
    let said = consult(&mut machine.doctor(), true);
    said.finds(
        "driver-clash",
        &["loads alone, but not after", "libshared.so.1: version"],
    );
    Ok(())
}
