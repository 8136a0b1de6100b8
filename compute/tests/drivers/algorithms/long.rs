//! More elements than 32 bits count. They are made and checked at the device.

use dyncl::{DeviceKind, Queue};
use dyncl_compute::{Order, Place};
use test_harness::{Outcome, skip};

const LEN: usize = ((1_u64 << 32) + 4099) as usize;

#[dyncl_compute::device]
mod ops {
    fn key_of(index: u64) -> u16 {
        (index.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 48) as u16
    }

    #[kernel]
    pub fn scramble(#[at] i: usize, key: &mut u16) {
        *key = key_of(i as u64);
    }

    fn square(#[each] key: u16) -> u64 {
        u64::from(key).pow(2)
    }

    #[reduce(identity = 0, map = square)]
    pub fn checksum(a: u64, b: u64) -> u64 {
        a.wrapping_add(b)
    }

    #[find]
    pub fn descent(#[at] i: usize, keys: &[u16]) -> bool {
        keys[i - 1] > keys[i]
    }

    #[filter]
    pub fn positive(#[each] key: u16) -> bool {
        key > 0
    }

    #[scan(identity = 0)]
    pub fn running(a: u16, b: u16) -> u16 {
        a.wrapping_add(b)
    }

    #[find]
    pub fn wrong_step(#[at] i: usize, keys: &[u16], sums: &[u16]) -> bool {
        sums[i - 1].wrapping_add(keys[i]) != sums[i]
    }
}

pub fn lengths_past_32_bits_work() -> Outcome {
    let queue = Queue::auto()?;
    let device = queue.device();
    if usize::BITS < 64
        || device.kind()? != DeviceKind::GPU
        || device.max_mem_alloc_size()? < 4 * LEN as u64
    {
        return skip("it needs a GPU with 64 GiB");
    }
    let ops = ops::Kernels::new(&Place::Device(queue.clone()))?;
    let (mut keys, mut out) = (queue.zeros::<u16>(LEN)?, queue.zeros::<u16>(LEN)?);
    ops.scramble(&mut keys)?;
    let checksum = ops.checksum(&keys)?;

    let kept = ops.positive(&keys, &mut out)?;
    assert!((LEN - LEN / 30_000..LEN).contains(&kept), "{kept}");
    assert_eq!(ops.checksum(&out)?, checksum);
    ops.running(&keys, &mut out)?;
    assert_eq!(ops.wrong_step(1..LEN, &keys, &out)?, None);
    ops.sort(&mut keys, Order::Ascending)?;
    assert_eq!(
        (ops.descent(1..LEN, &keys)?, ops.checksum(&keys)?),
        (None, checksum)
    );
    assert_eq!(ops.unique(&keys, &mut out)?, 1 << 16);
    Ok(())
}
