//! The kernels of `particles`, which the benchmark runs too.

/// The world is a square of `side` by `side` cells, and a particle repels those within a cell's width.
#[dyncl_compute::device]
pub mod physics {
    use dyncl_compute::dyncl::vector::Float2;
    use dyncl_compute::random::Random;
    use dyncl_compute::{Atomics, Counters};

    /// The end of a cell's list.
    pub const NONE: u32 = u32::MAX;

    dyncl_compute::dyncl::kernel_struct! {
        pub struct Particle { pub at: Float2, pub speed: Float2 }
    }

    impl Particle {
        /// Its row and column.
        fn cell(&self, side: u32) -> [u32; 2] {
            [1, 0].map(|axis| (self.at[axis] as u32).min(side - 1))
        }

        fn cell_index(&self, side: u32) -> usize {
            let [row, column] = self.cell(side);
            (row * side + column) as usize
        }
    }

    /// A spinning cloud round the centre.
    #[kernel]
    pub fn scatter(#[at] index: u64, side: u32, seed: u64, particle: &mut Particle) {
        let mut random = Random::new(seed, index);
        let offset =
            Float2::new([0; 2].map(|_| (random.uniform() - random.uniform()) * 0.4 * side as f32));
        let speed = Float2::new([-offset[1], offset[0]]) * 0.01;
        *particle = Particle {
            at: offset + side as f32 * 0.5,
            speed,
        };
    }

    /// Puts each particle at the head of its cell's list.
    #[kernel]
    pub fn link(
        #[at] index: usize,
        side: u32,
        #[each] particle: Particle,
        heads: &Atomics<u32>,
        next: &mut u32,
    ) {
        *next = heads.swap(particle.cell_index(side), index as u32);
    }

    #[kernel]
    pub fn step(
        #[at] index: usize,
        side: u32,
        heads: &[u32],
        next: &[u32],
        all: &[Particle],
        moved: &mut Particle,
    ) {
        let own = all[index];
        let ([row, column], mut push) = (own.cell(side), Float2::splat(0.0));
        for row in row.saturating_sub(1)..(row + 2).min(side) {
            for column in column.saturating_sub(1)..(column + 2).min(side) {
                let mut other = heads[(row * side + column) as usize];
                while other != NONE {
                    let apart = own.at - all[other as usize].at;
                    push += apart * (1.0 - apart[0] * apart[0] - apart[1] * apart[1]).max(0.0);
                    other = next[other as usize];
                }
            }
        }
        let pull = (own.at - side as f32 * 0.5) * -0.0004;
        let speed = own.speed * 0.99 + push * 0.05 + pull;
        *moved = Particle {
            at: own.at + speed,
            speed,
        };
    }

    #[kernel]
    pub fn count(side: u32, #[each] particle: Particle, density: &Counters) {
        density.add(particle.cell_index(side), 1);
    }
}
