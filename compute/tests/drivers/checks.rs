//! What panics in Rust is an error with its line, and the place still works.
#![forbid(unsafe_code)]

use std::panic::{self, AssertUnwindSafe};

use dyncl_compute::{ErrorKind, Place, Result, Tensor};
use test_harness::{Implementation, Outcome, cases, driver};

use crate::fixture::{assert_refused, device, on_both, tensor, with_panics};

cases![
    a_bad_index_names_its_line @ 1.1,
    an_item_reports_its_first_failure_and_starts_no_long_loop @ 1.1,
    hoisted_checks_fail_as_the_others_do,
    a_batch_reports_its_first_failure,
    after_a_failure_the_kernels_of_a_batch_do_nothing,
    a_long_loop_is_right_or_refused,
];

#[dyncl_compute::device]
mod ops {
    use dyncl_compute::Counters;

    #[kernel]
    pub fn gather(table: &[[u32; 64]], #[each] i: u32, out: &mut u32) {
        *out = table[i as usize][63]; // gather
    }

    #[kernel]
    #[rustfmt::skip]
    pub fn fail( // fail
        #[each] how: u8, #[each] n: u64, table: &[u32], bins: &Counters, out: &mut u64,
    ) {
        let mut turns = n;
        match how {
            0 => assert!(n < 10, "too many"), // assert
            1 => bins.add(n as usize, 1),     // counters
            2 => *out = 100 / !n,             // divide
            3 => *out = u64::from((n as i8).wrapping_shl(7).abs() > 0), // abs
            4 => *out = u64::from(3_u8.pow(n as u32)), // pow
            5 => *out = 1.0_f32.clamp(n as f32, 2.0) as u64, // clamp
            6 => turns = checked(n),
            7 => {}
            _ => unreachable!(), // unreachable
        }
        for i in 0..turns {
            *out += u64::from(table[i as usize]); // loop
        }
        while turns > 9 {
            turns |= *out;
        }
    }

    fn checked(n: u64) -> u64 {
        if n > 9 {
            panic!("in a helper"); // helper
        }
        n
    }

    #[kernel]
    pub fn strided(table: &[u32], first: usize, stride: usize, turns: usize, sum: &mut u32) {
        for k in 0..turns {
            *sum ^= table[first + k * stride]; // strided
        }
    }

    #[kernel]
    pub fn clear(x: &mut u32) {
        *x = 0;
    }

    #[reduce(identity = 0)]
    pub fn union(a: u32, b: u32) -> u32 {
        a | b
    }

    #[kernel]
    pub fn spin(turns: u32, x: &mut u32) {
        for _ in 0..turns {
            *x = x.wrapping_mul(5).rotate_left(1) ^ 1;
        }
    }
}

/// Asserts a failed check, at the line of this file that ends in the comment `mark`.
#[track_caller]
fn assert_fails(result: Result<()>, words: &str, mark: &str) {
    let mut lines = include_str!("checks.rs").lines();
    let index = lines.position(|line| line.ends_with(&format!("// {mark}")));
    let line = index.unwrap() as u32 + 1;
    let location = result.as_ref().unwrap_err().location();
    assert_eq!(location, Some((file!(), line)), "{result:?}");
    assert_refused(
        result.clone(),
        ErrorKind::FailedCheck,
        &format!("at {}:{line}", file!()),
    );
    assert_refused(result, ErrorKind::FailedCheck, words);
}

fn a_bad_index_names_its_line() -> Outcome {
    on_both(|place| {
        let ops = ops::Kernels::new(place)?;
        let (table, mut out) = (
            tensor(place, &Vec::from_iter(0..128))?,
            Tensor::zeros(place, &[3])?,
        );
        for bad in [2, 1 << 26, u32::MAX] {
            let result = ops.gather(&table, &tensor(place, &[0, bad, 1])?, &mut out);
            assert_fails(result, "kernel `gather`: index out of bounds", "gather");
        }
        let (good, empty) = (tensor(place, &[1, 0, 1])?, tensor::<u32>(place, &[])?);
        assert_fails(
            ops.gather(&empty, &good, &mut out),
            "out of bounds",
            "gather",
        );
        ops.gather(&empty, &empty, &mut empty.clone())?;
        ops.gather(&table, &good, &mut out)?;
        assert_eq!(out.to_vec()?, [127, 63, 127]);
        Ok(())
    })
}

fn an_item_reports_its_first_failure_and_starts_no_long_loop() -> Outcome {
    on_both(|place| {
        let ops = ops::Kernels::new(place)?;
        let table = tensor(place, &[1; 4])?;
        for (how, words, mark) in [
            (0, "too many", "assert"),
            (1, "out of bounds", "counters"),
            (2, "divide by zero", "divide"),
            (3, "negate with overflow", "abs"),
            (4, "with overflow", "pow"),
            (5, "min > max", "clamp"),
            (6, "in a helper", "helper"),
            (7, "out of bounds", "loop"),
            (8, "unreachable", "unreachable"),
        ] {
            if cfg!(debug_assertions) || !words.contains("overflow") {
                let (how, n) = (tensor(place, &[how])?, tensor(place, &[u64::MAX])?);
                let (mut bins, mut out) = (tensor(place, &[])?, tensor(place, &[0])?);
                let (result, panics) =
                    with_panics(|| ops.fail(&how, &n, &table, &mut bins, &mut out));
                assert_eq!(panics.len(), usize::from(*place == Place::Host));
                // The host tells lines apart by their messages alone.
                let is_alike = words.contains("out of bounds");
                assert_fails(
                    result,
                    words,
                    if is_alike && *place == Place::Host {
                        "fail"
                    } else {
                        mark
                    },
                );
            }
        }
        Ok(())
    })
}

fn hoisted_checks_fail_as_the_others_do() -> Outcome {
    on_both(|place| {
        let ops = ops::Kernels::new(place)?;
        let loops = ops.source("strided")?.matches("for (").count();
        assert!(loops >= 2, "nothing is hoisted");
        let table = tensor(place, &Vec::from_iter((0..10).map(|bit| 1 << bit)))?;
        for (first, stride, turns, expected) in [
            (1, 4, 3, 0b10_0010_0010),
            (99, 1, 0, 0),
            (9, usize::MAX, 1, 512),
        ] {
            let mut sum = tensor(place, &[0])?;
            ops.strided(&table, first, stride, turns, &mut sum)?;
            assert_eq!(sum.to_vec()?, [expected]);
        }
        // In the last two, the last turn's index wraps around into the table.
        for (first, stride, turns) in [
            (2, 4, 3),
            (0, 1, usize::MAX),
            (0, usize::MAX / 2 + 1, 3),
            (usize::MAX, 1, 2),
        ] {
            let result = ops.strided(&table, first, stride, turns, &mut tensor(place, &[0])?);
            assert_fails(result, "out of bounds", "strided");
        }
        Ok(())
    })
}

fn a_batch_reports_its_first_failure() -> Outcome {
    on_both(|place| {
        let ops = ops::Kernels::new(place)?;
        let (table, mut out) = (tensor(place, &[1; 64])?, tensor(place, &[0])?);
        let (good, bad) = (tensor(place, &[0])?, tensor(place, &[1])?);
        let result = ops.batch(|ops| {
            ops.gather(&table, &good, &mut out)?;
            ops.gather(&table, &bad, &mut out)?;
            ops.strided(&table, 64, 1, 1, &mut out)
        });
        assert_fails(result, "kernel `gather`", "gather");

        let unwound = panic::catch_unwind(AssertUnwindSafe(|| {
            ops.batch(|ops| -> Result<()> {
                _ = ops.gather(&table, &bad, &mut out);
                panic::resume_unwind(Box::new(()))
            })
        }));
        assert!(unwound.is_err());
        ops.gather(&table, &good, &mut out)?;
        assert_fails(
            ops.strided(&table, 64, 1, 1, &mut out),
            "out of bounds",
            "strided",
        );
        assert_eq!(
            ops.batch(|ops| ops.gather(&table, &good, &mut out).map(|()| 7))?,
            7
        );
        Ok(())
    })
}

fn after_a_failure_the_kernels_of_a_batch_do_nothing() -> Outcome {
    on_both(|place| {
        let ops = ops::Kernels::new(place)?;
        let (table, bad) = (tensor(place, &[1; 64])?, tensor(place, &[1])?);
        let (mut out, mut later, mut slice) = (tensor(place, &[0])?, tensor(place, &[5])?, [6]);
        // Each error is dropped, and the batch still has the first.
        let result = ops.batch(|ops| {
            _ = ops.gather(&table, &bad, &mut out);
            (0..3).for_each(|_| _ = ops.clear(&mut later));
            assert_fails(ops.union(&table).map(drop), "kernel `gather`", "gather");
            _ = ops.clear(&mut later);
            _ = ops.clear(&mut slice);
            Ok(())
        });
        assert_fails(result, "kernel `gather`", "gather");
        assert_eq!((later.to_vec()?, slice), (vec![5], [6]));
        ops.clear(&mut later)?;
        assert_eq!(later.to_vec()?, [0]);
        Ok(())
    })
}

fn a_long_loop_is_right_or_refused() -> Outcome {
    let place: Place = device()?;
    let ops = ops::Kernels::new(&place)?;
    for turns in [70_000, 60_000] {
        let (mut x, mut expected) = (tensor(&place, &[1])?, 1);
        ops::spin(turns, &mut expected);
        match ops.spin(turns, &mut x) {
            result @ Err(_) if turns > 65_535 && driver().is(Implementation::Rusticl) => {
                assert_refused(result, ErrorKind::Unsupported, "65,535 iterations");
            }
            result => assert_eq!((result?, x.to_vec()?), ((), vec![expected])),
        }
    }
    Ok(())
}
