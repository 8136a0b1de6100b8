//! Splitting a device into sub-devices (§4.3).

use std::sync::Mutex;

use super::{Device, Feature};
use crate::safe::driver::{Quirk, call, lock};
use crate::safe::error::{Result, error};
use crate::safe::info::{Decode, flags, open_enum};
use crate::safe::object::library::list_handles;
use crate::{InfoValue, raw};

open_enum! {
    /// A way of splitting a device.
    #[doc(alias = "cl_device_partition_property")]
    pub struct PartitionScheme(isize) {
        /// The scheme of [`Partition::Equally`].
        EQUALLY = CL_DEVICE_PARTITION_EQUALLY;
        /// The scheme of [`Partition::ByCounts`].
        BY_COUNTS = CL_DEVICE_PARTITION_BY_COUNTS;
        /// The scheme of [`Partition::ByAffinityDomain`].
        BY_AFFINITY_DOMAIN = CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN;
        /// Intel's list of compute units, which [`Device::partition`] does not offer.
        BY_NAMES_INTEL = CL_DEVICE_PARTITION_BY_NAMES_INTEL;
    }
}

flags! {
    /// Parts of the memory hierarchy that compute units can share.
    #[doc(alias = "cl_device_affinity_domain")]
    pub struct AffinityDomains {
        /// A NUMA node.
        NUMA = CL_DEVICE_AFFINITY_DOMAIN_NUMA;
        /// A level 4 cache.
        L4_CACHE = CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE;
        /// A level 3 cache.
        L3_CACHE = CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE;
        /// A level 2 cache.
        L2_CACHE = CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE;
        /// A level 1 cache.
        L1_CACHE = CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE;
        /// The first of the above along which the device can be split.
        NEXT_PARTITIONABLE = CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE;
    }
}

/// How a device's compute units are shared out among sub-devices.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Partition {
    /// As many sub-devices as fit, each with this number of compute units.
    Equally(u32),
    /// One sub-device for each of these numbers of compute units.
    ByCounts(Vec<u32>),
    /// One sub-device for each instance of one domain.
    ByAffinityDomain(AffinityDomains),
    /// A vendor's scheme, which a driver can report but [`Device::partition`] refuses.
    #[non_exhaustive]
    Other {
        /// The scheme.
        scheme: PartitionScheme,
    },
}

impl Partition {
    /// The scheme that a device must list in [`Device::partition_properties`] to accept this
    /// partition.
    pub fn scheme(&self) -> PartitionScheme {
        match self {
            Self::Equally(_) => PartitionScheme::EQUALLY,
            Self::ByCounts(_) => PartitionScheme::BY_COUNTS,
            Self::ByAffinityDomain(_) => PartitionScheme::BY_AFFINITY_DOMAIN,
            Self::Other { scheme } => *scheme,
        }
    }
}

/// Sub-devices that are never released, since nothing shows when the driver's threads are done with
/// them. Each set has the properties that it was made with, if those are known.
static KEPT_PARTS: Mutex<Vec<(Vec<isize>, Vec<Device>)>> = Mutex::new(Vec::new());

impl Device {
    /// Splits the device. Each sub-device keeps this one alive, and is released with its last
    /// clone. PoCL cannot release a sub-device safely, so on PoCL the sub-devices are kept, and
    /// repeating the same partition returns them again.
    ///
    /// ```
    /// use dyncl::{Feature, Partition};
    ///
    /// # let device = dyncl::Queue::auto()?.device().clone();
    /// let partition = Partition::Equally(1);
    /// if device.supports(Feature::SubDevices)
    ///     && device.partition_properties()?.contains(&partition.scheme())
    ///     && (2..=device.partition_max_sub_devices()?).contains(&device.max_compute_units()?)
    /// {
    ///     for part in device.partition(&partition)? {
    ///         assert_eq!(part.max_compute_units()?, 1);
    ///         assert_eq!(part.parent(), Some(&device));
    ///     }
    /// }
    /// # Ok::<(), dyncl::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `Unsupported` without [`Feature::SubDevices`] or the partition's scheme, and `InvalidInput`
    /// for a count of 0 or for more compute units than the device has.
    #[doc(alias = "clCreateSubDevices")]
    #[inline]
    pub fn partition(&self, partition: &Partition) -> Result<Vec<Device>> {
        self.require(Feature::SubDevices)?;
        let properties = self.property_list(partition)?;
        if !self.has(Quirk::FreesBusySubDevices) {
            return self.create_parts(&properties);
        }
        let mut kept = lock(&KEPT_PARTS)?;
        let is_equal = |(own, parts): &&(Vec<isize>, Vec<Device>)| {
            *own == properties && parts.first().and_then(Device::parent) == Some(self)
        };
        if let Some((_, parts)) = kept.iter().find(is_equal) {
            return Ok(parts.clone());
        }
        let parts = self.create_parts(&properties)?;
        kept.push((properties, parts.clone()));
        Ok(parts)
    }

    #[inline]
    fn create_parts(&self, properties: &[isize]) -> Result<Vec<Device>> {
        let handles = list_handles(&|room, list, count| {
            // SAFETY: the properties end in 0, and `list_handles` gives storage for `room` handles.
            unsafe {
                call!(
                    self.gate(),
                    clCreateSubDevices(self.as_raw(), properties.as_ptr(), room, list, count)
                )
            }
        })?;
        let adopt = |handle| Device::new(self.platform(), handle, Some(self.clone()));
        Ok(handles.into_iter().map(adopt).collect())
    }

    /// Keeps a sub-device that other code has made, if the driver would free it while it is in use.
    pub(crate) fn keep_if_freed_in_use(&self) {
        if self.parent().is_some()
            && self.has(Quirk::FreesBusySubDevices)
            && let Ok(mut kept) = lock(&KEPT_PARTS)
            && !kept.iter().any(|(_, parts)| parts.contains(self))
        {
            kept.push((Vec::new(), vec![self.clone()]));
        }
    }

    /// Checks a partition, since drivers divide by its counts, and gives it in the form of C.
    #[inline]
    fn property_list(&self, partition: &Partition) -> Result<Vec<isize>> {
        let (name, scheme) = (&self.gate().name, partition.scheme());
        let unsupported = || error!(Unsupported, "{name:?} cannot be split as {partition:?}");
        if !self.partition_properties()?.contains(&scheme) {
            return Err(unsupported());
        }
        let mut list = vec![scheme.as_raw()];
        match partition {
            Partition::Equally(units) => list.extend(self.unit_counts(&[*units])?),
            Partition::ByCounts(counts) => {
                list.extend(self.unit_counts(counts)?);
                list.push(raw::CL_DEVICE_PARTITION_BY_COUNTS_LIST_END);
            }
            Partition::ByAffinityDomain(domain) if domain.bits().count_ones() != 1 => {
                return Err(error!(
                    InvalidInput,
                    "a partition takes one affinity domain, not {domain:?}"
                ));
            }
            Partition::ByAffinityDomain(domain)
                if self.partition_affinity_domain()?.contains(*domain) =>
            {
                list.push(isize::try_from(domain.bits()).map_err(|_| unsupported())?);
            }
            Partition::ByAffinityDomain(_) | Partition::Other { .. } => return Err(unsupported()),
        }
        list.push(0);
        Ok(list)
    }

    #[inline]
    fn unit_counts(&self, counts: &[u32]) -> Result<Vec<isize>> {
        if counts.is_empty() || counts.contains(&0) {
            return Err(error!(
                InvalidInput,
                "a partition needs at least one sub-device, and a compute unit for each"
            ));
        }
        let wanted = counts
            .iter()
            .fold(0_u64, |sum, &count| sum.saturating_add(count.into()));
        let units = self.max_compute_units()?;
        if wanted > units.into() || isize::try_from(wanted).is_err() {
            let name = &self.gate().name;
            return Err(error!(
                InvalidInput,
                "the partition needs {wanted} compute units; {name:?} has {units}"
            ));
        }
        Ok(counts.iter().map(|&count| count as isize).collect())
    }
}

/// A root device answers with nothing, or with a lone 0.
impl Decode for Option<Partition> {
    #[inline]
    fn decode(bytes: &[u8]) -> Option<Self> {
        let list = Vec::<isize>::decode(bytes)?;
        let ([] | [0, ..]) = list[..] else {
            return read_partition(PartitionScheme(list[0]), &list[1..]).map(Some);
        };
        Some(None)
    }

    #[inline]
    fn into_value(self) -> InfoValue {
        let Some(partition) = self else {
            return InfoValue::List(Vec::new());
        };
        let mut list = vec![partition.scheme().into_value()];
        match partition {
            Partition::Equally(units) => list.push(units.into_value()),
            Partition::ByCounts(counts) => list.extend(counts.into_iter().map(u32::into_value)),
            Partition::ByAffinityDomain(domain) => list.push(domain.into_value()),
            Partition::Other { .. } => {}
        }
        InfoValue::List(list)
    }
}

#[inline]
fn read_partition(scheme: PartitionScheme, values: &[isize]) -> Option<Partition> {
    let mut counts = values
        .iter()
        .take_while(|&&value| value != 0)
        .map(|&value| u32::try_from(value).ok());
    Some(match scheme {
        PartitionScheme::EQUALLY => Partition::Equally(counts.next()??),
        PartitionScheme::BY_COUNTS => Partition::ByCounts(counts.collect::<Option<_>>()?),
        PartitionScheme::BY_AFFINITY_DOMAIN => Partition::ByAffinityDomain(
            AffinityDomains::from_bits_retain(values.first()?.cast_unsigned() as u64),
        ),
        _ => Partition::Other { scheme },
    })
}

/// A list of schemes, in which a 0 stands for none.
pub(super) struct Schemes(Vec<PartitionScheme>);

impl Decode for Schemes {
    #[inline]
    fn decode(bytes: &[u8]) -> Option<Self> {
        let mut schemes = Vec::<PartitionScheme>::decode(bytes)?;
        schemes.retain(|scheme| scheme.0 != 0);
        Some(Self(schemes))
    }

    #[inline]
    fn into_value(self) -> InfoValue {
        self.0.into_value()
    }
}

impl From<Schemes> for Vec<PartitionScheme> {
    fn from(schemes: Schemes) -> Self {
        schemes.0
    }
}
