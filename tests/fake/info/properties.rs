//! What holds for any input, tried on seeded random ones.

use std::collections::BTreeSet;

use dyncl::raw::*;
use dyncl::{ErrorKind, Feature, Selector, Uuid, Version};
use fake_driver::{Answer, Device, Fake, Platform, Script};
use fastrand::Rng;

use crate::{first_device, library_of, select};

/// Text from pieces that mean something to one of the parsers.
fn noise(random: &mut Rng) -> String {
    const PIECES: &[&str] = &[
        "OpenCL ",
        "gpu",
        "-",
        "+",
        ".",
        ":",
        " ",
        "\0",
        "\n",
        "0",
        "1",
        "3",
        "é",
        "İ",
        "99999999999999999999",
        "abababababababab",
    ];
    (0..random.usize(..7))
        .map(|_| PIECES[random.usize(..PIECES.len())])
        .collect()
}

fn any_answer(random: &mut Rng) -> Answer {
    let length = [0, 1, 4, 8, 16, 24, 68, random.usize(..300)][random.usize(..8)];
    let bytes = (0..length)
        .map(|_| if random.bool() { 0 } else { random.u8(..) })
        .collect();
    match random.u8(..8) {
        0 => Answer::Unwritten,
        1 => Answer::Refused(random.i32(-80..0)),
        2 => Answer::Missized {
            bytes,
            size: random.usize(..400),
        },
        3 => Answer::Missized {
            bytes,
            size: random.usize(1 << 27..),
        },
        4 => Answer::list(&[
            random.isize(0x1085..0x108a),
            random.isize(..) >> random.u32(..isize::BITS),
        ]),
        _ => Answer::Bytes(bytes),
    }
}

#[test]
fn versions_and_uuids_read_back_as_they_are_shown() {
    let mut random = Rng::with_seed(1);
    for _ in 0..1000 {
        let mut number = || random.u32(..) >> random.u32(..32);
        let (a, b) = ([(); 3].map(|()| number()), [(); 3].map(|()| number()));
        let version =
            |[major, minor, patch]: [u32; 3]| Version::new(major, minor).with_patch(patch);
        assert_eq!(
            version(a).to_string().parse::<Version>().unwrap(),
            version(a)
        );
        assert_eq!(version(a).cmp(&version(b)), a.cmp(&b));
        let uuid = Uuid::from_bytes((random.u128(..) >> random.u32(..128)).to_be_bytes());
        assert_eq!(
            uuid.to_string().to_uppercase().parse::<Uuid>().unwrap(),
            uuid
        );
    }
}

#[test]
fn a_drivers_version_is_its_two_numbers_whatever_follows() {
    let mut random = Rng::with_seed(2);
    let version_of = |text| {
        library_of(&Fake::new(Script::new([Platform::new(text)])))
            .platforms()
            .unwrap()[0]
            .version()
    };
    for _ in 0..200 {
        let (major, minor) = (random.u32(1..2000), random.u32(..2000));
        assert_eq!(
            version_of(format!("OpenCL {major}.{minor} {}", noise(&mut random))),
            Version::new(major, minor)
        );
        assert!(version_of(noise(&mut random)) >= Version::V1_0);
    }
}

#[test]
fn extensions_are_exactly_the_words_of_the_string() {
    let mut random = Rng::with_seed(3);
    for _ in 0..200 {
        let names: Vec<_> = (0..random.usize(..12))
            .map(|_| format!("cl_{}", random.u8(..120)))
            .collect();
        let text: String = names
            .iter()
            .flat_map(|name| [name, [" ", "  ", "\t", "\n", " \0"][random.usize(..5)]])
            .collect();
        let (_, device) =
            first_device(Script::version("1.2").answer(CL_DEVICE_EXTENSIONS, Answer::text(text)));
        let expected: BTreeSet<_> = names.iter().map(String::as_str).collect();
        assert!(
            device
                .extensions()
                .iter()
                .map(|(name, _)| name)
                .eq(expected.iter().copied())
        );
        assert_eq!(
            device.extensions().contains("cl_1"),
            expected.contains("cl_1")
        );
    }
}

#[test]
fn any_text_selects_devices_or_lists_them_in_one_line() {
    let mut random = Rng::with_seed(4);
    for _ in 0..300 {
        let text = noise(&mut random);
        let outcome = |text: &str| {
            select(
                Script::devices([Device::gpu("é 1"), Device::cpu("3.0")]),
                text.parse().unwrap(),
            )
            .map_err(|error| (error.kind(), error.to_string()))
        };
        assert_eq!(
            outcome(&text),
            outcome(&format!(" {}\t", text.to_ascii_uppercase()))
        );
        if let Err((kind, message)) = outcome(&text) {
            assert_eq!(kind, ErrorKind::NoDevice);
            assert!(
                message.contains("é 1") && !message.contains(char::is_control),
                "{message:?}"
            );
        }
    }
}

#[test]
fn no_answer_shortens_the_listing_or_panics() {
    const EXTENSIONS: &str = "cl_amd_device_attribute_query cl_nv_device_attribute_query cl_intel_device_attribute_query \
        cl_khr_pci_bus_info cl_khr_external_memory cl_khr_semaphore cl_ext_device_fission cl_khr_fp16";
    // The driver's pointers have to be believed, and the version keeps every query within reach.
    const SPARED: [u32; 5] = [
        CL_DEVICE_SPIRV_EXTENSIONS,
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS,
        CL_PLATFORM_VERSION,
        CL_DEVICE_VERSION,
        CL_DEVICE_EXTENSIONS,
    ];
    let mut random = Rng::with_seed(5);
    let expected = first_device(Script::default()).1.queries().len();
    for _ in 0..100 {
        let mut script =
            Script::version("3.1").answer(CL_DEVICE_EXTENSIONS, Answer::text(EXTENSIONS));
        let queries = [
            0x900..0x930,
            0x1000..0x1080,
            0x12a0..0x12c0,
            0x2030..0x2060,
            0x4000..0x4060,
            0x410f..0x4110,
            0x4250..0x4260,
        ];
        for query in queries
            .into_iter()
            .flatten()
            .filter(|query| !SPARED.contains(query))
        {
            script.answers.insert(query, any_answer(&mut random));
        }
        let (fake, device) = first_device(script);
        assert_eq!(device.queries().len(), expected);
        assert!(!format!("{device} {device:?} {:?}", device.platform()).contains(char::is_control));
        for &feature in Feature::ALL {
            let found = Selector::new()
                .library(&device.platform().library())
                .feature(feature)
                .devices();
            assert_eq!(
                found.is_ok(),
                device.supports(feature) && device.available().unwrap_or(true)
            );
        }
        fake.assert_clean();
    }
}
