//! Text that is accepted stays one definition, one name or one option.

use std::path::{Component, Path};

use super::options::{Options, with_slashes};
use super::source::{Source, check_header_name};
use crate::safe::fuzz;

/// The lines that a C preprocessor sees, or `None` if a comment begins in one.
fn preprocessed(text: &str) -> Option<Vec<String>> {
    let text = text.replace("??/", "\\").replace("??'", "^");
    let mut lines = vec![String::new()];
    for line in text.split_terminator(['\n', '\r']) {
        // Compilers join lines even if blanks follow the backslash.
        let joined = line.trim_end_matches([' ', '\t']).strip_suffix('\\');
        lines.last_mut()?.push_str(joined.unwrap_or(line));
        lines.extend(joined.is_none().then(String::new));
    }
    lines.pop();
    for line in &lines {
        let mut rest = line.as_bytes();
        loop {
            rest = match rest {
                [] => break,
                [b'/', b'/' | b'*', ..] => return None,
                [quote @ (b'"' | b'\''), literal @ ..] => after_literal(*quote, literal),
                [_, rest @ ..] => rest,
            };
        }
    }
    Some(lines)
}

fn after_literal(quote: u8, mut rest: &[u8]) -> &[u8] {
    loop {
        rest = match rest {
            [] => return rest,
            [b'\\', _, rest @ ..] => rest,
            [first, rest @ ..] if *first == quote => return rest,
            [_, rest @ ..] => rest,
        };
    }
}

#[test]
fn fuzzed_definition_and_source_name_take_one_line_each() {
    let samples = ["A=1", "F(x, ...)=x / *y", r#"S="//\"" '"' ??/x"#];
    fuzz::text(&samples, |text| {
        let (name, value) = text.split_once('=').unwrap_or(("A", text));
        let mut source = Source::default();
        let is_defined = source.define(name, value).is_ok();
        source.push(Some(text), "code").unwrap();
        assert!(!source.text().contains('\0'));
        let lines = preprocessed(&source.text()).unwrap();
        assert_eq!(lines.len(), if is_defined { 4 } else { 2 });
        assert_eq!(lines.last().unwrap(), "code");
        is_defined
    });
}

#[test]
fn fuzzed_header_name_stays_in_its_folder() {
    fuzz::text(&["a.h", "math/vector.h", "a/.../b"], |name| {
        let is_accepted = check_header_name(name).is_ok();
        let mut parts = Path::new(name).components();
        let is_inside = parts.all(|part| matches!(part, Component::Normal(_)));
        assert!(!is_accepted || is_inside && !name.is_empty() && !name.contains(['\0', '\\']));
        is_accepted
    });
}

#[test]
fn fuzzed_path_or_flag_is_one_option() {
    fuzz::text(&["/usr/include", "/a b - c", "-cl-nv-verbose"], |text| {
        let mut options = Options::default();
        let pushed = match text.starts_with('-') {
            true => options.push_word(text),
            false => options.push_include_dir(Path::new(text)),
        };
        let Ok(line) = pushed.and_then(|()| options.text(false, true)) else {
            return false;
        };
        let line = line.to_str().unwrap();
        let is_option = |word: &&str| word.starts_with('-') && *word != "-";
        assert_eq!(line.split_whitespace().skip(1).find(is_option), None);
        let quotes = if options.quoted_path.is_some() { 2 } else { 0 };
        assert_eq!(line.matches(['"', '\\']).count(), quotes);
        assert!(quotes == 2 || !line.contains('\''));
        true
    });
}

#[test]
fn a_verbatim_path_of_windows_keeps_its_folder() {
    for (path, plain) in [
        (r"C:\a\b", "C:/a/b"),
        (r"\\?\C:\a", "C:/a"),
        (r"\\server\x", "//server/x"),
        (r"\\?\UNC\server\x", "//server/x"),
        (r"\\?\unc\server\x", "//server/x"),
        (r"\\?\Volume{1}\x", "//?/Volume{1}/x"),
    ] {
        assert_eq!(with_slashes(path), plain);
    }
}
