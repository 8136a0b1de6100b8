//! Making buffers and sub-buffers on first use, and lending them with any type of element.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::{Deref, DerefMut};
use std::rc::Rc;
use std::sync::{Mutex, MutexGuard, PoisonError};

use dyncl::{Buffer, Pod, Queue};

use super::Memory;
use super::view::{Allocation, Sharing, View};
use crate::command::Outcome;
use crate::host::compare;

type Slot = Rc<Cell<Option<Buffer<u8>>>>;

pub(super) type Buffers = BTreeMap<View, Slot>;

/// A buffer that goes back to its slot when dropped, since `cast` takes it by value.
pub struct Lent<T: Pod> {
    buffer: Option<Buffer<T>>,
    slot: Slot,
}

impl Memory<'_> {
    pub fn buffer<T: Pod>(&mut self, queue: &Queue, view: View) -> Outcome<Lent<T>> {
        let slot = self.slot(queue, view)?;
        let bytes = slot.take().expect("a command borrows a view once");
        Ok(Lent {
            buffer: Some(bytes.cast()?),
            slot,
        })
    }

    /// Two different views. One may be the other's parent.
    pub fn buffers<T: Pod>(&mut self, queue: &Queue, views: [View; 2]) -> Outcome<[Lent<T>; 2]> {
        self.slot(queue, views[1])?;
        Ok([self.buffer(queue, views[0])?, self.buffer(queue, views[1])?])
    }

    /// Drops a sub-buffer, which is made again when next used.
    pub fn drop_view(&mut self, view: View) {
        self.buffers.remove(&view);
    }

    /// Drops a private buffer and all that is made over it.
    pub fn drop_buffer(&mut self, allocation: Allocation) {
        self.buffers.retain(|view, _| view.of != allocation);
        self.drop_images_in(allocation.name);
    }

    /// Puts `buffer`, which holds `contents`, in the place of a private one.
    pub fn replace_buffer(
        &mut self,
        allocation: Allocation,
        buffer: Buffer<u8>,
        contents: Vec<u8>,
    ) {
        self.drop_buffer(allocation);
        self.buffers
            .insert(allocation.whole(), Rc::new(Cell::new(Some(buffer))));
        self.expected.set(allocation.name, contents);
    }

    pub fn compare_buffer(&mut self, queue: &Queue, allocation: Allocation) -> Outcome {
        let whole = allocation.whole();
        let found = queue.download(&*self.buffer::<u8>(queue, whole)?)?;
        compare(&whole, &found, self.expected.whole(allocation.name))
    }

    pub(super) fn finish_buffers(&mut self, queue: &Queue) -> Outcome {
        let wholes = self.buffers.keys().filter(|view| view.start.is_none());
        for allocation in wholes.map(|view| view.of).collect::<Vec<_>>() {
            self.compare_buffer(queue, allocation)?;
            if let Some(parent) = self.shared.buffers.lock().get_mut(&allocation) {
                parent.expected[share_of(allocation, self.thread)]
                    .copy_from_slice(self.expected.whole(allocation.name));
            }
        }
        Ok(())
    }

    fn slot(&mut self, queue: &Queue, view: View) -> Outcome<Slot> {
        if let Some(slot) = self.buffers.get(&view) {
            return Ok(slot.clone());
        }
        let buffer = if let Some(start) = view.start {
            self.buffer::<u8>(queue, view.of.whole())?
                .sub_buffer(start..start + view.size)?
        } else {
            let (buffer, contents) = if view.of.sharing == Sharing::Private {
                let contents = view.of.name.first_contents(self.thread).bytes(view.size);
                (queue.upload(&contents)?, contents)
            } else {
                self.shared.buffers.share(queue, view.of, self.thread)?
            };
            self.expected.set(view.of.name, contents);
            buffer
        };
        Ok(self
            .buffers
            .entry(view)
            .or_insert(Rc::new(Cell::new(Some(buffer))))
            .clone())
    }
}

/// The buffers of which each thread has a sub-buffer.
pub(super) struct Parents {
    threads: usize,
    made: Mutex<BTreeMap<Allocation, Parent>>,
}

struct Parent {
    buffer: Buffer<u8>,
    expected: Vec<u8>,
}

impl Parents {
    pub fn new(threads: usize) -> Self {
        Self {
            threads,
            made: Mutex::default(),
        }
    }

    pub fn compare(&self, queue: &Queue) -> Outcome {
        self.lock().iter().try_for_each(|(allocation, parent)| {
            let what = ("the parent of", allocation.whole());
            compare(&what, &queue.download(&parent.buffer)?, &parent.expected)
        })
    }

    fn share(
        &self,
        queue: &Queue,
        of: Allocation,
        thread: usize,
    ) -> Outcome<(Buffer<u8>, Vec<u8>)> {
        let mut made = self.lock();
        let parent = match made.entry(of) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                // One share more than is used, to catch writes past the last.
                let size = share_of(of, self.threads).end;
                let expected = of.name.first_contents(0).bytes(size);
                entry.insert(Parent {
                    buffer: queue.upload(&expected)?,
                    expected,
                })
            }
        };
        let share = share_of(of, thread);
        Ok((
            parent.buffer.sub_buffer(share.clone())?,
            parent.expected[share].to_vec(),
        ))
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<Allocation, Parent>> {
        self.made.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn share_of(allocation: Allocation, thread: usize) -> std::ops::Range<usize> {
    let index = if allocation.sharing == Sharing::Divided {
        thread
    } else {
        0
    };
    index * allocation.size..(index + 1) * allocation.size
}

impl<T: Pod> Deref for Lent<T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        self.buffer.as_ref().expect("only the drop takes it")
    }
}

impl<T: Pod> DerefMut for Lent<T> {
    fn deref_mut(&mut self) -> &mut Buffer<T> {
        self.buffer.as_mut().expect("only the drop takes it")
    }
}

impl<T: Pod> Drop for Lent<T> {
    fn drop(&mut self) {
        self.slot
            .set(self.buffer.take().and_then(|buffer| buffer.cast().ok()));
    }
}
