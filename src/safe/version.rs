//! Version numbers.

use std::{fmt, str::FromStr};

use crate::raw::{self, cl_version};
use crate::safe::error::{Error, Result, error};

/// The version of OpenCL, of a language or of an extension. Later versions compare greater.
///
/// ```
/// use dyncl::Version;
///
/// assert!(Version::new(4, 10) > Version::new(4, 9));
/// assert_eq!("1.2".parse::<Version>()?, Version::V1_2);
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias = "cl_version")]
pub struct Version {
    major: u32,
    minor: u32,
    patch: u32,
}

impl Version {
    /// Version 1.0.
    pub const V1_0: Self = Self::new(1, 0);
    /// Version 1.1.
    pub const V1_1: Self = Self::new(1, 1);
    /// Version 1.2.
    pub const V1_2: Self = Self::new(1, 2);
    /// Version 2.0.
    pub const V2_0: Self = Self::new(2, 0);
    /// Version 2.1.
    pub const V2_1: Self = Self::new(2, 1);
    /// Version 2.2.
    pub const V2_2: Self = Self::new(2, 2);
    /// Version 3.0.
    pub const V3_0: Self = Self::new(3, 0);
    /// Version 3.1.
    pub const V3_1: Self = Self::new(3, 1);

    /// The version `major.minor.0`.
    pub const fn new(major: u32, minor: u32) -> Self {
        Self {
            major,
            minor,
            patch: 0,
        }
    }

    /// This version with another patch number.
    pub const fn with_patch(self, patch: u32) -> Self {
        Self { patch, ..self }
    }

    /// The major version.
    pub const fn major(self) -> u32 {
        self.major
    }

    /// The minor version.
    pub const fn minor(self) -> u32 {
        self.minor
    }

    /// The patch number, which only extensions and languages use.
    pub const fn patch(self) -> u32 {
        self.patch
    }

    /// Reads a platform's or a device's version string. An unreadable one counts as 1.0.
    pub(crate) fn of_driver(text: &str) -> Self {
        let parsed = raw::version::parse(text).map(|(major, minor)| Self::new(major, minor));
        parsed.unwrap_or(Self::V1_0).max(Self::V1_0)
    }

    pub(crate) const fn unpack(packed: cl_version) -> Self {
        Self {
            major: raw::CL_VERSION_MAJOR(packed),
            minor: raw::CL_VERSION_MINOR(packed),
            patch: raw::CL_VERSION_PATCH(packed),
        }
    }

    /// Numbers too large for their bits saturate, so that the order is kept.
    pub(crate) fn pack(self) -> cl_version {
        raw::CL_MAKE_VERSION(
            self.major.min(raw::CL_VERSION_MAJOR_MASK),
            self.minor.min(raw::CL_VERSION_MINOR_MASK),
            self.patch.min(raw::CL_VERSION_PATCH_MASK),
        )
    }
}

/// Shows `major.minor`, and the patch number unless it is 0.
impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            major,
            minor,
            patch,
        } = self;
        match patch {
            0 => f.pad(&format!("{major}.{minor}")),
            _ => f.pad(&format!("{major}.{minor}.{patch}")),
        }
    }
}

impl fmt::Debug for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Reads `major.minor` or `major.minor.patch`. Surrounding whitespace is ignored.
impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut numbers = text.trim().split('.').map(|number| number.parse().ok());
        match [(); 4].map(|()| numbers.next()) {
            [Some(Some(major)), Some(Some(minor)), None, _] => Ok(Self::new(major, minor)),
            [
                Some(Some(major)),
                Some(Some(minor)),
                Some(Some(patch)),
                None,
            ] => Ok(Self {
                major,
                minor,
                patch,
            }),
            _ => Err(error!(
                InvalidInput,
                "{text:?} is not a version such as 1.2"
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::safe::fuzz;

    #[test]
    fn fuzzed_version_is_the_numbers_in_its_text() {
        let samples = ["1.2", " 3.0.4294967295", "OpenCL 3.0 PoCL", "OpenCL 4.10"];
        fuzz::text(&samples, |text| {
            let words = text.split(|c: char| !c.is_ascii_digit());
            let words = words.filter(|word| !word.is_empty());
            let mut numbers = words.map(|word| word.parse::<u32>().ok());
            let [major, minor, patch] = [(); 3].map(|()| numbers.next().unwrap_or(Some(0)));
            let expected = || Version::new(major.unwrap(), minor.unwrap());

            let of_driver = Version::of_driver(text);
            assert!(of_driver == Version::V1_0 || of_driver == expected());
            assert!(of_driver >= Version::V1_0 && of_driver.pack() >= Version::V1_0.pack());
            let Ok(version) = text.parse::<Version>() else {
                return of_driver > Version::V1_0;
            };
            assert_eq!(version, expected().with_patch(patch.unwrap()));
            assert_eq!(version.to_string().parse::<Version>().unwrap(), version);
            true
        });
    }
}
