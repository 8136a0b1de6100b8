//! Calls that go wrong.

use crate::table::Function;
use serde::{Deserialize, Serialize};
use std::io::{self, Write};
use std::{process, thread};

/// Which calls go wrong, and how.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    /// Only calls of this function match.
    pub function: Option<String>,
    /// Only calls whose first object belongs to the device of this name match.
    pub device: Option<String>,
    /// How many matching calls pass first.
    pub after: usize,
    /// Whether every later matching call goes wrong too.
    pub repeats: bool,
    /// What happens.
    pub effect: Effect,
}

/// What happens to a call.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Effect {
    /// It returns this code.
    Fail(i32),
    /// It succeeds, and the command that it enqueues fails with this status.
    FailCommand(i32),
    /// It succeeds, and its fill or copy gets the first byte wrong.
    Garble,
    /// As `Garble`, but only if the call asks for no event.
    GarbleWithoutEvent,
    /// It succeeds, and tells the contexts' error callbacks of a fault.
    Complain,
    /// It harms the process.
    Misbehave(Misbehaviour),
}

impl Fault {
    /// The next call of `function`.
    pub fn once(function: &str, effect: Effect) -> Self {
        let function = Some(Function::expect(function).name().into());
        Self {
            function,
            device: None,
            after: 0,
            repeats: false,
            effect,
        }
    }

    /// Every call of `function`.
    pub fn always(function: &str, effect: Effect) -> Self {
        Self {
            repeats: true,
            ..Self::once(function, effect)
        }
    }

    /// Lets this many matching calls pass first.
    pub fn after(self, calls: usize) -> Self {
        Self {
            after: calls,
            ..self
        }
    }

    /// Only on the device of this name.
    pub fn on_device(self, name: &str) -> Self {
        Self {
            device: Some(name.into()),
            ..self
        }
    }
}

/// A point in a driver's life.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// While the shared library is loaded.
    Load,
    /// In `clGetDeviceIDs`.
    Enumeration,
    /// In `clCreateContext`.
    ContextCreation,
    /// In `clEnqueueNDRangeKernel`.
    Launch,
}

impl Stage {
    pub(crate) fn function(self) -> Option<&'static str> {
        match self {
            Self::Load => None,
            Self::Enumeration => Some("clGetDeviceIDs"),
            Self::ContextCreation => Some("clCreateContext"),
            Self::Launch => Some("clEnqueueNDRangeKernel"),
        }
    }
}

/// Harm done to the whole process.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Misbehaviour {
    /// Dies of `SIGSEGV` (on Linux; elsewhere it aborts).
    Segfault,
    /// Calls `abort`.
    Abort,
    /// Calls `exit` with this code.
    Exit(i32),
    /// Never returns.
    Hang,
    /// Writes this many bytes, not all of them text, to both stdout and stderr, then carries on.
    Flood(usize),
    /// Writes to both without end.
    FloodForever,
}

impl Misbehaviour {
    pub(crate) fn perform(self) {
        match self {
            Self::Segfault => {
                #[cfg(target_os = "linux")]
                // SAFETY: neither call takes a pointer. Rust's own handler would swallow the signal.
                unsafe {
                    libc::signal(libc::SIGSEGV, libc::SIG_DFL);
                    libc::raise(libc::SIGSEGV);
                }
                process::abort()
            }
            Self::Abort => process::abort(),
            Self::Exit(code) => process::exit(code),
            Self::Hang => loop {
                thread::park();
            },
            Self::Flood(bytes) => flood(bytes),
            Self::FloodForever => loop {
                flood(1 << 20);
            },
        }
    }
}

fn flood(mut bytes: usize) {
    let noise = b"{\"fake driver\": \xff\0\x1b[31m noise\n".repeat(1024);
    while bytes > 0 {
        let chunk = &noise[..bytes.min(noise.len())];
        let _ = io::stdout()
            .write_all(chunk)
            .and_then(|()| io::stdout().flush());
        let _ = io::stderr().write_all(chunk);
        bytes -= chunk.len();
    }
}
