//! The one place through which every call of the safe layer reaches a driver.

use std::ffi::c_void;
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use super::fork::{lock, refuse_if_forked};
use super::state::{self, FORKED, LOG_CALLS, TAKE_TURNS};
use crate::raw::{CL_SUCCESS, cl_int};
use crate::safe::error::{Code, Error, Result, catch_panic, error};

/// From now on, only one thread at a time calls into a driver.
pub(crate) fn take_turns() {
    state::set(TAKE_TURNS);
}

/// Makes one call, unless the process has forked. It takes turns and logs where it must.
#[inline(always)]
pub(crate) fn call_driver(function: &'static str, call: impl FnOnce() -> cl_int) -> Result<()> {
    if state::any_of(FORKED | LOG_CALLS | TAKE_TURNS) {
        return CarefulCall::begin(function)?.end(call());
    }
    check(function, call())
}

/// A call that may have to take its turn, or be logged. One function that took the call as a closure
/// would be simpler, but every call site would compile a closure and a vtable for it.
struct CarefulCall {
    function: &'static str,
    turn: Option<MutexGuard<'static, ()>>,
    start: Instant,
}

impl CarefulCall {
    #[cold]
    fn begin(function: &'static str) -> Result<Self> {
        static TURN: Mutex<()> = Mutex::new(());
        refuse_if_forked()?;
        // Whoever has the turn may be waiting for that very user event.
        let needs_turn = state::any_of(TAKE_TURNS) && function != "clSetUserEventStatus";
        Ok(Self {
            function,
            turn: needs_turn.then(|| lock(&TURN)).transpose()?,
            start: Instant::now(),
        })
    }

    #[cold]
    fn end(self, code: cl_int) -> Result<()> {
        drop(self.turn);
        let function = self.function;
        if state::any_of(LOG_CALLS) {
            let (shown, time) = (Code(code), self.start.elapsed());
            // A panic here would leave a command running that nothing has recorded.
            catch_panic(
                &mut || log::debug!(target: "dyncl::calls", "{function} -> {shown} in {time:?}"),
            );
        }
        check(function, code)
    }
}

#[inline(always)]
fn check(function: &'static str, code: cl_int) -> Result<()> {
    match code {
        CL_SUCCESS => Ok(()),
        _ => Err(Error::from_code(function, code)),
    }
}

/// Refuses the NULL that a driver returned along with success.
#[inline]
pub(crate) fn non_null(function: &'static str, made: *mut c_void) -> Result<*mut c_void> {
    if made.is_null() {
        return Err(error!(BadAnswer, "{function} succeeded, but gave NULL").in_function(function));
    }
    Ok(made)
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
/// takes it from an extension's table.
macro_rules! call {
    ($gate:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $crate::safe::driver::call!($gate, $gate.core => $function($($argument),*))
    };
    ($gate:expr, $table:expr => $function:ident($($argument:expr),* $(,)?)) => {
        match $table.$function {
            Some(function) => {
                $crate::safe::driver::call_driver(stringify!($function), #[inline(always)] || function($($argument),*))
            }
            None => Err($gate.missing(stringify!($function))),
        }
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
                $crate::safe::driver::call_driver(stringify!($function), #[inline(always)] || {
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

pub(crate) use {call, create, has};
