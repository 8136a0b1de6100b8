//! Each kind of parameter and argument.
#![forbid(unsafe_code)]

use dyncl::vector::Float3;
use dyncl::{DeviceKind, Feature, ProgramCache, Queue, Zeroable};
use dyncl_compute::ErrorKind::{InvalidInput, Unsupported};
use dyncl_compute::{Grid, Place, Tensor};
use test_harness::{Implementation, Outcome, cases, driver, skip};

use crate::fixture::{assert_refused, device, on_both, tensor};

cases![
    saxpy_covers_each_item_of_any_length @ 1.1 @ 1.2,
    clones_keep_their_elements,
    grids_clamp_any_index_and_offset @ 1.1,
    more_rows_than_a_gpu_has_groups_are_covered,
    counters_count_every_item @ 1.1,
    structs_arrays_and_helpers_equal_rust @ 1.1,
    doubles_run_or_give_the_reason @ 1.1,
    arguments_that_do_not_fit_are_refused,
    overlapping_sub_buffers_are_refused,
    a_cache_spares_the_second_build,
    private_memory_works_up_to_its_limit,
    private_memory_is_limited,
];

#[dyncl_compute::device]
pub mod ops {
    use dyncl::vector::Float3;
    use dyncl_compute::{Counters, Grid};

    dyncl::kernel_struct! {
        #[derive(Debug, PartialEq)]
        pub struct Range { pub low: i16, pub r#type: [u8; 2], pub high: f32 }

        #[derive(Debug, PartialEq)]
        pub struct Particle { pub at: Float3, pub range: Range, pub id: u64 }
    }

    const UNIT: Range = Range {
        low: -1,
        r#type: [7, 9],
        high: f32::INFINITY,
    };
    const TABLE: [[f32; 2]; 2] = [[0.5, -0.25], [1e-3, 3e20]];

    #[kernel]
    pub fn saxpy(a: f32, #[each] x: f32, y: &mut f32) {
        *y += a * x;
    }

    #[kernel]
    pub fn shifted(
        #[at] at: [usize; 2],
        far: [usize; 2],
        offset: [i32; 2],
        from: Grid<u16>,
        out: &mut [u16; 2],
    ) {
        let [rows, columns] = from.shape();
        *out = [
            from.clamped([at[0] | far[0], at[1] | far[1]], offset),
            (rows * 100 + columns) as u16,
        ];
    }

    #[kernel]
    pub fn count(#[at] index: usize, #[each] x: u32, bins: &Counters) {
        add_to(bins, x as usize % bins.len(), index);
    }

    fn add_to(bins: &Counters, bin: usize, amount: usize) {
        bins.add(bin, amount as u32);
    }

    #[kernel]
    pub fn advance(
        flags: [bool; 2],
        by: Particle,
        all: &[Particle],
        #[each] [a, _, c]: [u8; 3],
        own: &mut Particle,
    ) {
        let Range { low, mut high, .. } = pick(all, usize::from(a)).range;
        if flags[0] && !all.is_empty() {
            high = high.min(UNIT.high) * TABLE[usize::from(c & 1)][usize::from(flags[1])];
        }
        for axis in 0..own.at.len() {
            nudge(&mut own.at[axis], &by, axis);
        }
        let mut range = Range {
            high,
            low: low + UNIT.low,
            r#type: UNIT.r#type,
        };
        range.r#type[1] ^= c;
        own.range = range;
        own.id = loop_until(by.id + u64::from(a.count_ones() + (!by.id).count_ones()));
    }

    fn pick(all: &[Particle], index: usize) -> Particle {
        all[index % all.len()]
    }

    fn nudge(x: &mut f32, by: &Particle, axis: usize) {
        *x = x.abs() + by.at[axis];
    }

    fn loop_until(mut n: u64) -> u64 {
        let mut turns = 0;
        loop {
            n = match n % 2 {
                _ if n <= 1 => return turns,
                0 => n / 2,
                _ => 3 * n + 1,
            };
            turns += 1;
        }
    }

    #[kernel]
    pub fn third(x: &mut f64) {
        *x /= 3.0;
    }

    #[kernel]
    pub fn fits(x: &mut u32) {
        let mut cells = [u64::from(*x); 512];
        cells[*x as usize % 4] = 1;
        *x = (cells[3] + cells[511]) as u32;
    }

    #[kernel]
    pub fn too_large(x: &mut u32) {
        let cells = [*x; 1025]; // too large
        *x = cells[*x as usize] + 1;
    }
}

fn saxpy_covers_each_item_of_any_length() -> Outcome {
    on_both(|place| {
        let ops = ops::Kernels::new(place)?;
        for len in [0, 1, 255, 257, 1009] {
            let x = Vec::from_iter((0..len).map(|i| i as f32 * 0.37));
            let mut y = tensor(place, &x)?;
            ops.saxpy(1.1, &tensor(place, &x)?, &mut y)?;
            assert_eq!(y.to_vec()?, Vec::from_iter(x.iter().map(|x| x + 1.1 * x)));
        }
        Ok(())
    })
}

fn clones_keep_their_elements() -> Outcome {
    on_both(|place| {
        let x = tensor(place, &[1.0, 2.0])?;
        let mut y = x.clone();
        ops::Kernels::new(place)?.saxpy(2.0, &x, &mut y)?;
        assert_eq!([x.to_vec()?, y.to_vec()?], [[1.0, 2.0], [3.0, 6.0]]);
        Ok(())
    })
}

fn grids_clamp_any_index_and_offset() -> Outcome {
    let values = Vec::from_iter(0..5 * 37);
    on_both(|place| {
        let ops = ops::Kernels::new(place)?;
        let grid = Tensor::from_slice(place, &[5, 37], &values)?;
        let mut out = Tensor::zeros(place, &[9, 41, 2])?;
        for far in [
            [0, 0],
            [1 << 31, usize::MAX],
            [!(u32::MAX as usize), 1 << 31],
        ] {
            for offset in [[0, 0], [-1, 2], [i32::MIN, i32::MAX], [i32::MAX, i32::MIN]] {
                ops.shifted(far, offset, &grid, &mut out)?;
                let nearest = |axis: usize, at: usize, side: i128| {
                    ((at | far[axis]) as i128 + i128::from(offset[axis])).clamp(0, side - 1) as u16
                };
                let expected = (0..9 * 41)
                    .flat_map(|i| [nearest(0, i / 41, 5) * 37 + nearest(1, i % 41, 37), 537]);
                assert_eq!(
                    out.to_vec()?,
                    Vec::from_iter(expected),
                    "{far:?} {offset:?}"
                );
            }
        }
        let empty = Tensor::zeros(place, &[0, 4])?;
        ops.shifted([0; 2], [0; 2], &empty, &mut empty.clone())?;
        assert_refused(
            ops.shifted([0; 2], [0; 2], &empty, &mut out),
            InvalidInput,
            "`from`: a grid has from 1",
        );
        assert_refused(
            ops.shifted([0; 2], [0; 2], &tensor(place, &values)?, &mut out),
            InvalidInput,
            "needs `[rows, columns]`",
        );
        assert_refused(
            Grid::new(&values, [usize::MAX, 2]),
            InvalidInput,
            "are no grid",
        );

        let Place::Device(queue) = place else {
            return Ok(());
        };
        let (from, mut to) = (queue.upload(&values)?, queue.zeros::<[u16; 2]>(2)?);
        ops.shifted([0; 2], [0, 1], &(&from, [37, 5]), &mut (&mut to, [2, 1]))?;
        assert_eq!(queue.download(&to)?, [[1, 3705], [6, 3705]]);
        assert_refused(
            ops.shifted([0; 2], [0; 2], &from, &mut out),
            InvalidInput,
            "needs a shape",
        );
        for shape in [[38, 5], [usize::MAX, 2]] {
            assert_refused(
                ops.shifted([0; 2], [0; 2], &(&from, shape), &mut out),
                InvalidInput,
                "is not the shape",
            );
        }
        Ok(())
    })
}

fn more_rows_than_a_gpu_has_groups_are_covered() -> Outcome {
    let queue = Queue::auto()?;
    if queue.device().kind()?.contains(DeviceKind::CPU) {
        return skip("only a GPU limits the groups along an axis");
    }
    let place = Place::Device(queue);
    let mut out = Tensor::zeros(&place, &[530_000, 17, 2])?;
    let grid = Tensor::filled(&place, &[1, 1], 7)?;
    ops::Kernels::new(&place)?.shifted([0; 2], [0; 2], &grid, &mut out)?;
    assert!(out.to_vec()? == [7, 101].repeat(530_000 * 17));
    Ok(())
}

fn counters_count_every_item() -> Outcome {
    let values = Vec::from_iter((0..3000_u32).map(|i| i * i));
    on_both(|place| {
        let ops = ops::Kernels::new(place)?;
        for len in [1, 7, 5000] {
            let (mut bins, mut expected) = (
                Tensor::filled(place, &[len], u32::MAX)?,
                vec![u32::MAX; len],
            );
            ops.count(&tensor(place, &values)?, &mut bins)?;
            for (index, &value) in (0..).zip(&values) {
                let bin = &mut expected[value as usize % len];
                *bin = bin.wrapping_add(index);
            }
            assert_eq!(bins.to_vec()?, expected);
        }
        Ok(())
    })
}

fn structs_arrays_and_helpers_equal_rust() -> Outcome {
    let particle = |i: u8| {
        let mut particle = ops::Particle::zeroed();
        particle.at = Float3::new([-f32::from(i), 0.5, 2.0]);
        (particle.range.low, particle.range.high, particle.id) = (i.into(), f32::from(i) * 0.3, 20);
        particle
    };
    let (all, bytes) = (Vec::from_iter((0..30).map(particle)), Vec::from_iter(0..90));
    let mut expected = all.clone();
    for (own, item) in expected.iter_mut().zip(bytes.as_chunks().0) {
        ops::advance([true, true], all[4], &all[..7], *item, own);
    }
    on_both(|place| {
        let (mut own, few) = (tensor(place, &all)?, tensor(place, &all[..7])?);
        ops::Kernels::new(place)?.advance(
            [true, true],
            all[4],
            &few,
            &tensor(place, &bytes)?,
            &mut own,
        )?;
        assert_eq!(own.to_vec()?, expected);
        Ok(())
    })
}

fn doubles_run_or_give_the_reason() -> Outcome {
    on_both(|place| {
        let mut x = tensor(place, &[1.0])?;
        let result = ops::Kernels::new(place)?.third(&mut x);
        if matches!(place, Place::Device(queue) if !queue.device().supports(Feature::Fp64)) {
            assert_refused(result, Unsupported, "double precision");
            assert_eq!(x.to_vec()?, [1.0]);
        } else {
            result?;
            assert_eq!(x.to_vec()?, [1.0 / 3.0]);
        }
        Ok(())
    })
}

fn arguments_that_do_not_fit_are_refused() -> Outcome {
    on_both(|place| {
        let ops = ops::Kernels::new(place)?;
        let mut y = tensor(place, &[1.0; 3])?;
        for len in [0, 2, 4] {
            let x = Tensor::zeros(place, &[len])?;
            let words = format!("kernel `saxpy`: `y` has 3 items, but `x` has {len}");
            assert_refused(ops.saxpy(1.0, &x, &mut y), InvalidInput, &words);
        }
        if *place == Place::Host {
            assert_refused(
                ops.saxpy(1.0, &y.to(&device()?)?, &mut y),
                InvalidInput,
                "`x`: it is on a device",
            );
        }
        assert_refused(
            ops.saxpy(1.0, &Queue::auto()?.zeros::<f32>(3)?, &mut y),
            InvalidInput,
            "and the kernels are",
        );
        let mut particles = Tensor::zeros(place, &[1])?;
        let result = ops.advance(
            [true; 2],
            Zeroable::zeroed(),
            &particles.clone(),
            &tensor(place, &[0; 4])?,
            &mut particles,
        );
        assert_refused(result, InvalidInput, "do not divide into arrays of 3");
        assert_eq!(y.to_vec()?, [1.0; 3]);
        Ok(())
    })
}

fn overlapping_sub_buffers_are_refused() -> Outcome {
    let queue = Queue::auto()?;
    let ops = ops::Kernels::new(&Place::Device(queue.clone()))?;
    let step = queue.device().mem_base_addr_align()? as usize / 32;
    let mut whole = queue.filled(4 * step, 1.0_f32)?;
    let mut part = |first: usize| whole.sub_buffer(first * step..(first + 2) * step);
    let (low, middle, mut high, same) = (part(0)?, part(1)?, part(2)?, part(2)?);
    let nested = high.sub_buffer(..)?;
    for input in [&middle, &same, &nested] {
        assert_refused(
            ops.saxpy(2.0, input, &mut high),
            InvalidInput,
            "`y` is written, and overlaps `x`",
        );
    }
    let mut all = whole.sub_buffer(..)?;
    assert_refused(ops.saxpy(2.0, &whole, &mut all), InvalidInput, "overlaps");
    assert_refused(ops.saxpy(2.0, &all, &mut whole), InvalidInput, "overlaps");
    ops.saxpy(2.0, &low, &mut high)?;
    assert_eq!(
        queue.download(&whole)?,
        [vec![1.0; 2 * step], vec![3.0; 2 * step]].concat()
    );
    Ok(())
}

fn a_cache_spares_the_second_build() -> Outcome {
    let (place, folder) = (device()?, tempfile::tempdir()?);
    let cache = ProgramCache::new(folder.path().join("kernels"));
    let mut y = tensor(&place, &[1.0])?;
    let mut entries = Vec::new();
    for _ in 0..2 {
        ops::Kernels::new(&place)?
            .with_cache(&cache)
            .saxpy(2.0, &y.clone(), &mut y)?;
        let files = std::fs::read_dir(folder.path().join("kernels"))?;
        let created = files.map(|file| std::os::unix::fs::DirEntryExt::ino(&file.unwrap()));
        entries.push(Vec::from_iter(created));
    }
    assert_eq!(y.to_vec()?, [9.0]);
    // A second build would have replaced the file.
    assert_eq!((entries[0].len(), &entries[0]), (1, &entries[1]));
    Ok(())
}

fn private_memory_works_up_to_its_limit() -> Outcome {
    if driver().is(Implementation::Rusticl) && driver().release >= (26, 0) {
        return skip("it takes minutes to compile the zeroing of 4 KiB");
    }
    on_both(|place| {
        let (ops, mut x) = (ops::Kernels::new(place)?, tensor(place, &[3, 5])?);
        ops.fits(&mut x)?;
        assert_eq!(x.to_vec()?, [4, 10]);
        Ok(())
    })
}

fn private_memory_is_limited() -> Outcome {
    on_both(|place| {
        let (ops, mut x) = (ops::Kernels::new(place)?, tensor(place, &[3, 5])?);
        let mut lines = include_str!("launches.rs").lines();
        let line = lines
            .position(|line| line.ends_with("// too large"))
            .unwrap()
            + 1;
        let words = format!("take 4100 bytes at once at {}:{line}", file!());
        assert_refused(ops.source("too_large"), Unsupported, &words);
        match place {
            Place::Host => {
                assert_refused(ops.build(), Unsupported, &words);
                ops.too_large(&mut x)?;
            }
            _ => assert_refused(ops.too_large(&mut x), Unsupported, &words),
        }
        Ok(())
    })
}
