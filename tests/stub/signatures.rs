//! Translates the generated function types back into C.
//!
//! This reads the source, because to the Rust compiler all handles are one type, and a `cl_mem` in
//! the place of a `cl_context` would pass.

use std::collections::BTreeMap;

const SOURCE: &str = include_str!("../../src/raw/generated/signatures.rs");

/// The C type of each command, by name.
pub fn commands() -> BTreeMap<&'static str, String> {
    let definitions = SOURCE.split("pub type ").skip(1);
    let aliases: BTreeMap<_, _> = definitions
        .map(|text| text.split(';').next().unwrap().split_once(" =").unwrap())
        .collect();
    let commands = aliases
        .iter()
        .filter_map(|(name, ty)| Some((name.strip_suffix("_fn")?, ty)));
    commands
        .map(|(name, ty)| (name, function(ty, "CL_API_CALL", &aliases)))
        .collect()
}

fn function(rust: &str, convention: &str, aliases: &BTreeMap<&str, &str>) -> String {
    let rest = rust.trim().strip_prefix("unsafe extern \"system\" fn(");
    let (parameters, result) = rest
        .expect("the system's convention")
        .split_once(')')
        .unwrap();
    let parameters: Vec<_> = parameters
        .split(',')
        .filter_map(|parameter| parameter.split(':').next_back().map(str::trim))
        .filter(|ty| !ty.is_empty())
        .map(|ty| match ty.strip_prefix("Option<") {
            Some(name) => function(aliases[name.trim_end_matches('>')], "CL_CALLBACK", aliases),
            None => value(ty),
        })
        .collect();
    let parameters = if parameters.is_empty() {
        "void".into()
    } else {
        parameters.join(", ")
    };
    let result = value(result.trim().strip_prefix("-> ").unwrap_or("c_void"));
    format!("{result} ({convention} *)({parameters})")
}

fn value(rust: &str) -> String {
    // The headers leave out the second `const` of an input array of pointers.
    if let Some(inner) = rust.strip_prefix("*const *const ") {
        return format!("{} const **", value(inner));
    }
    match rust.split_once(' ') {
        Some(("*const", inner)) => format!("{} const *", value(inner)),
        Some(("*mut", inner)) => format!("{} *", value(inner)),
        _ => match rust {
            "c_void" => "void",
            "c_char" => "char",
            "u8" => "unsigned char",
            "i32" => "int",
            "usize" => "size_t",
            name => name,
        }
        .into(),
    }
}
