//! Cases, and the ways in which they end.

use std::panic::{AssertUnwindSafe, Location, catch_unwind};
use std::{env, fmt};

/// What a case returns. `?` works on any error that can be displayed.
pub type Outcome = Result<(), Failure>;

/// Why a case did not pass.
#[derive(Clone)]
pub enum Failure {
    /// It went wrong.
    Failed(String),
    /// It does not apply here, and is shown as ignored.
    Skipped(String),
}

impl<E: fmt::Display> From<E> for Failure {
    #[track_caller]
    fn from(error: E) -> Self {
        Self::Failed(format!("{}: {error}", Location::caller()))
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed(message) => f.write_str(message),
            Self::Skipped(reason) => write!(f, "skipped: {reason}"),
        }
    }
}

/// Shows the case as ignored: `return skip("no images");`.
pub fn skip(reason: impl ToString) -> Outcome {
    Err(Failure::Skipped(reason.to_string()))
}

/// Something that `scripts/test` installs is absent: a skip, or under `DYNCL_TEST_REQUIRE=1` a
/// failure.
pub fn missing(what: impl ToString) -> Failure {
    if env::var_os("DYNCL_TEST_REQUIRE").is_some_and(|value| value == "1") {
        Failure::Failed(what.to_string())
    } else {
        Failure::Skipped(what.to_string())
    }
}

/// One test function, as listed by [`cases!`](crate::cases).
#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// The function's path, starting with its crate.
    pub path: &'static str,
    /// The function.
    pub body: fn() -> Outcome,
    /// The version caps under which it is repeated.
    pub caps: &'static [&'static str],
}

impl Case {
    pub(crate) fn name(&self) -> &'static str {
        self.path
            .split_once("::")
            .map_or(self.path, |(_, rest)| rest)
    }
}

/// Defines `CASES`, the list of this module's cases, for [`main`](crate::main).
///
/// A case runs once on each driver. If what it tests depends on OpenCL's version, write `NAME @ 1.1` or
/// `NAME @ 1.1 @ 1.2`, and it is repeated with the driver held at those.
#[macro_export]
macro_rules! cases {
    ($($(#[$attribute:meta])* $case:ident $(@ $cap:literal)*),* $(,)?) => {
        pub(crate) const CASES: &[$crate::Case] = &[$($(#[$attribute])* $crate::Case {
            path: concat!(module_path!(), "::", stringify!($case)),
            body: $case,
            caps: &[$(stringify!($cap)),*],
        }),*];
    };
}

/// Turns a panic into a failure; the panic hook has printed its message.
pub(crate) fn contain(body: impl FnOnce() -> Outcome) -> Outcome {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|_| Err(Failure::Failed("panicked".into())))
}
