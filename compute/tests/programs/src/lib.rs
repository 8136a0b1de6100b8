//! Generated kernels, built without overflow checks. [`include_programs!`] gives others, with the caller's.
//!
//! They are drawn while building, as drivers are also tested where there is no compiler. Build with
//! `DYNCL_PROGRAM_SEED` set to a number for others.

/// One arm of a kernel's `match case`.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// The value of `case` that selects it.
    pub number: u32,
    /// Its Rust.
    pub text: &'static str,
    /// The type that it reads its inputs as.
    pub input: &'static str,
    /// How closely a device must agree.
    pub agreement: Agreement,
}

/// All but `Exact` are for results of the input's float type, among which any NaN equals any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agreement {
    /// In every bit.
    Exact,
    /// In every bit of a float.
    Rounded,
    /// The same, where the device can round division and square roots correctly.
    RoundedIfAble,
    /// Either zero may stand for the other.
    AnyZero,
    /// Within OpenCL's limit of so many units in the last place.
    Ulps(u64),
}

include!(concat!(env!("OUT_DIR"), "/macro.rs"));
include!(concat!(env!("OUT_DIR"), "/wrapping.rs"));
