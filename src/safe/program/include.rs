//! Putting headers into the source, so that a program builds in one step.
//!
//! Only `clCompileProgram` takes headers. It fails on Apple silicon, OpenCL 1.1 lacks it, and the
//! link that follows takes few of the options.
//!
//! No condition is evaluated here, so each `#include` gets a copy of its header, and the compiler skips
//! what it must. A copy is left out if the header's guard is sure to be set, or if there would be too
//! many. It is never left out silently: in its place stands an `#error`, which the compiler reaches
//! only if the copy was needed. The program is then compiled and linked instead.
//!
//! All here is `#[inline]`, so that only apps that give a header compile it.

use std::collections::HashSet;
use std::fmt::Write;

use super::header::{find, guard_macro};
use super::lines::{Line, lines, split_word};
use super::source::{MAX_SOURCE, Source, escape};

/// The message of the `#error` that stands for a copy.
pub(super) const COPY_NEEDED: &str = "dyncl_needs_the_header_here";

/// As deep as compilers nest their includes.
const MAX_DEPTH: usize = 200;
/// The most copies of one header within each other.
const MAX_RECURSION: usize = 8;
/// The most bytes in copies that are likely to be skipped: those of a guarded header after its first,
/// and those of a header within itself.
const MAX_REPEATED: usize = 1 << 20;

pub(super) struct Expanded {
    pub(super) text: String,
    /// Whether it depends on a condition if a header is read again: one includes itself without a guard,
    /// or its `#pragma once` is in a branch.
    #[cfg_attr(not(feature = "cache"), allow(dead_code))]
    pub(super) has_conditional_repeats: bool,
}

/// The source with each header in place of its `#include`, or `None` if that could change its
/// meaning. An `#include` of anything else stays.
#[inline]
pub(super) fn expand(
    source: &Source,
    headers: &[(String, Source)],
    has_folders: bool,
) -> Option<Expanded> {
    let sources = headers.iter().map(|(_, header)| header).chain([source]);
    let texts = Vec::from_iter(sources.map(Source::text));
    let files = Vec::from_iter(texts.iter().map(|text| {
        // Only the compiler knows what files there are, and what a `_Pragma` applies to.
        let is_opaque = text.contains("__has_include") || text.contains("_Pragma(\"once");
        lines(text).filter(|_| !is_opaque)
    }));
    let directives = files.iter().flatten().flatten().map(Line::directive);
    let mut expansion = Expansion {
        headers,
        files: &files,
        undefined: (directives.filter(|(name, _)| *name == "undef"))
            .map(|(_, name)| name)
            .collect(),
        has_folders,
        open: Vec::new(),
        guards: vec![None; headers.len()],
        done: Vec::new(),
        repeated: 0,
        out: Expanded {
            text: String::new(),
            has_conditional_repeats: false,
        },
    };
    expansion.add_lines("<source>", files.last()?.as_ref()?, None)?;
    Some(expansion.out)
}

struct Expansion<'a> {
    headers: &'a [(String, Source)],
    /// The lines of each header, if they can be told.
    files: &'a [Option<Vec<Line<'a>>>],
    /// The macros that some `#undef` names, which guard nothing for sure.
    undefined: HashSet<&'a str>,
    /// Whether files on disk can be found, which may ask for the headers in turn.
    has_folders: bool,
    /// The headers that are being added, the outermost first.
    open: Vec<usize>,
    /// For each header, the macro that empties it, once a copy has defined that.
    guards: Vec<Option<String>>,
    /// The headers whose guard has been defined in this branch, or in one around it.
    done: Vec<usize>,
    /// The bytes that count towards [`MAX_REPEATED`].
    repeated: usize,
    out: Expanded,
}

impl Expansion<'_> {
    /// `guard` is the macro of an `#ifndef` around all the lines.
    #[inline]
    fn add_lines(&mut self, name: &str, lines: &[Line<'_>], guard: Option<&str>) -> Option<()> {
        let (mut shown, mut number) = (format!("\"{}\"", escape(name)), 1_usize);
        // For each open conditional, the length of `done` before it.
        let (mut branches, outside) = (Vec::new(), usize::from(guard.is_some()));
        let mut has_included = false;
        for line in lines {
            number = number.saturating_add(line.text.matches('\n').count());
            let (directive, operand) = line.directive();
            let header = (directive == "include").then(|| find(self.headers, name, operand));
            if let Some(Some(header)) = header {
                self.add_header(header)?;
                has_included = true;
            } else if directive.starts_with("include") && self.has_folders {
                return None;
            } else if line.is_pragma_once() {
                self.add_pragma_once(line, branches.len() <= outside);
            } else {
                self.out.text.push_str(line.text);
            }
            let defined = (directive == "define").then(|| split_word(operand).0);
            if let Some(guard) = guard.filter(|_| defined == guard && branches.len() == outside) {
                self.note_guard(guard.to_owned());
            }
            if line.opens_conditional() {
                branches.push(self.done.len());
            }
            let ends_branch = line.opens_next_branch() || line.closes_conditional();
            if ends_branch {
                let before = *branches.last()?;
                if branches.len() > outside {
                    self.done.truncate(before);
                }
                branches.truncate(branches.len() - usize::from(line.closes_conditional()));
            }
            if let ("line", (digits, rest)) = (directive, split_word(operand))
                && let Ok(given) = digits.parse()
            {
                number = given;
                shown = if rest.is_empty() {
                    shown
                } else {
                    rest.trim().into()
                };
            }
            // The compiler does not see a `#line` in a branch that it skips.
            if has_included && (header.is_some() || ends_branch) {
                let _ = writeln!(self.out.text, "\n#line {number} {shown}");
            }
        }
        (branches.is_empty() && self.out.text.len() <= MAX_SOURCE).then_some(())
    }

    #[inline]
    fn add_header(&mut self, index: usize) -> Option<()> {
        let (name, lines) = (&self.headers[index].0, self.files[index].as_ref()?);
        if !self.wants_copy(index, lines) {
            let condition = (self.guards[index].as_ref())
                .map_or("if 1".into(), |guard| format!("ifndef {guard}"));
            let _ = write!(self.out.text, "#{condition}\n#error {COPY_NEEDED}\n#endif");
            return Some(());
        }
        let is_once = lines.iter().any(Line::is_pragma_once);
        if is_once {
            let _ = writeln!(self.out.text, "#ifndef {}", once_macro(index));
        }
        let _ = writeln!(self.out.text, "#line 1 \"{}\"", escape(name));
        self.open.push(index);
        let guard = guard_macro(lines).filter(|guard| !self.undefined.contains(guard));
        self.add_lines(name, lines, guard)?;
        self.open.pop();
        self.out
            .text
            .push_str(if is_once { "\n#endif" } else { "" });
        Some(())
    }

    #[inline]
    fn wants_copy(&mut self, index: usize, lines: &[Line<'_>]) -> bool {
        if self.done.contains(&index) || self.open.len() > MAX_DEPTH {
            return false;
        }
        let recursion = self.open.iter().filter(|&&open| open == index).count();
        self.out.has_conditional_repeats |= recursion > 0;
        if recursion == 0 && self.guards[index].is_none() {
            return true;
        }
        self.repeated += lines.iter().map(|line| line.text.len()).sum::<usize>();
        recursion < MAX_RECURSION && self.repeated <= MAX_REPEATED
    }

    /// It becomes a macro, so that it counts only if the compiler reaches it.
    #[inline]
    fn add_pragma_once(&mut self, line: &Line<'_>, is_certain: bool) {
        if let Some(&index) = self.open.last() {
            let _ = write!(self.out.text, "#define {}", once_macro(index));
            match is_certain {
                true => self.note_guard(once_macro(index)),
                false => self.out.has_conditional_repeats = true,
            }
        }
        self.out.text.extend(line.text.matches('\n'));
    }

    /// Notes that the innermost header has defined a macro that empties it.
    #[inline]
    fn note_guard(&mut self, guard: String) {
        if let Some(&index) = self.open.last() {
            self.guards[index] = Some(guard);
            self.done.push(index);
        }
    }
}

#[inline]
fn once_macro(header: usize) -> String {
    format!("dyncl_header_{header}")
}

#[cfg(test)]
mod tests {
    use super::{Source, expand};
    use crate::safe::fuzz;

    fn expanded(source: &str, header: &str) -> Option<String> {
        let [source, header] = [source, header].map(|text| {
            let mut source = Source::default();
            source.push(None, text).map(|()| source).ok()
        });
        expand(&source?, &[("a.h".into(), header?)], false).map(|done| done.text)
    }

    #[test]
    fn only_a_directive_is_replaced() {
        for (source, is_directive) in [
            ("#include \"a.h\"", true),
            (" # include<a.h> // why", true),
            ("/* \n */ #inc\\\r\nlude /* \n */ \"a.h\"", true),
            ("char c[] = \"\\\"/*\";\n#include \"a.h\"", true),
            ("/*\n#include \"a.h\"\n*/", false),
            ("// \\\n#include \"a.h\"", false),
            ("x /*\n*/ #include \"a.h\"", false),
            ("#include \"b.h\"", false),
        ] {
            let text = expanded(source, "HEADER").unwrap();
            assert_eq!(text.contains("HEADER"), is_directive, "{source:?}");
            assert_eq!(text.contains("lude"), !is_directive, "{source:?}");
        }
    }

    #[test]
    fn what_only_the_compiler_can_tell_is_left_to_it() {
        let include = "#include \"a.h\"";
        for header in [
            "#if 1",
            "#if __has_include(<b.h>)\n#endif",
            "/* open",
            "a\rb",
        ] {
            assert_eq!(expanded(include, header), None, "{header:?}");
        }
    }

    #[test]
    fn fuzzed_source_without_a_directive_is_unchanged() {
        let sample = "#if A\n#include \"a.h\" /* c */\n#endif\n|#pragma once\n'\"' \\\n#line 7\nx";
        fuzz::text(&[sample], |text| {
            let (source, header) = text.split_once('|').unwrap_or((text, ""));
            let text = expanded(source, header);
            if let Some(text) = text.as_ref().filter(|_| !source.contains('#')) {
                assert!(text.starts_with(source.trim_start_matches('\u{feff}')));
            }
            text.is_some()
        });
    }
}
