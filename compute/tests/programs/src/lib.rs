//! Generated kernels, built without overflow checks. [`include_programs!`] gives others, with the caller's.
//!
//! They are drawn while building, as drivers are also tested where there is no compiler. Build with
//! `DYNCL_PROGRAM_SEED` set to a number for others.

// The programs of this crate name `published` as those of the tests do.
extern crate self as compute_programs;

/// What a library for kernels would publish.
#[dyncl_compute::device]
#[allow(missing_docs)]
pub mod published {
    #[derive(Clone, Copy, Debug, Default)]
    pub struct Hasher(u64);

    impl Hasher {
        pub const fn new(seed: u64) -> Self {
            Self(seed)
        }

        pub fn write(&mut self, word: impl Into<u64>) -> &mut Self {
            self.0 = mix(self.0 ^ word.into());
            self
        }

        pub fn finish(&self) -> u64 {
            self.0
        }
    }

    pub fn mix(x: u64) -> u64 {
        (x ^ x >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    }
}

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
include!(concat!(env!("OUT_DIR"), "/phases.rs"));
