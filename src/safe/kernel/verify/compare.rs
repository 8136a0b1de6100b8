//! Comparing a Rust type with the compiler's.
//!
//! Two types agree if the same bytes hold the same kinds of number. So `[f32; 4]` is a `float4`, and
//! where only one side names its parts, only the sizes count.

use super::compiler::{Compiler, Layout};
use super::question::{Place, Topic};
use super::shape::{Field, Kind, Shape};
use crate::safe::kernel::builtin::Builtin;

/// More arrays within each other than any kernel has.
const MAX_DEPTH: usize = 16;

/// A type of the program, seen through its arrays.
pub(super) struct Found {
    pub(super) whole: Layout,
    /// The type within the arrays, and where it is.
    pub(super) inner: Layout,
    place: Place,
    /// Those of the arrays, the outermost first.
    pub(super) lengths: Vec<usize>,
}

impl Found {
    pub(super) fn at(
        compiler: &mut Compiler<'_>,
        place: &Place,
        guess: Option<Builtin>,
    ) -> Option<Self> {
        let whole = compiler.layout(place, guess)?;
        let (mut inner, mut place, mut lengths) = (whole, place.clone(), Vec::new());
        while inner.builtin.is_none()
            && lengths.len() < MAX_DEPTH
            && compiler.says(&place, Topic::IsArray)
            && let Some(element) = compiler.layout(&place.element(), guess)
        {
            lengths.push(inner.size.checked_div(element.size)?);
            (inner, place) = (element, place.element());
        }
        Some(Self {
            whole,
            inner,
            place,
            lengths,
        })
    }

    /// Such as `float[4]`. A struct has no name here.
    pub(super) fn name(&self) -> Option<String> {
        let name = self.inner.builtin?.to_string();
        Some(
            self.lengths
                .iter()
                .fold(name, |name, len| format!("{name}[{len}]")),
        )
    }
}

/// Asks at once all that will be asked if the types agree, so that one build is enough.
pub(super) fn foresee(compiler: &mut Compiler<'_>, rust: &Shape, place: &Place) {
    if place.builtin().is_some() {
        return;
    }
    compiler.layout(place, rust.builtin());
    if rust.builtin().is_none() {
        compiler.says(place, Topic::IsArray);
    }
    match &rust.kind {
        Kind::Array(element, _) => foresee(compiler, element, &place.element()),
        Kind::Struct(_, fields) => {
            for field in fields {
                if let Some(place) = place.field(field.name) {
                    foresee(compiler, &field.shape, &place);
                }
            }
        }
        Kind::Builtin(_) | Kind::Opaque(_) => {}
    }
}

/// How a Rust type differs from the program's.
#[derive(Default)]
pub(super) struct Differences {
    /// The types are not alike at all.
    pub(super) in_type: bool,
    /// A sentence for each difference between two structs.
    pub(super) in_fields: Vec<String>,
}

/// Behind a pointer, one Rust element may stand for several of the kernel's.
pub(super) fn compare(
    compiler: &mut Compiler<'_>,
    rust: &Shape,
    c: &Found,
    is_pointee: bool,
) -> Differences {
    let inner = rust.levels().last().unwrap_or(rust);
    let is_same_size = rust.size == c.whole.size;
    let fits = is_same_size || is_pointee && rust.size.is_multiple_of(c.whole.size);
    let agrees = match (&inner.kind, c.inner.builtin) {
        (Kind::Opaque(_), _) | (Kind::Builtin(_), None) => is_same_size,
        (Kind::Struct(name, fields), None) => {
            let in_fields = compare_structs(compiler, name, fields, inner.size, c);
            // Structs of different sizes make arrays of different sizes.
            let in_type = inner.size == c.inner.size && !fits;
            return Differences { in_type, in_fields };
        }
        (_, None) => false,
        (_, Some(expected)) => {
            let takes = |expected: Builtin, given| {
                expected.takes(given) || c.inner.is_enum && expected.matches_but_for_sign(given)
            };
            match rust.builtin() {
                Some(given) if c.lengths.is_empty() => takes(expected, given),
                _ => {
                    fits && rust.all_numbers(&|given| takes(expected.lane(), given))
                        && !rust.levels().any(|level| expected.is_unpadded(level.size))
                }
            }
        }
    };
    Differences {
        in_type: !agrees,
        in_fields: Vec::new(),
    }
}

fn compare_structs(
    compiler: &mut Compiler<'_>,
    name: &str,
    fields: &[Field],
    size: usize,
    c: &Found,
) -> Vec<String> {
    let mut sentences = Vec::new();
    let twins: Vec<_> = fields
        .iter()
        .map(|field| twin(compiler, field, c))
        .collect();
    // Padding is the cure only while all else is right.
    let mut shift = twins
        .iter()
        .flatten()
        .is_sorted_by_key(|(offset, _)| offset)
        .then_some(0);
    let is_in_order = shift.is_some();
    for (field, twin) in fields.iter().zip(twins) {
        let (label, shape) = (format!("{name}.{}", field.name), &field.shape);
        let Some((offset, twin)) = twin else {
            sentences.push(format!(
                "{label} is no field in OpenCL C; use the kernel's name, or begin it with `_` if \
                 it is padding"
            ));
            shift = None;
            continue;
        };
        let cure = match is_in_order {
            true => padding(&mut shift, field.offset, offset),
            false => "; put the fields in the kernel's order".into(),
        };
        if offset != field.offset {
            let own = field.offset;
            sentences.push(format!(
                "{label} is at offset {own} in Rust and {offset} in OpenCL C{cure}"
            ));
        }
        let Differences { in_type, in_fields } = compare(compiler, shape, &twin, false);
        if in_type {
            let size = twin.whole.size;
            let other = twin
                .name()
                .map_or(format!("{size} bytes"), |name| format!("`{name}`"));
            sentences.push(format!(
                "{label} is `{shape}` in Rust and {other} in OpenCL C"
            ));
        }
        sentences.extend(in_fields);
        shift = shift.filter(|_| shape.size == twin.whole.size);
    }
    if size != c.inner.size {
        let (other, cure) = (c.inner.size, padding(&mut shift, size, c.inner.size));
        let place = if cure.is_empty() { "" } else { " at the end" };
        sentences.push(format!(
            "{name} has {size} bytes in Rust and {other} in OpenCL C{cure}{place}"
        ));
    }
    sentences
}

/// The program's field of the same name, with its offset in the struct.
fn twin(compiler: &mut Compiler<'_>, field: &Field, parent: &Found) -> Option<(usize, Found)> {
    let guess = field.shape.levels().last().and_then(Shape::builtin);
    let twin = Found::at(compiler, &parent.place.field(field.name)?, guess)?;
    // The first element of an array starts where the array does.
    Some((twin.whole.offset.checked_sub(parent.whole.offset)?, twin))
}

/// What moves a Rust offset to the kernel's, once earlier cures have moved it by `shift`.
fn padding(shift: &mut Option<i128>, in_rust: usize, in_c: usize) -> String {
    let Some(shift) = shift else {
        return String::new();
    };
    let needed = in_c as i128 - in_rust as i128;
    match needed - std::mem::replace(shift, needed) {
        0 => String::new(),
        bytes @ 1.. => format!("; add {bytes} bytes of padding"),
        bytes => format!("; remove {} bytes of padding", -bytes),
    }
}
