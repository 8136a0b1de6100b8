//! The fast path for a kernel whose data is all at the device already.
//!
//! Such a call often takes only a few microseconds, and the bookkeeping of `moved.rs` and `launch.rs` would
//! add several percent. The trusted code makes the same checks on both paths.

use smallvec::SmallVec;

use super::Argument;
use super::device::AtDevice;
use super::shape::layout;
use crate::error::Result;
use crate::lower::stages::Stage;
use crate::trusted::launch::Argument as Passed;

impl AtDevice<'_> {
    /// Runs all the items in one launch. Returns `false`, and does nothing, if the call needs anything but the
    /// caller's own values and memory.
    pub fn kernel_in_place(&self, arguments: &mut [Argument<'_>]) -> Result<bool> {
        let (prepared, queue) = (&self.items.prepared, &self.on.queue);
        let built = prepared.named(prepared.built(Stage::Items, queue, self.runner.cache()))?;
        if !built.takes_only_arguments {
            return Ok(false);
        }
        let (mut passed, mut words) = (SmallVec::<[_; 8]>::new(), Vec::with_capacity(8));
        for (parameter, argument) in prepared.description.parameters.iter().zip(arguments) {
            let (name, layout) = (
                parameter.name,
                layout(&prepared.description, parameter, argument)?,
            );
            match argument {
                Argument::Index | Argument::Shape(_) => {}
                Argument::Range(_) => return Ok(false),
                Argument::Value(value) => {
                    words.clear();
                    value.add_words(&mut words);
                    for &word in &words {
                        passed.push(Passed::Number(word));
                    }
                }
                Argument::Input(data, _) => match data.resident(queue.context()) {
                    Ok(Some(memory)) => passed.push(Passed::Read(name, memory, layout)),
                    _ => return Ok(false),
                },
                Argument::Output(data, _) => {
                    let is_there = matches!(data.resident(queue.context()), Ok(Some(_)));
                    match data.resident_mut().filter(|_| is_there) {
                        Some(memory) => passed.push(Passed::Write(name, memory, layout)),
                        None => return Ok(false),
                    }
                }
            }
        }
        self.in_series(|series, is_batch| {
            let (stage, extent) = ((prepared, Stage::Items), self.items.extent);
            prepared.named(series.launch(stage, &built.kernel, extent, &mut passed))?;
            match is_batch && !series.faults.is_full() {
                true => Ok(true),
                false => series.settle(queue).map(|()| true),
            }
        })
    }
}
