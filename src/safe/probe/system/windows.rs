//! The channel between parent and child on Windows: a pipe.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::ptr::null_mut;
use std::time::Duration;

use windows_sys::Win32::System::Diagnostics::Debug::{
    SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode,
};
use windows_sys::Win32::System::Pipes::PeekNamedPipe;

pub(super) type ParentChannel = File;

/// The parent's end.
pub(super) struct ChildChannel(PipeReader);

impl ChildChannel {
    /// Also returns the child's end, for its standard input.
    pub(super) fn new() -> io::Result<(Self, PipeWriter)> {
        io::pipe().map(|(ours, theirs)| (Self(ours), theirs))
    }

    /// Never blocks.
    pub(super) fn read_available(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (pipe, mut available) = (self.0.as_raw_handle(), 0);
        // SAFETY: the pipe is open, and the one pointer that is not null can be written.
        let succeeded =
            unsafe { PeekNamedPipe(pipe, null_mut(), 0, null_mut(), &mut available, null_mut()) };
        match (succeeded, available) {
            (0, _) => Err(io::Error::last_os_error()),
            (_, 0) => Ok(0),
            _ => self.0.read(buffer),
        }
    }
}

/// Takes the channel, and makes a crash end this process instead of opening a dialog.
pub(super) fn become_child(_timeout: Duration) -> io::Result<ParentChannel> {
    // SAFETY: it takes no pointer.
    unsafe { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX) };
    Ok(io::stdin().as_handle().try_clone_to_owned()?.into())
}
