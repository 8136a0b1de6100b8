//! Attempts at undefined behaviour from safe code, through the interface that the macro calls. Oclgrind,
//! whose reports fail a case, sees any bad access that gets through.
#![forbid(unsafe_code)]

mod phases;
mod tree;

use dyncl_compute::__private::{Argument, Callee, Entry, Expr, ExprId, Fact};
use dyncl_compute::ErrorKind::{FailedCheck, InvalidInput, Unsupported};
use dyncl_compute::Place;
use fastrand::Rng;
use test_harness::{Implementation, Outcome, cases, driver, skip};

use self::phases::{races_and_divergence_are_refused, random_phases_are_refused_or_have_no_race};
use self::tree::*;
use crate::fixture::{assert_refused, device};

cases![
    no_text_of_the_users_reaches_the_source,
    unsound_trees_are_refused,
    arguments_must_fit_the_tree,
    random_trees_are_refused_or_harmless,
    deep_branches_are_right_or_refused,
    races_and_divergence_are_refused,
    random_phases_are_refused_or_have_no_race,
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
    Tree::install(|tree| {
        let input = tree.variable(INPUT);
        tree.write(input)
    });
    let (runner, words, mut bytes) = (runner(&device()?)?, [0_u32; 4], [0_u8; 4]);
    let refused = |arguments: &mut [Argument<'_>], words| {
        assert_refused(
            runner
                .call(Entry::of::<Forged>(), Vec::new())
                .launch(arguments),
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
