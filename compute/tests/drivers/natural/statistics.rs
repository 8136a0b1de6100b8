//! Statistics, search and text as bytes.

use std::array;

use dyncl_compute::Result;
use fastrand::Rng;

use super::{Found, Trial, approximate, exact};

pub const TRIALS: &[Trial<ops::Kernels>] = &[
    ("moments", moments),
    ("best_run", best_run),
    ("nearest", nearest),
    ("histogram", histogram),
    ("softmax", softmax),
    ("edit_distance", edit_distance),
    ("parse_integer", parse_integer),
    ("word_counts", word_counts),
];

#[dyncl_compute::device]
pub mod ops {
    use std::cmp;

    use dyncl_compute::Counters;

    #[derive(Clone, Copy, Debug, Default)]
    pub struct Moments {
        pub count: u32,
        pub mean: f32,
        pub squares: f32,
    }

    fn observe(#[each] reading: Option<f32>) -> Moments {
        reading.map_or_else(Moments::default, |mean| Moments {
            count: 1,
            mean,
            squares: 0.0,
        })
    }

    /// The count, mean and sum of squared deviations of the readings that are present.
    #[reduce(identity = Moments::default(), map = observe)]
    pub fn moments(a: Moments, b: Moments) -> Moments {
        let count = a.count + b.count;
        if count == 0 {
            return a;
        }
        let delta = b.mean - a.mean;
        let share = b.count as f32 / count as f32;
        Moments {
            count,
            mean: a.mean + delta * share,
            squares: a.squares + b.squares + delta * delta * a.count as f32 * share,
        }
    }

    fn best_run_of(#[each] changes: [i8; 24]) -> i32 {
        changes
            .iter()
            .scan(0, |run, &change| {
                *run = cmp::max(*run, 0) + i32::from(change);
                Some(*run)
            })
            .max()
            .unwrap_or(0)
    }

    /// The largest sum of consecutive changes in any series.
    #[reduce(identity = i32::MIN, map = best_run_of)]
    pub fn best_run(a: i32, b: i32) -> i32 {
        a.max(b)
    }

    fn candidate(
        query: [u64; 4],
        #[at] i: usize,
        #[each] descriptor: [u64; 4],
    ) -> Option<(u32, usize)> {
        let distance = std::iter::zip(query, descriptor)
            .map(|(a, b)| (a ^ b).count_ones())
            .sum();
        (distance < 128).then_some((distance, i))
    }

    /// The Hamming distance and index of the descriptor nearest to a query.
    #[reduce(identity = None, map = candidate)]
    pub fn nearest(a: Option<(u32, usize)>, b: Option<(u32, usize)>) -> Option<(u32, usize)> {
        match (a, b) {
            (Some(a), Some(b)) => Some(a.min(b)),
            _ => a.or(b),
        }
    }

    /// Counts the values between sorted edges.
    #[kernel]
    pub fn histogram(edges: &[f32], #[each] value: f32, bins: &Counters) {
        if value.is_finite() {
            let bin = edges.partition_point(|&edge| edge <= value);
            bins.add(bin.min(bins.len() - 1), 1);
        }
    }

    /// Turns each row of logits into probabilities, and reports their entropy in bits.
    #[kernel]
    pub fn softmax(temperature: f32, row: &mut [f32; 10], entropy: &mut f32) {
        let max = row.iter().copied().reduce(f32::max).unwrap();
        row.iter_mut()
            .for_each(|x| *x = ((*x - max) / temperature).exp());
        let total: f32 = row.iter().sum();
        for p in row.iter_mut() {
            *p /= total;
        }
        *entropy = -row
            .iter()
            .filter(|&&p| p > 0.0)
            .map(|p| p * p.log2())
            .sum::<f32>();
    }

    pub const WORD: usize = 12;

    fn until_nul(bytes: &[u8]) -> &[u8] {
        let end = bytes.iter().position(|&byte| byte == 0);
        &bytes[..end.unwrap_or(bytes.len())]
    }

    /// The Levenshtein distance from a query to each word, ignoring case.
    #[kernel]
    pub fn edit_distance(query: &[u8], #[each] word: [u8; WORD], distance: &mut usize) {
        let word = until_nul(&word);
        let mut row: [usize; WORD + 1] = std::array::from_fn(|j| j);
        for (i, a) in query.iter().enumerate() {
            let mut diagonal = std::mem::replace(&mut row[0], i + 1);
            for (j, b) in word.iter().enumerate() {
                let substitution = diagonal + usize::from(!a.eq_ignore_ascii_case(b));
                diagonal = row[j + 1];
                row[j + 1] = substitution.min(row[j] + 1).min(diagonal + 1);
            }
        }
        *distance = row[word.len()];
    }

    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum ParseError {
        Empty,
        InvalidDigit(u8),
        Overflow,
    }

    fn parse(text: &[u8]) -> Result<i32, ParseError> {
        let (sign, digits) = match text.trim_ascii() {
            [] | [b'-' | b'+'] => return Err(ParseError::Empty),
            [b'-', rest @ ..] => (-1, rest),
            [b'+', rest @ ..] | rest => (1, rest),
        };
        let mut value = 0_i32;
        for &byte in digits {
            let digit = char::from(byte)
                .to_digit(10)
                .ok_or(ParseError::InvalidDigit(byte))?;
            value = value
                .checked_mul(10)
                .and_then(|v| v.checked_add(sign * digit as i32))
                .ok_or(ParseError::Overflow)?;
        }
        Ok(value)
    }

    /// Parses each space-padded field as a decimal integer.
    #[kernel]
    pub fn parse_integer(#[each] field: [u8; WORD], value: &mut Result<i32, ParseError>) {
        *value = parse(&field);
    }

    #[derive(Clone, Copy, Debug, Default)]
    pub struct Words {
        pub count: u32,
        pub capitalised: u32,
        pub palindromes: u32,
        pub longest: usize,
    }

    /// Counts the words of each line by kind.
    #[kernel]
    pub fn word_counts(#[each] line: [u8; 40], words: &mut Words) {
        *words = Words::default();
        for word in line
            .split(|byte| !byte.is_ascii_alphabetic())
            .filter(|word| !word.is_empty())
        {
            words.count += 1;
            words.capitalised += word[0].is_ascii_uppercase() as u32;
            if word.len() > 1 && word.iter().eq(word.iter().rev()) {
                words.palindromes += 1;
            }
            words.longest = words.longest.max(word.len());
        }
    }
}

fn texts<const N: usize>(rng: &mut Rng, alphabet: &[u8]) -> Vec<[u8; N]> {
    Vec::from_iter((0..64).map(|_| array::from_fn(|_| alphabet[rng.usize(..alphabet.len())])))
}

fn moments(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let readings = Vec::from_iter((0..64).map(|_| (rng.u8(..5) > 0).then(|| 10.0 * rng.f32())));
    let found = ops.moments(&readings)?;
    Ok(approximate([found.count as f32, found.mean, found.squares]))
}

fn best_run(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let series = Vec::from_iter((0..64).map(|_| [(); 24].map(|()| rng.i8(..))));
    Ok(exact(ops.best_run(&series)?))
}

fn nearest(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let mut descriptor = || [(); 4].map(|()| rng.u64(..));
    let query = descriptor();
    let descriptors = Vec::from_iter((0..64).map(|_| descriptor()));
    Ok(exact(ops.nearest(query, &descriptors)?))
}

fn histogram(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let edges = vec![1.0_f32, 2.0, 5.0, 10.0, 20.0, 50.0];
    let values = Vec::from_iter((0..64).map(|_| 100.0 * rng.f32() * rng.f32()));
    let mut bins = vec![0_u32; edges.len() + 1];
    ops.histogram(&edges, &values, &mut bins)?;
    Ok(exact(bins))
}

fn softmax(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let mut rows = Vec::from_iter((0..64).map(|_| [(); 10].map(|()| 6.0 * rng.f32() - 3.0)));
    let mut entropies = vec![0.0_f32; 64];
    ops.softmax(1.5, &mut rows, &mut entropies)?;
    Ok(approximate(rows.into_iter().flatten().chain(entropies)))
}

fn edit_distance(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let query = b"Gattaca".to_vec();
    let words = texts::<{ ops::WORD }>(rng, b"acgtacgtACGT\0");
    let mut distances = vec![0_usize; 64];
    ops.edit_distance(&query, &words, &mut distances)?;
    Ok(exact(distances))
}

fn parse_integer(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let mut fields = vec![
        *b"            ",
        *b"   -        ",
        *b" +17        ",
        *b"12x4        ",
        *b"-2147483648 ",
        *b"  2147483648",
    ];
    fields.resize_with(64, || {
        let text = format!("{:^12}", rng.i32(..) >> rng.u32(..32));
        array::from_fn(|i| text.as_bytes()[i])
    });
    let mut values = vec![Ok::<i32, ops::ParseError>(0); 64];
    ops.parse_integer(&fields, &mut values)?;
    Ok(exact(values))
}

fn word_counts(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let lines = texts::<40>(rng, b"aannoAN  ,");
    let mut words = vec![ops::Words::default(); 64];
    ops.word_counts(&lines, &mut words)?;
    Ok(exact(words))
}
