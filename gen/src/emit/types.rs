//! Type aliases and structs.

use super::{Item, provenance, rust};
use crate::model::{Definition, Registry, Shape, Variable};

pub fn items(registry: &Registry) -> Vec<Item> {
    registry
        .types
        .iter()
        .map(|definition| item(registry, definition))
        .collect()
}

fn item(registry: &Registry, Definition { name, shape }: &Definition) -> Item {
    let doc = match shape {
        Shape::Foreign(_) => "Stands in for another API's type of this name.".to_owned(),
        _ => provenance(registry, name),
    };
    let code = match shape {
        Shape::Alias(ty) | Shape::Foreign(ty) => format!("pub type {name} = {};", rust::ty(ty)),
        Shape::Struct(fields) => {
            let body: String = fields.iter().map(field).collect();
            format!("#[repr(C)]\n#[derive(Clone, Copy, Debug)]\npub struct {name} {{\n{body}}}")
        }
    };
    Item {
        name: name.clone(),
        source: name.clone(),
        code: format!("/// {doc}\n{code}"),
    }
}

fn field(field: &Variable) -> String {
    format!(
        "/// `{}` in C.\npub {},\n",
        field.name,
        rust::variable(field)
    )
}
