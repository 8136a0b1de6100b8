//! Job objects.

use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::{io, ptr};

use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

/// A job, whose processes are killed when this handle is closed.
pub(crate) type Group = OwnedHandle;

pub(crate) fn spawn_group(command: &mut Command) -> io::Result<(Child, Option<Group>)> {
    let child = command.creation_flags(CREATE_NO_WINDOW).spawn()?;
    // A sandbox may forbid jobs. The child itself can be killed without one.
    let job = confine(&child).inspect_err(|error| log::warn!("a child is in no job: {error}"));
    Ok((child, job.ok()))
}

fn confine(child: &Child) -> io::Result<Group> {
    // SAFETY: both arguments are optional, and the result is null or a handle that nothing else owns.
    let job = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null())) };
    let job = OwnedHandle::try_from(job).map_err(|_| io::Error::last_os_error())?;
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    let (class, size) = (
        JobObjectExtendedLimitInformation,
        size_of_val(&limits) as u32,
    );
    // SAFETY: both handles are open, and `limits` is the structure of that class and size.
    let is_confined = unsafe {
        SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size) != 0
            && AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) != 0
    };
    match is_confined {
        true => Ok(job),
        false => Err(io::Error::last_os_error()),
    }
}

pub(crate) fn has_ended(child: &mut Child) -> bool {
    !matches!(child.try_wait(), Ok(None))
}

/// Windows has no zombies: closing the handle is enough.
pub(crate) fn collect_later(_: &Child) {}
