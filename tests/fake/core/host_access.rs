//! Owned maps, scopes with an app's error, hints for queues, and the PCI address.

use std::mem;

use dyncl::raw::{self, CL_INVALID_QUEUE_PROPERTIES, CL_OUT_OF_RESOURCES};
use dyncl::{ErrorKind, Queue, QueueLevel, Selector};
use fake_driver::{Answer, Device, Execution, Fake, Script};

fn open(script: Script) -> (Fake, Queue) {
    let fake = Fake::new(script);
    let queue = Selector::new()
        .library(&fake_driver::library!(&fake).unwrap())
        .queue();
    (fake, queue.unwrap())
}

#[test]
fn an_owned_map_does_not_block_and_may_be_dropped_early() {
    let (fake, queue) =
        open(Script::default().with(|script| script.execution = Execution::OnRelease));
    let pending = queue.enqueue().map(queue.filled(4, 2_u8).unwrap()).unwrap();
    drop(queue.enqueue().map(queue.zeros::<u8>(4).unwrap()).unwrap());
    assert!(!pending.event().status().unwrap().has_ended());
    fake.release_commands();
    fake.change(|script| script.execution = Execution::Immediate);
    assert_eq!(*pending.wait().unwrap(), [2; 4]);
    let empty = queue.enqueue().map(queue.zeros::<u64>(0).unwrap()).unwrap();
    assert!(empty.wait().unwrap().unmap().unwrap().is_empty());
    drop(queue);
    fake.assert_clean();
}

#[test]
fn a_failed_map_gives_the_buffer_back_unmapped() {
    let (fake, queue) = open(Script::default());
    let buffer = queue.filled(4, 2_u8).unwrap();
    fake.fail_next("clEnqueueMapBuffer", CL_OUT_OF_RESOURCES);
    let buffer = queue
        .enqueue()
        .map(buffer)
        .unwrap_err()
        .into_value()
        .unwrap();
    fake.fail_next_command("clEnqueueMapBuffer", CL_OUT_OF_RESOURCES);
    let mut buffer = queue
        .enqueue()
        .map(buffer)
        .unwrap()
        .wait()
        .unwrap_err()
        .into_value()
        .unwrap();
    let _ = queue.finish();
    assert_eq!(queue.map_mut(&mut buffer).unwrap().len(), 4);
}

#[test]
fn a_forgotten_owned_map_keeps_its_bytes_from_the_parent() {
    let (_fake, queue) = open(Script::default());
    let mut parent = queue.zeros::<u8>(8).unwrap();
    mem::forget(
        queue
            .enqueue()
            .map(parent.sub_buffer(..4).unwrap())
            .unwrap(),
    );
    assert_eq!(queue.map(&parent).unwrap_err().kind(), ErrorKind::Mapped);
    assert_eq!(
        queue.fill(&mut parent, 1).unwrap_err().kind(),
        ErrorKind::Mapped
    );
}

#[test]
fn a_scope_carries_the_error_of_the_app_and_its_own() {
    let (fake, queue) = open(Script::default());
    let (buffer, mut bytes) = (queue.filled(2, 5_u8).unwrap(), [0; 2]);
    let mut read_and_parse = |text: &str| {
        queue.try_scope(|scope| -> Result<u8, Box<dyn std::error::Error>> {
            scope.read(&buffer, &mut bytes)?;
            Ok(text.parse()?)
        })
    };
    assert!(
        read_and_parse("x")
            .unwrap_err()
            .is::<std::num::ParseIntError>()
    );
    assert_eq!(read_and_parse("3").unwrap(), 3);
    fake.fail_next_command("clEnqueueReadBuffer", CL_OUT_OF_RESOURCES);
    assert!(read_and_parse("3").unwrap_err().is::<dyncl::Error>());
}

#[test]
fn only_offered_hints_are_given_and_a_refusal_drops_them() {
    let (fake, first) = open(Script::devices([
        Device::gpu("Desk").extension("cl_khr_throttle_hints")
    ]));
    let builder = Queue::builder(first.context())
        .priority(QueueLevel::Low)
        .throttle(QueueLevel::High);
    let hints = || builder.clone().build().unwrap().properties_array().unwrap();
    assert_eq!(
        hints(),
        [
            raw::CL_QUEUE_THROTTLE_KHR,
            raw::CL_QUEUE_THROTTLE_HIGH_KHR.into(),
            0
        ]
    );
    fake.fail_next(
        "clCreateCommandQueueWithProperties",
        CL_INVALID_QUEUE_PROPERTIES,
    );
    assert_eq!(hints(), [raw::CL_QUEUE_PROPERTIES.into(), 0, 0]);
}

#[test]
fn the_pci_address_of_an_old_nvidia_driver_comes_from_its_own_queries() {
    let old = Device::gpu("Old").extension("cl_nv_device_attribute_query");
    let old = old
        .answer(0x4008, Answer::value(0x65_u32))
        .answer(0x4009, Answer::value(0x11_u32));
    let address = open(Script::devices([old])).1.device().pci_address();
    assert_eq!(address.unwrap().to_string(), "0000:65:11.0");
    let none = open(Script::default()).1.device().pci_address();
    assert_eq!(none.unwrap_err().kind(), ErrorKind::Unsupported);
}
