//! Kernels whose items share memory, and a search, against OpenCL C.

use dyncl::vector::{Float4, ULong4};
use dyncl::{Program, Queue};
use dyncl_compute::{Place, Result, Tensor};

use crate::blake2b::work;
use crate::cloud::physics;
use crate::{Form, compare, indices, ops, race, range, report, square};

fn by_hand(queue: &Queue) -> Result<Program> {
    let list = |items: &mut dyn Iterator<Item = String>| Vec::from_iter(items).join(", ");
    let round = |round: usize| {
        format!(
            "ROUND({})",
            list(&mut work::SIGMA[round % 10].iter().map(usize::to_string))
        )
    };
    let (iv, rounds) = (
        list(&mut work::IV.iter().map(|word| format!("{word}ul"))),
        String::from_iter((0..12).map(round)),
    );
    Program::build(
        queue.context(),
        &format!(
            "#define IV {iv}\n#define ROUNDS {rounds}\n{}",
            include_str!("shared.cl")
        ),
    )
}

pub fn run(queue: &Queue, side: usize, n: usize) -> Result<()> {
    let (place, len, program) = (Place::Device(queue.clone()), side * side, by_hand(queue)?);
    let ops = ops::Kernels::new(&place)?;
    let (a, mut c, mut kernel) = (
        square(&place, n)?,
        square(&place, n)?,
        program.kernel("product")?,
    );
    let tiles = |side| range(Form::ByHandInGroups, [side; 2], [16; 2]);
    compare("tiled matrix product", &mut c, |form, c| match form {
        Form::InRust => ops.tiled_product::<false>(&a, &a, c),
        // SAFETY: the tensors are squares of this side, which is a multiple of a tile's.
        _ => unsafe { queue.launch(&mut kernel, tiles(n), (n as i32, &a, &a, c)) },
    })?;

    compare("the same, with mul_add", &mut c, |form, c| match form {
        Form::InRust => ops.tiled_product::<true>(&a, &a, c),
        // SAFETY: as above.
        _ => unsafe { queue.launch(&mut kernel, tiles(n), (n as i32, &a, &a, c)) },
    })?;

    let (x, at, mut y) = (
        square(&place, side)?,
        indices(&place, len)?,
        Tensor::zeros(&place, &[side, side])?,
    );
    let mut kernel = program.kernel("transpose")?;
    compare("tiled transpose", &mut y, |form, y| match form {
        Form::InRust => ops.transpose(&x, y),
        // SAFETY: as above.
        _ => unsafe { queue.launch(&mut kernel, tiles(side), (side as i32, &x, y)) },
    })?;
    let mut kernel = program.kernel("permute")?;
    compare("scatter", &mut y, |form, y| match form {
        Form::InRust => ops.permute(&at, &x, y),
        // SAFETY: the indices are a permutation of those of the tensors.
        _ => unsafe { queue.launch(&mut kernel, range(form, [len], [256]), (&at, &x, y)) },
    })?;
    let (mut kernel, mut bins) = (program.kernel("histogram")?, queue.zeros::<u32>(256)?);
    let times = race(&place, 1, |form| match form {
        Form::InRust => ops.histogram(&at, &mut bins),
        // SAFETY: each work-item reads its own element, and there are 256 bins.
        _ => unsafe { queue.launch(&mut kernel, range(form, [len], [256]), (&at, &mut bins)) },
    })?;
    assert_eq!(
        queue.download(&bins)?,
        [(len / 256 * 3 * crate::ROUNDS) as u32; 256]
    );
    report("histogram; C's is global", times);
    drop((x, at, y));
    particles(queue, &program, side / 4)?;
    search(queue, &program, len * 4)
}

fn particles(queue: &Queue, program: &Program, side: usize) -> Result<()> {
    let (place, count) = (Place::Device(queue.clone()), side * side / 2);
    let (ops, mut kernel) = (physics::Kernels::new(&place)?, program.kernel("move")?);
    let (mut heads, mut next) = (
        queue.filled(side * side, physics::NONE)?,
        queue.zeros::<u32>(count)?,
    );
    let (mut all, mut moved) = (
        queue.zeros::<physics::Particle>(count)?,
        queue.zeros::<physics::Particle>(count)?,
    );
    let side = side as u32;
    ops.scatter(side, 1, &mut all)?;
    ops.link(side, &all, &mut heads, &mut next)?;
    let plain: Vec<Float4> = dyncl::bytemuck::pod_collect_to_vec(&queue.download(&all)?);
    let (plain, mut plain_moved) = (queue.upload(&plain)?, queue.zeros::<Float4>(count)?);
    let times = race(&place, 1, |form| match form {
        Form::InRust => ops.step(side, &heads, &next, &all, &mut moved),
        // SAFETY: `link` has made lists of these particles, and the kernel clamps to the cells.
        _ => unsafe {
            queue.launch(
                &mut kernel,
                range(form, [count], [256]),
                (side, &heads, &next, &plain, &mut plain_moved),
            )
        },
    })?;
    let mut pairs = queue
        .download(&moved)?
        .into_iter()
        .zip(queue.download(&plain_moved)?);
    assert!(
        pairs.all(|(own, other)| (own.speed[0] - other[2]).abs() < 1e-3),
        "the step differs"
    );
    report("particle step", times);
    Ok(())
}

fn search(queue: &Queue, program: &Program, len: usize) -> Result<()> {
    let (place, block) = (Place::Device(queue.clone()), [1, 2, 3, 4]);
    let (ops, mut kernel, mut least) = (
        work::Kernels::new(&place)?,
        program.kernel("nonce")?,
        queue.filled(1, u32::MAX)?,
    );
    let mut find = |form, zeros: u32| match form {
        Form::InRust => ops.nonce(0..len as u64, block, zeros),
        _ => {
            // SAFETY: the kernel touches only the one word, atomically.
            unsafe {
                queue.launch(
                    &mut kernel,
                    range(form, [len], [256]),
                    (0_u64, ULong4::new(block), zeros, &mut least),
                )?
            };
            Ok(queue
                .download(&least)?
                .pop()
                .filter(|&own| own != u32::MAX)
                .map(u64::from))
        }
    };
    report(
        "BLAKE2b search",
        race(&place, 1, |form| find(form, 60).map(drop))?,
    );
    assert_eq!(
        find(Form::InRust, 16)?.ok_or("none"),
        Ok(find(Form::ByHand, 16)?.unwrap_or_default())
    );
    Ok(())
}
