//! Constants, and function-like macros as `const fn`.

use anyhow::{Context, Result};

use super::{Item, provenance, rust};
use crate::model::{Constant, Macro, Registry, Value};

pub fn items(registry: &Registry) -> Result<Vec<Item>> {
    let constants = registry
        .constants
        .iter()
        .map(|item| Ok(constant(registry, item)));
    let macros = registry.macros.iter().map(|item| function(registry, item));
    constants.chain(macros).collect()
}

fn constant(
    registry: &Registry,
    Constant {
        name, ty, value, ..
    }: &Constant,
) -> Item {
    let (ty, value) = (rust::type_name(ty), literal(*value));
    let doc = provenance(registry, name);
    Item {
        name: name.clone(),
        source: name.clone(),
        code: format!("/// {doc}\npub const {name}: {ty} = {value};"),
    }
}

fn literal(value: Value) -> String {
    match value {
        Value::Integer(n) if n < 0x100 => n.to_string(),
        Value::Integer(n) => format!("{n:#X}"),
        Value::Float(x) => float(&format!("{x:?}"), "f32"),
        Value::Double(x) => float(&format!("{x:?}"), "f64"),
        Value::SizeMax => "usize::MAX".to_owned(),
        Value::ByPointerWidth(narrow, wide) => {
            format!("if isize::BITS == 32 {{ {narrow:#X} }} else {{ {wide:#X}_i64 as isize }}")
        }
    }
}

fn float(digits: &str, ty: &str) -> String {
    match digits {
        "NaN" => format!("{ty}::NAN"),
        "inf" => format!("{ty}::INFINITY"),
        _ => digits.to_owned(),
    }
}

fn function(
    registry: &Registry,
    Macro {
        name,
        ty,
        parameters,
        body,
    }: &Macro,
) -> Result<Item> {
    let parameters: Vec<_> = parameters
        .iter()
        .map(|name| format!("{name}: {ty}"))
        .collect();
    let body = body.to_rust().with_context(|| format!("in `{name}`"))?;
    let rest = format!("({}) -> {ty} {{ {body} }}", parameters.join(", "));
    let doc = provenance(registry, name);
    Ok(Item {
        name: name.clone(),
        source: name.clone(),
        code: format!(
            "\n/// The C macro of this name. {doc}\n#[inline]\npub const fn {name}{rest}"
        ),
    })
}
