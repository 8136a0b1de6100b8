//! Reading what each module of a crate declares, defines and names.
//!
//! It goes by tokens, so that it also sees the paths inside macros, and every `cfg` at once.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The segments of a path. That of a module starts below `crate`.
pub type Path = Vec<String>;

/// Gives the text of a file, by its path below `src`.
pub type Files<'a> = &'a dyn Fn(&str) -> Option<String>;

const DEFINING: [&str; 7] = ["struct", "enum", "trait", "type", "fn", "const", "static"];

#[derive(Default)]
pub struct Module {
    /// The modules that have files of their own, in the order of their `mod` lines.
    pub children: Vec<String>,
    pub defines: BTreeSet<String>,
    pub macros: BTreeSet<String>,
    /// What each `use` binds: a name or `*`, and its path as written.
    pub binds: Vec<(String, Path)>,
    /// Each path that may lead to another module, as written.
    pub names: Vec<Path>,
}

/// Every module but those of unit tests, which may use anything.
pub fn modules(files: Files<'_>) -> BTreeMap<Path, Module> {
    let mut all = BTreeMap::new();
    scan_file(files, Path::new(), &mut all);
    all
}

fn scan_file(files: Files<'_>, path: Path, all: &mut BTreeMap<Path, Module>) {
    let stem = path.join("/");
    let text = match path.is_empty() {
        true => files("lib.rs"),
        false => files(&format!("{stem}.rs")).or_else(|| files(&format!("{stem}/mod.rs"))),
    };
    // A module with a `#[path]` has its files in a folder of its name.
    let text = text.or_else(|| {
        Some(files(&format!("{stem}/unix.rs"))? + &files(&format!("{stem}/windows.rs"))?)
    });
    let tokens = text
        .unwrap_or_else(|| panic!("no file for {path:?}"))
        .parse();
    scan(tokens.unwrap(), &path, all);
    for child in all[&path].children.clone() {
        scan_file(files, [&path[..], &[child]].concat(), all);
    }
}

fn scan(tokens: TokenStream, path: &Path, all: &mut BTreeMap<Path, Module>) {
    let tokens = Vec::from_iter(tokens);
    let mut rest = &tokens[..];
    all.entry(path.clone()).or_default();
    while let Some(first) = rest.first() {
        let module = all.get_mut(path).unwrap();
        let next = word(rest, 1);
        match (word(rest, 0).as_str(), rest.get(2)) {
            ("mod", _) if next == "tests" => rest = &rest[3..],
            ("mod", Some(TokenTree::Group(body))) => {
                scan(body.stream(), &[&path[..], &[next]].concat(), all);
                rest = &rest[3..];
            }
            ("mod", _) if !module.children.contains(&next) => {
                module.children.push(next);
                rest = &rest[2..];
            }
            ("use", _) => {
                rest = &rest[1..];
                let bound = tree(&mut rest, Path::new());
                module
                    .names
                    .extend(bound.iter().map(|(_, path)| path.clone()));
                module.binds.extend(bound);
            }
            ("crate" | "super", _) if next == ":" => {
                let named = tree(&mut rest, Path::new());
                module.names.extend(named.into_iter().map(|(_, path)| path));
            }
            // The path in `pub(in ..)` imports nothing.
            ("pub", _) if next == "()" => rest = &rest[2..],
            (keyword, name) => {
                if DEFINING.contains(&keyword) {
                    module.defines.insert(next);
                } else if keyword == "macro_rules" {
                    module.macros.extend(name.map(ToString::to_string));
                } else if let TokenTree::Group(group) = first {
                    scan(group.stream(), path, all);
                }
                rest = &rest[1..];
            }
        }
    }
}

/// Takes one path or `use` tree from `rest`, and gives each leaf's name and path.
fn tree(rest: &mut &[TokenTree], mut path: Path) -> Vec<(String, Path)> {
    while let Some((first, after)) = rest.split_first() {
        let segment = word(rest, 0);
        match first {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                *rest = after;
                let inner = Vec::from_iter(group.stream());
                let branches = inner.split(|token| token.to_string() == ",");
                let branches = branches.filter(|branch| !branch.is_empty());
                return branches
                    .flat_map(|mut branch| tree(&mut branch, path.clone()))
                    .collect();
            }
            _ if segment == "$" => *rest = after,
            _ if matches!(first, TokenTree::Ident(_)) || segment == "*" => {
                if segment != "self" {
                    path.push(segment);
                }
                *rest = after;
                if (word(rest, 0), word(rest, 1)) != (":".into(), ":".into()) {
                    break;
                }
                *rest = &rest[2..];
            }
            _ => break,
        }
    }
    let renamed = (word(rest, 0) == "as").then(|| word(rest, 1));
    Vec::from_iter(renamed.or(path.last().cloned()).map(|name| (name, path)))
}

/// The text of a token. A group stands as its brackets.
fn word(tokens: &[TokenTree], index: usize) -> String {
    match tokens.get(index) {
        Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Parenthesis => "()".into(),
        Some(TokenTree::Group(_)) | None => String::new(),
        Some(token) => token.to_string(),
    }
}
