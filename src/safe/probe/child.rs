//! What runs in the child. It announces each step first, so that a crash can be placed.

use std::ffi::OsStr;
use std::io::Write;
use std::process;

use super::reply::{self, End, Identity, MAX_LISTED, Message, Refusal, Step};
use super::system::{self, ParentChannel};
use super::task::Task;
use super::{DeviceReport, Verdict};
use crate::safe::error::{Result, error};
use crate::{Device, Library, Program, Queue, Selector};

const SOURCE: &str = "kernel void square(global uint *x) {
    size_t i = get_global_id(0);
    x[i] *= x[i];
}";
const WORK_ITEMS: u32 = 64;

/// The exit status of a child that has no probe to talk to.
const NO_PARENT: i32 = 2;

pub(super) fn main(request: &OsStr) -> ! {
    let Some(task) = Task::parse(request) else {
        process::exit(NO_PARENT)
    };
    let Ok(channel) = system::become_child(task.timeout) else {
        process::exit(NO_PARENT)
    };
    let mut parent = Parent(channel);
    parent.tell(Message::Greeting(reply::PROTOCOL));
    let end = match begin(&mut parent) {
        Ok((selector, library)) => examine(&mut parent, task, &selector, library)
            .unwrap_or_else(|error| End::Failed(error.to_string())),
        Err(error) => End::Refused(Refusal::of(error.kind()), error.to_string()),
    };
    parent.tell(Message::End(end));
    process::exit(0)
}

struct Parent(ParentChannel);

impl Parent {
    fn tell(&mut self, message: Message) {
        if self.0.write_all(message.line().as_bytes()).is_err() {
            process::exit(NO_PARENT);
        }
    }

    fn announce(&mut self, step: Step) {
        self.tell(Message::Step(step));
    }
}

fn begin(parent: &mut Parent) -> Result<(Selector, Library)> {
    let selector = Selector::from_env()?;
    let library = Library::load()?;
    if let Some(path) = library.path() {
        parent.tell(Message::Library(path.display().to_string()));
    }
    Ok((selector, library))
}

fn examine(parent: &mut Parent, task: Task, selector: &Selector, library: Library) -> Result<End> {
    parent.announce(Step::Platforms);
    let platforms = within_limit(library.platforms()?, "platforms")?;
    parent.tell(Message::Platforms(
        platforms.iter().map(Identity::of).collect(),
    ));
    let Some(platform) = platforms.get(task.platform) else {
        return Ok(End::Done);
    };

    parent.announce(Step::Devices);
    let devices = within_limit(platform.devices()?, "devices")?;
    let name = |device: &Device| device.gate().name.clone();
    parent.tell(Message::Devices(devices.iter().map(name).collect()));
    let Some(device) = devices.get(task.device) else {
        return Ok(End::Done);
    };

    parent.announce(Step::Queries);
    let position = (task.platform, task.device);
    parent.tell(Message::Facts(Box::new(DeviceReport::of(
        device,
        position,
        Verdict::Works,
    ))));
    if let Some(objection) = selector.objection(device, position) {
        return Ok(End::Skipped(selector.explain(&objection)));
    }
    run_kernel(parent, device)?;
    Ok(End::Done)
}

fn within_limit<T>(list: Vec<T>, what: &str) -> Result<Vec<T>> {
    match list.len() {
        ..=MAX_LISTED => Ok(list),
        count => Err(error!(
            BadAnswer,
            "{count} {what} are over the probe's limit of {MAX_LISTED}"
        )),
    }
}

fn run_kernel(parent: &mut Parent, device: &Device) -> Result<()> {
    parent.announce(Step::Context);
    let queue = Queue::for_device(device)?;
    parent.announce(Step::Build);
    let mut kernel = Program::build(queue.context(), SOURCE)?.kernel("square")?;
    parent.announce(Step::Launch);
    let numbers = Vec::from_iter(0..WORK_ITEMS);
    let mut buffer = queue.upload(&numbers)?;
    // SAFETY: work-item i touches element i, and the buffer holds one element for each.
    unsafe { queue.launch(&mut kernel, numbers.len(), (&mut buffer,))? };
    let squares = queue.download(&buffer)?;
    if !numbers.iter().map(|number| number * number).eq(squares) {
        return Err(error!(BadAnswer, "the kernel gave a wrong result"));
    }
    queue.fill(buffer.slice_mut(1..)?, WORK_ITEMS)?;
    if queue.download(&buffer)?.split_first() != Some((&0, &[WORK_ITEMS; WORK_ITEMS as usize - 1]))
    {
        return Err(error!(BadAnswer, "a fill gave a wrong result"));
    }
    parent.announce(Step::Release);
    Ok(())
}
