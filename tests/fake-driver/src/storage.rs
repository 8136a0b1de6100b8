//! The device's memory, and the operations that commands perform on it.

use crate::instance::Driver;
use crate::object::Place;
use crate::{Result, ensure, handle::Handle};
use dyncl::raw::*;
use std::alloc::{self, Layout};

/// The alignment of every allocation and sub-buffer, in bytes.
pub(crate) const ALIGNMENT: usize = 128;

/// What fresh memory holds, so that a missing initialisation shows.
const GARBAGE: u8 = 0xA5;

pub(crate) struct Storage {
    pub start: *mut u8,
    layout: Layout,
}

impl Storage {
    pub fn new(size: usize, alignment: usize) -> Result<Self> {
        ensure(size > 0, CL_INVALID_BUFFER_SIZE)?;
        let layout = Layout::from_size_align(size, alignment).or(Err(CL_INVALID_VALUE))?;
        // SAFETY: the size is not zero.
        let start = unsafe { alloc::alloc(layout) };
        ensure(!start.is_null(), CL_OUT_OF_HOST_MEMORY)?;
        // SAFETY: that many bytes were just allocated.
        unsafe { start.write_bytes(GARBAGE, size) };
        Ok(Self { start, layout })
    }

    pub fn size(&self) -> usize {
        self.layout.size()
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(self.start, self.layout) };
    }
}

impl Driver {
    /// Takes memory from a context's device.
    pub fn allocate(&mut self, context: Handle, size: usize, alignment: usize) -> Result<Storage> {
        let limit = self.device_script(context).memory;
        ensure(size as u64 <= limit, CL_INVALID_BUFFER_SIZE)?;
        let place = self.object(context).place;
        let used = self.allocated.entry(place).or_default();
        ensure(
            *used <= limit - size as u64,
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
        )?;
        let storage = Storage::new(size, alignment)?;
        *used += size as u64;
        Ok(storage)
    }

    pub fn give_back(&mut self, place: Place, storage: &Storage) {
        *self.allocated.entry(place).or_default() -= storage.size() as u64;
    }
}

/// Bytes in a row, rows in a slice, and slices.
pub(crate) type Region = [usize; 3];

/// The corner of a region, and the distances between its rows and slices.
#[derive(Clone, Copy)]
pub(crate) struct View {
    pub start: *mut u8,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl View {
    pub fn linear<T>(start: *const T) -> Self {
        Self {
            start: start.cast_mut().cast(),
            row_pitch: 0,
            slice_pitch: 0,
        }
    }

    /// A view in which a pitch of 0 means tightly packed.
    pub fn pitched<T>(start: *const T, region: Region, row: usize, slice: usize) -> Result<Self> {
        ensure(!start.is_null() && !region.contains(&0), CL_INVALID_VALUE)?;
        let row_pitch = if row == 0 { region[0] } else { row };
        let packed = row_pitch.checked_mul(region[1]).ok_or(CL_INVALID_VALUE)?;
        let slice_pitch = if slice == 0 { packed } else { slice };
        ensure(
            row_pitch >= region[0] && slice_pitch >= packed,
            CL_INVALID_VALUE,
        )?;
        Ok(Self {
            row_pitch,
            slice_pitch,
            ..Self::linear(start)
        })
    }

    /// Saturates, so that an overflow fails any check of bounds.
    pub fn offset(self, [x, y, z]: Region) -> usize {
        let rows = y.saturating_mul(self.row_pitch);
        x.saturating_add(rows)
            .saturating_add(z.saturating_mul(self.slice_pitch))
    }

    /// The bytes from the first of a region to its last.
    pub fn span(self, [width, rows, slices]: Region) -> usize {
        self.offset([width, rows - 1, slices - 1])
    }

    pub fn at(self, origin: Region) -> Self {
        Self {
            start: self.start.wrapping_add(self.offset(origin)),
            ..self
        }
    }

    fn rows(self, [_, rows, slices]: Region) -> impl Iterator<Item = *mut u8> {
        (0..slices).flat_map(move |z| (0..rows).map(move |y| self.at([0, y, z]).start))
    }
}

/// What a command does when it runs.
pub(crate) enum Action {
    Nothing,
    Copy {
        from: View,
        to: View,
        region: Region,
    },
    Fill {
        to: View,
        region: Region,
        pattern: Vec<u8>,
    },
    /// Ends a map that was a copy, and writes it to `back` if that is given.
    Unmap {
        copy: Storage,
        back: Option<*mut u8>,
    },
    FreeSvm(Vec<Handle>),
    Call(crate::instance::Callback),
    /// Inverts the first byte that a copy or a fill writes.
    Garbled(Box<Self>),
}

impl Action {
    pub fn copy<T, U>(from: *const T, to: *mut U, size: usize) -> Self {
        Self::Copy {
            from: View::linear(from),
            to: View::linear(to),
            region: [size, 1, 1],
        }
    }

    pub unsafe fn fill(
        to: *mut u8,
        offset: usize,
        size: usize,
        pattern: *const u8,
        width: usize,
    ) -> Result<Self> {
        let fits = width.is_power_of_two() && width <= 128 && (size | offset) & (width - 1) == 0;
        ensure(fits && !pattern.is_null(), CL_INVALID_VALUE)?;
        let pattern = crate::api::items(pattern, width).into();
        Ok(Self::Fill {
            to: View::linear(to),
            region: [size, 1, 1],
            pattern,
        })
    }

    /// The application must have kept the host memory that it named alive.
    pub unsafe fn perform(self, driver: &mut Driver) {
        match self {
            Self::Nothing | Self::Unmap { back: None, .. } => {}
            Self::Copy { from, to, region } => {
                for (from, to) in from.rows(region).zip(to.rows(region)) {
                    from.copy_to(to, region[0]);
                }
            }
            Self::Fill {
                to,
                region,
                pattern,
            } => {
                let line = pattern.repeat(region[0] / pattern.len());
                to.rows(region)
                    .for_each(|row| row.copy_from(line.as_ptr(), line.len()));
            }
            Self::Unmap {
                copy,
                back: Some(back),
            } => copy.start.copy_to(back, copy.size()),
            Self::FreeSvm(pointers) => {
                for pointer in pointers {
                    // A bad pointer is recorded as a violation; nobody is left to return it to.
                    let _ = driver.free_svm(pointer);
                }
            }
            Self::Call(callback) => driver.due.push(callback),
            Self::Garbled(action) => {
                let first = match *action {
                    Self::Copy { to, .. } | Self::Fill { to, .. } => Some(to.start),
                    _ => None,
                };
                action.perform(driver);
                first.into_iter().for_each(|byte| *byte = !*byte);
            }
        }
    }
}
