//! A kernel or a reduction as the macro describes it, and what is made of that once.
#![allow(missing_docs)]

use std::any::TypeId;
use std::sync::{Arc, Mutex, OnceLock};

use dyncl::{Buffer, ProgramCache, Queue};

use super::lock;
use crate::error::{Location, Result, in_kernel};
use crate::lower::entry::{Lowered, Source, Stage, lower};
use crate::tree::Describer;
use crate::trusted::launch::Built;
use crate::types::Type;
use crate::value::{Value, words_of};

/// Marks one instance of a kernel or a reduction, for its type parameters.
pub trait DescribeEntry: 'static {
    const NAME: &'static str;

    fn description() -> Description;
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub(super) id: TypeId,
    pub(super) name: &'static str,
    description: fn() -> Description,
}

impl Entry {
    pub fn of<T: DescribeEntry>() -> Self {
        Self {
            id: TypeId::of::<T>(),
            name: T::NAME,
            description: T::description,
        }
    }
}

#[derive(Debug)]
pub struct Description {
    pub location: Location,
    pub parameters: Vec<Parameter>,
    /// What runs for each item: the kernel, or the reduction's map.
    pub item: Describer,
    pub reduction: Option<Reduction>,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub role: Role,
    /// Of the value, or of each element.
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// `x: T` or `x: &T`
    Value,
    /// `#[each] x: T`
    Each,
    /// `#[at]`, with its number of axes
    At(usize),
    /// `x: &mut T`
    Mut,
    /// `x: &[T]`
    Slice,
    /// `x: Grid<T>`, with its number of axes
    Grid(usize),
    /// `x: &Counters`
    Counters,
}

#[derive(Debug)]
pub struct Reduction {
    pub(crate) combine: Describer,
    pub(crate) ty: Type,
    pub(crate) identity: Arc<[u64]>,
}

impl Reduction {
    pub fn new<A: Value>(combine: Describer, identity: &A) -> Self {
        Self {
            combine,
            ty: A::ty(),
            identity: words_of(identity).into(),
        }
    }
}

impl Description {
    /// The dimensions of its items.
    pub(crate) fn axes(&self) -> usize {
        let axes = self.parameters.iter().find_map(|own| {
            if let Role::At(axes) = own.role {
                Some(axes)
            } else {
                None
            }
        });
        axes.unwrap_or(1)
    }
}

/// An entry, with what has been made of it for one place.
pub(crate) struct Prepared {
    name: &'static str,
    pub description: Description,
    lowered: [OnceLock<Result<Lowered>>; 2],
    built: [OnceLock<OnDevice>; 2],
    /// Held during a build, so that threads make only one. A failed build is tried again.
    building: Mutex<()>,
}

pub(super) struct OnDevice {
    pub kernel: Built,
    /// One for each [`Source::Constant`].
    pub constants: Vec<Buffer<u8>>,
}

impl Prepared {
    pub(super) fn new(entry: Entry) -> Self {
        Self {
            name: entry.name,
            description: (entry.description)(),
            lowered: Default::default(),
            built: Default::default(),
            building: Mutex::default(),
        }
    }

    pub fn stages(&self) -> &'static [Stage] {
        match self.description.reduction {
            Some(_) => &[Stage::Items, Stage::Merge],
            None => &[Stage::Items],
        }
    }

    pub fn named<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| in_kernel(self.name, error))
    }

    pub fn lowered(&self, stage: Stage) -> Result<&Lowered> {
        let lowered = self.lowered[stage as usize].get_or_init(|| lower(&self.description, stage));
        lowered.as_ref().map_err(Clone::clone)
    }

    pub(super) fn built(
        &self,
        stage: Stage,
        queue: &Queue,
        cache: Option<&ProgramCache>,
    ) -> Result<&OnDevice> {
        let slot = &self.built[stage as usize];
        let _turn = slot.get().is_none().then(|| lock(&self.building));
        if let Some(built) = slot.get() {
            return Ok(built);
        }
        let lowered = self.lowered(stage)?;
        let constants = lowered.sources.iter().filter_map(|source| match source {
            Source::Constant(bytes) => Some(queue.upload(bytes)),
            _ => None,
        });
        let built = OnDevice {
            kernel: Built::new(&lowered.checked, queue, cache)?,
            constants: constants.collect::<Result<_>>()?,
        };
        Ok(slot.get_or_init(|| built))
    }
}
