//! A device's limits on images and samplers.

use crate::Device;
use crate::safe::info::info_funcs;

info_funcs! {
    impl Device as QUERIES;

    /// Whether the device can use images.
    pub fn image_support -> bool = CL_DEVICE_IMAGE_SUPPORT;
    /// The largest width of a 1D or 2D image, in pixels.
    pub fn image2d_max_width -> usize = CL_DEVICE_IMAGE2D_MAX_WIDTH;
    /// The largest height of a 2D image, in pixels.
    pub fn image2d_max_height -> usize = CL_DEVICE_IMAGE2D_MAX_HEIGHT;
    /// The largest width of a 3D image, in pixels.
    pub fn image3d_max_width -> usize = CL_DEVICE_IMAGE3D_MAX_WIDTH;
    /// The largest height of a 3D image, in pixels.
    pub fn image3d_max_height -> usize = CL_DEVICE_IMAGE3D_MAX_HEIGHT;
    /// The largest depth of a 3D image, in pixels.
    pub fn image3d_max_depth -> usize = CL_DEVICE_IMAGE3D_MAX_DEPTH;
    /// The most pixels in a 1D image made from a buffer.
    pub fn image_max_buffer_size -> usize = CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, since 1.2;
    /// The most images in an image array.
    pub fn image_max_array_size -> usize = CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, since 1.2;
    /// The alignment of the rows of a 2D image made from a buffer, in pixels.
    pub fn image_pitch_alignment -> u32 = CL_DEVICE_IMAGE_PITCH_ALIGNMENT, since 2.0, with "cl_khr_image2d_from_buffer";
    /// The alignment of the host memory behind a 2D image made from a buffer, in pixels.
    pub fn image_base_address_alignment -> u32 = CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, since 2.0, with "cl_khr_image2d_from_buffer";
    /// The most `read_only` images that a kernel can take.
    pub fn max_read_image_args -> u32 = CL_DEVICE_MAX_READ_IMAGE_ARGS;
    /// The most `write_only` images that a kernel can take.
    pub fn max_write_image_args -> u32 = CL_DEVICE_MAX_WRITE_IMAGE_ARGS;
    /// The most `write_only` and `read_write` images that a kernel can take.
    pub fn max_read_write_image_args -> u32 = CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, since 2.0;
    /// The most samplers that a kernel can use.
    pub fn max_samplers -> u32 = CL_DEVICE_MAX_SAMPLERS;
}
