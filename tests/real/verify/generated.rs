//! Random structs and signatures, of which some get one fault on the Rust side.
//!
//! The test lays out each struct by the specification's rules, and the compiler by its own.
//! `DYNCL_TEST_SEEDS=COUNT` makes a longer run.

use std::collections::BTreeSet;

use dyncl::__declaration::{Argument, Declaration, verify};
use dyncl::{Buffer, CType, KernelType, Local, StructField};
use fastrand::Rng;
use test_harness::{Outcome, cases};

use super::{Blob, builder};

cases![the_verdict_on_each_random_kernel_is_right];

const SEEDS: u64 = 4;
const KERNELS: usize = 20;
const SCALARS: [CType; 9] = [
    i8::C_TYPE,
    u8::C_TYPE,
    i16::C_TYPE,
    u16::C_TYPE,
    i32::C_TYPE,
    u32::C_TYPE,
    i64::C_TYPE,
    u64::C_TYPE,
    f32::C_TYPE,
];

#[derive(Clone)]
enum Type {
    /// A place in `SCALARS`, and the lanes.
    Numbers(usize, usize),
    Array(Box<Type>, usize),
    Struct(String, Vec<(String, Type)>),
}

impl Type {
    fn random(rng: &mut Rng, name: &str, depth: u32) -> Self {
        match rng.u32(..if depth < 2 { 5 } else { 3 }) {
            0 | 1 => Self::Numbers(rng.usize(..SCALARS.len()), 1),
            2 => Self::Numbers(rng.usize(..SCALARS.len()), [2, 3, 4, 8][rng.usize(..4)]),
            3 if depth > 0 => {
                Self::Array(Self::random(rng, name, depth + 1).into(), rng.usize(1..4))
            }
            _ => {
                let mut field = |n| {
                    (
                        format!("f{n}"),
                        Self::random(rng, &format!("{name}_{n}"), depth + 1),
                    )
                };
                let mut fields = Vec::from_iter((0..5).map(&mut field));
                fields.truncate(rng.usize(2..=5));
                Self::Struct(name.into(), fields)
            }
        }
    }

    /// Declares `name` in OpenCL C. Numbers may hide behind a typedef or a macro.
    fn declare(&self, rng: &mut Rng, name: &str, source: &mut String) -> String {
        match self {
            Self::Numbers(..) => {
                let (own, alias) = (self.in_rust(), format!("alias{}", source.len()));
                *source += &match rng.u8(..3) {
                    0 => format!("typedef {own} {alias};\n"),
                    1 => format!("#define {alias} {own}\n"),
                    _ => return format!("{own} {name}"),
                };
                format!("{alias} {name}")
            }
            Self::Array(element, len) => element.declare(rng, &format!("{name}[{len}]"), source),
            Self::Struct(own, fields) => {
                let fields = fields
                    .iter()
                    .map(|(name, ty)| ty.declare(rng, name, source) + "; ");
                let fields: String = fields.collect();
                *source += &format!("typedef struct {own}_tag {{ {fields}}} {own};\n");
                [format!("{own} {name}"), format!("struct {own}_tag {name}")][rng.usize(..2)]
                    .clone()
            }
        }
    }

    /// What `kernel_struct!` gives once its padding is spelled out.
    fn in_rust(&self) -> CType {
        match self {
            Self::Numbers(scalar, 1) => SCALARS[*scalar],
            &Self::Numbers(scalar, lanes) => CType::Vector {
                lane: &SCALARS[scalar],
                lanes,
            },
            Self::Array(element, len) => CType::Array {
                element: Box::leak(element.in_rust().into()),
                len: *len,
            },
            Self::Struct(name, fields) => {
                let (mut all, mut end, mut most) = (Vec::new(), 0_usize, 1);
                let fields = fields.iter().map(|(name, ty)| Some((name, ty.in_rust())));
                for field in fields.chain([None]) {
                    let alignment = field.map_or(most, |(_, c_type)| c_type.alignment());
                    let (start, element) = (end.next_multiple_of(alignment), &u8::C_TYPE);
                    let padding = CType::Array {
                        element,
                        len: start - end,
                    };
                    all.push(StructField::__new(
                        format!("_{}", all.len()).leak(),
                        padding,
                        end,
                    ));
                    if let Some((name, c_type)) = field {
                        all.push(StructField::__new(name.clone().leak(), c_type, start));
                        (end, most) = (start + c_type.size(), most.max(alignment));
                    }
                }
                CType::Struct {
                    name: name.clone().leak(),
                    fields: all.leak(),
                }
            }
        }
    }

    /// Makes one change, after which the type is surely another.
    fn spoil(&mut self, rng: &mut Rng) {
        match self {
            Self::Numbers(_, lanes) if rng.bool() => *lanes = if *lanes == 2 { 4 } else { 2 },
            Self::Numbers(scalar, _) => {
                *scalar = (*scalar + rng.usize(1..SCALARS.len())) % SCALARS.len()
            }
            Self::Array(_, len) if rng.bool() => *len += 1,
            Self::Array(element, _) => element.spoil(rng),
            Self::Struct(_, fields) => {
                let index = rng.usize(1..fields.len());
                match rng.u8(..6) {
                    0 => fields.swap(0, index),
                    1 => fields[index].0 += "x",
                    2 => drop(fields.remove(0)),
                    3 => fields.insert(0, ("_extra".into(), Self::Numbers(0, 1))),
                    _ => fields[index].1.spoil(rng),
                }
            }
        }
    }
}

/// Adds a kernel to `source`, and gives its declaration and the arguments that are wrong in that.
fn random_kernel(rng: &mut Rng, name: String, source: &mut String) -> (Declaration, Vec<usize>) {
    let count = rng.usize(2..5);
    let (victim, fault) = (rng.usize(..count), rng.u8(..8));
    let (mut names, mut wrong) = (["a", "b", "c", "d"], vec![]);
    if fault == 0 {
        wrong = vec![victim, (victim + 1) % count];
        names.swap(wrong[0], wrong[1]);
    }
    let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
    for (index, own) in ["a", "b", "c", "d"].into_iter().enumerate().take(count) {
        let mut ty = Type::random(rng, &format!("{name}_{own}"), 0);
        // A kernel's values have 1 KiB in all.
        let mut class = rng.usize(usize::from(ty.in_rust().size() > 128)..5);
        let declarator = if class == 0 {
            own.into()
        } else {
            format!("*{own}")
        };
        let declared = if rng.u8(..4) == 0 {
            *source += &ty.in_rust().definition();
            format!("{} {declarator}", ty.in_rust())
        } else {
            ty.declare(rng, &declarator, source)
        };
        let space = ["", "global", "global const", "constant", "local"][class];
        parameters.push(format!("{space} {declared}"));
        if index == victim && (1..=4).contains(&fault) {
            wrong.push(index);
            match fault {
                // `&` for a pointer that is not `const`, or else another kind of argument.
                1 => class = [1, 2, 4, 0, 1][class],
                _ => ty.spoil(rng),
            }
        }
        let new = [
            Argument::new::<_, Blob<1>>,
            Argument::new::<_, &mut Buffer<Blob<1>>>,
            Argument::new::<_, &Buffer<Blob<1>>>,
            Argument::new::<_, &Buffer<Blob<1>>>,
            Argument::new::<_, Local<Blob<1>>>,
        ];
        arguments.push(new[class](names[index], Some(ty.in_rust())));
    }
    *source += &format!("kernel void {name}({}) {{}}\n", parameters.join(", "));
    (
        Declaration {
            name: name.leak(),
            arguments,
        },
        wrong,
    )
}

fn the_verdict_on_each_random_kernel_is_right() -> Outcome {
    let builder = builder()?;
    let seeds = std::env::var("DYNCL_TEST_SEEDS").map_or(Ok(SEEDS), |text| text.parse())?;
    for seed in 0..seeds {
        let (mut rng, mut source) = (Rng::with_seed(seed), String::new());
        let (mut declarations, mut expected) = (Vec::new(), BTreeSet::new());
        for number in 0..KERNELS {
            let (declaration, wrong) = random_kernel(&mut rng, format!("k{number}"), &mut source);
            expected.extend(
                wrong
                    .iter()
                    .map(|index| format!("kernel `k{number}`, argument {index}")),
            );
            declarations.push(declaration);
        }
        let verdict = verify(&builder.clone().source(&source).build()?, &declarations);
        let message = verdict
            .err()
            .map(|error| error.to_string())
            .unwrap_or_default();
        let subjects = message.lines().filter_map(|line| line.split(" (").next());
        let found: BTreeSet<_> = subjects.map(str::to_owned).collect();
        let misjudged = Vec::from_iter(found.symmetric_difference(&expected));
        assert!(
            misjudged.is_empty(),
            "seed {seed}: {misjudged:?}\n{message}\n{source}"
        );
        assert!(
            !expected.is_empty() && !message.contains("cannot verify"),
            "{message}"
        );
    }
    Ok(())
}
