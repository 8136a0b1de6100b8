//! Dividing devices among the processes of a host.

use dyncl::raw::*;
use dyncl::{ErrorKind, Selector};
use fake_driver::{Answer, Device, Effect, Fake, Fault, Platform, Script};
use test_harness::{Child, Outcome};

use crate::{library_of, select};

const OPEN_MPI: &str = "OMPI_COMM_WORLD_LOCAL_RANK";
const MPICH: &str = "MPI_LOCALRANKID";
const SLURM: &str = "SLURM_LOCALID";

fn card_in_domain(name: &str, domain: u32, bus: u32) -> Device {
    let address = Answer::list(&[domain, bus, 0, 0]);
    (Device::gpu(name).extension("cl_khr_pci_bus_info")).answer(CL_DEVICE_PCI_BUS_INFO_KHR, address)
}

fn card(name: &str, bus: u32) -> Device {
    card_in_domain(name, 0, bus)
}

fn with_uuid(device: Device, byte: u8) -> Device {
    (device.extension("cl_khr_device_uuid")).answer(CL_DEVICE_UUID, Answer::Bytes(vec![byte; 16]))
}

fn driver(name: &str, devices: impl IntoIterator<Item = Device>) -> Platform {
    let named = Platform::new("OpenCL 3.0").with(|platform| platform.name = name.into());
    named.devices(devices)
}

/// Three equal cards, listed out of their order on the bus, and a CPU.
fn host() -> Script {
    Script::devices([Device::cpu("cpu"), card("c", 3), card("a", 1), card("b", 2)])
}

/// Each rank's devices, with `+` between them. They must be the same for any order of the platforms.
#[track_caller]
fn shares(platforms: &[Platform], ranks: usize) -> Vec<String> {
    let in_order = |platforms: &[Platform]| {
        Vec::from_iter((0..ranks).map(|rank| {
            let selector = Selector::new().share(rank, ranks);
            let devices = select(Script::new(platforms.to_vec()), selector);
            devices.unwrap().join("+")
        }))
    };
    let (first, mut platforms) = (in_order(platforms), platforms.to_vec());
    for _ in 0..2 {
        platforms.reverse();
        for _ in 0..platforms.len() {
            platforms.rotate_left(1);
            assert_eq!(in_order(&platforms), first);
        }
    }
    first
}

fn launched(variables: &[(&str, &str)]) -> Child {
    let unset = [OPEN_MPI, MPICH, SLURM, "DYNCL_DEVICE"].into_iter();
    (unset.fold(Child::new(), Child::env_remove)).envs(variables.iter().copied())
}

#[test]
fn cards_are_dealt_out_in_their_order_on_the_bus() {
    let platforms = host().platforms;
    assert_eq!(shares(&platforms, 1), ["a+b+c"]);
    assert_eq!(shares(&platforms, 2), ["a+c", "b"]);
    assert_eq!(shares(&platforms, 3), ["a", "b", "c"]);
}

#[test]
fn more_ranks_than_cards_share_them_evenly() {
    assert_eq!(shares(&host().platforms, 7).concat(), "abcabca");
    let last = Selector::new().share(usize::MAX - 1, usize::MAX);
    assert_eq!(select(host(), last).unwrap(), ["c"]);
}

#[test]
fn without_addresses_the_order_is_by_uuid_and_then_the_drivers_own() {
    let by_uuid = [("b", 2), ("a", 1)].map(|(name, byte)| with_uuid(Device::gpu(name), byte));
    assert_eq!(shares(&[driver("A", by_uuid)], 2), ["a", "b"]);
    let unknown = ["y", "x"].map(Device::gpu);
    assert_eq!(shares(&[driver("A", unknown)], 2), ["y", "x"]);
}

#[test]
fn cards_of_several_drivers_are_all_used() {
    let platforms = [
        driver("A", [card("d", 4), card("b", 2)]),
        driver("B", [card("a", 1)]),
        driver("B", [card("c", 3)]),
    ];
    assert_eq!(shares(&platforms, 4), ["a", "b", "c", "d"]);
}

#[test]
fn a_card_that_two_drivers_offer_counts_once() {
    let own = [("a", 1), ("b", 2)].map(|(name, bus)| with_uuid(card(name, bus), bus as u8));
    for (again, expected) in [
        (with_uuid(card("another UUID", 2), 9), "a+b"),
        (with_uuid(card("another address", 9), 2), "a+b"),
        (card_in_domain("another domain", 1, 2), "a+b"),
        (with_uuid(Device::gpu("no address"), 9), "a+b"),
        (Device::gpu("nothing known"), "a+b"),
        (card("c", 3), "a+b+c"),
    ] {
        let platforms = [driver("A", own.clone()), driver("B", [again])];
        assert_eq!(shares(&platforms, 1), [expected]);
    }
}

#[test]
fn the_better_driver_gets_all_the_cards_that_it_has() {
    let less = |device: Device, bytes: u64| device.with(|device| device.memory -= bytes);
    let platforms = [
        driver("A", [less(card("x", 1), 1), less(card("y", 2), 1)]),
        driver("B", [card("a", 1), less(card("b", 2), 2)]),
    ];
    assert_eq!(shares(&platforms, 2), ["a", "b"]);
}

#[test]
fn one_drivers_devices_at_one_address_count_separately() {
    let tiles = driver("A", [card("a", 1), card("b", 1)]);
    assert_eq!(shares(&[tiles.clone(), tiles], 3), ["a", "b", "a"]);
}

#[test]
fn only_devices_within_an_eighth_of_the_best_are_dealt_out() {
    let sized = |name, bus, memory: u64, units| {
        card(name, bus).with(|device| (device.memory, device.compute_units) = (memory << 20, units))
    };
    let native = [
        sized("small", 1, 699, 80),
        sized("narrow", 2, 800, 69),
        sized("nearly", 3, 700, 70),
        sized("best", 4, 800, 80),
        sized("processor", 5, 800, 80).with(|device| device.kind = CL_DEVICE_TYPE_CPU),
    ];
    let layered = [sized("layered", 6, 800, 80)];
    let platforms = [driver("A", native), driver("clvk", layered)];
    assert_eq!(shares(&platforms, 3), ["nearly", "best", "nearly"]);
}

#[test]
fn a_share_is_taken_from_the_devices_that_fit() {
    let selector = Selector::new().share(1, 2);
    let without_a = selector.clone().filter(|device| device.to_string() != "a");
    assert_eq!(select(host(), without_a).unwrap(), ["c"]);
    let error = select(host(), selector.name("absent")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NoDevice);
}

#[test]
fn a_rank_that_is_not_among_the_ranks_is_refused() {
    for (rank, ranks) in [(0, 0), (2, 2)] {
        let error = select(host(), Selector::new().share(rank, ranks)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
    }
}

#[test]
fn a_card_that_fails_to_open_moves_only_its_own_rank() {
    for (broken, expected) in [
        (&["b"][..], ["a", "c", "c"]),
        (&["c"], ["a", "b", "a"]),
        (&["a", "b", "c"], ["cpu"; 3]),
    ] {
        let fake = Fake::new(host());
        for name in broken {
            let fault = Fault::always("clCreateContext", Effect::Fail(CL_DEVICE_NOT_AVAILABLE));
            fake.inject(fault.on_device(name));
        }
        let all = Selector::new().library(&library_of(&fake));
        let open = |rank| all.clone().share(rank, 3).queue().unwrap();
        let taken = [0, 1, 2].map(|rank| open(rank).device().to_string());
        assert_eq!(taken, expected);
        fake.assert_clean();
    }
}

#[test]
fn a_launcher_changes_the_order_and_hides_no_device() -> Outcome {
    launched(&[(MPICH, "1")]).run(|| {
        let from_env = Selector::from_env()?;
        assert_eq!(select(host(), from_env.clone())?, ["b", "c", "a", "cpu"]);
        let gpus = Selector::from_env_or("gpu")?;
        assert_eq!(select(host(), gpus)?, ["b", "c", "a"]);
        assert_eq!(select(host(), from_env.share(2, 3))?, ["c"]);
        assert_eq!(select(host(), Selector::new())?, ["c", "a", "b", "cpu"]);
        Ok(())
    })
}

#[cfg(target_os = "linux")]
#[test]
fn auto_takes_the_card_of_the_rank_within_the_host() -> Outcome {
    let installed = fake_driver::Installation::new([host()])?;
    for (variables, expected) in [
        (&[][..], "c"),
        (&[(OPEN_MPI, "0")], "a"),
        (&[(MPICH, "1")], "b"),
        (&[(SLURM, "4")], "b"),
        (&[(SLURM, "0"), (OPEN_MPI, "1")], "b"),
        (&[(SLURM, "0"), (MPICH, "1")], "b"),
        (&[(MPICH, ""), (SLURM, "1")], "b"),
        (&[(OPEN_MPI, "-1"), (MPICH, "one"), (SLURM, " 1 ")], "b"),
        (&[(MPICH, "99999999999999999999999")], "c"),
        (&[(MPICH, "1"), ("DYNCL_DEVICE", "gpu")], "b"),
        (&[(MPICH, "1"), ("DYNCL_DEVICE", "0:2")], "a"),
        (&[(MPICH, "1"), ("DYNCL_DEVICE", "cpu")], "cpu"),
    ] {
        launched(variables).envs(installed.direct_env(0)).run(|| {
            let queue = dyncl::Queue::auto()?;
            assert_eq!(queue.device().to_string(), expected, "{variables:?}");
            #[cfg(feature = "tensor")]
            assert_eq!(dyncl::Place::auto().to_string(), expected, "{variables:?}");
            Ok(())
        })?;
    }
    assert_eq!(installed.violations(), [""; 0]);
    Ok(())
}
