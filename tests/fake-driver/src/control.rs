//! A driver in the test's own process.

use crate::api::{kernel::Launch, platform};
use crate::call::LAST_USED;
use crate::handle::Handle;
use crate::instance::{Instance, PATIENCE};
use crate::script::{Effect, Fault, Script};
use crate::{object::Kind, table::Function};
use dyncl::raw::{cl_int, cl_uint, clGetPlatformIDs_fn};
use std::collections::{BTreeMap, VecDeque};
use std::ffi::{CStr, c_void};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};
use std::{fmt, ptr::null_mut, thread};

/// `clGetPlatformIDs` takes no handle that could name an instance, so each live [`Fake`] has a copy
/// of that function to itself.
const SEATS: usize = 256;
static SEATED: Mutex<[Option<&Instance>; SEATS]> = Mutex::new([None; SEATS]);
static FREE_SEATS: LazyLock<Mutex<VecDeque<usize>>> =
    LazyLock::new(|| Mutex::new((0..SEATS).collect()));

unsafe extern "system" fn list_platforms<const ROW: usize, const COLUMN: usize>(
    room: cl_uint,
    out: *mut Handle,
    count: *mut cl_uint,
) -> cl_int {
    LAST_USED.set(SEATED.lock().unwrap()[ROW * 16 + COLUMN]);
    platform::list_default(room, out, count)
}

macro_rules! square {
    ($($n:literal)*) => { square!(@rows [$($n)*] $($n)*) };
    (@rows $all:tt $($row:literal)*) => { [$(square!(@row $row $all)),*] };
    (@row $row:literal [$($column:literal)*]) => { [$(list_platforms::<$row, $column>),*] };
}

static LIST_PLATFORMS: [[clGetPlatformIDs_fn; 16]; 16] =
    square!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);

/// One entry of the call log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    /// The function's C name.
    pub function: &'static str,
    /// The code that it gave.
    pub code: cl_int,
}

/// A driver of its own for one test. Keep it for as long as platforms may be listed; objects stay
/// usable after it is dropped.
///
/// Methods that take a function's name panic if there is no such function.
pub struct Fake {
    instance: &'static Instance,
    seat: usize,
}

impl Fake {
    /// Starts a driver. At most 256 can be alive at once.
    pub fn new(script: Script) -> Self {
        let seat = FREE_SEATS
            .lock()
            .unwrap()
            .pop_front()
            .expect("too many live fakes");
        let instance = Instance::start(script);
        SEATED.lock().unwrap()[seat] = Some(instance);
        LAST_USED.set(Some(instance));
        Self { instance, seat }
    }

    /// Gives the address of each function that the script exports, and NULL for any other name.
    pub fn resolver(&self) -> impl Fn(&CStr) -> *mut c_void + Copy + Send + Sync + use<> {
        let Self { instance, seat } = *self;
        move |name| {
            let name = name.to_string_lossy();
            match Function::named(&name) {
                _ if instance
                    .lock()
                    .script
                    .missing_exports
                    .iter()
                    .any(|n| *n == name) =>
                {
                    null_mut()
                }
                Some(Function::clGetPlatformIDs) => LIST_PLATFORMS[seat / 16][seat % 16] as Handle,
                Some(function) if function.extension().is_none() => function.address(),
                _ => null_mut(),
            }
        }
    }

    /// Changes the script of the running driver. The number of platforms and devices must stay.
    pub fn change(&self, change: impl FnOnce(&mut Script)) {
        let mut driver = self.instance.lock();
        change(&mut driver.script);
        driver.follow_script();
    }

    /// Adds a fault.
    pub fn inject(&self, fault: Fault) {
        self.change(|script| script.faults.push(fault));
    }

    /// Fails one call, whatever its function: 0 is the next.
    pub fn fail_nth_call(&self, n: usize, code: cl_int) {
        let effect = Effect::Fail(code);
        self.inject(Fault {
            function: None,
            device: None,
            after: n,
            repeats: false,
            effect,
        });
    }

    /// Fails the next call of a function.
    pub fn fail_next(&self, function: &str, code: cl_int) {
        self.inject(Fault::once(function, Effect::Fail(code)));
    }

    /// Fails every call of a function.
    pub fn fail_always(&self, function: &str, code: cl_int) {
        self.inject(Fault::always(function, Effect::Fail(code)));
    }

    /// Accepts the next call of an enqueueing function, and fails its command when it is to run.
    pub fn fail_next_command(&self, function: &str, status: cl_int) {
        self.inject(Fault::once(function, Effect::FailCommand(status)));
    }

    /// Removes all faults, and tells how many there were; a single one goes when it strikes.
    pub fn clear_faults(&self) -> usize {
        self.instance.lock().script.faults.drain(..).count()
    }

    /// Lets all commands enqueued so far run, under [`OnRelease`](crate::Execution::OnRelease).
    pub fn release_commands(&self) {
        let mut driver = self.instance.lock();
        driver.released = driver.serial;
        driver.advance();
    }

    /// Lets the oldest held command run.
    pub fn release_next_command(&self) {
        let mut driver = self.instance.lock();
        let serials = driver.pending().map(|command| command.serial);
        let oldest = serials.filter(|&serial| serial > driver.released).min();
        driver.released = oldest.expect("no command is held");
        driver.advance();
    }

    /// How many commands have not run yet.
    pub fn pending_commands(&self) -> usize {
        self.instance.lock().pending().count()
    }

    /// Returns once another thread is blocked in the driver; panics if none is within 30 seconds.
    pub fn wait_until_blocked(&self) {
        let start = Instant::now();
        while self.instance.lock().waiters == 0 {
            assert!(
                start.elapsed() < PATIENCE,
                "no thread blocked in the driver"
            );
            thread::sleep(Duration::from_millis(1));
        }
    }

    /// Calls every context's error callback on a driver thread, and tells how many there were.
    pub fn report_context_error(&self, message: &CStr) -> usize {
        let callbacks = self.instance.lock().error_callbacks(message);
        let count = callbacks.len();
        for callback in callbacks {
            callback
                .run_on_driver_thread()
                .join()
                .expect("callbacks cannot unwind");
        }
        count
    }

    /// How often a function was called.
    #[track_caller]
    pub fn calls(&self, function: &str) -> usize {
        let function = Function::expect(function);
        self.instance.lock().counts[function as usize]
    }

    /// How many calls there were in all.
    pub fn total_calls(&self) -> usize {
        self.instance.lock().counts.iter().sum()
    }

    /// The last 16,384 calls, in the order in which they returned.
    pub fn log(&self) -> Vec<Call> {
        let driver = self.instance.lock();
        driver
            .log
            .iter()
            .map(|&(function, code)| Call {
                function: function.name(),
                code,
            })
            .collect()
    }

    /// Empties the log, and sets the counts of calls and of made events to zero.
    pub fn reset_calls(&self) {
        let mut driver = self.instance.lock();
        driver.log.clear();
        driver.counts.fill(0);
        driver.events_made = 0;
    }

    /// How many events were made, alive or not.
    pub fn events_made(&self) -> usize {
        self.instance.lock().events_made
    }

    /// The last launch, unless its arguments were refused.
    pub fn last_launch(&self) -> Option<Launch> {
        Some(self.instance.lock().last_launch.clone()).filter(|launch| !launch.kernel.is_empty())
    }

    /// The options of the last build, compilation or link.
    pub fn last_build_options(&self) -> Option<String> {
        self.instance.lock().last_build_options.clone()
    }

    /// How many objects of each kind the application has not released. Empty if none.
    pub fn live_objects(&self) -> BTreeMap<Kind, usize> {
        let driver = self.instance.lock();
        let owned = driver
            .objects
            .values()
            .filter(|o| o.is_counted() && o.references > 0);
        let mut counts = BTreeMap::new();
        for kind in owned
            .map(|o| o.body.kind())
            .chain(driver.svm.keys().map(|_| Kind::Svm))
        {
            *counts.entry(kind).or_default() += 1;
        }
        counts
    }

    /// How many objects of one kind the application has not released.
    pub fn live(&self, kind: Kind) -> usize {
        self.live_objects().get(&kind).copied().unwrap_or(0)
    }

    /// The bytes of device memory in use.
    pub fn allocated_bytes(&self) -> u64 {
        self.instance.lock().allocated.values().sum()
    }

    /// What the application did that a real driver need not survive: a bad, released or NULL
    /// handle, a call that the platform or device lacks, objects of two contexts in one call, a
    /// range out of bounds, a damaged binary, freeing memory that is in use, or a deadlock.
    pub fn violations(&self) -> Vec<String> {
        self.instance.lock().violations.clone()
    }

    /// Panics if there was a violation, or if an object stays alive.
    #[track_caller]
    pub fn assert_clean(&self) {
        // dyncl's own threads release the event of a callback or of a dropped transfer a moment later.
        let deadline = Instant::now() + PATIENCE;
        while !self.live_objects().is_empty() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
        assert_eq!(self.violations(), [""; 0], "the driver was misused");
        assert_eq!(
            self.live_objects(),
            BTreeMap::new(),
            "objects are still alive"
        );
    }
}

impl Default for Fake {
    fn default() -> Self {
        Self::new(Script::default())
    }
}

impl Drop for Fake {
    fn drop(&mut self) {
        FREE_SEATS.lock().unwrap().push_back(self.seat);
    }
}

impl fmt::Debug for Fake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fake")
            .field("live_objects", &self.live_objects())
            .field("violations", &self.violations())
            .finish_non_exhaustive()
    }
}
