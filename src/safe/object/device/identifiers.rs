//! What tells one device from another across processes.

use std::fmt;
use std::str::FromStr;

use crate::safe::error::error;
use crate::safe::info::Fixed;
use crate::{Error, InfoValue, Result};

/// Identifies a device or a driver. Vulkan and CUDA report the same value for the same device.
///
/// ```
/// let uuid: dyncl::Uuid = "00112233-4455-6677-8899-AABBCCDDEEFF".parse()?;
/// assert_eq!(uuid.to_bytes()[1], 0x11);
/// assert_eq!(uuid.to_string(), "00112233-4455-6677-8899-aabbccddeeff");
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Uuid([u8; 16]);

impl Uuid {
    /// Takes the bytes in the order in which they are shown.
    pub const fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(bytes)
    }

    /// The bytes, in the order in which they are shown.
    pub const fn to_bytes(self) -> [u8; 16] {
        self.0
    }
}

impl fmt::Display for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = format!("{:032x}", u128::from_be_bytes(self.0));
        for position in [8, 13, 18, 23] {
            text.insert(position, '-');
        }
        f.pad(&text)
    }
}

impl fmt::Debug for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Reads 32 hexadecimal digits. Hyphens, letter case and surrounding whitespace do not matter.
impl FromStr for Uuid {
    type Err = Error;

    #[inline]
    fn from_str(text: &str) -> Result<Self> {
        let digits = text.trim().replace('-', "");
        match u128::from_str_radix(&digits, 16) {
            Ok(value) if digits.len() == 32 && !digits.starts_with('+') => {
                Ok(Self(value.to_be_bytes()))
            }
            _ => Err(error!(
                InvalidInput,
                "{text:?} is not a UUID of 32 hexadecimal digits"
            )),
        }
    }
}

impl Fixed for Uuid {
    type Raw = [u8; 16];

    fn from_raw(raw: Self::Raw) -> Self {
        Self(raw)
    }

    #[inline]
    fn into_value(self) -> InfoValue {
        InfoValue::Text(self.to_string())
    }
}

/// A locally unique identifier.
impl Fixed for [u8; 8] {
    type Raw = Self;

    fn from_raw(raw: Self) -> Self {
        raw
    }

    #[inline]
    fn into_value(self) -> InfoValue {
        InfoValue::Text(format!("{:016x}", u64::from_be_bytes(self)))
    }
}

/// A place on the PCI bus. `Display` shows it as `lspci -D` does: `0000:65:00.0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[doc(alias = "cl_device_pci_bus_info_khr")]
pub struct PciAddress {
    /// The domain, or segment.
    pub domain: u32,
    /// The bus within the domain.
    pub bus: u32,
    /// The device on the bus.
    pub device: u32,
    /// The function of the device.
    pub function: u32,
}

impl fmt::Display for PciAddress {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            domain,
            bus,
            device,
            function,
        } = self;
        f.pad(&format!("{domain:04x}:{bus:02x}:{device:02x}.{function:x}"))
    }
}

impl Fixed for PciAddress {
    type Raw = [u32; 4];

    fn from_raw([domain, bus, device, function]: Self::Raw) -> Self {
        Self {
            domain,
            bus,
            device,
            function,
        }
    }

    #[inline]
    fn into_value(self) -> InfoValue {
        InfoValue::Text(self.to_string())
    }
}

/// AMD's `cl_device_topology_amd`: a 32-bit tag, and for PCIe an address in the last three bytes.
pub(super) struct AmdTopology(Option<PciAddress>);

impl Fixed for AmdTopology {
    type Raw = [u32; 6];

    #[inline]
    fn from_raw([tag, .., last]: Self::Raw) -> Self {
        const PCIE: u32 = 1;
        let [_, bus, device, function] = last.to_ne_bytes().map(u32::from);
        Self((tag == PCIE).then_some(PciAddress {
            domain: 0,
            bus,
            device,
            function,
        }))
    }

    #[inline]
    fn into_value(self) -> InfoValue {
        self.0
            .map_or(InfoValue::Text(String::new()), Fixed::into_value)
    }
}

impl From<AmdTopology> for Option<PciAddress> {
    fn from(topology: AmdTopology) -> Self {
        topology.0
    }
}
