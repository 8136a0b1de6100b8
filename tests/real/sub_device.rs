//! Memory in a context of sub-devices.

use dyncl::pixel::Rgba;
use dyncl::{Context, ErrorKind, Feature, Image2d, Partition, Queue, SvmVec};
use test_harness::{Failure, Outcome, cases};

use crate::fixture::{queue_with, refusal};

cases![
    maps_on_two_parts_leave_the_queues_in_order,
    images_work_where_they_are_offered,
];

/// A queue on each of two parts of the device.
fn two_parts() -> Result<[Queue; 2], Failure> {
    let whole = queue_with(Feature::SubDevices)?.device().clone();
    let parts = whole.partition(&Partition::Equally(1))?;
    let [first, second, ..] = &parts[..] else {
        return Err(Failure::Skipped("the device has one compute unit".into()));
    };
    let context = Context::with_devices(&parts[..2])?;
    let queue = |device| Queue::builder(&context).device(device).build();
    Ok([queue(first)?, queue(second)?])
}

fn maps_on_two_parts_leave_the_queues_in_order() -> Outcome {
    let [first, second] = two_parts()?;
    let mut numbers = first.upload(&[0_u32; 64])?;
    let other = first.upload(&[7_u32; 64])?;
    let guards = (first.map(&other)?, second.map(&other)?);
    assert_eq!((guards.0[0], guards.1[63]), (7, 7));
    drop((guards.1, guards.0));
    if first.context().supports(Feature::SvmCoarse) {
        let mut shared = SvmVec::<u32>::zeros(&first, 1)?;
        for queue in [&first, &second, &first, &second] {
            shared.map_mut(queue)?[0] += 1;
        }
        assert_eq!(shared.to_vec(&first)?, [4]);
    }
    for round in 1..=50 {
        second.fill(&mut numbers, 0)?;
        second.fill(&mut numbers, round)?;
        second.finish()?;
        assert_eq!(first.download(&numbers)?, [round; 64]);
    }
    Ok(())
}

fn images_work_where_they_are_offered() -> Outcome {
    let [first, second] = two_parts()?;
    let made = Image2d::<Rgba<u8>>::filled(&first, [2, 1], [7; 4]);
    if first.device().supports(Feature::Images) {
        assert_eq!(*second.map_image(&made?)?.row(0).unwrap(), [[7; 4]; 2]);
    } else {
        refusal(ErrorKind::Unsupported, made);
    }
    Ok(())
}
