//! Lets a cloud of particles fall together, and writes `particles.png`, on a GPU or on all cores.
//!
//! Usage: `particles [FILE [WIDTH]]`
#![forbid(unsafe_code)]

#[path = "support/cloud.rs"]
mod cloud;
mod support;

use std::env;

use dyncl_compute::{Place, Tensor};

use self::cloud::physics::{Kernels, NONE, Particle};

fn main() -> support::Result<()> {
    let path = env::args().nth(1).unwrap_or("particles.png".into());
    let width: u16 = env::args().nth(2).map_or(Ok(400), |text| text.parse())?;
    let side = usize::from(width.clamp(4, 4096));
    let (count, shape) = (side * side / 2, [side, side]);

    let place = Place::auto();
    let kernels = Kernels::new(&place)?;
    let mut particles = Tensor::<Particle>::zeros(&place, &[count])?;
    let (mut moved, mut next) = (
        Tensor::zeros(&place, &[count])?,
        Tensor::zeros(&place, &[count])?,
    );
    let mut heads = Tensor::zeros(&place, &shape)?;
    kernels.scatter(side as u32, 1, &mut particles)?;
    kernels.batch(|kernels| {
        for _ in 0..side / 4 {
            heads.fill(NONE)?;
            kernels.link(side as u32, &particles, &mut heads, &mut next)?;
            kernels.step(side as u32, &heads, &next, &particles, &mut moved)?;
            std::mem::swap(&mut particles, &mut moved);
        }
        Ok(())
    })?;

    let mut density = vec![0; side * side];
    kernels.count(side as u32, &particles, &mut density)?;
    let colour = |count: &u32| [40, 90, 200].map(|level| (count * level).min(255) as u8);
    support::write_png(
        &path,
        shape,
        &Vec::from_iter(density.iter().flat_map(colour)),
    )?;

    // No particle is lost, and each list has the particles of its cell.
    heads.fill(NONE)?;
    kernels.link(side as u32, &particles, &mut heads, &mut next)?;
    let next = next.into_vec()?;
    for (head, &count) in heads.into_vec()?.into_iter().zip(&density) {
        let list = std::iter::successors(Some(head), |&own| next.get(own as usize).copied());
        assert_eq!(list.count(), count as usize + 1);
    }
    assert_eq!(density.iter().sum::<u32>() as usize, count);
    support::report("particles", &place);
    Ok(())
}
