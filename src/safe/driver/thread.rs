//! Starting threads of ours.

use std::mem;
use std::thread::{Builder, JoinHandle};

use crate::raw;
use crate::safe::error::{Result, error};

pub(crate) fn spawn(name: &str, body: Box<dyn FnOnce() + Send>) -> Result<JoinHandle<()>> {
    // The thread may outlive all objects, after which a host would unload a plug-in.
    raw::stay_loaded();
    let spawned = Builder::new().name(name.to_owned()).spawn(body);
    spawned.map_err(|cause| error!(System, "cannot start the thread {name}: {cause}"))
}

/// Runs `work` on a new thread, and waits for it.
pub(super) fn run_on_new_thread(name: &str, work: &mut (dyn FnMut() + Send)) -> Result<()> {
    // SAFETY: the thread is joined before the borrow ends, and nothing in between can panic.
    let work = unsafe {
        mem::transmute::<&mut (dyn FnMut() + Send), &'static mut (dyn FnMut() + Send)>(work)
    };
    let joined = spawn(name, Box::new(work))?.join();
    joined.map_err(|_| error!(System, "the logger has panicked on the thread {name}"))
}
