//! The queries of the objects that are made on a device.

use dyncl::pixel::Rgba;
use dyncl::{Context, ErrorKind, Feature, Image2d, Program, Queue, Sampler, Selector};
use test_harness::{Outcome, allow_diagnostics, cases};

cases![every_object_answers_its_queries @ 1.1 @ 1.2];

/// Queries that the specification has a driver refuse for objects like these.
const NOT_APPLICABLE: &[&str] = &["CL_QUEUE_SIZE", "CL_KERNEL_GLOBAL_WORK_SIZE"];

fn every_object_answers_its_queries() -> Outcome {
    allow_diagnostics();
    let device = &Selector::new().devices()?[0];
    let context = Context::new(device)?;
    let queue = Queue::builder(&context).profiling(true).build()?;
    let mut buffer = queue.upload(&[1_u32; 4])?;
    let event = queue.enqueue().fill(&mut buffer, 2)?;
    event.wait()?;
    let program = Program::build(&context, "kernel void k(global int* p) { *p = 1; }")?;
    let kernel = program.kernel("k")?;
    let mut listing = [
        context.queries(),
        queue.queries(),
        buffer.memory().queries(),
        event.queries(),
        program.queries(),
        program.build_info(device)?.queries(),
        kernel.queries(),
        kernel.work_group_info(device)?.queries(),
    ]
    .concat();
    if crate::fixture::has_clock() {
        listing.extend(event.profile()?.queries());
    }
    if device.supports(Feature::Images) {
        listing.extend(
            Image2d::<Rgba<f32>>::zeros(&queue, [2, 2])?
                .info()
                .queries(),
        );
        listing.extend(Sampler::builder(&context).build()?.queries());
    }
    if device.supports(Feature::SubGroups) {
        listing.extend(kernel.sub_group_info(device, &[1])?.queries());
    }
    assert!(listing.iter().filter(|info| info.value.is_ok()).count() >= 40);
    listing.retain(|info| !NOT_APPLICABLE.contains(&info.name));
    if device.platform().name()?.starts_with("Intel") {
        // Its runtime refuses this query, where others answer NULL.
        listing.retain(|info| info.name != "CL_QUEUE_DEVICE_DEFAULT");
    }
    if device.platform().name()?.starts_with("NVIDIA") {
        // It answers these with 4 bytes, where the specification has 8.
        let narrow = [
            "CL_QUEUE_DEVICE_DEFAULT",
            "CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE",
        ];
        listing.retain(|info| !narrow.contains(&info.name));
    }
    let failures = listing.into_iter().filter_map(|info| info.value.err());
    let failures: Vec<_> = failures
        .filter(|error| error.kind() != ErrorKind::Unsupported)
        .collect();
    assert!(failures.is_empty(), "{failures:#?}");
    Ok(())
}
