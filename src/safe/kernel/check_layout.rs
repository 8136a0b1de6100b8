//! Checking an argument against the measured layout of a typedef or a struct.
//!
//! Only what is surely wrong is refused. So signs do not count, bytes stand for anything on either
//! side, and plain numbers may be the storage of a struct.

use super::arg::Element;
use super::builtin::Builtin;
use crate::safe::CType;
use crate::safe::program::{Layout, Number};

/// How the Rust type differs from the type of the source, if it surely does.
#[inline]
pub(super) fn difference(given: Element, c: &Layout, is_pointee: bool) -> Option<String> {
    let (size, rust_name, name) = (given.size, given.short_name(), &c.name);
    let builtin = Builtin::of((given.id)());
    let lane = builtin
        .or_else(|| Builtin::in_rust_array(&rust_name))
        .map(Builtin::lane);
    let is_storage = lane.is_some_and(|lane| lane.size() == 1)
        || builtin.is_some() && c.is_struct
        || !c.is_struct && c.numbers.iter().all(|number| number.size == 1);
    if is_storage && (is_pointee || size == c.size) {
        return None;
    }
    if let (Some(lane), Some(&expected), false) = (lane, c.numbers.first(), c.is_struct) {
        let own = number_at(0, lane);
        let has_same_bytes = size == c.size && !own.is_float && !expected.is_float;
        if !is_storage && !has_same_bytes && !stands_for(own, expected) {
            return Some(format!("`{name}` holds {}s", describe(expected)));
        }
    }

    let struct_type = (given.struct_type)();
    let c_name = name.trim_start_matches("struct ").trim_end_matches("_t");
    let fits = match () {
        _ if !is_pointee || c.is_struct && c_name.eq_ignore_ascii_case(&rust_name) => {
            size == c.size
        }
        // Behind a pointer, one Rust element may stand for several of the kernel's.
        _ if c.is_struct && struct_type.is_some() => size.is_multiple_of(c.size),
        _ => size.is_multiple_of(c.size) || c.size.is_multiple_of(size),
    };
    if !fits {
        return Some(format!(
            "{rust_name} has {size} bytes in Rust, and {name} {} in OpenCL C",
            c.size
        ));
    }
    // Like a built-in vector, a typedef of one may hold any struct of its size.
    let struct_type = struct_type.filter(|_| c.is_struct && !c.numbers.is_empty())?;
    let mut fields = Fields {
        c,
        on_padding: None,
    };
    fields.compare(&struct_type, 0, &rust_name).err()
}

/// A walk through the numbers of a Rust struct.
///
/// Either side may name what the other takes for padding. But if a field lies on the kernel's padding, and
/// the kernel's next number on Rust's, then that field has changed its place.
struct Fields<'a> {
    c: &'a Layout,
    /// The sentence for the first field that lies on the kernel's padding, since the last that does not.
    on_padding: Option<String>,
}

impl Fields<'_> {
    /// The kernel's type repeats, so a longer walk would find little more.
    const LONGEST: usize = 4096;

    #[inline]
    fn compare(&mut self, rust: &CType, offset: usize, path: &str) -> Result<(), String> {
        match *rust {
            CType::Struct { fields, .. } => {
                for field in fields {
                    let start = offset + field.offset;
                    if field.is_padding() {
                        let end = (start + field.c_type.size()).min(Self::LONGEST);
                        if (start..end).any(|at| self.number_over(at).is_some()) {
                            self.on_padding.take().map_or(Ok(()), Err)?;
                        }
                    } else {
                        self.compare(&field.c_type, start, &format!("{path}.{}", field.name))?;
                    }
                }
                Ok(())
            }
            CType::Array { element, len }
            | CType::Vector {
                lane: element,
                lanes: len,
            } => {
                let starts =
                    (0..len.min(Self::LONGEST)).map(|index| offset + index * element.size());
                let mut starts = starts.take_while(|&start| start < Self::LONGEST);
                starts.try_for_each(|start| self.compare(element, start, path))
            }
            CType::Scalar { name, .. } => match Builtin::named(name).filter(|own| own.size() > 1) {
                Some(own) => self.compare_number(number_at(offset, own), path),
                None => Ok(()),
            },
        }
    }

    #[inline]
    fn compare_number(&mut self, own: Number, path: &str) -> Result<(), String> {
        let sentence = |other: &str| {
            format!(
                "{path} is a {} at offset {}, where OpenCL C has {other}",
                describe(own),
                own.offset
            )
        };
        let Some(expected) = self.number_over(own.offset) else {
            self.on_padding.get_or_insert_with(|| sentence("padding"));
            return Ok(());
        };
        self.on_padding = None;
        let is_aligned = expected.offset == own.offset % self.c.size;
        // One integer may be packed from several, on either side.
        let are_integers = !own.is_float && !expected.is_float;
        match expected.size == 1 || are_integers || is_aligned && stands_for(own, expected) {
            true => Ok(()),
            false => Err(sentence(&format!("a {}", describe(expected)))),
        }
    }

    /// The kernel's number that holds this byte.
    #[inline]
    fn number_over(&self, offset: usize) -> Option<Number> {
        let (numbers, offset) = (&self.c.numbers, offset % self.c.size);
        let started = numbers.partition_point(|number| number.offset <= offset);
        (numbers[..started].last().copied()).filter(|number| offset < number.offset + number.size)
    }
}

#[inline]
fn number_at(offset: usize, lane: Builtin) -> Number {
    Number {
        offset,
        size: lane.size(),
        is_float: lane.is_float(),
    }
}

/// The bits of a `half` may come as an integer.
#[inline]
fn stands_for(own: Number, expected: Number) -> bool {
    own.size == expected.size && (own.is_float == expected.is_float || own.size == 2)
}

#[inline]
fn describe(number: Number) -> String {
    let kind = if number.is_float { "float" } else { "integer" };
    format!("{}-bit {kind}", 8 * number.size)
}
