//! Making errors, which are dyncl's.

pub(crate) use dyncl::{Error, ErrorKind, Result};

/// A place in the user's Rust.
pub(crate) type Location = (&'static str, u32);

/// Makes an [`Error`] of a kind, with a formatted message.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::__new($crate::ErrorKind::$kind, format_args!($($message)+), None)
    };
}
pub(crate) use error;

pub(crate) fn failed_check(message: &str, (file, line): Location) -> Error {
    Error::__new(
        ErrorKind::FailedCheck,
        format_args!("{message} at {file}:{line}"),
        Some((file, line)),
    )
}

#[cold]
pub(crate) fn in_kernel(name: &str, error: Error) -> Error {
    error.__about(format_args!("kernel `{name}`"))
}
