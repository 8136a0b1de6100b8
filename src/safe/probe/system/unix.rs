//! The channel between parent and child on Unix: a socket.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

/// How long past the time-out a child waits for its parent to kill it.
const PATIENCE: Duration = Duration::from_secs(5);

pub(super) type ParentChannel = UnixStream;

/// The parent's end.
pub(super) struct ChildChannel(UnixStream);

impl ChildChannel {
    /// Also returns the child's end, for its standard input.
    pub(super) fn new() -> io::Result<(Self, OwnedFd)> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        Ok((Self(ours), theirs.into()))
    }

    /// Never blocks.
    pub(super) fn read_available(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

/// Takes the channel out of the drivers' reach, and ties this process's life to its parent's.
pub(super) fn become_child(timeout: Duration) -> io::Result<ParentChannel> {
    let channel = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    // This fails on anything but a socket, so a child that is started by hand goes no further.
    channel.set_read_timeout(Some(timeout.saturating_add(PATIENCE)))?;
    let null = File::open("/dev/null")?;
    let no_core_files = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: standard input stays an open descriptor, and the limit is only read.
    unsafe {
        libc::dup2(null.as_raw_fd(), libc::STDIN_FILENO);
        libc::setrlimit(libc::RLIMIT_CORE, &no_core_files);
    }

    let mut lifeline = channel.try_clone()?;
    let (started, start) = mpsc::channel::<()>();
    thread::Builder::new().spawn(move || {
        drop(started);
        // The parent never writes, so this ends when it dies. The time-out serves where a fork of
        // the parent keeps the socket open.
        let _ = lifeline.read_exact(&mut [0]);
        // SAFETY: `kill` takes no pointer. The group is the one that the parent made.
        unsafe { libc::kill(0, libc::SIGKILL) };
    })?;
    // A thread that is starting may need the dynamic linker's lock, which a driver that hangs in
    // its initialiser would hold.
    let _ = start.recv();
    Ok(channel)
}
