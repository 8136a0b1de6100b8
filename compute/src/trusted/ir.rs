//! The typed form of a kernel: numbers, flat arrays and counted loops. Calls, references, structs, enums
//! and iterators are gone by now.
#![allow(missing_docs)]

use super::scalar::Scalar;

#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// The dimensions of its items, from 1 to 3.
    pub axes: usize,
    /// The rows and columns of lanes in a work-group, if the body is that of a group. It then has two axes.
    pub group: Option<[usize; 2]>,
    /// The size of a work-group, if a kernel without a `group` asks for one. It changes only the speed.
    pub work_items: Option<usize>,
    pub parameters: Vec<Parameter>,
    pub variables: Vec<Variable>,
    pub body: Vec<Statement>,
}

impl Kernel {
    /// The rows and columns of work-items that its work-groups must have.
    pub(crate) fn required_group(&self) -> Option<[usize; 2]> {
        (self.group).or(self.work_items.map(|columns| [1, columns]))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    Number(Scalar),
    /// Elements of so many bytes each.
    Memory(Access, usize),
}

/// What the items of a launch may do with memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// All read any element.
    Read,
    /// The same, by so many coordinates.
    Grid(usize),
    /// Each reads its own element.
    Each,
    /// Each reads and writes its own element.
    Own,
    /// Each reads any element of its own row.
    EachRow,
    /// Each reads and writes any element of its own row.
    OwnRow,
    /// All change any element, atomically.
    Atomic,
    /// All add to any `u32`, atomically. The earlier value that they get is unspecified.
    Counted,
    /// All write any element, and none reads one.
    Scatter,
}

#[derive(Clone, Debug)]
pub enum Variable {
    /// It starts as 0.
    Number(Scalar),
    /// So many private numbers, which start as 0.
    Array(Scalar, usize),
    /// Constants, by their bits.
    Table(Scalar, Vec<u64>),
    /// So many numbers for each lane of a group, which start as 0. They are private unless other lanes read
    /// them. Padding puts the lanes of one column in different banks of local memory.
    Slots {
        scalar: Scalar,
        len: usize,
        is_padded: bool,
    },
    /// So many integers of a group, which start as 0. Phases change them atomically, and the code between
    /// phases reads them.
    Atomics(Scalar, usize),
}

/// A value that is set once, and is known until the end of its block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Temp(pub u32, pub Scalar);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Temp(Temp),
    /// By its low bits.
    Constant(Scalar, u64),
}

pub type Label = u32;
/// The number of a check, from 1 on.
pub type Site = u16;

#[derive(Clone, Debug)]
pub enum Statement {
    Let(Temp, Expr),
    Store(Address, Operand),
    /// Notes the site unless the condition holds. The item goes on, but starts no long loop.
    Check(Operand, Site),
    If(Operand, Vec<Statement>, Vec<Statement>),
    Block(Label, Vec<Statement>),
    /// Jumps to the end of a block that it is in.
    Exit(Label),
    For(Loop),
    /// What each lane of a group does by itself. All that is outside phases is the same for the whole group.
    Phase(Lanes, Vec<Statement>),
    /// Only the passes place one.
    Barrier,
    /// A barrier at which the lanes learn whether a check of any has failed.
    Poll,
}

/// The lanes that run a phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    All,
    /// Those that have an item. Only such a phase may access an item's own elements.
    Inside,
}

#[derive(Clone, Debug)]
pub struct Loop {
    /// It runs from 0 up to `count`, which is a `u32` or a `u64`.
    pub counter: Temp,
    pub count: Operand,
    /// How many iterations the compiler is asked to put in one, or 1.
    pub unroll: u8,
    pub body: Vec<Statement>,
}

#[derive(Clone, Debug)]
pub enum Expr {
    Operation(Op, Vec<Operand>),
    Input(Input),
    Load(Address),
    /// Changes an integer of 32 or 64 bits, and has its earlier value.
    Atomic(AtomicOp, Address, Vec<Operand>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicOp {
    Add,
    Swap,
    /// It has two operands: the expected value, and the new one.
    CompareExchange,
    Min,
    Max,
    And,
    Or,
    Xor,
}

impl AtomicOp {
    /// Its name in OpenCL C, and the extension that has it for 64 bits.
    pub(crate) fn names(self) -> (&'static str, &'static str) {
        let name = ["add", "xchg", "cmpxchg", "min", "max", "and", "or", "xor"][self as usize];
        match self {
            Self::Add | Self::Swap | Self::CompareExchange => (name, "cl_khr_int64_base_atomics"),
            _ => (name, "cl_khr_int64_extended_atomics"),
        }
    }
}

/// What a launch tells its items.
#[derive(Clone, Copy, Debug)]
pub enum Input {
    Number(usize),
    /// The elements of a parameter, or of each of its rows, as a `usize`.
    Len(usize),
    /// Those of a grid along an axis, as a `u32`.
    Side(usize, usize),
    /// The item's index, as a `usize`.
    Item,
    /// Its place along one of several axes, as a `u32`.
    Coordinate(usize),
    // A group has these `u32`s in place of the last two, for each axis.
    /// The lane's place in its group.
    Lane(usize),
    /// The place of the group's first lane among the items.
    Origin(usize),
    /// The number of items.
    Items(usize),
}

#[derive(Clone, Debug)]
pub enum Address {
    Variable(usize),
    /// A number of an array or a table.
    Element(usize, Index),
    /// A number among those of the lane with this index in its group, or among the lane's own.
    Slot(usize, Option<Index>, Index),
    /// Of a parameter's element, the number with this index, as if all in it had the type of this one.
    Memory(usize, Element, Index),
}

#[derive(Clone, Debug)]
pub enum Element {
    Own,
    At(Index),
    /// In a grid, the nearest to these `u32`s.
    Nearest(Vec<Operand>),
}

/// A `usize`.
#[derive(Clone, Copy, Debug)]
pub struct Index {
    pub value: Operand,
    /// Only the passes are believed in this.
    pub is_in_range: bool,
}

/// Operands have one type, and so has the result, unless stated. Integers wrap around.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    /// The upper half of the product of two `u64`s.
    MulHigh,
    // Whether the integers' exact result fits their type.
    AddFits,
    SubFits,
    MulFits,
    And,
    Or,
    Xor,
    Min,
    Max,
    // The amount is a `u32`, of which only the low bits count.
    Shl,
    Shr,
    // Of a `u32` or a `u64`.
    LeadingZeros,
    CountOnes,
    Equal,
    Less,
    LessOrEqual,
    /// The second operand if the first is true, and otherwise the third.
    Select,
    /// Rust's `as`.
    Cast(Scalar),
    /// The same bits, between a float and an unsigned integer.
    Reinterpret(Scalar),
    Negate,
    IsNan,
    /// The function of floats that has this place in [`FUNCTIONS`].
    Function(usize),
}

/// Rust's methods of floats that are one function of OpenCL C, and how many operands they have.
pub const FUNCTIONS: &[(&str, &str, usize)] = &[
    ("abs", "fabs", 1),
    ("acos", "acos", 1),
    ("acosh", "acosh", 1),
    ("asin", "asin", 1),
    ("asinh", "asinh", 1),
    ("atan", "atan", 1),
    ("atan2", "atan2", 2),
    ("atanh", "atanh", 1),
    ("cbrt", "cbrt", 1),
    ("ceil", "ceil", 1),
    ("copysign", "copysign", 2),
    ("cos", "cos", 1),
    ("cosh", "cosh", 1),
    ("exp", "exp", 1),
    ("exp2", "exp2", 1),
    ("exp_m1", "expm1", 1),
    ("floor", "floor", 1),
    ("hypot", "hypot", 2),
    ("ln", "log", 1),
    ("ln_1p", "log1p", 1),
    ("log10", "log10", 1),
    ("log2", "log2", 1),
    ("max", "fmax", 2),
    ("min", "fmin", 2),
    ("mul_add", "fma", 3),
    ("powf", "pow", 2),
    ("round", "round", 1),
    ("round_ties_even", "rint", 1),
    ("sin", "sin", 1),
    ("sinh", "sinh", 1),
    ("sqrt", "sqrt", 1),
    ("tan", "tan", 1),
    ("tanh", "tanh", 1),
    ("trunc", "trunc", 1),
];

impl Op {
    /// The type of the result, if it takes operands of these types.
    pub(crate) fn result(self, operands: &[Scalar]) -> Option<Scalar> {
        use {Op::*, Scalar::*};
        let is_alike = operands.windows(2).all(|pair| pair[0] == pair[1]);
        Some(match (self, operands) {
            (Select, &[Bool, a, b]) if a == b => a,
            (Shl | Shr, &[a, U32]) if a.is_integer() => a,
            _ if !is_alike => return None,
            (Add | Sub | Mul | Div | Rem, &[a, _]) if a != Bool => a,
            (MulHigh, [U64, _]) => U64,
            (AddFits | SubFits | MulFits, [a, _]) if a.is_integer() => Bool,
            (And | Or | Xor | Min | Max, &[a, _]) if !a.is_float() => a,
            (LeadingZeros | CountOnes, [U32 | U64]) => U32,
            (Equal | Less | LessOrEqual, [_, _]) => Bool,
            (Cast(to), &[from]) if to != Bool || from == Bool => to,
            (Reinterpret(to), &[from])
                if matches!(
                    (from, to),
                    (F32, U32) | (U32, F32) | (F64, U64) | (U64, F64)
                ) =>
            {
                to
            }
            (Negate, &[a]) if a.is_float() => a,
            (IsNan, [a]) if a.is_float() => Bool,
            (Function(index), &[a, ..])
                if a.is_float() && FUNCTIONS.get(index)?.2 == operands.len() =>
            {
                a
            }
            _ => return None,
        })
    }
}

impl Access {
    pub(crate) fn writes(self) -> bool {
        !matches!(
            self,
            Self::Read | Self::Grid(_) | Self::Each | Self::EachRow
        )
    }

    /// Whether a launch passes its length, or that of its rows.
    pub(crate) fn has_len(self) -> bool {
        !matches!(self, Self::Grid(_) | Self::Each | Self::Own)
    }

    pub(crate) fn has_rows(self) -> bool {
        matches!(self, Self::EachRow | Self::OwnRow)
    }
}

impl Variable {
    pub(crate) fn scalar(&self) -> Scalar {
        let (Self::Number(scalar)
        | Self::Array(scalar, _)
        | Self::Table(scalar, _)
        | Self::Slots { scalar, .. }
        | Self::Atomics(scalar, _)) = self;
        *scalar
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Number(_) => 1,
            Self::Array(_, len) | Self::Slots { len, .. } | Self::Atomics(_, len) => *len,
            Self::Table(_, values) => values.len(),
        }
    }
}

impl Operand {
    pub(crate) fn scalar(self) -> Scalar {
        let (Self::Temp(Temp(_, scalar)) | Self::Constant(scalar, _)) = self;
        scalar
    }

    /// The value of an integer constant, or the bits of a float.
    pub(crate) fn constant(self) -> Option<i128> {
        match self {
            Self::Constant(scalar, bits) => Some(scalar.wrap(bits.into())),
            Self::Temp(_) => None,
        }
    }
}

impl From<Operand> for Index {
    fn from(value: Operand) -> Self {
        let is_in_range = false;
        Self { value, is_in_range }
    }
}

impl Loop {
    /// A short loop runs even after a failed check, which keeps it plain to unroll.
    pub(crate) fn is_short(&self) -> bool {
        self.count.constant().is_some_and(|count| count <= 256)
    }
}

impl Statement {
    pub(crate) fn can_fail(&self) -> bool {
        matches!(self, Self::Check(condition, _) if condition.constant() != Some(1))
    }

    /// The blocks that are directly in it.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = &Vec<Self>> {
        let blocks = match self {
            Self::If(_, then, otherwise) => [Some(then), Some(otherwise)],
            Self::Block(_, body) | Self::For(Loop { body, .. }) | Self::Phase(_, body) => {
                [Some(body), None]
            }
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }

    pub(crate) fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Vec<Self>> {
        let blocks = match self {
            Self::If(_, then, otherwise) => [Some(then), Some(otherwise)],
            Self::Block(_, body) | Self::For(Loop { body, .. }) | Self::Phase(_, body) => {
                [Some(body), None]
            }
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }

    /// What it accesses, and the type of the number there.
    pub(crate) fn access_mut(&mut self) -> Option<(&mut Address, Scalar)> {
        match self {
            Self::Let(temp, Expr::Load(address) | Expr::Atomic(_, address, _)) => {
                Some((address, temp.1))
            }
            Self::Store(address, value) => Some((address, value.scalar())),
            _ => None,
        }
    }
}

/// Calls `visit` for each statement at any depth, in order.
pub(crate) fn walk<'a>(block: &'a [Statement], visit: &mut dyn FnMut(&'a Statement)) {
    for statement in block {
        visit(statement);
        statement.blocks().for_each(|inner| walk(inner, visit));
    }
}

pub(crate) fn walk_mut(block: &mut [Statement], visit: &mut dyn FnMut(&mut Statement)) {
    for statement in block {
        visit(statement);
        statement
            .blocks_mut()
            .for_each(|inner| walk_mut(inner, visit));
    }
}

pub(crate) fn contains(block: &[Statement], is_wanted: fn(&Statement) -> bool) -> bool {
    let is_inside = |own: &Statement| own.blocks().any(|inner| contains(inner, is_wanted));
    block.iter().any(|own| is_wanted(own) || is_inside(own))
}
