//! Kernels on the host, against `rayon` loops.

use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use dyncl_compute::{Place, Result, Tensor};
use rayon::prelude::*;

use crate::blake2b::work;
use crate::{Form, calls_for, compare, indices, ops, race, report, square};

pub fn run(side: usize, n: usize) -> Result<()> {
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
        match (form, y.as_mut_slice()?) {
            (Form::InRust, y) => ops.saxpy(2.0, xs, y)?,
            (_, y) => y.par_iter_mut().zip(xs).for_each(|(y, x)| *y += 2.0 * x),
        }
        Ok(())
    })?;
    compare("gather", &mut y, |form, y| {
        match (form, y.as_mut_slice()?) {
            (Form::InRust, y) => ops.gather(xs, ats, y)?,
            (_, y) => y
                .par_iter_mut()
                .zip(ats)
                .for_each(|(y, &i)| *y = xs[i as usize]),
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
    let mut product = |form, c: &mut Tensor<f32>| match form {
        Form::InRust => ops.tiled_product::<false>(&a, &a, c),
        _ => c
            .as_mut_slice()
            .map(|c| c.par_chunks_mut(n).enumerate().for_each(product_row)),
    };
    compare("the same, in tiles", &mut c, &mut product)?;
    let transpose_band = |(band, out): (usize, &mut [f32])| {
        for column in 0..side {
            (0..16).for_each(|row| out[row * side + column] = xs[column * side + band * 16 + row]);
        }
    };
    compare("tiled transpose", &mut y, |form, y| match form {
        Form::InRust => ops.transpose(&x, y),
        _ => y.as_mut_slice().map(|y| {
            y.par_chunks_mut(16 * side)
                .enumerate()
                .for_each(transpose_band)
        }),
    })?;
    let times = race(&place, calls_for(xs.len()), |form| {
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

/// Searches, and the memory that all items write.
pub fn shared(side: usize) -> Result<()> {
    let (place, len) = (Place::Host, side * side);
    let (ops, hashes) = (ops::Kernels::new(&place)?, work::Kernels::new(&place)?);
    let (x, at) = (
        square(&place, side)?.into_vec()?,
        indices(&place, len)?.into_vec()?,
    );
    let race = |name, in_rust: &mut dyn FnMut() -> Result<()>, by_hand: &dyn Fn()| {
        let times = race(&place, calls_for(len), |form| {
            if form == Form::InRust {
                in_rust()
            } else {
                by_hand();
                Ok(())
            }
        });
        times.map(|times| report(name, times))
    };

    let (nonces, block) = (0..len.min(1 << 22) as u64, black_box([1, 2, 3, 4]));
    let by_hand = || {
        _ = black_box(
            nonces
                .clone()
                .into_par_iter()
                .find_first(|&own| work::nonce(own, block, black_box(60))),
        )
    };
    race(
        "BLAKE2b search",
        &mut || hashes.nonce(nonces.clone(), block, 60).map(drop),
        &by_hand,
    )?;

    let (mut out, cells) = (
        vec![0.0; len],
        Vec::from_iter((0..len).map(|_| AtomicU32::new(0))),
    );
    let by_hand = || {
        at.par_iter()
            .zip(&x)
            .for_each(|(&to, x)| cells[to as usize].store(x.to_bits(), Relaxed))
    };
    race("scatter", &mut || ops.permute(&at, &x, &mut out), &by_hand)?;

    let count = |mut bins: [u32; 256], part: &[u32]| {
        part.iter().for_each(|&x| bins[x as usize % 256] += 1);
        bins
    };
    let add = |a: [u32; 256], b: [u32; 256]| std::array::from_fn(|bin| a[bin] + b[bin]);
    let by_hand = || {
        _ = black_box(
            at.par_chunks(4096)
                .fold(|| [0; 256], count)
                .reduce(|| [0; 256], add),
        )
    };
    race(
        "histogram",
        &mut || ops.histogram(&at, &mut [0; 256]),
        &by_hand,
    )?;

    let mut kept = vec![0; len];
    let by_hand = || {
        _ = black_box(
            at.par_iter()
                .copied()
                .filter(|x| x % 16 == 0)
                .collect::<Vec<_>>(),
        )
    };
    race(
        "append",
        &mut || ops.keep(&at, &mut kept).map(drop),
        &by_hand,
    )
}
