//! Checking a launch's arguments against the kernel's parameters, and passing them.

use dyncl::{ArgList, Buffer, Queue};

use super::memory::{Memory, MemoryMut, require_apart};
use crate::error::{Result, error};
use crate::trusted::ir::{Access, Parameter};
use crate::trusted::passes::ranges::MAX_VOLUME;
use crate::trusted::scalar::{Scalar, USIZE};

/// The lengths of three axes, of which the last is contiguous. Fewer axes are the last ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Extent(pub [usize; 3]);

impl Extent {
    pub fn flat(len: usize) -> Self {
        Self([1, 1, len])
    }

    /// It is `usize::MAX` if the product is larger, which no memory has room for.
    pub fn count(self) -> usize {
        self.0.into_iter().fold(1, usize::saturating_mul)
    }

    fn has(self, axes: usize) -> bool {
        let most = if axes == 1 {
            isize::MAX as usize
        } else {
            MAX_VOLUME
        };
        self.count() <= most && self.0[..3 - axes].iter().all(|&side| side == 1)
    }

    pub(super) fn push(self, list: &mut ArgList<'_>, axes: usize) {
        let scalar = if axes == 1 { USIZE } else { Scalar::U32 };
        self.push_sides(list, axes, scalar);
    }

    fn push_sides(self, list: &mut ArgList<'_>, axes: usize, scalar: Scalar) {
        for &side in &self.0[3 - axes..] {
            push_number(list, scalar, side as u64);
        }
    }
}

/// How the elements of memory are arranged.
#[derive(Clone, Copy)]
pub(crate) enum Layout {
    Flat,
    Grid(Extent),
    /// A row for each item, of `len` elements. Rows start `pitch` elements apart.
    Rows {
        len: usize,
        pitch: usize,
    },
}

/// What is given for one parameter. Memory comes with the name that errors call it by.
pub(crate) enum Argument<'a> {
    /// By its bits.
    Number(u64),
    Read(&'static str, &'a dyn Memory, Layout),
    Write(&'static str, &'a mut dyn MemoryMut, Layout),
}

impl Argument<'_> {
    fn memory(&self) -> Option<(&'static str, &dyn Memory, Layout)> {
        match self {
            Self::Number(_) => None,
            Self::Read(name, memory, layout) => Some((name, *memory, *layout)),
            Self::Write(name, memory, layout) => Some((name, &**memory, *layout)),
        }
    }
}

pub(super) fn check(
    parameters: &[Parameter],
    arguments: &[Argument<'_>],
    axes: usize,
    extent: Extent,
) -> Result<()> {
    let fits = |(parameter, argument): (&Parameter, &Argument<'_>)| {
        let (&Parameter::Memory(access, size), Some((_, memory, layout))) =
            (parameter, argument.memory())
        else {
            return matches!(
                (parameter, argument),
                (Parameter::Number(_), Argument::Number(_))
            );
        };
        let room = memory.bytes() / size;
        let has_room = match (access, layout) {
            (Access::Grid(axes), Layout::Grid(sides)) => {
                sides.has(axes) && (1..=room.min(MAX_VOLUME)).contains(&sides.count())
            }
            (Access::EachRow | Access::OwnRow, Layout::Rows { len, pitch }) => {
                let last = extent.count().saturating_sub(1).saturating_mul(pitch);
                len == 0 || len <= pitch && last.saturating_add(len) <= room
            }
            (Access::Each | Access::Own, Layout::Flat) => room >= extent.count(),
            (Access::Read | Access::Atomic | Access::Counted | Access::Scatter, Layout::Flat) => {
                true
            }
            _ => false,
        };
        has_room && access.writes() == matches!(argument, Argument::Write(..))
    };
    let mut pairs = parameters.iter().zip(arguments);
    if parameters.len() != arguments.len() || !extent.has(axes) || !pairs.all(fits) {
        return Err(error!(
            InvalidInput,
            "the arguments do not fit the parameters"
        ));
    }
    for (index, argument) in arguments.iter().enumerate() {
        let Argument::Write(name, written, _) = argument else {
            continue;
        };
        let others = arguments[..index].iter().chain(&arguments[index + 1..]);
        for (other, memory, _) in others.filter_map(Argument::memory) {
            require_apart((name, &**written), (other, memory))?;
        }
    }
    Ok(())
}

/// The bytes of the buffer that stands in for an empty slice or for empty rows. An index out of range goes
/// to its element 0, or to that of the item's row.
fn stand_in(parameter: Parameter, argument: &Argument<'_>, items: usize) -> Option<usize> {
    match (parameter, argument.memory()?) {
        (Parameter::Memory(_, size), (.., Layout::Rows { len: 0, .. })) => {
            Some(size.saturating_mul(items))
        }
        (Parameter::Memory(Access::Read, size), (_, memory, _)) if memory.bytes() < size => {
            Some(size)
        }
        _ => None,
    }
}

pub(super) fn stand_ins(
    parameters: &[Parameter],
    arguments: &[Argument<'_>],
    items: usize,
    queue: &Queue,
) -> Result<Vec<Buffer<u8>>> {
    let mut all = Vec::new();
    for (&parameter, argument) in parameters.iter().zip(arguments) {
        if let Some(bytes) = stand_in(parameter, argument, items) {
            all.push(queue.zeros(bytes)?);
        }
    }
    Ok(all)
}

/// The arguments of C, for arguments that have been [checked](check).
pub(super) fn list<'a>(
    parameters: &[Parameter],
    arguments: &'a mut [Argument<'_>],
    stand_ins: &'a mut [Buffer<u8>],
) -> ArgList<'a> {
    let (mut list, mut stand_ins) = (ArgList::new(), stand_ins.iter_mut());
    for (&parameter, argument) in parameters.iter().zip(arguments) {
        let given = match parameter {
            Parameter::Memory(Access::Each | Access::Own, _) => None,
            _ => argument
                .memory()
                .map(|(_, memory, layout)| (memory.bytes(), layout)),
        };
        match (stand_in(parameter, argument, 0), parameter, argument) {
            (Some(_), ..) => _ = list.push(stand_ins.next()),
            (_, Parameter::Number(scalar), Argument::Number(bits)) => {
                push_number(&mut list, scalar, *bits)
            }
            (.., Argument::Read(_, memory, _)) => memory.push(&mut list),
            (.., Argument::Write(_, memory, _)) => memory.push_mut(&mut list),
            (.., Argument::Number(_)) => {}
        }
        let mut push = |value: usize| push_number(&mut list, USIZE, value as u64);
        match (parameter, given) {
            (Parameter::Memory(Access::Grid(axes), _), Some((_, Layout::Grid(sides)))) => {
                sides.push_sides(&mut list, axes, Scalar::U32)
            }
            (_, Some((_, Layout::Rows { len, pitch }))) => [len, if len == 0 { 1 } else { pitch }]
                .into_iter()
                .for_each(push),
            (Parameter::Memory(access, size), Some((bytes, _))) if access.has_len() => {
                push(bytes / size)
            }
            _ => {}
        }
    }
    list
}

fn push_number(list: &mut ArgList<'_>, scalar: Scalar, bits: u64) {
    match scalar {
        Scalar::Bool | Scalar::U8 => list.push(bits as u8),
        Scalar::U16 => list.push(bits as u16),
        Scalar::U32 => list.push(bits as u32),
        Scalar::U64 => list.push(bits),
        Scalar::I8 => list.push(bits as i8),
        Scalar::I16 => list.push(bits as i16),
        Scalar::I32 => list.push(bits as i32),
        Scalar::I64 => list.push(bits as i64),
        Scalar::F32 => list.push(f32::from_bits(bits as u32)),
        Scalar::F64 => list.push(f64::from_bits(bits)),
    };
}
