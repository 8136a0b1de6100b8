//! A selector's closures.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use crate::safe::Device;

/// An app's own test of a device.
pub(super) struct Filter(AssertUnwindSafe<Arc<Accepts>>);
type Accepts = dyn Fn(&Device) -> bool + Send + Sync;

impl Filter {
    pub(super) fn new(accepts: impl Fn(&Device) -> bool + Send + Sync + 'static) -> Self {
        Self(AssertUnwindSafe(Arc::new(accepts)))
    }

    #[inline]
    pub(super) fn accepts(&self, device: &Device) -> bool {
        (**self.0)(device)
    }
}

impl Clone for Filter {
    #[inline]
    fn clone(&self) -> Self {
        Self(AssertUnwindSafe(Arc::clone(&self.0)))
    }
}

impl fmt::Debug for Filter {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Filter")
    }
}
