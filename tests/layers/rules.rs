//! Following each path to the module that defines its item, and judging the imports.

use std::collections::{BTreeMap, BTreeSet};

use crate::scan::{Files, Module, Path, modules};

/// The folders whose `mod` lines go from the bottom up. In the others, only circles are faults.
const ORDERED: [&str; 3] = ["", "safe", "safe::object"];

struct Crate(BTreeMap<Path, Module>);

/// What is wrong with the imports of a crate, one line for each fault.
pub fn faults(files: Files<'_>) -> BTreeSet<String> {
    let krate = Crate(modules(files));
    let (mut faults, mut imports) = (BTreeSet::new(), BTreeMap::new());
    for (from, module) in &krate.0 {
        for path in &module.names {
            let import = format!("{} names {}", from.join("::"), path.join("::"));
            let Some(to) = krate.home(from, path) else {
                if matches!(path[0].as_str(), "crate" | "super") {
                    faults.insert(format!("not found: {import}"));
                }
                continue;
            };
            // An import counts between the two siblings at which the paths part.
            let Some(depth) = from.iter().zip(&to).position(|(a, b)| a != b) else {
                continue;
            };
            let siblings = &krate.0[&from[..depth]].children;
            let place = |path: &Path| siblings.iter().position(|name| *name == path[depth]);
            if ORDERED.contains(&&*from[..depth].join("::")) && place(from) < place(&to) {
                faults.insert(format!("upwards: {import}, of {}", to.join("::")));
            } else {
                imports.insert((from[..=depth].to_vec(), to[..=depth].to_vec()), import);
            }
        }
    }
    for ((from, to), import) in &imports {
        let (mut reached, mut unseen) = (BTreeSet::new(), vec![to]);
        while let Some(module) = unseen.pop() {
            let onward = imports.keys().filter(|(from, _)| from == module);
            unseen.extend(onward.map(|(_, to)| to).filter(|to| reached.insert(*to)));
        }
        if reached.contains(from) {
            faults.insert(format!("in a circle: {import}"));
        }
    }
    faults
}

impl Crate {
    /// The module that defines what `path` names in `module`, however often it is re-exported.
    fn home(&self, module: &[String], path: &[String]) -> Option<Path> {
        self.follow(module, path, &mut BTreeSet::new())
    }

    /// `asked` keeps globs that import each other from going round for ever.
    fn follow(
        &self,
        at: &[String],
        path: &[String],
        asked: &mut BTreeSet<(Path, Path)>,
    ) -> Option<Path> {
        let Some((name, rest)) = path.split_first().filter(|(name, _)| *name != "*") else {
            return Some(at.to_vec());
        };
        let (module, child) = (&self.0[at], [at, &path[..1]].concat());
        match name.as_str() {
            _ if !asked.insert((at.to_vec(), path.to_vec())) => return None,
            "crate" => return self.follow(&[], rest, asked),
            "super" => return self.follow(at.split_last()?.1, rest, asked),
            // Nothing in it imports from outside, and macros define much of it.
            "raw" if at.is_empty() => return Some(child),
            _ if self.0.contains_key(&child) => {
                // Unless a glob may have brought it, a name that is not found there is a macro's work.
                let has_globs = self.0[&child].binds.iter().any(|(bound, _)| bound == "*");
                return self
                    .follow(&child, rest, asked)
                    .or((!has_globs).then_some(child));
            }
            _ => {}
        }
        if let Some((_, source)) = module.binds.iter().find(|(bound, _)| bound == name) {
            // What another crate defines belongs to the module that passes it on.
            return self
                .follow(at, &[source, rest].concat(), asked)
                .or(Some(at.to_vec()));
        }
        if module.defines.contains(name) || module.macros.contains(name) {
            return Some(at.to_vec());
        }
        // An exported macro is named at the root.
        if at.is_empty()
            && let Some((home, _)) = self.0.iter().find(|(_, other)| other.macros.contains(name))
        {
            return Some(home.clone());
        }
        let mut globs = module.binds.iter().filter(|(bound, _)| bound == "*");
        globs.find_map(|(_, glob)| self.follow(&self.follow(at, glob, asked)?, path, asked))
    }
}
