//! Sorts, scans and filters agree with the standard library, on the host and on the device.

mod filters;
mod long;
mod scans;
mod sorts;

use dyncl::{DeviceKind, Queue};
use dyncl_compute::__private::Runner;
use dyncl_compute::{Algorithms, Place};
use test_harness::{Implementation, Outcome, cases, driver, skip};

use self::filters::*;
use self::long::*;
use self::scans::*;
use self::sorts::*;
use crate::fixture::device;

cases![
    keys_of_each_width_sort_as_in_std @ 1.1,
    values_of_any_type_follow_their_keys,
    indices_sort_as_their_keys,
    sorts_take_tensors_and_buffers,
    keys_that_change_during_a_sort_do_no_harm,
    scans_equal_a_running_sum,
    scans_of_floats_have_the_hosts_bits @ 1.1,
    runs_of_keys_are_reduced,
    filters_keep_their_columns_in_order,
    refusals_leave_the_data_as_it_was,
    lengths_past_32_bits_work,
    groups_of_64_give_the_same,
    groups_of_one_give_the_same,
    the_programs_build_for_a_gpu,
];

#[dyncl_compute::device]
mod ops {
    /// It is associative, but its operands cannot change places.
    #[scan(identity = (1, 0))]
    pub fn compose(a: (u16, u16), b: (u16, u16)) -> (u16, u16) {
        (
            a.0.wrapping_mul(b.0),
            a.1.wrapping_mul(b.0).wrapping_add(b.1),
        )
    }

    fn weighted(#[at] i: usize, #[each] x: u8, weight: u32) -> u32 {
        u32::from(x) * weight + (i % 3) as u32
    }

    #[scan(identity = 0, map = weighted, exclusive)]
    pub fn offsets(a: u32, b: u32) -> u32 {
        a + b
    }

    #[scan(identity = 0.0)]
    pub fn running_sum(a: f32, b: f32) -> f32 {
        a + b
    }

    #[reduce(identity = 0.0, by_key)]
    pub fn totals(a: f32, b: f32) -> f32 {
        a + b
    }

    /// An enum, and the last value of each key.
    #[reduce(identity = None, by_key)]
    pub fn latest(a: Option<i8>, b: Option<i8>) -> Option<i8> {
        b.or(a)
    }

    #[reduce(identity = 0, by_key)]
    pub fn balances(a: i8, b: i8) -> i8 {
        a + b
    }

    #[filter]
    pub fn below(#[each] x: u32, #[each] tag: [u8; 3], limit: u32) -> bool {
        x < limit || tag == [0; 3]
    }

    #[filter(indices)]
    pub fn divisors(#[at] n: u64, of: u64) -> bool {
        of.is_multiple_of(n) && of / n > 0
    }

    #[host]
    pub fn with_runner(runner: dyncl_compute::__private::Runner) -> Kernels {
        Kernels(dyncl_compute::Algorithms(runner))
    }
}

fn is_simulated() -> bool {
    driver().is(Implementation::Oclgrind)
}

/// Those around the edges of a run, a tile and a block, and one with several levels and blocks.
fn lengths(place: &Place) -> Vec<usize> {
    match place {
        Place::Device(_) if is_simulated() => vec![0, 1, 17, 6145],
        Place::Device(_) => vec![
            0, 1, 15, 16, 17, 255, 257, 1023, 1025, 1535, 1537, 3071, 3073, 4095, 4096, 4097, 6143,
            6144, 6145, 16_385, 18_433, 70_001,
        ],
        _ => vec![
            0, 1, 15, 16, 17, 48, 49, 63, 64, 65, 257, 4095, 4096, 4097, 65_535, 65_536, 140_001,
        ],
    }
}

fn with_groups_of(most_lanes: usize) -> Outcome {
    if Queue::auto()?.device().kind()? == DeviceKind::CPU && !driver().is(Implementation::Rusticl) {
        return skip("a CPU's groups have one work-item in all cases");
    }
    let place = device()?;
    let ops = ops::with_runner(Runner::with_small_groups(&[], &place, most_lanes)?);
    let lengths = if is_simulated() {
        vec![1, 1537]
    } else {
        lengths(&place)
    };
    check_pairs(
        &ops,
        &lengths,
        |bits| f32::from_bits(bits as u32),
        f32::total_cmp,
        |index| index as u32,
    )?;
    check_floats(&ops, &lengths)?;
    check_totals(&ops, &lengths)?;
    check_filter(&ops, &lengths)
}

fn groups_of_64_give_the_same() -> Outcome {
    with_groups_of(64)
}

fn groups_of_one_give_the_same() -> Outcome {
    with_groups_of(1)
}

/// For the compilers of GPUs that are not there to run anything.
fn the_programs_build_for_a_gpu() -> Outcome {
    let queue = Queue::auto()?;
    if queue.device().kind()? != DeviceKind::GPU {
        return skip("the other cases build them as they run them");
    }
    let place = Place::Device(queue.clone());
    let (mut keys, mut values) = (queue.zeros::<f32>(5000)?, queue.zeros::<u32>(5000)?);
    Algorithms::new(&place)?.sort_by_key(
        &mut keys,
        &mut values,
        dyncl_compute::Order::Ascending,
    )?;
    let ops = ops::Kernels::new(&place)?;
    ops.build()?;
    assert!(
        ops.source("running_sum")?
            .contains("reqd_work_group_size(32, 8, 1)")
    );
    Ok(())
}
