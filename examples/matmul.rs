//! Multiplies two square matrices in tiles, with the work-group size that profiles fastest.
//!
//! Usage: `matmul [SIDE]`

use std::process::ExitCode;
use std::time::{Duration, Instant};

use dyncl::{Buffer, ErrorKind, Event, Kernel, NdRange, Program, Queue};
use indicatif::{ProgressBar, ProgressIterator};

const SOURCE: &str = "
    kernel void matmul(uint n, global const float *a, global const float *b, global float *c) {
        local float tile_a[TILE][TILE], tile_b[TILE][TILE];
        size_t x = get_local_id(0), y = get_local_id(1);
        size_t column = get_global_id(0), row = get_global_id(1);
        float sum = 0;
        for (size_t at = 0; at < n; at += TILE) {
            tile_a[y][x] = row < n && at + x < n ? a[row * n + at + x] : 0;
            tile_b[y][x] = column < n && at + y < n ? b[(at + y) * n + column] : 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int k = 0; k < TILE; k++) sum += tile_a[y][k] * tile_b[k][x];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (row < n && column < n) c[row * n + column] = sum;
    }";

const TILES: [usize; 4] = [4, 8, 16, 32];
const TIMED_RUNS: usize = 3;

/// The operands and the result of `c = a * b`, each of `side * side` elements.
struct Product {
    side: u16,
    a: Buffer<f32>,
    b: Buffer<f32>,
    c: Buffer<f32>,
}

/// The kernel, built for one size of tile.
struct Tiled {
    tile: usize,
    kernel: Kernel,
}

impl Tiled {
    /// Gives `None` if the device cannot run work-groups so large.
    fn build(queue: &Queue, tile: usize) -> dyncl::Result<Option<Self>> {
        let kernel = Program::builder(queue.context())
            .source(SOURCE)
            .define("TILE", tile)
            .build()?
            .kernel("matmul")?;
        let fits = tile * tile <= kernel.work_group_info(queue.device())?.max_size()?;
        Ok(fits.then_some(Self { tile, kernel }))
    }

    fn run(&mut self, queue: &Queue, product: &mut Product) -> dyncl::Result<Event> {
        let Product { side, a, b, c } = product;
        let range = NdRange::new([usize::from(*side); 2]).local([self.tile; 2]);
        let args = (u32::from(*side), &*a, &*b, c);
        // SAFETY: a work-group is one tile, and each access is checked against the side.
        unsafe {
            queue
                .enqueue()
                .launch(&mut self.kernel, range.round_up(), args)
        }
    }

    /// The best of a few runs, since the first may include compiling.
    fn time(&mut self, queue: &Queue, product: &mut Product) -> dyncl::Result<Duration> {
        (0..TIMED_RUNS).try_fold(Duration::MAX, |best, _| {
            let start = Instant::now();
            let time = match self.run(queue, product)?.profile() {
                // The command has ended, but the driver has no clock.
                Err(error) if error.kind() == ErrorKind::Unsupported => start.elapsed(),
                profile => profile?.duration()?,
            };
            Ok(best.min(time))
        })
    }
}

/// Returns the product and the name of the device.
fn matmul_on_device(side: u16, a: &[f32], b: &[f32]) -> dyncl::Result<(Vec<f32>, String)> {
    let queue = Queue::builder(Queue::auto()?.context())
        .profiling(true)
        .build()?;
    let mut product = Product {
        side,
        a: queue.upload(a)?,
        b: queue.upload(b)?,
        c: queue.zeros(a.len())?,
    };

    let bar = ProgressBar::new(TILES.len() as u64);
    let mut timed = Vec::new();
    for tile in TILES.into_iter().progress_with(bar.clone()) {
        if tile <= side.into()
            && let Some(mut tiled) = Tiled::build(&queue, tile)?
        {
            let time = tiled.time(&queue, &mut product)?;
            bar.suspend(|| println!("{tile:2} x {tile:<2} {time:>10.1?}"));
            timed.push((time, tiled));
        }
    }
    let mut best = match timed.into_iter().min_by_key(|(time, _)| *time) {
        Some((_, tiled)) => tiled,
        None => Tiled::build(&queue, 1)?.expect("every device runs work-groups of one"),
    };
    println!("chose {0} x {0}", best.tile);

    // So that the check sees the chosen kernel's work alone.
    queue.fill(&mut product.c, f32::NAN)?;
    best.run(&queue, &mut product)?;
    Ok((queue.download(&product.c)?, queue.device().to_string()))
}

/// The product of a square matrix and a vector.
fn apply(matrix: &[f32], vector: &[f64]) -> Vec<f64> {
    let dot = |row: &[f32]| row.iter().zip(vector).map(|(&m, v)| f64::from(m) * v).sum();
    matrix.chunks(vector.len()).map(dot).collect()
}

fn main() -> ExitCode {
    let side = std::env::args().nth(1).map_or(Ok(500), |side| side.parse());
    let Ok(side @ 1..=8192_u16) = side else {
        eprintln!("usage: matmul [SIDE], with a side from 1 to 8192");
        return ExitCode::FAILURE;
    };
    // Small whole numbers, so that every sum is exact.
    let len = usize::from(side).pow(2);
    let a: Vec<f32> = (0..len).map(|i| (i % 7) as f32 - 3.0).collect();
    let b: Vec<f32> = (0..len).map(|i| (i % 11) as f32 - 4.0).collect();

    // Comparing (a * b) * v with a * (b * v) is far quicker than multiplying again.
    let v: Vec<f64> = (1..=side).map(f64::from).collect();
    match matmul_on_device(side, &a, &b) {
        Ok((c, device)) if apply(&c, &v) == apply(&a, &apply(&b, &v)) => {
            println!("matmul: ok on {device}");
        }
        Ok((_, device)) => {
            eprintln!("matmul: wrong result on {device}");
            return ExitCode::FAILURE;
        }
        Err(reason) => println!(
            "matmul: unsupported ({})",
            reason.to_string().replace('\n', " ")
        ),
    }
    ExitCode::SUCCESS
}
