//! The constants that describe memory objects.

use crate::safe::info::{flags, open_enum};

open_enum! {
    /// The kind of a memory object.
    #[doc(alias = "cl_mem_object_type")]
    pub struct MemoryKind(u32) {
        /// A buffer.
        BUFFER = CL_MEM_OBJECT_BUFFER;
        /// A one-dimensional image.
        IMAGE_1D = CL_MEM_OBJECT_IMAGE1D;
        /// An array of one-dimensional images.
        IMAGE_1D_ARRAY = CL_MEM_OBJECT_IMAGE1D_ARRAY;
        /// A one-dimensional image over a buffer.
        IMAGE_1D_BUFFER = CL_MEM_OBJECT_IMAGE1D_BUFFER;
        /// A two-dimensional image.
        IMAGE_2D = CL_MEM_OBJECT_IMAGE2D;
        /// An array of two-dimensional images.
        IMAGE_2D_ARRAY = CL_MEM_OBJECT_IMAGE2D_ARRAY;
        /// A three-dimensional image.
        IMAGE_3D = CL_MEM_OBJECT_IMAGE3D;
        /// A pipe.
        PIPE = CL_MEM_OBJECT_PIPE;
    }
}

flags! {
    /// How a memory object was made.
    #[doc(alias = "cl_mem_flags")]
    pub struct MemoryFlags {
        /// Kernels read and write it.
        READ_WRITE = CL_MEM_READ_WRITE;
        /// Kernels only write it.
        WRITE_ONLY = CL_MEM_WRITE_ONLY;
        /// Kernels only read it.
        READ_ONLY = CL_MEM_READ_ONLY;
        /// Its storage is the app's own memory.
        USE_HOST_PTR = CL_MEM_USE_HOST_PTR;
        /// Its storage is host memory that the driver allocated.
        ALLOC_HOST_PTR = CL_MEM_ALLOC_HOST_PTR;
        /// It began as a copy of the app's memory.
        COPY_HOST_PTR = CL_MEM_COPY_HOST_PTR;
        /// The host only writes it.
        HOST_WRITE_ONLY = CL_MEM_HOST_WRITE_ONLY;
        /// The host only reads it.
        HOST_READ_ONLY = CL_MEM_HOST_READ_ONLY;
        /// The host neither reads nor writes it.
        HOST_NO_ACCESS = CL_MEM_HOST_NO_ACCESS;
    }
}
