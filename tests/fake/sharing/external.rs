//! Imports: what is refused, and what becomes of the descriptor.

use std::fs::File;
use std::os::fd::OwnedFd;

use dyncl::ErrorKind::{self, BadAnswer, Driver, InvalidInput, Unsupported};
use dyncl::pixel::{Format, Rgba, Unorm8};
use dyncl::raw::{CL_IMAGE_ELEMENT_SIZE, CL_INVALID_PROPERTY};
use dyncl::sharing::{ExternalMemory, Semaphore};
use dyncl::{Buffer, DynImage, Image2d, Queue, Result};
use fake_driver::{Answer, Effect, Fault, Script};

use crate::{assert_refused, descriptor, open, sharing};

type Frame = Image2d<Rgba<Unorm8>>;
type Import = fn(&Queue, ExternalMemory<'_>) -> Result<()>;

fn buffer<const LEN: usize>(queue: &Queue, memory: ExternalMemory<'_>) -> Result<()> {
    // SAFETY: the fake driver gives fresh memory for any descriptor.
    unsafe { Buffer::<u32>::import(queue.context(), memory, LEN) }.map(drop)
}

fn image<const ROWS: usize, const PITCH: usize>(
    queue: &Queue,
    memory: ExternalMemory<'_>,
) -> Result<()> {
    // SAFETY: as above.
    unsafe { Frame::import(queue.context(), memory.row_pitch(PITCH), [16, ROWS]) }.map(drop)
}

#[test]
fn a_refused_import_says_why_and_closes_the_descriptor() {
    let failing =
        |function| sharing().fault(Fault::always(function, Effect::Fail(CL_INVALID_PROPERTY)));
    let wide_pixels = sharing().answer(CL_IMAGE_ELEMENT_SIZE, Answer::value(8_usize));
    let cases: [(Script, Import, ErrorKind, &str); 11] = [
        (
            sharing(),
            buffer::<257>,
            InvalidInput,
            "1028 bytes cannot be imported from memory of 1024",
        ),
        (sharing(), buffer::<0>, InvalidInput, "0 bytes cannot"),
        (
            sharing(),
            buffer::<{ usize::MAX }>,
            InvalidInput,
            "overflow",
        ),
        (sharing(), image::<17, 0>, InvalidInput, "1088 bytes cannot"),
        (
            sharing(),
            image::<16, 128>,
            InvalidInput,
            "2048 bytes cannot",
        ),
        (
            sharing(),
            image::<2, 60>,
            InvalidInput,
            "16 or more whole pixels",
        ),
        (
            sharing(),
            image::<2, 66>,
            InvalidInput,
            "16 or more whole pixels",
        ),
        (
            Script::default(),
            buffer::<1>,
            Unsupported,
            "cl_khr_external_memory_opaque_fd",
        ),
        (
            failing("clCreateBufferWithProperties"),
            buffer::<1>,
            Driver,
            "check that the handle",
        ),
        (
            failing("clCreateImageWithProperties"),
            image::<1, 0>,
            Driver,
            "check that the handle",
        ),
        (wide_pixels, image::<1, 0>, BadAnswer, "for 8 bytes"),
    ];
    for (script, import, kind, words) in cases {
        let ((fake, queue), (fd, is_closed)) = (open(script), descriptor());
        assert_refused(
            import(&queue, ExternalMemory::opaque_fd(fd, 1024)),
            kind,
            words,
        );
        assert!(is_closed(), "{words}");
        drop(queue);
        fake.assert_clean();
    }
}

#[test]
fn a_refused_semaphore_closes_the_descriptor() {
    let refusal = Fault::always(
        "clCreateSemaphoreWithPropertiesKHR",
        Effect::Fail(CL_INVALID_PROPERTY),
    );
    for (script, kind, words) in [
        (
            Script::default(),
            Unsupported,
            "cl_khr_external_semaphore_opaque_fd",
        ),
        (sharing().fault(refusal), Driver, "a binary semaphore"),
    ] {
        let ((_fake, queue), (fd, is_closed)) = (open(script), descriptor());
        // SAFETY: the import fails.
        assert_refused(
            unsafe { Semaphore::import_opaque_fd(&queue, fd) },
            kind,
            words,
        );
        assert!(is_closed());
    }
}

#[test]
fn a_dma_buf_is_asked_for_its_size() {
    let (fd, is_closed) = descriptor();
    assert_refused(ExternalMemory::dma_buf(fd), InvalidInput, "no dma-buf");
    assert!(is_closed());

    let (_fake, queue) = open(sharing());
    let memory = || {
        let file = tempfile::tempfile().unwrap();
        file.set_len(256).unwrap();
        ExternalMemory::dma_buf(file.into()).unwrap()
    };
    assert_refused(
        buffer::<65>(&queue, memory()),
        InvalidInput,
        "memory of 256 bytes",
    );
    buffer::<64>(&queue, memory()).unwrap();
    image::<2, 128>(&queue, memory()).unwrap();
}

#[test]
fn an_imported_image_is_like_any_other_while_it_is_acquired() {
    let ((fake, queue), (fd, is_closed)) = (open(sharing()), descriptor());
    let (memory, format) = (ExternalMemory::opaque_fd(fd, 64), Rgba::<Unorm8>::FORMAT);
    // SAFETY: the fake driver gives fresh memory for any descriptor.
    let image: DynImage =
        unsafe { DynImage::import(queue.context(), memory, format, [4, 4]) }.unwrap();
    assert!(is_closed());
    let mut image: Frame = image.into_typed().unwrap();
    assert_refused(
        queue.download_image(&image),
        InvalidInput,
        "is not acquired",
    );
    queue.acquire(&mut [&mut image]).unwrap();
    queue.fill_image(&mut image, [1, 2, 3, 4]).unwrap();
    assert_eq!(queue.download_image(&image).unwrap(), [[1, 2, 3, 4]; 16]);
    queue.release(&mut [&mut image]).unwrap();
    drop((image, queue));
    fake.assert_clean();
}

#[test]
fn a_descriptor_that_no_api_exports_reaches_no_driver() {
    let (fake, queue) = open(sharing());
    let file = |path| OwnedFd::from(File::open(path).unwrap());
    for fd in [
        file("/dev/null"),
        file("/"),
        std::io::pipe().unwrap().0.into(),
    ] {
        // SAFETY: the import fails.
        let semaphore = unsafe { Semaphore::import_opaque_fd(&queue, fd.try_clone().unwrap()) };
        assert_refused(semaphore, InvalidInput, "no API exports");
        assert_refused(
            buffer::<1>(&queue, ExternalMemory::opaque_fd(fd, 4)),
            InvalidInput,
            "no API exports",
        );
    }
    assert_eq!(fake.calls("clCreateBufferWithProperties"), 0);
}

#[test]
fn on_an_intel_gpu_a_pitched_image_lies_over_an_imported_buffer() -> Result<()> {
    let script =
        sharing().with(|script| script.platforms[0].name = "Intel(R) OpenCL Graphics".into());
    let (fake, queue) = open(script);
    let memory = ExternalMemory::opaque_fd(descriptor().0, 1024).row_pitch(256);
    // SAFETY: the fake driver gives fresh memory for any descriptor.
    let mut frame = unsafe { Frame::import(queue.context(), memory, [16, 4])? };
    assert_eq!(fake.calls("clCreateImageWithProperties"), 0);
    assert!(queue.fill_image(&mut frame, [1; 4]).is_err());
    queue.acquire(&mut [&mut frame])?;
    queue.fill_image(&mut frame, [1; 4])?;
    assert_eq!(queue.download_image(&frame)?, [[1; 4]; 64]);
    queue.release(&mut [&mut frame])?;
    drop((frame, queue));
    fake.assert_clean();
    Ok(())
}
