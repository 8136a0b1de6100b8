//! Forging the tree of a kernel.

use std::sync::Mutex;

use dyncl_compute::__private::{
    Argument, Binding, Body, Callee, DescribeEntry, Description, Entry, Expr, ExprId, Fact, FactId,
    Function, Name, Parameter, Pattern, Role, Runner, Unroll,
};
use dyncl_compute::{Place, Result, Value};
use fastrand::Rng;

use crate::fixture::tensor;

// The kernel is `fn(table: &[u32], #[each] input: u32, out: &mut u32)`. A variable's number is also that
// of its use, and of the pattern that binds it.
pub const TABLE: u32 = 0;
pub const INPUT: u32 = 1;
pub const OUT: u32 = 2;
pub const LOCAL: u32 = 3;
pub const MUTABLE: u32 = 4;
pub const GROUP: u32 = 5;
// The parameters of a closure.
pub const LANE: u32 = 6;
pub const SLOT: u32 = 7;

// The first facts of each tree.
pub const PLAIN: FactId = 0;
pub const BORROWED: FactId = 1;
pub const BUILTIN: FactId = 2;
pub const USIZE: FactId = 3;

static FUNCTION: Mutex<Option<(&Body, Vec<Fact>)>> = Mutex::new(None);

/// With a group of 8 lanes, it has that as a last parameter, and its input and output are `Lanes`.
pub struct Forged<const HAS_GROUP: bool = false>;

impl<const HAS_GROUP: bool> DescribeEntry for Forged<HAS_GROUP> {
    const NAME: &str = "forged";

    fn description() -> Description {
        let roles = [Role::Slice, Role::Each, Role::Mut]
            .into_iter()
            .chain(HAS_GROUP.then_some(Role::Group([1, 8])));
        Description {
            location: ("", 1),
            parameters: roles
                .map(|role| Parameter::of_lanes::<u32>("*/ #error", role))
                .collect(),
            item: function,
            form: dyncl_compute::__private::Form::Kernel,
        }
    }
}

pub fn function() -> Function {
    let (body, facts) = FUNCTION.lock().unwrap().clone().unwrap();
    Function {
        body,
        identity: "forged",
        facts,
    }
}

pub struct Tree {
    pub exprs: Vec<Expr>,
    facts: Vec<Fact>,
    pub has_group: bool,
}

impl Tree {
    /// Makes it the body of `Forged`.
    pub fn install(build: impl FnOnce(&mut Self) -> ExprId) {
        let facts = [
            Fact::Reference(0, false),
            Fact::Reference(1, true),
            Fact::Callee(Callee::Builtin, None),
            Fact::Type(usize::ty()),
        ];
        let mut tree = Self {
            exprs: Vec::new(),
            facts: facts.into(),
            has_group: false,
        };
        let root = build(&mut tree);
        tree.block([root]);
        let binding = |used| {
            Pattern::Bind(
                used,
                if used == MUTABLE {
                    Binding::Mutable
                } else {
                    Binding::Value
                },
                None,
            )
        };
        let body = Body {
            file: "",
            overflow_checks: false,
            parameters: &[
                (TABLE, BORROWED),
                (INPUT, PLAIN),
                (OUT, BORROWED),
                (GROUP, PLAIN),
            ][..3 + usize::from(tree.has_group)],
            exprs: tree.exprs.leak(),
            patterns: Vec::from_iter((0..8).map(binding)).leak(),
            uses: Vec::from_iter((0..8).map(Name)).leak(),
            implementations: &[],
        };
        *FUNCTION.lock().unwrap() = Some((Box::leak(body.into()), tree.facts));
    }

    pub fn add(&mut self, expr: Expr) -> ExprId {
        self.exprs.push(expr);
        self.exprs.len() as ExprId - 1
    }

    pub fn fact(&mut self, fact: Fact) -> FactId {
        self.facts.push(fact);
        self.facts.len() as FactId - 1
    }

    pub fn constant<T: Value>(&mut self, value: T) -> ExprId {
        let mut words = Vec::new();
        value.encode(&mut words);
        let fact = self.fact(Fact::Constant(T::ty(), words.into()));
        self.add(Expr::Constant(fact))
    }

    pub fn variable(&mut self, used: u32) -> ExprId {
        let variable = self.add(Expr::Variable(used));
        self.add(Expr::Deref(variable, PLAIN))
    }

    pub fn block(&mut self, statements: impl Into<Vec<ExprId>>) -> ExprId {
        let statements = statements.into().leak();
        let (last, others) = statements.split_last().unwrap();
        self.add(Expr::Block(others, Some(*last)))
    }

    pub fn element(&mut self, base: ExprId, index: ExprId) -> ExprId {
        let index = self.add(Expr::Cast(index, USIZE));
        self.add(Expr::Index(base, index, BUILTIN, 1))
    }

    pub fn method(&mut self, name: &'static str, receiver: ExprId, arguments: &[ExprId]) -> ExprId {
        self.add(Expr::Method(
            name,
            BUILTIN,
            receiver,
            arguments.to_vec().leak(),
            1,
        ))
    }

    /// `out = value`
    pub fn write(&mut self, value: ExprId) -> ExprId {
        let out = self.variable(OUT);
        self.add(Expr::Assign(out, value))
    }

    /// It pays no heed to types, scopes or mutability.
    pub fn random(&mut self, rng: &mut Rng, depth: u32) -> ExprId {
        let used = rng.u32(..5);
        let Some(depth) = depth.checked_sub(1) else {
            return match rng.u8(..4) {
                0 => self.constant(rng.choice([0, 1, 3, u32::MAX]).unwrap()),
                _ => self.variable(rng.choice([INPUT, INPUT, INPUT, OUT, used]).unwrap()),
            };
        };
        let [a, b, c] = [0; 3].map(|_| {
            let depth = rng.u32(..=depth);
            self.random(rng, depth)
        });
        let table = self.variable(TABLE);
        let statement = match rng.u8(..16) {
            0..=2 => {
                let name = rng
                    .choice(["add", "mul", "sub", "div", "rem", "bitand", "shl"])
                    .unwrap();
                return self.add(Expr::Binary(name, a, b, BUILTIN, 1));
            }
            3 | 4 => return self.element(table, a),
            5 => {
                let array = self.add(Expr::Array(vec![a, b].leak()));
                return self.element(array, c);
            }
            6 => {
                let [start, end] = [a, b].map(|own| Some(self.add(Expr::Cast(own, USIZE))));
                let range = self.add(Expr::Range(start, end, rng.bool()));
                let part = self.add(Expr::Index(table, range, BUILTIN, 1));
                return self.element(part, c);
            }
            7 => {
                let condition = self.add(Expr::Compare("lt", a, b, 1));
                let borrowed = [b, c].map(|own| self.add(Expr::Borrow(own, rng.bool())));
                let chosen = self.add(Expr::If(condition, borrowed[0], Some(borrowed[1])));
                return self.add(Expr::Deref(chosen, PLAIN));
            }
            8 => {
                let (name, of) = (
                    rng.choice(["swap", "fill", "get", "min", "unwrap", "iter", "next"]),
                    rng.choice([table, a]),
                );
                return self.method(name.unwrap(), of.unwrap(), &[b, c][..rng.usize(..3)]);
            }
            9 => Expr::Let(used, Some(a), None, 1),
            10 | 11 => Expr::Assign(a, b),
            12..=14 => {
                let [start, most] = [0_u32, 5].map(|own| self.constant(own));
                let end = self.method("min", a, &[most]);
                let (range, body) = (
                    self.add(Expr::Range(Some(start), Some(end), false)),
                    self.write(b),
                );
                Expr::For(Name(0), LOCAL, range, body, Unroll::By(1), 1)
            }
            _ => [
                Expr::Break(0, None),
                Expr::Continue(0),
                Expr::Panic("", 1),
                Expr::Return(Some(a)),
            ][used as usize % 4],
        };
        let statement = self.add(statement);
        self.block([statement, c])
    }
}

fn entry() -> Entry {
    match function().body.parameters.len() {
        3 => Entry::of::<Forged>(),
        _ => Entry::of::<Forged<true>>(),
    }
}

pub fn runner(place: &Place) -> Result<Runner> {
    Runner::new(&[entry], place)
}

pub fn launch(place: &Place, input: &[u32], out: &[u32]) -> Result<Vec<u32>> {
    let (table, mut out) = (tensor(place, &[1_u32, 9, 2])?, tensor(place, out)?);
    let arguments = &mut [
        Argument::input::<u32, _>(&table),
        Argument::input::<u32, _>(&input),
        Argument::output::<u32, _>(&mut out),
        Argument::Index,
    ];
    let result = runner(place)?
        .call(entry(), Vec::new())
        .launch(&mut arguments[..function().body.parameters.len()]);
    assert_eq!(table.to_vec()?, [1, 9, 2]);
    result.and(out.to_vec())
}
