//! The environment, where it can be trusted.

use std::ffi::OsString;

/// A variable's value, unless it is unset or empty, or the process has privileges that whoever set the
/// variable may lack.
#[inline(never)]
pub(crate) fn var(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty() && !is_privileged())
}

/// The kernel's flag covers set-uid, set-gid and file capabilities, even after the ids are changed back.
#[cfg(target_os = "linux")]
pub(crate) fn is_privileged() -> bool {
    // SAFETY: `getauxval` takes any key.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

#[cfg(all(unix, not(target_os = "linux")))]
pub(crate) fn is_privileged() -> bool {
    #[cfg(any(
        target_vendor = "apple",
        target_os = "freebsd",
        target_os = "dragonfly",
        target_os = "netbsd",
        target_os = "openbsd"
    ))]
    {
        unsafe extern "C" {
            safe fn issetugid() -> libc::c_int;
        }
        if issetugid() != 0 {
            return true;
        }
    }
    // SAFETY: these calls have no preconditions.
    unsafe { libc::getuid() != libc::geteuid() || libc::getgid() != libc::getegid() }
}

#[cfg(not(unix))]
pub(crate) fn is_privileged() -> bool {
    false
}
