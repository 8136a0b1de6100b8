//! Sharing with Vulkan and OpenGL. Without a GPU, only Intel's runtime takes these calls.

#[allow(dead_code, reason = "the tests on the fake driver use the rest")]
mod opengl;
#[path = "../../../examples/vulkan_sharing/vulkan.rs"]
#[allow(dead_code, reason = "the example uses all of it")]
mod vulkan;

use std::fs::{self, File};
use std::os::fd::OwnedFd;

use dyncl::ErrorKind::{InvalidInput, NoDevice};
use dyncl::pixel::{Rgba, Unorm8};
use dyncl::sharing::{ExternalMemory, Semaphore, SharedObject};
use dyncl::{Buffer, Context, Image2d, Queue, Selector};
use test_harness::{Failure, Outcome, cases, example, in_fresh_process, run, skip};

use self::opengl::{Gl, TEXTURE_2D};
use self::vulkan::{Step, Vulkan};
use crate::fixture::{refusal, sibling};

cases![
    the_example_is_exact_or_unsupported,
    a_vulkan_allocation_serves_as_a_buffer,
    a_wrong_handle_or_size_is_refused_and_no_descriptor_stays,
    a_pitched_image_is_accepted,
    egl_objects_are_accepted,
    egl_objects_share_their_data,
    glx_objects_share_their_data,
];

/// What the example's Vulkan gives for an error.
#[derive(Debug)]
enum Stop {
    Unsupported(String),
    Failed(String),
}

impl<E: std::error::Error> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(error.to_string())
    }
}

fn queue_with(extension: &str) -> Result<Queue, Failure> {
    let queue = Queue::auto()?;
    if !queue.device().extensions().contains(extension) {
        skip(format!("the device lacks {extension}"))?;
    }
    Ok(queue)
}

fn with_vulkan() -> Result<(Queue, Vulkan), Failure> {
    let queue = queue_with("cl_khr_external_semaphore_opaque_fd")?;
    match Vulkan::new(&[queue.device().uuid()?], [64, 64]) {
        Ok(vulkan) => Ok((queue, vulkan)),
        Err(Stop::Unsupported(reason)) => Err(Failure::Skipped(reason)),
        Err(Stop::Failed(reason)) => panic!("{reason}"),
    }
}

fn the_example_is_exact_or_unsupported() -> Outcome {
    let finished = run(example("vulkan_sharing")?.args(["1001", "601"]))?;
    match with_vulkan() {
        Ok((queue, _)) => {
            finished.assert_ends_with(&format!("vulkan_sharing: ok on {}", queue.device()))
        }
        Err(_) => {
            let is_refused = finished
                .last_line()
                .starts_with("vulkan_sharing: unsupported (");
            assert!(finished.success() && is_refused, "{finished}");
        }
    }
    Ok(())
}

/// The image's tiling is opaque, but with all pixels alike it does not matter.
fn a_vulkan_allocation_serves_as_a_buffer() -> Outcome {
    let (queue, mut vulkan) = with_vulkan()?;
    let (other, (fd, size)) = (sibling(&queue)?, vulkan.export_image(1).unwrap());
    let (memory, len) = (ExternalMemory::opaque_fd(fd, size), size as usize / 4);
    // SAFETY: it is that allocation and a semaphore of this GPU, which is signalled and awaited once.
    let (mut buffer, filtered) = unsafe {
        let semaphore = vulkan.export_semaphore(vulkan::FILTERED).unwrap();
        (
            Buffer::<[u8; 4]>::import(queue.context(), memory, len)?,
            Semaphore::import_opaque_fd(&queue, semaphore)?,
        )
    };
    vulkan
        .submit(&[Step::Give], None, None)
        .and_then(|()| vulkan.wait())
        .unwrap();
    queue.acquire(&mut [&mut buffer])?;
    other.fill(&mut buffer, [1, 2, 3, 4])?;
    assert_eq!(queue.map(&buffer)?[len - 1], [1, 2, 3, 4]);
    other.fill(&mut buffer, [5, 6, 7, 8])?;
    queue.release(&mut [&mut buffer])?;
    refusal(InvalidInput, other.download(&buffer));
    queue.signal_semaphore(&filtered)?;
    // Their commands may still be queued.
    drop((buffer, filtered));
    vulkan
        .submit(&[Step::Take, Step::Show], Some(vulkan::FILTERED), None)
        .and_then(|()| vulkan.wait())
        .unwrap();
    assert!(vulkan.pixels().iter().all(|pixel| *pixel == [5, 6, 7, 8]));
    Ok(())
}

fn a_wrong_handle_or_size_is_refused_and_no_descriptor_stays() -> Outcome {
    let (queue, vulkan) = with_vulkan()?;
    let null = || OwnedFd::from(File::open("/dev/null").unwrap());
    let import = |fd, size| {
        // SAFETY: it is refused, or else is Vulkan's allocation, which Vulkan leaves alone.
        unsafe {
            Buffer::<u8>::import(
                queue.context(),
                ExternalMemory::opaque_fd(fd, size),
                size as usize,
            )
        }
    };
    let round = || {
        refusal(InvalidInput, import(null(), 4096));
        // SAFETY: the import fails.
        refusal(InvalidInput, unsafe {
            Semaphore::import_opaque_fd(&queue, null())
        });
        let (fd, size) = vulkan.export_image(0).unwrap();
        let too_large = import(fd.try_clone().unwrap(), size + (64 << 20));
        assert!(
            too_large
                .unwrap_err()
                .to_string()
                .contains("check that the handle")
        );
        let mut buffer = import(fd, size).unwrap();
        queue.acquire(&mut [&mut buffer]).unwrap();
        queue.fill(&mut buffer, 0).unwrap();
        queue.release(&mut [&mut buffer]).unwrap();
        queue.finish().unwrap();
        drop(buffer);
        fs::read_dir("/proc/self/fd").unwrap().count()
    };
    assert_eq!(round(), round());
    Ok(())
}

fn runs_nothing(queue: &Queue) -> dyncl::Result<bool> {
    let (mut add, _) = crate::fixture::add_and_blend(queue)?;
    let mut number = queue.upload(&[1_u32])?;
    // SAFETY: the one work-item touches the one element.
    unsafe { queue.launch(&mut add, 1, (1_u32, &mut number))? };
    Ok(queue.download(&number)? != [2])
}

/// OpenGL comes first, in case a driver offers the extension only once that is loaded.
fn gl_queue(start: fn() -> Result<Gl, String>) -> Result<(Gl, Queue), Failure> {
    let gl = start().map_err(Failure::Skipped)?;
    let device = match Selector::new().current_gl_device() {
        Err(error) if error.kind() == NoDevice => return Err(Failure::Skipped(error.to_string())),
        device => device?,
    };
    // SAFETY: the OpenGL context is never destroyed.
    let context = unsafe { Context::for_current_gl(&device)? };
    Ok((gl, Queue::builder(&context).build()?))
}

fn a_pitched_image_is_accepted() -> Outcome {
    let queue = queue_with("cl_khr_external_memory")?;
    if !runs_nothing(&queue)? {
        return skip("a plain file passes for a dma-buf only where nothing runs");
    }
    let file = tempfile::tempfile()?;
    file.set_len(512 * 8)?;
    let memory = ExternalMemory::dma_buf(file.into())?.row_pitch(512);
    // SAFETY: the driver touches no memory.
    let mut image = unsafe { Image2d::<Rgba<Unorm8>>::import(queue.context(), memory, [100, 8])? };
    assert_eq!(image.info().row_pitch()?, 512);
    queue.acquire(&mut [&mut image])?;
    queue.fill_image(&mut image, [1; 4])?;
    queue.release(&mut [&mut image])?;
    Ok(queue.finish()?)
}

fn egl_objects_are_accepted() -> Outcome {
    queue_with("cl_khr_gl_sharing")?;
    in_fresh_process(|| {
        let (gl, queue) = gl_queue(Gl::egl)?;
        let (target, level, [_, name, _]) = (TEXTURE_2D, 0, gl.objects(&[[0; 4]; 64]));
        let texture = SharedObject::GlTexture {
            target,
            level,
            name,
        };
        // SAFETY: OpenGL keeps the texture, and leaves it alone.
        let mut image = unsafe { Image2d::<Rgba<Unorm8>>::from_shared(queue.context(), texture)? };
        assert_eq!(image.size(), [64, 1]);
        queue.acquire(&mut [&mut image])?;
        queue.fill_image(&mut image, [1; 4])?;
        queue.release(&mut [&mut image])?;
        Ok(queue.finish()?)
    })
}

fn egl_objects_share_their_data() -> Outcome {
    queue_with("cl_khr_gl_sharing")?;
    in_fresh_process(|| share_data(Gl::egl))
}

fn glx_objects_share_their_data() -> Outcome {
    if std::env::var_os("DISPLAY").is_none() {
        return skip("there is no X display");
    }
    in_fresh_process(|| share_data(Gl::glx))
}

fn share_data(start: fn() -> Result<Gl, String>) -> Outcome {
    let (gl, queue) = gl_queue(start)?;
    if runs_nothing(&queue)? {
        return skip("the driver runs nothing");
    }
    let pixels = Vec::from_iter((0..100).map(|n| [n, n + 1, n + 2, n + 3]));
    let reversed = Vec::from_iter(pixels.iter().rev().copied());
    let (context, [vertices, name, renderbuffer]) = (queue.context(), gl.objects(&pixels));
    let (target, level) = (TEXTURE_2D, 0);
    // SAFETY: OpenGL keeps the objects, and reads them only after the queue has finished.
    let (mut buffer, mut texture, mut frame) = unsafe {
        (
            Buffer::<[u8; 4]>::from_shared(context, SharedObject::GlBuffer(vertices))?,
            Image2d::<Rgba<Unorm8>>::from_shared(
                context,
                SharedObject::GlTexture {
                    target,
                    level,
                    name,
                },
            )?,
            Image2d::<Rgba<Unorm8>>::from_shared(
                context,
                SharedObject::GlRenderbuffer(renderbuffer),
            )?,
        )
    };
    queue.acquire(&mut [&mut buffer, &mut texture, &mut frame])?;
    assert_eq!(queue.download(&buffer)?, pixels);
    queue.copy_image(&texture, &mut frame)?;
    queue.write(&mut buffer, &reversed)?;
    queue.write_image(&mut texture, &reversed)?;
    queue.release(&mut [&mut buffer, &mut texture, &mut frame])?;
    queue.finish()?;
    assert_eq!(
        gl.contents(100, renderbuffer),
        [reversed.clone(), reversed, pixels]
    );
    Ok(())
}
