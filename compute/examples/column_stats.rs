//! Finds a column's range and mean, normalises it and counts a histogram, on a GPU or on all cores.
#![forbid(unsafe_code)]

use dyncl_compute::{Place, Result, Tensor};

#[dyncl_compute::device]
mod ops {
    use dyncl_compute::Counters;

    fn summary(#[each] x: f32) -> [f32; 3] {
        [x, x, x]
    }

    #[reduce(identity = [f32::INFINITY, f32::NEG_INFINITY, 0.0], map = summary)]
    pub fn min_max_sum(a: [f32; 3], b: [f32; 3]) -> [f32; 3] {
        [a[0].min(b[0]), a[1].max(b[1]), a[2] + b[2]]
    }

    #[kernel]
    pub fn normalise(min: f32, scale: f32, x: &mut f32, bins: &Counters) {
        *x = (*x - min) * scale;
        let bin = (*x * bins.len() as f32) as usize;
        bins.add(bin.min(bins.len() - 1), 1);
    }
}

fn main() -> Result<()> {
    let values = Vec::from_iter((0..100_000).map(|i| (i % 317 * (i % 211)) as f32 / 100.0 - 40.0));
    let place = Place::auto();
    let ops = ops::Kernels::new(&place)?;
    let mut column = Tensor::from_slice(&place, &[values.len()], &values)?;
    let mut bins = Tensor::zeros(&place, &[8])?;

    let [min, max, sum] = ops.min_max_sum(&column)?;
    ops.normalise(min, 1.0 / (max - min), &mut column, &mut bins)?;

    println!("from {min} to {max}, mean {}", sum / values.len() as f32);
    println!("histogram {:?}", bins.to_vec()?);
    assert_eq!(bins.to_vec()?.iter().sum::<u32>() as usize, values.len());
    assert!(values.iter().all(|x| (min..=max).contains(x)));
    match place.reason() {
        None => println!("column_stats: ok on {place}"),
        Some(reason) => println!("column_stats: ok on the CPU ({reason})"),
    }
    Ok(())
}
