//! The operating system's handles to another API's objects.

#[cfg(unix)]
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};

use crate::safe::Device;
use crate::safe::driver::Need;
use crate::safe::error::Result;

/// A handle, with the key that it has in a list of properties and the extension that defines that.
#[derive(Debug)]
pub(super) struct OsHandle {
    pub(super) key: u32,
    pub(super) extension: &'static str,
    #[cfg(unix)]
    pub(super) fd: OwnedFd,
    /// Borrowed, since an import leaves it to the app.
    #[cfg(not(unix))]
    pub(super) value: usize,
}

impl OsHandle {
    /// Refuses a kind of handle that `device` does not take, which it might mistake for another.
    pub(super) fn check_support(&self, device: &Device) -> Result<()> {
        // Intel's driver lists dma-bufs here, without the extension for them.
        let listed = device.external_memory_import_handle_types_khr();
        if listed.is_ok_and(|kinds| kinds.iter().any(|kind| kind.as_raw() == self.key)) {
            return Ok(());
        }
        let need = Need {
            version: None,
            extension: Some(self.extension),
        };
        device.gate().require("this kind of handle", need)
    }

    /// Has `import` give the driver the key and the value. A descriptor is the driver's if that
    /// succeeds, and is closed if not.
    pub(super) fn import<T>(self, import: impl FnOnce([u64; 2]) -> Result<T>) -> Result<T> {
        #[cfg(not(unix))]
        return import([self.key.into(), self.value as u64]);
        #[cfg(unix)]
        {
            if !may_be_of_a_driver(&self.fd) {
                return Err(crate::safe::error::error!(
                    InvalidInput,
                    "the descriptor is a pipe, a socket, a folder or the like, which no API exports"
                ));
            }
            let imported = import([self.key.into(), self.fd.as_raw_fd() as u64]);
            // An object of NULL is reported as a success, after which the driver may close it.
            if !imported
                .as_ref()
                .is_err_and(|error| error.kind() != crate::ErrorKind::BadAnswer)
            {
                let _ = self.fd.into_raw_fd();
            }
            imported
        }
    }
}

/// NVIDIA's driver imports any descriptor at all, so what is plainly wrong is refused here.
#[cfg(unix)]
fn may_be_of_a_driver(fd: &OwnedFd) -> bool {
    use std::os::unix::fs::{FileTypeExt, MetadataExt};
    let Ok(file) = fd
        .try_clone()
        .and_then(|fd| std::fs::File::from(fd).metadata())
    else {
        return true;
    };
    let kind = file.file_type();
    let is_null = kind.is_char_device()
        && std::fs::metadata("/dev/null").is_ok_and(|null| null.rdev() == file.rdev());
    !(kind.is_fifo() || kind.is_socket() || kind.is_dir() || is_null)
}
