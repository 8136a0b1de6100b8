//! Images as the host sees them: every geometry and format, against a model.

use dyncl::access::{ReadOnly, ReadWrite};
use dyncl::geometry::{Geometry, Line, LineArray, LineBuffer, Plane, PlaneArray, Volume};
use dyncl::pixel::*;
use dyncl::{
    ErrorKind, Image, Image1dBuffer, Image2d, Image2dArray, Image3d, MemoryKind, Pod, Queue,
    Version,
};
use fastrand::Rng;
use test_harness::{Outcome, cases, skip};

cases![
    lines_match_a_model,
    line_arrays_match_a_model,
    line_buffers_match_a_model,
    planes_match_a_model @ 1.1,
    plane_arrays_match_a_model,
    volumes_match_a_model @ 1.1,
    every_listed_format_keeps_the_bits_of_fills_and_writes @ 1.1,
    every_normalized_byte_is_filled_exactly @ 1.1,
    a_plane_copies_to_a_slice_of_another_geometry @ 1.1,
    a_row_copies_between_any_two_geometries,
    a_line_over_a_buffer_shares_its_contents_and_order,
    a_plane_over_a_buffer_keeps_its_pitch,
    read_guards_outlive_each_other @ 1.1,
    queries_describe_the_image @ 1.1 @ 1.2,
];

type Quad = Rgba<u8>;

fn random<T: Pod>(rng: &mut Rng, len: usize) -> Vec<T> {
    let mut values = vec![T::zeroed(); len];
    rng.fill(bytemuck::cast_slice_mut(&mut values));
    values
}

fn lines_match_a_model() -> Outcome {
    matches_a_model::<Line>([13])
}

fn line_arrays_match_a_model() -> Outcome {
    matches_a_model::<LineArray>([7, 4])
}

fn line_buffers_match_a_model() -> Outcome {
    matches_a_model::<LineBuffer>([13])
}

fn planes_match_a_model() -> Outcome {
    matches_a_model::<Plane>([7, 5])
}

fn plane_arrays_match_a_model() -> Outcome {
    matches_a_model::<PlaneArray>([5, 4, 3])
}

fn volumes_match_a_model() -> Outcome {
    matches_a_model::<Volume>([5, 4, 3])
}

/// Where the pixels of a region lie among all of the image's.
fn indices(size: &[usize], origin: &[usize], extent: &[usize]) -> Vec<usize> {
    (0..size.len()).rev().fold(vec![0], |outer, axis| {
        let along =
            |start: usize| (0..extent[axis]).map(move |at| start * size[axis] + origin[axis] + at);
        outer.into_iter().flat_map(along).collect()
    })
}

/// Random regions, empty ones too, go through every kind of transfer on two queues.
fn matches_a_model<G: Geometry>(size: G::Coords) -> Outcome {
    let first = Queue::auto()?;
    let queues = [Queue::builder(first.context()).build()?, first];
    let mut image = match Image::<Quad, G>::zeros(&queues[0], size) {
        Err(error) if error.kind() == ErrorKind::Unsupported => {
            assert!(
                ![MemoryKind::IMAGE_2D, MemoryKind::IMAGE_3D].contains(&G::KIND),
                "{error}"
            );
            return skip(error);
        }
        made => made?,
    };
    let mut rng = Rng::with_seed(4);
    let mut model = vec![[0; 4]; size.as_ref().iter().product()];
    assert_eq!(queues[1].download_image(&image)?, model);
    let palette = random(&mut rng, model.len());
    let other = Image::<Quad, G, ReadOnly>::from_slice(&queues[0], size, &palette)?;

    for step in 0..105 {
        let queue = &queues[rng.usize(..2)];
        let (mut origin, mut source, mut extent) = (size, size, size);
        for (axis, &side) in size.as_ref().iter().enumerate() {
            let len = rng.usize(usize::from(step % 11 != 6)..=side);
            extent.as_mut()[axis] = len;
            origin.as_mut()[axis] = rng.usize(..=side - len);
            source.as_mut()[axis] = rng.usize(..=side - len);
        }
        let places = |origin: G::Coords| indices(size.as_ref(), origin.as_ref(), extent.as_ref());
        let to = image.region_mut(origin, extent)?;
        let mut pixels: Vec<[u8; 4]> = random(&mut rng, to.len());
        match step % 7 {
            0 => queue.write_image(to, &pixels)?,
            1 => {
                pixels.fill(palette[step % palette.len()]);
                queue.fill_image(to, palette[step % palette.len()])?;
            }
            2 => {
                pixels = places(source).iter().map(|&at| palette[at]).collect();
                queue.copy_image(other.region(source, extent)?, to)?;
            }
            3 => {
                let buffer = queue.upload(&[&[[9; 4]], &pixels[..]].concat())?;
                queue.copy_buffer_to_image(buffer.slice(1..)?, to)?;
            }
            4 => drop(queue.enqueue().write_image(to, pixels.clone())?),
            5 => drop(queue.scope(|scope| scope.write_image(to, &pixels))?),
            _ => {
                let mut map = queue.map_image_mut(to)?;
                map.rows_mut()
                    .flatten()
                    .zip(&pixels)
                    .for_each(|(to, from)| *to = *from);
            }
        }
        places(origin)
            .into_iter()
            .zip(pixels)
            .for_each(|(at, pixel)| model[at] = pixel);

        let queue = &queues[rng.usize(..2)];
        let from = image.region(source, extent)?;
        let mut room = vec![[9; 4]; from.len()];
        let seen = match step % 5 {
            0 => queue.download_image(from)?,
            1 => queue.map_image(from)?.rows().flatten().copied().collect(),
            2 => queue.enqueue().read_image(from, room)?.wait()?,
            3 => {
                queue.scope(|scope| scope.read_image(from, &mut room))?;
                room
            }
            _ => {
                let mut buffer = queue.zeros(from.len() + 2)?;
                queue.copy_image_to_buffer(from, buffer.slice_mut(2..)?)?;
                queue.download(buffer.slice(2..)?)?
            }
        };
        let expected: Vec<_> = places(source).iter().map(|&at| model[at]).collect();
        let what = format!("step {step}: {extent:?} to {origin:?}, and from {source:?}");
        assert_eq!(queue.download_image(&image)?, model, "{what}");
        assert_eq!(seen, expected, "{what}");
    }
    queues[0].migrate_to_host(&mut image)?;
    queues[1].migrate(&mut image)?;
    assert_eq!(
        queues[0].download_image(&image.try_clone(&queues[1])?)?,
        model
    );
    Ok(())
}

/// Whether the device has the format.
fn keeps_bits<F: Format>(queue: &Queue) -> dyncl::Result<bool> {
    let formats = queue
        .context()
        .image_formats(MemoryKind::IMAGE_2D, ReadWrite)?;
    let made = Image2d::<F>::zeros(queue, [3, 2]);
    if !formats.contains(&F::FORMAT) {
        assert_eq!(made.unwrap_err().kind(), ErrorKind::Unsupported);
        return Ok(false);
    }
    let (mut image, mut rng) = (made?, Rng::with_seed(1));
    let bits = |pixels: &[F::Pixel]| bytemuck::cast_slice::<_, u8>(pixels).to_vec();
    let holds = |image: &Image2d<F>, pixels: &[F::Pixel]| {
        queue
            .download_image(image)
            .map(|read| assert_eq!(bits(&read), bits(pixels), "{}", F::FORMAT))
    };
    holds(&image, &[bytemuck::Zeroable::zeroed(); 6])?;
    let mut model = random(&mut rng, 6);
    queue.write_image(&mut image, &model)?;
    // These hold a NaN, a subnormal number and the lowest integers, which no colour may give.
    let extremes = [[0xff; 4], [1, 0, 0, 0], [0x80; 4], [0, 0x80, 0, 0x80]]
        .map(|word| bytemuck::pod_read_unaligned(&word.repeat(4)[..size_of::<F::Pixel>()]));
    for pixel in random(&mut rng, 4).into_iter().chain(extremes) {
        queue.fill_image(image.region_mut([1, 1], [2, 1])?, pixel)?;
        model[4..].fill(pixel);
        holds(&image, &model)?;
    }
    Ok(true)
}

fn every_listed_format_keeps_the_bits_of_fills_and_writes() -> Outcome {
    let queue = Queue::auto()?;
    macro_rules! count {
        ($($format:ty),*) => { 0 $(+ usize::from(keeps_bits::<$format>(&queue)?))* };
    }
    let required = count!(
        Rgba<Unorm8>,
        Rgba<Unorm16>,
        Rgba<u8>,
        Rgba<u16>,
        Rgba<u32>,
        Rgba<i8>,
        Rgba<i16>,
        Rgba<i32>,
        Rgba<f32>,
        Bgra<Unorm8>
    );
    assert_eq!(required, 10);
    #[cfg(feature = "half")]
    assert!(keeps_bits::<Rgba<half::f16>>(&queue)?);
    let optional = count!(
        Rgba<Snorm8>,
        Rgba<Snorm16>,
        R<Unorm8>,
        R<i16>,
        R<f32>,
        Rg<u8>,
        Rg<f32>,
        A<Unorm8>,
        Ra<u16>,
        Bgra<i8>,
        Argb<Unorm8>,
        Abgr<u8>,
        Intensity<f32>,
        Luminance<Unorm16>,
        Srgba8,
        Sbgra8,
        Rgb565,
        Rgb555,
        Rgb101010,
        Rgba1010102,
        Depth16,
        Depth32
    );
    println!("{optional} optional formats");
    Ok(())
}

fn every_normalized_byte_is_filled_exactly() -> Outcome {
    let queue = Queue::auto()?;
    let bytes: Vec<u8> = (0..=u8::MAX).collect();
    let pixels = bytes.as_chunks().0;
    let mut image = Image2d::<Rgba<Unorm8>>::zeros(&queue, [64, 1])?;
    for (x, &pixel) in pixels.iter().enumerate() {
        queue
            .enqueue()
            .fill_image(image.region_mut([x, 0], [1, 1])?, pixel)?;
    }
    assert_eq!(queue.download_image(&image)?, pixels);
    Ok(())
}

fn a_plane_copies_to_a_slice_of_another_geometry() -> Outcome {
    let queue = Queue::auto()?;
    let [o, a, b, c, d] = [0, 1, 2, 3, 4].map(|value| [value; 4]);
    let mut plane = Image2d::<Quad>::from_slice(&queue, [2, 2], &[a, b, c, d])?;
    queue.copy_image_within(&mut plane, [0, 0], [1, 1], [1, 1])?;
    let mut volume = Image3d::<Quad>::zeros(&queue, [2, 2, 2])?;
    queue
        .enqueue()
        .copy_image(&plane, volume.region_mut([0, 0, 1], [2, 2, 1])?)?
        .wait()?;
    assert_eq!(queue.download_image(&volume)?, [o, o, o, o, a, b, c, a]);
    if queue.device().version() >= Version::V1_2 {
        let mut layers = Image2dArray::<Quad>::filled(&queue, [2, 2, 2], d)?;
        queue.copy_image(&plane, layers.region_mut([0, 0, 0], [2, 2, 1])?)?;
        assert_eq!(queue.download_image(&layers)?, [a, b, c, a, d, d, d, d]);
    }
    Ok(())
}

fn read_guards_outlive_each_other() -> Outcome {
    let queue = Queue::auto()?;
    let mut image = Image2d::<Quad>::filled(&queue, [64, 64], [1; 4])?;
    let (ended, kept) = (queue.map_image(&image)?, queue.map_image(&image)?);
    ended.unmap()?;
    queue.finish()?;
    assert!(kept.rows().eq([[[1; 4]; 64]; 64].iter()));
    kept.unmap()?;
    queue.fill_image(&mut image, [2; 4])?;
    assert!(
        queue
            .map_image(&image)?
            .rows()
            .eq([[[2; 4]; 64]; 64].iter())
    );
    Ok(())
}

fn a_row_copies_between_any_two_geometries() -> Outcome {
    let queue = Queue::auto()?;
    if queue.device().version() < Version::V1_2 {
        return skip("OpenCL 1.1 has only 2D and 3D images");
    }
    row_copies_to_each::<Line>(&queue)?;
    row_copies_to_each::<LineArray>(&queue)?;
    row_copies_to_each::<LineBuffer>(&queue)?;
    row_copies_to_each::<Plane>(&queue)?;
    row_copies_to_each::<PlaneArray>(&queue)?;
    row_copies_to_each::<Volume>(&queue)
}

fn row_copies_to_each<From: Geometry>(queue: &Queue) -> Outcome {
    row_copies::<From, Line>(queue)?;
    row_copies::<From, LineArray>(queue)?;
    row_copies::<From, LineBuffer>(queue)?;
    row_copies::<From, Plane>(queue)?;
    row_copies::<From, PlaneArray>(queue)?;
    row_copies::<From, Volume>(queue)
}

fn coords<G: Geometry>(axes: [usize; 3]) -> G::Coords {
    let mut coords = G::Coords::default();
    coords
        .as_mut()
        .iter_mut()
        .zip(axes)
        .for_each(|(coord, axis)| *coord = axis);
    coords
}

/// Two pixels go from one image to another, and on along its last axis, which may be of layers.
fn row_copies<From: Geometry, To: Geometry>(queue: &Queue) -> Outcome {
    const SIZE: [usize; 3] = [6, 4, 4];
    const ROW: [usize; 3] = [2, 1, 1];
    fn index<G: Geometry>(origin: G::Coords) -> usize {
        let [size, extent] = [SIZE, ROW].map(coords::<G>);
        indices(size.as_ref(), origin.as_ref(), extent.as_ref())[0]
    }
    let (size, extent) = (coords::<From>(SIZE), coords::<To>(ROW));
    let pixels = random(&mut Rng::with_seed(6), size.as_ref().iter().product());
    let from = Image::<Quad, From>::from_slice(queue, size, &pixels)?;
    let mut to = Image::<Quad, To>::zeros(queue, coords::<To>(SIZE))?;
    let mut model = queue.download_image(&to)?;

    let (source, first) = (coords::<From>([1, 3, 2]), coords::<To>([3, 2, 3]));
    let mut second = first;
    *second.as_mut().last_mut().unwrap() = 1;
    let row = from.region(source, coords::<From>(ROW))?;
    queue.copy_image(row, to.region_mut(first, extent)?)?;
    queue.copy_image_within(&mut to, first, second, extent)?;
    for place in [first, second] {
        model[index::<To>(place)..][..2].copy_from_slice(&pixels[index::<From>(source)..][..2]);
    }
    assert_eq!(
        queue.download_image(&to)?,
        model,
        "{:?} to {:?}",
        From::KIND,
        To::KIND
    );
    Ok(())
}

fn a_line_over_a_buffer_shares_its_contents_and_order() -> Outcome {
    let queue = Queue::auto()?;
    let other = Queue::builder(queue.context()).build()?;
    let mut buffer = queue.filled(8, [1; 4])?;
    let mut image = match Image1dBuffer::<Quad>::from_buffer(&mut buffer) {
        Err(error) if error.kind() == ErrorKind::Unsupported => return skip(error),
        made => made?,
    };
    queue.fill(buffer.slice_mut(4..)?, [2; 4])?;
    assert_eq!(
        other.download_image(image.region([3], [2])?)?,
        [[1; 4], [2; 4]]
    );
    other.fill_image(image.region_mut([0], [1])?, [3; 4])?;
    assert_eq!(queue.download(buffer.slice(..2)?)?, [[3; 4], [1; 4]]);

    let map = queue.map(&buffer)?;
    assert_eq!(
        other.fill_image(&mut image, [4; 4]).unwrap_err().kind(),
        ErrorKind::Mapped
    );
    drop(map);
    drop(buffer);
    assert_eq!(queue.download_image(image.region([7], [1])?)?, [[2; 4]]);
    Ok(())
}

fn a_plane_over_a_buffer_keeps_its_pitch() -> Outcome {
    let queue = Queue::auto()?;
    let pitch = queue
        .device()
        .image_pitch_alignment()
        .map_or(4, |pixels| pixels.max(4) as usize);
    let mut model: Vec<[u8; 4]> = random(&mut Rng::with_seed(2), 2 * pitch);
    let mut buffer = queue.upload(&model)?;
    let mut image = match Image2d::<Quad>::from_buffer(&mut buffer, [3, 2], pitch) {
        Err(error) if error.kind() == ErrorKind::Unsupported => return skip(error),
        made => made?,
    };
    assert_eq!(
        queue.download_image(&image)?,
        [&model[..3], &model[pitch..][..3]].concat()
    );
    queue.fill_image(image.region_mut([1, 1], [2, 1])?, [7; 4])?;
    model[pitch + 1..][..2].fill([7; 4]);
    assert_eq!(queue.download(&buffer)?, model);
    Ok(())
}

fn queries_describe_the_image() -> Outcome {
    let queue = Queue::auto()?;
    let image = Image3d::<Rgba<f32>, ReadOnly>::zeros(&queue, [5, 4, 3])?;
    let info = image.info();
    assert_eq!([info.width()?, info.height()?, info.depth()?], image.size());
    assert_eq!(
        (info.format()?, info.element_size()?),
        (Rgba::<f32>::FORMAT, 16)
    );
    assert_eq!(image.memory().kind()?, MemoryKind::IMAGE_3D);
    assert!(
        image
            .memory()
            .flags()?
            .contains(dyncl::MemoryFlags::READ_ONLY)
    );
    Ok(())
}
