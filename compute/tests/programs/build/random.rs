//! Random programs: nested statements and expressions, with effects inside operands.
//!
//! Floats come only from integers and a few literals, so none is denormal.

use fastrand::Rng;

use crate::constructs::CONSTRUCTS;
use crate::{Case, INTEGERS};

struct Writer<'r> {
    rng: &'r mut Rng,
    /// Each variable's name and type, and whether it is mutable.
    variables: Vec<(String, &'static str, bool)>,
    loops: usize,
    names: usize,
}

pub fn case(rng: &mut Rng) -> Case {
    program(rng, |writer| (0..4).map(|_| writer.statement(2)).collect())
}

/// Programs that together have each of the [`CONSTRUCTS`], in a random order and within each other.
pub fn of_each_construct(rng: &mut Rng) -> Vec<Case> {
    let (mut deck, mut cases) = (Vec::from_iter(CONSTRUCTS.trim().lines()), Vec::new());
    rng.shuffle(&mut deck);
    while !deck.is_empty() {
        cases.push(program(rng, |writer| {
            (0..3).map(|_| writer.construct(&mut deck, 1)).collect()
        }));
    }
    cases
}

fn program(rng: &mut Rng, statements: impl FnOnce(&mut Writer<'_>) -> String) -> Case {
    let mut text =
        String::from("{\nlet mut state = x[2] as u32;\nlet mut cells = [x[1] as i32; 4];\n");
    text += "let mut outer = OUTERS[x[0] as usize % 2];\n";
    let mut writer = Writer {
        rng,
        variables: Vec::new(),
        loops: 0,
        names: 0,
    };
    for input in 0..3 {
        let ty = writer.integer_type();
        text += &format!(
            "let mut {} = x[{input}] as {ty};\n",
            writer.declare(ty, true)
        );
    }
    text += &statements(&mut writer);
    let parts = [
        "digest(&outer)",
        "state",
        "cells[0]",
        "cells[1]",
        "cells[2]",
        "cells[3]",
    ]
    .into_iter();
    let parts = parts
        .chain(writer.variables.iter().map(|(name, ..)| &**name))
        .zip(0..);
    let parts = Vec::from_iter(
        parts.map(|(name, turn)| format!("({name} as u64).rotate_left({})", turn * 7)),
    );
    Case {
        text: text + &parts.join(" ^ ") + "\n}",
        input: "u8",
        agreement: "Exact".into(),
    }
}

impl Writer<'_> {
    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn integer_type(&mut self) -> &'static str {
        self.one_of(&INTEGERS)
    }

    fn declare(&mut self, ty: &'static str, is_mutable: bool) -> String {
        self.names += 1;
        // Some shadow an earlier variable.
        let name = format!("v{}", if self.rng.u8(..6) == 0 { 3 } else { self.names });
        self.variables.retain(|(own, ..)| *own != name);
        self.variables.push((name.clone(), ty, is_mutable));
        name
    }

    fn variable(&mut self, must_be_mutable: bool) -> (String, &'static str) {
        let fitting = self
            .variables
            .iter()
            .filter(|own| own.2 || !must_be_mutable);
        let found = self.rng.choice(Vec::from_iter(fitting));
        found.map_or(("state".into(), "u32"), |(name, ty, _)| (name.clone(), ty))
    }

    fn scoped(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let outer = self.variables.clone();
        let text = write(self);
        self.variables = outer;
        text
    }

    fn block(&mut self, depth: u32) -> String {
        self.scoped(|this| {
            (0..this.rng.usize(1..3))
                .map(|_| this.statement(depth))
                .collect()
        })
    }

    fn in_loop(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        self.loops += 1;
        let text = self.scoped(write);
        self.loops -= 1;
        text
    }

    fn statement(&mut self, depth: u32) -> String {
        let ty = self.integer_type();
        if self.rng.u8(..6) == 0 {
            return self.copy();
        }
        match self.rng.u8(..if depth == 0 { 7 } else { 14 }) {
            0 => {
                let (value, is_mutable) = (self.value(ty, 2), self.rng.bool());
                let mutable = if is_mutable { "mut " } else { "" };
                format!("let {mutable}{} = {value};\n", self.declare(ty, is_mutable))
            }
            1..=3 => {
                let (name, ty) = self.variable(true);
                let operator = self.one_of(&["=", "=", "^=", "^=", "+=", "-=", "|=", "*=", "%="]);
                format!("{name} {operator} {};\n", self.value(ty, 2))
            }
            4 => format!(
                "cells[{} % 5] ^= {};\n",
                self.value("usize", 1),
                self.value("i32", 2)
            ),
            5 if self.loops > 0 => format!(
                "if {} {{ {}; }}\n",
                self.condition(1),
                self.one_of(&["break", "continue"])
            ),
            5 => format!(
                "if {} {{ return {}; }}\n",
                self.condition(1),
                self.value("u64", 1)
            ),
            6 => format!("assert!({} || {});\n", self.condition(1), self.condition(1)),
            7 | 8 => format!(
                "if {} {{\n{}}} else {{\n{}}}\n",
                self.condition(1),
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            9 | 10 => {
                let (start, dots) = (self.value(ty, 0), self.one_of(&["..", "..="]));
                let end = format!("{start}.saturating_add({} & 3)", self.value(ty, 0));
                self.in_loop(|this| {
                    format!(
                        "for {} in {start}{dots}{end} {{\n{}}}\n",
                        this.declare(ty, false),
                        this.block(depth - 1)
                    )
                })
            }
            // Indices whose checks can be hoisted, some of which overflow or leave the table late.
            11 | 12 => {
                let ty = self.one_of(&["u8", "u16", "u32", "usize"]);
                let [base, stride, turns] = [0; 3].map(|_| self.value(ty, 0));
                let (mask, dots) = (self.one_of(&[3, 127]), self.one_of(&["..", "..="]));
                let head = format!(
                    "let base = {base}; let stride = {stride} & {mask};\nfor k in 1{dots}{turns} % 6"
                );
                let access = "state = state.rotate_left(3) ^ table[(k * stride + base) as usize];";
                self.in_loop(|this| format!("{head} {{\n{}{access}\n}}\n", this.block(0)))
            }
            _ => {
                let turns = self.value("u8", 1);
                self.in_loop(|this| format!("let mut left = {turns} % 4;\nwhile left > 0 {{\nleft -= 1;\n{{\n{}}}\n}}\n", this.block(depth - 1)))
            }
        }
    }

    /// A statement that mixes the value of the deck's next construct into `state`.
    fn construct(&mut self, deck: &mut Vec<&str>, depth: u32) -> String {
        let mut parts = deck.pop().unwrap_or("0").trim().split('$');
        let (mut text, any) = (String::from_iter(parts.next()), self.integer_type());
        for part in parts {
            let (name, rest) = part.split_at(
                part.find(|own: char| !own.is_alphanumeric())
                    .unwrap_or(part.len()),
            );
            text += &match name {
                "T" => any.into(),
                "t" => self.value(any, 0),
                "if" => self.condition(0),
                "do" if depth > 0 => self.construct(deck, depth - 1),
                "do" => format!(
                    "state = step(&mut state, 3) ^ state ^ {};",
                    self.value("u32", 0)
                ),
                _ => self.value(INTEGERS.into_iter().find(|own| *own == name).unwrap(), 0),
            };
            text += rest;
        }
        format!("state = state.rotate_left(5) ^ fold({{ {text} }} as u64);\n")
    }

    /// Copies of whole arrays and structs, which compilers treat apart from numbers.
    fn copy(&mut self) -> String {
        let [i, j] = [0; 2].map(|_| format!("{} % 2", self.value("usize", 0)));
        let inner = match self.rng.u8(..6) {
            0 => "INNER".into(),
            1 => format!("OUTERS[{i}].pair[{j}]"),
            2 => format!("outer.pair[{j}]"),
            3 => format!(
                "Inner {{ short: {}, bytes: INNER.bytes }}",
                self.value("i16", 1)
            ),
            4 => format!(
                "(if {} {{ outer.inner }} else {{ OUTERS[1].inner }})",
                self.condition(0)
            ),
            _ => format!("exchange(&mut outer.pair[{j}], OUTERS[0].inner)"),
        };
        match self.rng.u8(..5) {
            0 => format!("outer.inner = {inner};\n"),
            1 => format!("outer.pair[{i}] = {inner};\n"),
            2 => format!("outer.pair[{i}].bytes = {inner}.bytes;\n"),
            3 => format!("outer.pair = [{inner}; 2];\n"),
            _ => format!("outer = Outer {{ pair: outer.pair, inner: {inner}, word: state }};\n"),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let (ty, comparison) = (
            self.integer_type(),
            self.one_of(&["<", "<=", "!=", "==", ">", ">="]),
        );
        match self.rng.u8(..if depth == 0 { 1 } else { 5 }) {
            0..=2 => format!(
                "({} {comparison} {})",
                self.value(ty, depth),
                self.value(ty, depth)
            ),
            3 => format!(
                "({} {} !{})",
                self.condition(depth - 1),
                self.one_of(&["&&", "||", "&", "^"]),
                self.condition(depth - 1)
            ),
            _ => format!("({} {comparison} {})", self.float(depth), self.float(depth)),
        }
    }

    fn float(&mut self, depth: u32) -> String {
        let ty = self.integer_type();
        match self.rng.u8(..if depth == 0 { 2 } else { 5 }) {
            0 => self
                .one_of(&["0.1_f32", "1.5_f32", "(-3e9_f32)", "f32::INFINITY"])
                .into(),
            1 => format!("({} as f32)", self.value(ty, 0)),
            _ => format!(
                "({} {} {})",
                self.float(depth - 1),
                self.one_of(&["+", "-", "*"]),
                self.float(depth - 1)
            ),
        }
    }

    /// An expression that can stand before a dot.
    fn value(&mut self, ty: &'static str, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return match self.rng.u8(..10) {
                0 => format!("{}_{ty}", self.rng.u8(..9)),
                1 => format!("{ty}::{}", self.one_of(&["MIN", "MAX"])),
                _ => format!("({} as {ty})", self.variable(false).0),
            };
        };
        let (a, other) = (self.value(ty, depth), self.integer_type());
        match self.rng.u8(..16) {
            0..=2 => format!(
                "({a} {} {})",
                self.one_of(&["+", "-", "*", "/", "%", "&", "|", "^"]),
                self.value(ty, depth)
            ),
            // The type of this literal is inferred.
            3 | 4 => format!(
                "({a} {} {})",
                self.one_of(&["+", "-", "*", "/", "%", "&", "<<", ">>"]),
                self.rng.u8(1..8)
            ),
            5 => {
                let method = self.one_of(&[
                    "wrapping_mul",
                    "wrapping_sub",
                    "saturating_add",
                    "min",
                    "max",
                ]);
                format!("{a}.{method}({})", self.value(ty, depth))
            }
            6 => format!("({} as {ty})", self.value(other, depth + 1)),
            7 => format!("({} as {ty})", self.float(depth + 1)),
            8 => format!(
                "(if {} {{ {a} }} else {{ {} }})",
                self.condition(depth),
                self.value(ty, depth)
            ),
            9 => {
                let (chosen, guard, b) = (
                    self.value(other, depth),
                    self.condition(0),
                    self.value(ty, depth),
                );
                format!(
                    "(match {chosen} {{ 0 | 2 => {a}, n @ 3..9 if {guard} => n as {ty}, 9.. => {b}, _ => 1 }})"
                )
            }
            // The second operand changes what the first has read.
            10 => {
                let (name, own) = self.variable(true);
                format!(
                    "(({name} ^ {{ {name} = {}; {name} / 2 }}) as {ty})",
                    self.value(own, depth)
                )
            }
            11 => format!("((state ^ step(&mut state, x[0] as u32)) as {ty} ^ {a})"),
            12 => format!(
                "(table[{} as usize % 70] as {ty})",
                self.value(other, depth)
            ),
            13 => format!(
                "(PRIMES[({} % 6) as usize] as {ty})",
                self.value(other, depth)
            ),
            14 => format!(
                "(cells[({} & 3) as usize] as {ty})",
                self.value(other, depth)
            ),
            _ => format!("([{a}, 1][{} as usize])", self.condition(depth)),
        }
    }
}
