//! Putting headers into the source, so that a program builds in one step.
//!
//! Only `clCompileProgram` takes headers. It fails on Apple silicon, OpenCL 1.1 lacks it, and the
//! link that follows takes few of the options.
//!
//! All here is `#[inline]`, so that only apps that give a header compile it.

use std::fmt::Write;

use super::source::{MAX_SOURCE, Source, escape};

/// As deep as compilers nest their includes.
const MAX_DEPTH: usize = 200;

/// The source with each header in place of its `#include`, or `None` if that could change its
/// meaning. An `#include` of anything else stays.
#[inline]
pub(super) fn expand(
    source: &Source,
    headers: &[(String, Source)],
    has_folders: bool,
) -> Option<String> {
    let mut expansion = Expansion {
        headers,
        has_folders,
        open: Vec::new(),
        text: String::new(),
    };
    expansion.add_lines("<source>", &lines(&source.text())?)?;
    Some(expansion.text)
}

struct Expansion<'a> {
    headers: &'a [(String, Source)],
    /// Whether files on disk can be found, which may ask for the headers in turn.
    has_folders: bool,
    /// The headers that are being added, the outermost first.
    open: Vec<usize>,
    text: String,
}

/// A line, with those that backslashes join to it.
struct Line<'a> {
    text: &'a str,
    /// What follows its `#`, without comments. It is empty for other lines.
    directive: String,
}

impl Line<'_> {
    #[inline]
    fn is_pragma_once(&self) -> bool {
        self.directive.split_whitespace().eq(["pragma", "once"])
    }
}

impl Expansion<'_> {
    #[inline]
    fn add_lines(&mut self, name: &str, lines: &[Line<'_>]) -> Option<()> {
        let (mut name, mut number) = (format!("\"{}\"", escape(name)), 1_usize);
        let mut has_included = false;
        for line in lines {
            number = number.saturating_add(line.text.matches('\n').count());
            let directive = line.directive.as_str();
            let operand = directive.strip_prefix("include").map(str::trim);
            if let Some(header) = operand.and_then(|operand| self.find(operand)) {
                self.add_header(header)?;
                has_included = true;
            } else if operand.is_some() && self.has_folders {
                return None;
            } else if line.is_pragma_once() {
                self.text.push('\n');
            } else {
                self.text.push_str(line.text);
            }
            if let Some((given, rest)) = line_directive(directive) {
                number = given;
                name = if rest.is_empty() { name } else { rest.into() };
            }
            // The compiler does not see a `#line` in a branch that it skips.
            let ends_branch = directive.starts_with("el") || directive == "endif";
            if has_included && (operand.is_some() || ends_branch) {
                let _ = writeln!(self.text, "\n#line {number} {name}");
            }
        }
        (self.text.len() <= MAX_SOURCE).then_some(())
    }

    #[inline]
    fn add_header(&mut self, index: usize) -> Option<()> {
        let (name, source) = &self.headers[index];
        let text = source.text();
        let lines = lines(&text)?;
        let is_once = lines.iter().any(Line::is_pragma_once);
        if self.open.contains(&index) || self.open.len() > MAX_DEPTH {
            // Within itself, a header with a guard gives nothing.
            let first = lines.iter().find(|line| !line.directive.is_empty())?;
            let is_guarded = is_once || first.directive.starts_with("ifndef");
            return (is_guarded && self.open.contains(&index)).then_some(());
        }
        if is_once {
            let guard = format!("dyncl_header_{index}");
            let _ = writeln!(self.text, "#ifndef {guard}\n#define {guard}");
        }
        let _ = writeln!(self.text, "#line 1 \"{}\"", escape(name));
        self.open.push(index);
        self.add_lines(name, &lines)?;
        self.open.pop();
        self.text.push_str(if is_once { "\n#endif" } else { "" });
        Some(())
    }

    /// The header that `"name"` or `<name>` asks for. Quotes look beside the asking header first.
    #[inline]
    fn find(&self, operand: &str) -> Option<usize> {
        let position = |name: &str| self.headers.iter().position(|(own, _)| own == name);
        if let Some(name) = operand.strip_prefix('<') {
            return position(name.strip_suffix('>')?);
        }
        let name = operand.strip_prefix('"')?.strip_suffix('"')?;
        let asking = self.open.last().map(|&index| &self.headers[index].0);
        let beside = asking.and_then(|asking| asking.rsplit_once('/'));
        beside
            .and_then(|(folder, _)| position(&format!("{folder}/{name}")))
            .or_else(|| position(name))
    }
}

/// The number and the quoted name, if any, of `line 7 "name"`.
#[inline]
fn line_directive(directive: &str) -> Option<(usize, &str)> {
    let rest = directive.strip_prefix("line")?.trim_start();
    let (number, name) = rest.split_once(' ').unwrap_or((rest, ""));
    Some((number.parse().ok()?, name.trim()))
}

/// Splits text as the preprocessor does, which takes a comment of several lines for one blank.
#[inline]
fn lines(text: &str) -> Option<Vec<Line<'_>>> {
    // The first asks what files there are, and the others can hide where a line or comment ends.
    let is_opaque = ["__has_include", "??/", "??'"]
        .iter()
        .any(|s| text.contains(s));
    if is_opaque || text.replace("\r\n", "").contains('\r') {
        return None;
    }
    let (mut lines, mut start, mut end) = (Vec::new(), 0, 0);
    let (mut joined, mut code, mut in_comment) = (String::new(), String::new(), false);
    for piece in text.split_inclusive('\n') {
        end += piece.len();
        let continued = piece.trim_end().strip_suffix('\\');
        joined.push_str(continued.unwrap_or(piece));
        if continued.is_some() && end < text.len() {
            continue;
        }
        in_comment = push_code(&mut code, &joined, in_comment);
        joined.clear();
        if !in_comment {
            let directive = code.trim().strip_prefix('#').unwrap_or_default();
            lines.push(Line {
                text: &text[start..end],
                directive: directive.trim().to_owned(),
            });
            code.clear();
            start = end;
        }
    }
    (!in_comment).then_some(lines)
}

/// Adds what is no comment, and tells whether the line ends within one.
#[inline]
fn push_code(code: &mut String, line: &str, mut in_comment: bool) -> bool {
    let (mut quote, mut chars) = (None, line.chars().peekable());
    while let Some(c) = chars.next() {
        if in_comment {
            in_comment = !(c == '*' && chars.next_if_eq(&'/').is_some());
            continue;
        }
        match (quote, c) {
            (None, '/') if chars.peek() == Some(&'/') => break,
            (None, '/') if chars.next_if_eq(&'*').is_some() => in_comment = true,
            (None, '"' | '\'') => quote = Some(c),
            (Some(_), '\\') => code.extend(chars.next()),
            (Some(open), _) if c == open => quote = None,
            _ => {}
        }
        code.push(if in_comment { ' ' } else { c });
    }
    in_comment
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
        expand(&source?, &[("a.h".into(), header?)], false)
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
        for header in [include, "#if __has_include(<b.h>)", "/* open", "a\rb"] {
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
