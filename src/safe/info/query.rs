//! What is asked of a driver, and what it needs.

use super::{Decode, Width};
use crate::raw::cl_uint;
use crate::safe::Version;
use crate::safe::driver::Need;

/// One entry of a table.
pub(crate) struct Query {
    pub(super) name: &'static str,
    pub(super) param: cl_uint,
    pub(super) need: Need,
    pub(super) width: Width,
}

impl Query {
    pub(crate) const fn new<T: Decode>(name: &'static str, param: cl_uint) -> Self {
        let need = Need {
            version: None,
            extension: None,
        };
        Self {
            name,
            param,
            need,
            width: T::WIDTH,
        }
    }

    /// Takes a version as the tables write it, such as `2.1`.
    pub(crate) const fn since(mut self, version: &str) -> Self {
        let &[major, b'.', minor] = version.as_bytes() else {
            panic!("not a version")
        };
        self.need.version = Some(Version::new((major - b'0') as u32, (minor - b'0') as u32));
        self
    }

    pub(crate) const fn with(mut self, extension: &'static str) -> Self {
        self.need.extension = Some(extension);
        self
    }
}
