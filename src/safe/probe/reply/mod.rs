//! What a child says to its parent: lines of fields with tabs between them.
//!
//! No field holds a control character, so nothing needs escaping, and a report is safe to print.

mod parse;
#[cfg(test)]
mod tests;

pub(super) use self::parse::{Reply, parse};
use super::DeviceReport;
use super::field::{MAX_FIELD, plain};
use crate::{ErrorKind, Platform};

/// Changes with the lines or the task, as a helper may come from another release.
pub(super) const PROTOCOL: u32 = 1;
/// The most platforms, and the most devices of one platform.
pub(super) const MAX_LISTED: usize = 64;
/// The most bytes in a reply, which is more than the other limits allow.
pub(super) const MAX_BYTES: usize = 1 << 20;

const GREETING: &str = "dyncl-probe";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Message {
    Greeting(u32),
    Library(String),
    Step(Step),
    Platforms(Vec<Identity>),
    /// The names of the devices.
    Devices(Vec<String>),
    /// Neither the position nor the verdict is sent.
    Facts(Box<DeviceReport>),
    End(End),
}

/// What tells one platform from another.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Identity {
    pub(super) name: String,
    pub(super) version: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Step {
    #[default]
    Load,
    Platforms,
    Devices,
    Queries,
    Context,
    Build,
    Launch,
    Release,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum End {
    Done,
    Failed(String),
    Skipped(String),
    /// There was no library to try, or the environment is wrong.
    Refused(Refusal, String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Refusal {
    Disabled,
    NoLibrary,
    InvalidInput,
}

impl Message {
    pub(super) fn line(&self) -> String {
        let (word, fields) = match self {
            Self::Greeting(protocol) => (GREETING, vec![protocol.to_string()]),
            Self::Library(path) => ("library", vec![path.clone()]),
            Self::Step(step) => ("step", vec![step.activity().to_owned()]),
            Self::Platforms(platforms) => {
                let pairs = platforms
                    .iter()
                    .flat_map(|each| [&each.name, &each.version]);
                ("platforms", pairs.cloned().collect())
            }
            Self::Devices(names) => ("devices", names.clone()),
            Self::Facts(device) => ("facts", facts(device)),
            Self::End(End::Done) => ("done", Vec::new()),
            Self::End(End::Failed(reason)) => ("failed", vec![reason.clone()]),
            Self::End(End::Skipped(reason)) => ("skipped", vec![reason.clone()]),
            Self::End(End::Refused(refusal, reason)) => {
                ("refused", vec![refusal.word().to_owned(), reason.clone()])
            }
        };
        let line = fields
            .iter()
            .fold(word.to_owned(), |line, field| line + "\t" + &plain(field));
        line + "\n"
    }
}

fn facts(device: &DeviceReport) -> Vec<String> {
    vec![
        device.name.clone(),
        device.vendor.clone(),
        device.version.clone(),
        device.driver_version.clone(),
        device.kind.bits().to_string(),
        device.integrated.to_string(),
        device.compute_units.to_string(),
        device.memory.to_string(),
        device.uuid.map(|uuid| uuid.to_string()).unwrap_or_default(),
        device.pci_address.clone().unwrap_or_default(),
    ]
}

impl Identity {
    pub(super) fn of(platform: &Platform) -> Self {
        Self {
            name: plain(&platform.gate().name),
            version: plain(&platform.version_string().unwrap_or_default()),
        }
    }
}

impl Step {
    const ALL: [Self; 8] = [
        Self::Load,
        Self::Platforms,
        Self::Devices,
        Self::Queries,
        Self::Context,
        Self::Build,
        Self::Launch,
        Self::Release,
    ];

    pub(super) fn activity(self) -> &'static str {
        match self {
            Self::Load => "loading the library",
            Self::Platforms => "listing platforms",
            Self::Devices => "listing devices",
            Self::Queries => "querying the device",
            Self::Context => "making a context",
            Self::Build => "building a program",
            Self::Launch => "running a kernel",
            Self::Release => "releasing the context",
        }
    }
}

impl Refusal {
    const ALL: [Self; 3] = [Self::Disabled, Self::NoLibrary, Self::InvalidInput];

    pub(super) fn of(kind: ErrorKind) -> Self {
        let same = Self::ALL.into_iter().find(|refusal| refusal.kind() == kind);
        same.unwrap_or(Self::InvalidInput)
    }

    pub(super) fn kind(self) -> ErrorKind {
        match self {
            Self::Disabled => ErrorKind::Disabled,
            Self::NoLibrary => ErrorKind::NoLibrary,
            Self::InvalidInput => ErrorKind::InvalidInput,
        }
    }

    fn word(self) -> &'static str {
        match self {
            Self::Disabled => "disabled",
            Self::NoLibrary => "library",
            Self::InvalidInput => "input",
        }
    }
}
