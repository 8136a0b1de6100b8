//! Borrowing a host's queue and memory. A `Queue` plays the host, and lends only its handles.

use dyncl::pixel::{Format, Rgba};
use dyncl::{Buffer, DynImage, Feature, Image2d, Queue, UserEvent};
use test_harness::{Implementation, Outcome, cases, driver, example, run, skip};

use crate::buffer::sub_buffer_step;
use crate::fixture::{add_and_blend, queue_with, sibling};

cases![
    the_example_runs @ 1.1,
    a_c_host_with_its_own_loader_loads_the_plug_in,
    nothing_waits_for_the_work_of_the_host @ 1.1,
    a_second_queue_keeps_order_with_the_host @ 1.1,
    a_second_queue_keeps_order_with_an_out_of_order_host @ 1.1,
    images_are_borrowed_in_any_format @ 1.1,
];

fn the_example_runs() -> Outcome {
    let device = Queue::auto()?.device().to_string();
    run(&mut example("plugin_host")?)?.assert_ends_with(&format!("plugin_host: ok on {device}"));
    Ok(())
}

fn a_c_host_with_its_own_loader_loads_the_plug_in() -> Outcome {
    use std::process::Command;
    let loader = dyncl::Library::load()?
        .path()
        .ok_or("the library has no file")?;
    let is_loader = loader.to_string_lossy().contains("libOpenCL.so");
    let has_headers = std::path::Path::new("/usr/include/CL/cl.h").exists();
    if !cfg!(target_os = "linux") || !is_loader || !has_headers {
        return skip("it needs Linux, with a loader and the C headers");
    }
    let plugin =
        std::path::Path::new(example("plugin_host")?.get_program()).with_file_name("libplugin.so");
    if !plugin.exists() {
        return Err(test_harness::missing(
            "`plugin` is not built; run `cargo build --examples`",
        ));
    }
    let folder = tempfile::TempDir::with_prefix("own-loader")?;
    let (copy, host) = (
        folder.path().join("libOpenCL.so.1"),
        folder.path().join("host"),
    );
    std::fs::copy(loader, &copy)?;
    std::fs::write(host.with_extension("c"), include_str!("host.c"))?;
    let mut compiler = Command::new("cc");
    compiler
        .arg(host.with_extension("c"))
        .arg(&copy)
        .args(["-ldl", "-Wl,-rpath,$ORIGIN", "-o"])
        .arg(&host);
    let compiled = run(&mut compiler)?;
    assert!(compiled.success(), "{compiled}");
    run(Command::new(host).arg(plugin))?.assert_ends_with("host: ok");
    Ok(())
}

/// The host's work cannot end before the borrows are dropped, so a wait would be a time-out.
fn nothing_waits_for_the_work_of_the_host() -> Outcome {
    if driver().is(Implementation::Oclgrind) {
        return skip("the simulator runs all of a queue whenever a reference to it is released");
    }
    let host = Queue::auto()?;
    let (mut add, _) = add_and_blend(&host)?;
    let mut frame = host.zeros::<u32>(64)?;
    // SAFETY: it is completed below.
    let gate = unsafe { UserEvent::new(host.context())? };
    host.enqueue().after([&gate]).fill(&mut frame, 5)?;
    for _ in 0..3 {
        // SAFETY: the host's work is on its queue, and each work-item touches one element.
        unsafe {
            let queue = Queue::borrow_raw(host.as_raw())?;
            assert!(queue.context() == host.context() && queue.device() == host.device());
            let mut borrowed = Buffer::<u32>::borrow_raw(&queue, frame.as_raw())?;
            queue.launch(&mut add, borrowed.len(), (2_u32, &mut borrowed))?;
        }
    }
    gate.complete()?;
    assert_eq!(host.download(&frame)?, [11; 64]);
    Ok(())
}

fn a_second_queue_keeps_order_with_the_host() -> Outcome {
    keeps_order(&Queue::auto()?)
}

fn a_second_queue_keeps_order_with_an_out_of_order_host() -> Outcome {
    let first = queue_with(Feature::OutOfOrderQueues)?;
    keeps_order(&Queue::builder(first.context()).out_of_order(true).build()?)
}

fn keeps_order(host: &Queue) -> Outcome {
    let (own, len) = (sibling(host)?, 1 << 12);
    let (mut add, _) = add_and_blend(host)?;
    let start = sub_buffer_step(host)?;
    let mut frame = host.zeros::<u32>(start + len)?.sub_buffer(start..)?;
    for round in 0..8 {
        host.fill(&mut frame, round)?;
        // SAFETY: the host's work is on its queue, and each work-item touches one element.
        unsafe {
            let queue = Queue::borrow_raw(host.as_raw())?;
            let mut borrowed = Buffer::<u32>::borrow_raw(&queue, frame.as_raw())?;
            own.launch(&mut add, len, (100_u32, &mut borrowed))?;
        }
        assert!(host.download(&frame)?.iter().all(|&n| n == round + 100));
    }
    Ok(())
}

fn images_are_borrowed_in_any_format() -> Outcome {
    let host = queue_with(Feature::Images)?;
    let frame = Image2d::<Rgba<u8>>::filled(&host, [3, 2], [1, 2, 3, 4])?;
    // SAFETY: the host's work is on its queue, and there is one borrow at a time.
    unsafe {
        let queue = Queue::borrow_raw(host.as_raw())?;
        let mut typed = Image2d::<Rgba<u8>>::borrow_raw(&queue, frame.as_raw())?;
        queue.fill_image(typed.region_mut([0, 1], [3, 1])?, [9; 4])?;
        drop(typed);
        let mut any: DynImage = DynImage::borrow_raw(&queue, frame.as_raw())?;
        assert_eq!((any.format(), any.size()), (Rgba::<u8>::FORMAT, [3, 2]));
        let mut bytes = [0; 24];
        any.read(&queue, &mut bytes)?;
        bytes.reverse();
        any.write(&queue, &bytes)?;
    }
    assert_eq!(
        host.download_image(&frame)?,
        [[[9; 4]; 3], [[4, 3, 2, 1]; 3]].concat()
    );
    Ok(())
}
