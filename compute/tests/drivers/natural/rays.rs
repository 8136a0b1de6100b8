//! Ray tracing and geometry.

use std::array;

use dyncl_compute::Result;
use fastrand::Rng;

use self::ops::{Ray, Shape, Sphere, Vec3};
use super::{Found, Trial, approximate, exact};

pub const TRIALS: &[Trial<ops::Kernels>] = &[
    ("spheres", spheres),
    ("triangle", triangle),
    ("slabs", slabs),
    ("march", march),
    ("refract", refract),
    ("voxels", voxels),
    ("winding", winding),
    ("convex_hull", convex_hull),
];

#[dyncl_compute::device]
pub mod ops {
    use std::cmp::Ordering;
    use std::ops::{Add, Index, Mul, Sub};

    #[derive(Clone, Copy, Debug, Default)]
    pub struct Vec3(pub f32, pub f32, pub f32);

    macro_rules! componentwise {
        ($name:ident, $method:ident, $op:tt) => {
            impl $name for Vec3 {
                type Output = Self;

                fn $method(self, other: Self) -> Self {
                    Self(self.0 $op other.0, self.1 $op other.1, self.2 $op other.2)
                }
            }
        };
    }

    componentwise!(Add, add, +);
    componentwise!(Sub, sub, -);

    impl Mul<Vec3> for f32 {
        type Output = Vec3;

        fn mul(self, v: Vec3) -> Vec3 {
            Vec3(self * v.0, self * v.1, self * v.2)
        }
    }

    impl Index<usize> for Vec3 {
        type Output = f32;

        fn index(&self, axis: usize) -> &f32 {
            match axis {
                0 => &self.0,
                1 => &self.1,
                2 => &self.2,
                _ => unreachable!(),
            }
        }
    }

    impl Vec3 {
        fn dot(self, other: Self) -> f32 {
            self.0 * other.0 + self.1 * other.1 + self.2 * other.2
        }

        fn cross(self, Self(x, y, z): Self) -> Self {
            Self(
                self.1 * z - self.2 * y,
                self.2 * x - self.0 * z,
                self.0 * y - self.1 * x,
            )
        }

        fn length(self) -> f32 {
            self.dot(self).sqrt()
        }

        pub fn unit(self) -> Self {
            self.length().recip() * self
        }
    }

    #[derive(Clone, Copy, Debug)]
    pub struct Ray {
        pub origin: Vec3,
        pub direction: Vec3,
    }

    impl Ray {
        fn at(&self, t: f32) -> Vec3 {
            self.origin + t * self.direction
        }
    }

    #[derive(Clone, Copy, Debug)]
    pub struct Sphere {
        pub centre: Vec3,
        pub radius: f32,
    }

    impl Sphere {
        fn hit(&self, ray: &Ray) -> Option<f32> {
            let offset = self.centre - ray.origin;
            let along = offset.dot(ray.direction);
            let discriminant = along * along - offset.dot(offset) + self.radius.powi(2);
            (discriminant >= 0.0)
                .then(|| along - discriminant.sqrt())
                .filter(|&t| t > 0.0)
        }
    }

    /// The diffuse shade of the nearest sphere along each ray.
    #[kernel]
    pub fn spheres(light: Vec3, scene: &[Sphere], #[each] ray: Ray, shade: &mut f32) {
        *shade = scene
            .iter()
            .filter_map(|sphere| Some((sphere, sphere.hit(&ray)?)))
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(0.0, |(sphere, t)| {
                0.1 + (ray.at(t) - sphere.centre).unit().dot(light).max(0.0)
            });
    }

    /// The distance and barycentric coordinates of each ray's hit on a triangle.
    #[kernel]
    pub fn triangle(corners: [Vec3; 3], #[each] ray: Ray, hit: &mut Option<(f32, f32, f32)>) {
        *hit = None;
        let [a, b, c] = corners;
        let (ab, ac, offset) = (b - a, c - a, ray.origin - a);
        let (p, q) = (ray.direction.cross(ac), offset.cross(ab));
        let determinant = ab.dot(p);
        if determinant.abs() < f32::EPSILON {
            return;
        }
        let [t, u, v] = [ac.dot(q), offset.dot(p), ray.direction.dot(q)].map(|x| x / determinant);
        if t > 0.0 && (0.0..=1.0).contains(&u) && v >= 0.0 && u + v <= 1.0 {
            *hit = Some((t, u, v));
        }
    }

    /// The length of each ray inside an axis-aligned box.
    #[kernel]
    pub fn slabs(low: Vec3, high: Vec3, #[each] ray: Ray, length: &mut f32) {
        let span = (0..3).try_fold(0.0..f32::INFINITY, |span, axis| {
            let mut near = (low[axis] - ray.origin[axis]) / ray.direction[axis];
            let mut far = (high[axis] - ray.origin[axis]) / ray.direction[axis];
            if ray.direction[axis].is_sign_negative() {
                std::mem::swap(&mut near, &mut far);
            }
            let span = near.max(span.start)..far.min(span.end);
            (!span.is_empty()).then_some(span)
        });
        *length = span.map(|span| span.end - span.start).unwrap_or_default();
    }

    trait Field {
        fn distance(&self, point: Vec3) -> f32;

        fn trace(&self, ray: &Ray, steps: usize) -> f32 {
            (0..steps).fold(0.0, |t, _| t + self.distance(ray.at(t)))
        }
    }

    #[derive(Clone, Copy, Debug)]
    pub enum Shape {
        Ball(Sphere),
        Wall { normal: Vec3, offset: f32 },
        Torus { centre: Vec3, radii: [f32; 2] },
    }

    impl Field for Shape {
        fn distance(&self, point: Vec3) -> f32 {
            match *self {
                Shape::Ball(Sphere { centre, radius }) => (point - centre).length() - radius,
                Shape::Wall { normal, offset } => point.dot(normal) + offset,
                Shape::Torus {
                    centre,
                    radii: [major, minor],
                } => {
                    let Vec3(x, y, z) = point - centre;
                    (x.hypot(y) - major).hypot(z) - minor
                }
            }
        }
    }

    struct Union<'a, T>(&'a [T]);

    impl<T: Field> Field for Union<'_, T> {
        fn distance(&self, point: Vec3) -> f32 {
            self.0
                .iter()
                .map(|part| part.distance(point))
                .fold(f32::MAX, f32::min)
        }
    }

    /// The depth that each ray reaches in a signed distance field.
    #[kernel]
    pub fn march(scene: &[Shape], #[each] ray: Ray, depth: &mut f32) {
        *depth = Union(scene).trace(&ray, 6);
    }

    /// Refracts each direction at a surface, or reflects it past the critical angle.
    #[kernel]
    pub fn refract(normal: Vec3, #[each] ratio: f32, direction: &mut Vec3) {
        let cos = -direction.dot(normal).clamp(-1.0, 1.0);
        *direction = match 1.0 - ratio * ratio * (1.0 - cos * cos) {
            ..0.0 => *direction + 2.0 * cos * normal,
            k => ratio * *direction + (ratio * cos - k.sqrt()) * normal,
        };
    }

    /// The first solid voxel of an 8 by 8 by 8 world along each ray from its centre.
    #[kernel]
    pub fn voxels(layers: [u64; 8], #[each] direction: [i32; 3], hit: &mut Option<[i32; 3]>) {
        let mut cell = [4; 3];
        let stride = direction.map(|d| 1024_u32.checked_div(d.unsigned_abs()));
        let mut crossing = stride.map(|s| s.map_or(u32::MAX, |s| s / 2));
        *hit = loop {
            let axis = (0..3).min_by_key(|&axis| crossing[axis]).unwrap();
            let Some(step) = stride[axis] else { break None };
            crossing[axis] += step;
            cell[axis] += direction[axis].signum();
            match cell {
                [x @ 0..8, y @ 0..8, z @ 0..8] => {
                    if (layers[z as usize] >> (y * 8 + x)) & 1 != 0 {
                        break Some(cell);
                    }
                }
                _ => break None,
            }
        };
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
    pub struct Point {
        pub x: i32,
        pub y: i32,
    }

    fn orientation(a: Point, b: Point, c: Point) -> Ordering {
        ((b.x - a.x) * (c.y - a.y)).cmp(&((b.y - a.y) * (c.x - a.x)))
    }

    /// The winding number of a polygon around each point.
    #[kernel]
    pub fn winding(polygon: &[Point], #[each] point: Point, number: &mut i32) {
        let successors = polygon.iter().skip(1).chain(polygon.first());
        *number = polygon
            .iter()
            .zip(successors)
            .map(
                |(&a, &b)| match (a.y <= point.y, b.y <= point.y, orientation(a, b, point)) {
                    (true, false, Ordering::Greater) => 1,
                    (false, true, Ordering::Less) => -1,
                    _ => 0,
                },
            )
            .sum();
    }

    fn half_hull_area(points: impl Iterator<Item = Point>) -> i32 {
        let mut stack = [Point::default(); 10];
        let mut len = 0;
        for point in points {
            while let [.., a, b] = stack[..len] {
                if orientation(a, b, point).is_gt() {
                    break;
                }
                len -= 1;
            }
            stack[len] = point;
            len += 1;
        }
        stack[..len]
            .windows(2)
            .map(|edge| edge[0].x * edge[1].y - edge[1].x * edge[0].y)
            .sum()
    }

    /// Twice the area of the convex hull of each set of points.
    #[kernel]
    pub fn convex_hull(#[each] mut points: [Point; 10], area: &mut i32) {
        points.sort_unstable();
        *area = half_hull_area(points.iter().copied()) + half_hull_area(points.into_iter().rev());
    }
}

/// Rays through a fixed grid, so that no seed puts one on a silhouette.
fn camera() -> Vec<Ray> {
    Vec::from_iter((0..64).map(|i| Ray {
        origin: Vec3(0.0, 0.0, -4.0),
        direction: Vec3((i % 8) as f32 - 3.5, (i / 8) as f32 - 3.5, 8.0).unit(),
    }))
}

fn vector(rng: &mut Rng) -> Vec3 {
    Vec3(rng.f32() - 0.5, rng.f32() - 0.5, rng.f32() - 0.5)
}

fn point(rng: &mut Rng) -> ops::Point {
    ops::Point {
        x: rng.i32(-50..50),
        y: rng.i32(-50..50),
    }
}

fn spheres(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let scene = Vec::from(
        [(0.0, 1.2), (1.0, 1.4), (-1.0, 0.6)].map(|(x, radius)| Sphere {
            centre: Vec3(x, 0.0, x),
            radius,
        }),
    );
    let light = (vector(rng) - Vec3(0.0, 0.0, 1.0)).unit();
    let mut shades = vec![0.0_f32; 64];
    ops.spheres(light, &scene, &camera(), &mut shades)?;
    Ok(approximate(shades))
}

fn triangle(ops: &ops::Kernels, _: &mut Rng) -> Result<Found> {
    let corners = [
        Vec3(-1.6, -1.4, 0.0),
        Vec3(1.9, -1.1, 0.5),
        Vec3(0.1, 1.7, -0.3),
    ];
    let mut hits = vec![None::<(f32, f32, f32)>; 64];
    ops.triangle(corners, &camera(), &mut hits)?;
    Ok(approximate(
        hits.into_iter()
            .flat_map(|hit| hit.map_or([-1.0; 3], Into::into)),
    ))
}

fn slabs(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let low = vector(rng) - Vec3(1.0, 1.0, 1.0);
    let high = vector(rng) + Vec3(1.0, 1.0, 1.0);
    let mut lengths = vec![0.0_f32; 64];
    ops.slabs(low, high, &camera(), &mut lengths)?;
    Ok(approximate(lengths))
}

fn march(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let scene = vec![
        Shape::Ball(Sphere {
            centre: vector(rng),
            radius: 0.6,
        }),
        Shape::Wall {
            normal: Vec3(0.0, 0.0, -1.0),
            offset: 2.0,
        },
        Shape::Torus {
            centre: vector(rng),
            radii: [1.4, 0.3],
        },
    ];
    let mut depths = vec![0.0_f32; 64];
    ops.march(&scene, &camera(), &mut depths)?;
    Ok(approximate(depths))
}

fn refract(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let ratios = Vec::from_iter((0..64).map(|_| [0.67_f32, 1.33, 2.42][rng.usize(..3)]));
    let mut directions = Vec::from_iter(camera().iter().map(|ray| ray.direction));
    ops.refract(Vec3(0.0, 0.0, -1.0), &ratios, &mut directions)?;
    Ok(approximate(directions.iter().flat_map(|d| [d.0, d.1, d.2])))
}

fn voxels(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let layers: [u64; 8] = array::from_fn(|_| rng.u64(..) & rng.u64(..) & rng.u64(..));
    let mut directions = vec![[0_i32; 3]];
    directions.resize_with(64, || array::from_fn(|_| rng.i32(-9..=9)));
    let mut hits = vec![None::<[i32; 3]>; 64];
    ops.voxels(layers, &directions, &mut hits)?;
    Ok(exact(hits))
}

fn winding(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let polygon = Vec::from_iter((0..11).map(|_| point(rng)));
    let points = Vec::from_iter((0..64).map(|_| point(rng)));
    let mut numbers = vec![0_i32; 64];
    ops.winding(&polygon, &points, &mut numbers)?;
    Ok(exact(numbers))
}

fn convex_hull(ops: &ops::Kernels, rng: &mut Rng) -> Result<Found> {
    let sets = Vec::from_iter((0..64).map(|_| [(); 10].map(|()| point(rng))));
    let mut areas = vec![0_i32; 64];
    ops.convex_hull(&sets, &mut areas)?;
    Ok(exact(areas))
}
