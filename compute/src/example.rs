//! What [`device`](crate::device) adds to a module: the type [`Kernels`](ops::Kernels).
//!
//! Each `#[device]` module gets a `Kernels` of its own, so the type is not part of this crate. The module [`ops`] is
//! a sample that exists only in these docs, with one function of each kind. Compare each function with the method of
//! the same name in [`ops::Kernels`], which also lists the methods that every `Kernels` has.
//!
//! ```
//! #[dyncl_compute::device]
//! mod ops {
//!     #[kernel]
//!     pub fn saxpy(a: f32, #[each] x: f32, y: &mut f32) {
//!         *y += a * x;
//!     }
//! }
//!
//! # fn main() -> dyncl_compute::Result<()> {
//! // Make it once, and keep it: it holds the built programs, and what it has learnt about their speed.
//! let ops = ops::Kernels::auto();
//! let mut y = [1.0, 2.0];
//! ops.saxpy(10.0, &[3.0, 4.0], &mut y)?;
//! assert_eq!(y, [31.0, 42.0]);
//! # Ok(())
//! # }
//! ```

/// A sample module, with one function of each kind.
#[crate::device]
pub mod ops {
    /// A `#[kernel]`: adds `a * x` to each `y`. The method takes all of `x` and `y`.
    #[kernel]
    pub fn saxpy(a: f32, #[each] x: f32, y: &mut f32) {
        *y += a * x;
    }

    /// A `#[reduce]`: the method returns the sum of all values.
    #[reduce(identity = 0.0)]
    pub fn sum(a: f32, b: f32) -> f32 {
        a + b
    }

    /// A `#[scan]`: the method writes the running sum of the values.
    #[scan(identity = 0)]
    pub fn running_sum(a: u32, b: u32) -> u32 {
        a + b
    }

    /// A `#[filter]`: the method copies the values above `limit`, in order, and returns how many they are.
    #[filter]
    pub fn above(limit: f32, #[each] x: f32) -> bool {
        x > limit
    }

    /// A `#[find]`: the method returns the least index whose square reaches `target`.
    #[find]
    pub fn root(target: u64, #[at] i: u64) -> bool {
        i.saturating_mul(i) >= target
    }
}
