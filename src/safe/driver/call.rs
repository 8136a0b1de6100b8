//! The one place through which every call of the safe layer reaches a driver.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use super::exit::{Busy, hold_if_exiting};
use super::fork::{lock, refuse_if_forked};
use super::gate::Gate;
use super::handle::Handle;
use super::state::{self, EXITING, FORKED, LOG_CALLS, TAKE_TURNS};
use super::thread_end::{on_live_thread, refuse_if_ending};
use crate::raw::{CL_SUCCESS, cl_int};
use crate::safe::error::{Code, Error, Result, catch_panic, error, log_failure};

/// From now on, only one thread at a time calls into a driver.
pub(crate) fn take_turns() {
    state::set(TAKE_TURNS);
}

/// Makes one call, unless the process has forked. It takes turns and logs where it must.
///
/// `call` must not panic, or the turn is never given back.
#[inline(always)]
pub(crate) fn call_driver(
    gate: &Gate,
    function: &'static str,
    call: impl FnOnce() -> cl_int,
) -> Result<()> {
    // These are compiled once for all call sites, which shortens the crate's build.
    #[inline(never)]
    fn before(gate: &Gate, function: &'static str) -> Result<Option<Careful>> {
        begin(gate, function)
    }

    #[inline(never)]
    fn after(function: &'static str, careful: Option<Careful>, code: cl_int) -> Result<()> {
        end(function, careful, code)
    }

    // Every call site compiles this body, so it has no `?`, and nothing to drop on a panic.
    match before(gate, function) {
        Ok(careful) => after(function, careful, call()),
        Err(error) => Err(error),
    }
}

/// As [`call_driver`], for the calls of a launch. It runs fewer instructions, but takes longer to compile.
#[inline(always)]
pub(crate) fn call_driver_hot(
    gate: &Gate,
    function: &'static str,
    call: impl FnOnce() -> cl_int,
) -> Result<()> {
    let careful = begin(gate, function)?;
    end(function, careful, call())
}

#[inline(always)]
fn begin(gate: &Gate, function: &'static str) -> Result<Option<Careful>> {
    match state::any_of(EXITING | FORKED | LOG_CALLS | TAKE_TURNS) {
        true => Ok(Some(begin_carefully(gate, function)?)),
        false => Ok(None),
    }
}

#[inline(always)]
fn end(function: &'static str, careful: Option<Careful>, code: cl_int) -> Result<()> {
    match (careful, code) {
        (None, CL_SUCCESS) => Ok(()),
        (careful, code) => end_carefully(function, careful, code),
    }
}

/// What a call holds if it may have to take its turn, or be logged: that turn, and its start.
type Careful = ManuallyDrop<Box<(Option<MutexGuard<'static, ()>>, Instant)>>;

#[cold]
#[inline(never)]
fn begin_carefully(gate: &Gate, function: &'static str) -> Result<Careful> {
    static TURN: Mutex<()> = Mutex::new(());
    refuse_if_forked()?;
    refuse_if_ending(gate)?;
    hold_if_exiting();
    // Whoever has the turn may be waiting for that very user event.
    let needs_turn = state::any_of(TAKE_TURNS) && function != "clSetUserEventStatus";
    let turn = needs_turn.then(|| lock(&TURN)).transpose()?;
    Ok(ManuallyDrop::new(Box::new((turn, Instant::now()))))
}

#[cold]
#[inline(never)]
fn end_carefully(function: &'static str, careful: Option<Careful>, code: cl_int) -> Result<()> {
    if let Some(careful) = careful {
        let (turn, start) = *ManuallyDrop::into_inner(careful);
        drop(turn);
        if state::any_of(LOG_CALLS) {
            let (shown, time) = (Code(code), start.elapsed());
            // A panic here would leave a command running that nothing has recorded.
            catch_panic(
                &mut || log::debug!(target: "dyncl::calls", "{function} -> {shown} in {time:?}"),
            );
        }
    }
    match code {
        CL_SUCCESS => Ok(()),
        _ => Err(Error::from_code(function, code)),
    }
}

/// The type of every `clRelease*` function.
type Release = unsafe extern "system" fn(*mut c_void) -> cl_int;

/// Serves [`release!`] alone.
///
/// # Safety
///
/// The caller owns a reference to `object`, which is of the kind that `release` takes.
#[inline(never)]
pub(crate) unsafe fn release_with(
    gate: &Gate,
    function: &'static str,
    release: Option<Release>,
    object: Handle,
) {
    let Some(release) = release else {
        return log::warn!("an object is leaked, as the OpenCL library lacks {function}");
    };
    on_live_thread(&mut || {
        // The last reference takes the driver through its own teardown, and that of its compiler.
        let (_busy, object) = (Busy::begin(), object);
        // SAFETY: the caller's promise.
        log_failure(call_driver(gate, function, || unsafe { release(object.0) }));
    });
}

/// Refuses the NULL that a driver returned along with success.
#[inline]
pub(crate) fn non_null(function: &'static str, made: *mut c_void) -> Result<*mut c_void> {
    if made.is_null() {
        return Err(gave_null(function));
    }
    Ok(made)
}

#[cold]
#[inline(never)]
fn gave_null(function: &'static str) -> Error {
    error!(BadAnswer, "{function} succeeded, but gave NULL").in_function(function)
}

/// Whether a core function may be called: `has!(gate, clEnqueueFillBuffer)`.
macro_rules! has {
    ($gate:expr, $function:ident) => {
        $gate.core.$function.is_some()
    };
}

/// Calls a function that returns a status, and gives a `Result<()>`. It needs an `unsafe` block.
///
/// `call!(gate, clFlush(queue))` calls a core function. `call!(gate, table => clFooKHR(..))`
/// takes it from an extension's table. `call!(call_driver_hot; gate, ..)` names another way to call it.
macro_rules! call {
    ($by:ident; $gate:expr, $function:ident($($argument:expr),* $(,)?)) => {
        // The gate is looked up once, as the compiler cannot merge two lookups.
        match &$gate {
            gate => $crate::safe::driver::call!($by; gate, gate.core => $function($($argument),*)),
        }
    };
    ($by:ident; $gate:expr, $table:expr => $function:ident($($argument:expr),* $(,)?)) => {
        match $table.$function {
            Some(function) => {
                $crate::safe::driver::$by(&$gate, stringify!($function), #[inline(always)] || function($($argument),*))
            }
            None => Err($gate.missing(stringify!($function))),
        }
    };
    ($gate:expr, $($call:tt)*) => {
        $crate::safe::driver::call!(call_driver; $gate, $($call)*)
    };
}

/// As [`call!`], for a function that returns a pointer. Its last argument, the status, is implied.
macro_rules! create {
    ($gate:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $crate::safe::driver::create!($gate, $gate.core => $function($($argument),*))
    };
    ($gate:expr, $table:expr => $function:ident($($argument:expr),* $(,)?)) => {
        match $table.$function {
            Some(function) => {
                let mut made = std::ptr::null_mut();
                $crate::safe::driver::call_driver(&$gate, stringify!($function), #[inline(always)] || {
                    let mut status = $crate::raw::CL_SUCCESS;
                    made = function($($argument,)* &mut status);
                    status
                })
                .and_then(|()| $crate::safe::driver::non_null(stringify!($function), made))
            }
            None => Err($gate.missing(stringify!($function))),
        }
    };
}

/// Gives up a reference, and logs a failure: `release!(gate, clReleaseKernel(handle))`. It needs an
/// `unsafe` block.
macro_rules! release {
    ($gate:expr, $function:ident($object:expr)) => {
        $crate::safe::driver::release_with(
            &$gate,
            stringify!($function),
            $gate.core.$function,
            $object,
        )
    };
}

pub(crate) use {call, create, has, release};
