//! Reads `cl.xml` into the model, and stops at anything unfamiliar.

mod commands;
mod constant_types;
mod constants;
mod providers;
mod schema;
mod types;

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use roxmltree::{Document, Node};

use crate::c;
use crate::model::Registry;

pub fn registry(xml: &str) -> Result<Registry> {
    let document = Document::parse(xml)?;
    let root = document.root_element();
    schema::check(root, "")?;
    let providers = providers::parse(root)?;
    let types::Section {
        definitions,
        mut defines,
        macros,
        ignored,
    } = types::parse(root)?;
    defines.extend(constants::enums(root)?);
    let registry = Registry {
        constants: constants::resolve(&defines, &definitions, &providers)?,
        types: definitions,
        macros,
        commands: commands::parse(root)?,
        providers,
    };
    check_names(&registry, &ignored)?;
    Ok(registry)
}

/// Every name is defined once, every mention is of a defined name, and every command has one table.
fn check_names(registry: &Registry, ignored: &[String]) -> Result<()> {
    let mut defined = BTreeSet::new();
    let types = registry.types.iter().map(|ty| &ty.name);
    let constants = registry.constants.iter().map(|constant| &constant.name);
    let macros = registry.macros.iter().map(|item| &item.name);
    for name in types.chain(constants).chain(macros) {
        ensure!(defined.insert(name.as_str()), "`{name}` is defined twice");
    }

    let types = registry.types.iter().map(|ty| (&ty.name, ty.mentions()));
    let commands = registry
        .commands
        .iter()
        .map(|(name, c)| (name, c.mentions()));
    for (user, mentions) in types.chain(commands) {
        for name in mentions {
            let known = defined.contains(name) || c::primitive(name).is_some();
            ensure!(known, "`{user}` uses the unknown type `{name}`");
        }
    }

    let mut unclaimed: BTreeSet<_> = registry.commands.keys().collect();
    for provider in &registry.providers {
        for name in &provider.items {
            let known =
                defined.contains(name.as_str()) || ignored.contains(name) || name.ends_with(".h");
            ensure!(known, "`{name}` is required but not defined");
        }
        for name in &provider.commands {
            ensure!(
                unclaimed.remove(name),
                "`{name}` is undefined or required twice"
            );
        }
    }
    ensure!(
        unclaimed.is_empty(),
        "no version or extension has {unclaimed:?}"
    );
    Ok(())
}

fn children<'a, 'x>(node: Node<'a, 'x>, tag: &'static str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.children().filter(move |child| child.has_tag_name(tag))
}

fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Result<&'a str> {
    node.attribute(name)
        .with_context(|| format!("{}: no `{name}` attribute", place(node)))
}

/// The C text of an element, without its markup.
fn text(node: Node) -> String {
    let pieces = node.descendants().filter(Node::is_text);
    pieces
        .filter_map(|piece| piece.text())
        .collect::<Vec<_>>()
        .join(" ")
}

/// Where an element is. This scans the document, so it is for errors only.
fn place(node: Node) -> String {
    format!(
        "line {}",
        node.document().text_pos_at(node.range().start).row
    )
}
