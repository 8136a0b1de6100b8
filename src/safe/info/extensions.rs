//! Reading the extensions of a platform or a device.

use super::{Decode, NameVersion};
use crate::safe::Version;
use crate::safe::driver::{Extensions, Gate};
use crate::safe::error::Result;

/// More are ignored. Drivers list about a hundred.
const MAX_EXTENSIONS: usize = 1 << 14;

/// Takes their `names`, and asks for the list with versions if there is one.
pub(crate) fn extensions(
    gate: &Gate,
    names: Vec<String>,
    versioned: &dyn Fn() -> Result<Vec<u8>>,
) -> Extensions {
    let has_list = gate.version >= Version::V3_0
        || (names.iter()).any(|name| name == "cl_khr_extended_versioning");
    let list = (has_list.then(versioned)).and_then(|bytes| Decode::decode(&bytes.ok()?));
    join(list.unwrap_or_default(), names)
}

/// Either of a driver's lists may lack what the other has.
fn join(versioned: Vec<NameVersion>, names: Vec<String>) -> Extensions {
    let mut set = Extensions::default();
    for entry in versioned.into_iter().take(MAX_EXTENSIONS) {
        set.insert(entry.name, Some(entry.version));
    }
    for name in names.into_iter().take(MAX_EXTENSIONS) {
        set.insert(name, None);
    }
    set
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::safe::fuzz;
    use crate::safe::info::Words;

    #[test]
    fn fuzzed_lists_give_each_whole_name_once() {
        const NAME: &str = "cl_khr_fp64";
        let entry = format!("\0\0\x40\0{NAME:\0<64}");
        let samples = ["cl_khr_icd  cl_khr_fp64 cl_khr_fp64x\0", &entry.repeat(2)];
        fuzz::bytes(&samples, |bytes| {
            let words = || Vec::from(Words::decode(bytes).unwrap());
            let text = String::from_utf8_lossy(bytes);
            let mut tokens = text.split(|c: char| c == ' ' || c.is_control());
            let is_listed = tokens.any(|token| token.trim() == NAME);
            assert_eq!(join(Vec::new(), words()).contains(NAME), is_listed);

            let versioned = Vec::<NameVersion>::decode(bytes).unwrap();
            let set = join(versioned.clone(), words());
            assert!(set.iter().is_sorted_by(|a, b| a.0 < b.0) && !set.contains(""));
            assert!(words().iter().all(|word| set.contains(word)));
            for (name, version) in set.iter() {
                let first = versioned.iter().find(|entry| entry.name == name);
                assert_eq!(version, first.map(|entry| entry.version));
            }
            is_listed
        });
    }
}
