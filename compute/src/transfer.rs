//! Between the host's values and their bytes at a device.

use dyncl::{Buffer, BufferPool, Queue};
use rayon::prelude::*;

use crate::data::{DataMut, Written};
use crate::error::{Result, error};
use crate::run::{Landing, OnQueue};
use crate::value::Value;

/// One core copies slower than a GPU's bus, so more bytes than these are shared out.
const COPIED_AT_ONCE: usize = 1 << 20;

/// Where the copies of arguments are made.
#[derive(Clone, Copy, Debug)]
pub struct Destination<'a> {
    pub(crate) queue: &'a Queue,
    /// It works on that queue.
    pub(crate) pool: &'a BufferPool,
}

pub(crate) fn upload<T: Value>(values: &[T], to: Destination<'_>) -> Result<Buffer<u8>> {
    if let Some(bytes) = T::as_bytes(values) {
        return to.pool.upload(bytes);
    }
    let (layout, mut words, mut bytes) = (T::ty().layout(), Vec::new(), Vec::new());
    let room = bytes.try_reserve_exact(values.len().saturating_mul(layout.size));
    room.map_err(|_| {
        error!(
            OutOfMemory,
            "the host has no room for a copy of {} elements",
            values.len()
        )
    })?;
    for value in values {
        words.clear();
        value.encode(&mut words);
        layout.write(&words, &mut bytes);
    }
    to.pool.upload(&bytes)
}

/// The values that a device has laid out in `bytes`.
pub(crate) fn decode<T: Value>(bytes: &[u8]) -> impl Iterator<Item = Result<T>> {
    let (layout, mut words) = (T::ty().layout(), Vec::new());
    bytes.chunks_exact(layout.size).map(move |bytes| {
        words.clear();
        layout.read(bytes, &mut words);
        let misfit = || {
            error!(
                BadAnswer,
                "the device's result is no `{}`",
                std::any::type_name::<T>()
            )
        };
        T::decode(&mut words.iter()).ok_or_else(misfit)
    })
}

/// Replaces the first values by those in `fetched`.
pub(crate) fn overwrite<T: Value>(values: &mut [T], fetched: &[u8]) -> Result<()> {
    match T::as_bytes_mut(values).and_then(|bytes| bytes.get_mut(..fetched.len())) {
        Some(bytes) if bytes.len() <= COPIED_AT_ONCE => bytes.copy_from_slice(fetched),
        Some(bytes) => {
            let parts = bytes
                .par_chunks_mut(COPIED_AT_ONCE)
                .zip(fetched.par_chunks(COPIED_AT_ONCE));
            parts.for_each(|(old, new)| old.copy_from_slice(new));
        }
        None => {
            let all = decode(fetched).collect::<Result<Vec<T>>>()?;
            values.iter_mut().zip(all).for_each(|(old, new)| *old = new);
        }
    }
    Ok(())
}

/// A copy that a device has written, on its way back to the caller's data.
pub(crate) struct Returning<'a> {
    pub data: &'a mut dyn DataMut,
    /// The element of `data` that it starts at.
    pub start: usize,
    pub copy: &'a Buffer<u8>,
    /// How many of its bytes count.
    pub len: usize,
}

/// Reads all before it changes any, so that an error leaves the caller's outputs as they were.
pub(crate) fn bring_back(on: &OnQueue, all: Vec<Returning<'_>>) -> Result<()> {
    let fetched = all
        .iter()
        .map(|own| own.data.fetch(on, own.copy.slice(..own.len)?));
    let fetched = fetched.collect::<Result<Vec<_>>>()?;
    accept(on, all, fetched)
}

/// The same for what has been read.
pub(crate) fn accept(on: &OnQueue, all: Vec<Returning<'_>>, fetched: Vec<Landing>) -> Result<()> {
    // A landing may be pinned memory, which a driver can free as the process exits.
    Queue::__delaying_exit(|| {
        for (own, fetched) in all.iter().zip(&fetched).skip(1) {
            own.data.admit(fetched)?;
        }
        all.into_iter()
            .zip(&fetched)
            .try_for_each(|(own, fetched)| {
                let copy = own.copy.slice(..own.len)?;
                own.data.accept(
                    own.start,
                    Written {
                        queue: &on.queue,
                        copy,
                        fetched,
                    },
                )
            })
    })?;
    on.landings.keep(fetched);
    Ok(())
}
