//! Putting a log's line numbers right where the driver ignores `#line`.

/// What NVIDIA and Oclgrind call the whole source, whatever its directives say.
const WHOLE_SOURCE: [&str; 2] = ["<kernel>", "input.cl"];

/// Rewrites each `<kernel>:LINE:` of `log` by the `#line NUMBER "name"` directives of `source`.
pub(super) fn relocate(log: &str, source: &str) -> String {
    let mut directives = Vec::new();
    for (index, line) in source.lines().enumerate() {
        if let Some((first, name)) = line_directive(line) {
            directives.push((index + 1, first, name));
        }
    }
    let relocated = |line: &str| {
        let (file, rest) = line.split_once(':')?;
        // A source that really has such a name cannot be told from the whole.
        if !WHOLE_SOURCE.contains(&file) || directives.iter().any(|&(.., name)| name == file) {
            return None;
        }
        let (number, rest) = rest.split_once(':')?;
        let number: usize = number.parse().ok()?;
        let (start, first, name) =
            directives[..directives.partition_point(|&(start, ..)| start < number)].last()?;
        let number = first.checked_add(number - start - 1)?;
        Some(format!("{}:{number}:{rest}", unescape(name)))
    };
    let mut text = String::new();
    for line in log.split_inclusive('\n') {
        text += relocated(line).as_deref().unwrap_or(line);
    }
    text
}

/// The number and the escaped name of `#line 7 "name"`.
fn line_directive(line: &str) -> Option<(usize, &str)> {
    let (number, name) = line.strip_prefix("#line ")?.split_once(' ')?;
    Some((
        number.parse().ok()?,
        name.strip_prefix('"')?.strip_suffix('"')?,
    ))
}

fn unescape(literal: &str) -> String {
    let mut chars = literal.chars();
    std::iter::from_fn(|| {
        chars
            .next()
            .and_then(|c| if c == '\\' { chars.next() } else { Some(c) })
    })
    .collect()
}

#[cfg(test)]
mod tests {
    use super::relocate;
    use crate::safe::fuzz;

    #[test]
    fn fuzzed_log_keeps_its_lines_and_their_messages() {
        let sample = "#line 1 \"a\\\\b\"\nx\ny|<kernel>:3:4: b\ninput.cl:2:1: c\nd:6: e";
        fuzz::text(&[sample], |text| {
            let (source, log) = text.split_once('|').unwrap_or(("", text));
            let moved = relocate(log, source);
            assert_eq!(moved.lines().count(), log.lines().count());
            for (new, old) in moved.lines().zip(log.lines()) {
                assert!(new.ends_with(old.splitn(3, ':').nth(2).unwrap_or(old)));
            }
            moved != log
        });
    }

    #[test]
    fn only_lines_of_the_whole_source_move() {
        let source = "#define A 1\n#line 1 \"a\\\\b.cl\"\nx\n#line 1 \"c.cl\"\ny\nz\n";
        let log = "<kernel>:1:2: a\n<kernel>:3:4: b\ninput.cl:6:1: c\nc.cl:6:1: d\n<kernel>:x";
        let moved = "<kernel>:1:2: a\na\\b.cl:1:4: b\nc.cl:2:1: c\nc.cl:6:1: d\n<kernel>:x";
        assert_eq!(relocate(log, source), moved);
        assert_eq!(
            relocate("input.cl:2:1: e", "#line 1 \"input.cl\"\n\n"),
            "input.cl:2:1: e"
        );
    }
}
