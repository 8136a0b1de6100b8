//! Questions about the types in a program, as OpenCL C.
//!
//! Each is a block of a kernel that is appended to the source, and stores three numbers. That a
//! block does not compile is an answer too. Names come from the app and the driver, and get into
//! the text only through [`Place`], which takes nothing but identifiers.

use std::fmt::Write;

use crate::safe::kernel::builtin::Builtin;
use crate::safe::program::{QUESTION_FILE, is_identifier};

pub(super) const KERNEL: &str = "dyncl_verify";
/// Added to the number of an integer type, for an enum of it.
pub(super) const ENUM: u32 = 1 << 8;

/// A parameter's value or element, or something within that.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Place {
    /// The part of a linked program.
    pub(super) part: usize,
    /// Such as `struct point`.
    type_name: String,
    /// Such as `[4]` for an array of that type, or `*`.
    declarator: String,
    /// Such as `.corners[0].x`.
    path: String,
}

impl Place {
    /// The element of a parameter of this type, if source can spell that.
    pub(super) fn root(part: usize, type_name: &str) -> Option<Self> {
        let name = type_name.strip_suffix('*').unwrap_or(type_name).trim_end();
        let name = name.strip_suffix("(*)").unwrap_or(name);
        let (name, declarator) = match name.split_at(name.find('[').unwrap_or(name.len())) {
            _ if name.ends_with('*') => ("char", "*"),
            parts => parts,
        };
        let is_length = |part: &str| {
            let digits = part
                .strip_prefix('[')
                .and_then(|part| part.strip_suffix(']'));
            digits.is_some_and(|digits| digits.bytes().all(|c| c.is_ascii_digit()))
        };
        let is_plain = name.trim_end().split(' ').all(is_identifier)
            && (declarator == "*" || declarator.split_inclusive(']').all(is_length));
        is_plain.then(|| Self {
            part,
            type_name: name.trim_end().to_owned(),
            declarator: declarator.to_owned(),
            path: String::new(),
        })
    }

    pub(super) fn field(&self, name: &str) -> Option<Self> {
        is_identifier(name).then(|| self.then(&format!(".{name}")))
    }

    pub(super) fn element(&self) -> Self {
        self.then("[0]")
    }

    fn then(&self, step: &str) -> Self {
        let path = format!("{}{step}", self.path);
        Self {
            path,
            ..self.clone()
        }
    }

    /// Its type, if that is plain from the name.
    pub(super) fn builtin(&self) -> Option<Builtin> {
        Builtin::named(&self.type_name)
            .filter(|_| self.declarator.is_empty() && self.path.is_empty())
    }

    /// Declares `dyncl_type`. The driver's names are already expanded, so no macro may change them.
    fn typedef(&self) -> String {
        let name = match Builtin::named(&self.type_name) {
            Some(builtin) => format!("dyncl_{builtin}"),
            None => self.type_name.clone(),
        };
        let last = name.rsplit(' ').next().unwrap_or_default();
        match self.declarator.as_str() {
            "*" => "typedef __global dyncl_char *dyncl_type;".to_owned(),
            lengths => format!("\n#undef {last}\ntypedef {name} dyncl_type{lengths};"),
        }
    }
}

/// For "no", a question gives 0 or does not compile.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Topic {
    /// The size, the offset, and with Clang's built-ins the type's [`number`], or 0.
    Layout,
    /// Whether it is an array.
    IsArray,
    /// The lanes of a number or a vector, as `vec_step` counts them.
    Lanes,
    /// Whether it is of this type.
    Is(Builtin),
    /// Whether it is an image of this access and type.
    IsImage(&'static str, &'static str),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Question(pub(super) Place, pub(super) Topic);

/// What stands for a built-in type in an answer.
pub(super) fn number(builtin: Builtin) -> u32 {
    (1..)
        .zip(Builtin::all())
        .find(|&(_, own)| own == builtin)
        .map_or(0, |(number, _)| number)
}

/// The text for before the source, whose macros may give the built-in names other meanings.
pub(super) fn preamble() -> String {
    let mut text = String::from("typedef signed char dyncl_schar;\n");
    let mut sum = String::new();
    for builtin in Builtin::all() {
        let term = format!("{} * DYNCL_IS(T, dyncl_{builtin})", number(builtin));
        let typedef = format!("typedef {builtin} dyncl_{builtin};");
        let _ = write!(sum, " + DYNCL_AS_{builtin}(T)");
        let extension = match builtin.lane().to_string().as_str() {
            "double" => "cl_khr_fp64",
            "half" if builtin != builtin.lane() => "cl_khr_fp16",
            _ => {
                let _ = writeln!(text, "{typedef}\n#define DYNCL_AS_{builtin}(T) {term}");
                continue;
            }
        };
        let _ = writeln!(
            text,
            "#ifdef {extension}\n#pragma OPENCL EXTENSION {extension} : enable\n{typedef}\n\
             #define DYNCL_AS_{builtin}(T) {term}\n#else\n#define DYNCL_AS_{builtin}(T) 0\n#endif"
        );
    }
    // An enum is compatible with its integer, as every enum is, but not with another enum.
    let _ = writeln!(
        text,
        "enum dyncl_signed {{ dyncl_minus = -1 }};\nenum dyncl_unsigned {{ dyncl_plus = 1 }};\n\
         #define DYNCL_IS(A, B) __builtin_types_compatible_p(A, B)\n\
         #define DYNCL_ENUM(T, I, E) (DYNCL_IS(T, I) * !DYNCL_IS(T, enum E))\n\
         #define DYNCL_NUMBER(T) (DYNCL_IS(T, dyncl_schar){sum} + {ENUM} * \
         (DYNCL_ENUM(T, dyncl_int, dyncl_signed) + DYNCL_ENUM(T, dyncl_uint, dyncl_unsigned)))"
    );
    text
}

/// The kernel that answers `questions`. `has_builtins` says whether it may use Clang's.
pub(super) fn kernel(questions: &[&Question], has_builtins: bool) -> String {
    let mut text = format!("__kernel void {KERNEL}(__global dyncl_uint *dyncl_out) {{\n");
    for (index, Question(place, topic)) in questions.iter().enumerate() {
        let it = format!("(*dyncl_at){}", place.path);
        let mut setup =
            "__global dyncl_type *dyncl_at = (__global dyncl_type *)dyncl_out;".to_owned();
        let mut numbers = [const { None }; 3];
        numbers[0] = Some(match topic {
            Topic::Layout => format!("sizeof({it})"),
            // As the result of a choice, an array becomes a pointer, and an atomic a number.
            Topic::IsArray if has_builtins => {
                let _ = write!(setup, " typedef __typeof__(1 ? {it} : {it}) dyncl_it;");
                format!("!DYNCL_IS(__typeof__({it}), dyncl_it) * !DYNCL_NUMBER(dyncl_it)")
            }
            Topic::IsArray => format!("sizeof({it}[0])"),
            Topic::Lanes => format!("vec_step({it})"),
            Topic::Is(builtin) => format!("sizeof(&{it} - (__global dyncl_{builtin} *)0)"),
            Topic::IsImage(access, name) if has_builtins => {
                setup.clear();
                format!("DYNCL_IS(dyncl_type, {access} {name})")
            }
            Topic::IsImage(access, name) => {
                let declare = |ty| format!("void dyncl_image_{index}({ty});");
                setup = declare("dyncl_type".into()) + &declare(format!("{access} {name}"));
                "1".into()
            }
        });
        if *topic == Topic::Layout {
            // An element of a vector has no address.
            let offset = format!("(__global dyncl_char *)&{it} - (__global dyncl_char *)dyncl_at");
            numbers[1] = (!it.ends_with(']')).then_some(offset);
            if has_builtins {
                let _ = write!(setup, " typedef __typeof__({it}) dyncl_it;");
                numbers[2] = Some("DYNCL_NUMBER(dyncl_it)".into());
            }
        }
        let _ = write!(
            text,
            "#line 1 \"{QUESTION_FILE}{index}\"\n{{ {} {setup}",
            place.typedef()
        );
        for (slot, number) in (3 * index..).zip(numbers) {
            let number = number.as_deref().unwrap_or("0");
            let _ = write!(text, " dyncl_out[{slot}] = (dyncl_uint)({number});");
        }
        text.push_str(" }\n");
    }
    text + "#line 1 \"dyncl_end\"\n}\n"
}

#[cfg(test)]
mod tests {
    use super::{Place, Question, Topic, kernel};
    use crate::safe::fuzz;

    #[test]
    fn fuzzed_names_add_no_code() {
        let marks = |place| {
            let text = kernel(&[&Question(place, Topic::Layout)], true);
            text.replace(|c| !";{}()#\"'/\\\n,=\0".contains(c), "")
        };
        let plain = marks(Place::root(0, "a").unwrap().field("b").unwrap());
        fuzz::text(&["struct a*|b", "float [4][2]*|b_1", "real|x"], |text| {
            let (type_name, field) = text.split_once('|').unwrap_or((text, "b"));
            let place = Place::root(0, type_name).and_then(|place| place.field(field));
            let place = place.filter(|place| place.declarator != "*");
            place.map(|place| assert_eq!(marks(place), plain)).is_some()
        });
    }
}
