//! Sorting.

use std::cmp::Ordering;
use std::fmt::Debug;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use dyncl::Queue;
use dyncl::bytemuck::cast_slice;
use dyncl_compute::Order::{Ascending, Descending};
use dyncl_compute::{Algorithms, Key, Order, Place, Position, Value};
use fastrand::Rng;
use test_harness::Outcome;

use super::{is_simulated, lengths};
use crate::fixture::{on_both, tensor};

/// Each length has its own direction, and its own kind of keys: any, few, sorted, constant or nearly so.
fn inputs<K: Key>(lengths: &[usize], key: fn(u64) -> K) -> impl Iterator<Item = (Vec<K>, Order)> {
    let mut rng = Rng::with_seed(25);
    lengths.iter().rev().enumerate().map(move |(round, &len)| {
        let few = [
            0,
            u64::MAX,
            1 << (8 * size_of::<K>() - 1),
            u64::MAX >> (65 - 8 * size_of::<K>()),
            rng.u64(..),
        ];
        let keys = (0..len as u64).map(|index| match round % 7 {
            1 => few[rng.usize(..5)],
            3 => index,
            4 => few[4],
            5 => few[4] ^ rng.u64(..3) << 4,
            _ => rng.u64(..),
        });
        (
            keys.map(key).collect(),
            [Ascending, Descending, Descending, Ascending][(round + size_of::<K>()) % 4],
        )
    })
}

/// The indices of the keys after a stable sort.
fn order_of<K>(keys: &[K], order: Order, compare: fn(&K, &K) -> Ordering) -> Vec<usize> {
    let mut indices = Vec::from_iter(0..keys.len());
    indices.sort_by(|&a, &b| {
        if order == Ascending {
            compare(&keys[a], &keys[b])
        } else {
            compare(&keys[b], &keys[a])
        }
    });
    indices
}

#[track_caller]
fn assert_sorted<K: Key>(found: &[K], keys: &[K], indices: &[usize]) {
    let expected = Vec::from_iter(indices.iter().map(|&index| keys[index]));
    let name = std::any::type_name::<K>();
    assert!(
        cast_slice::<K, u8>(found) == cast_slice::<K, u8>(&expected),
        "{} keys of {name}",
        keys.len()
    );
}

fn check_keys<K: Key>(
    ops: &Algorithms,
    lengths: &[usize],
    key: fn(u64) -> K,
    compare: fn(&K, &K) -> Ordering,
) -> Outcome {
    for (keys, order) in inputs(lengths, key) {
        let mut sorted = keys.clone();
        ops.sort(&mut sorted, order)?;
        assert_sorted(&sorted, &keys, &order_of(&keys, order, compare));
    }
    Ok(())
}

pub fn check_pairs<K: Key, V: Value + Clone + Send + Sync + PartialEq + Debug>(
    ops: &Algorithms,
    lengths: &[usize],
    key: fn(u64) -> K,
    compare: fn(&K, &K) -> Ordering,
    value: fn(usize) -> V,
) -> Outcome {
    for (keys, order) in inputs(lengths, key) {
        let (mut sorted, mut values) = (keys.clone(), Vec::from_iter((0..keys.len()).map(value)));
        ops.sort_by_key(&mut sorted, &mut values, order)?;
        let indices = order_of(&keys, order, compare);
        assert_sorted(&sorted, &keys, &indices);
        assert!(
            values.into_iter().eq(indices.into_iter().map(value)),
            "the values of {} keys",
            keys.len()
        );
    }
    Ok(())
}

/// The simulator takes seconds for each pass over a whole tile.
fn lengths_for_wide_keys(place: &Place) -> Vec<usize> {
    if *place != Place::Host && is_simulated() {
        vec![300]
    } else {
        lengths(place)
    }
}

pub fn keys_of_each_width_sort_as_in_std() -> Outcome {
    on_both(|place| {
        let (ops, lengths, fewer) = (
            Algorithms::new(place)?,
            lengths(place),
            lengths_for_wide_keys(place),
        );
        check_keys(&ops, &lengths, |bits| bits as i8, i8::cmp)?;
        if test_harness::version_cap().is_none() {
            check_keys(&ops, &fewer, |bits| bits as u32, u32::cmp)?;
            check_keys(&ops, &fewer, |bits| bits as i32, i32::cmp)?;
            check_keys(&ops, &fewer, f64::from_bits, f64::total_cmp)?;
        }
        Ok(())
    })
}

pub fn values_of_any_type_follow_their_keys() -> Outcome {
    on_both(|place| {
        let (ops, lengths, fewer) = (
            Algorithms::new(place)?,
            lengths(place),
            lengths_for_wide_keys(place),
        );
        check_pairs(
            &ops,
            &lengths,
            |bits| bits as u8,
            u8::cmp,
            |index| !(index as u64),
        )?;
        check_pairs(
            &ops,
            &fewer,
            |bits| bits as i16,
            i16::cmp,
            |index| (index % 3 > 0).then_some([index as u16; 3]),
        )?;
        check_pairs(
            &ops,
            &fewer,
            |bits| bits as i64,
            i64::cmp,
            |index| index as u8,
        )?;
        Ok(())
    })
}

fn check_indices<K: Key, P: Position + From<u32> + PartialEq>(
    ops: &Algorithms,
    lengths: &[usize],
    key: fn(u64) -> K,
    compare: fn(&K, &K) -> Ordering,
) -> Outcome {
    for (keys, order) in inputs(lengths, key) {
        let mut indices = vec![P::from(u32::MAX); keys.len()];
        ops.sorted_indices(&keys, &mut indices, order)?;
        let expected = order_of(&keys, order, compare).into_iter();
        let name = std::any::type_name::<K>();
        assert!(
            expected.map(|own| P::from(own as u32)).eq(indices),
            "{} keys of {name}",
            keys.len()
        );
    }
    Ok(())
}

pub fn indices_sort_as_their_keys() -> Outcome {
    on_both(|place| {
        let (ops, lengths) = (Algorithms::new(place)?, lengths_for_wide_keys(place));
        check_indices::<_, u64>(&ops, &lengths, |bits| bits as u8, u8::cmp)?;
        check_indices::<_, u64>(&ops, &lengths, |bits| bits as i8, i8::cmp)?;
        check_indices::<_, u64>(&ops, &lengths, |bits| bits as i16, i16::cmp)?;
        check_indices::<_, u32>(
            &ops,
            &lengths,
            |bits| f32::from_bits(bits as u32),
            f32::total_cmp,
        )?;
        check_indices::<_, u32>(&ops, &lengths, |bits| bits, u64::cmp)
    })
}

pub fn sorts_take_tensors_and_buffers() -> Outcome {
    let queue = Queue::auto()?;
    let place = Place::Device(queue.clone());
    let (ops, mut keys) = (Algorithms::new(&place)?, tensor(&place, &[3_u8, 1, 2, 1])?);
    let (mut values, mut indices) = (
        queue.upload(&[9_u64, 30, 10, 20, 11, 9])?,
        queue.zeros::<u64>(4)?,
    );
    ops.sorted_indices(&keys, &mut indices, Ascending)?;
    assert_eq!(
        (keys.to_vec()?, queue.download(&indices)?),
        (vec![3, 1, 2, 1], vec![1, 3, 2, 0])
    );
    ops.sort_by_key(&mut keys, &mut values.slice_mut(1..5)?, Ascending)?;
    assert_eq!(
        (keys.to_vec()?, queue.download(&values)?),
        (vec![1, 1, 2, 3], vec![9, 10, 11, 20, 30, 9])
    );
    ops.trim();
    let mut kept = tensor(&Place::Host, &[7_u8; 4])?;
    assert_eq!(
        (ops.unique(&keys, &mut kept)?, kept.to_vec()?),
        (3, vec![1, 2, 3, 7])
    );
    Ok(())
}

/// The order is then any. Oclgrind would report a write out of bounds, and others might overwrite what follows.
pub fn keys_that_change_during_a_sort_do_no_harm() -> Outcome {
    // Keys that change after they were counted can share a place, which Oclgrind would report as a race.
    let child = test_harness::Child::new().env("OCLGRIND_DATA_RACES", "0");
    child.run(sort_while_the_keys_change)
}

fn sort_while_the_keys_change() -> Outcome {
    let queue = Queue::auto()?;
    let (ops, mut all) = (
        Algorithms::new(&Place::Device(queue.clone()))?,
        queue.filled(600, 7_u8)?,
    );
    let (mut keys, mut alias) = (all.sub_buffer(..300)?, all.sub_buffer(..300)?);
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        let other = Queue::builder(queue.context()).build()?;
        let is_over = &is_over;
        scope.spawn(move || {
            for value in [0, 255]
                .into_iter()
                .cycle()
                .take_while(|_| !is_over.load(Relaxed))
            {
                other
                    .fill(alias.slice_mut(1..).unwrap(), value)
                    .and(other.finish())
                    .unwrap();
            }
        });
        let sorted = (0..if is_simulated() { 3 } else { 300 })
            .try_for_each(|_| ops.sort(&mut keys, Ascending).and(queue.finish()));
        is_over.store(true, Relaxed);
        sorted
    })?;
    assert_eq!(queue.download(all.slice(300..)?)?, [7; 300]);
    Ok(())
}
