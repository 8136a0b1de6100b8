//! A row of the specification's tables, and an answer of its C type.

use dyncl::InfoValue;
use dyncl::raw::*;
use fake_driver::Answer;

/// The length of each list that the driver gives.
const ITEMS: usize = 3;

pub struct Row {
    pub function: String,
    pub query: String,
    pub value: u32,
    pub c_type: String,
    providers: Vec<String>,
}

impl Row {
    pub fn parse(line: &str) -> Self {
        let [function, query, value, c_type, providers] = Vec::from_iter(line.split('\t'))[..]
        else {
            panic!("{line:?} does not have five columns");
        };
        Self {
            function: function.into(),
            query: query.into(),
            value: u32::from_str_radix(value.trim_start_matches("0x"), 16).unwrap(),
            c_type: c_type.into(),
            providers: providers.split(',').map(Into::into).collect(),
        }
    }

    pub fn since(&self) -> Option<&str> {
        self.providers
            .iter()
            .map(String::as_str)
            .find(|name| !name.starts_with("cl_"))
    }

    pub fn extension(&self) -> Option<&str> {
        self.providers
            .iter()
            .map(String::as_str)
            .find(|name| name.starts_with("cl_"))
    }

    pub fn answer(&self) -> Answer {
        match self.c_type.strip_suffix("[]") {
            Some("char") => Answer::text("text"),
            Some("const char*") => Answer::list(&[c"text".as_ptr().expose_provenance(); ITEMS]),
            Some(item) => Answer::Bytes(vec![1; ITEMS * width(item)]),
            None => Answer::Bytes(vec![0; width(&self.c_type)]),
        }
    }

    /// Whether a list was cut into items of the right width. A single value of a wrong one fails.
    pub fn is_whole(&self, value: &InfoValue) -> bool {
        match (self.c_type.strip_suffix("[]"), value) {
            (Some("char"), value) => matches!(value, InfoValue::Text(_) | InfoValue::List(_)),
            // Of a partition that it does not know, the library keeps only the scheme.
            (Some(_), InfoValue::List(items)) if self.value == CL_DEVICE_PARTITION_TYPE => {
                let scheme = isize::from_ne_bytes([1; size_of::<isize>()]) as i64;
                matches!(items[..], [InfoValue::Constant { value, .. }] if value == scheme)
            }
            // There is one binary for the one device.
            (Some("unsigned char*"), InfoValue::List(sizes)) => {
                matches!(sizes[..], [InfoValue::Unsigned(1..)])
            }
            (Some(_), InfoValue::List(items)) => items.len() == ITEMS,
            (Some(_), _) => false,
            // A getter that takes any length would make a list or text of a single value.
            (None, InfoValue::List(_) | InfoValue::Text(_)) => {
                width(&self.c_type) > 8 || self.c_type.ends_with(']')
            }
            (None, _) => true,
        }
    }
}

/// The size of a C type, taken from the generated one of the same name.
fn width(c_type: &str) -> usize {
    macro_rules! size_of_any {
        ($($name:ident)*) => {
            match c_type {
                $(stringify!($name) => size_of::<$name>(),)*
                "size_t" | "void*" | "unsigned char*" => size_of::<usize>(),
                "size_t[3]" => size_of::<[usize; 3]>(),
                "cl_uchar[CL_UUID_SIZE]" => CL_UUID_SIZE,
                "cl_uchar[CL_LUID_SIZE]" => CL_LUID_SIZE,
                _ => panic!("the size of {c_type} is unknown"),
            }
        };
    }
    size_of_any! {
        cl_addressing_mode cl_bool cl_build_status cl_command_queue cl_command_queue_properties
        cl_command_type cl_context cl_context_properties cl_device_affinity_domain
        cl_device_atomic_capabilities cl_device_command_buffer_capabilities_khr
        cl_device_device_enqueue_capabilities cl_device_exec_capabilities cl_device_fp_config
        cl_device_id cl_device_integer_dot_product_acceleration_properties
        cl_device_integer_dot_product_capabilities cl_device_kernel_clock_capabilities_khr
        cl_device_local_mem_type cl_device_mem_cache_type cl_device_partition_property
        cl_device_pci_bus_info_khr cl_device_svm_capabilities cl_device_terminate_capability_khr
        cl_device_type cl_external_memory_handle_type_khr cl_external_semaphore_handle_type_khr
        cl_filter_mode cl_image_format cl_int cl_kernel_arg_access_qualifier
        cl_kernel_arg_address_qualifier cl_kernel_arg_type_qualifier cl_mem cl_mem_flags
        cl_mem_object_type cl_mem_properties cl_mutable_dispatch_fields_khr cl_name_version
        cl_pipe_properties cl_platform_command_buffer_capabilities_khr cl_platform_id cl_program
        cl_program_binary_type cl_queue_properties cl_sampler_properties cl_semaphore_type_khr
        cl_uint cl_ulong cl_version cl_version_khr
    }
}
