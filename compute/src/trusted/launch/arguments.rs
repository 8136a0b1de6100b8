//! Checking a launch's arguments against the kernel's parameters, and passing them.

use dyncl::{ArgList, Buffer, Queue};

use super::memory::{Memory, MemoryMut, overlap};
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

/// What is given for one parameter. Memory comes with the name that errors call it by.
pub(crate) enum Argument<'a> {
    /// By its bits.
    Number(u64),
    /// The extent counts only for a grid.
    Read(&'static str, &'a dyn Memory, Extent),
    Write(&'static str, &'a mut dyn MemoryMut),
}

impl Argument<'_> {
    fn memory(&self) -> Option<(&'static str, &dyn Memory)> {
        match self {
            Self::Number(_) => None,
            Self::Read(name, memory, _) => Some((name, *memory)),
            Self::Write(name, memory) => Some((name, &**memory)),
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
        let (&Parameter::Memory(access, size), Some((_, memory))) = (parameter, argument.memory())
        else {
            return matches!(
                (parameter, argument),
                (Parameter::Number(_), Argument::Number(_))
            );
        };
        let len = memory.bytes() / size;
        match (access, argument) {
            (Access::Read, Argument::Read(..)) => true,
            (Access::Grid(axes), Argument::Read(.., sides)) => {
                sides.has(axes) && (1..=len.min(MAX_VOLUME)).contains(&sides.count())
            }
            (Access::Each, Argument::Read(..)) | (Access::Own, Argument::Write(..)) => {
                len >= extent.count()
            }
            (Access::Atomic | Access::Scatter, Argument::Write(..)) => true,
            _ => false,
        }
    };
    let mut pairs = parameters.iter().zip(arguments);
    if parameters.len() != arguments.len() || !extent.has(axes) || !pairs.all(fits) {
        return Err(error!(
            InvalidInput,
            "the arguments do not fit the parameters"
        ));
    }
    for (index, argument) in arguments.iter().enumerate() {
        let Argument::Write(name, written) = argument else {
            continue;
        };
        let others = arguments[..index].iter().chain(&arguments[index + 1..]);
        for (other, memory) in others.filter_map(Argument::memory) {
            if overlap(&**written, memory)? {
                return Err(error!(
                    InvalidInput,
                    "`{name}` is written, and overlaps `{other}`"
                ));
            }
        }
    }
    Ok(())
}

/// For each slice without an element in turn, a buffer of one, which an index out of range reads.
pub(super) fn stand_ins(
    parameters: &[Parameter],
    arguments: &[Argument<'_>],
    queue: &Queue,
) -> Result<Vec<Buffer<u8>>> {
    let needed = parameters
        .iter()
        .zip(arguments)
        .filter_map(|pair| match pair {
            (&Parameter::Memory(_, size), Argument::Read(_, memory, _))
                if memory.bytes() < size =>
            {
                Some(queue.zeros(size))
            }
            _ => None,
        });
    needed.collect()
}

/// The arguments of C, for arguments that have been [checked](check).
pub(super) fn list<'a>(
    parameters: &[Parameter],
    arguments: &'a mut [Argument<'_>],
    stand_ins: &'a [Buffer<u8>],
) -> ArgList<'a> {
    let (mut list, mut stand_ins) = (ArgList::new(), stand_ins.iter());
    for (&parameter, argument) in parameters.iter().zip(arguments) {
        let bytes = argument.memory().map_or(0, |(_, memory)| memory.bytes());
        match (parameter, argument) {
            (Parameter::Number(scalar), Argument::Number(bits)) => {
                push_number(&mut list, scalar, *bits)
            }
            (Parameter::Memory(_, size), Argument::Read(..)) if bytes < size => {
                list.push(stand_ins.next());
            }
            (_, Argument::Read(_, memory, sides)) => {
                memory.push(&mut list);
                if let Parameter::Memory(Access::Grid(axes), _) = parameter {
                    sides.push_sides(&mut list, axes, Scalar::U32);
                }
            }
            (_, Argument::Write(_, memory)) => memory.push_mut(&mut list),
            (_, Argument::Number(_)) => {}
        }
        if let Parameter::Memory(Access::Read | Access::Atomic | Access::Scatter, size) = parameter
        {
            push_number(&mut list, USIZE, (bytes / size) as u64);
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
