//! Multiplies two matrices in tiles that a work-group shares, on a GPU or on all cores.
//!
//! Usage: `tiled_matmul [SIDE]`
#![forbid(unsafe_code)]

mod support;

use dyncl_compute::Place;

#[dyncl_compute::device]
mod ops {
    use dyncl_compute::{Grid, Group, Lanes};

    const TILE: usize = 16;

    #[kernel]
    pub fn matmul(
        group: Group<TILE, TILE>,
        a: Grid<f32>,
        b: Grid<f32>,
        out: &mut Lanes<f32, TILE, TILE>,
    ) {
        let mut sums = group.each(|_| 0.0);
        for step in (0..a.shape()[1]).step_by(TILE) {
            // Each lane loads one element of each tile, and then reads a row of one and a column of the other.
            let left = group.each(|lane| a.get([lane.row, step + lane.x]).unwrap_or(0.0));
            let right = group.each(|lane| b.get([step + lane.y, lane.column]).unwrap_or(0.0));
            group.update(&mut sums, |lane, sum| {
                for k in 0..TILE {
                    *sum += left[[lane.y, k]] * right[[k, lane.x]];
                }
            });
        }
        *out = sums;
    }
}

fn main() -> support::Result<()> {
    let side: u16 = std::env::args()
        .nth(1)
        .map_or(Ok(500), |text| text.parse())?;
    let [rows, inner, columns] = [0, 3, 5].map(|more| usize::from(side) + more);
    // Small whole numbers, whose products and sums are exact.
    let matrix = |len: usize| Vec::from_iter((0..len).map(|i| (i % 7) as f32 - 3.0));
    let (a, b, mut c) = (
        matrix(rows * inner),
        matrix(inner * columns),
        matrix(rows * columns),
    );

    let place = Place::auto();
    let ops = ops::Kernels::new(&place)?;
    ops.matmul(
        &(&a, [rows, inner]),
        &(&b, [inner, columns]),
        &mut (&mut c, [rows, columns]),
    )?;

    for (index, &found) in c
        .iter()
        .enumerate()
        .step_by(side.div_ceil(20).max(1).into())
    {
        let (row, column) = (index / columns, index % columns);
        let terms = (0..inner).map(|k| a[row * inner + k] * b[k * columns + column]);
        assert_eq!(found, terms.sum::<f32>(), "at {row}, {column}");
    }
    support::report("tiled_matmul", &place);
    Ok(())
}
