//! Spreads heat over a ring-shaped plate, of which each MPI rank holds a band of rows, on its device or its cores.
//! Rank 0 checks the result against one process. The argument is a folder for built programs, which ranks may share.
#![forbid(unsafe_code)]

use std::ops::Range;
use std::{env, mem};

use dyncl_compute::dyncl::ProgramCache;
use dyncl_compute::{Place, Tensor};
use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::point_to_point::send_receive_into;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const ROWS: usize = 250;
const COLUMNS: usize = 128;
const STEPS: usize = 20;

#[dyncl_compute::device]
mod ops {
    use dyncl_compute::Grid;

    #[kernel]
    pub fn diffuse(#[at] at: [usize; 2], from: Grid<f32>, to: &mut f32) {
        let vertical = from.clamped(at, [-1, 0]) + from.clamped(at, [1, 0]);
        let horizontal = from.clamped(at, [0, -1]) + from.clamped(at, [0, 1]);
        *to = 0.5 * from.clamped(at, [0, 0]) + 0.125 * (vertical + horizontal);
    }

    fn thousandths(#[each] heat: f32) -> u64 {
        (heat * 1000.0) as u64
    }

    /// Sums integers, since a sum of floats would depend on how the rows are divided.
    #[reduce(identity = 0, map = thousandths)]
    pub fn total(a: u64, b: u64) -> u64 {
        a + b
    }
}

/// The rows that a rank holds.
fn band(rank: i32, ranks: i32) -> Range<usize> {
    let start = |rank: i32| ROWS * rank as usize / ranks as usize;
    start(rank)..start(rank + 1)
}

/// Steps some rows, and returns their heat and its total. `exchange` takes the first and the last of
/// those rows, and returns the row above them and the row below.
fn simulate(
    place: &Place,
    ops: &ops::Kernels,
    rows: Range<usize>,
    exchange: impl Fn([Vec<f32>; 2]) -> [Vec<f32>; 2],
) -> Result<(Vec<f32>, u64)> {
    // One more row at each end holds a neighbour's border.
    let shape = [rows.len() + 2, COLUMNS];
    let (first, last) = (1, rows.len());
    let mut heat = vec![0.0; COLUMNS];
    heat.extend((rows.start * COLUMNS..rows.end * COLUMNS).map(|i| (1 + i * i % 101) as f32));
    heat.extend([0.0; COLUMNS]);

    // Only the borders leave the device between steps.
    let mut from = Tensor::from_vec(place, &shape, heat)?;
    let mut to = Tensor::zeros(place, &shape)?;
    for _ in 0..STEPS {
        let border = |row| from.range(row..=row)?.into_vec();
        let received = exchange([border(first)?, border(last)?]);
        for (row, values) in [first - 1, last + 1].into_iter().zip(received) {
            let values = Tensor::from_vec(&Place::Host, &[1, COLUMNS], values)?;
            from.copy_range_from(row..=row, &values)?;
        }
        ops.diffuse(&from, &mut to)?;
        mem::swap(&mut from, &mut to);
    }
    let own = from.range(first..=last)?;
    Ok((own.to_vec()?, ops.total(&own)?))
}

/// A host's cards often have one name, so this adds the device's index in its platform.
fn describe(place: &Place) -> Result<String> {
    if let Place::Device(queue) = place {
        let devices = queue.device().platform().devices()?;
        let index = devices.iter().position(|device| device == queue.device());
        return Ok(format!("device {}, {place}", index.ok_or("unlisted")?));
    }
    Ok(format!("the CPU ({})", place.reason().ok_or("no reason")?))
}

fn run(world: &SimpleCommunicator) -> Result<()> {
    let (rank, ranks) = (world.rank(), world.size());
    let folder = env::args_os().nth(1).ok_or("usage: mpi-stencil CACHE")?;
    if ranks as usize > ROWS {
        return Err(format!("{ranks} ranks cannot divide {ROWS} rows").into());
    }

    let place = Place::auto(); // this rank's device, or the host's cores
    let ops = ops::Kernels::new(&place)?.with_cache(&ProgramCache::new(folder));
    let local = world.split_shared(rank).rank();
    // One write, so that the launcher does not mix the lines of two ranks.
    let line = format!("rank {rank}, {local} on its host: {}\n", describe(&place)?);
    print!("{line}");

    let above = world.process_at_rank((rank + ranks - 1) % ranks);
    let below = world.process_at_rank((rank + 1) % ranks);
    let (heat, own_total) = simulate(&place, &ops, band(rank, ranks), |[first, last]| {
        let [mut from_above, mut from_below] = [vec![0.0; COLUMNS], vec![0.0; COLUMNS]];
        send_receive_into(&first[..], &above, &mut from_below[..], &below);
        send_receive_into(&last[..], &below, &mut from_above[..], &above);
        [from_above, from_below]
    })?;
    let mut total = 0_u64;
    world.all_reduce_into(&own_total, &mut total, SystemOperation::sum());

    if rank != 0 {
        world.process_at_rank(0).send(&heat[..]);
        return Ok(());
    }
    let mut plate = heat;
    for other in 1..ranks {
        plate.extend(world.process_at_rank(other).receive_vec::<f32>().0);
    }
    let host = ops::Kernels::new(&Place::Host)?;
    let alone = simulate(&Place::Host, &host, 0..ROWS, |[first, last]| [last, first])?;
    if (plate, total) != alone {
        return Err("the result differs from that of one process".into());
    }
    println!("mpi-stencil: ok, {ranks} ranks equal one process, with a total of {total}");
    Ok(())
}

fn main() -> Result<()> {
    // Drivers and `rayon` start threads, but only this one calls MPI.
    let (universe, _) =
        mpi::initialize_with_threading(Threading::Funneled).ok_or("MPI has already started")?;
    let world = universe.world();
    if let Err(error) = run(&world) {
        eprintln!("rank {}: {error}", world.rank());
        // Returning would leave the other ranks waiting for this one.
        world.abort(1);
    }
    Ok(())
}
