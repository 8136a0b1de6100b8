//! What the functions of one OpenCL program share: types, constants, the sites of checks, and limits.

use std::collections::HashMap;

use super::tree::{Line, Module, Parameter};
use super::types::{Scalar, Type};
use crate::error::{Result, error};

/// The bytes of arrays and structs in one item. Drivers crash on large ones.
const MAX_PRIVATE_BYTES: usize = 4 << 10;
/// The bytes of constant arrays and structs. Each device has room for 64 KiB.
const MAX_CONSTANT_BYTES: usize = 32 << 10;
const MAX_TYPE_BYTES: usize = 1 << 20;
/// The statements of a kernel, with its helpers inlined as drivers do.
const MAX_STATEMENTS: usize = 20_000;
/// How deep expressions, calls and types nest. Compilers parse by recursion.
const MAX_DEPTH: usize = 200;
/// How deep branches may nest where that is limited. It leaves room for those of the driver's library.
pub(super) const MAX_LIMITED_NESTING: usize = 48;
/// A site's number is the lower half of the fault word.
pub(super) const SITE_BITS: u32 = 16;

/// How the C depends on the device. The default suits a GPU.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Target {
    /// It is a CPU whose compiler makes vector code of loops.
    pub is_cpu: bool,
    pub is_opencl_1_1: bool,
    // The rest are workarounds from dyncl's table, which says what each fault is.
    pub hides_zeros: bool,
    pub detects_cut_loops: bool,
    pub limits_nesting: bool,
}

/// A check, and what to say when it fails.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Site {
    pub message: &'static str,
    /// The operator or method that makes it, if any.
    pub operation: &'static str,
    pub line: Line,
}

/// What a function takes once it is inlined.
#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    pub statements: usize,
    pub private_bytes: usize,
    pub checks: usize,
    /// How deep its branches and loops nest.
    pub nesting: usize,
}

impl Cost {
    pub fn add(&mut self, more: Self) -> Result<()> {
        self.statements += more.statements;
        self.private_bytes += more.private_bytes;
        self.checks += more.checks;
        self.nesting = self.nesting.max(more.nesting);
        if self.private_bytes > MAX_PRIVATE_BYTES {
            Err(error!(
                Unsupported,
                "an item's arrays and structs, with their copies, take more than {MAX_PRIVATE_BYTES} \
                 bytes; pass large ones as slices"
            ))
        } else if self.statements > MAX_STATEMENTS {
            Err(error!(
                Unsupported,
                "with its helpers, it has more than {MAX_STATEMENTS} operations; split it"
            ))
        } else {
            Ok(())
        }
    }
}

/// A function that has been printed.
#[derive(Clone)]
pub(super) struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub result: Type,
    pub cost: Cost,
}

pub(super) struct Program<'m> {
    pub module: &'m Module,
    pub target: Target,
    /// Types, constants and functions, each after what it uses.
    pub definitions: String,
    /// `None` while the function is being printed.
    pub functions: HashMap<usize, Option<Signature>>,
    pub sites: Vec<Site>,
    pub uses_f64: bool,
    pub has_loops: bool,
    types: Vec<Type>,
    constants: HashMap<String, String>,
    constant_bytes: usize,
    names: usize,
    depth: usize,
}

impl<'m> Program<'m> {
    pub fn new(module: &'m Module, target: Target) -> Self {
        Self {
            module,
            target,
            definitions: String::new(),
            functions: HashMap::new(),
            sites: Vec::new(),
            uses_f64: false,
            has_loops: false,
            types: Vec::new(),
            constants: HashMap::new(),
            constant_bytes: 0,
            names: 0,
            depth: 0,
        }
    }

    /// A name that nothing else has.
    pub fn new_name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// The number of a new site, from 1 on.
    pub fn new_site(&mut self, site: Site) -> Result<usize> {
        self.sites.push(site);
        // The highest number is for loops that were cut.
        match self.sites.len() {
            number if number < (1 << SITE_BITS) - 1 => Ok(number),
            _ => Err(error!(Unsupported, "it has too many checks; split it")),
        }
    }

    pub fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        match self.depth {
            ..=MAX_DEPTH => Ok(()),
            _ => Err(error!(
                Unsupported,
                "it nests more than {MAX_DEPTH} deep; name parts with `let`, or look values up in an array"
            )),
        }
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    /// The name of a type of values, whose size in C is [`Type::size`]. An array is a struct with the
    /// field `e`, so that it can be assigned and returned.
    pub fn type_name(&mut self, ty: &Type) -> Result<String> {
        if let Some(index) = self.types.iter().position(|known| known == ty) {
            return Ok(format!("Type{index}"));
        }
        self.descend()?;
        let fields = match ty {
            Type::Scalar(scalar) => {
                self.uses_f64 |= *scalar == Scalar::F64;
                self.ascend();
                return Ok(scalar.name().into());
            }
            Type::Array {
                element,
                len,
                stored,
            } if (1..=*stored).contains(len) => {
                format!(" {} e[{stored}];", self.type_name(element)?)
            }
            Type::Struct(fields) if !fields.is_empty() => self.fields(fields)?,
            Type::Other(name, _) => return Err(error!(Unsupported, "kernels have no `{name}`")),
            _ => return Err(error!(Unsupported, "a device has no values without a size")),
        };
        self.ascend();
        if ty.size() > MAX_TYPE_BYTES {
            return Err(error!(
                Unsupported,
                "a type has more than {MAX_TYPE_BYTES} bytes"
            ));
        }
        if !ty.size().is_multiple_of(ty.alignment()) {
            return Err(error!(Unsupported, "a struct has hidden padding"));
        }
        let name = format!("Type{}", self.types.len());
        self.definitions += &format!("typedef struct {{{fields} }} {name};\n");
        self.types.push(ty.clone());
        Ok(name)
    }

    fn fields(&mut self, fields: &[(&str, Type)]) -> Result<String> {
        let (mut text, mut offset) = (String::new(), 0_usize);
        for (index, (_, ty)) in fields.iter().enumerate() {
            text += &format!(" {} f{index};", self.type_name(ty)?);
            if !offset.is_multiple_of(ty.alignment()) {
                return Err(error!(Unsupported, "a struct has hidden padding"));
            }
            offset = offset.saturating_add(ty.size());
        }
        Ok(text)
    }

    /// The literal of a number, or the name of an array or a struct in constant memory.
    pub fn constant(&mut self, ty: &Type, bytes: &[u8]) -> Result<String> {
        let type_name = self.type_name(ty)?;
        if bytes.len() != ty.size() {
            return Err(error!(Unsupported, "a constant does not fit its type"));
        }
        let value = initializer(ty, bytes);
        match ty {
            // A zero that the compiler cannot see, as no launch has a third dimension.
            Type::Scalar(float)
                if self.target.hides_zeros
                    && float.is_float()
                    && float.decode_float(bytes) == 0.0 =>
            {
                return Ok(format!("copysign(({type_name})get_global_id(2), {value})"));
            }
            Type::Scalar(_) => return Ok(value),
            _ => {}
        }
        let key = format!("{type_name} {value}");
        if let Some(name) = self.constants.get(&key) {
            return Ok(name.clone());
        }
        self.constant_bytes += bytes.len();
        if self.constant_bytes > MAX_CONSTANT_BYTES {
            return Err(error!(
                Unsupported,
                "its constants take more than {MAX_CONSTANT_BYTES} bytes; pass large ones as slices"
            ));
        }
        let name = self.new_name("k");
        self.definitions += &format!("constant {type_name} {name} = {value};\n");
        self.constants.insert(key, name.clone());
        Ok(name)
    }
}

/// Statements that copy number by number. rusticl 22 crashes on copying a larger part of a constant, and
/// on indexing a kernel's argument. `ty` has been counted as private memory.
pub(super) fn copy_numbers(to: &str, from: &str, ty: &Type) -> String {
    let part =
        |path: String, ty| copy_numbers(&format!("{to}{path}"), &format!("{from}{path}"), ty);
    match ty {
        Type::Array {
            element, stored, ..
        } => (0..*stored)
            .map(|i| part(format!(".e[{i}]"), element))
            .collect(),
        Type::Struct(fields) => (0..)
            .zip(fields)
            .map(|(i, (_, ty))| part(format!(".f{i}"), ty))
            .collect(),
        _ => format!(" {to} = {from};"),
    }
}

/// `ty` has a [name](Program::type_name), and `bytes` are as many as its size.
fn initializer(ty: &Type, mut bytes: &[u8]) -> String {
    let mut next = |ty: &Type| {
        let own;
        (own, bytes) = bytes.split_at(ty.size());
        initializer(ty, own)
    };
    match ty {
        Type::Scalar(float) if float.is_float() => float_literal(*float, float.decode_float(bytes)),
        Type::Scalar(integer) => integer.literal(integer.decode(bytes)),
        Type::Array {
            element, stored, ..
        } => {
            let elements = Vec::from_iter((0..*stored).map(|_| next(element)));
            format!("{{{{{}}}}}", elements.join(", "))
        }
        Type::Struct(fields) => {
            let fields = Vec::from_iter(fields.iter().map(|(_, ty)| next(ty)));
            format!("{{{}}}", fields.join(", "))
        }
        Type::Unit | Type::Other(..) => String::new(),
    }
}

/// Rust prints the fewest digits that read back as the same float. NVIDIA's `NAN` and `INFINITY` are no
/// constant expressions.
pub(super) fn float_literal(ty: Scalar, value: f64) -> String {
    let digits = |finite: f64| match ty {
        Scalar::F32 => format!("{:?}f", finite as f32),
        _ => format!("{finite:?}"),
    };
    let magnitude = match value.abs() {
        finite if finite.is_finite() => digits(finite),
        other => format!("({} / {})", digits(other.is_infinite().into()), digits(0.0)),
    };
    match value.is_sign_negative() {
        true => format!("(-{magnitude})"),
        false => magnitude,
    }
}
