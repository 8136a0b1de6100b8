//! Checking and printing the methods of numbers.

use super::body::{Body, Flow, Operand, refuse};
use super::operators::Arithmetic::{Add, Multiply, Subtract};
use super::operators::Call;
use super::program::float_literal;
use super::types::Scalar::{self, Bool, F32, F64, I32, U32, U64};

/// The methods of floats that are one function of OpenCL C, and how many operands they have.
const FUNCTIONS: &[(&str, &str, usize)] = &[
    ("abs", "fabs", 1),
    ("acos", "acos", 1),
    ("asin", "asin", 1),
    ("atan", "atan", 1),
    ("atan2", "atan2", 2),
    ("cbrt", "cbrt", 1),
    ("ceil", "ceil", 1),
    ("copysign", "copysign", 2),
    ("cos", "cos", 1),
    ("cosh", "cosh", 1),
    ("exp", "exp", 1),
    ("exp2", "exp2", 1),
    ("floor", "floor", 1),
    ("hypot", "hypot", 2),
    ("ln", "log", 1),
    ("log10", "log10", 1),
    ("log2", "log2", 1),
    ("max", "fmax", 2),
    ("min", "fmin", 2),
    ("mul_add", "fma", 3),
    ("powf", "pow", 2),
    ("round", "round", 1),
    ("round_ties_even", "rint", 1),
    ("sin", "sin", 1),
    ("sinh", "sinh", 1),
    ("sqrt", "sqrt", 1),
    ("tan", "tan", 1),
    ("tanh", "tanh", 1),
    ("trunc", "trunc", 1),
];

impl Body<'_, '_, '_> {
    /// All operands have the type `ty`, except that of `powi` only the first is known to.
    pub fn float_method(&mut self, call: Call, ty: Scalar, operands: &[Operand]) -> Flow<Operand> {
        let one = float_literal(ty, 1.0);
        let (ty, code) = match (call.name, operands) {
            ("is_nan", [a]) => (Bool, format!("isnan({a}) != 0")),
            ("is_finite", [a]) => (Bool, format!("isfinite({a}) != 0")),
            ("is_infinite", [a]) => (Bool, format!("isinf({a}) != 0")),
            ("to_bits", [a]) => (ty.unsigned(), format!("as_{}({a})", ty.unsigned().name())),
            ("fract", [a]) => (ty, format!("{a} - trunc({a})")),
            ("recip", [a]) => (ty, format!("{one} / {a}")),
            ("signum", [a]) => (ty, format!("isnan({a}) ? {a} : copysign({one}, {a})")),
            ("powi", [a, n]) if n.ty == I32.into() => return self.float_power(ty, a, n),
            // Mesa's `fma(x, -0.0, 0.0)` is -0, where Rust has 0. With a zero factor the
            // product is exact, so the unfused form gives the same value, with the right sign.
            ("mul_add", [a, b, c]) if self.program.target.hides_zeros => (
                ty,
                format!("{a} == 0 || {b} == 0 ? {a} * {b} + {c} : fma({a}, {b}, {c})"),
            ),
            ("clamp", [a, low, high]) => return self.clamp(call, a, low, high),
            (name, _) => {
                let fits =
                    |&&(own, _, count): &&(&str, _, usize)| own == name && count == operands.len();
                let Some((_, function, _)) = FUNCTIONS.iter().find(fits) else {
                    return refuse(format_args!("`{name}` on these floats"));
                };
                let operands = Vec::from_iter(operands.iter().map(|operand| &*operand.code));
                (ty, format!("{function}({})", operands.join(", ")))
            }
        };
        self.temporary(ty, code)
    }

    /// The first operand has the type `ty`. OpenCL's own functions are avoided, as their overloads for
    /// narrow types are little used, and some leave extreme operands undefined.
    pub fn integer_method(
        &mut self,
        call: Call,
        ty: Scalar,
        operands: &[Operand],
    ) -> Flow<Operand> {
        let second = match call.name {
            "pow" | "rotate_left" | "rotate_right" | "wrapping_shl" | "wrapping_shr" => U32,
            _ => ty,
        };
        for operand in operands.iter().skip(1) {
            operand.clone().expect(&second.into())?;
        }
        let (bits, wide, zero) = (ty.bits(), ty.wrapping().name(), Operand::integer(ty, 0));
        let unsigned = |a: &Operand| format!("({wide})({}){a}", ty.unsigned().name());
        let [lowest, highest] = [*ty.range().start(), *ty.range().end()].map(|end| ty.literal(end));
        let (ty, code) = match (call.name, operands) {
            ("wrapping_add", [a, b]) => return Ok(self.wrapping(Add, a, b)?.0),
            ("wrapping_sub", [a, b]) => return Ok(self.wrapping(Subtract, a, b)?.0),
            ("wrapping_mul", [a, b]) => return Ok(self.wrapping(Multiply, a, b)?.0),
            ("wrapping_neg", [a]) => return Ok(self.wrapping(Subtract, &zero, a)?.0),
            ("wrapping_shl", [a, n]) => return self.shift(true, a, n),
            ("wrapping_shr", [a, n]) => return self.shift(false, a, n),
            ("pow", [a, n]) => return self.power(call, ty, a, n),
            ("clamp", [a, low, high]) => return self.clamp(call, a, low, high),
            ("min", [a, b]) => (ty, format!("{a} < {b} ? {a} : {b}")),
            ("max", [a, b]) => (ty, format!("{a} < {b} ? {b} : {a}")),
            (name @ ("saturating_add" | "saturating_sub" | "saturating_mul"), [a, b]) => {
                let (kind, falls) = match name {
                    "saturating_add" => (Add, format!("{b} < 0")),
                    "saturating_sub" => (Subtract, format!("{b} > 0")),
                    _ => (Multiply, format!("({a} < 0) != ({b} < 0)")),
                };
                let (result, is_exact) = self.wrapping(kind, a, b)?;
                let is_exact = is_exact.as_deref().unwrap_or("1");
                (
                    ty,
                    format!("{is_exact} ? {result} : {falls} ? {lowest} : {highest}"),
                )
            }
            ("abs", [a]) if ty.is_signed() => {
                let site = call.site("attempt to negate with overflow");
                let negated = self.arithmetic(Subtract, &zero, a, site)?;
                (ty, format!("{a} < 0 ? {negated} : {a}"))
            }
            ("unsigned_abs", [a]) => (
                ty.unsigned(),
                format!("{a} < 0 ? 0 - ({wide}){a} : ({wide}){a}"),
            ),
            ("abs_diff", [a, b]) => (
                ty.unsigned(),
                format!("{a} < {b} ? ({wide}){b} - ({wide}){a} : ({wide}){a} - ({wide}){b}"),
            ),
            ("signum", [a]) => (ty, format!("({a} > 0) - ({a} < 0)")),
            ("rem_euclid", [a, b]) => {
                let r = self.divide(true, a, b, call)?;
                let raised =
                    format!("{b} < 0 ? ({wide}){r} - ({wide}){b} : ({wide}){r} + ({wide}){b}");
                (ty, format!("{r} >= 0 ? ({wide}){r} : {raised}"))
            }
            ("div_euclid", [a, b]) => {
                let (q, r) = (
                    self.divide(false, a, b, call)?,
                    self.divide(true, a, b, call)?,
                );
                (
                    ty,
                    format!("({wide}){q} + ({wide})({r} >= 0 ? 0 : {b} > 0 ? -1 : 1)"),
                )
            }
            ("div_ceil", [a, b]) if ty.is_unsigned() => {
                let (q, r) = (
                    self.divide(false, a, b, call)?,
                    self.divide(true, a, b, call)?,
                );
                (ty, format!("{q} + ({r} != 0)"))
            }
            (name @ ("rotate_left" | "rotate_right"), [a, n]) => {
                let (forth, back) = (
                    format!("({n} & {})", bits - 1),
                    format!("((0 - {n}) & {})", bits - 1),
                );
                let (left, right) = if name == "rotate_left" {
                    (forth, back)
                } else {
                    (back, forth)
                };
                (ty, format!("{0} << {left} | {0} >> {right}", unsigned(a)))
            }
            ("count_ones", [a]) => return self.count_ones(ty.wrapping(), unsigned(a)),
            ("leading_zeros", [a]) => (
                U32,
                format!("clz({}) - {}", unsigned(a), ty.wrapping().bits() - bits),
            ),
            ("trailing_zeros", [a]) => {
                let (lowest_bit, top) = (
                    format!("({wide}){a} & (0 - ({wide}){a})"),
                    ty.wrapping().bits() - 1,
                );
                (
                    U32,
                    format!("{a} == 0 ? {bits} : {top} - clz({lowest_bit})"),
                )
            }
            ("from_bits", [a]) if ty == U32 => (F32, format!("as_float({a})")),
            ("from_bits", [a]) if ty == U64 => (F64, format!("as_double({a})")),
            (name, _) => return refuse(format_args!("`{name}` on these integers")),
        };
        self.temporary(ty, code)
    }

    /// Rust's multiplications in Rust's order, and so its bits. `pown` is approximate, and slow.
    fn float_power(&mut self, ty: Scalar, base: &Operand, exponent: &Operand) -> Flow<Operand> {
        let one = float_literal(ty, 1.0);
        let (result, base) = (self.temporary(ty, &one)?, self.temporary(ty, base)?);
        let (take, square) = (format!("{result} *= {base};"), format!("{base} *= {base};"));
        let (low, high) = exponent.bounds();
        if low == high {
            let bits = low.unsigned_abs();
            for bit in 0..u128::BITS - bits.leading_zeros() {
                if bit > 0 {
                    self.statement(&square)?;
                }
                if bits >> bit & 1 == 1 {
                    self.statement(&take)?;
                }
            }
        } else {
            let left = self.temporary(
                U32,
                format_args!("{exponent} < 0 ? 0 - (uint){exponent} : (uint){exponent}"),
            )?;
            self.program.has_loops = true;
            self.statement(format_args!(
                "for (; {left}; {left} >>= 1) {{ if ({left} & 1) {take} {square} }}"
            ))?;
        }
        match low < 0 {
            true => self.temporary(
                ty,
                format_args!("{exponent} < 0 ? {one} / {result} : {result}"),
            ),
            false => Ok(result),
        }
    }

    /// All three have one type.
    fn clamp(&mut self, call: Call, a: &Operand, low: &Operand, high: &Operand) -> Flow<Operand> {
        let is_ordered = match (low.literal, high.literal) {
            (Some(low), Some(high)) => low <= high,
            _ => a.scalar()?.is_integer() && low.bounds().1 <= high.bounds().0,
        };
        if !is_ordered {
            self.check(
                format_args!("{low} <= {high}"),
                call.site("min > max, or either was NaN"),
            )?;
        }
        self.temporary(
            a.ty.clone(),
            format_args!("{a} < {low} ? {low} : {a} > {high} ? {high} : {a}"),
        )
    }

    /// Squares only while a bit of the exponent is left, so it overflows only if the result does.
    fn power(
        &mut self,
        call: Call,
        ty: Scalar,
        base: &Operand,
        exponent: &Operand,
    ) -> Flow<Operand> {
        let site = call.site("attempt to multiply with overflow");
        let (result, base) = (self.temporary(ty, 1)?, self.temporary(ty, base)?);
        let left = self.temporary(U32, exponent)?;
        let mut multiply = |variable: &Operand| {
            self.nested(|this| {
                let product = this.arithmetic(Multiply, variable, &base, site)?;
                Ok(this.statement(format_args!("{variable} = {product};"))?)
            })
        };
        let ((take, _), (square, _)) = (multiply(&result)?, multiply(&base)?);
        let steps = format!("if ({left} & 1) {{\n{take}}}\nif ({left} > 1) {{\n{square}}}");
        let (turn, _) = self.nested(|this| Ok(this.statement(steps)?))?;
        self.program.has_loops = true;
        self.statement(format_args!("for (; {left}; {left} >>= 1) {{\n{turn}}}"))?;
        Ok(result)
    }

    fn count_ones(&mut self, ty: Scalar, bits: String) -> Flow<Operand> {
        if !self.program.target.is_opencl_1_1 {
            return self.temporary(U32, format_args!("popcount({bits})"));
        }
        let (count, left) = (self.temporary(U32, 0)?, self.temporary(ty, bits)?);
        self.program.has_loops = true;
        self.statement(format_args!(
            "for (; {left}; {left} &= {left} - 1) {count}++;"
        ))?;
        Ok(count)
    }
}
