//! Writes the kernels, and the table of their cases.

mod operations;
mod random;

use std::{env, fs, path::PathBuf};

const INTEGERS: [&str; 10] = [
    "u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64", "isize",
];

const RANDOM_KERNELS: usize = 2;
const RANDOM_CASES: usize = 16;

/// An expression of `x` and `table` that gives a `u64`.
struct Case {
    text: String,
    input: &'static str,
    agreement: String,
}

const HELPERS: &str = "
    const PRIMES: [i16; 5] = [2, -3, 5, -7, 11];

    dyncl_compute::dyncl::kernel_struct! {
        pub struct Inner { pub bytes: [u8; 2], pub short: i16 }
        pub struct Outer { pub word: u32, pub pair: [Inner; 2], pub inner: Inner }
    }

    const INNER: Inner = Inner { bytes: [1, 200], short: -5 };
    const OUTERS: [Outer; 2] = [
        Outer { word: 7, pair: [INNER, Inner { bytes: [0, 3], short: 9 }], inner: INNER },
        Outer { word: 0, pair: [INNER; 2], inner: Inner { bytes: [4, 5], short: 6 } },
    ];

    fn exchange(kept: &mut Inner, new: Inner) -> Inner {
        let old = *kept;
        *kept = new;
        old
    }

    fn digest(outer: &Outer) -> u64 {
        let mut sum = u64::from(outer.word);
        for i in 0..3 {
            let Inner { bytes: [a, b], short } = if i < 2 { outer.pair[i] } else { outer.inner };
            sum = sum.rotate_left(19) ^ u64::from(a) ^ u64::from(b) << 8 ^ (short as u64) << 16;
        }
        sum
    }

    fn step(state: &mut u32, by: u32) -> u32 {
        *state = state.wrapping_mul(747_796_405).wrapping_add(by);
        if *state & 3 == 0 {
            return by;
        }
        *state >> 28
    }
";

fn main() {
    println!("cargo::rerun-if-env-changed=DYNCL_PROGRAM_SEED");
    let seed = env::var("DYNCL_PROGRAM_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut rng = fastrand::Rng::with_seed(seed);

    // Each kernel is one build, and each of its groups a helper function.
    let (unsigned, signed) = (&INTEGERS[..4], &INTEGERS[5..9]);
    let of_integers =
        |types: &[&'static str]| types.iter().map(|ty| operations::of_integer(ty)).collect();
    let mut kernels: Vec<(String, Vec<Vec<Case>>)> = vec![
        ("unsigned".into(), of_integers(unsigned)),
        ("signed".into(), of_integers(signed)),
        ("single".into(), vec![operations::of_float("f32")]),
        ("double".into(), vec![operations::of_float("f64")]),
    ];
    for index in 0..RANDOM_KERNELS {
        let cases = (0..RANDOM_CASES).map(|_| random::case(&mut rng)).collect();
        kernels.push((format!("random_{index}"), vec![cases]));
    }

    let (mut functions, mut launches, mut table) =
        (String::from(HELPERS), String::new(), String::new());
    for (name, groups) in &kernels {
        let mut calls = String::new();
        table += &format!("({name:?}, &[\n");
        for (group, cases) in groups.iter().enumerate() {
            calls += &format!("{group} => {name}_{group}(case % 256, x, table),\n");
            functions += &format!(
                "fn {name}_{group}(case: u32, x: [u64; 3], table: &[u32]) -> u64 {{\nmatch case {{\n"
            );
            for (
                index,
                Case {
                    text,
                    input,
                    agreement,
                },
            ) in cases.iter().enumerate()
            {
                let number = group * 256 + index;
                functions += &format!("{index} => {text},\n");
                table += &format!(
                    "Case {{ number: {number}, text: {text:?}, input: {input:?}, agreement: Agreement::{agreement} }},\n"
                );
            }
            functions += "_ => unreachable!(),\n}\n}\n";
        }
        table += "]),\n";
        functions += &format!(
            "#[kernel]\npub fn {name}(#[each] case: u32, #[each] x: [u64; 3], table: &[u32], out: &mut u64) {{\n\
             *out = match case / 256 {{\n{calls}_ => unreachable!(),\n}};\n}}\n"
        );
        launches += &format!("{name:?} => self.{name}(cases, x, table, out),\n");
    }

    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    let path = folder.join("programs.rs");
    let programs = format!(
        "#[dyncl_compute::device]
        #[allow(warnings, missing_docs, unused, arithmetic_overflow, unconditional_panic, clippy::all)]
        pub mod programs {{
        use dyncl_compute::{{Result, Tensor}};
        {functions}
        impl Kernels {{
        pub fn launch(&mut self, name: &str, cases: &Tensor<u32>, x: &Tensor<u64>, table: &Tensor<u32>, out: &mut Tensor<u64>) -> Result<()> {{
        match name {{\n{launches}_ => unreachable!(),\n}}\n}}\n}}\n}}\n"
    );
    let cases = format!(
        "/// Each kernel's name and cases.
        pub const KERNELS: &[(&str, &[Case])] = &[{table}];
        /// The text of the module `programs`.
        pub const SOURCE: &str = include_str!({path:?});
        /// Declares the module `programs` again.
        #[macro_export]
        macro_rules! include_programs {{ () => {{ include!({path:?}); }}; }}\n"
    );
    fs::write(&path, programs).unwrap();
    fs::write(folder.join("cases.rs"), cases).unwrap();
}
