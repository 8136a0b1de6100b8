//! A kernel or a reduction as the macro describes it, and what is made of that once.
#![allow(missing_docs)]

use std::any::TypeId;
use std::sync::{Arc, Mutex, OnceLock};

use dyncl::{Buffer, ProgramCache, Queue};

use super::lock;
use crate::error::{Location, Result, in_kernel};
use crate::host::Spare;
use crate::lower::entry::{Lowered, Source, Style, lower};
use crate::lower::stages::Stage;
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
    pub(crate) id: TypeId,
    pub(crate) name: &'static str,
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
    /// What runs for each item: the kernel, a map, or a test.
    pub item: Describer,
    pub form: Form,
}

#[derive(Debug)]
pub enum Form {
    Kernel,
    Search,
    Filter,
    Reduction(Reduction),
    Scan(Reduction, Scan),
}

/// What a scan writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scan {
    Inclusive,
    Exclusive,
    /// The total of each run of equal keys.
    ByKey,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub role: Role,
    /// Of the value, or of each element.
    pub ty: Type,
    /// For `Lanes`, the words of what a lane without an item starts with.
    pub outside: Arc<[u64]>,
}

impl Parameter {
    pub fn new<T: Value>(name: &'static str, role: Role) -> Self {
        Self {
            name,
            role,
            ty: T::ty(),
            outside: [].into(),
        }
    }

    pub fn of_lanes<T: Value + Default>(name: &'static str, role: Role) -> Self {
        Self {
            outside: words_of(&T::default()).into(),
            ..Self::new::<T>(name, role)
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// `x: T` or `x: &T`
    Value,
    /// `#[each] x: T`, or in a group `#[each] x: &Lanes`
    Each,
    /// `#[at]`, with its number of axes
    At(usize),
    /// `x: &mut T`, or in a group `x: &mut Lanes`
    Mut,
    /// `x: &[T]`
    Slice,
    /// `x: Grid<T>`, with its number of axes
    Grid(usize),
    /// `x: &Counters`
    Counters,
    /// `#[each] x: &[T]`
    Row,
    /// `x: &mut [T]`
    RowMut,
    Atomics,
    Append,
    Scatter {
        is_checked: bool,
    },
    /// With its rows and columns
    Group([usize; 2]),
    // The function has no parameter for the rest, but its method does.
    /// The output of a scan, or of a reduction that has a result for each row
    Results,
    /// Those of a reduction by key
    Keys,
    /// Room for what is kept of the next input that has items, or else for the totals of keys
    Kept,
    /// Room for the indices of what a filter keeps
    Indices,
}

impl Role {
    pub(crate) fn is_written(self) -> bool {
        matches!(self, Self::Mut | Self::RowMut) || self.is_written_by_all() || self.is_result()
    }

    pub(crate) fn is_written_by_all(self) -> bool {
        matches!(
            self,
            Self::Counters | Self::Atomics | Self::Append | Self::Scatter { .. }
        )
    }

    /// Whether it is written, and its earlier values are never read.
    pub(crate) fn is_result(self) -> bool {
        matches!(self, Self::Results | Self::Kept | Self::Indices)
    }

    /// Whether each item has its own part of it.
    pub(crate) fn has_items(self) -> bool {
        matches!(
            self,
            Self::Each | Self::Mut | Self::Row | Self::RowMut | Self::Keys
        )
    }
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
        let axes = self.parameters.iter().map(|own| match own.role {
            Role::At(axes) => axes,
            Role::Group(_) => 2,
            _ => 1,
        });
        axes.fold(1 + usize::from(self.is_by_row()), usize::max)
    }

    pub(crate) fn group(&self) -> Option<[usize; 2]> {
        self.parameters.iter().find_map(|own| {
            if let Role::Group(sides) = own.role {
                Some(sides)
            } else {
                None
            }
        })
    }

    /// Whether a range or a shape gives its items, and no data.
    pub(crate) fn is_bare(&self) -> bool {
        !self.parameters.iter().any(|own| own.role.has_items())
    }

    pub(crate) fn is_by_row(&self) -> bool {
        matches!(self.form, Form::Reduction(_))
            && self
                .parameters
                .last()
                .is_some_and(|own| own.role == Role::Results)
    }

    pub(crate) fn is_kernel(&self) -> bool {
        matches!(self.form, Form::Kernel)
    }

    pub(crate) fn reduction(&self) -> Option<&Reduction> {
        match &self.form {
            Form::Reduction(own) | Form::Scan(own, _) => Some(own),
            _ => None,
        }
    }
}

/// An entry, with what has been made of it for one place.
pub(crate) struct Prepared {
    pub entry: Entry,
    pub description: Description,
    pub style: Style,
    lowered: [OnceLock<Result<Lowered>>; 4],
    built: [OnceLock<OnDevice>; 4],
    /// Held during a build, so that threads make only one. A failed build is tried again.
    building: Mutex<()>,
    /// For the masks of a filter on the host.
    pub spare: Spare,
}

pub(super) struct OnDevice {
    pub kernel: Built,
    /// One for each [`Source::Constant`].
    pub constants: Vec<Buffer<u8>>,
    /// Whether its parameters are only the words and the elements of the caller's arguments, in their order.
    pub takes_only_arguments: bool,
}

impl Prepared {
    pub(super) fn new(entry: Entry, style: Style) -> Self {
        Self {
            entry,
            style,
            description: (entry.description)(),
            lowered: Default::default(),
            built: Default::default(),
            building: Mutex::default(),
            spare: Spare::default(),
        }
    }

    pub fn stages(&self) -> &'static [Stage] {
        match self.description.form {
            Form::Scan(..) => &[
                Stage::Items,
                Stage::Merge,
                Stage::Spread,
                Stage::SpreadMerged,
            ],
            Form::Reduction(_) => &[Stage::Items, Stage::Merge],
            _ => &[Stage::Items],
        }
    }

    pub fn named<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| in_kernel(self.entry.name, error))
    }

    pub fn lowered(&self, stage: Stage) -> Result<&Lowered> {
        let lowered = self.lowered[stage as usize]
            .get_or_init(|| lower(&self.description, stage, self.style));
        lowered.as_ref().map_err(Clone::clone)
    }

    #[inline]
    pub(super) fn built(
        &self,
        stage: Stage,
        queue: &Queue,
        cache: Option<&ProgramCache>,
    ) -> Result<&OnDevice> {
        (self.built[stage as usize].get()).map_or_else(|| self.build(stage, queue, cache), Ok)
    }

    #[cold]
    fn build(
        &self,
        stage: Stage,
        queue: &Queue,
        cache: Option<&ProgramCache>,
    ) -> Result<&OnDevice> {
        let (slot, _turn) = (&self.built[stage as usize], lock(&self.building));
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
            takes_only_arguments: (lowered.sources.iter())
                .all(|own| matches!(own, Source::Word(..) | Source::Elements(_))),
        };
        Ok(slot.get_or_init(|| built))
    }
}
