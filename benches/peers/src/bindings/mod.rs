//! The same work in each binding, as its own documentation advises, each in its own context.

mod bare;
mod with_dyncl;
mod with_ocl;
mod with_opencl3;

use dyncl::Device;

pub use self::bare::Bare;
pub use self::with_dyncl::Dyncl;
pub use self::with_ocl::Ocl;
pub use self::with_opencl3::Opencl3;
use crate::Result;

pub const SOURCE: &str = "
kernel void mix_in(global const uint *x, global uint *y, uint a, uint b) {
    size_t i = get_global_id(0);
    y[i] += a * x[i] + b;
}";
pub const KERNEL: &str = "mix_in";

/// The work-items of a launch, and the length of its two buffers, which begin as ones.
pub const ITEMS: usize = 64;
pub const ONES: [u32; ITEMS] = [1; ITEMS];

/// The elements of a temporary: 4 MiB.
pub const TEMPORARY_LEN: usize = 1 << 20;

/// Writes all that is read of a temporary, so that it may be uninitialised.
pub const TEMPORARY_SOURCE: &str = "
kernel void through(global uint *temporary, global uint *y) {
    size_t i = get_global_id(0);
    temporary[i] = y[i];
    y[i] = temporary[i] + 1;
}";
pub const TEMPORARY_KERNEL: &str = "through";

pub const NAMES: [&str; 4] = ["dyncl", "opencl3", "ocl", "bare"];
pub const DYNCL: usize = 0;
pub const PEERS: std::ops::Range<usize> = 1..3;
pub const BARE: usize = 3;

pub trait Binding {
    /// Replaces the buffer that `write` and `read` use.
    fn resize(&mut self, bytes: usize) -> Result;
    fn write(&mut self, from: &[u8]) -> Result;
    fn read(&mut self, to: &mut [u8]) -> Result;

    /// Launches `mix_in` with the two buffers swapped and both numbers `n`.
    fn launch_changing_all(&mut self, n: u32) -> Result;
    /// Launches `mix_in` with `a` set to `n`, and the other arguments as they were.
    fn launch_changing_one(&mut self, n: u32) -> Result;
    /// Makes an uninitialised temporary, launches `through` on it and drops it.
    fn launch_with_temporary(&mut self) -> Result;
    fn finish(&mut self) -> Result;
    /// The contents of `y`.
    fn result(&mut self) -> Result<[u32; ITEMS]>;

    fn device_name(&self) -> Result<String>;
    fn compute_units(&self) -> Result<u32>;
    fn has_extension(&self, name: &str) -> Result<bool>;
}

/// One of [`NAMES`].
pub fn open(name: &str, device: &Device) -> Result<Box<dyn Binding>> {
    Ok(match name {
        "dyncl" => Box::new(Dyncl::new(device)?),
        "opencl3" => Box::new(with_opencl3::Opencl3::new(device)?),
        "ocl" => Box::new(with_ocl::Ocl::new(device)?),
        "bare" => Box::new(Bare::new(device)?),
        _ => return Err(format!("{name:?} is none of {NAMES:?}").into()),
    })
}

pub fn open_all(device: &Device) -> Result<Vec<Box<dyn Binding>>> {
    NAMES.iter().map(|name| open(name, device)).collect()
}
