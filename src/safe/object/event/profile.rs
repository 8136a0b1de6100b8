//! The times of a command.

use std::ffi::c_void;
use std::time::Duration;

use super::Event;
use crate::raw::{CL_PROFILING_COMMAND_COMPLETE, CL_PROFILING_COMMAND_QUEUED};
use crate::safe::driver::{Gate, Quirk, call};
use crate::safe::error::{Result, error};
use crate::safe::info::{Fixed, InfoValue, Queryable, info_funcs, info_walk};
use crate::safe::object::QueueProperties;

/// The times of a command that has ended, by its device's clock.
///
/// They exist only for a queue that was built with
/// [`profiling`](crate::QueueBuilder::profiling). A kernel's first launch may include compiling it.
///
/// ```
/// use dyncl::{ErrorKind, Queue};
///
/// let queue = Queue::builder(Queue::auto()?.context()).profiling(true).build()?;
/// let mut buffer = queue.zeros::<f32>(1 << 20)?;
/// let event = queue.enqueue().fill(&mut buffer, 1.0)?;
/// match event.profile() {
///     Ok(profile) => {
///         println!("the fill took {:?}", profile.duration()?);
///         assert!(profile.started()? <= profile.ended()?);
///     }
///     Err(error) => assert_eq!(error.kind(), ErrorKind::Unsupported),
/// }
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias = "clGetEventProfilingInfo")]
pub struct Profile(Event);

impl Event {
    /// Waits for the command, and returns its profiling times.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if the queue was built without profiling.
    /// [`Unsupported`](crate::ErrorKind::Unsupported) on rusticl 22, which reports times that it
    /// did not measure.
    pub fn profile(&self) -> Result<Profile> {
        if self
            .queue()
            .is_some_and(|queue| !queue.properties.contains(QueueProperties::PROFILING))
        {
            return Err(error!(
                InvalidInput,
                "the queue keeps no times; build it with `profiling(true)`"
            ));
        }
        self.wait()?;
        if self.context().has(Quirk::InventsTimes) {
            let name = &self.context().gate().name;
            return Err(error!(
                Unsupported,
                "{name:?} does not measure its commands; time them on the host"
            ));
        }
        Ok(Profile(self.clone()))
    }
}

impl Profile {
    /// How long the command ran.
    #[inline]
    pub fn duration(&self) -> Result<Duration> {
        Ok(self.ended()?.saturating_sub(self.started()?))
    }
}

impl Fixed for Duration {
    type Raw = u64;

    fn from_raw(nanoseconds: u64) -> Self {
        Self::from_nanos(nanoseconds)
    }

    #[inline]
    fn into_value(self) -> InfoValue {
        InfoValue::Unsigned(self.as_nanos() as u64)
    }
}

impl Queryable for Profile {
    fn gate(&self) -> &Gate {
        self.0.context().gate()
    }

    #[inline]
    unsafe fn query(
        &self,
        param: u32,
        size: usize,
        value: *mut c_void,
        size_ret: *mut usize,
    ) -> Result<()> {
        let event = self.0.handle().0;
        // SAFETY: the event is alive, and the caller vouches for the rest.
        unsafe {
            call!(
                self.gate(),
                clGetEventProfilingInfo(event, param, size, value, size_ret)
            )?
        };
        let is_time =
            (CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE).contains(&param);
        let in_ticks = match self.0.queue() {
            Some(queue) => queue.device.has(Quirk::ProfilesInTicks),
            None => self.0.context().has(Quirk::ProfilesInTicks),
        };
        if in_ticks && is_time && size >= size_of::<u64>() && !value.is_null() {
            let time = value.cast::<u64>();
            // SAFETY: the storage has room for it, and the driver has written it.
            unsafe { time.write_unaligned(nanoseconds(time.read_unaligned())) };
        }
        Ok(())
    }
}

/// Converts the ticks of a 24 MHz clock.
fn nanoseconds(ticks: u64) -> u64 {
    (u128::from(ticks) * 125 / 3).try_into().unwrap_or(u64::MAX)
}

info_walk!(Profile: QUERIES);
info_funcs! {
    impl Profile as QUERIES;

    /// When the host enqueued the command.
    pub fn queued -> Duration = CL_PROFILING_COMMAND_QUEUED;
    /// When it was sent to the device.
    pub fn submitted -> Duration = CL_PROFILING_COMMAND_SUBMIT;
    /// When it began to run.
    pub fn started -> Duration = CL_PROFILING_COMMAND_START;
    /// When it ended.
    pub fn ended -> Duration = CL_PROFILING_COMMAND_END;
    /// When it and the kernels that it enqueued had all ended.
    pub fn completed -> Duration = CL_PROFILING_COMMAND_COMPLETE, since 2.0;
}
