//! Kernels in Rust against hand-written ones, as ratios of times within one run.
//!
//! Usage: `cargo bench -p dyncl-compute [-- LOG2_ITEMS]`. The default, 28, needs 3 GiB on the device.

use std::env;
use std::hint::black_box;
use std::time::Instant;

use dyncl::{NdRange, Program, Queue};
use dyncl_compute::{Place, Result, Tensor};
use rayon::prelude::*;

#[dyncl_compute::device]
mod ops {
    use dyncl_compute::Grid;

    #[kernel]
    pub fn saxpy(a: f32, #[each] x: f32, y: &mut f32) {
        *y += a * x;
    }

    #[kernel]
    pub fn gather(table: &[f32], #[each] i: u32, out: &mut f32) {
        *out = table[i as usize];
    }

    #[kernel]
    pub fn blur(#[at] at: [usize; 2], from: Grid<f32>, out: &mut f32) {
        let mut sum = 0.0;
        for down in -1..2 {
            for right in -1..2 {
                sum += from.clamped(at, [down, right]);
            }
        }
        *out = sum * (1.0 / 9.0);
    }

    #[kernel]
    pub fn product(#[at] [row, column]: [usize; 2], n: usize, a: &[f32], b: &[f32], c: &mut f32) {
        let mut sum = 0.0;
        for k in 0..n {
            sum += a[row * n + k] * b[k * n + column];
        }
        *c = sum;
    }

    #[reduce(identity = 0.0)]
    pub fn sum(a: f32, b: f32) -> f32 {
        a + b
    }
}

/// As one would write them for speed: no checks, no guards, 32-bit indices, and fused multiply-adds.
const BY_HAND: &str = "
    kernel void saxpy(float a, global const float *restrict x, global float *restrict y) {
        size_t i = get_global_id(0);
        y[i] += a * x[i];
    }
    kernel void gather(global const float *restrict table, global const uint *restrict at, global float *restrict out) {
        size_t i = get_global_id(0);
        out[i] = table[at[i]];
    }
    kernel void blur(int n, global const float *restrict from, global float *restrict out) {
        int x = get_global_id(0), y = get_global_id(1);
        float sum = 0;
        for (int down = -1; down < 2; down++)
            for (int right = -1; right < 2; right++)
                sum += from[clamp(y + down, 0, n - 1) * n + clamp(x + right, 0, n - 1)];
        out[y * n + x] = sum * (1.0f / 9.0f);
    }
    kernel void product(int n, global const float *restrict a, global const float *restrict b, global float *restrict c) {
        int column = get_global_id(0), row = get_global_id(1);
        float sum = 0;
        for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
        c[row * n + column] = sum;
    }";

const ROUNDS: usize = 15;

/// Who does the work. By hand, a device's groups are chosen by the driver, or have 256 work-items.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    InRust,
    ByHand,
    ByHandInGroups,
}

/// Gives the median time of the kernel in Rust, and that of the faster form by hand. They take turns.
fn race(place: &Place, calls: u32, mut work: impl FnMut(Form) -> Result<()>) -> Result<[f64; 2]> {
    let mut times = [const { Vec::new() }; 3];
    for _ in 0..ROUNDS {
        for (form, times) in [Form::InRust, Form::ByHand, Form::ByHandInGroups]
            .into_iter()
            .zip(&mut times)
        {
            let start = Instant::now();
            (0..calls).try_for_each(|_| work(form))?;
            if let Place::Device(queue) = place {
                queue.finish()?;
            }
            times.push(start.elapsed().as_secs_f64() / f64::from(calls));
        }
    }
    let [in_rust, by_hand, in_groups] = times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    });
    Ok([in_rust, by_hand.min(in_groups)])
}

fn report(name: &str, [in_rust, by_hand]: [f64; 2]) {
    println!(
        "{name:<28}{:>11.1} µs{:>11.1} µs{:>8.2}",
        in_rust * 1e6,
        by_hand * 1e6,
        in_rust / by_hand
    );
}

fn range<const N: usize>(form: Form, size: [usize; N], group: [usize; N]) -> NdRange<N> {
    match form {
        Form::ByHandInGroups => NdRange::new(size).local(group),
        _ => NdRange::new(size),
    }
}

/// A square of `side` by `side` small whole numbers, whose sums and products are exact.
fn square(place: &Place, side: usize) -> Result<Tensor<f32>> {
    let values: Vec<_> = (0..side * side)
        .into_par_iter()
        .map(|i| (i % 7) as f32)
        .collect();
    Ok(Tensor::from_slice(place, &[side, side], &values)?)
}

/// Indices that jump about within 4 KiB, so that the check is not hidden behind cache misses.
fn indices(place: &Place, len: usize) -> Result<Tensor<u32>> {
    let values: Vec<_> = (0..len as u32)
        .into_par_iter()
        .map(|i| i ^ (i * 5) & 1023)
        .collect();
    Ok(Tensor::from_slice(place, &[len], &values)?)
}

/// Like `race`, and requires that the forms give the same output.
fn compare(
    name: &str,
    out: &mut Tensor<f32>,
    mut work: impl FnMut(Form, &mut Tensor<f32>) -> Result<()>,
) -> Result<()> {
    let mut results = Vec::new();
    for form in [Form::InRust, Form::ByHand] {
        out.fill(1.0)?;
        work(form, out)?;
        results.push(out.to_vec()?);
    }
    assert!(results[0] == results[1], "{name} differs");
    report(name, race(&out.place(), 1, |form| work(form, out))?);
    Ok(())
}

fn on_device(queue: &Queue, side: usize, n: usize) -> Result<()> {
    let (place, len) = (Place::Device(queue.clone()), side * side);
    let (ops, program) = (
        ops::Kernels::new(&place)?,
        Program::build(queue.context(), BY_HAND)?,
    );
    let [saxpy, gather, blur, product] =
        ["saxpy", "gather", "blur", "product"].map(|name| program.kernel(name));
    let (mut saxpy, mut gather, mut blur, mut product) = (saxpy?, gather?, blur?, product?);
    let (x, at, mut y) = (
        square(&place, side)?,
        indices(&place, len)?,
        Tensor::zeros(&place, &[side, side])?,
    );
    let (a, mut c) = (square(&place, n)?, square(&place, n)?);

    compare("saxpy", &mut y, |form, y| match form {
        Form::InRust => ops.saxpy(2.0, &x, y),
        // SAFETY: each work-item touches its own element of tensors as long as the range.
        _ => Ok(unsafe { queue.launch(&mut saxpy, range(form, [len], [256]), (2.0_f32, &x, y)) }?),
    })?;
    compare("gather", &mut y, |form, y| match form {
        Form::InRust => ops.gather(&x, &at, y),
        // SAFETY: as above, and the indices are below the length, which is a multiple of 1024.
        _ => Ok(unsafe { queue.launch(&mut gather, range(form, [len], [256]), (&x, &at, y)) }?),
    })?;
    compare("3x3 blur", &mut y, |form, y| match form {
        Form::InRust => ops.blur(&x, y),
        // SAFETY: the tensors are squares of this side, and the kernel clamps to it.
        _ => Ok(unsafe {
            queue.launch(
                &mut blur,
                range(form, [side; 2], [32, 8]),
                (side as i32, &x, y),
            )
        }?),
    })?;
    compare("matrix product", &mut c, |form, c| match form {
        Form::InRust => ops.product(n, &a, &a, c),
        // SAFETY: the tensors are squares of this side.
        _ => Ok(unsafe {
            queue.launch(
                &mut product,
                range(form, [n; 2], [32, 8]),
                (n as i32, &a, &a, c),
            )
        }?),
    })?;

    let (few, at, mut out) = (
        square(&place, 32)?,
        indices(&place, 1024)?,
        square(&place, 32)?,
    );
    let mut plain = |out: &mut Tensor<f32>| {
        // SAFETY: as for saxpy above.
        Ok(unsafe { queue.launch(&mut saxpy, 1024, (2.0_f32, &few, out)) }?)
    };
    let times = race(&place, 500, |form| match form {
        Form::InRust => ops.saxpy(2.0, &few, &mut out),
        _ => plain(&mut out),
    })?;
    report("launch without checks", times);
    let mut checked = |ops: &ops::Kernels| {
        race(&place, 500, |form| match form {
            Form::InRust => ops.gather(&few, &at, &mut out),
            _ => plain(&mut out),
        })
    };
    report("launch with checks", checked(&ops)?);
    report("the same, in a batch", ops.batch(|ops| checked(ops))?);

    drop((x, y));
    let (from, mut to) = (queue.filled(len, 1.0_f32)?, queue.zeros(len)?);
    assert_eq!(ops.sum(&from)?, len as f32);
    let [sum, copy] = race(&place, 1, |form| match form {
        Form::InRust => ops.sum(&from).map(drop),
        _ => Ok(queue.copy(&from, &mut to)?),
    })?;
    let [sum, copy] = [4.0 / sum, 8.0 / copy].map(|rate| rate * len as f64 / 1e9);
    println!(
        "a sum reads {sum:.1} GB/s: {:.0}% of the copy's {copy:.1}",
        sum / copy * 100.0
    );
    Ok(())
}

fn on_host(side: usize, n: usize) -> Result<()> {
    let place = Place::Host;
    let ops = ops::Kernels::new(&place)?;
    let (x, at, mut y) = (
        square(&place, side)?,
        indices(&place, side * side)?,
        square(&place, side)?,
    );
    let (a, mut c) = (square(&place, n)?, square(&place, n)?);
    let (xs, ats, matrix) = (x.as_slice()?, at.as_slice()?, a.as_slice()?);

    compare("saxpy", &mut y, |form, y| {
        match form {
            Form::InRust => ops.saxpy(2.0, &x, y)?,
            _ => (y.as_mut_slice()?.par_iter_mut().zip(xs)).for_each(|(y, x)| *y += 2.0 * x),
        }
        Ok(())
    })?;
    compare("gather", &mut y, |form, y| {
        match form {
            Form::InRust => ops.gather(&x, &at, y)?,
            _ => {
                (y.as_mut_slice()?.par_iter_mut().zip(ats)).for_each(|(y, &i)| *y = xs[i as usize])
            }
        }
        Ok(())
    })?;
    let blur_row = |(row, out): (usize, &mut [f32])| {
        let rows = [row.saturating_sub(1), row, (row + 1).min(side - 1)]
            .map(|row| &xs[row * side..][..side]);
        for (column, out) in out.iter_mut().enumerate() {
            let mut sum = 0.0;
            for row in rows {
                sum = sum
                    + row[column.saturating_sub(1)]
                    + row[column]
                    + row[(column + 1).min(side - 1)];
            }
            *out = sum * (1.0 / 9.0);
        }
    };
    compare("3x3 blur", &mut y, |form, y| {
        match form {
            Form::InRust => ops.blur(&x, y)?,
            _ => y
                .as_mut_slice()?
                .par_chunks_mut(side)
                .enumerate()
                .for_each(blur_row),
        }
        Ok(())
    })?;
    let product_row = |(row, out): (usize, &mut [f32])| {
        for (column, out) in out.iter_mut().enumerate() {
            *out = (0..n)
                .map(|k| matrix[row * n + k] * matrix[k * n + column])
                .sum();
        }
    };
    compare("matrix product", &mut c, |form, c| {
        match form {
            Form::InRust => ops.product(n, &a, &a, c)?,
            _ => c
                .as_mut_slice()?
                .par_chunks_mut(n)
                .enumerate()
                .for_each(product_row),
        }
        Ok(())
    })?;
    let times = race(&place, 1, |form| {
        black_box(if form == Form::InRust {
            ops.sum(&x)?
        } else {
            xs.par_iter().sum()
        });
        Ok(())
    })?;
    report("sum", times);
    Ok(())
}

fn main() -> Result<()> {
    let size = env::args().find_map(|argument| argument.parse().ok());
    let log2: u32 = size.unwrap_or(28).clamp(18, 28);
    let (side, n) = (1 << (log2 / 2), 1 << (log2 / 2 - 3));
    let heading = format!("{:>42}{:>14}{:>8}", "in Rust", "by hand", "ratio");
    match Queue::auto() {
        Ok(queue) => {
            println!(
                "{}: {side}² items, matrices of {n}²\n{heading}",
                queue.device()
            );
            on_device(&queue, side, n)?;
        }
        Err(reason) => println!("no device: {reason}"),
    }
    let (side, n, threads) = (
        side.min(1 << 13),
        n.min(1 << 9),
        rayon::current_num_threads(),
    );
    println!("\nthe host's {threads} threads: {side}² items, matrices of {n}²\n{heading}");
    on_host(side, n)
}
