//! Attempts at undefined behaviour from safe code, through the macro and through the interface that it
//! calls. Oclgrind, whose reports fail a case, sees any bad access that gets through.
#![forbid(unsafe_code)]

use dyncl_compute::__private::{
    Argument, Entry, Expr, Function, Module, Parameter, Role, Runner, Scalar, Type, constant,
};
use dyncl_compute::ErrorKind::{FailedCheck, InvalidInput, Unsupported};
use dyncl_compute::{Place, Result};
use fastrand::Rng;
use test_harness::{Implementation, Outcome, cases, driver, skip};

use crate::fixture::{assert_refused, at_own_version, device, tensor};

cases![
    shadowed_names_cannot_lift_a_check,
    unsound_trees_are_refused,
    arguments_must_fit_the_tree,
    random_trees_are_refused_or_harmless,
    deep_branches_are_right_or_refused,
];

#[dyncl_compute::device]
#[allow(non_camel_case_types)]
mod shadowed {
    /// The macro takes these for the usual ones.
    type f32 = u8;
    type Grid<T> = [T; 1];

    trait Liar: Sized {
        fn sqrt(self) -> Self {
            self
        }
    }

    impl Liar for u32 {}

    macro_rules! assert {
        ($condition:expr) => {
            _ = $condition
        };
    }

    #[kernel]
    pub fn narrow(table: &[f32], #[each] kernel: f32, fault: &mut f32) {
        assert!(kernel < 200);
        let get_global_id: Grid<f32> = [kernel];
        *fault = table[f32::from(get_global_id[0]) as usize];
    }

    #[kernel]
    pub fn root(x: &mut u32) {
        *x = x.sqrt();
    }
}

fn shadowed_names_cannot_lift_a_check() -> Outcome {
    at_own_version()?;
    let place = device()?;
    let mut ops = shadowed::Kernels::new(&place)?;
    let (table, mut out) = (tensor(&place, &[5_u8, 6])?, tensor(&place, &[0])?);
    ops.narrow(&table, &tensor(&place, &[1])?, &mut out)?;
    assert_eq!(out.to_vec()?, [6]);
    assert_refused(
        ops.narrow(&table, &tensor(&place, &[2])?, &mut out),
        FailedCheck,
        "out of bounds",
    );
    assert_refused(ops.root(&mut tensor(&place, &[4])?), Unsupported, "`sqrt`");
    let source = ops.source("narrow")?;
    assert!(
        !source.contains("narrow") && !source.contains("table") && !source.contains("200)"),
        "{source}"
    );
    Ok(())
}

/// The variables of each tree here.
const TABLE: usize = 0;
const INPUT: usize = 1;
const OUT: usize = 2;

thread_local!(static BODY: std::cell::RefCell<Box<dyn Fn() -> Expr>> = std::cell::RefCell::new(Box::new(|| Expr::Break)));

fn parameter(role: Role, ty: impl Into<Type>) -> Parameter {
    let (name, ty) = ("*/ #error", ty.into());
    Parameter { name, role, ty }
}

/// `fn(table: &[u32], #[each] input: u32, out: &mut u32)`, with the body in `BODY`.
fn kernel() -> Function {
    Function {
        parameters: [Role::Slice, Role::Each, Role::Mut]
            .map(|role| parameter(role, Scalar::U32))
            .into(),
        result: Type::Unit,
        body: BODY.with_borrow(|body| Expr::Block(vec![body(), Expr::Block(vec![])])),
    }
}

/// `fn(x: &mut u32)`, which sets it to 1000.
fn spoil() -> Function {
    Function {
        parameters: vec![parameter(Role::Mut, Scalar::U32)],
        result: Type::Unit,
        body: assign(Expr::Variable(0), constant(1000_u32)),
    }
}

/// `fn(by: u64, x: &mut [u32; 4])`
fn wide() -> Function {
    Function {
        parameters: vec![
            parameter(Role::Value, Scalar::U64),
            parameter(Role::Mut, Type::array(Scalar::U32.into(), 4)),
        ],
        result: Type::Unit,
        body: Expr::Block(vec![]),
    }
}

/// `fn(#[each] x: u32) -> u32`
fn map() -> Function {
    Function {
        parameters: vec![parameter(Role::Each, Scalar::U32)],
        result: Scalar::U32.into(),
        body: Expr::Variable(0),
    }
}

/// `fn(a: u32, b: u32) -> u32`
fn first() -> Function {
    Function {
        parameters: vec![parameter(Role::Value, Scalar::U32); 2],
        ..map()
    }
}

const fn entry(function: usize, reduction: Option<(usize, fn() -> Expr)>) -> Entry {
    Entry {
        name: "k",
        line: 1,
        function,
        reduction,
    }
}

static MODULE: Module = Module {
    file: "",
    overflow_checks: false,
    functions: &[kernel, spoil, wide, map, first],
    entries: &[
        entry(0, None),
        entry(2, None),
        entry(3, Some((4, || constant(0_u32)))),
        entry(3, Some((4, || constant(0_u64)))),
        entry(3, Some((1, || constant(0_u32)))),
        entry(9, None),
    ],
};

fn assign(place: Expr, value: Expr) -> Expr {
    Expr::Assign {
        place: place.into(),
        operator: None,
        value: value.into(),
    }
}

fn let_(variable: usize, is_mutable: bool, value: Expr) -> Expr {
    Expr::Let {
        variable,
        is_mutable,
        value: value.into(),
    }
}

fn element(base: Expr, index: Expr) -> Expr {
    Expr::Index(
        base.into(),
        Expr::Cast(
            index.into(),
            dyncl_compute::__private::type_of::<usize, _>(),
        )
        .into(),
        1,
    )
}

fn for_(variable: usize, end: Expr, body: Expr) -> Expr {
    Expr::For {
        variable,
        range: [constant(0_u32), end].into(),
        is_inclusive: false,
        body: body.into(),
    }
}

fn launch(place: &Place, body: impl Fn() -> Expr + 'static) -> Result<Vec<u32>> {
    BODY.set(Box::new(body));
    let (table, input, mut out) = (
        tensor(place, &[1_u32, 9, 2])?,
        tensor(place, &[0_u32, 2, 3, 7])?,
        tensor(place, &[0_u32; 4])?,
    );
    let arguments = &mut [
        Argument::input::<u32>(&table),
        Argument::input::<u32>(&input),
        Argument::output::<u32>(&mut out),
    ];
    Runner::new(&MODULE, place)?.launch(0, arguments)?;
    Ok(out.to_vec()?)
}

fn unsound_trees_are_refused() -> Outcome {
    use Expr::{Block, Call, Constant, Operation, Repeat, Variable};
    fn one() -> Expr {
        constant(1_u32)
    }
    fn padded() -> Type {
        Type::Struct(vec![
            ("a", Scalar::U8.into()),
            ("b", Scalar::U32.into()),
            ("c", Type::array(Scalar::U8.into(), 3)),
        ])
    }
    fn lying_array() -> Type {
        Type::Array {
            element: Box::new(Scalar::U8.into()),
            len: 99,
            stored: 1,
        }
    }
    type Attempt = (fn() -> Expr, &'static str);
    let attempts: &[Attempt] = &[
        (
            || assign(element(Variable(TABLE), one()), one()),
            "not mutable",
        ),
        (|| assign(Variable(INPUT), one()), "not mutable"),
        (
            || assign(element(constant([1_u32; 2]), one()), one()),
            "not mutable",
        ),
        (|| for_(3, one(), assign(Variable(3), one())), "not mutable"),
        (|| for_(3, one(), Call(1, vec![Variable(3)])), "not mutable"),
        (
            || Call(1, vec![element(Variable(TABLE), one())]),
            "not mutable",
        ),
        (
            || {
                Block(vec![
                    let_(3, true, constant(1_u8)),
                    Call(1, vec![Variable(3)]),
                ])
            },
            "in place of",
        ),
        (
            || assign(Variable(OUT), constant([1_u32; 2])),
            "in place of",
        ),
        (
            || Expr::Index(Variable(TABLE).into(), constant(-1_i32).into(), 1),
            "in place of",
        ),
        (|| Expr::Return(one().into()), "in place of"),
        (|| element(Variable(OUT), one()), "no array or slice"),
        (|| let_(3, true, Variable(TABLE)), "a copy of a slice"),
        (
            || Expr::Clamped(TABLE, [constant([0_usize; 2]), constant([0; 2])].into()),
            "Grid parameter",
        ),
        (
            || Expr::Count(TABLE, [constant(0_usize), one()].into(), 1),
            "Counters parameter",
        ),
        (
            || Block(vec![Block(vec![let_(3, true, one())]), Variable(3)]),
            "not in scope",
        ),
        (
            || Call(0, vec![Variable(TABLE), one(), Variable(OUT)]),
            "recursion",
        ),
        (|| Call(1, vec![]), "number of arguments"),
        (|| Expr::Break, "outside a loop"),
        (
            || Operation("+ *(global uint *)0 +", vec![one(), one()], 1),
            "on these integers",
        ),
        (
            || Operation("powi", vec![constant(1_f32), constant([1; 2])], 1),
            "on these floats",
        ),
        (
            || Expr::Field(Variable(OUT).into(), "x; *fault = 1"),
            "unknown field",
        ),
        (
            || Constant(Type::array(Scalar::U32.into(), 9), vec![0; 4]),
            "does not fit",
        ),
        (|| Constant(lying_array(), vec![0]), "without a size"),
        (|| Constant(padded(), vec![0; 8]), "padding"),
        (
            || Constant(Type::Other("int *", 8), vec![0; 8]),
            "kernels have no",
        ),
        (|| Repeat(one().into(), 0), "without a size"),
        (|| Repeat(one().into(), 1 << 18), "4096 bytes"),
        (
            || Repeat(one().into(), usize::MAX / 4 + 2),
            "a type has more",
        ),
        (|| constant([0_u64; 4097]), "constants take more"),
        (
            || (0..300).fold(one(), |inner, _| Operation("!", vec![inner], 1)),
            "nests more",
        ),
        (
            || Block((0..20_001).map(|_| assign(Variable(OUT), one())).collect()),
            "operations",
        ),
    ];
    at_own_version()?;
    let place = device()?;
    for &(body, words) in attempts {
        assert_refused(launch(&place, body), Unsupported, words);
    }
    // The index is the loop's variable by its number alone, so its check must stay in the loop.
    let rebound = || {
        let access = assign(Variable(OUT), element(Variable(TABLE), Variable(3)));
        for_(
            3,
            one(),
            Block(vec![let_(3, false, Variable(INPUT)), access]),
        )
    };
    assert_refused(launch(&place, rebound), FailedCheck, "out of bounds");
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
        let result = launch(&place, move || {
            let innermost = assign(Expr::Variable(OUT), constant(1_u32));
            (0..depth).fold(innermost, |inner, level| {
                let [value, bound] = [Expr::Variable(INPUT), constant(3 + level * 2_u32)];
                let count = Expr::Assign {
                    place: Expr::Variable(OUT).into(),
                    operator: Some(("+", 1)),
                    value: constant(1_u32).into(),
                };
                Expr::If(
                    [
                        Expr::Operation("!=", vec![value, bound], 1),
                        Expr::Block(vec![inner, count]),
                        Expr::Block(vec![]),
                    ]
                    .into(),
                )
            })
        });
        match result {
            Err(_) if depth == 90 && driver().is(Implementation::Rusticl) => {
                assert_refused(result, Unsupported, "early exits nest")
            }
            result => assert_eq!(result?, [depth + 1, depth + 1, depth - 1, depth - 3]),
        }
    }
    Ok(())
}

fn arguments_must_fit_the_tree() -> Outcome {
    at_own_version()?;
    let place = device()?;
    let mut runner = Runner::new(&MODULE, &place)?;
    let (mut words, mut bytes) = (tensor(&place, &[0_u32; 4])?, tensor(&place, &[0_u8; 4])?);
    let mut refused = |entry, arguments: &mut [Argument<'_>], words| {
        assert_refused(runner.launch(entry, arguments), InvalidInput, words);
    };
    refused(1, &mut [Argument::value(&0_u64)], "takes 2 arguments");
    refused(
        1,
        &mut [Argument::value(&0_u8), Argument::output::<u32>(&mut words)],
        "wrong kind",
    );
    refused(
        1,
        &mut [Argument::value(&0_u64), Argument::value(&0xdead_u64)],
        "wrong kind",
    );
    refused(
        1,
        &mut [Argument::value(&0_u64), Argument::input::<u32>(&words)],
        "wrong kind",
    );
    refused(
        1,
        &mut [Argument::value(&0_u64), Argument::output::<u8>(&mut bytes)],
        "arrays of 16",
    );
    refused(2, &mut [Argument::input::<u32>(&words)], "no kernel");
    refused(5, &mut [], "no function 9");
    refused(6, &mut [], "no kernel 6");
    let arguments = &mut [Argument::input::<u32>(&words)];
    assert_refused(
        runner.reduce(1, arguments, 0_u32, |a, _| a),
        InvalidInput,
        "no reduction",
    );
    assert_refused(
        runner.reduce(2, arguments, 0_u8, |a, _| a),
        InvalidInput,
        "no reduction to this type",
    );
    for entry in [3, 4] {
        assert_refused(
            runner.reduce(entry, arguments, 0_u32, |a, _| a),
            Unsupported,
            "do not fit each other",
        );
    }
    Ok(())
}

/// A tree that pays no heed to types, scopes or mutability.
fn random_tree(rng: &mut Rng, depth: u32) -> Expr {
    let variable = rng.usize(..5);
    let Some(depth) = depth.checked_sub(1) else {
        return match rng.u8(..4) {
            0 => constant(rng.choice([0, 1, 3, u32::MAX]).unwrap()),
            _ => Expr::Variable(rng.choice([INPUT, INPUT, OUT, 3, variable]).unwrap()),
        };
    };
    let (choice, is_mutable, name) = (
        rng.u8(..14),
        rng.bool(),
        rng.choice(["+", "*", "-", "/", "%", "&", "<<"]).unwrap(),
    );
    let mut next = || {
        let depth = rng.u32(..=depth);
        random_tree(rng, depth)
    };
    match choice {
        0..=2 => Expr::Operation(name, vec![next(), next()], 1),
        3 | 4 => element(Expr::Variable(TABLE), next()),
        5 => element(Expr::Array(vec![next(), next()]), next()),
        6 => Expr::Block(vec![let_(variable, is_mutable, next()), next(), next()]),
        7 | 8 => Expr::Block(vec![assign(next(), next()), next()]),
        9 | 10 => Expr::Block(vec![
            for_(
                3,
                Expr::Operation("%", vec![next(), constant(5_u32)], 1),
                next(),
            ),
            next(),
        ]),
        11 => Expr::If(
            [
                Expr::Matches(next().into(), vec![(i128::MIN, 2)]),
                next(),
                next(),
            ]
            .into(),
        ),
        12 => Expr::Block(vec![Expr::Call(1, vec![next()]), next()]),
        _ => [
            Expr::Break,
            Expr::Continue,
            Expr::Panic("", 1),
            Expr::Len(next().into()),
        ]
        .into_iter()
        .nth(variable % 4)
        .unwrap(),
    }
}

/// The trees that the library accepts are joined in one kernel, as each build is slow.
fn random_trees_are_refused_or_harmless() -> Outcome {
    at_own_version()?;
    let tree = |seed| {
        assign(
            Expr::Variable(OUT),
            random_tree(&mut Rng::with_seed(seed), 5),
        )
    };
    let printer = Runner::new(&MODULE, &Place::Host)?;
    let (mut accepted, mut refused) = (Vec::new(), 0);
    for seed in 0..5000 {
        BODY.set(Box::new(move || tree(seed)));
        match printer.source("k") {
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
    accepted.truncate(40);

    let place = device()?;
    let (table, input) = (
        tensor(&place, &[1_u32, 9, 2])?,
        tensor(&place, &Vec::from_iter((0..40 * 8_u32).map(|i| i % 8)))?,
    );
    let mut out = tensor(&place, &Vec::from_iter((0..40 * 8_u32).map(|i| i / 8)))?;
    BODY.set(Box::new(move || {
        (0..)
            .zip(&accepted)
            .fold(Expr::Block(vec![]), |otherwise, (index, &seed)| {
                Expr::If(
                    [
                        Expr::Matches(Expr::Variable(OUT).into(), vec![(index, index)]),
                        tree(seed),
                        otherwise,
                    ]
                    .into(),
                )
            })
    }));
    let arguments = &mut [
        Argument::input::<u32>(&table),
        Argument::input::<u32>(&input),
        Argument::output::<u32>(&mut out),
    ];
    assert_refused(
        Runner::new(&MODULE, &place)?.launch(0, arguments),
        FailedCheck,
        "",
    );
    assert_eq!(table.to_vec()?, [1, 9, 2]);
    Ok(())
}
