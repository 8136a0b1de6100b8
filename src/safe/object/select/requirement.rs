//! One thing that a selector asks of a device.

use super::rank::RankCriteria;
use crate::safe::error::{Result, error};
use crate::safe::text::mentions;
use crate::{Device, DeviceKind, Feature, Uuid, Version};

/// The longest text that names a device, in bytes.
const MAX_TEXT: usize = 1024;

/// The index of a platform in its library, and of a device in that platform.
pub(super) type Position = (usize, usize);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Requirement {
    Kind(DeviceKind),
    Feature(Feature),
    Extension(String),
    Version(Version),
    Memory(u64),
    /// In lower case.
    Name(String),
    Uuid(Uuid),
    Position(Position),
}

impl Requirement {
    pub(super) fn name(part: &str) -> Self {
        Self::Name(part.trim().to_lowercase())
    }

    /// Reads the syntax of `DYNCL_DEVICE`, in which blank text asks for nothing.
    pub(super) fn parse(text: &str) -> Result<Option<Self>> {
        if text.len() > MAX_TEXT {
            let length = text.len();
            return Err(error!(
                InvalidInput,
                "a device's name of {length} bytes is over the limit of {MAX_TEXT}"
            ));
        }
        let text = text.trim().to_lowercase();
        Ok(Some(match text.as_str() {
            "" => return Ok(None),
            "gpu" => Self::Kind(DeviceKind::GPU),
            "cpu" => Self::Kind(DeviceKind::CPU),
            "accelerator" => Self::Kind(DeviceKind::ACCELERATOR),
            // NVIDIA's tools put `GPU-` before a UUID.
            _ => match (
                position(&text),
                text.strip_prefix("gpu-").unwrap_or(&text).parse(),
            ) {
                (Some(position), _) => Self::Position(position),
                (_, Ok(uuid)) => Self::Uuid(uuid),
                _ => Self::Name(text),
            },
        }))
    }

    pub(super) fn objection_to_kind(&self, found: DeviceKind) -> Option<String> {
        match *self {
            Self::Kind(kinds) if !found.intersects(kinds) => Some(format!(
                "is {}, not {}",
                kind_names(found),
                kind_names(kinds)
            )),
            _ => None,
        }
    }

    /// Why the device does not fit, if it does not.
    pub(super) fn objection(&self, device: &Device, position: Position) -> Result<Option<String>> {
        Ok(match self {
            Self::Kind(_) if RankCriteria::of(device).is_simulator() => {
                Some("is a simulator, which is chosen only by its name".to_owned())
            }
            Self::Kind(_) => self.objection_to_kind(device.kind()?),
            Self::Feature(feature) => device.require(*feature).map(|()| None)?,
            Self::Extension(name) => {
                (!device.extensions().contains(name)).then(|| format!("lacks {name:?}"))
            }
            Self::Version(least) => {
                let found = device.version();
                (found < *least).then(|| format!("offers OpenCL {found}, not {least}"))
            }
            Self::Memory(least) => {
                let found = device.global_mem_size()?;
                (found < *least).then(|| format!("has {found} bytes of memory, not {least}"))
            }
            Self::Name(part) => {
                let matches = |name: String| mentions(&name.to_lowercase(), part);
                let found = device.board_name_amd().is_ok_and(matches) || matches(device.name()?);
                (!found).then(|| format!("has no {part:?} in its name"))
            }
            Self::Uuid(uuid) => {
                let found = device.uuid()?;
                (found != *uuid).then(|| format!("has the UUID {found}, not {uuid}"))
            }
            Self::Position(wanted) => {
                (position != *wanted).then(|| format!("is not {}:{}", wanted.0, wanted.1))
            }
        })
    }
}

fn position(text: &str) -> Option<Position> {
    let (platform, device) = text.split_once(':')?;
    Some((platform.trim().parse().ok()?, device.trim().parse().ok()?))
}

fn kind_names(kinds: DeviceKind) -> String {
    let kinds = kinds.difference(DeviceKind::DEFAULT);
    let mut names = Vec::new();
    for (name, _) in kinds.iter_names() {
        names.push(name.to_owned());
    }
    if names.is_empty() {
        format!("of kind {:#x}", kinds.bits())
    } else {
        names.join("/")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::safe::fuzz;

    #[test]
    fn fuzzed_selector_means_what_its_plain_form_does() {
        let uuid = "GPU-00112233-4455-6677-8899-aabbccddeeff";
        fuzz::text(&["gpu", " CPU ", "1:0", "GeForce RTX", uuid], |text| {
            let Ok(requirement) = Requirement::parse(text) else {
                assert!(text.len() > MAX_TEXT);
                return false;
            };
            let plain = match &requirement {
                None => String::new(),
                Some(Requirement::Kind(kind)) => kind_names(*kind),
                Some(Requirement::Position((platform, device))) => format!("{platform}:{device}"),
                Some(Requirement::Uuid(uuid)) => uuid.to_string(),
                Some(name) => {
                    assert_eq!(*name, Requirement::name(text));
                    return false;
                }
            };
            assert_eq!(Requirement::parse(&plain).unwrap(), requirement);
            // Only signs, hyphens, blanks, zeros and the prefix are left out or added.
            let essence = |text: &str| {
                let text = text.to_lowercase().replace("gpu-", "");
                text.replace(|c: char| c.is_whitespace() || "+-0".contains(c), "")
            };
            assert_eq!(essence(&plain), essence(text));
            true
        });
    }
}
