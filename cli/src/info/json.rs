//! The listing as JSON.

use dyncl::{Info, InfoValue, Library};
use serde_json::{Value, json};

use super::Listing;

pub fn document(library: Library, listing: &Listing) -> Value {
    let platforms = listing.iter().map(|(platform, devices)| {
        let devices = devices.iter().map(|device| {
            let workarounds = device.workarounds().map(|one| (one.name, one.on));
            json!({ "info": answers(device.queries()), "workarounds": Value::from_iter(workarounds) })
        });
        json!({ "info": answers(platform.queries()), "devices": Value::from_iter(devices) })
    });
    json!({
        "library": library.path().map(|path| path.to_string_lossy()),
        "platforms": Value::from_iter(platforms),
    })
}

fn answers(queries: Vec<Info>) -> Value {
    queries
        .into_iter()
        .map(|info| (info.name, info.value.map_or(Value::Null, value)))
        .collect()
}

fn value(answer: InfoValue) -> Value {
    match answer {
        InfoValue::Bool(yes) => yes.into(),
        InfoValue::Unsigned(number) => number.into(),
        InfoValue::Signed(number)
        | InfoValue::Constant {
            value: number,
            name: None,
            ..
        } => number.into(),
        InfoValue::Text(text) => text.into(),
        InfoValue::Flags { names, unknown, .. } => {
            let unknown = (unknown != 0).then(|| format!("{unknown:#x}"));
            names
                .into_iter()
                .map(str::to_owned)
                .chain(unknown)
                .collect()
        }
        InfoValue::List(items) => items.into_iter().map(value).collect(),
        InfoValue::Record(fields) => fields
            .into_iter()
            .map(|(name, field)| (name, value(field)))
            .collect(),
        // Versions, addresses and constants that have a name.
        other => other.to_string().into(),
    }
}
