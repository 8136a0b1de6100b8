//! A program that was written against 0.2.0. It must compile and pass with every later release, so
//! this file is never edited: `SHA256SUMS` pins it. A later release may add a file of its own.

use std::error::Error as StdError;

use dyncl::geometry::Plane;
use dyncl::pixel::{Format, Rgba};
use dyncl::testing::FailingLibrary;
use dyncl::vector::Float3;
use dyncl::{
    Buffer, DynImage, ErrorKind, Feature, KernelSet, KernelType, Library, Placement, Program,
    Queue, QueueLevel, Selector, Version, Zeroable, raw,
};

type Outcome = Result<(), Box<dyn StdError + Send + Sync>>;

const SOURCE: &str = "
    kernel void lift(T step, global Particle *p) { p[get_global_id(0)].at.z += step * SCALE; }";

dyncl::kernel_struct! {
    struct Particle {
        mass: f32,
        _after_mass: [u8; 12],
        at: Float3,
    }
}

dyncl::kernels! {
    struct Physics<T: KernelType> {
        fn lift(step: T, p: &mut Buffer<Particle>);
    }
}

pub fn run() -> Outcome {
    let selector = Selector::from_env()?.filter(|device| device.workarounds().len() > 0);
    let host = selector.queue()?;
    let queue = Queue::builder(host.context())
        .priority(QueueLevel::Low)
        .throttle(QueueLevel::Medium)
        .sleep_while_waiting(true)
        .build()?;
    kernels(&queue)?;
    commands(&queue)?;
    memory(&queue)?;
    borrowing(&host)?;
    failing(&selector)
}

fn kernels(queue: &Queue) -> Outcome {
    let program = Program::builder(queue.context())
        .typedef::<Particle>()
        .define("T", f32::C_TYPE)
        .define("SCALE", 0.5_f32)
        .source(SOURCE)
        .build()?;
    if queue.device().version() >= Version::V1_2 {
        program.verify::<Physics<f32>>()?;
        assert!(program.verify::<Physics<u32>>().is_err());
    }
    let mut physics = Physics::<f32>::new(&program)?.try_clone()?;
    let mut bytes = queue.zeros::<u8>(2 * size_of::<Particle>())?;
    // SAFETY: there is one work-item for each particle.
    unsafe { physics.lift(queue, (2_u32,), 3.0, bytes.cast_mut()?)? };
    let particles = queue.download(bytes.cast_ref::<Particle>()?)?;
    assert_eq!(
        (particles[1].at[2], particles[1].mass),
        (1.5, Particle::zeroed().mass)
    );
    Ok(())
}

fn commands(queue: &Queue) -> Outcome {
    let mut buffer = queue.upload(&[1_u32, 2, 3, 4])?;
    queue.enqueue().copy_within(&mut buffer, ..1, 3)?.wait()?;
    queue.enqueue().migrate(&mut buffer)?.wait()?;
    let (column, packed) = (Placement::plane([1, 0], 2), Placement::plane([0, 0], 1));
    let pending = queue
        .enqueue()
        .read_rect(&buffer, column, vec![0; 2], packed, [1, 2])?;
    assert_eq!(pending.wait()?, [2, 1]);
    let mut read = [0; 4];
    queue.try_scope(|scope| -> Outcome {
        scope.read(&buffer, &mut read)?;
        Ok(())
    })?;
    assert_eq!(read, [1, 2, 3, 1]);
    Ok(())
}

fn memory(queue: &Queue) -> Outcome {
    let mut frame = queue.buffer().host_visible().zeros::<u8>(4)?;
    // SAFETY: every element is written.
    unsafe { queue.map_discarding(&mut frame)? }.fill(5);
    let mut map = queue.enqueue().map(frame)?.wait()?;
    map[0] = 6;
    assert_eq!(queue.download(&map.unmap()?)?, [6, 5, 5, 5]);
    if queue.device().supports(Feature::Images) {
        let mut image = DynImage::<Plane>::zeros(queue, Rgba::<u8>::FORMAT, [1, 1])?;
        image.write(queue, &[1, 2, 3, 4])?;
        assert_eq!(
            queue.download_image(&image.into_typed::<Rgba<u8>>()?)?,
            [[1, 2, 3, 4]]
        );
    }
    Ok(())
}

fn borrowing(host: &Queue) -> Outcome {
    let lent = host.zeros::<u32>(2)?;
    // SAFETY: both are alive, and the host's work on the buffer is on that queue.
    unsafe {
        let queue = Queue::borrow_raw(host.as_raw())?;
        queue.fill(&mut Buffer::<u32>::borrow_raw(&queue, lent.as_raw())?, 9)?;
    }
    assert_eq!(host.download(&lent)?, [9, 9]);
    Ok(())
}

fn failing(selector: &Selector) -> Outcome {
    let failing = FailingLibrary::new(&Library::load()?, 0, raw::CL_OUT_OF_HOST_MEMORY)?;
    let queue = selector.clone().library(&failing.library()).queue()?;
    let error = queue
        .filled(1, 7_u8)
        .and_then(|one| queue.download(&one))
        .unwrap_err();
    assert_eq!(
        (error.kind(), failing.has_failed()),
        (ErrorKind::OutOfMemory, true)
    );
    Ok(())
}
