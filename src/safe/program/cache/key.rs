//! Everything that a built program depends on, as one hash.

use std::env::{self, consts};
use std::ffi::OsString;
use std::fmt;

use sha2::{Digest, Sha256};

use super::{CacheFailure, VERSION, outside};
use crate::safe::error::Result;
use crate::safe::program::include::expand;
use crate::safe::{Context, ProgramBuilder};

/// How the names of the variables begin that steer drivers' compilers, or put layers before them.
const STEERING: &[&str] = &[
    "AMD_OCL_",
    "CL_CONFIG_",
    "CLOVER_",
    "CLVK_",
    "HSA_OVERRIDE_",
    "IGC_",
    "NEOReadDebugKeys",
    "OCLGRIND_",
    "OPENCL_LAYERS",
    "OverrideDefaultFP64Settings",
    "POCL_",
    "RUSTICL_",
];

/// Those among them that leave the code as it is.
const HARMLESS: &[&str] = &[
    "OCLGRIND_LOG",
    "POCL_CACHE_DIR",
    "POCL_DEBUG",
    "POCL_KERNEL_CACHE",
];

/// Those among them whose values are added to the options.
const MORE_OPTIONS: &[&str] = &["BUILD_FLAGS", "_OPTIONS"];

/// Names an entry. `Display` gives hexadecimal digits, so no driver's text reaches a file name.
pub(super) struct Key(pub(super) [u8; 32]);

impl Key {
    /// Fails if the program may depend on something that a key does not cover.
    pub(super) fn of(builder: &ProgramBuilder) -> Result<Self, CacheFailure> {
        if builder.binaries.is_some() {
            return Err("it is a binary already".into());
        }
        let mut hash = Hash(Sha256::new());
        hash.add(VERSION.to_le_bytes());
        hash.add_code(builder)?;
        hash.add_driver(&builder.context)?;
        hash.add_environment()?;
        // Release 0.2.0 built other code from such headers, so its entries for them must not be found.
        if !builder.headers.is_empty()
            && expand(&builder.source, &builder.headers, false)
                .is_some_and(|expanded| expanded.has_conditional_repeats)
        {
            hash.add("headers that repeat");
        }
        Ok(Self(hash.0.finalize().into()))
    }

    /// The key for what the program's kernel has returned, which no program has.
    pub(super) fn of_output(&self) -> Self {
        Self(
            Sha256::new_with_prefix("output")
                .chain_update(self.0)
                .finalize()
                .into(),
        )
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// Fields and lists go in with their lengths, so that no two inputs run together alike.
struct Hash(Sha256);

impl Hash {
    fn add_length(&mut self, length: usize) {
        self.0.update((length as u64).to_le_bytes());
    }

    fn add(&mut self, field: impl AsRef<[u8]>) {
        self.add_length(field.as_ref().len());
        self.0.update(field);
    }

    fn add_code(&mut self, builder: &ProgramBuilder) -> Result<(), CacheFailure> {
        let options = builder.options.words();
        // A folder matters only to an `#include`, and there it might hide a header.
        let is_folder = |option: &String| option.starts_with("-I ");
        let searches_folders = options.iter().any(is_folder);
        let is_provided = |name: &str| {
            let is_header = builder.headers.iter().any(|(header, _)| header == name);
            // Drivers also look in the working directory.
            is_header && !searches_folders && matches!(std::fs::exists(name), Ok(false))
        };
        self.add_length(options.len());
        for option in options {
            if !is_folder(option) {
                outside::check_option(option)?;
            }
            self.add(option);
        }
        self.add_length(builder.headers.len());
        let headers = builder.headers.iter().map(|(name, text)| (&**name, text));
        for (name, source) in headers.chain([("", &builder.source)]) {
            let text = source.text();
            outside::check_source(&text, is_provided)?;
            self.add(name);
            self.add(text);
        }
        self.add(builder.il.as_deref().unwrap_or_default());
        self.add_length(builder.constants.len());
        for (id, value) in &builder.constants {
            self.add(id.to_le_bytes());
            self.add(value);
        }
        Ok(())
    }

    fn add_driver(&mut self, context: &Context) -> Result<()> {
        // A driver's builds for 32-bit and for 64-bit processes describe themselves alike.
        self.add(consts::OS);
        self.add(consts::ARCH);
        let platform = context.platform();
        self.add(platform.name()?);
        self.add(platform.vendor()?);
        self.add(platform.version_string()?);
        self.add_length(context.devices().len());
        for device in context.devices() {
            self.add(device.name()?);
            self.add(device.vendor()?);
            self.add(device.version_string()?);
            self.add(device.driver_version()?);
            self.add(
                device
                    .driver_uuid()
                    .map_or(String::new(), |id| id.to_string()),
            );
            self.add(device.address_bits()?.to_le_bytes());
            // This one can be capped, which decides whether parameters are known.
            self.add(device.version().to_string());
            // Each is a macro in the source.
            let extensions: Vec<_> = device.extensions().iter().map(|(name, _)| name).collect();
            self.add(extensions.join(" "));
        }
        Ok(())
    }

    /// Drivers read these in a privileged process too, so they are never ignored.
    fn add_environment(&mut self) -> Result<(), CacheFailure> {
        let steers = |(name, value): (OsString, OsString)| {
            let name = name.into_string().ok()?;
            let is_known = STEERING.iter().any(|start| name.starts_with(start));
            (is_known && !HARMLESS.contains(&name.as_str())).then_some((name, value))
        };
        let mut variables: Vec<_> = env::vars_os().filter_map(steers).collect();
        variables.sort();
        for (name, value) in variables {
            if MORE_OPTIONS.iter().any(|part| name.contains(part)) {
                let options = value.to_string_lossy();
                let checked = options
                    .split_whitespace()
                    .try_for_each(outside::check_option);
                checked.map_err(|cause| format!("{name}: {cause}"))?;
            }
            self.add(name);
            self.add(value.as_encoded_bytes());
        }
        Ok(())
    }
}
