//! Kernels on the host, against `rayon` loops.

use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{iter, mem};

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
    let mut sum = 0.0;
    time(
        "sum",
        xs.len(),
        || ops.sum(&x).map(|own| sum = own),
        || _ = black_box(xs.par_iter().sum::<f32>()),
    )?;
    let exact: f64 = xs.iter().map(|&x| f64::from(x)).sum();
    assert!((f64::from(sum) / exact - 1.0).abs() < 1e-5, "sum differs");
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

    let (nonces, block) = (0..len.min(1 << 22) as u64, black_box([1, 2, 3, 4]));
    let (mut found, mut expected) = (None, None);
    let is_nonce = |&own: &u64| work::nonce(own, block, black_box(60));
    time(
        "BLAKE2b search",
        len,
        || {
            hashes
                .nonce(nonces.clone(), block, 60)
                .map(|own| found = own)
        },
        || expected = nonces.clone().into_par_iter().find_first(is_nonce),
    )?;
    assert_eq!(found, expected);

    let (mut out, cells) = (
        vec![0.0; len],
        Vec::from_iter((0..len).map(|_| AtomicU32::new(0))),
    );
    let by_hand = || {
        at.par_iter()
            .zip(&x)
            .for_each(|(&to, x)| cells[to as usize].store(x.to_bits(), Relaxed))
    };
    time("scatter", len, || ops.permute(&at, &x, &mut out), by_hand)?;
    assert!(iter::zip(out, cells).all(|(out, cell)| out.to_bits() == cell.into_inner()));

    histograms(&ops, &at)?;

    let (mut kept, mut count, mut expected) = (vec![0; len], 0, Vec::new());
    time(
        "append",
        len,
        || ops.keep(&at, &mut kept).map(|own| count = own),
        || expected = at.par_iter().copied().filter(|x| x % 16 == 0).collect(),
    )?;
    kept[..count].sort_unstable();
    expected.sort_unstable();
    assert!(kept[..count] == expected, "append differs");
    Ok(())
}

fn histograms(ops: &ops::Kernels, values: &[u32]) -> Result<()> {
    let count = |mut bins: [u32; 256], part: &[u32]| {
        part.iter().for_each(|&x| bins[x as usize % 256] += 1);
        bins
    };
    let add = |a: [u32; 256], b: [u32; 256]| std::array::from_fn(|bin| a[bin] + b[bin]);
    let (mut bins, mut expected) = ([0; 256], [0; 256]);
    time(
        "histogram",
        values.len(),
        || {
            bins = [0; 256];
            ops.histogram(values, &mut bins)
        },
        || {
            let parts = values.par_chunks(4096).fold(|| [0; 256], count);
            expected = parts.reduce(|| [0; 256], add);
        },
    )?;
    assert_eq!(bins, expected);

    // Arrays of this size would overflow the pool's stacks, so each thread counts its share in a `Vec`.
    let count = |part: &[u32]| {
        let mut bins = vec![0; 65_536];
        part.iter().for_each(|&x| bins[x as usize % 65_536] += 1);
        bins
    };
    let add = |mut a: Vec<u32>, b: Vec<u32>| {
        iter::zip(&mut a, b).for_each(|(a, b)| *a += b);
        a
    };
    let share = values.len().div_ceil(rayon::current_num_threads());
    let (mut bins, mut expected) = (vec![0; 65_536], vec![0; 65_536]);
    time(
        "histogram of 65,536 bins",
        values.len(),
        || ops.wide_histogram(values, &mut bins),
        || {
            // Like the kernel, it adds to the earlier counts.
            let counts = values.par_chunks(share).map(count).reduce_with(add);
            expected = add(mem::take(&mut expected), counts.unwrap_or_default());
        },
    )?;
    assert!(bins == expected, "the wide histogram differs");
    Ok(())
}

/// Races a call of so many items against a loop by hand, and reports their times.
fn time(
    name: &str,
    items: usize,
    mut in_rust: impl FnMut() -> Result<()>,
    mut by_hand: impl FnMut(),
) -> Result<()> {
    let times = race(&Place::Host, calls_for(items), |form| {
        if form == Form::InRust {
            return in_rust();
        }
        by_hand();
        Ok(())
    })?;
    report(name, times);
    Ok(())
}
