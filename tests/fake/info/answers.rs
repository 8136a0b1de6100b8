//! Odd answers to queries.

use dyncl::raw::*;
use dyncl::{Device, DeviceKind, ErrorKind, LocalMemoryKind, Version};
use fake_driver::{Answer, Device as Hardware, Platform, Script};

use crate::first_device;

fn answering(query: u32, answer: Answer) -> Device {
    first_device(Script::version("3.1").answer(query, answer)).1
}

#[test]
fn text_is_kept_whole_past_a_nul_and_at_any_length() {
    let vendor = |bytes: &[u8]| {
        answering(CL_DEVICE_VENDOR, Answer::Bytes(bytes.into()))
            .vendor()
            .unwrap()
    };
    assert_eq!(vendor(b"warn\0more\0\0"), "warn more");
    assert_eq!(vendor(&[b'x'; 40_000]), "x".repeat(40_000));
}

#[test]
fn names_are_trimmed_and_readable() {
    let name = |bytes: &[u8]| {
        answering(CL_DEVICE_NAME, Answer::text(bytes))
            .name()
            .unwrap()
    };
    assert_eq!(name(b"   Core(TM) i7 \t"), "Core(TM) i7");
    assert_eq!(name(b"Radeon\xae R7"), "Radeon\u{fffd} R7");
}

#[test]
fn display_and_debug_hold_no_control_characters() {
    let device = answering(CL_DEVICE_NAME, Answer::text("a\x1b[2J\u{9b}b"));
    let shown = format!("{device} {device:?}");
    assert!(
        shown.contains("CL_DEVICE_GLOBAL_MEM_SIZE: 1073741824"),
        "{shown}"
    );
    assert!(!shown.contains(char::is_control), "{shown}");
}

#[test]
fn an_empty_answer_is_an_empty_string_or_list_but_no_number() {
    for nothing in [Answer::Bytes(Vec::new()), Answer::Unwritten] {
        let device = |query| answering(query, nothing.clone());
        assert_eq!(device(CL_DEVICE_VENDOR).vendor().unwrap(), "");
        assert_eq!(
            device(CL_DEVICE_MAX_WORK_ITEM_SIZES)
                .max_work_item_sizes()
                .unwrap(),
            [0; 0]
        );
        assert_eq!(
            device(CL_DEVICE_VENDOR_ID).vendor_id().unwrap_err().kind(),
            ErrorKind::BadAnswer
        );
    }
}

#[test]
fn a_number_of_another_width_spoils_that_query_alone() {
    let overlong = Answer::Missized {
        bytes: vec![1; 8],
        size: 16,
    };
    for answer in [Answer::value(7_u32), Answer::list(&[7_u64; 2]), overlong] {
        let device = answering(CL_DEVICE_LOCAL_MEM_SIZE, answer);
        let error = device.local_mem_size().unwrap_err();
        assert!(
            error.to_string().starts_with("CL_DEVICE_LOCAL_MEM_SIZE: "),
            "{error}"
        );
        assert_eq!(device.global_mem_size().unwrap(), 1 << 30);
    }
}

#[test]
fn a_partial_element_is_not_read() {
    let sizes = |size| {
        let answer = Answer::Missized {
            bytes: vec![0xff; 32],
            size,
        };
        answering(CL_DEVICE_MAX_WORK_ITEM_SIZES, answer)
            .max_work_item_sizes()
            .unwrap()
    };
    let half = size_of::<usize>() / 2;
    assert_eq!(sizes(half), [0; 0]);
    assert_eq!(sizes(3 * half), [usize::MAX]);
}

#[test]
fn bytes_that_the_driver_left_unwritten_are_zero() {
    let answer = Answer::Missized {
        bytes: Vec::new(),
        size: 2 * size_of::<usize>(),
    };
    assert_eq!(
        answering(CL_DEVICE_MAX_WORK_ITEM_SIZES, answer)
            .max_work_item_sizes()
            .unwrap(),
        [0, 0]
    );
}

#[test]
fn an_absurd_size_is_refused() {
    for size in [(64 << 20) + 1, usize::MAX] {
        let error = answering(
            CL_DEVICE_VENDOR,
            Answer::Missized {
                bytes: Vec::new(),
                size,
            },
        )
        .vendor()
        .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::BadAnswer);
        assert!(error.to_string().contains("over the limit"), "{error}");
    }
}

#[test]
fn the_listing_goes_on_after_a_refusal() {
    let failures = |device: Device| {
        device
            .queries()
            .into_iter()
            .filter(|info| info.value.is_err())
            .count()
    };
    let refusing = answering(CL_DEVICE_VENDOR, Answer::Refused(CL_INVALID_VALUE));
    assert_eq!(
        refusing.vendor().unwrap_err().code(),
        Some(CL_INVALID_VALUE)
    );
    assert_eq!(
        failures(refusing),
        failures(answering(CL_DEVICE_VENDOR, Answer::text("V"))) + 1
    );
}

#[test]
fn unknown_bits_and_constants_are_kept() {
    let bits = CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT | 1 << 40;
    let kind = answering(CL_DEVICE_TYPE, Answer::value(bits))
        .kind()
        .unwrap();
    assert!(kind.contains(DeviceKind::GPU | DeviceKind::DEFAULT) && kind.bits() == bits);
    let local = answering(CL_DEVICE_LOCAL_MEM_TYPE, Answer::value(77_u32)).local_mem_type();
    assert_eq!(local.unwrap(), LocalMemoryKind::from_raw(77));
}

#[test]
fn lists_of_c_strings_are_copied_without_their_nulls() {
    let mut text = *b"SPV_a\0SPV_b\0";
    let start = text.as_mut_ptr().expose_provenance();
    let device = answering(
        CL_DEVICE_SPIRV_EXTENSIONS,
        Answer::list(&[start, 0, start + 6]),
    );
    assert_eq!(device.spirv_extensions().unwrap(), ["SPV_a", "SPV_b"]);
    text.fill(0);
    assert_eq!(device.spirv_extensions().unwrap(), ["SPV_a", "SPV_b"]);

    let plain_text = answering(CL_DEVICE_SPIRV_EXTENSIONS, Answer::text("SPV_a SPV_bb"));
    assert_eq!(
        plain_text.spirv_extensions().unwrap_err().kind(),
        ErrorKind::BadAnswer
    );
}

#[test]
fn only_answers_that_can_change_are_asked_again() {
    let (fake, device) = first_device(Script::default());
    assert!(device.available().unwrap() && device.vendor().is_ok());
    fake.change(|script| {
        drop(
            script
                .answers
                .insert(CL_DEVICE_AVAILABLE, Answer::value(0_u32)),
        )
    });
    fake.reset_calls();
    assert!(!device.available().unwrap() && device.vendor().is_ok());
    assert_eq!(fake.total_calls(), 1);
}

#[test]
fn a_failure_is_not_remembered() {
    let (fake, device) = first_device(Script::default());
    fake.fail_next("clGetDeviceInfo", CL_OUT_OF_HOST_MEMORY);
    assert_eq!(device.profile().unwrap_err().kind(), ErrorKind::OutOfMemory);
    assert_eq!(device.profile().unwrap(), "FULL_PROFILE");
}

#[test]
fn vendor_queries_are_asked_only_with_their_extension() {
    let (fake, device) =
        first_device(Script::default().answer(CL_DEVICE_WARP_SIZE_NV, Answer::value(32_u32)));
    fake.reset_calls();
    assert_eq!(
        device.warp_size_nv().unwrap_err().to_string(),
        r#"CL_DEVICE_WARP_SIZE_NV needs cl_nv_device_attribute_query, which "Fake GPU" lacks"#
    );
    assert_eq!(fake.total_calls(), 0);
}

#[test]
fn pci_addresses_and_uuids_read_as_other_tools_show_them() {
    let mut topology = [0_u8; 24];
    topology[..4].copy_from_slice(&1_u32.to_ne_bytes());
    topology[21..].copy_from_slice(&[0xc1, 2, 3]);
    let hardware = Hardware::gpu("G")
        .extension("cl_khr_pci_bus_info")
        .extension("cl_amd_device_attribute_query")
        .extension("cl_khr_device_uuid")
        .answer(
            CL_DEVICE_PCI_BUS_INFO_KHR,
            Answer::list(&[1_u32, 0x65, 0x1f, 7]),
        )
        .answer(CL_DEVICE_TOPOLOGY_AMD, Answer::list(&topology))
        .answer(CL_DEVICE_UUID, Answer::Bytes((0..16).collect()));
    let (_, device) = first_device(Script::new([
        Platform::new("OpenCL 1.2").devices([hardware])
    ]));
    assert_eq!(
        device.pci_bus_info_khr().unwrap().to_string(),
        "0001:65:1f.7"
    );
    assert_eq!(
        device.topology_amd().unwrap().unwrap().to_string(),
        "0000:c1:02.3"
    );
    assert_eq!(
        device.uuid().unwrap().to_string(),
        "00010203-0405-0607-0809-0a0b0c0d0e0f"
    );
}

#[test]
fn extensions_have_versions_from_3_0_on_and_match_whole() {
    for (version, expected) in [("1.2", None), ("3.0", Some(Version::V1_0))] {
        let (_, device) = first_device(Script::version(version));
        assert!(
            device.extensions().contains("cl_khr_fp64")
                && !device.extensions().contains("cl_khr_fp6")
        );
        assert_eq!(device.extensions().version("cl_khr_fp64"), expected);
    }
}
