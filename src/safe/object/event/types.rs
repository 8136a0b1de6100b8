//! The types of events' answers.

use crate::raw::cl_int;
use crate::safe::info::open_enum;

open_enum! {
    /// The execution status of a command, or the error that ended it.
    pub struct CommandStatus(i32) {
        /// It is in the host's queue.
        QUEUED = CL_QUEUED;
        /// It has been sent to the device.
        SUBMITTED = CL_SUBMITTED;
        /// The device is running it.
        RUNNING = CL_RUNNING;
        /// It has ended.
        COMPLETE = CL_COMPLETE;
    }
}

impl CommandStatus {
    /// Whether the command has ended, with success or without.
    pub const fn has_ended(self) -> bool {
        self.0 <= Self::COMPLETE.0
    }

    /// The OpenCL error code, if the command failed.
    pub const fn error_code(self) -> Option<cl_int> {
        if self.0 < 0 { Some(self.0) } else { None }
    }
}

open_enum! {
    /// The kind of command that an event stands for.
    #[doc(alias = "cl_command_type")]
    pub struct CommandKind(u32) {
        /// A kernel launch.
        KERNEL = CL_COMMAND_NDRANGE_KERNEL;
        /// A launch of one work-item.
        TASK = CL_COMMAND_TASK;
        /// A call of a host function.
        NATIVE_KERNEL = CL_COMMAND_NATIVE_KERNEL;
        /// A read from a buffer.
        READ_BUFFER = CL_COMMAND_READ_BUFFER;
        /// A write to a buffer.
        WRITE_BUFFER = CL_COMMAND_WRITE_BUFFER;
        /// A copy between buffers.
        COPY_BUFFER = CL_COMMAND_COPY_BUFFER;
        /// A rectangular read.
        READ_BUFFER_RECT = CL_COMMAND_READ_BUFFER_RECT;
        /// A rectangular write.
        WRITE_BUFFER_RECT = CL_COMMAND_WRITE_BUFFER_RECT;
        /// A rectangular copy.
        COPY_BUFFER_RECT = CL_COMMAND_COPY_BUFFER_RECT;
        /// A fill of a buffer.
        FILL_BUFFER = CL_COMMAND_FILL_BUFFER;
        /// A mapping of a buffer.
        MAP_BUFFER = CL_COMMAND_MAP_BUFFER;
        /// A read from an image.
        READ_IMAGE = CL_COMMAND_READ_IMAGE;
        /// A write to an image.
        WRITE_IMAGE = CL_COMMAND_WRITE_IMAGE;
        /// A copy between images.
        COPY_IMAGE = CL_COMMAND_COPY_IMAGE;
        /// A copy from an image to a buffer.
        COPY_IMAGE_TO_BUFFER = CL_COMMAND_COPY_IMAGE_TO_BUFFER;
        /// A copy from a buffer to an image.
        COPY_BUFFER_TO_IMAGE = CL_COMMAND_COPY_BUFFER_TO_IMAGE;
        /// A fill of an image.
        FILL_IMAGE = CL_COMMAND_FILL_IMAGE;
        /// A mapping of an image.
        MAP_IMAGE = CL_COMMAND_MAP_IMAGE;
        /// The end of a mapping.
        UNMAP = CL_COMMAND_UNMAP_MEM_OBJECT;
        /// A migration.
        MIGRATE = CL_COMMAND_MIGRATE_MEM_OBJECTS;
        /// A marker.
        MARKER = CL_COMMAND_MARKER;
        /// A barrier.
        BARRIER = CL_COMMAND_BARRIER;
        /// No command: a user event.
        USER = CL_COMMAND_USER;
        /// A release of shared virtual memory.
        SVM_FREE = CL_COMMAND_SVM_FREE;
        /// A copy of shared virtual memory.
        SVM_COPY = CL_COMMAND_SVM_MEMCPY;
        /// A fill of shared virtual memory.
        SVM_FILL = CL_COMMAND_SVM_MEMFILL;
        /// A mapping of shared virtual memory.
        SVM_MAP = CL_COMMAND_SVM_MAP;
        /// The end of a mapping of shared virtual memory.
        SVM_UNMAP = CL_COMMAND_SVM_UNMAP;
        /// A migration of shared virtual memory.
        SVM_MIGRATE = CL_COMMAND_SVM_MIGRATE_MEM;
    }
}
