//! Traces paths of light among spheres, and writes `spheres.png`, on a GPU or on all cores.
//!
//! Usage: `path_tracer [FILE [WIDTH]]`
#![forbid(unsafe_code)]

mod support;

use std::env;

use dyncl_compute::Place;

use self::tracer::{Material, Sphere};
use self::vectors::Vec3;

/// This could be a crate of its own.
#[dyncl_compute::device]
mod vectors {
    use std::ops::{Add, Mul, Sub};

    #[derive(Clone, Copy, Default)]
    pub struct Vec3(pub f32, pub f32, pub f32);

    impl Vec3 {
        pub fn dot(self, other: Self) -> f32 {
            let Self(x, y, z) = self * other;
            x + y + z
        }

        pub fn unit(self) -> Self {
            self * self.dot(self).sqrt().recip()
        }
    }

    impl Add for Vec3 {
        type Output = Self;

        fn add(self, other: Self) -> Self {
            Self(self.0 + other.0, self.1 + other.1, self.2 + other.2)
        }
    }

    impl Sub for Vec3 {
        type Output = Self;

        fn sub(self, other: Self) -> Self {
            self + other * -1.0
        }
    }

    impl Mul for Vec3 {
        type Output = Self;

        fn mul(self, other: Self) -> Self {
            Self(self.0 * other.0, self.1 * other.1, self.2 * other.2)
        }
    }

    impl Mul<f32> for Vec3 {
        type Output = Self;

        fn mul(self, factor: f32) -> Self {
            self * Self(factor, factor, factor)
        }
    }
}

#[dyncl_compute::device]
mod tracer {
    use super::vectors::Vec3;

    const BOUNCES: u32 = 5;
    const SKY: Vec3 = Vec3(0.25, 0.35, 0.55);
    const TO_THE_SUN: Vec3 = Vec3(-0.6, 0.64, 0.48);

    #[derive(Clone, Copy)]
    pub enum Material {
        Matte(Vec3),
        Metal { tint: Vec3, roughness: f32 },
    }

    #[derive(Clone, Copy)]
    pub struct Sphere {
        pub centre: Vec3,
        pub radius: f32,
        pub material: Material,
    }

    struct Ray {
        origin: Vec3,
        direction: Vec3,
    }

    impl Sphere {
        /// How far along the ray it is.
        fn hit(&self, ray: &Ray) -> Option<f32> {
            let offset = self.centre - ray.origin;
            let along = offset.dot(ray.direction);
            let square = along * along - offset.dot(offset) + self.radius * self.radius;
            let distance = along - (square > 0.0).then(|| square.sqrt())?;
            (distance > 1e-3).then_some(distance)
        }
    }

    struct Noise(u32);

    impl Noise {
        /// From -1 to 1.
        fn draw(&mut self) -> f32 {
            self.0 = (self.0 ^ self.0 >> 15)
                .wrapping_mul(0x2C1B_3C6D)
                .wrapping_add(1);
            self.0 as i32 as f32 / i32::MAX as f32
        }

        fn direction(&mut self) -> Vec3 {
            Vec3(self.draw(), self.draw(), self.draw()).unit()
        }
    }

    /// The light that comes back along a ray.
    fn trace(scene: &[Sphere], mut ray: Ray, noise: &mut Noise) -> Vec3 {
        let (mut light, mut filter) = (Vec3::default(), Vec3(1.0, 1.0, 1.0));
        for _ in 0..BOUNCES {
            let hits = scene.iter().filter_map(|own| Some((own.hit(&ray)?, own)));
            let Some((distance, sphere)) = hits.min_by(|a, b| a.0.total_cmp(&b.0)) else {
                return light + filter * SKY;
            };
            let origin = ray.origin + ray.direction * distance;
            let normal = (origin - sphere.centre).unit();
            let direction = match sphere.material {
                Material::Matte(colour) => {
                    filter = filter * colour;
                    let shadow = Ray {
                        origin,
                        direction: TO_THE_SUN,
                    };
                    if scene.iter().all(|own| own.hit(&shadow).is_none()) {
                        light = light + filter * normal.dot(TO_THE_SUN).max(0.0);
                    }
                    normal + noise.direction() * 0.99
                }
                Material::Metal { tint, roughness } => {
                    filter = filter * tint;
                    let mirrored = ray.direction - normal * (2.0 * ray.direction.dot(normal));
                    mirrored + noise.direction() * roughness
                }
            };
            ray = Ray {
                origin,
                direction: direction.unit(),
            };
        }
        light
    }

    #[kernel]
    pub fn render(
        #[at] [row, column]: [usize; 2],
        width: u16,
        samples: u16,
        scene: &[Sphere],
        pixel: &mut [u8; 3],
    ) {
        let mut noise = Noise(((row << 16 | column) as u32).wrapping_mul(0x9E37_79B9));
        let sum = (0..samples).fold(Vec3::default(), |sum, _| {
            let [x, y] =
                [column, row].map(|at| (at as f32 + noise.draw() * 0.5) / f32::from(width));
            let (origin, direction) = (Vec3(0.0, 1.2, 6.0), Vec3(x - 0.5, 0.23 - y, -1.0).unit());
            sum + trace(scene, Ray { origin, direction }, &mut noise)
        });
        let Vec3(red, green, blue) = sum * f32::from(samples).recip();
        *pixel = [red, green, blue].map(|level| (level.sqrt() * 255.0) as u8);
    }
}

fn main() -> support::Result<()> {
    let path = env::args().nth(1).unwrap_or("spheres.png".into());
    let width: u16 = env::args().nth(2).map_or(Ok(800), |text| text.parse())?;
    let shape = [usize::from(width) * 9 / 16, usize::from(width)];
    let metal = |tint, roughness| Material::Metal { tint, roughness };
    let scene = [
        (
            Vec3(0.0, -100.0, 0.0),
            100.0,
            Material::Matte(Vec3(0.5, 0.5, 0.45)),
        ),
        (
            Vec3(-1.8, 0.7, 0.0),
            0.7,
            Material::Matte(Vec3(0.8, 0.15, 0.1)),
        ),
        (Vec3(0.0, 1.0, -0.5), 1.0, metal(Vec3(0.9, 0.9, 0.9), 0.0)),
        (Vec3(1.7, 0.6, 0.6), 0.6, metal(Vec3(0.9, 0.7, 0.3), 0.3)),
    ];
    let scene = scene.map(|(centre, radius, material)| Sphere {
        centre,
        radius,
        material,
    });

    let (place, samples) = (Place::auto(), (width / 8).clamp(1, 100));
    let mut pixels = vec![[0; 3]; shape[0] * shape[1]];
    tracer::Kernels::new(&place)?.render(width, samples, &scene, &mut (&mut pixels, shape))?;
    support::write_png(&path, shape, pixels.as_flattened())?;

    // A path that grazes a sphere may go another way on a device, so a few pixels may differ.
    let sampled = (0..pixels.len()).step_by(37);
    let differing = sampled.clone().filter(|&index| {
        let (at, mut pixel) = ([index / shape[1], index % shape[1]], [0; 3]);
        tracer::render(at, width, samples, &scene, &mut pixel);
        pixel
            .iter()
            .zip(pixels[index])
            .any(|(a, b)| a.abs_diff(b) > 8)
    });
    assert!(differing.count() <= sampled.count() / 10);
    support::report("path_tracer", &place);
    Ok(())
}
