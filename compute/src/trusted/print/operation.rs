//! Printing operations and literals. Each has Rust's result, and none is undefined for any operand.

use super::Printer;
use crate::trusted::ir::{FUNCTIONS, Op, Operand, Temp};
use crate::trusted::scalar::{Interval, Scalar};

impl Printer<'_> {
    pub fn operand(&self, operand: Operand) -> String {
        match operand {
            Operand::Temp(Temp(id, _)) => format!("t{id}"),
            // A zero that the compiler cannot see, as it cannot know that the top bit of `launch` is clear.
            Operand::Constant(float, bits)
                if self.target.hides_zeros && float.is_float() && float_of(float, bits) == 0.0 =>
            {
                let (ty, zero) = (float.name(), literal(float, bits));
                format!("copysign(({ty})(launch >> 31), {zero})")
            }
            Operand::Constant(scalar, bits) => literal(scalar, bits),
        }
    }

    /// OpenCL's functions of integers are avoided, as their overloads for narrow types are little used.
    pub fn operation(&self, op: Op, operands: &[Operand]) -> String {
        let ty = operands[0].scalar();
        let (texts, wide) = (
            Vec::from_iter(operands.iter().map(|&own| self.operand(own))),
            ty.wrapping().name(),
        );
        let [a, b, c] = [0, 1, 2].map(|index| texts.get(index).map_or("", String::as_str));
        let arithmetic = |symbol| match ty {
            _ if ty.is_float() || ty == ty.wrapping() => format!("{a} {symbol} {b}"),
            _ => format!("({})(({wide}){a} {symbol} ({wide}){b})", ty.name()),
        };
        match op {
            Op::Add => arithmetic('+'),
            Op::Sub => arithmetic('-'),
            Op::Mul => arithmetic('*'),
            Op::Div if ty.is_float() => arithmetic('/'),
            Op::Rem if ty.is_float() => format!("fmod({a}, {b})"),
            Op::Div => format!("{a} / {}", divisor(a, b, operands[1])),
            Op::Rem => format!("{a} % {}", divisor(a, b, operands[1])),
            Op::MulHigh => format!("mul_hi({a}, {b})"),
            Op::AddFits | Op::SubFits | Op::MulFits => match (op, ty.is_signed(), ty.bits()) {
                (Op::AddFits, false, _) => format!("{} >= {a}", arithmetic('+')),
                (Op::AddFits, ..) => format!("(({a} ^ {0}) & ({b} ^ {0})) >= 0", arithmetic('+')),
                (Op::SubFits, false, _) => format!("{a} >= {b}"),
                (Op::SubFits, ..) => format!("(({a} ^ {b}) & ({a} ^ {})) >= 0", arithmetic('-')),
                (_, false, 64) => format!("mul_hi({a}, {b}) == 0"),
                (_, true, 64) => format!("mul_hi({a}, {b}) == {} >> 63", arithmetic('*')),
                (_, false, _) => format!("(ulong){a} * {b} == {}", arithmetic('*')),
                (_, true, _) => format!("(long){a} * {b} == {}", arithmetic('*')),
            },
            Op::And => format!("{a} & {b}"),
            Op::Or => format!("{a} | {b}"),
            Op::Xor => format!("{a} ^ {b}"),
            Op::Min => format!("{a} < {b} ? {a} : {b}"),
            Op::Max => format!("{a} < {b} ? {b} : {a}"),
            Op::Shl => format!("({wide}){a} << ({b} & {})", ty.bits() - 1),
            Op::Shr => format!("{a} >> ({b} & {})", ty.bits() - 1),
            Op::LeadingZeros => format!("clz({a})"),
            Op::CountOnes if !self.target.is_opencl_1_1 => format!("popcount({a})"),
            Op::CountOnes => {
                let bits = (0..ty.bits()).map(|bit| format!("({a} >> {bit} & 1)"));
                Vec::from_iter(bits).join(" + ")
            }
            Op::Equal => format!("{a} == {b}"),
            Op::Less => format!("{a} < {b}"),
            Op::LessOrEqual => format!("{a} <= {b}"),
            Op::Select => format!("{a} ? {b} : {c}"),
            // `convert_*_sat` gives an extreme value for NaN on some drivers.
            Op::Cast(to) if ty.is_float() && !to.is_float() => {
                let Interval { low, high } = to.range();
                let [below, above] = [low, high + 1].map(|power| float_literal(ty, power as f64));
                let [low, high] = [low, high].map(|bound| literal(to, bound as u64));
                // AMD's LLVM 19 never ends if the last choice is a cast to `char`.
                let to = if to.bits() < 32 { "int" } else { to.name() };
                format!(
                    "isnan({a}) ? 0 : {a} <= {below} ? {low} : {a} >= {above} ? {high} : ({to}){a}"
                )
            }
            // The compiler cannot know that the top bit of `launch` is clear, so to it this is any `long`.
            Op::Cast(to)
                if self.target.hides_sign_extensions
                    && !ty.is_float()
                    && !to.is_float()
                    && ty.is_signed()
                    && ty.bits() < 64
                    && to.bits() == 64 =>
            {
                format!("({})((long){a} ^ (long)(launch >> 31))", to.name())
            }
            Op::Cast(to) => format!("({}){a}", to.name()),
            Op::Reinterpret(to) => format!("as_{}({a})", to.name()),
            Op::Negate => format!("-{a}"),
            Op::IsNan => format!("isnan({a}) != 0"),
            Op::Function(index) => match FUNCTIONS[index].1 {
                // Mesa's `fma(x, -0.0, 0.0)` is -0, where Rust has 0. With a zero factor the
                // product is exact, so the unfused form gives the same value, with the right sign.
                "fma" if self.target.hides_zeros => {
                    format!("{a} == 0 || {b} == 0 ? {a} * {b} + {c} : fma({a}, {b}, {c})")
                }
                name => format!("{name}({})", texts.join(", ")),
            },
        }
    }
}

/// `b`, or 1 where dividing `a` by it would trap. Not by `?:`, on which rusticl 25's compiler can crash
/// in a narrow remainder.
fn divisor(a: &str, b: &str, operand: Operand) -> String {
    let ty = operand.scalar();
    let lowest = literal(ty, ty.range().low as u64);
    match operand.constant() {
        Some(..-1 | 1..) => b.into(),
        _ if ty.is_signed() => format!("({b} + ({b} == 0) + ({a} == {lowest} && {b} == -1) * 2)"),
        _ => format!("({b} + ({b} == 0))"),
    }
}

/// A constant expression of the type, or of `int` for a narrower one.
pub(super) fn literal(scalar: Scalar, bits: u64) -> String {
    let suffix = match scalar {
        Scalar::F32 | Scalar::F64 => return float_literal(scalar, float_of(scalar, bits)),
        Scalar::U32 => "u",
        Scalar::U64 => "ul",
        Scalar::I64 => "l",
        _ => "",
    };
    match scalar.wrap(bits.into()) {
        value @ 0.. => format!("{value}{suffix}"),
        // C negates a positive literal, which the lowest value has none of.
        value if value == scalar.range().low => format!("({}{suffix} - 1)", value + 1),
        value => format!("({value}{suffix})"),
    }
}

fn float_of(scalar: Scalar, bits: u64) -> f64 {
    match scalar {
        Scalar::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// Rust prints the fewest digits that read back as the same float. NVIDIA's `NAN` and `INFINITY` are no
/// constant expressions.
fn float_literal(scalar: Scalar, value: f64) -> String {
    let digits = |finite: f64| match scalar {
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
