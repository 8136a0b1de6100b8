//! Choosing buffers, sub-buffers and ranges of them.

use std::fmt;
use std::ops::Range;

use fastrand::Rng;

use super::Limits;
use super::element::COMMON_MULTIPLE;
use crate::draw::{Draw, Ingredient};
use crate::host::{Located, Name, Rows};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Sharing {
    Private,
    /// Thread `t` has the `t`-th of a row of equal sub-buffers of one parent.
    Divided,
    /// All threads read it.
    Constant,
}

/// What a command does with memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    MapRead,
    MapWrite,
}

impl Sharing {
    /// A map would lock the other threads out of a divided parent.
    pub fn allows(self, purpose: Use) -> bool {
        match self {
            Self::Private => true,
            Self::Divided => matches!(purpose, Use::Read | Use::Write),
            Self::Constant => matches!(purpose, Use::Read | Use::MapRead),
        }
    }
}

/// A buffer, as far as one thread sees it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Allocation {
    pub name: Name,
    pub size: usize,
    pub sharing: Sharing,
}

/// A buffer, or a sub-buffer of `size` bytes from `start` on.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct View {
    pub of: Allocation,
    pub start: Option<usize>,
    pub size: usize,
}

impl Allocation {
    pub fn whole(self) -> View {
        View {
            of: self,
            start: None,
            size: self.size,
        }
    }
}

impl View {
    pub fn offset(self) -> usize {
        self.start.unwrap_or(0)
    }

    pub fn part(self, element: usize, range: Range<usize>) -> Part {
        Part {
            view: self,
            element,
            range,
        }
    }
}

impl fmt::Debug for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({} B)", self.name, self.size)
    }
}

impl fmt::Debug for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.of.fmt(f)?;
        self.start.map_or(Ok(()), |start| {
            write!(f, ".sub({start}..{})", start + self.size)
        })
    }
}

/// A range of a view, counted in elements of `element` bytes.
#[derive(Clone)]
pub struct Part {
    pub view: View,
    pub element: usize,
    range: Range<usize>,
}

impl Part {
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    pub fn len(&self) -> usize {
        self.range.len()
    }
}

impl Located for Part {
    fn locate(&self) -> (Name, Rows) {
        let byte = |index| self.view.offset() + index * self.element;
        (
            self.view.of.name,
            Rows::line(byte(self.range.start)..byte(self.range.end)),
        )
    }
}

impl fmt::Debug for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}[{:?} of {} B]", self.view, self.range, self.element)
    }
}

/// Whether one ends before the other begins, as the two sides of a copy must.
pub fn are_apart(one: &impl Located, other: &impl Located) -> bool {
    let ((name, rows), (other_name, other_rows)) = (one.locate(), other.locate());
    let (span, other_span) = (rows.span(), other_rows.span());
    name != other_name || span.end <= other_span.start || other_span.end <= span.start
}

pub(super) fn lay_out(rng: &mut Rng, limits: Limits, threads: usize) -> Vec<View> {
    // Every element divides it, and a sub-buffer may start at a third of it.
    let unit = COMMON_MULTIPLE.max(3 * limits.alignment);
    let mut allocations = vec![
        ("buffer", Sharing::Private, COMMON_MULTIPLE),
        ("buffer", Sharing::Private, unit * rng.usize(1..=2)),
        ("buffer", Sharing::Private, unit.max(8 * COMMON_MULTIPLE)),
        (
            "buffer",
            Sharing::Private,
            unit + [1, 4, 12, 48][rng.usize(..4)],
        ),
    ];
    if threads > 1 {
        allocations.extend([("divided", Sharing::Divided, unit); 2]);
        allocations.push(("constant", Sharing::Constant, unit));
    }
    let mut views = Vec::new();
    for (index, (name, sharing, size)) in allocations.into_iter().enumerate() {
        let of = Allocation {
            name: Name(name, index),
            size,
            sharing,
        };
        views.push(of.whole());
        // The first buffer never has a sub-buffer, which some drivers treat differently.
        for _ in 0..index.min(2) {
            let start = limits.alignment * rng.usize(..size / limits.alignment);
            let room = size - start;
            let wanted = match rng.u8(..4) {
                0 => room,
                1 => 48 * rng.usize(1..=8),
                _ => COMMON_MULTIPLE * rng.usize(1..=2),
            };
            views.push(View {
                of,
                start: Some(start),
                size: wanted.min(room),
            });
        }
    }
    views
}

impl Draw<'_> {
    pub fn view(&mut self, purpose: Use) -> Option<View> {
        let is_sub = self.has(Ingredient::SubBuffers) && !self.one_in(3);
        self.pick_where(&self.layout.views, |view| {
            view.start.is_some() == is_sub && view.of.sharing.allows(purpose)
        })
    }

    /// A buffer that no other thread uses.
    pub fn private_buffer(&mut self) -> Option<Allocation> {
        Some(self.view(Use::MapWrite)?.of)
    }

    pub fn part(&mut self, purpose: Use) -> Option<Part> {
        let view = self.view(purpose)?;
        let element = self.element(&[view.size]);
        let len = self.len(view.size / element);
        self.part_of(view, element, len)
    }

    pub fn part_of(&mut self, view: View, element: usize, len: usize) -> Option<Part> {
        let room = view.size / element;
        (view.size.is_multiple_of(element) && len <= room)
            .then(|| view.part(element, self.range(len, room)))
    }

    /// The two sides of a copy.
    pub fn parts_of(&mut self, from: View, to: View) -> Option<(Part, Part)> {
        let element = self.element(&[from.size, to.size]);
        let len = self.len(from.size.min(to.size) / element);
        let (from, to) = (
            self.part_of(from, element, len)?,
            self.part_of(to, element, len)?,
        );
        are_apart(&from, &to).then_some((from, to))
    }
}
