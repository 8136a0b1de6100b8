//! One case for each operator, method and cast of each type.

use crate::{Case, INTEGERS};

/// Expressions are separated by semicolons. `a`, `b` and `c` have the type, and `n` is a `u32`.
const OVERFLOWING: &str = "a + b; a - b; a * b; a + 1; a % 16 * (b & 7) - 1; a << b; a >> b; \
    a << (n as i8); a >> x[1]; a.pow(n % 70)";
const OVERFLOWING_IF_SIGNED: &str = "-a; a.abs()";
const OF_INTEGERS: &str = "a / b; a % b; a & b; a | b; a ^ b; !a; a < b; a <= b; a == b; a != b; a > b; \
    a >= b; a / 7; a % 8; a.min(b); a.max(b); a.clamp(b, c); a.abs_diff(b); a.rem_euclid(b); \
    a.div_euclid(b); a.wrapping_add(b); a.wrapping_sub(b); a.wrapping_mul(b); a.wrapping_neg(); \
    a.wrapping_shl(n); a.wrapping_shr(n); a.saturating_add(b); a.saturating_sub(b); a.saturating_mul(b); \
    a.rotate_left(n); a.rotate_right(n); a.count_ones(); a.leading_zeros(); a.trailing_zeros(); \
    (a as f32).to_bits(); a as u8; a as u16; a as u32; a as usize; a as i8; a as i16; a as i32; a as isize; \
    a.checked_add(b).unwrap_or(c); a.checked_sub(b).unwrap_or(c); a.checked_mul(b).unwrap_or(c); \
    a.checked_div(b).unwrap_or(c); a.checked_rem(b).unwrap_or(c); a.checked_neg().unwrap_or(c); \
    a.checked_shl(n).unwrap_or(c); a.checked_pow(n % 9).unwrap_or(c); a.overflowing_add(b).1; \
    a.overflowing_sub(b).1; a.overflowing_mul(b).0 ^ a.overflowing_mul(b).1 as T; a.overflowing_shr(n).1; \
    a.wrapping_div(b); a.saturating_div(b); a.saturating_pow(n % 9); a.unbounded_shl(n); a.unbounded_shr(n); \
    a.midpoint(b); a.swap_bytes(); a.reverse_bits(); T::from_be_bytes(a.to_le_bytes()); a.to_be(); \
    a.count_zeros(); a.leading_ones(); a.trailing_ones(); a.ilog2(); a.ilog10(); a.isqrt(); a.cmp(&b) as i8; \
    i8::try_from(a).unwrap_or(1); u32::try_from(a).unwrap_or(1); f32::from_bits(n) as T";
const OF_SIGNED: &str = "a.unsigned_abs(); a.signum(); a / -1; a % -1; a.saturating_neg(); a.wrapping_abs(); a.is_negative()";
const OF_UNSIGNED: &str = "a.div_ceil(b); a.is_power_of_two(); a.checked_next_power_of_two().unwrap_or(c); \
    a.saturating_add_signed(b.cast_signed()); a.checked_add_signed(b.cast_signed()).unwrap_or(c)";

const OF_FLOATS: &[(&str, &str)] = &[
    (
        "Exact",
        "a < b; a <= b; a == b; a != b; a > b; a >= b; a.is_nan(); a.is_finite(); a.is_infinite(); \
        a != a; !(a < b); a - b < 0.0; a.is_normal(); a.is_sign_negative(); a.total_cmp(&b) as i8; \
        a.partial_cmp(&b).map_or(2, |order| order as i8); a.to_be_bytes()[1]; (a as i128 >> 40) as u64",
    ),
    (
        "Rounded",
        "a + b; a - b; a * b; a * b + c; a % b; -a; a.abs(); a.floor(); a.ceil(); a.round(); a.trunc(); \
         a.round_ties_even(); a.fract(); a.signum(); a.copysign(b); a.clamp(b, c); a.mul_add(b, c); a * 0.1; \
         a + T::MAX; a * T::MIN_POSITIVE; a - T::INFINITY; a + T::NAN; a * -0.0; a as f32 as T; \
         a * 0.0; a + 0.0; 0.0 - a; a - a; a + b - b; a + 0.1 + 0.2; a * 0.1 * 0.3; a * b + a * c; -(a - b); \
         if a < b { a } else { b }; a.powi(0); a.powi(2); a.powi(13); a.powi(x[1] as i32 & 4095); \
         a.to_degrees(); a.to_radians(); a.rem_euclid(b); a.midpoint(b); ((x[0] as i128) << (n % 64) | 1) as T",
    ),
    (
        "RoundedIfAble",
        "a / b; a.sqrt(); a.recip(); a / 3.0; a / a; a.powi(-3); a.powi(x[1] as i32)",
    ),
    ("AnyZero", "a.min(b); a.max(b)"),
    (
        "Ulps(4)",
        "a.exp(); a.exp2(); a.ln(); a.log2(); a.log10(); a.cbrt(); a.exp_m1(); a.ln_1p()",
    ),
    (
        "Ulps(5)",
        "a.sin(); a.cos(); a.asin(); a.acos(); a.sinh(); a.cosh(); a.hypot(b)",
    ),
    (
        "Ulps(7)",
        "a.tan(); a.atan(); a.tanh(); a.atan2(b); a.asinh(); a.acosh()",
    ),
    ("Ulps(17)", "a.powf(b)"),
];

fn case(
    input: &'static str,
    read: impl Fn(usize) -> String,
    result: String,
    agreement: &str,
) -> Case {
    let [a, b, c] = [0, 1, 2].map(read);
    Case {
        text: format!("{{ let a = {a}; let b = {b}; let c = {c}; let n = x[1] as u32; {result} }}"),
        input,
        agreement: agreement.into(),
    }
}

fn integer_cases(ty: &'static str, common: &str, signed: &str, unsigned: &str) -> Vec<Case> {
    let own = if ty.starts_with('i') {
        signed
    } else {
        unsigned
    };
    let is_wide = ty.ends_with("128");
    // The third input decides where the bits of a wide integer are.
    let read = |index: usize| match is_wide {
        true => {
            format!("(x[{index}] as i64 as {ty}).rotate_left((x[2] >> {index}) as u32 % 4 * 32)")
        }
        false => format!("x[{index}] as {ty}"),
    };
    let all = common.split("; ").chain(own.split_terminator("; "));
    let result = |expr: &str| match (expr.replace('T', ty), is_wide) {
        (expr, true) => {
            format!("let r = ({expr}) as u128; r as u64 ^ ((r >> 64) as u64).rotate_left(17)")
        }
        (expr, false) => format!("({expr}) as u64"),
    };
    all.map(|expr| case(ty, read, result(expr), "Exact"))
        .collect()
}

/// What depends on the profile's overflow checks.
pub fn overflowing(ty: &'static str) -> Vec<Case> {
    integer_cases(ty, OVERFLOWING, OVERFLOWING_IF_SIGNED, "")
}

pub fn of_integer(ty: &'static str) -> Vec<Case> {
    integer_cases(ty, OF_INTEGERS, OF_SIGNED, OF_UNSIGNED)
}

pub fn of_float(ty: &'static str) -> Vec<Case> {
    let read = |index| format!("{ty}::from_bits(x[{index}] as u{})", &ty[1..]);
    let mut cases = Vec::new();
    for (agreement, exprs) in OF_FLOATS {
        let to_bits = if *agreement == "Exact" {
            ""
        } else {
            ".to_bits()"
        };
        for expr in exprs.split("; ") {
            let expr = expr
                .replace("T::", &format!("{ty}::"))
                .replace("as T", &format!("as {ty}"));
            cases.push(case(
                ty,
                read,
                format!("({expr}){to_bits} as u64"),
                agreement,
            ));
        }
    }
    for integer in INTEGERS {
        cases.push(case(ty, read, format!("a as {integer} as u64"), "Exact"));
        if ty == "f64" {
            cases.push(case(
                integer,
                read,
                format!("(x[0] as {integer} as f64).to_bits()"),
                "Exact",
            ));
        }
    }
    cases
}
