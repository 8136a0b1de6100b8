//! Choosing vectors in shared virtual memory, and making them on first use.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use dyncl::grain::Grain;
use dyncl::{Pod, Queue, SvmVec};
use fastrand::Rng;

use super::Memory;
use crate::command::{Outcome, optional};
use crate::draw::Draw;
use crate::host::{Located, Name, Rows, bytes, elements};

/// The description of an `SvmVec`, whose elements have 4 or 12 bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Vector {
    pub name: Name,
    pub is_fine: bool,
    pub element: usize,
    pub len: usize,
}

/// Evaluates `$body` with `$G` as the grain of a [`Vector`].
macro_rules! with_grain {
    ($vector:expr, |$G:ident| $body:expr) => {
        $crate::memory::element::with_type!($vector.is_fine, $G, $body, {
            false => dyncl::grain::Coarse,
            true => dyncl::grain::Fine,
        })
    };
}

/// Evaluates `$body` with `$T` as the element of a [`Vector`].
macro_rules! with_svm_element {
    ($vector:expr, |$T:ident| $body:expr) => {
        $crate::memory::element::with_type!($vector.element, $T, $body, {
            4 => u32,
            _ => [u32; 3],
        })
    };
}
pub(crate) use {with_grain, with_svm_element};

impl Vector {
    pub fn whole(self) -> Elements {
        Elements {
            vector: self,
            range: 0..self.len,
        }
    }
}

impl fmt::Debug for Vector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({} of {} B)", self.name, self.len, self.element)
    }
}

#[derive(Clone)]
pub struct Elements {
    pub vector: Vector,
    pub range: Range<usize>,
}

impl Located for Elements {
    fn locate(&self) -> (Name, Rows) {
        let Vector { name, element, .. } = self.vector;
        (
            name,
            Rows::line(self.range.start * element..self.range.end * element),
        )
    }
}

impl fmt::Debug for Elements {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}[{:?}]", self.vector, self.range)
    }
}

pub(super) fn lay_out(rng: &mut Rng) -> Vec<Vector> {
    let kinds = [
        (false, 4),
        (false, 4),
        (false, 12),
        (false, 12),
        (true, 4),
        (true, 12),
    ];
    let vector = |(index, (is_fine, element))| Vector {
        name: Name(if is_fine { "fine" } else { "coarse" }, index),
        is_fine,
        element,
        len: [16, 33, 64, 256, 1025][rng.usize(..5)],
    };
    kinds.into_iter().enumerate().map(vector).collect()
}

impl Draw<'_> {
    pub fn vector(&mut self, fits: impl Fn(&Vector) -> bool) -> Option<Vector> {
        self.pick_where(&self.layout.vectors, fits)
    }

    pub fn elements_of(&mut self, vector: Vector, len: usize) -> Elements {
        Elements {
            vector,
            range: self.range(len, vector.len),
        }
    }

    pub fn elements(&mut self) -> Option<Elements> {
        let vector = self.vector(|_| true)?;
        let len = self.len(vector.len);
        Some(self.elements_of(vector, len))
    }
}

pub(super) type Vectors = BTreeMap<Vector, Rc<dyn Any>>;

impl Memory<'_> {
    pub fn vector<T: Pod, G: Grain>(
        &mut self,
        queue: &Queue,
        vector: Vector,
    ) -> Outcome<Rc<RefCell<SvmVec<T, G>>>> {
        if !self.vectors.contains_key(&vector) {
            let contents = vector
                .name
                .first_contents(self.thread)
                .bytes(vector.len * vector.element);
            let made = optional(SvmVec::<T, G>::from_slice(queue, &elements(&contents)))?;
            self.vectors.insert(vector, Rc::new(RefCell::new(made)));
            self.expected.set(vector.name, contents);
        }
        Ok(self.vectors[&vector]
            .clone()
            .downcast()
            .expect("the types are the vector's"))
    }

    pub fn compare_vector(&mut self, queue: &Queue, vector: Vector) -> Outcome {
        with_svm_element!(vector, |T| with_grain!(vector, |G| {
            let found = self.vector::<T, G>(queue, vector)?.borrow().to_vec(queue)?;
            self.expected.check(&vector.whole(), bytes(&found))
        }))
    }

    pub(super) fn finish_vectors(&mut self, queue: &Queue) -> Outcome {
        let vectors: Vec<_> = self.vectors.keys().copied().collect();
        vectors
            .into_iter()
            .try_for_each(|vector| self.compare_vector(queue, vector))
    }
}
