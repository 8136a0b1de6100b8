//! Asking a driver a query.

use std::ffi::c_void;
use std::ptr;
use std::sync::Mutex;

use super::decode::MAX_ANSWER;
use super::{Decode, Query, Width, pointed_to};
use crate::raw::cl_uint;
use crate::safe::Version;
use crate::safe::driver::{Gate, lock, lock_enumeration};
use crate::safe::error::{Error, Result, error};

/// Room past the end of an answer, for a driver that writes a wider type than it was asked for.
const SLACK: usize = 64;

/// An object that answers queries.
pub(crate) trait Queryable {
    fn gate(&self) -> &Gate;

    /// Calls the object's `clGet*Info` function.
    ///
    /// # Safety
    ///
    /// `value` is NULL or has room for `size` bytes, `size_ret` is writable, and the query does
    /// not read pointers from `value`.
    unsafe fn query(
        &self,
        param: cl_uint,
        size: usize,
        value: *mut c_void,
        size_ret: *mut usize,
    ) -> Result<()>;

    /// Where the answer to `param` is kept, if it cannot change.
    fn cache(&self, _param: cl_uint) -> Option<&AnswerCache> {
        None
    }
}

/// Answers that cannot change, by query.
#[derive(Default)]
pub(crate) struct AnswerCache(Mutex<Vec<(cl_uint, Vec<u8>)>>);

fn search(answers: &[(cl_uint, Vec<u8>)], param: cl_uint) -> Result<usize, usize> {
    answers.binary_search_by_key(&param, |answer| answer.0)
}

/// Asks a query of a table, and decodes the answer.
#[inline(never)]
pub(crate) fn get<T: Decode>(source: &dyn Queryable, query: &Query) -> Result<T> {
    let mut value = None;
    answer(source, query, &mut |bytes| {
        value = T::decode(bytes);
        value.is_some()
    })?;
    value.ok_or_else(|| undecodable(query))
}

#[cold]
#[inline(never)]
pub(super) fn undecodable(query: &Query) -> Error {
    error!(BadAnswer, "{}: the answer cannot be decoded", query.name)
}

/// Hands the answer to `accept`, which says whether it is worth keeping.
pub(super) fn answer(
    source: &dyn Queryable,
    query: &Query,
    accept: &mut dyn FnMut(&[u8]) -> bool,
) -> Result<()> {
    source.gate().require(query.name, query.need)?;
    let cache = source.cache(query.param);
    if let Some(AnswerCache(answers)) = cache {
        let answers = lock(answers)?;
        if let Ok(place) = search(&answers, query.param) {
            accept(&answers[place].1);
            return Ok(());
        }
    }
    // SAFETY: the tables hold no query that reads pointers from its storage, and only those that
    // answer with C strings are of the type `PointedTo`.
    let bytes = unsafe { bytes(source, query.param, query.width) }
        .map_err(|error| error.about(format_args!("{}", query.name)))?;
    if let (true, Some(AnswerCache(answers))) = (accept(&bytes), cache) {
        let mut answers = lock(answers)?;
        if let Err(place) = search(&answers, query.param) {
            answers.insert(place, (query.param, bytes));
        }
    }
    Ok(())
}

/// Asks for the bytes of an answer.
///
/// # Safety
///
/// The driver knows how to refuse or answer `param`, and reads no pointers from the storage.
/// With [`Width::Pointers`], the answer to `param` is an array of C strings.
pub(crate) unsafe fn bytes(
    source: &dyn Queryable,
    param: cl_uint,
    width: Width,
) -> Result<Vec<u8>> {
    // OpenCL 1.0 is not thread-safe.
    let _serial = (source.gate().version < Version::V1_1)
        .then(lock_enumeration)
        .transpose()?;
    let mut size = 0;
    match width {
        Width::Exact(exact) => size = exact,
        // SAFETY: NULL storage asks for the size alone.
        Width::Any | Width::Pointers => unsafe {
            source.query(param, 0, ptr::null_mut(), &mut size)?
        },
    }
    if size == 0 {
        return Ok(Vec::new());
    }
    if size > MAX_ANSWER {
        return Err(error!(
            BadAnswer,
            "{size} bytes is over the limit of {MAX_ANSWER}"
        ));
    }
    // Words, because drivers store through typed pointers. Zeroed, as they may write less.
    let mut storage = vec![0_u64; (size + SLACK).div_ceil(size_of::<u64>())];
    // Some drivers give the size only when that is all they are asked for.
    let mut written = if matches!(width, Width::Exact(_)) {
        0
    } else {
        size
    };
    // SAFETY: `storage` has room for `size` bytes, and the caller vouches for `param`.
    unsafe { source.query(param, size, storage.as_mut_ptr().cast(), &mut written)? };
    if matches!(width, Width::Exact(_)) && written != size {
        return Err(error!(
            BadAnswer,
            "the driver gave {written} bytes for a value of {size}"
        ));
    }
    let answer = &bytemuck::cast_slice(&storage)[..written.min(size)];
    match width {
        // SAFETY: the caller vouches that `param` gives pointers to strings, and these are the driver's.
        Width::Pointers => unsafe { pointed_to::follow(answer) },
        _ => Ok(answer.to_vec()),
    }
}
