//! The headers that an app provides: which one an `#include` means, and what guards it.
//!
//! All here is `#[inline]`, so that only apps that give a header compile it.

use super::lines::{Line, lines, split_word};
use super::source::Source;

/// The header that `"name"` or `<name>` means. Quotes look beside the `asking` header first.
#[inline]
pub(super) fn find(headers: &[(String, Source)], asking: &str, operand: &str) -> Option<usize> {
    let position = |path: &str| {
        let name = normalized(path)?;
        headers.iter().position(|(own, _)| *own == name)
    };
    if let Some(name) = operand.strip_prefix('<') {
        return position(name.strip_suffix('>')?);
    }
    let name = operand.strip_prefix('"')?.strip_suffix('"')?;
    let beside = asking.rsplit_once('/').filter(|_| !name.starts_with('/'));
    beside
        .and_then(|(folder, _)| position(&format!("{folder}/{name}")))
        .or_else(|| position(name))
}

/// The path without `.` and `..`, unless it leads out of the headers' folder.
#[inline]
fn normalized(path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" if parts.is_empty() => return None,
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// The name and the text of a header that only includes the one at `index`.
///
/// Drivers that keep headers in memory know no `.` or `..`. An alias has neither, and unlike the header's
/// own name it means the same from every folder.
#[inline]
pub(super) fn alias(headers: &[(String, Source)], index: usize) -> (String, String) {
    (
        format!("dyncl_header_{index}.h"),
        format!("#include \"{}\"\n", headers[index].0),
    )
}

/// The text of the header `name`, or of the source, with an [`alias`] for each header that it asks for by
/// another path than that header's name.
#[inline]
pub(super) fn with_plain_includes(headers: &[(String, Source)], name: &str, text: &str) -> String {
    let Some(lines) = lines(text) else {
        return text.to_owned();
    };
    let mut plain = String::new();
    for line in lines {
        let header = match line.directive() {
            ("include", operand) => find(headers, name, operand)
                .filter(|&index| operand[1..operand.len() - 1] != headers[index].0),
            _ => None,
        };
        match header {
            Some(index) => {
                plain += &format!("#include \"{}\"", alias(headers, index).0);
                plain.extend(line.text.matches('\n'));
            }
            None => plain += line.text,
        }
    }
    plain
}

/// The macro of an `#ifndef` that has no `#else`, and holds all of a header.
#[inline]
pub(super) fn guard_macro<'a>(lines: &'a [Line<'_>]) -> Option<&'a str> {
    let mut lines = (lines.iter()).filter(|line| !line.is_blank && !line.is_pragma_once());
    let name = match lines.next()?.directive() {
        ("ifndef", name) => name,
        ("if", condition) => {
            let operand = condition
                .strip_prefix('!')?
                .trim()
                .strip_prefix("defined")?;
            operand.trim_matches([' ', '\t', '(', ')'])
        }
        _ => return None,
    };
    let mut depth = 1_usize;
    for line in lines {
        if depth == 0 || depth == 1 && line.opens_next_branch() {
            return None;
        }
        depth =
            depth + usize::from(line.opens_conditional()) - usize::from(line.closes_conditional());
    }
    (depth == 0 && !name.is_empty() && split_word(name).1.is_empty()).then_some(name)
}
