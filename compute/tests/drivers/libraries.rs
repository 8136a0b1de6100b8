//! What a library needs of `Kernels`: sharing it, and calling it on the caller's own data.
#![forbid(unsafe_code)]

use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use dyncl::Queue;
use dyncl_compute::{ErrorKind, Place, Result, Tensor};
use rayon::prelude::*;
use test_harness::{Child, Implementation, Outcome, cases, driver, skip};

use crate::fixture::{assert_refused, device, on_both, tensor};

cases![
    threads_of_a_pool_share_kernels,
    slices_of_any_value_go_there_and_back @ 1.1,
    an_error_at_a_device_leaves_slices_as_they_were,
    parts_of_buffers_are_arguments @ 1.1,
    tensors_from_any_place_are_arguments,
    any_mix_of_host_and_device_data_gives_one_result @ 1.1,
    automatic_places_share_their_memory,
    exit_is_clean_during_another_threads_call,
];

#[dyncl_compute::device]
mod ops {
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Account {
        pub is_open: bool,
        pub balance: i128,
        pub limit: Option<(u8, f32)>,
    }

    #[kernel]
    pub fn fill_option(x: &mut Option<u64>) {
        *x = Some(1);
    }

    #[kernel]
    pub fn divide(#[each] by: u32, quotient: &mut u32, rest: &mut u32) {
        (*quotient, *rest) = (*quotient / by, *quotient % by);
    }

    #[kernel]
    pub fn credit(amounts: [i128; 40], #[each] which: &usize, account: &mut Account) {
        account.balance += amounts[*which];
        account.is_open ^= account.limit.take().is_some_and(|(days, _)| days > 1);
    }

    #[kernel]
    pub fn interest(
        account: Account,
        #[at] [row, column]: [usize; 2],
        rates: dyncl_compute::Grid<i64>,
        bonus: [u8; 2],
        #[each] days: &[i64],
        out: &mut i64,
    ) {
        let limit = account
            .limit
            .map_or(0, |(days, most)| i64::from(days) + most as i64);
        let own = (account.balance >> 64) as i64 * rates[[column, row]] + days[1];
        *out = if account.is_open {
            own + limit + i64::from(bonus[row])
        } else {
            0
        };
    }

    #[reduce(identity = 0)]
    pub fn sum(a: u32, b: u32) -> u32 {
        a + b
    }
}

/// One error type serves both crates.
fn quotients(ops: &ops::Kernels, by: &Tensor<u32>, place: &Place) -> Result<Vec<u32>> {
    let mut quotients = Tensor::from_vec(place, &[by.len()], vec![12; by.len()])?;
    ops.divide(by, &mut quotients, &mut vec![0; by.len()])?;
    quotients.into_vec()
}

fn threads_of_a_pool_share_kernels() -> Outcome {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(6).build()?;
    on_both(|place| {
        // On the host, each call is long enough to be shared out, so that a waiting thread takes another.
        let (rounds, len) = if *place == Place::Host {
            (200, 1 << 16)
        } else {
            (12, 50)
        };
        let ops = ops::Kernels::new(place)?;
        let round = |by: u32| {
            let (mut quotients, mut rests) = (vec![1000; len], vec![0; len]);
            ops.clone()
                .divide(&vec![by; len], &mut quotients, &mut rests)?;
            assert_eq!(
                ops.batch(|ops| ops.sum(&quotients))?,
                1000 / by * len as u32
            );
            Result::<()>::Ok(())
        };
        Ok(pool.install(|| (1..=rounds).into_par_iter().try_for_each(round))?)
    })
}

fn slices_of_any_value_go_there_and_back() -> Outcome {
    let account = |is_open, balance, limit| ops::Account {
        is_open,
        balance,
        limit,
    };
    on_both(|place| {
        let mut accounts = vec![
            account(true, -1, Some((2, 0.5))),
            account(false, 1 << 90, None),
        ];
        let amounts = std::array::from_fn(|index| (index as i128) << 64);
        ops::Kernels::new(place)?.credit(amounts, &[39, 1][..], &mut accounts)?;
        assert_eq!(
            accounts,
            [
                account(false, (39 << 64) - 1, None),
                account(false, (1 << 90) + (1 << 64), None)
            ]
        );
        Ok(())
    })
}

fn an_error_at_a_device_leaves_slices_as_they_were() -> Outcome {
    let (ops, mut quotients, mut rests) = (ops::Kernels::new(&device()?)?, [8, 9], vec![5, 6]);
    assert_refused(
        ops.divide(&[2, 0], &mut quotients, &mut rests),
        ErrorKind::FailedCheck,
        "divide by zero",
    );
    assert_eq!((quotients, &rests[..]), ([8, 9], &[5, 6][..]));
    ops.divide(&[2, 4], &mut quotients, &mut rests[..])?;
    assert_eq!((quotients, &rests[..]), ([4, 2], &[0, 1][..]));
    Ok(())
}

fn parts_of_buffers_are_arguments() -> Outcome {
    let queue = Queue::auto()?;
    let ops = ops::Kernels::new(&Place::Device(queue.clone()))?;
    let (by, mut all) = (
        queue.upload(&[0, 2, 3_u32])?,
        queue.upload(&[7, 8, 9, 10_u32])?,
    );
    ops.divide(&by.slice(1..)?, &mut all.slice_mut(1..3)?, &mut [0; 2])?;
    assert_eq!(queue.download(&all)?, [7, 4, 3, 10]);
    assert_eq!(ops.sum(&all.slice(2..)?)?, 13);
    Ok(())
}

fn tensors_from_any_place_are_arguments() -> Outcome {
    let place = device()?;
    let ops = ops::Kernels::new(&place)?;
    for other in [&place, &device()?, &Place::Host] {
        assert_eq!(quotients(&ops, &tensor(other, &[3, 5])?, other)?, [4, 2]);
    }
    Ok(())
}

fn any_mix_of_host_and_device_data_gives_one_result() -> Outcome {
    let (place, limit) = (device()?, Some((30, 200.5)));
    let account = ops::Account {
        is_open: true,
        balance: -1000 << 64,
        limit,
    };
    let ops = ops::Kernels::new(&place)?;
    // Each bit puts one argument at the device, and the others are moved there.
    for bits in 0..8 {
        let at = |bit: u8| {
            if bits >> bit & 1 == 1 {
                &place
            } else {
                &Place::Host
            }
        };
        let rates = Tensor::from_slice(at(0), &[1, 2], &[3_i64, 5])?;
        let days = Tensor::from_slice(at(1), &[2, 1, 2], &[0_i64, 10, 0, 20])?;
        let mut out = Tensor::<i64>::zeros(at(2), &[2, 1])?;
        ops.interest(account, &rates, [1, 2], &days, &mut out)?;
        assert_eq!(out.to_vec()?, [-2759, -4748], "{bits:03b}");
    }
    Ok(())
}

fn automatic_places_share_their_memory() -> Outcome {
    Child::new().env("DYNCL_DEVICE", "0:0").run(|| {
        let (first, second) = (Place::auto(), Place::auto());
        let Place::Device(queue) = &second else {
            panic!("{second}")
        };
        assert_eq!(first.to_string(), queue.device().to_string());
        assert!(first.reason().is_none());
        let (ops, by) = (ops::Kernels::new(&first)?, tensor(&second, &[3, 5])?);
        assert_eq!(quotients(&ops, &by, &second)?, [4, 2]);
        assert_eq!(ops.sum(by.as_buffer()?)?, 8);
        Ok(())
    })
}

/// A call ends with a copy out of pinned memory, so the exits fall in the second half of one. An `Option` is
/// decoded during that copy, which makes it outlast the driver's teardown.
fn exit_is_clean_during_another_threads_call() -> Outcome {
    if !driver().is(Implementation::IntelCpu) && !driver().is(Implementation::Nvidia) {
        return skip(
            "only Intel's CPU runtime is known to free pinned memory at exit, and only NVIDIA's lands outputs there",
        );
    }
    [0.6, 0.8].into_iter().try_for_each(|fraction| {
        let child = Child::new().env("DYNCL_WORKAROUNDS", "-no-staging");
        child.env("RAYON_NUM_THREADS", "1").run(|| {
            let (ops, (ended, ends)) = (ops::Kernels::new(&device()?)?, mpsc::channel());
            thread::spawn(move || {
                let mut x = vec![None; 1 << 19];
                while ops.fill_option(&mut x).is_ok() && ended.send(Instant::now()).is_ok() {}
            });
            let [_, second, third] = [ends.recv()?, ends.recv()?, ends.recv()?];
            thread::sleep((third - second).mul_f64(fraction));
            Ok(())
        })
    })
}
