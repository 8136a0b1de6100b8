//! The raw layer.

use dyncl::raw::*;
use std::ptr::{null, null_mut};
use test_harness::{Outcome, cases};

cases![bytes_survive_a_trip_through_a_buffer];

fn bytes_survive_a_trip_through_a_buffer() -> Outcome {
    let mut sent = *b"there and back";
    let mut received = [0; 14];
    // SAFETY: each handle is checked before its use, and each size is that of its array.
    unsafe {
        let (mut platform, mut device, mut code) = (null_mut(), null_mut(), 0);
        assert_eq!(clGetPlatformIDs(1, &mut platform, null_mut()), CL_SUCCESS);
        let found = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &mut device, null_mut());
        assert_eq!(found, CL_SUCCESS);
        let properties = [CL_CONTEXT_PLATFORM, platform as cl_context_properties, 0];
        let context = clCreateContext(properties.as_ptr(), 1, &device, None, null_mut(), &mut code);
        assert_eq!(code, CL_SUCCESS);
        let queue = clCreateCommandQueue(context, device, 0, &mut code);
        assert_eq!(code, CL_SUCCESS);

        let (size, from, to) = (
            sent.len(),
            sent.as_mut_ptr().cast(),
            received.as_mut_ptr().cast(),
        );
        let buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, from, &mut code);
        assert_eq!(code, CL_SUCCESS);
        let read = clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, to, 0, null(), null_mut());
        assert_eq!(read, CL_SUCCESS);

        assert_eq!(clReleaseMemObject(buffer), CL_SUCCESS);
        assert_eq!(clReleaseCommandQueue(queue), CL_SUCCESS);
        assert_eq!(clReleaseContext(context), CL_SUCCESS);
    }
    assert_eq!(received, sent);
    Ok(())
}
