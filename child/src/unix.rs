//! Process groups and zombies.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::{io, mem, ptr, thread};

/// A process group, which is killed when this is dropped.
#[derive(Debug)]
pub(crate) struct Group(libc::pid_t);

impl Drop for Group {
    fn drop(&mut self) {
        // SAFETY: `killpg` takes no pointer.
        unsafe { libc::killpg(self.0, libc::SIGKILL) };
    }
}

pub(crate) fn spawn_group(command: &mut Command) -> io::Result<(Child, Option<Group>)> {
    let child = command.process_group(0).spawn()?;
    let group = Group(child.id() as libc::pid_t);
    Ok((child, Some(group)))
}

/// Does not collect the child, so that the id of its group stays taken.
pub(crate) fn has_ended(child: &mut Child) -> bool {
    let flags = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
    // SAFETY: a `siginfo_t` may be all zeros, and `waitid` writes only to it.
    unsafe {
        let mut info: libc::siginfo_t = mem::zeroed();
        libc::waitid(libc::P_PID, child.id() as libc::id_t, &mut info, flags) != 0
            || info.si_signo != 0
    }
}

pub(crate) fn collect_later(child: &Child) {
    let id = child.id() as libc::pid_t;
    let collect = move || {
        // SAFETY: the pointer for the status may be null.
        while unsafe { libc::waitpid(id, ptr::null_mut(), 0) } < 0
            && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
        {}
    };
    if let Err(error) = thread::Builder::new()
        .name("dyncl-child".into())
        .spawn(collect)
    {
        log::warn!("a killed child cannot be waited for: {error}");
    }
}
