//! Where values that change are kept.
//!
//! Storage mirrors a value's type, with a variable of the typed form for each number in it. Within an
//! array, that variable is an array too, so an array of structs becomes a struct of arrays.
//!
//! Private storage takes its shape from what is stored in it. So the payload of a `None` has no shape until
//! a `Some` is stored. A loop that changes the shape of older storage is lowered again, as its next
//! iteration reads what this one has stored.

mod access;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::number::Number;
use super::pointer::Pointer;
use super::value::{Kind, Value};
use super::{Flow, Lowering};
use crate::error::Location;
use crate::trusted::ir::{Access, Address, Element, Op, Operand, Parameter, Variable};
use crate::trusted::scalar::{Interval, Scalar};
use crate::types::{Type, offsets};

/// An array of up to so many numbers is read into a list.
pub(super) const MAX_LISTED: usize = 4;
/// The serial number of storage that is read only after all that is stored in it.
const RESULT: u32 = u32::MAX;

pub(super) struct Storage {
    pub shape: RefCell<Shape>,
    /// How many of it there are, if it is within an array.
    copies: Option<usize>,
    serial: Cell<u32>,
    is_private: bool,
    /// Whether each lane of a group has its own, which others may read.
    pub is_slot: bool,
}

pub(super) enum Shape {
    Unknown,
    Number(Scalar, Home),
    Record(Kind, Vec<Rc<Storage>>),
    /// An element's position is `scale` times the array's, plus `stride` times its index.
    Array {
        len: usize,
        scale: usize,
        stride: usize,
        element: Rc<Storage>,
    },
    /// So many elements of a parameter.
    Elements(Number, Rc<Storage>),
    Pointer(Pointer),
    Lanes(Rc<Storage>),
}

#[derive(Clone)]
pub(super) enum Home {
    /// With all that has been stored there.
    Variable(usize, Rc<Cell<Option<Interval>>>),
    /// The index of a variable that is an array. It is free again once only [`Arrays`] has it.
    Array(Rc<usize>),
    Slots(usize),
    /// A parameter, and the offset in each of its elements. Positions count bytes.
    Memory(usize, usize),
}

#[derive(Clone)]
pub(super) struct Place {
    pub storage: Rc<Storage>,
    /// Which of a parameter's elements it is in, or which lane's slot.
    pub element: Number,
    /// Whether that lane may be another than the running one.
    pub is_foreign: bool,
    /// In a grid, that is the nearest to these coordinates.
    pub nearest: Option<Rc<[Operand]>>,
    pub position: Number,
    /// Nothing writes it while this is in use.
    pub is_frozen: bool,
}

/// An item's private arrays.
#[derive(Default)]
pub(super) struct Arrays {
    /// Those of a group's phases are the second list.
    all: [Vec<Rc<usize>>; 2],
    /// Whether one serves another value once its own has ended. That saves room, but one dynamic index
    /// then keeps them all out of registers.
    pub are_reused: bool,
    /// Where the room last grew.
    pub growth: Location,
}

impl Storage {
    pub fn fixed(shape: Shape) -> Rc<Self> {
        Rc::new(Self {
            shape: shape.into(),
            copies: None,
            serial: 0.into(),
            is_private: false,
            is_slot: false,
        })
    }

    /// What is at `offset` in each element of a parameter.
    pub fn in_memory(parameter: usize, ty: &Type, offset: usize) -> Rc<Self> {
        Self::fixed(match ty {
            Type::Number(scalar) => Shape::Number(*scalar, Home::Memory(parameter, offset)),
            Type::Array(element, len, _) => Shape::Array {
                len: *len,
                scale: 1,
                stride: element.size(),
                element: Self::in_memory(parameter, element, offset),
            },
            Type::Record(class, fields) => {
                let fields = offsets(fields)
                    .map(|(at, field)| Self::in_memory(parameter, field, offset + at));
                Shape::Record(Kind::Class(class.clone()), fields.collect())
            }
            Type::Borrowing(_) => Shape::Unknown,
        })
    }

    /// New storage within this, so many times over if that is an array's length.
    pub fn child(&self, times: Option<usize>) -> Rc<Self> {
        let copies = times.map_or(self.copies, |times| {
            Some(times.saturating_mul(self.copies.unwrap_or(1)))
        });
        Rc::new(Self {
            shape: Shape::Unknown.into(),
            copies,
            serial: self.serial.clone(),
            is_private: true,
            is_slot: self.is_slot,
        })
    }

    /// New storage within this, for each lane.
    pub fn slots(&self) -> Rc<Self> {
        Rc::new(Self {
            shape: Shape::Unknown.into(),
            copies: self.copies.or(Some(1)),
            serial: self.serial.clone(),
            is_private: true,
            is_slot: true,
        })
    }

    fn renumber(&self, serial: u32) {
        self.serial.set(serial);
        match &*self.shape.borrow() {
            Shape::Record(_, fields) => fields.iter().for_each(|own| own.renumber(serial)),
            Shape::Array { element, .. } | Shape::Lanes(element) => element.renumber(serial),
            Shape::Pointer(pointer) => pointer.parts.iter().for_each(|own| own.renumber(serial)),
            _ => {}
        }
    }
}

impl Place {
    pub fn of(storage: Rc<Storage>, is_frozen: bool) -> Self {
        Self {
            storage,
            element: 0_usize.into(),
            is_foreign: false,
            nearest: None,
            position: 0_usize.into(),
            is_frozen,
        }
    }

    pub fn part(&self, storage: &Rc<Storage>) -> Self {
        Self {
            storage: storage.clone(),
            ..self.clone()
        }
    }

    /// Whether nothing else can reach it, as after its variable's scope.
    fn is_last(&self) -> bool {
        self.storage.is_private && Rc::strong_count(&self.storage) == 1
    }
}

impl Lowering {
    fn new_place(&mut self, serial: u32) -> Place {
        let storage = Storage {
            shape: Shape::Unknown.into(),
            copies: None,
            serial: serial.into(),
            is_private: true,
            is_slot: false,
        };
        Place::of(storage.into(), false)
    }

    pub fn new_variable(&mut self) -> Place {
        let serial = self.next_serial();
        self.new_place(serial)
    }

    /// For the value of a branch or a block.
    pub fn new_result(&mut self) -> Place {
        self.new_place(RESULT)
    }

    /// A new variable with this value.
    pub fn own(&mut self, value: Value) -> Flow<Value> {
        let place = self.new_variable();
        self.store_at(&place, value)?;
        Ok(place.into())
    }

    pub fn note_change(&mut self, storage: &Storage) {
        self.oldest_change = self.oldest_change.min(storage.serial.get());
    }

    /// Gives storage its shape, unless it has one.
    pub fn shape(&mut self, storage: &Storage, make: impl FnOnce(&mut Self) -> Shape) {
        if matches!(*storage.shape.borrow(), Shape::Unknown) {
            storage.shape.replace(make(self));
            self.note_change(storage);
        }
    }

    pub fn shape_array(&mut self, storage: &Storage, len: usize) {
        self.shape(storage, |_| Shape::Array {
            len,
            scale: len,
            stride: 1,
            element: storage.child(Some(len)),
        });
    }

    fn new_home(&mut self, scalar: Scalar, storage: &Storage) -> Home {
        let (variables, all) = (
            &mut self.kernel.variables,
            &mut self.arrays.all[usize::from(self.lane.is_some())],
        );
        let Some(len) = storage.copies.map(|copies| copies.max(1)) else {
            variables.push(Variable::Number(scalar));
            return Home::Variable(variables.len() - 1, Rc::default());
        };
        if storage.is_slot {
            variables.push(Variable::Slots {
                scalar,
                len,
                is_padded: false,
            });
            self.arrays.growth = self.location;
            return Home::Slots(variables.len() - 1);
        }
        let free = all.iter().filter(|own| {
            self.arrays.are_reused
                && Rc::strong_count(own) == 1
                && variables[***own].scalar() == scalar
        });
        // The smallest that has room, or else the one that grows least.
        let best = free.min_by_key(|own| {
            (
                variables[***own].len() < len,
                variables[***own].len().abs_diff(len),
            )
        });
        let array = best.cloned().unwrap_or_else(|| {
            variables.push(Variable::Array(scalar, 0));
            all.push(Rc::new(variables.len() - 1));
            all[all.len() - 1].clone()
        });
        if variables[*array].len() < len {
            (variables[*array], self.arrays.growth) = (Variable::Array(scalar, len), self.location);
        }
        Home::Array(array)
    }

    fn address(&mut self, place: &Place, scalar: Scalar, home: &Home) -> Address {
        match *home {
            Home::Variable(variable, _) => Address::Variable(variable),
            Home::Array(ref variable) => {
                Address::Element(**variable, place.position.operand.into())
            }
            Home::Slots(variable) => Address::Slot(
                variable,
                place.is_foreign.then(|| place.element.operand.into()),
                place.position.operand.into(),
            ),
            Home::Memory(parameter, offset) => {
                let element = match (&place.nearest, self.kernel.parameters[parameter]) {
                    (Some(at), _) => Element::Nearest(at.to_vec()),
                    (_, Parameter::Memory(Access::Each | Access::Own, _)) => Element::Own,
                    _ => Element::At(place.element.operand.into()),
                };
                let byte = self.add(place.position, offset);
                let lane = self.op(Op::Div, &[byte, scalar.size().into()]);
                Address::Memory(parameter, element, lane.operand.into())
            }
        }
    }
}
