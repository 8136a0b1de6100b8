//! Rust's values as OpenCL C's literals.

use std::any::type_name_of_val;
use std::fmt::Display;

/// What `value` displays, except that a float keeps its type.
///
/// The type is told by its name, since a `TypeId` would shut out values that borrow.
pub(super) fn literal(value: &impl Display) -> String {
    of_type(type_name_of_val(value), value.to_string())
}

#[inline]
fn of_type(mut name: &str, text: String) -> String {
    // References and std's wrappers display what they hold.
    loop {
        let is_std = matches!(name.split_once(':'), Some(("alloc" | "core" | "std", _)));
        name = match (name.split_once('<'), name.strip_prefix('&')) {
            (_, Some(inner)) => inner.strip_prefix("mut ").unwrap_or(inner),
            (Some((_, inner)), _) if is_std => inner.strip_prefix("'_, ").unwrap_or(inner),
            _ => break,
        };
    }
    let (suffix, cast) = match name.trim_end_matches('>') {
        // Few devices have literals of `half`, and a `float` holds each of its values.
        "f32" | "half::binary16::f16" | "half::bfloat::bf16" => ("f", ""),
        "f64" => ("", "(double)"),
        _ => return text,
    };
    // Rust prints the shortest digits that give the same number back, and never an exponent.
    match text.as_str() {
        "inf" => format!("({cast}INFINITY)"),
        "-inf" => format!("(-{cast}INFINITY)"),
        "NaN" => format!("({cast}NAN)"),
        digits if digits.contains('.') => text + suffix,
        _ => text + ".0" + suffix,
    }
}

#[cfg(test)]
mod tests {
    use std::borrow::Cow;
    use std::cell::RefCell;
    use std::sync::Arc;

    use super::literal;

    #[test]
    fn a_float_is_known_behind_references_and_std_wrappers() {
        let cell = RefCell::new(2.0_f32);
        for text in [
            literal(&2.0_f32),
            literal(&&&2.0_f32),
            literal(&&mut &mut 2.0_f32),
            literal(&Arc::new(Box::new(2.0_f32))),
            literal(&Cow::Borrowed(&2.0_f32)),
            literal(&cell.borrow()),
        ] {
            assert_eq!(text, "2.0f");
        }
    }

    /// These are part of a cache's keys.
    #[test]
    fn other_values_are_written_as_they_display() {
        let local = String::from("inf");
        assert_eq!(literal(&local.as_str()), "inf");
        assert_eq!(literal(&format_args!("{:.0}", 2.0_f32)), "2");
        assert_eq!([literal(&2_u32), literal(&0.5)], ["2", "0.5"]);
    }
}
