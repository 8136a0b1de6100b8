//! The commands of queues on one time line.

mod chrome;

use std::fmt;
use std::ops::Range;
use std::time::Instant;

use crate::safe::command::{Recorded, Recorder};
use crate::safe::error::{Result, error};
use crate::safe::{Device, Event, Queue};

/// The commands that queues have run, for [Perfetto](https://ui.perfetto.dev) or `chrome://tracing`.
///
/// ```
/// use dyncl::{Queue, Trace};
///
/// let queue = Queue::builder(Queue::auto()?.context()).trace(100_000).build()?;
/// queue.download(&queue.zeros::<f32>(1024)?)?;
/// let trace = Trace::take([&queue])?;
/// assert!(!trace.is_empty());
///
/// let folder = tempfile::tempdir()?;
/// trace.write(std::fs::File::create(folder.path().join("trace.json"))?)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Times are the devices' own. Each device's clock is aligned with the host's using the times at
/// which commands were enqueued, so two devices line up only to within the duration of an enqueue
/// call. Where a driver reports no times, a command is shown at the moment of its call.
pub struct Trace {
    tracks: Vec<Track>,
}

/// The commands of one queue.
struct Track {
    device: Device,
    spans: Vec<TracedCommand>,
    dropped: u64,
}

/// One command. Times are nanoseconds from when the trace's first command was enqueued.
struct TracedCommand {
    name: String,
    /// When the host enqueued it.
    called: i128,
    /// A command that failed has none, nor has one on a driver without a clock.
    times: Result<Times>,
}

struct Times {
    queued: i128,
    ran: Range<i128>,
}

impl Trace {
    /// Waits for the commands that `queues` have recorded, and moves the records into a trace, so
    /// that the queues can record more. The queues may be of any contexts and platforms.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if a queue was not built with
    /// [`trace`](crate::QueueBuilder::trace); then nothing is taken. A command that failed is no
    /// error: the trace shows it, with the reason.
    pub fn take<'q>(queues: impl IntoIterator<Item = &'q Queue>) -> Result<Self> {
        let queues = Vec::from_iter(queues);
        let recorders: Option<Vec<_>> = queues
            .iter()
            .map(|queue| queue.sink().recorder.as_ref())
            .collect();
        let recorders = recorders.ok_or_else(|| {
            error!(
                InvalidInput,
                "the queue records no commands; build it with `trace`"
            )
        })?;
        let recordings: Vec<_> = recorders
            .into_iter()
            .map(Recorder::take)
            .collect::<Result<_>>()?;
        let commands = recordings.iter().flat_map(|recording| &recording.commands);
        let origin = commands.map(|command| command.called).min();
        let origin = origin.unwrap_or_else(Instant::now);

        let mut tracks = Vec::new();
        for (queue, recording) in queues.iter().zip(recordings) {
            let commands = recording.commands.into_iter();
            tracks.push(Track {
                device: queue.device().clone(),
                spans: commands
                    .map(|command| TracedCommand::of(command, origin))
                    .collect(),
                dropped: recording.dropped,
            });
        }
        align_clocks(&mut tracks);
        Ok(Self { tracks })
    }

    /// The number of commands.
    pub fn len(&self) -> usize {
        self.tracks.iter().map(|track| track.spans.len()).sum()
    }

    /// Whether there are no commands.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many further commands ran unrecorded, because their queue had reached its limit.
    pub fn dropped(&self) -> u64 {
        self.tracks.iter().map(|track| track.dropped).sum()
    }
}

impl TracedCommand {
    /// The times are still those of the device's clock.
    fn of(command: Recorded, origin: Instant) -> Self {
        Self {
            name: command.name,
            called: (command.called - origin).as_nanos() as i128,
            times: Times::of(&command.event),
        }
    }
}

impl Times {
    fn of(event: &Event) -> Result<Self> {
        let profile = event.profile()?;
        let times = [profile.queued()?, profile.started()?, profile.ended()?];
        let [queued, started, ended] = times.map(|time| time.as_nanos() as i128);
        Ok(Self {
            queued: queued.min(started),
            ran: started..ended.max(started),
        })
    }
}

/// Shifts each device's times by the least that puts no command's queueing before its call.
fn align_clocks(tracks: &mut [Track]) {
    let shift_of = |device: &Device| {
        let on_device = tracks.iter().filter(|track| track.device == *device);
        let spans = on_device.flat_map(|track| &track.spans);
        let shifts = spans.filter_map(|span| Some(span.called - span.times.as_ref().ok()?.queued));
        shifts.max().unwrap_or(0)
    };
    let shifts = Vec::from_iter(tracks.iter().map(|track| shift_of(&track.device)));
    for (track, shift) in tracks.iter_mut().zip(shifts) {
        for times in track.spans.iter_mut().flat_map(|span| &mut span.times) {
            times.queued += shift;
            times.ran = times.ran.start + shift..times.ran.end + shift;
        }
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trace")
            .field("queues", &self.tracks.len())
            .field("len", &self.len())
            .field("dropped", &self.dropped())
            .finish()
    }
}
