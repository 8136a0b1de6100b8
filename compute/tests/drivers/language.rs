//! Code in which a name or a literal does not mean what it seems to. A device must give Rust's result.
#![forbid(unsafe_code)]

use dyncl_compute::ErrorKind::Unsupported;
use test_harness::{Child, Outcome, cases};

use crate::fixture::{assert_refused, device, on_both};

cases![
    the_names_and_operands_of_a_macro_stay_apart,
    misleading_code_gives_rusts_result,
    a_large_static_is_indexed,
    generic_kernels_are_built_for_each_type,
    three_dimensions_reach_each_item,
    only_the_peak_of_private_arrays_counts,
    what_only_a_build_can_find_names_its_line,
    printing_is_the_same_on_both_sides,
];

macro_rules! module {
    (|$x:ident| $body:expr, $factor:expr, $label:lifetime) => {
        #[dyncl_compute::device]
        mod made {
            #[kernel]
            #[allow(clippy::never_loop)]
            pub fn run(#[each] $x: u32, y: &mut [u32; 3]) {
                let t = 100;
                (y[0], y[1]) = ($body + t, $x * $factor);
                $label: loop {
                    'out: loop {
                        if $x > 4 {
                            break $label;
                        }
                        break 'out;
                    }
                    y[2] = 1;
                    break;
                }
            }
        }
    };
}

module!(|t| t * 2, 8 - 1, 'out);

fn the_names_and_operands_of_a_macro_stay_apart() -> Outcome {
    on_both(|place| {
        let mut y = [[0; 3]; 2];
        made::Kernels::new(place)?.run(&[3, 5], &mut y)?;
        assert_eq!(y, [[106, 21, 1], [110, 35, 0]]);
        Ok(())
    })
}

#[dyncl_compute::device]
#[allow(
    non_camel_case_types,
    clippy::excessive_precision,
    clippy::unnecessary_cast,
    unused_braces
)]
mod misleading {
    trait Liar {
        fn len(&self) -> usize {
            77
        }
    }

    impl Liar for [f32; 3] {}

    trait Rounds {
        fn round(self) -> f32;
    }

    impl Rounds for &f32 {
        fn round(self) -> f32 {
            *self + 100.0
        }
    }

    #[cfg_attr(all(), cfg(any()))]
    fn removed() -> u32 {
        1
    }

    #[cfg(not(any()))]
    fn removed() -> u32 {
        2
    }

    fn wrapping_add(a: u32, b: u32) -> u32 {
        a ^ b
    }

    fn takes_a_byte(_: u8) -> u8 {
        0
    }

    #[kernel]
    pub fn run(#[each] x: u32, y: &mut [u32; 8]) {
        let floats = [x as f32; 3];
        let first: &f32 = &floats[0];
        // Only the message decides this type.
        let inferred = 1;
        assert!(x < 99, "{}", takes_a_byte(inferred));
        // The guard runs once for each alternative that matches.
        let mut guards = 0;
        let arm = match (x, 1) {
            (n, _) | (_, n)
                if {
                    guards += 1;
                    n == 1
                } =>
            {
                1
            }
            _ => 2,
        };
        type f64 = u8;
        *y = [
            floats.len() as u32,
            first.round() as u32,
            removed(),
            !inferred as u32,
            guards * 10 + arm,
            ({ 0.5000000298023224 } as f32).to_bits(),
            wrapping_add(x, 1),
            (x + 300) as f64 as u32,
        ];
        #[cfg(any())]
        y.fill(0);
    }
}

fn misleading_code_gives_rusts_result() -> Outcome {
    let mut expected = [0; 8];
    misleading::run(3, &mut expected);
    assert_eq!(expected[..5], [77, 103, 2, 254, 21]);
    on_both(|place| {
        let mut y = [[0; 8]];
        misleading::Kernels::new(place)?.run(&[3], &mut y)?;
        assert_eq!(y, [expected]);
        Ok(())
    })
}

#[dyncl_compute::device]
mod ops {
    use std::ops::{Add, Mul};

    use dyncl_compute::Grid;

    static LARGE: [u32; 1 << 17] = {
        let mut all = [7; 1 << 17];
        all[100_000] = 9;
        all
    };

    #[kernel]
    pub fn look_up(x: &mut u32) {
        *x = LARGE[*x as usize];
    }

    #[kernel]
    pub fn horner<T: Copy + Add<Output = T> + Mul<Output = T>, const N: usize>(
        terms: [T; N],
        x: &mut T,
    ) {
        *x = terms[1..]
            .iter()
            .fold(terms[0], |sum, &term| sum * *x + term);
    }

    #[reduce(identity = T::default())]
    pub fn largest<T: Copy + Default + PartialOrd>(a: T, b: T) -> T {
        if a < b { b } else { a }
    }

    #[kernel]
    pub fn shift(#[at] at: [usize; 3], from: Grid<u32, 3>, out: &mut [u32; 2]) {
        let [layer, row, column] = at.map(|own| own as u32);
        *out = [
            layer * 10_000 + row * 100 + column,
            from.clamped(at, [1, -1, 2]),
        ];
    }

    type Matrix = [[u32; 4]; 4];

    fn product(a: &Matrix, b: &Matrix) -> Matrix {
        let entry = |row: usize, column: usize| {
            (0..4).fold(0_u32, |sum, k| sum ^ a[row][k].wrapping_mul(b[k][column]))
        };
        std::array::from_fn(|row| std::array::from_fn(|column| entry(row, column)))
    }

    fn pick(x: u32) -> u32 {
        let mut all = [x; 16];
        all[x as usize % 16] = 1;
        all[x as usize / 16 % 16].rotate_left(3) ^ 5
    }

    /// Its temporaries add up to more than 4 KiB.
    #[kernel]
    pub fn products(x: &mut u32) {
        let first: Matrix = std::array::from_fn(|row| {
            std::array::from_fn(|column| *x + (row * row + column) as u32)
        });
        let mut all = first;
        #[unroll]
        for _ in 0..10 {
            all = product(&all, &first);
        }
        *x = all[*x as usize][1];
        #[unroll]
        for _ in 0..65 {
            *x = pick(*x);
        }
    }

    #[kernel]
    pub fn report(#[at] i: usize, #[each] x: f32) {
        if i > 0 {
            println!("item {i}: {x:.2} {:?}", (x > 1.0, Some(-(i as i128) << 64)));
        }
    }
}

fn a_large_static_is_indexed() -> Outcome {
    on_both(|place| {
        let mut x = [0, 100_000, 131_071];
        ops::Kernels::new(place)?.look_up(&mut x)?;
        assert_eq!(x, [7, 9, 7]);
        Ok(())
    })
}

fn generic_kernels_are_built_for_each_type() -> Outcome {
    on_both(|place| {
        let (ops, mut floats, mut shorts) = (ops::Kernels::new(place)?, [0.5_f32], [-3_i16, 2]);
        ops.horner([2.0_f32, 1.0], &mut floats)?;
        ops.horner([1_i16, 0, 5], &mut shorts)?;
        assert_eq!((floats, shorts), ([2.0], [14, 9]));
        assert_eq!(ops.largest::<i16>(&shorts)?, 14);
        Ok(())
    })
}

fn three_dimensions_reach_each_item() -> Outcome {
    let values = Vec::from_iter(0..3 * 5 * 37);
    let expected = (0..3 * 5 * 37_u32).map(|i| {
        let (layer, row, column) = (i / 185, i / 37 % 5, i % 37);
        let nearest = (layer + 1).min(2) * 185 + row.saturating_sub(1) * 37 + (column + 2).min(36);
        [layer * 10_000 + row * 100 + column, nearest]
    });
    let expected = Vec::from_iter(expected);
    on_both(|place| {
        let (shape, mut out) = ([3, 5, 37], vec![[0; 2]; values.len()]);
        ops::Kernels::new(place)?.shift(&(&values, shape), &mut (&mut out, shape))?;
        assert_eq!(out, expected);
        Ok(())
    })
}

fn only_the_peak_of_private_arrays_counts() -> Outcome {
    let (mut x, mut expected) = ([3], 3);
    ops::products(&mut expected);
    ops::Kernels::new(&device()?)?.products(&mut x)?;
    assert_eq!(x, [expected]);
    Ok(())
}

#[dyncl_compute::device]
mod unseen {
    struct Guard(u32);

    impl Drop for Guard {
        fn drop(&mut self) {}
    }

    #[derive(Clone, Copy)]
    struct Count(u32);

    impl Count {
        fn down(self) -> u32 {
            if self.0 == 0 {
                0
            } else {
                Self(self.0 - 1).down()
            }
        }
    }

    #[kernel]
    pub fn dropping(x: &mut u32) {
        *x = Guard(*x).0;
    }

    #[kernel]
    pub fn recursive(x: &mut u32) {
        *x = Count(*x).down();
    }
}

fn what_only_a_build_can_find_names_its_line() -> Outcome {
    let ops = unseen::Kernels::new(&device()?)?;
    let line = |text| {
        include_str!("language.rs")
            .lines()
            .position(|own| own.contains(text))
            .unwrap()
            + 1
    };
    let words = format!(
        "implements `Drop`, which kernels lack, at {}:{}",
        file!(),
        line("Guard(*x)")
    );
    assert_refused(ops.dropping(&mut [1]), Unsupported, &words);
    let words = format!("has no recursion, at {}:{}", file!(), line("- 1).down()"));
    assert_refused(ops.recursive(&mut [1]), Unsupported, &words);
    Ok(())
}

fn printing_is_the_same_on_both_sides() -> Outcome {
    let print = |place: &_| Ok(ops::Kernels::new(place)?.report(&[0.0, 0.5, 2.126])?);
    let lines = "item 1: 0.50 (false, Some(-18446744073709551616))\n\
                 item 2: 2.13 (true, Some(-36893488147419103232))\n";
    Child::new().observe(
        || on_both(print),
        |child| {
            assert!(child.stdout.contains(&lines.repeat(2)), "{child}");
            Ok(())
        },
    )
}
