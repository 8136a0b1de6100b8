//! Sub-buffers in the rarer commands, where a driver may forget that they are parts of another, and
//! their ends. `model` covers the common commands.

use dyncl::pixel::Rgba;
use dyncl::{Buffer, ErrorKind, Feature, Image1dBuffer, Image2d, Placement, Program, Queue};
use test_harness::{Outcome, cases, skip};

use crate::fixture::queue_with;

cases![
    rectangles_are_placed_within_the_view @ 1.1,
    a_rectangle_moves_within_one_allocation @ 1.1,
    a_migrated_view_keeps_the_whole @ 1.1,
    views_and_their_parent_may_be_dropped_under_its_commands @ 1.1,
    overlapping_views_may_be_dropped_in_any_order @ 1.1,
    images_copy_from_and_to_the_view @ 1.1,
    a_line_over_a_view_has_its_pixels,
    a_plane_over_a_view_has_its_pixels,
];

type Quad = Rgba<u8>;

/// A multiple of every device's alignment, for sub-buffers and for images over them.
const START: usize = 1024;

/// A buffer of distinct elements, its second half, and what the whole should hold.
struct Halves {
    whole: Buffer<[u8; 4]>,
    view: Buffer<[u8; 4]>,
    model: Vec<[u8; 4]>,
}

impl Halves {
    fn new(queue: &Queue) -> dyncl::Result<Self> {
        let model = Vec::from_iter((0..2 * START as u32).map(u32::to_le_bytes));
        let mut whole = queue.upload(&model)?;
        let view = whole.sub_buffer(START..)?;
        Ok(Self { whole, view, model })
    }

    fn check(&self, queue: &Queue) -> Outcome {
        assert_eq!(queue.download(&self.view)?, self.model[START..]);
        assert_eq!(queue.download(&self.whole)?, self.model);
        Ok(())
    }
}

fn rectangles_are_placed_within_the_view() -> Outcome {
    let queue = Queue::auto()?;
    let (from, mut to) = (Halves::new(&queue)?, Halves::new(&queue)?);
    let (at, mut column) = (Placement::plane, [[0; 4]; 2]);
    queue.read_rect(
        &from.view,
        at([1, 1], 8),
        &mut column,
        at([0, 0], 1),
        [1, 2],
    )?;
    queue.write_rect(&mut to.view, at([2, 0], 4), &column, at([0, 0], 1), [1, 2])?;
    queue.copy_rect(
        &from.view,
        at([1, 1], 8),
        &mut to.view,
        at([3, 0], 4),
        [1, 2],
    )?;
    to.model[START + 2..][..2].fill(from.model[START + 9]);
    to.model[START + 6..][..2].fill(from.model[START + 17]);
    to.check(&queue)
}

fn a_rectangle_moves_within_one_allocation() -> Outcome {
    let queue = Queue::auto()?;
    let mut halves = Halves::new(&queue)?;
    let (near, far) = (
        Placement::volume([1, 0, 0], 3, 6),
        Placement::volume([0, 1, 0], 5, 15),
    );
    queue.copy_rect(&halves.whole, near, &mut halves.view, far, [1, 2, 2])?;
    for (from, to) in [(1, 5), (4, 10), (7, 20), (10, 25)] {
        halves.model[START + to] = halves.model[from];
    }
    halves.check(&queue)
}

fn a_migrated_view_keeps_the_whole() -> Outcome {
    let queue = Queue::auto()?;
    let mut halves = Halves::new(&queue)?;
    queue.migrate_to_host(&mut halves.view)?;
    queue.fill(halves.view.slice_mut(..1)?, [7; 4])?;
    halves.model[START] = [7; 4];
    queue.migrate_to_host(&mut halves.whole)?;
    queue.migrate_to_host(&mut halves.view)?;
    queue.migrate(&mut halves.view)?;
    halves.check(&queue)
}

fn views_and_their_parent_may_be_dropped_under_its_commands() -> Outcome {
    let queue = Queue::auto()?;
    let mut result = queue.zeros(2 * START)?;
    for round in 0..200_u32 {
        let mut whole = queue.zeros(2 * START)?;
        for _ in 0..4 {
            queue.fill(&mut whole.sub_buffer(START..)?, 1)?;
            queue.fill(&mut whole, round)?;
        }
        let view = whole.sub_buffer(START..)?;
        queue.copy(&whole, &mut result)?;
        drop((view, whole));
        assert_eq!(queue.download(result.slice(START..=START)?)?, [round]);
    }
    Ok(())
}

fn overlapping_views_may_be_dropped_in_any_order() -> Outcome {
    const LEN: usize = 4 * START;
    let (queue, mut rng) = (Queue::auto()?, fastrand::Rng::with_seed(8));
    // Some buffers end with their views, and one outlasts hundreds.
    for steps in [4; 20].into_iter().chain([400]) {
        let (mut whole, mut model) = (queue.zeros(LEN)?, vec![0; LEN]);
        let mut views = Vec::new();
        for step in 0..steps {
            let start = rng.usize(..4) * START;
            views.push((whole.sub_buffer(start..rng.usize(start + 1..=LEN))?, start));
            rng.shuffle(&mut views);
            views.truncate(4);
            let (view, start) = &mut views[0];
            model[*start..][..view.len()].fill(step);
            queue.fill(view, step)?;
            if rng.bool() {
                assert_eq!(queue.download(&whole)?, model);
            }
        }
    }
    Ok(())
}

fn images_copy_from_and_to_the_view() -> Outcome {
    let queue = queue_with(Feature::Images)?;
    let mut halves = Halves::new(&queue)?;
    // Only the view has been told of this.
    queue.fill(halves.view.slice_mut(2..3)?, [7; 4])?;
    halves.model[START + 2] = [7; 4];
    let mut image = Image2d::<Quad>::zeros(&queue, [3, 2])?;
    queue.copy_buffer_to_image(halves.view.slice(1..7)?, &mut image)?;
    assert_eq!(
        queue.download_image(&image)?,
        halves.model[START + 1..][..6]
    );
    queue.copy_image_to_buffer(&image, halves.view.slice_mut(9..15)?)?;
    halves.model.copy_within(START + 1..START + 7, START + 9);
    halves.check(&queue)
}

const FETCH: &str = "
    kernel void line(read_only image1d_buffer_t image, global uchar4 *out) {
        *out = convert_uchar4(read_imageui(image, 5));
    }";

fn a_line_over_a_view_has_its_pixels() -> Outcome {
    let queue = queue_with(Feature::Images)?;
    let mut halves = Halves::new(&queue)?;
    let image = match Image1dBuffer::<Quad>::from_buffer(&mut halves.view) {
        Err(error) if error.kind() == ErrorKind::Unsupported => return skip(error),
        made => made?,
    };
    let mut line = Program::build(queue.context(), FETCH)?.kernel("line")?;
    let mut pixel = queue.zeros::<dyncl::vector::UChar4>(1)?;
    // SAFETY: the one work-item reads a pixel of the image, and writes the one element.
    unsafe { queue.launch(&mut line, 1, (&image, &mut pixel))? };
    assert_eq!(
        queue.download(&pixel.cast::<[u8; 4]>()?)?,
        [halves.model[START + 5]]
    );
    Ok(())
}

fn a_plane_over_a_view_has_its_pixels() -> Outcome {
    let queue = queue_with(Feature::Images)?;
    let mut halves = Halves::new(&queue)?;
    let mut image = match Image2d::<Quad>::from_buffer(&mut halves.view, [1, 2], START / 2) {
        Err(error) if error.kind() == ErrorKind::Unsupported => return skip(error),
        made => made?,
    };
    let column = [START, START + START / 2];
    assert_eq!(
        queue.download_image(&image)?,
        column.map(|at| halves.model[at])
    );
    queue.fill_image(image.region_mut([0, 1], [1, 1])?, [7; 4])?;
    halves.model[column[1]] = [7; 4];
    halves.check(&queue)
}
