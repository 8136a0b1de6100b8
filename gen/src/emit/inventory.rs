//! The names of all types and constants, for the test that compares them with the C headers.

use super::{Generated, rust};
use crate::model::{Registry, Shape};

pub fn emit(registry: &Registry, out: &mut Generated) {
    let (mut aliases, mut structs, mut constants) = (String::new(), String::new(), String::new());
    // Experimental items are left out: headers of another age describe another revision.
    let is_stable = |name| registry.owner_of(name).is_none();
    for definition in registry.types.iter().filter(|ty| is_stable(&ty.name)) {
        let name = &definition.name;
        match &definition.shape {
            Shape::Alias(ty) if !ty.is("void") => aliases += &format!("        {name}\n"),
            Shape::Struct(fields) => {
                let fields = rust::list(fields, |field| rust::identifier(&field.name));
                structs += &format!("        {name}({fields})\n");
            }
            Shape::Alias(_) | Shape::Foreign(_) => {}
        }
    }
    for constant in registry.constants.iter().filter(|c| is_stable(&c.name)) {
        constants += &format!("        {}\n", constant.name);
    }
    let code = format!(
        "crate::claims::inventory! {{\n    aliases {{\n{aliases}    }}\n    structs {{\n{structs}    }}\n    \
         constants {{\n{constants}    }}\n}}\n"
    );
    out.file_at(
        "tests/stub/inventory.rs",
        "The names of all types and constants.",
        &code,
    );
}
