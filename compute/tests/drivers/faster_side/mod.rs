//! `Kernels::auto` has the host's results wherever it cuts a call, and whatever the device does.

mod faults;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use dyncl::Queue;
use dyncl_compute::__private::{Runner, Surroundings};
use dyncl_compute::{ErrorKind, Order, Padded, Place, Result};
use test_harness::{Child, Driver, Implementation, Outcome, cases, driver, skip};

use self::faults::{
    a_failure_at_each_call_still_gives_the_right_result,
    a_sample_launches_and_allocates_for_its_own_items,
    data_larger_than_the_device_goes_through_in_pieces,
};
use crate::fixture::{assert_refused, with_panics};

cases![
    a_huge_first_call_ends_on_the_device,
    a_sample_on_the_device_changes_nothing,
    a_sample_launches_and_allocates_for_its_own_items,
    what_the_device_cannot_run_stays_on_the_host,
    the_environment_decides_and_the_cache_is_the_users,
    data_larger_than_the_device_goes_through_in_pieces,
    a_failure_at_each_call_still_gives_the_right_result
];

#[dyncl_compute::device]
mod ops {
    use dyncl_compute::{Append, Counters, Group, Lanes};

    /// A second run for any item would show.
    #[kernel]
    pub fn step(#[at] i: usize, #[each] x: u32, table: &[u32], y: &mut u32, z: &mut (u8, bool)) {
        *y = y.wrapping_mul(3) ^ table[x as usize] ^ i as u32;
        *z = (z.0.wrapping_add(1), !z.1);
    }

    #[kernel]
    pub fn place(#[at] [layer, row, column]: [usize; 3], y: &mut u32) {
        *y += (layer * 1_000_000 + row * 1000 + column) as u32;
    }

    #[kernel]
    pub fn rotate(#[at] i: usize, row: &mut [u32]) {
        row.swap(0, 1 + i % 2);
    }

    #[kernel]
    pub fn tiles(group: Group<4, 8>, y: &mut Lanes<u32, 4, 8>) {
        let [rows, _] = group.shape();
        *y = group.each(|lane| y[[3 - lane.y, lane.x]] + (lane.row * 7 + rows) as u32);
    }

    #[kernel]
    pub fn count(#[each] x: u32, bins: &Counters, odd: &Append<u32>) {
        bins.add(x as usize % 4, 1);
        if x % 2 == 1 {
            odd.push(x);
        }
    }

    fn term(#[at] i: usize, #[each] x: u32) -> f32 {
        x as f32 * 0.1 + i as f32
    }

    #[reduce(identity = 0.0, map = term)]
    pub fn sum(a: f32, b: f32) -> f32 {
        a + b
    }

    #[find]
    pub fn late(#[at] i: usize, #[each] x: u32, from: usize) -> bool {
        i >= from && x == 5
    }

    #[filter]
    pub fn small(#[each] x: u32) -> bool {
        x < 3
    }

    #[scan(identity = 0)]
    pub fn running(a: u32, b: u32) -> u32 {
        a + b
    }

    #[reduce(identity = 0, by_key)]
    pub fn totals(a: u32, b: u32) -> u32 {
        a + b
    }

    #[scan(identity = 0)]
    pub fn peaks(a: u8, b: u8) -> u8 {
        a.max(b)
    }

    #[reduce(identity = 0)]
    pub fn peak(a: u8, b: u8) -> u8 {
        a.max(b)
    }

    fn cell(#[at] _at: [usize; 2], #[each] x: u8) -> u8 {
        x
    }

    #[reduce(identity = 0, map = cell, each_row)]
    pub fn row_peaks(a: u8, b: u8) -> u8 {
        a.max(b)
    }

    /// No device can hold its array.
    #[kernel]
    pub fn large(y: &mut u32) {
        let mut all = [1; 2000];
        all[*y as usize] = 5;
        *y = all[7];
    }

    #[host]
    pub fn among(surroundings: dyncl_compute::__private::Surroundings) -> Kernels {
        Kernels(dyncl_compute::Algorithms(super::Runner::auto(
            &[],
            surroundings,
        )))
    }
}

/// An item takes the host so long that a trial on the device has 1,000, and the device no time.
const SLOW_HOST: Surroundings = Surroundings {
    open: || Queue::auto().map_or(Place::Host, Place::Device),
    time: |is_device, items, _| Duration::from_micros(if is_device { 0 } else { items * 100 }),
};

/// Enough for a sample of the host. A call of fewer would count as little work.
const LEN: usize = (1 << 16) + 77;

fn data(len: usize) -> Vec<u32> {
    (0..len as u32)
        .map(|index| index.wrapping_mul(2_654_435_761) >> 29)
        .collect()
}

/// In a process of its own, which has one thread for `rayon`, so that samples are small, and its own folder for built programs.
fn in_child(child: Child, body: impl FnOnce() -> Outcome) -> Outcome {
    let home = tempfile::tempdir()?;
    child
        .env("RAYON_NUM_THREADS", "1")
        .env("HOME", home.path())
        .env_remove("XDG_CACHE_HOME")
        .run(body)
}

/// For the cases that do not depend on the driver.
fn on_one_driver() -> Outcome {
    match driver() {
        Driver {
            implementation: Implementation::Pocl,
            release: (..=3, _),
        }
        | Driver {
            implementation: Implementation::Nvidia,
            ..
        } => Ok(()),
        _ => skip("this runs on Debian's PoCL, and on NVIDIA's driver"),
    }
}

/// Runs `work` on the host, and then with `ops`.
#[track_caller]
fn assert_same<R: PartialEq>(
    ops: &ops::Kernels,
    work: impl Fn(&ops::Kernels) -> Result<R>,
) -> Outcome {
    assert!(
        work(&ops::Kernels::new(&Place::Host)?)? == work(ops)?,
        "{:#?}",
        ops.choices()
    );
    Ok(())
}

#[track_caller]
fn assert_all_on_device(ops: &ops::Kernels, count: usize) {
    let choices = ops.choices();
    assert!(
        choices.len() == count && choices.iter().all(|own| *own.place() != Place::Host),
        "{choices:#?}"
    );
}

type Stepped = (Vec<u32>, Vec<(u8, bool)>);

fn step(ops: &ops::Kernels, x: &[u32]) -> Result<Stepped> {
    let (mut y, mut z) = (x.to_vec(), vec![(1, false); x.len()]);
    ops.step(x, &[9, 8, 7, 6, 5, 4, 3, 2], &mut y, &mut z)
        .map(|()| (y, z))
}

fn count(ops: &ops::Kernels, x: &[u32]) -> Result<([u32; 4], Vec<u32>)> {
    let (mut bins, mut odd) = ([1; 4], vec![0; x.len()]);
    let len = ops.count(x, &mut bins, &mut odd)?;
    odd[..len].sort_unstable();
    Ok((bins, odd))
}

type Change<'a> = &'a dyn Fn(&mut [u32]) -> Result<()>;

/// Returns how many kernels it has called.
fn call_each(ops: &ops::Kernels) -> std::result::Result<usize, test_harness::Failure> {
    let x = data(LEN);
    let changed = |len, change: Change<'_>| {
        let mut y = data(len);
        change(&mut y).map(|()| y)
    };
    assert_same(ops, |ops| step(ops, &x))?;
    assert_same(ops, |ops| {
        changed(65_751, &|y| ops.place(&mut (y, [101, 3, 217])))
    })?;
    assert_same(ops, |ops| {
        changed(4 * LEN - 1, &|y| {
            ops.rotate(&mut Padded::new(y, [LEN, 3], 4))
        })
    })?;
    assert_same(ops, |ops| {
        changed(65_751, &|y| ops.tiles(&mut (y, [303, 217])))
    })?;
    assert_same(ops, |ops| count(ops, &x))?;
    assert_same(ops, |ops| ops.sum(&x).map(f32::to_bits))?;
    assert_same(ops, |ops| ops.late(&x, LEN - 50))?;
    assert_same(ops, |ops| changed(LEN, &|y| ops.small(&x, y).map(drop)))?;
    assert_same(ops, |ops| changed(LEN, &|y| ops.sort(y, Order::Descending)))?;
    Ok(9)
}

fn a_huge_first_call_ends_on_the_device() -> Outcome {
    on_one_driver()?;
    in_child(Child::new(), || {
        let ops = ops::among(SLOW_HOST);
        assert_all_on_device(&ops, call_each(&ops)?);

        let mut x = data(LEN);
        let needed = x.iter().filter(|&own| own % 2 == 1).count();
        let full = ops::among(SLOW_HOST).count(&x, &mut [0; 4], &mut [0; 100]);
        assert_refused(full, ErrorKind::ListFull { needed }, "`odd`");
        x[LEN - 1] = 8;
        let (result, panics) = with_panics(|| step(&ops, &x).map(drop));
        assert_refused(result, ErrorKind::FailedCheck, "out of bounds");
        assert_eq!(panics, [], "the host ran it too");
        Ok(())
    })
}

fn a_sample_on_the_device_changes_nothing() -> Outcome {
    const LONG: usize = (1 << 20) + 77;
    static SAMPLES: AtomicUsize = AtomicUsize::new(0);
    on_one_driver()?;
    in_child(Child::new(), || {
        let (x, time) = (data(LONG), |is_device: bool, items, _| {
            assert!(!is_device || items < LONG as u64 / 8);
            SAMPLES.fetch_add(usize::from(is_device), Relaxed);
            Duration::from_micros(items * if is_device { 1000 } else { 100 })
        });
        let ops = ops::among(Surroundings { time, ..SLOW_HOST });
        let changed = |change: Change<'_>| {
            let mut y = x.clone();
            change(&mut y).map(|()| y)
        };
        assert_same(&ops, |ops| ops.sum(&x).map(f32::to_bits))?;
        assert_same(&ops, |ops| changed(&|y| ops.running(&x, y)))?;
        assert_same(&ops, |ops| changed(&|y| ops.sort(y, Order::Descending)))?;
        // The samples' lists fit, or are too long as well.
        for room in [LONG / 4, 10] {
            let (ops, mut a, mut b) = (
                ops::among(Surroundings { time, ..SLOW_HOST }),
                vec![9; room],
                vec![9; room],
            );
            let needed = x.iter().filter(|&&own| ops::small(own)).count();
            assert_refused(ops.small(&x, &mut a), ErrorKind::ListFull { needed }, "");
            let needed = x.chunk_by(u32::eq).count();
            let full = ErrorKind::ListFull { needed };
            assert_refused(ops.unique(&x, &mut a), full, "");
            assert_refused(ops.totals(&x, &x, &mut a, &mut b), full, "");
            assert!(a.iter().chain(&b).all(|&own| own == 9));
        }
        // The first of a kernel's two samples builds it.
        assert_eq!(SAMPLES.load(Relaxed), 2 * 9);
        Ok(())
    })
}

fn what_the_device_cannot_run_stays_on_the_host() -> Outcome {
    on_one_driver()?;
    in_child(Child::new(), || {
        let (ops, mut y) = (ops::among(SLOW_HOST), data(LEN));
        ops.large(&mut y)?;
        assert!(
            y.into_iter().eq(data(LEN)
                .into_iter()
                .map(|own| if own == 7 { 5 } else { 1 }))
        );
        let choice = &ops.choices()[0];
        assert_eq!(
            (choice.place(), choice.error().map(|own| own.kind())),
            (&Place::Host, Some(ErrorKind::Unsupported))
        );
        assert!(
            choice
                .to_string()
                .starts_with("`large` of 65613 items ran on the host: "),
            "{choice}"
        );
        Ok(())
    })
}

fn the_environment_decides_and_the_cache_is_the_users() -> Outcome {
    on_one_driver()?;
    let run = || {
        let ops = ops::among(Surroundings {
            time: SLOW_HOST.time,
            ..Surroundings::REAL
        });
        assert_same(&ops, |ops| step(ops, &data(LEN))).map(|()| ops)
    };
    in_child(Child::new().env("DYNCL_DEVICE", "0:0"), || {
        assert_all_on_device(&run()?, 1);
        let folder = std::env::home_dir()
            .unwrap_or_default()
            .join(".cache/dyncl");
        assert_eq!(std::fs::read_dir(folder)?.count(), 1);
        Ok(())
    })?;
    in_child(Child::new().env("DYNCL_DISABLE", "1"), || {
        assert_eq!(
            run()?.choices()[0].error().map(|own| own.kind()),
            Some(ErrorKind::Disabled)
        );
        Ok(())
    })?;
    // No folder can be made in there. PoCL needs one of its own.
    let other = tempfile::tempdir()?;
    let homeless = Child::new()
        .env("DYNCL_DEVICE", "0:0")
        .env("POCL_CACHE_DIR", other.path());
    homeless
        .env("XDG_CACHE_HOME", "/dev/null/cache")
        .env("MESA_SHADER_CACHE_DISABLE", "true")
        .run(|| run().map(|ops| assert_all_on_device(&ops, 1)))
}
