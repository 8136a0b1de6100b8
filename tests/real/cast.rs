//! Buffers and slices that are borrowed as another type.

use dyncl::ErrorKind::InvalidInput;
use dyncl::vector::Float4;
use dyncl::{Pod, Program, Queue, Zeroable};
use test_harness::{Outcome, cases};

use crate::fixture::{add_and_blend, refusal, sibling};

cases![
    a_cast_buffer_is_an_argument,
    commands_on_either_type_keep_their_order @ 1.1,
    cast_slices_transfer_only_their_bytes,
    uneven_or_unaligned_casts_are_refused,
    a_buffer_put_in_through_a_cast_stays_in_bounds,
];

fn a_cast_buffer_is_an_argument() -> Outcome {
    let source =
        "kernel void mix3(global const uint *a, global const char *b, global float4 *out) {
        *out = (float4)(a[0], a[1], b[0], b[1]);
    }";
    let queue = Queue::auto()?;
    let mut kernel = Program::build(queue.context(), source)?.kernel("mix3")?;
    let words = queue.upload::<u8>(bytemuck::cast_slice(&[7_u32, 70_000]))?;
    let (text, mut floats) = (queue.upload(&[b'a', 255])?, queue.zeros::<f32>(4)?);
    let (a, b) = (words.cast_ref::<u32>()?, text.cast_ref::<i8>()?);
    let out = floats.cast_mut::<Float4>()?;
    assert_eq!((a.len(), b.len(), out.len()), (2, 2, 1));
    // SAFETY: one work-item reads two elements of each input, and writes one.
    unsafe { queue.launch(&mut kernel, 1, (a, b, out))? };
    assert_eq!(queue.download(&floats)?, [7.0, 70_000.0, 97.0, -1.0]);
    Ok(())
}

fn commands_on_either_type_keep_their_order() -> Outcome {
    let first = Queue::auto()?;
    let (second, (mut add, _)) = (sibling(&first)?, add_and_blend(&first)?);
    let mut bytes = first.zeros::<u8>(4096)?;
    for round in 1..=10 {
        first.fill(&mut bytes, round)?;
        // SAFETY: one work-item for each element.
        unsafe { second.launch(&mut add, 1024, (0x0101_0101_u32, bytes.cast_mut::<u32>()?))? };
        assert_eq!(first.download(&bytes)?, [round + 1; 4096]);
    }
    Ok(())
}

fn cast_slices_transfer_only_their_bytes() -> Outcome {
    let queue = Queue::auto()?;
    let mut bytes = queue.zeros::<u8>(40)?;
    queue.write(bytes.slice_mut(..4)?.cast()?, &[0x0101_0101_u32])?;
    queue.fill(bytes.slice_mut(4..28)?.cast()?, [0x0202_0202_u32; 3])?;
    queue.fill(bytes.slice_mut(32..36)?.cast()?, [3_u8; 4])?;
    let words = queue.download(bytes.slice(..)?.cast::<u32>()?)?;
    assert_eq!(
        words,
        [1, 2, 2, 2, 2, 2, 2, 0, 3, 0].map(|n| n * 0x0101_0101)
    );
    Ok(())
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(256))]
struct Page([u8; 256]);

fn uneven_or_unaligned_casts_are_refused() -> Outcome {
    let mut bytes = Queue::auto()?.zeros::<u8>(256)?;
    let refusals = [
        bytes.cast_ref::<[u8; 3]>().map(drop),
        bytes.cast_mut::<()>().map(drop),
        bytes.cast_ref::<Page>().map(drop),
        bytes.slice(..6)?.cast::<u32>().map(drop),
        bytes.slice_mut(2..6)?.cast::<u32>().map(drop),
    ];
    assert_eq!(
        refusals.map(|result| refusal(InvalidInput, result)),
        [
            "256 bytes do not divide into `[u8; 3]`s of 3",
            "256 bytes do not divide into `()`s of 0",
            "`drivers::cast::Page` is aligned to more than a buffer's 128 bytes",
            "6 bytes do not divide into `u32`s of 4",
            "`u32`s must start at a multiple of 4 bytes, not at 2",
        ]
    );
    Ok(())
}

fn a_buffer_put_in_through_a_cast_stays_in_bounds() -> Outcome {
    let queue = Queue::auto()?;
    let mut words = queue.zeros::<u32>(100)?;
    *words.cast_mut::<u8>()? = queue.filled(7, 1)?;
    assert_eq!(queue.download(&words)?, [0x0101_0101]);
    Ok(())
}
