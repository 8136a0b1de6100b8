//! Image filters, signal filters and colour.

use std::array;

use dyncl_compute::Result;
use fastrand::Rng;

use super::{Found, Trial, approximate, exact};

pub const TRIALS: &[Trial<ops::Kernels>] = &[
    ("sobel", sobel),
    ("median", median),
    ("bilateral", bilateral),
    ("blend", blend),
    ("rgb_to_hsv", rgb_to_hsv),
    ("biquads", biquads),
    ("fir", fir),
    ("fft", fft),
];

#[dyncl_compute::device]
pub mod ops {
    use std::f32::consts::TAU;
    use std::ops::{Add, Mul, Sub};

    use dyncl_compute::Grid;

    const SOBEL: [[i32; 3]; 3] = [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]];

    /// The strength of the edge at each pixel.
    #[kernel]
    pub fn sobel(#[at] at: [usize; 2], image: Grid<u8>, edge: &mut u8) {
        let (mut gx, mut gy) = (0, 0);
        for (y, row) in SOBEL.iter().enumerate() {
            for (x, weight) in row.iter().enumerate() {
                let pixel = i32::from(image.clamped(at, [y as i32 - 1, x as i32 - 1]));
                gx += weight * pixel;
                gy += SOBEL[x][y] * pixel;
            }
        }
        let magnitude = (gx.pow(2) + gy.pow(2)).isqrt();
        *edge = u8::try_from(magnitude / 2).unwrap_or(u8::MAX);
    }

    /// The median of each 3 by 3 neighbourhood.
    #[kernel]
    pub fn median(#[at] at: [usize; 2], image: Grid<u8>, pixel: &mut u8) {
        let mut window: [u8; 9] =
            std::array::from_fn(|i| image.clamped(at, [i as i32 / 3 - 1, i as i32 % 3 - 1]));
        window.sort_unstable();
        *pixel = window[window.len() / 2];
    }

    fn gaussian(distance: f32, sigma: f32) -> f32 {
        (-0.5 * (distance / sigma).powi(2)).exp()
    }

    /// Smooths an image and preserves its edges.
    #[kernel]
    pub fn bilateral(
        radius: i32,
        sigma: f32,
        #[at] at: [usize; 2],
        image: Grid<f32>,
        pixel: &mut f32,
    ) {
        let centre = image.clamped(at, [0, 0]);
        let (sum, total) = (-radius..=radius)
            .flat_map(|dy| (-radius..=radius).map(move |dx| (dy, dx)))
            .map(|(dy, dx)| {
                let value = image.clamped(at, [dy, dx]);
                let distance = (dx as f32).hypot(dy as f32);
                (
                    value,
                    gaussian(distance, radius as f32) * gaussian(value - centre, sigma),
                )
            })
            .fold((0.0, 0.0), |(sum, total), (value, weight)| {
                (sum + value * weight, total + weight)
            });
        *pixel = sum / total;
    }

    #[derive(Clone, Copy, Debug)]
    pub enum Mode {
        Multiply,
        Screen,
        Overlay,
        Difference,
        Add,
    }

    fn scale(a: u8, b: u8) -> u8 {
        ((u16::from(a) * u16::from(b) + 127) / 255) as u8
    }

    impl Mode {
        fn apply(self, below: u8, above: u8) -> u8 {
            match self {
                Self::Multiply => scale(below, above),
                Self::Overlay if below < 128 => scale(below * 2, above),
                Self::Overlay => 255 - scale((255 - below) * 2, 255 - above),
                Self::Screen => 255 - scale(255 - below, 255 - above),
                Self::Difference => below.abs_diff(above),
                Self::Add => below.saturating_add(above),
            }
        }
    }

    /// Blends an RGBA layer onto an RGB canvas.
    #[kernel]
    pub fn blend(mode: Mode, #[each] layer: u32, canvas: &mut [u8; 3]) {
        let [colour @ .., alpha] = layer.to_be_bytes();
        for (below, above) in canvas.iter_mut().zip(colour) {
            let blended = mode.apply(*below, above);
            *below = scale(blended, alpha).saturating_add(scale(*below, !alpha));
        }
    }

    #[derive(Clone, Copy, Debug, Default)]
    pub struct Hsv {
        pub hue: f32,
        pub saturation: f32,
        pub value: f32,
    }

    impl From<[u8; 3]> for Hsv {
        fn from(rgb: [u8; 3]) -> Self {
            let [r, g, b] = rgb.map(f32::from);
            let max = r.max(g).max(b);
            let chroma = max - r.min(g).min(b);
            let value = max / 255.0;
            if chroma == 0.0 {
                return Self {
                    value,
                    ..Self::default()
                };
            }
            let sector = if max == r {
                ((g - b) / chroma).rem_euclid(6.0)
            } else if max == g {
                (b - r) / chroma + 2.0
            } else {
                (r - g) / chroma + 4.0
            };
            Self {
                hue: sector * 60.0,
                saturation: chroma / max,
                value,
            }
        }
    }

    /// Converts each pixel to hue, saturation and value.
    #[kernel]
    pub fn rgb_to_hsv(#[each] rgb: [u8; 3], hsv: &mut Hsv) {
        *hsv = rgb.into();
    }

    #[derive(Clone, Copy, Debug)]
    pub struct Biquad {
        pub b: [f32; 3],
        pub a: [f32; 2],
    }

    impl Biquad {
        pub fn low_pass(cutoff: f32, q: f32) -> Self {
            let (sin, cos) = (TAU * cutoff).sin_cos();
            let alpha = sin / (2.0 * q);
            let gain = (1.0 + alpha).recip();
            Self {
                b: [0.5, 1.0, 0.5].map(|k| k * (1.0 - cos) * gain),
                a: [-2.0 * cos * gain, (1.0 - alpha) * gain],
            }
        }

        fn step(&self, delay: &mut (f32, f32), x: f32) -> f32 {
            let y = self.b[0].mul_add(x, delay.0);
            *delay = (
                self.b[1] * x - self.a[0] * y + delay.1,
                self.b[2] * x - self.a[1] * y,
            );
            y
        }
    }

    /// Filters each channel with a fourth-order Butterworth low-pass.
    #[kernel]
    pub fn biquads(#[each] cutoff: f32, samples: &mut [f32; 32]) {
        let stages = [0.5412, 1.3066].map(|q| Biquad::low_pass(cutoff, q));
        let mut delays = [(0.0, 0.0); 2];
        for sample in samples {
            for (stage, delay) in stages.iter().zip(&mut delays) {
                *sample = stage.step(delay, *sample);
            }
        }
    }

    /// Convolves a signal with Q15 taps.
    #[kernel]
    pub fn fir(#[at] i: usize, signal: &[i16], taps: &[i16], output: &mut i16) {
        let sum: i64 = signal[..=i]
            .iter()
            .rev()
            .zip(taps)
            .map(|(&x, &tap)| i64::from(x) * i64::from(tap))
            .sum();
        *output = ((sum + (1 << 14)) >> 15).clamp(i16::MIN.into(), i16::MAX.into()) as i16;
    }

    #[derive(Clone, Copy)]
    struct Complex(f32, f32);

    impl Add for Complex {
        type Output = Self;

        fn add(self, other: Self) -> Self {
            Self(self.0 + other.0, self.1 + other.1)
        }
    }

    impl Sub for Complex {
        type Output = Self;

        fn sub(self, other: Self) -> Self {
            Self(self.0 - other.0, self.1 - other.1)
        }
    }

    impl Mul for Complex {
        type Output = Self;

        fn mul(self, Self(re, im): Self) -> Self {
            Self(self.0 * re - self.1 * im, self.0 * im + self.1 * re)
        }
    }

    fn transform<const N: usize>(data: &mut [Complex; N]) {
        for i in 0..N {
            let j = i.reverse_bits() >> (usize::BITS - N.ilog2());
            if i < j {
                data.swap(i, j);
            }
        }
        for len in (1..=N.ilog2()).map(|stage| 1 << stage) {
            for block in data.chunks_exact_mut(len) {
                let (evens, odds) = block.split_at_mut(len / 2);
                for (k, (even, odd)) in evens.iter_mut().zip(odds).enumerate() {
                    let angle = -TAU * k as f32 / len as f32;
                    let twiddled = *odd * Complex(angle.cos(), angle.sin());
                    (*even, *odd) = (*even + twiddled, *even - twiddled);
                }
            }
        }
    }

    /// Replaces each frame with its magnitude spectrum.
    #[kernel]
    pub fn fft(frame: &mut [f32; 16]) {
        let mut data = frame.map(|x| Complex(x, 0.0));
        transform(&mut data);
        *frame = data.map(|Complex(re, im)| re.hypot(im));
    }
}

const SHAPE: [usize; 2] = [8, 12];
const PIXELS: usize = SHAPE[0] * SHAPE[1];

fn frames<const N: usize>(rng: &mut Rng) -> Vec<[f32; N]> {
    Vec::from_iter((0..64).map(|_| array::from_fn(|_| rng.f32() * 2.0 - 1.0)))
}

fn colours(rng: &mut Rng) -> Vec<[u8; 3]> {
    Vec::from_iter((0..PIXELS).map(|_| array::from_fn(|_| rng.u8(..))))
}

fn sobel(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let image = Vec::from_iter((0..PIXELS).map(|_| rng.u8(..)));
    let mut edges = vec![0_u8; PIXELS];
    ops.sobel(&(&image, SHAPE), &mut (&mut edges, SHAPE))?;
    Ok(exact(edges))
}

fn median(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let image = Vec::from_iter((0..PIXELS).map(|_| rng.u8(..)));
    let mut filtered = vec![0_u8; PIXELS];
    ops.median(&(&image, SHAPE), &mut (&mut filtered, SHAPE))?;
    Ok(exact(filtered))
}

fn bilateral(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let image = Vec::from_iter((0..PIXELS).map(|_| rng.f32()));
    let mut filtered = vec![0.0_f32; PIXELS];
    ops.bilateral(2, 0.3, &(&image, SHAPE), &mut (&mut filtered, SHAPE))?;
    Ok(approximate(filtered))
}

fn blend(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    use ops::Mode::{Add, Difference, Multiply, Overlay, Screen};

    let mut canvases = Vec::new();
    for mode in [Multiply, Screen, Overlay, Difference, Add] {
        let layer = Vec::from_iter((0..PIXELS).map(|_| rng.u32(..)));
        let mut canvas = colours(rng);
        ops.blend(mode, &layer, &mut canvas)?;
        canvases.push(canvas);
    }
    Ok(exact(canvases))
}

fn rgb_to_hsv(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let mut image = colours(rng);
    image[0] = [90; 3];
    let mut converted = vec![ops::Hsv::default(); PIXELS];
    ops.rgb_to_hsv(&image, &mut converted)?;
    Ok(approximate(
        converted
            .iter()
            .flat_map(|c| [c.hue, c.saturation, c.value]),
    ))
}

fn biquads(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let cutoffs = Vec::from_iter((0..64).map(|_| 0.1 + 0.2 * rng.f32()));
    let mut channels = frames::<32>(rng);
    ops.biquads(&cutoffs, &mut channels)?;
    Ok(approximate(channels.into_iter().flatten()))
}

fn fir(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let signal = Vec::from_iter((0..64).map(|_| rng.i16(..)));
    let taps = Vec::from_iter((0..9).map(|_| rng.i16(-20_000..20_000)));
    let mut output = vec![0_i16; 64];
    ops.fir(&signal, &taps, &mut output)?;
    Ok(exact(output))
}

fn fft(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let mut frames = frames::<16>(rng);
    ops.fft(&mut frames)?;
    Ok(approximate(frames.into_iter().flatten()))
}
