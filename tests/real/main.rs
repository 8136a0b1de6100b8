//! Cases that run on every real driver; `test_harness` describes how.

mod accepted;
mod argument;
mod borrow;
mod buffer;
#[cfg(feature = "cache")]
mod cache;
mod cast;
mod declared;
mod device;
mod event;
mod examples;
#[cfg(target_os = "linux")]
mod exit;
mod fixture;
mod header;
mod host_access;
#[cfg(target_pointer_width = "64")]
mod huge;
mod image;
mod image_kernel;
mod interop;
mod kernel;
mod lent_pointers;
mod lifetime;
#[cfg(target_pointer_width = "64")]
mod long_axes;
#[cfg(target_os = "linux")]
mod memory_limits;
mod mistakes;
mod model;
mod option;
mod pipe;
mod placement;
#[cfg(feature = "probe")]
mod probe;
mod program;
mod queries;
mod queue;
mod queue_faults;
mod raw;
#[cfg(all(feature = "sharing", target_os = "linux"))]
mod sharing;
mod speed;
mod staging;
mod sub_buffer;
mod sub_device;
#[cfg(target_os = "linux")]
mod surroundings;
mod svm;
#[cfg(feature = "tensor")]
mod tensor;
#[cfg(feature = "trace")]
mod trace;
mod types;
#[cfg(feature = "verify")]
mod verify;

fn main() -> std::process::ExitCode {
    test_harness::main(&[
        accepted::CASES,
        #[cfg(feature = "cache")]
        cache::CASES,
        device::CASES,
        argument::CASES,
        borrow::CASES,
        buffer::CASES,
        cast::CASES,
        declared::CASES,
        event::CASES,
        examples::CASES,
        #[cfg(target_pointer_width = "64")]
        huge::CASES,
        #[cfg(target_os = "linux")]
        exit::CASES,
        #[cfg(target_os = "linux")]
        memory_limits::CASES,
        #[cfg(target_os = "linux")]
        surroundings::CASES,
        lent_pointers::CASES,
        types::CASES,
        header::CASES,
        host_access::CASES,
        interop::CASES,
        kernel::CASES,
        mistakes::CASES,
        lifetime::CASES,
        #[cfg(target_pointer_width = "64")]
        long_axes::CASES,
        model::CASES,
        option::CASES,
        program::CASES,
        queue::CASES,
        queue_faults::CASES,
        placement::CASES,
        image::CASES,
        image_kernel::CASES,
        #[cfg(feature = "probe")]
        probe::CASES,
        queries::CASES,
        raw::CASES,
        pipe::CASES,
        #[cfg(all(feature = "sharing", target_os = "linux"))]
        sharing::CASES,
        speed::CASES,
        staging::CASES,
        sub_buffer::CASES,
        sub_device::CASES,
        svm::CASES,
        #[cfg(feature = "tensor")]
        tensor::CASES,
        #[cfg(feature = "trace")]
        trace::CASES,
        #[cfg(feature = "verify")]
        verify::CASES,
        #[cfg(feature = "verify")]
        verify::generated::CASES,
        #[cfg(feature = "verify")]
        verify::programs::CASES,
    ])
}
