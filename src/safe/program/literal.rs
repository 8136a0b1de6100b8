//! Rust's values as OpenCL C's literals.

use std::borrow::Cow;
use std::fmt;
use std::num::NonZero;
use std::rc::Rc;
use std::sync::Arc;

pub(super) use self::sealed::Literal;

/// What [`define`](crate::ProgramBuilder::define) takes: a number, a `bool`, a `char`, text or a
/// [`CType`](crate::CType), or a reference to one of those.
///
/// Rust displays `2.0_f32` as `2`, which in OpenCL C is an integer. That is why `define` takes this
/// trait, and not any `Display` type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the value of a macro",
    note = "pass the number that it holds, or `value.to_string()` if its text is OpenCL C"
)]
pub trait DefineValue: Literal {}

mod sealed {
    pub trait Literal {
        /// It is part of a cache's keys, so it must not change.
        fn literal(&self) -> String;
    }
}

macro_rules! values {
    ($([$($generics:tt)*] $ty:ty, |$value:ident| $text:expr;)+) => {$(
        impl<$($generics)*> DefineValue for $ty {}

        impl<$($generics)*> Literal for $ty {
            #[inline]
            fn literal(&self) -> String {
                let $value = self;
                $text
            }
        }
    )+};
}

macro_rules! displayed {
    ($($ty:ty),+) => { values! { $([] $ty, |value| value.to_string();)+ } };
}

macro_rules! integers {
    ($($ty:ty),+) => { displayed!($($ty, NonZero<$ty>),+); };
}

integers!(
    i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize
);
displayed!(bool, char, str, String, fmt::Arguments<'_>);

values! {
    [] f32, |value| float(value.to_string(), "f", "");
    [] f64, |value| float(value.to_string(), "", "(double)");
    [T: DefineValue + ?Sized] &T, |value| T::literal(value);
    [T: DefineValue + ?Sized] &mut T, |value| T::literal(value);
    [T: DefineValue + ?Sized] Box<T>, |value| T::literal(value);
    [T: DefineValue + ?Sized] Rc<T>, |value| T::literal(value);
    [T: DefineValue + ?Sized] Arc<T>, |value| T::literal(value);
    [T: DefineValue + ToOwned + ?Sized] Cow<'_, T>, |value| T::literal(value);
}

// Few devices have literals of `half`, and a `float` holds each of its values.
#[cfg(feature = "half")]
values! {
    [] half::f16, |value| value.to_f32().literal();
    [] half::bf16, |value| value.to_f32().literal();
}

/// Rust prints the shortest `digits` that give the same number back, and never an exponent.
#[inline]
fn float(digits: String, suffix: &str, cast: &str) -> String {
    match digits.as_str() {
        "inf" => format!("({cast}INFINITY)"),
        "-inf" => format!("(-{cast}INFINITY)"),
        "NaN" => format!("({cast}NAN)"),
        _ if digits.contains('.') => digits + suffix,
        _ => digits + ".0" + suffix,
    }
}

#[cfg(test)]
mod tests {
    use std::borrow::Cow;
    use std::sync::Arc;

    use super::Literal;

    #[test]
    fn a_float_is_known_behind_references_and_smart_pointers() {
        for text in [
            2.0_f32.literal(),
            Literal::literal(&&&mut &mut 2.0_f32),
            Arc::new(Box::new(2.0_f32)).literal(),
            Cow::Borrowed(&2.0_f32).literal(),
        ] {
            assert_eq!(text, "2.0f");
        }
    }

    /// These are part of a cache's keys.
    #[test]
    fn other_values_are_written_as_they_display() {
        assert_eq!("inf".literal(), "inf");
        assert_eq!(format_args!("{:.0}", 2.0_f32).literal(), "2");
        assert_eq!([2_u32.literal(), 0.5.literal()], ["2", "0.5"]);
    }
}
