//! The queries of a device, by topic.

mod arithmetic;
mod execution;
mod identity;
mod images;
mod languages;
mod memory;
mod partitions;
mod queues;
mod sharing;
mod vendors;

use super::Device;
use crate::raw::{self, cl_uint};
use crate::safe::info::{info_source, info_walk};

/// Whether the answer to a query can change while the device lives.
fn is_volatile(param: cl_uint) -> bool {
    matches!(
        param,
        raw::CL_DEVICE_AVAILABLE
            | raw::CL_DEVICE_MAX_CLOCK_FREQUENCY
            | raw::CL_DEVICE_REFERENCE_COUNT
            | raw::CL_DEVICE_REFERENCE_COUNT_EXT
            | raw::CL_DEVICE_GLOBAL_FREE_MEMORY_AMD
            | raw::CL_DEVICE_PROFILING_TIMER_OFFSET_AMD
    )
}

info_source!(
    Device,
    |this| this.gate(),
    clGetDeviceInfo(this.as_raw()),
    |param| (!is_volatile(param)).then_some(&this.0.answers)
);
info_walk!(
    Device: identity::QUERIES,
    execution::QUERIES,
    memory::QUERIES,
    arithmetic::QUERIES,
    images::QUERIES,
    languages::QUERIES,
    queues::QUERIES,
    partitions::QUERIES,
    sharing::QUERIES,
    vendors::QUERIES
);
