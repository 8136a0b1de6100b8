//! Interleaved timing, and the tables that show it.

use std::time::Instant;

use crate::Result;

/// One contender's samples, in ascending order.
pub struct Samples(Vec<f64>);

impl Samples {
    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }

    /// Half the distance between the quartiles, as a share of the median.
    fn spread(&self) -> f64 {
        (self.quantile(0.75) - self.quantile(0.25)) / 2.0 / self.median()
    }

    fn quantile(&self, share: f64) -> f64 {
        self.0[((self.0.len() - 1) as f64 * share).round() as usize]
    }

    /// The median of times in seconds, and their spread.
    pub fn as_time(&self) -> String {
        let (value, unit) = match self.median() {
            time if time < 1e-6 => (time * 1e9, "ns"),
            time if time < 1e-3 => (time * 1e6, "µs"),
            time if time < 1.0 => (time * 1e3, "ms"),
            time => (time, "s"),
        };
        self.cell(value, unit)
    }

    /// The same, as the rate of moving `bytes` in that time.
    pub fn as_rate(&self, bytes: usize) -> String {
        self.cell(self.gigabytes_per_second(bytes), "GB/s")
    }

    pub fn gigabytes_per_second(&self, bytes: usize) -> f64 {
        bytes as f64 / self.median() / 1e9
    }

    fn cell(&self, value: f64, unit: &str) -> String {
        let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
        format!("{value:.decimals$} {unit} ±{:.0}%", self.spread() * 100.0)
    }
}

/// Takes a sample of each contender in each round. The order is shuffled, so that neither drift
/// nor what ran before favours one of them.
pub fn interleave(
    contenders: usize,
    rounds: usize,
    mut sample: impl FnMut(usize) -> Result<f64>,
) -> Result<Vec<Samples>> {
    let mut samples = vec![Vec::new(); contenders];
    let mut order: Vec<_> = (0..contenders).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..rounds.max(1) {
        random.shuffle(&mut order);
        for &index in &order {
            samples[index].push(sample(index)?);
        }
    }
    for samples in &mut samples {
        samples.sort_by(f64::total_cmp);
    }
    Ok(samples.into_iter().map(Samples).collect())
}

pub fn seconds(work: impl FnOnce() -> Result) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64())
}

/// The mean time of `count` runs.
pub fn seconds_each(count: usize, mut work: impl FnMut() -> Result) -> Result<f64> {
    Ok(seconds(|| (0..count).try_for_each(|_| work()))? / count as f64)
}

/// How many times as fast `ours` is as the fastest of `others`.
pub fn speedup(ours: &Samples, others: &[Samples]) -> String {
    let best = others.iter().map(Samples::median).fold(f64::MAX, f64::min);
    format!("{:.2}x", best / ours.median())
}

pub fn heading<'a>(columns: impl IntoIterator<Item = &'a str>) {
    let columns: Vec<_> = columns.into_iter().collect();
    println!(
        "\n| {} |\n|{}",
        columns.join(" | "),
        "---|".repeat(columns.len())
    );
}

pub fn row(label: &str, cells: impl IntoIterator<Item = String>) {
    let cells: Vec<_> = cells.into_iter().collect();
    println!("| {label} | {} |", cells.join(" | "));
}

pub fn size_name(bytes: usize) -> String {
    let power = (bytes.max(1).trailing_zeros() / 10).min(3);
    let unit = ["B", "KiB", "MiB", "GiB"][power as usize];
    format!("{} {unit}", bytes >> (10 * power))
}
