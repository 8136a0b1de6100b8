//! One driver's state, and the lock around it.

use crate::api::{device, kernel::Launch, svm::Allocation};
use crate::handle::Handle;
use crate::object::{Body, Object, Place};
use crate::script::{Device, Platform, Script};
use crate::table::Function;
use crate::{Result, dispatch};
use dyncl::raw::cl_int;
use std::collections::{BTreeMap, VecDeque};
use std::fmt::Display;
use std::ops::{Deref, DerefMut};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{mem, ptr::null_mut, thread};

/// How many calls the log keeps.
pub(crate) const LOG_LENGTH: usize = 1 << 14;

/// How long a wait may take before it counts as a deadlock.
pub(crate) const PATIENCE: Duration = Duration::from_secs(30);

/// Instances are never freed, since handles may outlive their test.
pub(crate) static INSTANCES: Mutex<Vec<&'static Instance>> = Mutex::new(Vec::new());

pub(crate) struct Instance {
    state: Mutex<State>,
    changed: Condvar,
}

// SAFETY: the pointers in the state are handles, memory that it owns, and memory and callback data
// that OpenCL lets a driver use from any thread. All are reached under the lock.
unsafe impl Sync for Instance {}

/// A call into the application, to be made without the lock.
pub(crate) struct Callback(Box<dyn FnOnce()>);

// SAFETY: OpenCL requires callbacks and their data to be usable from any thread.
unsafe impl Send for Callback {}

impl Callback {
    pub fn new(call: impl FnOnce() + 'static) -> Self {
        Self(Box::new(call))
    }

    pub fn run(self) {
        (self.0)();
    }

    pub fn run_on_driver_thread(self) -> thread::JoinHandle<()> {
        thread::Builder::new()
            .name("fake-driver".into())
            .spawn(|| self.run())
            .expect("a thread")
    }
}

pub(crate) struct Installed {
    pub handle: Handle,
    pub devices: Vec<Handle>,
    pub dispatch: &'static [Handle],
    /// Indexed by [`Function`].
    pub implements: Vec<bool>,
}

#[derive(Default)]
pub(crate) struct State {
    pub script: Script,
    pub platforms: Vec<Installed>,
    pub objects: BTreeMap<Handle, Object>,
    pub retired: VecDeque<Handle>,
    pub svm: BTreeMap<Handle, Allocation>,
    /// Bytes in use.
    pub allocated: BTreeMap<Place, u64>,
    /// The queues that have pending commands.
    pub busy: Vec<Handle>,
    /// The serial numbers of the last command, and of the last that the test released.
    pub serial: u64,
    pub released: u64,
    pub due: Vec<Callback>,
    pub waiters: usize,
    pub torn_down: bool,
    /// Indexed by [`Function`].
    pub counts: Vec<usize>,
    pub log: VecDeque<(Function, cl_int)>,
    pub violations: Vec<String>,
    pub last_launch: Launch,
    pub last_build_options: Option<String>,
    pub events_made: usize,
}

impl Instance {
    pub fn start(script: Script) -> &'static Self {
        let state = State {
            counts: vec![0; Function::ALL.len()],
            log: VecDeque::with_capacity(LOG_LENGTH),
            ..State::default()
        };
        let instance = &*Box::leak(Box::new(Self {
            state: state.into(),
            changed: Condvar::new(),
        }));
        INSTANCES
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(instance);

        let mut driver = instance.lock();
        for (index, platform) in script.platforms.iter().enumerate() {
            driver.platforms.push(Installed {
                handle: null_mut(),
                devices: Vec::new(),
                dispatch: dispatch::table(platform).leak(),
                implements: Vec::new(),
            });
            let place = |device| Place {
                platform: index,
                device,
            };
            driver.platforms[index].handle = driver.insert(Body::Platform, place(None), &[]);
            for (number, device) in platform.devices.iter().enumerate() {
                let body = Body::Device(device::Device::root(device.compute_units));
                let handle = driver.insert(body, place(Some(number)), &[]);
                driver.platforms[index].devices.push(handle);
            }
        }
        driver.script = script;
        driver.follow_script();
        instance
    }

    pub fn lock(&'static self) -> Driver {
        Driver {
            instance: self,
            guard: Some(self.guard()),
            function: None,
            command_fault: None,
        }
    }

    fn guard(&'static self) -> MutexGuard<'static, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The locked state, for the length of one call. Callbacks that fell due run when it is dropped.
pub(crate) struct Driver {
    pub instance: &'static Instance,
    guard: Option<MutexGuard<'static, State>>,
    pub function: Option<Function>,
    /// What is to go wrong with this call's command.
    pub command_fault: Option<crate::Effect>,
}

impl Driver {
    /// Brings what is derived from the script up to date.
    pub fn follow_script(&mut self) {
        let state = &mut **self;
        for (installed, platform) in state.platforms.iter_mut().zip(&state.script.platforms) {
            installed.implements = Function::ALL
                .iter()
                .map(|&f| platform.implements(f))
                .collect();
        }
        #[cfg(target_os = "linux")]
        if state.script.tears_down_at_exit {
            crate::library::tear_down_at_exit();
        }
        self.advance();
    }

    /// Records something that a correct caller never does, and fails with `code`.
    pub fn violation<T>(&mut self, code: cl_int, what: impl Display) -> Result<T> {
        let text = format!(
            "{}: {what}",
            self.function.map_or("the driver", Function::name)
        );
        #[cfg(target_os = "linux")]
        crate::library::record(crate::library::VIOLATIONS, &text);
        self.violations.push(text);
        Err(code)
    }

    pub fn require(&mut self, condition: bool, code: cl_int, otherwise: &str) -> Result {
        if condition {
            Ok(())
        } else {
            self.violation(code, otherwise)
        }
    }

    /// Runs due callbacks and then `action`, without the lock.
    pub fn unlocked(&mut self, action: impl FnOnce()) {
        self.unlock();
        action();
        self.guard = Some(self.instance.guard());
    }

    fn unlock(&mut self) {
        if self.waiters > 0 {
            self.instance.changed.notify_all();
        }
        let due = mem::take(&mut self.due);
        self.guard = None;
        due.into_iter().for_each(Callback::run);
    }

    /// Blocks until `done`, and tells whether that came in time.
    pub fn block_until(&mut self, done: impl Fn(&Self) -> bool) -> bool {
        let mut deadline = None;
        while !done(self) {
            if !self.due.is_empty() {
                self.unlocked(|| ());
                continue;
            }
            let deadline = *deadline.get_or_insert_with(|| {
                // This call may already have done what another thread waits for.
                self.instance.changed.notify_all();
                Instant::now() + PATIENCE
            });
            let Some(left) = deadline.checked_duration_since(Instant::now()) else {
                return false;
            };
            self.waiters += 1;
            let guard = self.guard.take().expect("locked");
            let woken = self.instance.changed.wait_timeout(guard, left);
            self.guard = Some(woken.unwrap_or_else(PoisonError::into_inner).0);
            self.waiters -= 1;
        }
        true
    }

    pub fn platform_script(&self, place: Place) -> &Platform {
        &self.script.platforms[place.platform]
    }

    /// The script of the device that an object other than a platform belongs to.
    pub fn device_script(&self, object: Handle) -> &Device {
        let place = self.object(object).place;
        &self.platform_script(place).devices[place.device.expect("not a platform")]
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.unlock();
    }
}

impl Deref for Driver {
    type Target = State;

    fn deref(&self) -> &State {
        self.guard.as_ref().expect("locked")
    }
}

impl DerefMut for Driver {
    fn deref_mut(&mut self) -> &mut State {
        self.guard.as_mut().expect("locked")
    }
}
