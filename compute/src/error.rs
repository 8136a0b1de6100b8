//! The one error type.

use std::fmt;

/// A result whose error is [`Error`] unless stated otherwise.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and in which kernel. A [`dyncl::Error`] converts into one.
///
/// The message is for people and may be reworded. Programs decide by [`Error::kind`].
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    location: Option<(&'static str, u32)>,
    opencl: Option<dyncl::Error>,
}

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The kernel did what panics in Rust. Its outputs are unspecified, and the device still works.
    FailedCheck,
    /// The arguments do not fit each other or the kernel, which has not run.
    InvalidInput,
    /// The device lacks what the kernel needs, or the kernel is past a limit. The host can run it.
    Unsupported,
    /// The device's compiler failed. The host can run the kernel.
    Build,
    /// Any other failure of OpenCL. See [`Error::opencl`].
    Device,
}

impl Error {
    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The Rust file and line of a [failed check](ErrorKind::FailedCheck).
    pub fn location(&self) -> Option<(&'static str, u32)> {
        self.0.location
    }

    /// The error of dyncl that this one came from. The message includes it.
    pub fn opencl(&self) -> Option<&dyncl::Error> {
        self.0.opencl.as_ref()
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: String) -> Self {
        Self(Box::new(Details {
            kind,
            message,
            location: None,
            opencl: None,
        }))
    }

    pub(crate) fn failed_check(message: &str, file: &'static str, line: u32) -> Self {
        let mut error = error!(FailedCheck, "{message} at {file}:{line}");
        error.0.location = Some((file, line));
        error
    }

    #[cold]
    pub(crate) fn in_kernel(mut self, name: &str) -> Self {
        self.0.message = format!("kernel `{name}`: {}", self.0.message);
        self
    }
}

impl From<dyncl::Error> for Error {
    fn from(cause: dyncl::Error) -> Self {
        let kind = match cause.kind() {
            dyncl::ErrorKind::InvalidInput => ErrorKind::InvalidInput,
            dyncl::ErrorKind::Unsupported => ErrorKind::Unsupported,
            dyncl::ErrorKind::Build => ErrorKind::Build,
            _ => ErrorKind::Device,
        };
        let mut error = Self::new(kind, cause.to_string());
        error.0.opencl = Some(cause);
        error
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

/// Shows the message, as `unwrap` and a `main` that returns the error print this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}

/// Makes an [`Error`] of a kind, with a formatted message.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($message)+))
    };
}
pub(crate) use error;
