//! Why the dynamic linker refuses a library.

use std::env;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use dyncl::ErrorKind;

use super::prober::Prober;

/// Where a library of the wrong architecture may lie, if it is named without a folder.
const USUAL_FOLDERS: [&str; 7] = [
    "/usr/local/lib",
    "/usr/lib",
    "/usr/lib32",
    "/usr/lib64",
    "/usr/lib/i386-linux-gnu",
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib/aarch64-linux-gnu",
];

#[derive(Debug, PartialEq)]
pub enum Obstacle {
    Missing,
    /// Its architecture, and this program's.
    Architecture(String, String),
    Dependency(String),
    /// The dynamic linker's words.
    Other(String),
}

/// What keeps `library` from loading, if anything does.
pub fn obstacle(library: &str, prober: &Prober) -> Option<Obstacle> {
    let error = prober.list_directly(library).err()?;
    if error.kind() != ErrorKind::NoLibrary {
        return Some(Obstacle::Other(error.to_string()));
    }
    // The linker says of a library for another processor that there is no such file.
    match classify(reason_in(&error.to_string(), library))? {
        obstacle @ Obstacle::Dependency(_) => Some(obstacle),
        obstacle => Some(foreign_architecture(library).unwrap_or(obstacle)),
    }
}

/// The dynamic linker's words, if it refuses `library` in a process that has loaded `other`.
pub fn clash(library: &str, other: &str, prober: &Prober) -> Option<String> {
    let error = prober.list_after(other, library).err()?;
    let message = (error.kind() == ErrorKind::NoLibrary).then(|| error.to_string())?;
    let reason = reason_in(&message, library);
    classify(reason).map(|_| reason.to_owned())
}

/// Takes the reason out of `no OpenCL library: tried NAME (REASON); ADVICE`.
fn reason_in<'a>(message: &'a str, library: &str) -> &'a str {
    let after = |start: &str| Some(message.split_once(start)?.1.rsplit_once("); ")?.0);
    // A name with control characters is shown with escapes.
    after(&format!("{library} ("))
        .or_else(|| after(" ("))
        .unwrap_or(message)
}

/// Knows the words of glibc and of musl.
fn classify(reason: &str) -> Option<Obstacle> {
    const GLIBC: &str = "cannot open shared object file: No such file or directory";
    const MUSL: &str = ": No such file or directory";

    // A driver need not export more than the loader looks for.
    if reason == "has no clGetPlatformIDs" {
        return None;
    }
    let by_glibc = reason
        .strip_suffix(GLIBC)
        .map(|name| name.strip_suffix(": "));
    let by_musl = || {
        let (name, rest) = reason
            .strip_prefix("Error loading shared library ")?
            .split_once(MUSL)?;
        Some(rest.contains("needed by").then_some(name))
    };
    Some(match by_glibc.or_else(by_musl) {
        Some(Some(dependency)) => Obstacle::Dependency(dependency.to_owned()),
        Some(None) => Obstacle::Missing,
        None => Obstacle::Other(reason.to_owned()),
    })
}

fn foreign_architecture(library: &str) -> Option<Obstacle> {
    let ours = architecture(&env::current_exe().ok()?)?;
    let search = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let folders = env::split_paths(&search).chain(USUAL_FOLDERS.map(PathBuf::from));
    let found: Vec<_> = folders
        .filter_map(|folder| architecture(&folder.join(library)))
        .collect();
    let theirs = found.first().filter(|_| !found.contains(&ours))?;
    Some(Obstacle::Architecture(theirs.clone(), ours))
}

/// Reads the class, the byte order and the machine from an ELF header.
fn architecture(file: &Path) -> Option<String> {
    let mut header = [0; 20];
    File::open(Some(file).filter(|file| file.is_file())?)
        .ok()?
        .read_exact(&mut header)
        .ok()?;
    let [
        0x7f,
        b'E',
        b'L',
        b'F',
        class @ (1 | 2),
        order,
        ..,
        first,
        second,
    ] = header
    else {
        return None;
    };
    let machine = match order {
        2 => u16::from_be_bytes([first, second]),
        _ => u16::from_le_bytes([first, second]),
    };
    let name = match machine {
        3 | 62 => "x86".to_owned(),
        20 | 21 => "PowerPC".to_owned(),
        40 | 183 => "ARM".to_owned(),
        243 => "RISC-V".to_owned(),
        other => format!("machine {other}"),
    };
    Some(format!("{}-bit {name}", 32 * class))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_of_musl_are_understood() {
        let missing = "Error loading shared library libx.so: No such file or directory";
        assert_eq!(classify(missing), Some(Obstacle::Missing));
        let dependency = classify(&format!("{missing} (needed by /usr/lib/liby.so)"));
        assert_eq!(dependency, Some(Obstacle::Dependency("libx.so".into())));
    }
}
