//! Filters, `unique`, and what the algorithms refuse.

use dyncl_compute::ErrorKind::{FailedCheck, InvalidInput, ListFull};
use dyncl_compute::{Order, Place};
use fastrand::Rng;
use test_harness::Outcome;

use super::{lengths, ops};
use crate::fixture::{assert_refused, device, on_both, tensor, with_panics};

pub fn check_filter(ops: &ops::Kernels, lengths: &[usize]) -> Outcome {
    let mut rng = Rng::with_seed(2);
    for (&len, limit) in lengths
        .iter()
        .rev()
        .zip([50, 100, 0, 1].into_iter().cycle())
    {
        let (mut x, tags): (Vec<_>, Vec<_>) = (0..len)
            .map(|index| (rng.u32(..100), [index as u8, (index >> 8) as u8, 1]))
            .unzip();
        let mut expected: (Vec<_>, Vec<_>) = x
            .iter()
            .copied()
            .zip(tags.clone())
            .filter(|own| own.0 < limit)
            .unzip();
        let (mut kept, mut kept_tags) = (vec![777; len], vec![[7; 3]; expected.1.len()]);
        assert_eq!(
            ops.below(&x, &tags, limit, &mut kept, &mut kept_tags)?,
            kept_tags.len()
        );
        expected.0.resize(len, 777);
        assert!(
            (&kept, &kept_tags) == (&expected.0, &expected.1),
            "{len} items"
        );

        x.iter_mut().for_each(|own| *own = (*own / 70) << 31);
        let count = ops.unique(&x, &mut kept)?;
        x.dedup();
        assert!(kept[..count] == x, "{len} keys");
    }
    Ok(())
}

pub fn filters_keep_their_columns_in_order() -> Outcome {
    on_both(|place| {
        let ops = ops::Kernels::new(place)?;
        check_filter(&ops, &lengths(place))?;
        let (first, mut found) = (1 << 33, [0_u64; 2]);
        assert_eq!(
            (
                ops.divisors(first..first + 99, 3 * (first + 77), &mut found)?,
                found
            ),
            (1, [first + 77, 0])
        );
        let mut found = tensor(place, &[0_u32; 7])?;
        assert_eq!(
            (ops.divisors(1..40, 28, &mut found)?, found.to_vec()?),
            (6, vec![1, 2, 4, 7, 14, 28, 0])
        );
        assert_refused(
            with_panics(|| ops.divisors(0..9, 0, &mut found)).0,
            FailedCheck,
            "divide by zero",
        );
        Ok(())
    })
}

pub fn refusals_leave_the_data_as_it_was() -> Outcome {
    on_both(|place| {
        let ops = ops::Kernels::new(place)?;
        let (mut keys, mut short, mut totals) = (
            tensor(place, &[3_u32, 2, 1])?,
            tensor(place, &[8_u32; 2])?,
            [0.5; 3],
        );
        let (full, order) = (ListFull { needed: 3 }, Order::Ascending);
        assert_refused(
            ops.sort_by_key(&mut keys, &mut short, order),
            InvalidInput,
            "`values` has 2 elements, but `keys` has 3",
        );
        assert_refused(
            ops.sorted_indices(&keys, &mut short, order),
            InvalidInput,
            "`indices` has 2",
        );
        assert_refused(
            ops.offsets(&[1, 2, 3], 1, &mut short),
            InvalidInput,
            "2 elements, for 3 items",
        );
        assert_refused(
            ops.totals(&keys, &[1.0], &mut short, &mut totals),
            InvalidInput,
            "has 1 items",
        );
        assert_refused(
            ops.divisors(1 << 32..(1 << 32) + 1, 0, &mut short),
            InvalidInput,
            "too narrow",
        );
        assert_refused(
            ops.unique(&keys, &mut short),
            full,
            "room for 2 values, and 3 were kept",
        );
        assert_refused(
            ops.totals(&keys, &[1.0; 3], &mut short, &mut totals),
            full,
            "`kept_keys`",
        );
        assert_refused(
            ops.below(&[0; 3], &[[0; 3]; 3], 9, &mut keys, &mut [[0; 3]; 2]),
            full,
            "`kept_tag`",
        );
        assert_eq!(
            (keys.to_vec()?, short.to_vec()?, totals),
            (vec![3, 2, 1], vec![8; 2], [0.5; 3])
        );
        Ok(())
    })?;
    let mut there = tensor(&device()?, &[2, 1])?;
    assert_refused(
        ops::Kernels::new(&Place::Host)?.sort(&mut there, Order::Ascending),
        InvalidInput,
        "is on a device",
    );
    Ok(())
}
