//! Conversions: `as`, `From` and `TryFrom`, and between numbers and their bytes.

use super::number::{Number, Width};
use super::value::Value;
use super::{Flow, Lowering};
use crate::tree::{Fact, TypeNames};
use crate::trusted::ir::Op;
use crate::trusted::scalar::Scalar;
use crate::types::{Class, Type};

fn width_of(ty: &Type) -> Option<Width> {
    match ty {
        Type::Number(scalar) => Some((*scalar).into()),
        Type::Record(Class::Wide, halves) => Some(Width {
            is_wide: true,
            ..width_of(halves.last()?)?
        }),
        _ => None,
    }
}

/// Whether a method such as `to_be_bytes` has the most significant byte first.
fn is_big_endian(method: &str) -> bool {
    method.contains("_be_") || method.contains("_ne_") && cfg!(target_endian = "big")
}

impl Lowering {
    pub fn as_(&mut self, value: Value, to: &Fact) -> Flow<Value> {
        let Some(width) = (if let Fact::Type(ty) = to {
            width_of(ty)
        } else {
            None
        }) else {
            return Ok(value);
        };
        let tag = value
            .record()
            .and_then(|(_, fields)| fields.into_iter().next());
        let number = self.number(tag.unwrap_or(value))?;
        Ok(self.cast(number, width).into())
    }

    /// `name` is `from`, `into`, `try_from` or `try_into`.
    pub fn convert(
        &mut self,
        name: &'static str,
        types @ [to, from]: TypeNames,
        ty: &Type,
        mut arguments: Vec<Value>,
    ) -> Flow<Value> {
        let (may_fail, value) = (
            name.starts_with("try_"),
            arguments.pop().unwrap_or(Value::Absent),
        );
        self.admit(ty)?;
        let own = self.implementation(if may_fail { "try_from" } else { "from" }, types);
        if let Some(callee) = own.or_else(|| self.implementation(name, [from, to])) {
            return self.call_callee(&callee, name, vec![value]);
        }
        let source = self.peel(value.clone())?;
        let (fits, converted) = match (ty, width_of(ty)) {
            _ if to == from => (true.into(), value),
            (_, Some(width)) if source.record().is_none() && !source.is_sequence() && (to != "char" || from == "u8") && to != "bool" => {
                let number = self.number(source)?;
                let converted = self.cast(number, width);
                (if may_fail { self.is_same_integer(number, converted) } else { true.into() }, converted.into())
            }
            (Type::Array(_, len, _), _) if source.is_sequence() => {
                let given = self.slice(source.clone())?.len;
                let element = &mut |this: &mut Self, index| this.element(&source, index).and_then(|own| this.load(own));
                (self.equal(given, *len), self.array_from(*len, element)?)
            }
            _ => return self.refuse(format_args!("the conversion from `{from}` to `{to}` has no impl in a `#[device]` module that is not generic")),
        };
        Ok(if may_fail {
            self.ok_if(fits, converted)
        } else {
            converted
        })
    }

    fn is_same_integer(&mut self, a: Number, converted: Number) -> Number {
        let (back, signs) = (
            self.cast(converted, a.width()),
            [a, converted].map(|own| self.is_negative(own)),
        );
        let (is_same, has_same_sign) = (self.equal(a, back), self.equal(signs[0], signs[1]));
        self.and(is_same, has_same_sign)
    }

    /// The unsigned integer with the bits of a number.
    pub fn bits_of(&mut self, a: Number) -> Number {
        match a.is_float() {
            true => self.op(Op::Reinterpret(a.width().scalar.unsigned()), &[a]),
            false => self.cast(a, a.width().unsigned()),
        }
    }

    pub fn with_bits(&mut self, bits: Number, width: Width) -> Number {
        match width.scalar.is_float() {
            true => self.op(Op::Reinterpret(width.scalar), &[bits]),
            false => self.cast(bits, width),
        }
    }

    /// `method` is `to_le_bytes` or the like.
    pub fn bytes_of(&mut self, method: &str, a: Number) -> Vec<Number> {
        let bits = self.bits_of(a);
        let mut bytes = Vec::from_iter((0..a.width().bits()).step_by(8).map(|shift| {
            let shifted = self.shr(bits, shift);
            self.cast(shifted, Scalar::U8)
        }));
        if is_big_endian(method) {
            bytes.reverse();
        }
        bytes
    }

    pub fn of_bytes(&mut self, method: &str, mut bytes: Vec<Number>, width: Width) -> Number {
        if is_big_endian(method) {
            bytes.reverse();
        }
        let bits =
            (0_u32..)
                .step_by(8)
                .zip(bytes)
                .fold(width.unsigned().of(0), |all, (shift, byte)| {
                    let byte = self.cast(byte, width.unsigned());
                    let byte = self.shl(byte, shift);
                    self.or(all, byte)
                });
        self.with_bits(bits, width)
    }

    /// `from_bits`, or `from_le_bytes` and the like.
    pub fn with_representation(&mut self, method: &str, from: &Value, ty: &Type) -> Flow<Value> {
        let Some(width) = width_of(ty) else {
            return self.unexpected(format_args!("`{method}` of this type"));
        };
        if method == "from_bits" {
            return self
                .number(from.clone())
                .map(|bits| self.with_bits(bits, width).into());
        }
        let bytes = (0..width.bits() as usize / 8).map(|index| {
            self.element(from, index.into())
                .and_then(|own| self.number(own))
        });
        let bytes = bytes.collect::<Flow<_>>()?;
        Ok(self.of_bytes(method, bytes, width).into())
    }
}
