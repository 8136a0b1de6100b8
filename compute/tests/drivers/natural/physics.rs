//! Simulations.

use std::array;

use dyncl_compute::Result;
use fastrand::Rng;

use self::ops::{Body, Boundary, Vec2};
use super::{Found, Trial, approximate, exact};

pub const TRIALS: &[Trial<ops::Kernels>] = &[
    ("gravity", gravity),
    ("lorenz", lorenz),
    ("heat", heat),
    ("lattice_boltzmann", lattice_boltzmann),
    ("kepler", kepler),
    ("rope", rope),
    ("forest_fire", forest_fire),
    ("neutrons", neutrons),
];

#[dyncl_compute::device]
pub mod ops {
    use std::iter::Sum;
    use std::ops::{Add, AddAssign, Mul, Sub};

    use dyncl_compute::{Counters, Grid};

    #[derive(Clone, Copy, Debug, Default)]
    pub struct Vec2 {
        pub x: f32,
        pub y: f32,
    }

    impl Vec2 {
        pub const ZERO: Self = Self::new(0.0, 0.0);

        pub const fn new(x: f32, y: f32) -> Self {
            Self { x, y }
        }

        fn dot(self, other: Self) -> f32 {
            self.x * other.x + self.y * other.y
        }
    }

    impl Add for Vec2 {
        type Output = Self;

        fn add(self, other: Self) -> Self {
            Self::new(self.x + other.x, self.y + other.y)
        }
    }

    impl Sub for Vec2 {
        type Output = Self;

        fn sub(self, other: Self) -> Self {
            Self::new(self.x - other.x, self.y - other.y)
        }
    }

    impl Mul<f32> for Vec2 {
        type Output = Self;

        fn mul(self, factor: f32) -> Self {
            Self::new(self.x * factor, self.y * factor)
        }
    }

    impl AddAssign for Vec2 {
        fn add_assign(&mut self, other: Self) {
            *self = *self + other;
        }
    }

    impl Sum for Vec2 {
        fn sum<I: Iterator<Item = Self>>(iter: I) -> Self {
            iter.fold(Self::ZERO, Add::add)
        }
    }

    #[derive(Clone, Copy, Debug)]
    pub struct Body {
        pub position: Vec2,
        pub velocity: Vec2,
        pub mass: f32,
    }

    /// Advances each body under the softened gravity of the others.
    #[kernel]
    pub fn gravity(dt: f32, #[at] i: usize, bodies: &[Body], body: &mut Body) {
        let acceleration: Vec2 = bodies
            .iter()
            .enumerate()
            .filter(|&(j, _)| j != i)
            .map(|(_, other)| {
                let offset = other.position - body.position;
                offset * (other.mass * (offset.dot(offset) + 0.1).powf(-1.5))
            })
            .sum();
        body.velocity += acceleration * dt;
        body.position += body.velocity * dt;
    }

    fn runge_kutta<const N: usize>(
        y: [f32; N],
        h: f32,
        slope: impl Fn([f32; N]) -> [f32; N],
    ) -> [f32; N] {
        let advance = |k: &[f32; N], h: f32| std::array::from_fn(|i| y[i] + h * k[i]);
        let k1 = slope(y);
        let k2 = slope(advance(&k1, h / 2.0));
        let k3 = slope(advance(&k2, h / 2.0));
        let k4 = slope(advance(&k3, h));
        std::array::from_fn(|i| y[i] + h / 6.0 * (k1[i] + 2.0 * (k2[i] + k3[i]) + k4[i]))
    }

    /// Integrates the Lorenz system from each state.
    #[kernel]
    pub fn lorenz(parameters: (f32, f32, f32), steps: u32, state: &mut [f32; 3]) {
        let (sigma, rho, beta) = parameters;
        for _ in 0..steps {
            *state = runge_kutta(*state, 0.01, |[x, y, z]| {
                [sigma * (y - x), x * (rho - z) - y, x * y - beta * z]
            });
        }
    }

    #[derive(Clone, Copy, Debug)]
    pub enum Boundary {
        Insulated,
        Fixed(f32),
    }

    /// One explicit step of the heat equation.
    #[kernel]
    pub fn heat(boundary: Boundary, #[at] at: [usize; 2], plate: Grid<f32>, next: &mut f32) {
        let [rows, columns] = plate.shape();
        let inside = (1..rows - 1).contains(&at[0]) && (1..columns - 1).contains(&at[1]);
        if let Boundary::Fixed(temperature) = boundary
            && !inside
        {
            *next = temperature;
            return;
        }
        let here = plate.clamped(at, [0, 0]);
        let flux = [[-1, 0], [1, 0], [0, -1], [0, 1]]
            .iter()
            .map(|&offset| plate.clamped(at, offset) - here)
            .sum::<f32>();
        *next = here + 0.2 * flux;
    }

    const DIRECTIONS: [(i32, i32); 9] = [
        (0, 0),
        (1, 0),
        (0, 1),
        (-1, 0),
        (0, -1),
        (1, 1),
        (-1, 1),
        (-1, -1),
        (1, -1),
    ];

    /// Streams and collides a D2Q9 lattice.
    #[kernel]
    pub fn lattice_boltzmann(
        omega: f32,
        #[at] at: [usize; 2],
        lattice: Grid<[f32; 9]>,
        cell: &mut [f32; 9],
    ) {
        let mut momentum = Vec2::default();
        for (i, (dx, dy)) in DIRECTIONS.into_iter().enumerate() {
            cell[i] = lattice.clamped(at, [-dy, -dx])[i];
            momentum += Vec2::new(dx as f32, dy as f32) * cell[i];
        }
        let density: f32 = cell.iter().sum();
        let u = momentum * density.recip();
        for (f, &(dx, dy)) in cell.iter_mut().zip(&DIRECTIONS) {
            let weight = match (dx, dy) {
                (0, 0) => 4.0 / 9.0,
                (0, _) | (_, 0) => 1.0 / 9.0,
                _ => 1.0 / 36.0,
            };
            let along = u.dot(Vec2::new(dx as f32, dy as f32));
            let shape = 1.0 + 3.0 * along + 4.5 * along * along - 1.5 * u.dot(u);
            *f += omega * (weight * density * shape - *f);
        }
    }

    fn newton<F: Fn(f32) -> (f32, f32)>(mut x: f32, function: F) -> Option<f32> {
        for _ in 0..20 {
            let (value, derivative) = function(x);
            x -= value / derivative;
            if value.abs() < 1e-3 {
                return Some(x);
            }
        }
        None
    }

    /// The position on each unit orbit at a mean anomaly in degrees.
    #[kernel]
    pub fn kepler(#[each] eccentricity: f32, #[each] degrees: f32, position: &mut Vec2) {
        let (e, mean) = (eccentricity, degrees.to_radians());
        let Some(anomaly) = newton(mean, |x| (x - e * x.sin() - mean, 1.0 - e * x.cos())) else {
            return;
        };
        *position = Vec2::new(anomaly.cos() - e, (1.0 - e * e).sqrt() * anomaly.sin());
    }

    /// Relaxes the links of each rope, whose first knot may be pinned.
    #[kernel]
    pub fn rope(link: f32, pin: Option<Vec2>, knots: &mut [Vec2; 6]) {
        for _ in 0..8 {
            for i in 1..knots.len() {
                let span = knots[i] - knots[i - 1];
                let correction = span * (0.5 - 0.5 * link / span.dot(span).sqrt());
                knots[i - 1] += correction;
                knots[i] += correction * -1.0;
            }
            knots[0] = pin.unwrap_or(knots[0]);
        }
    }

    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Plot {
        Empty,
        Tree { age: u8 },
        Burning(u8),
    }

    /// One generation of a forest fire.
    #[kernel]
    pub fn forest_fire(#[at] at: [usize; 2], forest: Grid<Plot>, next: &mut Plot) {
        let fires = (0..9)
            .filter(|i| matches!(forest.clamped(at, [i / 3 - 1, i % 3 - 1]), Plot::Burning(_)))
            .count();
        *next = match (forest.clamped(at, [0, 0]), fires) {
            (Plot::Empty, 0) => Plot::Tree { age: 0 },
            (Plot::Tree { age }, 2..) => Plot::Burning(age / 64),
            (Plot::Tree { age }, _) => Plot::Tree {
                age: age.saturating_add(1),
            },
            (Plot::Burning(fuel), _) => fuel.checked_sub(1).map_or(Plot::Empty, Plot::Burning),
            (plot, _) => plot,
        };
    }

    struct Xorshift(u32);

    impl Xorshift {
        fn below(&mut self, bound: u32) -> u32 {
            self.0 ^= self.0 << 13;
            self.0 ^= self.0 >> 17;
            self.0 ^= self.0 << 5;
            ((u64::from(self.0) * u64::from(bound)) >> 32) as u32
        }
    }

    enum Fate {
        Reflected,
        Absorbed,
        Transmitted,
    }

    /// Counts the neutrons that a slab reflects, absorbs and transmits.
    #[kernel]
    pub fn neutrons(thickness: i32, #[each] seed: u32, fates: &Counters) {
        let mut rng = Xorshift(seed | 1);
        let (mut depth, mut heading) = (0, 1);
        let fate = 'flight: {
            for _ in 0..200 {
                depth += heading * (1 + rng.below(8) as i32);
                match rng.below(100) {
                    _ if depth < 0 => break 'flight Fate::Reflected,
                    _ if depth > thickness => break 'flight Fate::Transmitted,
                    0..=4 => break,
                    5..=39 => heading = -heading,
                    _ => {}
                }
            }
            Fate::Absorbed
        };
        fates.add(fate as usize, 1);
    }
}

const SHAPE: [usize; 2] = [8, 12];
const CELLS: usize = SHAPE[0] * SHAPE[1];

fn point(rng: &mut Rng) -> Vec2 {
    Vec2::new(rng.f32(), rng.f32())
}

fn coordinates(points: impl IntoIterator<Item = Vec2>) -> Found {
    approximate(points.into_iter().flat_map(|p| [p.x, p.y]))
}

fn gravity(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let before = Vec::from_iter((0..64).map(|_| Body {
        position: point(rng) * 4.0,
        velocity: point(rng),
        mass: rng.f32(),
    }));
    let mut after = before.clone();
    ops.gravity(0.05, &before, &mut after)?;
    Ok(coordinates(
        after.iter().flat_map(|b| [b.position, b.velocity]),
    ))
}

fn lorenz(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let mut states = Vec::from_iter((0..64).map(|_| [(); 3].map(|()| 1.0 + rng.f32())));
    ops.lorenz((10.0, 28.0, 8.0 / 3.0), 20, &mut states)?;
    Ok(approximate(states.into_iter().flatten()))
}

fn heat(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let mut plate = Vec::from_iter((0..CELLS).map(|_| 100.0 * rng.f32()));
    for boundary in [Boundary::Fixed(20.0), Boundary::Insulated] {
        let before = plate.clone();
        ops.heat(boundary, &(&before, SHAPE), &mut (&mut plate, SHAPE))?;
    }
    Ok(exact(plate))
}

fn lattice_boltzmann(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let lattice = Vec::from_iter((0..CELLS).map(|_| [(); 9].map(|()| 0.5 + rng.f32())));
    let mut next = vec![[0.0_f32; 9]; CELLS];
    ops.lattice_boltzmann(1.2, &(&lattice, SHAPE), &mut (&mut next, SHAPE))?;
    Ok(approximate(next.into_iter().flatten()))
}

fn kepler(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let eccentricities = Vec::from_iter((0..64).map(|_| 0.6 * rng.f32()));
    let anomalies = Vec::from_iter((0..64).map(|_| 360.0 * rng.f32() - 180.0));
    let mut positions = vec![Vec2::ZERO; 64];
    ops.kepler(&eccentricities, &anomalies, &mut positions)?;
    Ok(coordinates(positions))
}

fn rope(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let mut knot = |i| Vec2::new(2.0 * i as f32, 0.0) + point(rng);
    let mut ropes: Vec<[Vec2; 6]> = (0..64).map(|_| array::from_fn(&mut knot)).collect();
    ops.rope(1.8, None, &mut ropes)?;
    ops.rope(1.5, Some(Vec2::ZERO), &mut ropes)?;
    Ok(coordinates(ropes.into_iter().flatten()))
}

fn forest_fire(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let forest = Vec::from_iter((0..CELLS).map(|_| match rng.u8(..6) {
        0 => ops::Plot::Burning(rng.u8(..3)),
        1 | 2 => ops::Plot::Empty,
        _ => ops::Plot::Tree { age: rng.u8(..) },
    }));
    let mut next = forest.clone();
    ops.forest_fire(&(&forest, SHAPE), &mut (&mut next, SHAPE))?;
    Ok(exact(next))
}

fn neutrons(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let seeds = Vec::from_iter((0..64).map(|_| rng.u32(..)));
    let mut fates = vec![0_u32; 3];
    ops.neutrons(24, &seeds, &mut fates)?;
    Ok(exact(fates))
}
