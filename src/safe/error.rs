//! The one error type.

use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{fmt, mem};

use crate::raw::{self, cl_int};

/// A result whose error is [`Error`] unless stated otherwise.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, to what, and where possible what to do about it.
///
/// The message is for people and may be reworded. Code should match on [`Error::kind`].
///
/// ```
/// use dyncl::{ErrorKind, Queue};
///
/// match Queue::auto() {
///     Ok(queue) => println!("running on {}", queue.device()),
///     Err(error) if error.kind() == ErrorKind::Disabled => {}
///     Err(error) => println!("running on the CPU: {error}"),
/// }
/// ```
#[derive(Clone)]
pub struct Error(Boxed);

/// A box that is dropped by one function, and not by a copy of that code wherever an error may end.
struct Boxed {
    details: ManuallyDrop<Box<Details>>,
}

impl Drop for Boxed {
    #[inline(never)]
    fn drop(&mut self) {
        // SAFETY: the box is not used again.
        unsafe { ManuallyDrop::drop(&mut self.details) }
    }
}

impl Clone for Boxed {
    fn clone(&self) -> Self {
        let details = self.details.clone();
        Self { details }
    }
}

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    function: Option<&'static str>,
    code: Option<cl_int>,
    build_logs: Vec<BuildLog>,
    location: Option<(&'static str, u32)>,
}

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// `DYNCL_DISABLE` switches OpenCL off.
    Disabled,
    /// No OpenCL library could be opened.
    NoLibrary,
    /// The library lists no platform: no driver is installed.
    NoPlatform,
    /// There are platforms, but none has a device that fits and works.
    NoDevice,
    /// The process was forked from one that had used OpenCL.
    Forked,
    /// The library, the platform or the device lacks what the call needs.
    Unsupported,
    /// The call was refused before it reached the driver.
    InvalidInput,
    /// The memory is mapped in a way that conflicts with the call.
    Mapped,
    /// A program did not compile or link. See [`Error::build_logs`].
    Build,
    /// The device or the host ran out of memory or other resources, or a buffer is larger than
    /// the device allows.
    OutOfMemory,
    /// A queued command failed, or one that it waited for did.
    CommandFailed,
    /// A kernel of `dyncl-compute` did something that panics in Rust, such as indexing out of
    /// bounds. The device still works. See [`Error::location`].
    FailedCheck,
    /// A kernel of `dyncl-compute` appended more values than its list has room for.
    ListFull {
        /// How many values the kernel appended.
        needed: usize,
    },
    /// The app ended a search of `dyncl-compute` early.
    Cancelled,
    /// The driver reported success, but its answer cannot be right.
    BadAnswer,
    /// The operating system refused something, such as a thread or a process.
    System,
    /// Any other failure that the driver reported. See [`Error::code`].
    Driver,
}

/// What the compiler said about a program for one device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BuildLog {
    /// The device's name.
    pub device: String,
    /// The compiler's errors and warnings.
    pub text: String,
}

impl Error {
    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.details.kind
    }

    /// The OpenCL error code, if a driver returned one.
    pub fn code(&self) -> Option<cl_int> {
        self.0.details.code
    }

    /// The name of [`Error::code`], such as `CL_INVALID_VALUE`, if Khronos defines one.
    pub fn code_name(&self) -> Option<&'static str> {
        self.0.details.code.and_then(raw::error_name)
    }

    /// The OpenCL function that failed or is missing.
    pub fn function(&self) -> Option<&'static str> {
        self.0.details.function
    }

    /// Each device's log, if this is a failed build. The message includes them too.
    pub fn build_logs(&self) -> &[BuildLog] {
        &self.0.details.build_logs
    }

    /// The Rust file and line of a [failed check](ErrorKind::FailedCheck).
    #[inline]
    pub fn location(&self) -> Option<(&'static str, u32)> {
        self.0.details.location
    }

    /// Serves `dyncl-compute` alone.
    #[doc(hidden)]
    #[inline]
    pub fn __new(
        kind: ErrorKind,
        message: fmt::Arguments<'_>,
        location: Option<(&'static str, u32)>,
    ) -> Self {
        let mut error = Self::new(kind, message);
        error.0.details.location = location;
        error
    }

    /// Serves `dyncl-compute` alone.
    #[doc(hidden)]
    #[inline]
    pub fn __about(self, subject: fmt::Arguments<'_>) -> Self {
        self.about(subject)
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn new(kind: ErrorKind, message: fmt::Arguments<'_>) -> Self {
        let details = ManuallyDrop::new(Box::new(Details {
            kind,
            message: message.to_string(),
            function: None,
            code: None,
            build_logs: Vec::new(),
            location: None,
        }));
        Self(Boxed { details })
    }

    /// The error for a `code` that `function` returned.
    #[cold]
    #[inline(never)]
    pub(crate) fn from_code(function: &'static str, code: cl_int) -> Self {
        let kind = match code {
            raw::CL_OUT_OF_HOST_MEMORY
            | raw::CL_OUT_OF_RESOURCES
            | raw::CL_MEM_OBJECT_ALLOCATION_FAILURE => ErrorKind::OutOfMemory,
            raw::CL_BUILD_PROGRAM_FAILURE
            | raw::CL_COMPILE_PROGRAM_FAILURE
            | raw::CL_LINK_PROGRAM_FAILURE
            | raw::CL_INVALID_BUILD_OPTIONS
            | raw::CL_INVALID_COMPILER_OPTIONS
            | raw::CL_INVALID_LINKER_OPTIONS => ErrorKind::Build,
            raw::CL_COMPILER_NOT_AVAILABLE
            | raw::CL_LINKER_NOT_AVAILABLE
            | raw::CL_IMAGE_FORMAT_NOT_SUPPORTED => ErrorKind::Unsupported,
            raw::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => ErrorKind::CommandFailed,
            _ => ErrorKind::Driver,
        };
        let mut error = error!(Driver, "{function} failed with {}", Code(code));
        error.0.details.code = Some(code);
        error.with_kind(kind).in_function(function)
    }

    pub(crate) fn in_function(mut self, function: &'static str) -> Self {
        self.0.details.function = Some(function);
        self
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.details.kind = kind;
        self
    }

    pub(crate) fn with_build_logs(mut self, logs: Vec<BuildLog>) -> Self {
        self.0.details.build_logs = logs;
        self
    }

    /// Puts what the error happened to in front of its message.
    #[cold]
    #[inline(never)]
    pub(crate) fn about(mut self, subject: fmt::Arguments<'_>) -> Self {
        self.0.details.message = format!("{subject}: {}", self.0.details.message);
        self
    }

    /// Puts what to do behind the message.
    #[cold]
    #[inline(never)]
    pub(crate) fn advising(mut self, advice: &str) -> Self {
        if !self.0.details.message.ends_with(advice) {
            self.0.details.message = format!("{}; {advice}", self.0.details.message);
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.details.message)?;
        for log in self.build_logs().iter().filter(|log| !log.text.is_empty()) {
            write!(f, "\nlog of {:?}:\n{}", log.device, log.text)?;
        }
        Ok(())
    }
}

/// Shows the message, because `unwrap` and a `main` that returns the error print the `Debug` form.
impl fmt::Debug for Error {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}

/// The [`Error`] of a call that took ownership of a value, together with that value. `?` converts
/// it into a plain [`Error`].
pub struct ErrorWith<T> {
    error: Error,
    value: Option<T>,
}

impl<T> ErrorWith<T> {
    pub(crate) fn new(error: Error, value: Option<T>) -> Self {
        Self { error, value }
    }

    /// What went wrong.
    pub fn error(&self) -> &Error {
        &self.error
    }

    /// Returns the value. It is `None` only if the driver may still be using the value's memory.
    pub fn into_value(self) -> Option<T> {
        self.value
    }
}

impl<T> From<ErrorWith<T>> for Error {
    fn from(failure: ErrorWith<T>) -> Self {
        failure.error
    }
}

impl<T> fmt::Display for ErrorWith<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.error, f)
    }
}

impl<T> fmt::Debug for ErrorWith<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.error, f)
    }
}

impl<T> std::error::Error for ErrorWith<T> {}

/// Displays an OpenCL error code with its name.
pub(crate) struct Code(pub(crate) cl_int);

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = raw::error_name(self.0).unwrap_or("an unregistered code");
        write!(f, "{name} ({})", self.0)
    }
}

/// Makes an [`Error`] of a kind, with a formatted message.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)+))
    };
}
pub(crate) use error;

/// Logs a failure that has no caller to go to, as in `Drop`.
#[inline(never)]
pub(crate) fn log_failure(result: Result<()>) {
    if let Err(error) = result {
        catch_panic(&mut || log::warn!("{error}"));
    }
}

/// Runs the app's code, such as its logger, where a panic must not unwind any further.
#[cold]
#[inline(never)]
pub(crate) fn catch_panic(code: &mut dyn FnMut()) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(code)) {
        // Dropping it could panic again.
        mem::forget(payload);
    }
}
