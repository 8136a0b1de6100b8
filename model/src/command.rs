//! What an operation is, and how it ends.

use std::fmt::Debug;

use dyncl::{Error, ErrorKind, ErrorWith, Queue};

use crate::worker::Worker;

/// One operation, which holds every choice that was drawn for it. `Debug` is its line in a report.
pub trait Command: Debug + Send + Sync {
    /// Makes the call, and only then changes the model, since a refused call must change nothing.
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome;

    /// Whether the round's other threads must be between two commands meanwhile.
    fn runs_alone(&self) -> bool {
        false
    }
}

/// A command, or `None` if the choices did not fit each other and must be drawn again.
pub type Drawn = Option<Box<dyn Command>>;

pub fn drawn(command: impl Command + 'static) -> Drawn {
    Some(Box::new(command))
}

pub type Outcome<T = ()> = Result<T, Stop>;

/// Why an operation did not run to its end.
#[derive(Clone, Debug)]
pub enum Stop {
    Skipped(String),
    Failed(String),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(format!("a valid call failed: {error}"))
    }
}

impl<T> From<ErrorWith<T>> for Stop {
    fn from(error: ErrorWith<T>) -> Self {
        Error::from(error).into()
    }
}

/// Marks a call that a device may lack. From any other, `Unsupported` is a failure.
pub fn optional<T>(result: dyncl::Result<T>) -> Outcome<T> {
    result.map_err(|error| match error.kind() {
        ErrorKind::Unsupported => Stop::Skipped(error.to_string()),
        _ => error.into(),
    })
}

pub fn ensure(holds: bool, otherwise: &str) -> Outcome {
    if holds {
        Ok(())
    } else {
        Err(Stop::Failed(otherwise.into()))
    }
}

/// How a command that both `Queue` and `Enqueue` have is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// On the queue, without an event.
    Plain,
    /// Through `enqueue`.
    Event,
    /// Through `enqueue`, after the thread's latest events.
    After,
}

/// Calls a method of `Queue` or its twin of `Enqueue`, as the [`Form`] says.
macro_rules! submit {
    ($worker:ident, $queue:ident, $form:expr, $method:ident($($argument:expr),*)) => {
        match $form {
            $crate::command::Form::Plain => $queue.$method($($argument),*),
            form => $worker
                .enqueue($queue, form)
                .$method($($argument),*)
                .map(|event| $worker.keep(event)),
        }
    };
}
pub(crate) use submit;
