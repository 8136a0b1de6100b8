//! Attempts at undefined behaviour from safe code, through the interface that the macro calls. Oclgrind,
//! whose reports fail a case, sees any bad access that gets through.
#![forbid(unsafe_code)]

use std::sync::Mutex;

use dyncl_compute::__private::{
    Argument, Binding, Body, Callee, DescribeEntry, Description, Entry, Expr, ExprId, Fact, FactId,
    Function, Name, Parameter, Pattern, Role, Runner, Unroll,
};
use dyncl_compute::ErrorKind::{FailedCheck, InvalidInput, Unsupported};
use dyncl_compute::{Place, Result, Value};
use fastrand::Rng;
use test_harness::{Implementation, Outcome, cases, driver, skip};

use crate::fixture::{assert_refused, at_own_version, device, tensor};

cases![
    no_text_of_the_users_reaches_the_source,
    unsound_trees_are_refused,
    arguments_must_fit_the_tree,
    random_trees_are_refused_or_harmless,
    deep_branches_are_right_or_refused,
];

#[dyncl_compute::device]
mod named {
    #[kernel]
    pub fn narrow(table: &[u8], #[each] kernel: u8, fault: &mut u8) {
        assert!(kernel < 200, "*/ #error");
        let get_group_id = [kernel];
        *fault = table[usize::from(get_group_id[0])];
    }
}

fn no_text_of_the_users_reaches_the_source() -> Outcome {
    at_own_version()?;
    let (ops, mut out) = (named::Kernels::new(&device()?)?, [0]);
    ops.narrow(&[5, 6], &[1], &mut out)?;
    assert_eq!(out, [6]);
    assert_refused(ops.narrow(&[5, 6], &[200], &mut out), FailedCheck, "#error");
    let source = ops.source("narrow")?;
    assert!(
        !["narrow", "table", "error"]
            .iter()
            .any(|word| source.contains(word)),
        "{source}"
    );
    Ok(())
}

// The kernel is `fn(table: &[u32], #[each] input: u32, out: &mut u32)`. A variable's number is also that
// of its use, and of the pattern that binds it.
const TABLE: u32 = 0;
const INPUT: u32 = 1;
const OUT: u32 = 2;
const LOCAL: u32 = 3;

// The first facts of each tree.
const PLAIN: FactId = 0;
const BORROWED: FactId = 1;
const BUILTIN: FactId = 2;
const USIZE: FactId = 3;

static FUNCTION: Mutex<Option<(&Body, Vec<Fact>)>> = Mutex::new(None);

struct Forged;

impl DescribeEntry for Forged {
    const NAME: &str = "forged";

    fn description() -> Description {
        let parameter = |role| Parameter {
            name: "*/ #error",
            role,
            ty: u32::ty(),
        };
        Description {
            location: ("", 1),
            parameters: [Role::Slice, Role::Each, Role::Mut].map(parameter).into(),
            item: function,
            reduction: None,
        }
    }
}

fn function() -> Function {
    let (body, facts) = FUNCTION.lock().unwrap().clone().unwrap();
    Function {
        body,
        identity: "forged",
        facts,
    }
}

struct Tree {
    exprs: Vec<Expr>,
    facts: Vec<Fact>,
}

impl Tree {
    /// Makes it the body of `Forged`.
    fn install(build: impl FnOnce(&mut Self) -> ExprId) {
        let facts = [
            Fact::Reference(0, false),
            Fact::Reference(1, true),
            Fact::Callee(Callee::Builtin, None),
            Fact::Type(usize::ty()),
        ];
        let mut tree = Self {
            exprs: Vec::new(),
            facts: facts.into(),
        };
        let root = build(&mut tree);
        tree.block([root]);
        let binding = |used| {
            Pattern::Bind(
                used,
                if used > LOCAL {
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
            parameters: &[(TABLE, BORROWED), (INPUT, PLAIN), (OUT, BORROWED)],
            exprs: tree.exprs.leak(),
            patterns: Vec::from_iter((0..5).map(binding)).leak(),
            uses: &[Name(0), Name(1), Name(2), Name(3), Name(4)],
            implementations: &[],
        };
        *FUNCTION.lock().unwrap() = Some((Box::leak(body.into()), tree.facts));
    }

    fn add(&mut self, expr: Expr) -> ExprId {
        self.exprs.push(expr);
        self.exprs.len() as ExprId - 1
    }

    fn fact(&mut self, fact: Fact) -> FactId {
        self.facts.push(fact);
        self.facts.len() as FactId - 1
    }

    fn constant<T: Value>(&mut self, value: T) -> ExprId {
        let mut words = Vec::new();
        value.encode(&mut words);
        let fact = self.fact(Fact::Constant(T::ty(), words.into()));
        self.add(Expr::Constant(fact))
    }

    fn variable(&mut self, used: u32) -> ExprId {
        let variable = self.add(Expr::Variable(used));
        self.add(Expr::Deref(variable, PLAIN))
    }

    fn block(&mut self, statements: impl Into<Vec<ExprId>>) -> ExprId {
        let statements = statements.into().leak();
        let (last, others) = statements.split_last().unwrap();
        self.add(Expr::Block(others, Some(*last)))
    }

    fn element(&mut self, base: ExprId, index: ExprId) -> ExprId {
        let index = self.add(Expr::Cast(index, USIZE));
        self.add(Expr::Index(base, index, BUILTIN, 1))
    }

    fn method(&mut self, name: &'static str, receiver: ExprId, arguments: &[ExprId]) -> ExprId {
        self.add(Expr::Method(
            name,
            BUILTIN,
            receiver,
            arguments.to_vec().leak(),
            1,
        ))
    }

    /// `out = value`
    fn write(&mut self, value: ExprId) -> ExprId {
        let out = self.variable(OUT);
        self.add(Expr::Assign(out, value))
    }

    /// It pays no heed to types, scopes or mutability.
    fn random(&mut self, rng: &mut Rng, depth: u32) -> ExprId {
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

fn runner(place: &Place) -> Result<Runner> {
    Runner::new(&[Entry::of::<Forged>], place)
}

fn launch(place: &Place, input: &[u32], out: &[u32]) -> Result<Vec<u32>> {
    let (table, mut out) = (tensor(place, &[1_u32, 9, 2])?, tensor(place, out)?);
    let arguments = &mut [
        Argument::input::<u32, _>(&table),
        Argument::input::<u32, _>(&input),
        Argument::output::<u32, _>(&mut out),
    ];
    let result = runner(place)?.launch(Entry::of::<Forged>(), arguments);
    assert_eq!(table.to_vec()?, [1, 9, 2]);
    result.and(out.to_vec())
}

fn unsound_trees_are_refused() -> Outcome {
    /// It is given the table, the input and a 1.
    type Attempt = (fn(&mut Tree, [ExprId; 3]) -> ExprId, &'static str);
    #[rustfmt::skip]
    let attempts: &[Attempt] = &[
        (|t, [table, _, one]| { let to = t.element(table, one); t.add(Expr::Assign(to, one)) }, "not mutable"),
        (|t, [_, input, one]| t.add(Expr::Assign(input, one)), "not mutable"),
        (|t, [table, _, one]| t.method("fill", table, &[one]), "a copy of a slice"),
        (|t, _| { let all = t.variable(TABLE); t.add(Expr::Let(4, Some(all), None, 1)) }, "a copy of a slice"),
        (|t, _| { let long = t.constant(1_u64); t.write(long) }, "such an access"),
        (|t, [_, input, one]| t.element(input, one), "no array or slice"),
        (|t, [table, _, one]| t.method("clamped", table, &[one, one]), "the method"),
        (|t, [table, _, one]| t.method("add", table, &[one, one]), "the method"),
        (|t, _| t.variable(LOCAL), "not in scope"),
        (|t, _| t.add(Expr::Break(0, None)), "not around it"),
        (|t, [_, input, _]| t.add(Expr::Binary("+ *(global uint *)0 +", input, input, BUILTIN, 1)), "on integers"),
        (|t, [_, input, _]| t.add(Expr::Field(input, "x; *faults = 1")), "the field"),
        (|t, [_, input, _]| { let float = t.constant(1_f32); let sum = t.add(Expr::Binary("add", float, input, BUILTIN, 1)); t.write(sum) }, "these operands"),
        (|t, _| t.add(Expr::Borrow(t.exprs.len() as u32, false)), "nests more"),
        (|t, _| t.add(Expr::Borrow(9999, false)), "this expression"),
        (|t, [_, input, _]| {
            let len = t.fact(Fact::Length(usize::MAX / 4 + 2));
            let array = t.add(Expr::Repeat(input, len, 1));
            let element = t.element(array, input);
            t.write(element)
        }, "the limit is 4096"),
        (|t, [table, input, one]| {
            let fact = t.fact(Fact::Callee(Callee::Function(function), Some("forged")));
            let callee = t.add(Expr::Function(fact, "forged", 1));
            t.add(Expr::Call(callee, vec![table, input, one].leak(), 1))
        }, "no recursion"),
        (|t, [_, input, _]| { let write = t.write(input); (0..40).fold(write, |half, _| t.block([half, half])) }, "too many operations"),
    ];
    at_own_version()?;
    let place = device()?;
    for &(build, words) in attempts {
        Tree::install(|tree| {
            let given = [
                tree.add(Expr::Variable(TABLE)),
                tree.variable(INPUT),
                tree.constant(1_u32),
            ];
            build(tree, given)
        });
        assert_refused(launch(&place, &[0], &[0]), Unsupported, words);
    }
    Ok(())
}

/// A driver that ignored a branch could ignore one that guards an access.
fn deep_branches_are_right_or_refused() -> Outcome {
    if driver().is(Implementation::IntelCpu) {
        return skip("this compiler takes 20 seconds for them");
    }
    at_own_version()?;
    let place = device()?;
    for depth in [47, 90] {
        Tree::install(|tree| {
            let (input, out, one) = (
                tree.variable(INPUT),
                tree.variable(OUT),
                tree.constant(1_u32),
            );
            let count = tree.add(Expr::Compound("add_assign", out, one, BUILTIN, 1));
            (0..depth).fold(count, |inner, level| {
                let bound = tree.constant(3 + level * 2_u32);
                let (condition, then) = (
                    tree.add(Expr::Compare("ne", input, bound, 1)),
                    tree.block([inner, count]),
                );
                tree.add(Expr::If(condition, then, None))
            })
        });
        match launch(&place, &[0, 2, 3, 7], &[0; 4]) {
            result @ Err(_) if depth == 90 && driver().is(Implementation::Rusticl) => {
                assert_refused(result, Unsupported, "early exits nest");
            }
            result => assert_eq!(result?, [depth + 1, depth + 1, depth - 1, depth - 3]),
        }
    }
    Ok(())
}

fn arguments_must_fit_the_tree() -> Outcome {
    at_own_version()?;
    Tree::install(|tree| {
        let input = tree.variable(INPUT);
        tree.write(input)
    });
    let (runner, words, mut bytes) = (runner(&device()?)?, [0_u32; 4], [0_u8; 4]);
    let refused = |arguments: &mut [Argument<'_>], words| {
        assert_refused(
            runner.launch(Entry::of::<Forged>(), arguments),
            InvalidInput,
            words,
        );
    };
    let mut other = words;
    let input = || Argument::input::<u32, _>(&words);
    refused(&mut [input()], "parameters' kinds");
    refused(&mut [input(), input(), input()], "parameters' kinds");
    refused(
        &mut [input(), input(), Argument::Value(&0xdead_u64)],
        "parameters' kinds",
    );
    // They are as many, but not as large.
    refused(
        &mut [input(), input(), Argument::output::<u8, _>(&mut bytes)],
        "do not fit",
    );
    refused(
        &mut [input(), input(), Argument::Output(&mut other, 0)],
        "do not divide",
    );
    Ok(())
}

/// The trees that the library accepts are joined in one kernel, as each build is slow.
fn random_trees_are_refused_or_harmless() -> Outcome {
    at_own_version()?;
    let random = |tree: &mut Tree, seed| {
        let value = tree.random(&mut Rng::with_seed(seed), 4);
        tree.write(value)
    };
    let (mut accepted, mut refused) = (Vec::new(), 0);
    for seed in 0..3000 {
        Tree::install(|tree| random(tree, seed));
        match runner(&Place::Host)?.source("forged") {
            Ok(source) if source.contains("for (") && source.contains("_len ?") => {
                accepted.push(seed)
            }
            Ok(_) => {}
            Err(_) => refused += 1,
        }
    }
    assert!(
        accepted.len() >= 40 && refused > 1000,
        "{} and {refused}",
        accepted.len()
    );

    Tree::install(|tree| {
        let (out, nothing) = (tree.variable(OUT), tree.add(Expr::Tuple(&[])));
        (0..40_u32)
            .zip(accepted)
            .fold(nothing, |otherwise, (index, seed)| {
                let (index, then) = (tree.constant(index), random(tree, seed));
                let condition = tree.add(Expr::Compare("eq", out, index, 1));
                tree.add(Expr::If(condition, then, Some(otherwise)))
            })
    });
    let (input, out): (Vec<_>, Vec<_>) = (0..40 * 8).map(|i| (i % 8, i / 8)).unzip();
    assert_refused(launch(&device()?, &input, &out), FailedCheck, "");
    Ok(())
}
