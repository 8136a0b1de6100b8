//! Writes the kernels, and the table of their cases.

mod constructs;
mod operations;
mod phases;
mod random;

use std::path::{Path, PathBuf};
use std::{env, fs};

const INTEGERS: [&str; 10] = [
    "u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64", "isize",
];

const RANDOM_CASES: usize = 10;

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

/// A kernel's name and cases. Each kernel is one build, and each of its groups a helper function.
type Kernel = (String, Vec<Vec<Case>>);

fn main() {
    println!("cargo::rerun-if-env-changed=DYNCL_PROGRAM_SEED");
    let seed = env::var("DYNCL_PROGRAM_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut other = rng.fork();
    let mut constructs = || vec![random::of_each_construct(&mut other)];
    let mut random = || vec![(0..RANDOM_CASES).map(|_| random::case(&mut rng)).collect()];
    // `usize` and `isize` are printed as the integers of their width.
    let fixed_widths = || INTEGERS.into_iter().filter(|ty| !ty.ends_with("size"));
    let overflowing = || fixed_widths().map(operations::overflowing).collect();

    // A kernel of their own, since some drivers cannot build them.
    let fused = [".mul_add(", ".sin(", ".cos(", ".tan("];
    let (fused_singles, singles) = (operations::of_float("f32").into_iter())
        .partition(|case| fused.iter().any(|method| case.text.contains(method)));

    // Compilers and the simulator take more than twice as long for a kernel that is twice as large.
    let of_type = |name, ty, groups| (format!("{name}_{ty}"), groups);
    let wide = ["u128", "i128"].map(|ty| {
        of_type(
            "wide",
            ty,
            vec![operations::overflowing(ty), operations::of_integer(ty)],
        )
    });
    let integers =
        fixed_widths().map(|ty| of_type("integers", ty, vec![operations::of_integer(ty)]));
    let named = |(name, groups): (&str, _)| (name.to_owned(), groups);

    let checked = [
        ("overflowing", overflowing()),
        ("random", random()),
        ("constructs", constructs()),
    ];
    let checked = Vec::from_iter(checked.map(named).into_iter().chain(wide));
    let wrapping = [
        ("overflowing", overflowing()),
        ("random", random()),
        ("constructs", constructs()),
        ("single", vec![singles]),
        ("fused_single", vec![fused_singles]),
        ("double", vec![operations::of_float("f64")]),
    ];
    let wrapping = Vec::from_iter(wrapping.map(named).into_iter().chain(integers));
    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    write(&folder.join("wrapping.rs"), &wrapping);
    fs::write(folder.join("phases.rs"), phases::module(&mut rng)).unwrap();
    let path = folder.join("checked.rs");
    write(&path, &checked);
    let include = format!(
        "/// Declares a module `programs` of other kernels, which have the caller's overflow checks.
        #[macro_export]
        macro_rules! include_programs {{ () => {{ use $crate::{{Agreement, Case}}; include!({path:?}); }}; }}"
    );
    fs::write(folder.join("macro.rs"), include).unwrap();
}

fn write(path: &Path, kernels: &[Kernel]) {
    let (mut functions, mut launches, mut table) = (
        [HELPERS, constructs::HELPERS].concat(),
        String::new(),
        String::new(),
    );
    for (name, groups) in kernels {
        let mut calls = String::new();
        table += &format!("({name:?}, &[\n");
        for (group, cases) in groups.iter().enumerate() {
            calls += &format!("{group} => {name}_{group}(case % 256, x, table),\n");
            let mut arms = format!(
                "fn {name}_{group}(case: u32, x: [u64; 3], table: &[u32]) -> u64 {{\nmatch case {{\n"
            );
            for (index, case) in cases.iter().enumerate() {
                let (
                    number,
                    Case {
                        text,
                        input,
                        agreement,
                    },
                ) = (group * 256 + index, case);
                let function = format!("{name}_{group}_{index}");
                arms += &format!("{index} => {function}(x, table),\n");
                functions += &format!("fn {function}(x: [u64; 3], table: &[u32]) -> u64 {text}\n");
                table += &format!(
                    "Case {{ number: {number}, text: {text:?}, input: {input:?}, agreement: Agreement::{agreement} }},\n"
                );
            }
            functions += &(arms + "_ => unreachable!(),\n}\n}\n");
        }
        table += "]),\n";
        functions += &format!(
            "#[kernel]\npub fn {name}(#[each] case: u32, #[each] x: [u64; 3], table: &[u32], out: &mut u64) {{\n\
             *out = match case / 256 {{\n{calls}_ => unreachable!(),\n}};\n}}\n"
        );
        launches += &format!("{name:?} => kernels.{name}(cases, x, table, out),\n");
    }
    let file = path.file_name().unwrap();
    let module = format!(
        "#[dyncl_compute::device]
        #[allow(warnings, missing_docs, unused, arithmetic_overflow, unconditional_panic, clippy::all)]
        pub mod programs {{
            use super::{{Agreement, Case}};
            

            pub const SOURCE: &str = {file:?};
            pub const KERNELS: &[(&str, &[Case])] = &[{table}];
            {functions}
            #[host]
            pub fn launch(kernels: &Kernels, name: &str, cases: &[u32], x: &[[u64; 3]], table: &[u32], out: &mut [u64]) -> dyncl_compute::Result<()> {{
                match name {{\n{launches}_ => unreachable!() }}
            }}
        }}\n"
    );
    fs::write(path, module).unwrap();
}
