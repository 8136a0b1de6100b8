//! The text that the compiler gets.
//!
//! Definitions go in front of the source, not into the options, which each driver splits and
//! unquotes in its own way.

use std::fmt::Write;

use crate::safe::error::{Result, error};

/// The most source text accepted for one program or header.
pub(super) const MAX_SOURCE: usize = 32 << 20;

/// A line that does what `-w` does, in any compiler that is built on Clang.
pub(super) const NO_WARNINGS: &str = "#pragma clang diagnostic ignored \"-Weverything\"\n";

/// Source text with its definitions.
#[derive(Clone, Debug, Default)]
pub(super) struct Source {
    definitions: String,
    body: String,
}

impl Source {
    /// Adds text on lines of its own. With a `name`, diagnostics count its lines from 1.
    pub(super) fn push(&mut self, name: Option<&str>, text: &str) -> Result<()> {
        if text.len() > MAX_SOURCE.saturating_sub(self.body.len()) {
            return Err(error!(
                InvalidInput,
                "the source is over the limit of {MAX_SOURCE} bytes"
            ));
        }
        if let Some(index) = text.find('\0') {
            let line = text[..index].matches('\n').count() + 1;
            return Err(error!(
                InvalidInput,
                "line {line} of the source holds a NUL character"
            ));
        }
        if let Some(name) = name {
            let _ = writeln!(self.body, "#line 1 \"{}\"", escape(name));
        }
        self.body
            .push_str(text.strip_prefix('\u{feff}').unwrap_or(text));
        if !text.ends_with('\n') {
            self.body.push('\n');
        }
        Ok(())
    }

    /// Adds `#define name value`, if that is one whole definition and nothing more.
    #[inline]
    pub(super) fn define(&mut self, name: &str, value: &str) -> Result<()> {
        if !is_macro_name(name) {
            return Err(error!(
                InvalidInput,
                "cannot define {name:?}: it is not a macro's name"
            ));
        }
        let value = value.trim_matches([' ', '\t']);
        let cause = if value.contains(|c: char| c.is_control() && c != '\t') {
            "holds a line break or another control character"
        } else if value.ends_with('\\') || value.ends_with("??/") {
            "ends with a backslash, which would join the next line to it"
        } else if has_comment(value) {
            "holds a comment"
        } else if value.len() > MAX_SOURCE.saturating_sub(self.definitions.len()) {
            "is over the size limit for source"
        } else {
            let _ = writeln!(self.definitions, "#define {name} {value}");
            return Ok(());
        };
        Err(error!(
            InvalidInput,
            "cannot define {name}: its value {cause}"
        ))
    }

    /// The lines that go before the source.
    pub(super) fn definitions(&mut self) -> &mut String {
        &mut self.definitions
    }

    pub(super) fn is_empty(&self) -> bool {
        self.body.is_empty() && self.definitions.is_empty()
    }

    /// The whole text. It is never empty, as a length of 0 would ask the driver to look for a NUL.
    pub(super) fn text(&self) -> String {
        match self.definitions.as_str() {
            "" if self.body.is_empty() => "\n".to_owned(),
            "" => self.body.clone(),
            definitions => format!("{definitions}#line 1 \"<source>\"\n{}", self.body),
        }
    }
}

/// Whether `name` is an identifier, with or without a list of parameters.
#[inline]
fn is_macro_name(name: &str) -> bool {
    let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (word, rest) = name.split_at(name.find(|c| !in_word(c)).unwrap_or(name.len()));
    let parameters = rest
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'));
    word.starts_with(|c: char| !c.is_ascii_digit())
        && (rest.is_empty()
            || parameters.is_some_and(|list| list.chars().all(|c| in_word(c) || ", .".contains(c))))
}

/// Whether a comment starts outside the string and character literals of one line of C.
#[inline]
fn has_comment(line: &str) -> bool {
    // The trigraph is a backslash, so it can hide a quote.
    let line = line.replace("??/", "\\").replace("??'", "^");
    let (mut quote, mut chars) = (None, line.chars().peekable());
    while let Some(c) = chars.next() {
        match (quote, c) {
            (None, '/') if matches!(chars.peek(), Some('*' | '/')) => return true,
            (None, '"' | '\'') => quote = Some(c),
            (Some(_), '\\') => drop(chars.next()),
            (Some(open), _) if c == open => quote = None,
            _ => {}
        }
    }
    false
}

/// `text` as the inside of a C string literal.
pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if matches!(c, '"' | '\\' | '?') {
            escaped.push('\\');
        }
        escaped.push(if c.is_control() {
            char::REPLACEMENT_CHARACTER
        } else {
            c
        });
    }
    escaped
}

/// Refuses a header name that could leave the folder into which some drivers write headers.
#[inline]
pub(super) fn check_header_name(name: &str) -> Result<()> {
    let is_plain = |part: &str| {
        !matches!(part, "" | "." | "..")
            && !part.contains(|c: char| c.is_control() || "\\:\"".contains(c))
    };
    if name.len() > 255 || !name.split('/').all(is_plain) {
        return Err(error!(
            InvalidInput,
            "{name:?} cannot name a header: use a relative path of at most 255 bytes, \
             such as \"math/vector.h\""
        ));
    }
    Ok(())
}
