//! A function-pointer type for each command and each callback.

use super::{Item, provenance, rust};
use crate::model::{Registry, Type};

pub fn items(registry: &Registry) -> Vec<Item> {
    let mut items = Vec::new();
    for (name, command) in &registry.commands {
        let mut add = |suffix: &str, doc: String, parameters: String, result: &str| {
            let pointer = rust::pointer(&parameters, result);
            items.push(Item {
                name: format!("{name}_{suffix}"),
                source: name.clone(),
                code: format!("/// {doc}\npub type {name}_{suffix} = {pointer};\n"),
            });
        };
        let doc = format!("The type of `{name}`. {}", provenance(registry, name));
        add("fn", doc, rust::parameters(command), &rust::result(command));
        for parameter in &command.parameters {
            if let Type::Callback(inner) = &parameter.ty {
                let doc = format!("The callback that `{name}` takes as `{}`.", parameter.name);
                add("callback", doc, rust::list(inner, rust::variable), "");
            }
        }
    }
    items
}
