//! The memory that all items write: atomics, counters, lists and scatters.
#![forbid(unsafe_code)]

use dyncl_compute::ErrorKind::{FailedCheck, ListFull, Unsupported};
use dyncl_compute::Place;
use test_harness::{Child, Implementation, Outcome, cases, driver, skip};

use crate::fixture::{assert_refused, device, on_both};

cases![
    atomics_return_their_earlier_values @ 1.1,
    atomics_of_64_bits_run_or_give_the_reason @ 1.1,
    each_item_takes_part_in_a_contended_atomic @ 1.1,
    many_items_are_counted_in_few_bins,
    a_list_has_all_values_or_says_how_many_there_are @ 1.1,
    a_scatter_writes_anywhere_once @ 1.1,
];

#[dyncl_compute::device]
mod ops {
    use dyncl_compute::{Append, AtomicValue, Atomics, Counters, Scatter};

    #[kernel]
    pub fn each_change<T: AtomicValue + Ord>(
        [a, b]: [T; 2],
        all: &Atomics<T>,
        earlier: &mut [T; 10],
    ) {
        *earlier = [
            all.add(0, a),
            all.min(0, b),
            all.max(0, a),
            all.and(0, b),
            all.or(0, a),
            all.xor(0, b),
            all.swap(0, b),
            all.compare_exchange(0, a, a),
            all.compare_exchange(0, b, a),
            all.load(0),
        ];
    }

    #[kernel]
    pub fn link(
        #[at] i: usize,
        #[each] cell: u32,
        heads: &Atomics<u32>,
        mass: &Atomics<f32>,
        next: &mut u32,
    ) {
        *next = heads.swap(cell as usize, i as u32);
        mass.add(cell as usize, 0.5);
    }

    #[kernel]
    pub fn count(#[at] [row, column]: [usize; 2], few: &Counters, many: &Counters) {
        few.add((row + column) % few.len(), 1);
        many.add(column % many.len(), 2);
    }

    #[kernel]
    pub fn divisors(
        #[at] n: usize,
        of: usize,
        pairs: &Append<(u16, bool)>,
        others: &Append<usize>,
    ) {
        if of.is_multiple_of(n) {
            pairs.push((n as u16, n * n < of));
        } else {
            others.push(n);
        }
    }

    #[kernel]
    pub fn permute(#[each] to: u32, #[each] x: [u16; 3], out: &Scatter<[u16; 3]>) {
        out.set(to as usize, x);
    }
}

fn atomics_return_their_earlier_values() -> Outcome {
    on_both(|place| {
        let (ops, mut all, mut earlier) = (ops::Kernels::new(place)?, [i32::MAX], [[0; 10]]);
        ops.each_change::<i32>([6, -3], &mut all, &mut earlier)?;
        assert_eq!(
            (all, earlier),
            (
                [6],
                [[i32::MAX, i32::MIN + 5, i32::MIN + 5, 6, 4, 6, -5, -3, -3, 6]]
            )
        );
        let (mut all, mut earlier) = ([u32::MAX - 9], [[0; 10]]);
        ops.each_change::<u32>([6, 3], &mut all, &mut earlier)?;
        assert_eq!(
            earlier,
            [[u32::MAX - 9, u32::MAX - 3, 3, 6, 2, 6, 5, 3, 3, 6]]
        );
        assert_refused(
            ops.each_change::<u32>([6, 3], &mut [0_u32; 0], &mut earlier),
            FailedCheck,
            "out of bounds",
        );
        Ok(())
    })
}

fn atomics_of_64_bits_run_or_give_the_reason() -> Outcome {
    on_both(|place| {
        let (mut all, mut earlier) = ([1 << 32], [[0; 10]]);
        let result = ops::Kernels::new(place)?.each_change::<i64>(
            [6 << 40, -3 << 40],
            &mut all,
            &mut earlier,
        );
        if matches!(place, Place::Device(queue) if !queue.device().extensions().contains("cl_khr_int64_extended_atomics"))
        {
            assert_refused(result, Unsupported, "atomics of 64 bits need");
            assert_eq!(all, [1 << 32]);
        } else {
            result?;
            assert_eq!(
                earlier[0].map(|own| own >> 32),
                [1, 1537, -768, 1536, 1024, 1536, -1280, -768, -768, 1536]
            );
        }
        Ok(())
    })
}

fn each_item_takes_part_in_a_contended_atomic() -> Outcome {
    let cells = Vec::from_iter((0..600).map(|i| i % 3));
    on_both(|place| {
        let (mut heads, mut mass, mut next) = ([u32::MAX; 3], [1.0; 3], vec![0; 600]);
        ops::Kernels::new(place)?.link(&cells, &mut heads, &mut mass, &mut next)?;
        assert_eq!(mass, [101.0; 3]);
        for (cell, head) in (0..).zip(heads) {
            let chain = std::iter::successors(Some(head), |&own| next.get(own as usize).copied());
            let mut items = Vec::from_iter(chain.take(999));
            items.sort_unstable();
            assert_eq!(
                items,
                Vec::from_iter((cell..600).step_by(3).chain([u32::MAX]))
            );
        }
        Ok(())
    })
}

fn many_items_are_counted_in_few_bins() -> Outcome {
    if driver().is(Implementation::Rusticl) {
        return skip("llvmpipe counts in global memory");
    }
    // With more items than the simulator can run, each work-item takes several.
    let rows = if driver().is(Implementation::Oclgrind) {
        3
    } else {
        1003
    };
    Child::new()
        .env("DYNCL_WORKAROUNDS", "gpu-style-kernels")
        .run(|| {
            let (ops, mut few, mut many) = (ops::Kernels::new(&device()?)?, [1; 7], vec![0; 2100]);
            assert!(ops.source("count")?.contains("local uint bins"));
            ops.count([rows, 2100], &mut few, &mut many)?;
            assert_eq!(
                (few, many),
                ([rows as u32 * 300 + 1; 7], vec![rows as u32 * 2; 2100])
            );
            Ok(())
        })
}

fn a_list_has_all_values_or_says_how_many_there_are() -> Outcome {
    on_both(|place| {
        let (ops, mut pairs, mut others) =
            (ops::Kernels::new(place)?, [(0, false); 5], vec![0; 2995]);
        assert_eq!(
            ops.divisors(1..3000, 21, &mut pairs, &mut others)?,
            [4, 2995]
        );
        pairs.sort_unstable();
        others.sort_unstable();
        assert_eq!(
            pairs,
            [(0, false), (1, true), (3, true), (7, false), (21, false)]
        );
        assert_eq!(others, Vec::from_iter((1..3000).filter(|n| 21 % n != 0)));
        for room in [0, 5] {
            let result = ops.divisors(1..13, 12, &mut pairs[..room], &mut others);
            assert_refused(
                result,
                ListFull { needed: 6 },
                &format!("`pairs` has room for {room} values, and 6 were"),
            );
        }
        assert_eq!(ops.divisors(0..0, 1, &mut pairs, &mut others)?, [0; 2]);
        Ok(())
    })
}

fn a_scatter_writes_anywhere_once() -> Outcome {
    on_both(|place| {
        let (ops, mut out, values) = (ops::Kernels::new(place)?, [9; 120], [[1, 2, 3], [4, 5, 6]]);
        ops.permute(&[39, 7], &values, &mut out)?;
        assert_eq!(
            [&out[117..], &out[20..25]].concat(),
            [1, 2, 3, 9, 4, 5, 6, 9]
        );
        assert_refused(
            ops.permute(&[0, 40], &values, &mut out),
            FailedCheck,
            "out of bounds",
        );
        if cfg!(debug_assertions) {
            assert_refused(
                ops.permute(&[33, 33], &values, &mut out),
                FailedCheck,
                "written twice",
            );
        }
        Ok(())
    })
}
