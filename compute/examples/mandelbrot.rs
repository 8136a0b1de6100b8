//! Draws the Mandelbrot set, blurs it, and writes `mandelbrot.png`, on a GPU or on all cores.
//!
//! Usage: `mandelbrot [FILE [WIDTH]]`
#![forbid(unsafe_code)]

mod support;

use std::env;

use dyncl_compute::{Place, Tensor};

#[dyncl_compute::device]
mod picture {
    use dyncl_compute::Grid;

    const ITERATIONS: u32 = 100;
    const WEIGHTS: [f32; 3] = [0.25, 0.5, 0.25];

    /// How long each point takes to escape, from 0 to 1. One that stays gets 0.
    #[kernel]
    pub fn escape(#[at] [row, column]: [usize; 2], step: f32, time: &mut f32) {
        let [re, im] = [column as f32 * step - 2.1, row as f32 * step - 1.125];
        let [mut x, mut y] = [re, im];
        for iteration in 0..ITERATIONS {
            if x * x + y * y > 4.0 {
                *time = iteration as f32 * (1.0 / ITERATIONS as f32);
                return;
            }
            (x, y) = (x * x - y * y + re, 2.0 * x * y + im);
        }
        *time = 0.0;
    }

    /// Blurs the times, and gives each a colour.
    #[kernel]
    pub fn paint(#[at] at: [usize; 2], times: Grid<f32>, pixel: &mut [u8; 3]) {
        let mut time = 0.0;
        for (down, row_weight) in (-1..).zip(WEIGHTS) {
            for (right, weight) in (-1..).zip(WEIGHTS) {
                time += row_weight * weight * times.clamped(at, [down, right]);
            }
        }
        *pixel = [level(time * 2.0), level(time * 4.0), level(time * 9.0)];
    }

    fn level(brightness: f32) -> u8 {
        (brightness * 255.0) as u8
    }
}

fn main() -> support::Result<()> {
    let path = env::args().nth(1).unwrap_or("mandelbrot.png".into());
    let width: u16 = env::args().nth(2).map_or(Ok(1200), |text| text.parse())?;
    let (columns, rows) = (usize::from(width), usize::from(width) * 3 / 4);

    let place = Place::auto();
    let kernels = picture::Kernels::new(&place)?;
    let mut times = Tensor::zeros(&place, &[rows, columns])?;
    let mut pixels = Tensor::zeros(&place, &[rows, columns, 3])?;
    kernels.escape(3.0 / f32::from(width), &mut times)?;
    kernels.paint(&times, &mut pixels)?;

    support::write_png(&path, [rows, columns], &pixels.to_vec()?)?;

    let (step, times) = (3.0 / f32::from(width), times.to_vec()?);
    for (index, &time) in times.iter().enumerate().step_by(37) {
        let mut expected = 0.0;
        picture::escape([index / columns, index % columns], step, &mut expected);
        assert_eq!(time, expected);
    }
    support::report("mandelbrot", &place);
    Ok(())
}
