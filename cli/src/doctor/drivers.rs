//! Whether each registered driver can be loaded, and whether one is not registered.

use std::io;

use dyncl::probe::{Report, Verdict};

use super::finding::Finding;
use super::linking::{self, Obstacle};
use super::prober::{Prober, is_empty};
use super::registry::{Entry, Registry};

const NVIDIA_LIBRARY: &str = "libnvidia-opencl.so.1";

pub struct Driver {
    pub entry: Entry,
    /// What the probe finds when the loader has only this driver.
    pub alone: Option<Report>,
    obstacle: Option<Obstacle>,
}

impl Driver {
    pub fn examine(entry: &Entry, prober: &Prober) -> Self {
        let library = entry.library.as_ref().ok();
        let alone = library.and_then(|library| prober.alone(library));
        let suspect = library.filter(|_| alone.as_ref().is_none_or(is_empty));
        Self {
            entry: entry.clone(),
            obstacle: suspect.and_then(|library| linking::obstacle(library, prober)),
            alone,
        }
    }

    /// Why none of its platforms is in `whole`, short of a crash or a hang.
    pub fn check(&self, whole: Option<&Report>, all: &[Self], prober: &Prober) -> Option<Finding> {
        let source = &self.entry.source;
        let library = match &self.entry.library {
            Ok(library) => library,
            Err(reason) => {
                let advice = "make it a readable file whose one line names the driver's library, or remove it";
                return Some(Finding::problem(
                    "bad-icd",
                    format!("{source} cannot be used: {reason}"),
                    advice,
                ));
            }
        };
        if let Some(obstacle) = &self.obstacle {
            return Some(blocked(source, library, obstacle));
        }
        let (alone, whole) = (self.alone.as_ref()?, whole?);
        if is_empty(alone) {
            return Some(Finding::note(
                "no-platform",
                format!("{source} names {library:?}, which loads but offers no platform"),
                "if you have that vendor's GPU, check that its kernel module is loaded and of the \
                 same version, and that a container is given the device",
            ));
        }
        let is_listed = |name: &str| whole.platforms.iter().any(|platform| platform.name == name);
        let unlisted = alone
            .platforms
            .iter()
            .find(|platform| !is_listed(&platform.name))?;
        let mut others =
            (all.iter().flat_map(|other| &other.entry.library)).filter(|other| *other != library);
        let clash = others.find_map(|other| Some((other, linking::clash(library, other, prober)?)));
        if let Some((other, reason)) = clash {
            return Some(Finding::problem(
                "driver-clash",
                format!(
                    "{source} names {library:?}, which loads alone, but not after {other:?}: {reason}"
                ),
                "the two need different versions of one library, and a process has only one: name the \
                 newer in LD_PRELOAD, or give each driver a folder of its own for OCL_ICD_VENDORS",
            ));
        }
        (whole.verdict == Verdict::Works).then(|| {
            Finding::problem(
                "ignored-driver",
                format!("{source} names {library:?}, but the loader lists its platform {:?} only when it is alone in a vendors folder", unlisted.name),
                "keep its .icd file in /etc/OpenCL/vendors, or in a folder that OCL_ICD_VENDORS names: \
                 ocl-icd ignores OCL_ICD_FILENAMES, and the Khronos loader ignores OPENCL_VENDOR_PATH \
                 and takes any OCL_ICD_VENDORS, even an empty one, for a folder",
            )
        })
    }
}

fn blocked(source: &str, library: &str, obstacle: &Obstacle) -> Finding {
    let (code, fault, advice) = match obstacle {
        Obstacle::Missing if library.trim() != library => (
            "missing-library",
            "is not found".to_owned(),
            "remove the blanks or the carriage return around the name".to_owned(),
        ),
        Obstacle::Missing => (
            "missing-library",
            "is not found".to_owned(),
            format!("reinstall the driver, name its library by the full path, or remove {source}"),
        ),
        Obstacle::Architecture(theirs, ours) => (
            "wrong-architecture",
            format!("is built for {theirs}, while this program is {ours}"),
            format!("install the driver's {ours} package"),
        ),
        Obstacle::Dependency(name) => (
            "missing-dependency",
            format!("needs {name}, which is not found"),
            format!("install the package that has {name}, or add its folder to LD_LIBRARY_PATH"),
        ),
        Obstacle::Other(reason) => (
            "bad-library",
            format!("cannot be loaded: {reason}"),
            "reinstall the driver, in a build for this system".to_owned(),
        ),
    };
    Finding::problem(
        code,
        format!("{source} names {library:?}, which {fault}"),
        advice,
    )
}

/// Looks for what the registry lacks.
pub fn check_registry(registry: &Registry, prober: &Prober) -> Vec<Finding> {
    let folder = registry.folder.display();
    let mut findings = Vec::new();
    let mut libraries = registry.entries.iter().flat_map(|entry| &entry.library);
    if !libraries.any(|library| library.contains("libnvidia-opencl"))
        && matches!(
            linking::obstacle(NVIDIA_LIBRARY, prober),
            None | Some(Obstacle::Dependency(_))
        )
    {
        findings.push(Finding::problem(
            "nvidia-without-icd",
            format!("NVIDIA's {NVIDIA_LIBRARY} is present, but no .icd file names it, as is usual in containers"),
            format!("create {folder}/nvidia.icd with the one line {NVIDIA_LIBRARY}"),
        ));
    }
    match &registry.error {
        Some(error) if error.kind() != io::ErrorKind::NotFound => findings.push(Finding::problem(
            "no-icd-files",
            format!("the vendors folder {folder} cannot be read: {error}"),
            "make it a folder that this user may read",
        )),
        _ if registry.entries.is_empty() => findings.push(Finding::problem(
            "no-icd-files",
            format!("there is no .icd file in {folder}, so the loader knows of no driver"),
            "install your GPU vendor's OpenCL driver, or PoCL for the CPU",
        )),
        _ => {}
    }
    findings
}
