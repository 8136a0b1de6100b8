//! Lending the elements of shared virtual memory to the host.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::NonNull;

use bytemuck::Pod;

use super::SvmVec;
use super::grain::{Coarse, Fine, Grain};
use crate::safe::command::MapSource;
use crate::safe::driver::Busy;
use crate::safe::error::Result;
use crate::safe::queue::Mapping;
use crate::safe::resource::zeroed_vec;
use crate::safe::{Map, MapMut, Queue};

impl<T: Pod> SvmVec<T, Coarse> {
    /// Waits for the commands that write the vector, and maps it for reading.
    ///
    /// The returned guard is the only way to borrow coarse-grained elements, so these do not
    /// compile:
    ///
    /// ```compile_fail,E0608
    /// fn first(numbers: &dyncl::SvmVec<i32>) -> i32 {
    ///     numbers[0]
    /// }
    /// ```
    ///
    /// ```compile_fail,E0599
    /// fn first(numbers: &dyncl::SvmVec<i32>) -> dyncl::Result<i32> {
    ///     Ok(numbers.as_slice()?[0])
    /// }
    /// ```
    ///
    /// No slice outlives the guard:
    ///
    /// ```compile_fail,E0505
    /// fn first(queue: &dyncl::Queue, numbers: &dyncl::SvmVec<i32>) -> dyncl::Result<i32> {
    ///     let guard = numbers.map(queue)?;
    ///     let slice = &guard[..];
    ///     guard.unmap()?;
    ///     Ok(slice[0])
    /// }
    /// ```
    #[doc(alias("clEnqueueSVMMap", "clEnqueueSVMUnmap"))]
    pub fn map(&self, queue: &Queue) -> Result<Map<'_, T>> {
        let mapping = self.map_range(queue, 0..self.len, false)?;
        // SAFETY: the elements are initialised, and mapped unless there are none.
        Ok(unsafe { Map::of(mapping, self.elements(0..self.len)) })
    }

    /// Waits for the commands that use the vector, and maps it for reading and writing.
    ///
    /// If the guard is forgotten, later commands fail with [`Mapped`](crate::ErrorKind::Mapped).
    /// While the guard lives, the vector cannot reallocate:
    ///
    /// ```compile_fail,E0499
    /// fn grow(queue: &dyncl::Queue, numbers: &mut dyncl::SvmVec<i32>) -> dyncl::Result<()> {
    ///     let mut guard = numbers.map_mut(queue)?;
    ///     numbers.push(queue, 1)?;
    ///     guard[0] = 2;
    ///     Ok(())
    /// }
    /// ```
    pub fn map_mut(&mut self, queue: &Queue) -> Result<MapMut<'_, T>> {
        let mapping = self.map_range(queue, 0..self.len, true)?;
        // SAFETY: as in `map`. The mapping is for writing, and the vector is borrowed mutably.
        Ok(unsafe { MapMut::of(mapping, self.elements(0..self.len)) })
    }
}

impl<T: Pod> SvmVec<T, Fine> {
    /// Waits for the commands that write the vector, and borrows its elements for reading.
    ///
    /// While the slice is borrowed, the vector cannot be passed to a kernel as `&mut`:
    ///
    /// ```compile_fail,E0502
    /// # use dyncl::{Kernel, Queue, SvmVec, grain::Fine};
    /// fn race(queue: &Queue, kernel: &mut Kernel, numbers: &mut SvmVec<i32, Fine>) -> dyncl::Result<i32> {
    ///     let slice = numbers.as_slice()?;
    ///     unsafe { queue.launch(kernel, 1, (&mut *numbers,))? };
    ///     Ok(slice[0])
    /// }
    /// ```
    pub fn as_slice(&self) -> Result<&[T]> {
        self.allocation.tracker.wait_for_writer()?;
        // SAFETY: the elements are initialised, the last write has ended, and the next one needs
        // the vector mutably.
        Ok(unsafe { self.elements(0..self.len).as_ref() })
    }

    /// Waits for the commands that use the vector, and borrows its elements for reading and
    /// writing.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        self.allocation.tracker.wait_until_unused()?;
        // SAFETY: the elements are initialised, no command uses them, and none can be given them.
        Ok(unsafe { self.elements(0..self.len).as_mut() })
    }
}

impl<T: Pod, G: Grain> SvmVec<T, G> {
    /// Waits for the commands that write the vector, and copies its elements.
    pub fn to_vec(&self, queue: &Queue) -> Result<Vec<T>> {
        let mut copy = zeroed_vec(self.len)?;
        let mapping = self.map_range(queue, 0..self.len, false)?;
        if !G::NEEDS_MAPPING {
            self.allocation.tracker.wait_for_writer()?;
        }
        let busy = Busy::begin();
        // SAFETY: as in `map` or `as_slice`.
        copy.copy_from_slice(unsafe { self.elements(0..self.len).as_ref() });
        drop(busy);
        mapping.map_or(Ok(()), Mapping::unmap)?;
        Ok(copy)
    }

    /// Waits for the commands that use the vector, and has `write` set a range within the capacity.
    pub(super) fn write_on_host(
        &mut self,
        queue: &Queue,
        range: Range<usize>,
        write: impl FnOnce(&mut [MaybeUninit<T>]),
    ) -> Result<()> {
        if !G::NEEDS_MAPPING {
            self.allocation.tracker.wait_until_unused()?;
        }
        let mapping = self.map_range(queue, range.clone(), true)?;
        let first = self.allocation.element(range.start);
        let busy = Busy::begin();
        // SAFETY: the range is mapped or needs no mapping, and nothing else uses it.
        write(unsafe { NonNull::slice_from_raw_parts(first, range.len()).as_mut() });
        drop(busy);
        mapping.map_or(Ok(()), Mapping::unmap)
    }

    fn elements(&self, range: Range<usize>) -> NonNull<[T]> {
        NonNull::slice_from_raw_parts(self.allocation.element(range.start), range.len())
    }

    /// Maps a range within the capacity, unless it is empty or the grain needs no mapping. One for
    /// reading is all the elements, so an earlier one covers it: to add any takes a write.
    fn map_range(
        &self,
        queue: &Queue,
        range: Range<usize>,
        writes: bool,
    ) -> Result<Option<Mapping<'_>>> {
        queue.context().check_owns("memory", self.context())?;
        if range.is_empty() || !G::NEEDS_MAPPING {
            return Ok(None);
        }
        let span = self.allocation.span::<T>(range);
        match writes {
            true => Mapping::new(queue, MapSource::Svm(span), true),
            false => Mapping::shared(queue, span, &self.allocation.read_guards),
        }
    }
}
