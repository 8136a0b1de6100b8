//! Source as the preprocessor's lines.
//!
//! All here is `#[inline]`, so that only apps that give a header compile it.

/// A line, with those that backslashes join to it.
pub(super) struct Line<'a> {
    pub(super) text: &'a str,
    /// What follows its `#`, without comments. It is empty for other lines.
    directive: String,
    /// Whether it holds only blanks and comments.
    pub(super) is_blank: bool,
}

impl Line<'_> {
    /// The directive's name and the rest of it. Both are empty for a line of code.
    #[inline]
    pub(super) fn directive(&self) -> (&str, &str) {
        let (name, rest) = split_word(&self.directive);
        (name, rest.trim())
    }

    #[inline]
    pub(super) fn is_pragma_once(&self) -> bool {
        self.directive() == ("pragma", "once")
    }

    #[inline]
    pub(super) fn opens_conditional(&self) -> bool {
        matches!(self.directive().0, "if" | "ifdef" | "ifndef")
    }

    /// Whether it is `#else`, `#elif` or their like.
    #[inline]
    pub(super) fn opens_next_branch(&self) -> bool {
        self.directive.starts_with("el")
    }

    #[inline]
    pub(super) fn closes_conditional(&self) -> bool {
        self.directive().0 == "endif"
    }
}

/// The identifier or number that `text` starts with, and the rest.
#[inline]
pub(super) fn split_word(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    text.split_at(end.unwrap_or(text.len()))
}

/// Splits text as the preprocessor does, which takes a comment of several lines for one blank.
#[inline]
pub(super) fn lines(text: &str) -> Option<Vec<Line<'_>>> {
    // Each of these can hide where a line or a comment ends.
    if text.contains("??/") || text.contains("??'") || text.replace("\r\n", "").contains('\r') {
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
                is_blank: code.trim().is_empty(),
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
