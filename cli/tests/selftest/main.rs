//! `dyncl selftest` on a scripted driver, sound or with a planted fault. The model itself meets the
//! real drivers in the library's tests.

#[cfg(target_os = "linux")]
mod faults;
#[cfg(target_os = "linux")]
mod rig;
#[cfg(target_os = "linux")]
mod sound;

fn main() -> std::process::ExitCode {
    test_harness::main_without_drivers(&[
        #[cfg(target_os = "linux")]
        faults::CASES,
        #[cfg(target_os = "linux")]
        sound::CASES,
    ])
}
