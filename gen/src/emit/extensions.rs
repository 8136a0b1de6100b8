//! A module for each extension that has commands.

use std::collections::{BTreeMap, BTreeSet};

use super::{Generated, IMPORTS, Item, code_of};
use crate::model::{Extension, Registry};

const ABOUT: &str = "\
A table of commands for each extension that has any, loaded per platform.

An experimental extension may change its signatures under the same names. Its module therefore
carries the revision in its name, defines that revision's types and constants, and loads for no
other revision.";

/// `experimental` holds the items that belong in an experimental extension's module.
pub fn emit(registry: &Registry, experimental: &[Item], out: &mut Generated) {
    let mut modules = BTreeSet::new();
    let mut exports = BTreeMap::new();
    for (extension, commands) in registry.tables() {
        let is_own = |item: &&Item| {
            registry
                .owner_of(&item.source)
                .is_some_and(|e| e.name == extension.name)
        };
        let items: Vec<_> = experimental.iter().filter(is_own).collect();
        exports.extend(items.iter().map(|item| (&item.name, extension.module())));
        modules.insert(extension.module());
        module(extension, commands, &items, out);
    }

    let code: String = modules
        .iter()
        .map(|name| format!("pub mod {name};\n"))
        .collect();
    out.file("ext/mod.rs", ABOUT, &code);

    let mut code = String::new();
    for (name, module) in exports {
        code += &format!("pub use super::ext::{module}::{name};\n");
    }
    out.file(
        "experimental.rs",
        "Experimental extensions' items, under their plain C names.",
        &code,
    );
}

fn module(extension: &Extension, commands: &[String], items: &[&Item], out: &mut Generated) {
    let Extension {
        name,
        revision: [major, minor, patch],
        experimental,
    } = extension;
    let module = extension.module();
    let mut fields = String::new();
    for command in commands {
        fields += &format!("    {command}: {command}_fn,\n");
    }
    let about = if *experimental {
        format!("`{name}`, which is experimental, at revision {major}.{minor}.{patch} only.")
    } else {
        format!("`{name}`.")
    };
    let imports = if items.is_empty() {
        // Resolving a glob of the whole API in each module would slow every user's build.
        let signatures: String = commands.iter().map(|name| format!("{name}_fn, ")).collect();
        format!("use crate::raw::{{{signatures}CL_MAKE_VERSION, cl_version, extension}};\n\n")
    } else {
        IMPORTS.to_owned()
    };
    let items = code_of(items.iter().copied());
    let code = format!(
        "{imports}\
        /// The name that platforms and devices advertise.
        pub const NAME: &str = \"{name}\";
        /// The revision that this module describes.
        pub const REVISION: cl_version = CL_MAKE_VERSION({major}, {minor}, {patch});

extension::table! {{\n    experimental: {experimental};\n{fields}}}

        {items}"
    );
    out.file(&format!("ext/{module}.rs"), &about, &code);
}
