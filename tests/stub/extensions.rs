//! Extension tables, on platforms whose handle points to a description of them.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{self, null_mut, without_provenance_mut};

use dyncl::raw::ext::{khr_command_buffer_0_9_8 as experimental, khr_il_program as stable};
use dyncl::raw::*;
use test_harness::{Outcome, cases};

cases![
    command_comes_from_the_per_platform_lookup,
    any_device_may_advertise_the_extension,
    only_the_whole_token_counts,
    old_platform_is_never_asked_through_the_new_lookup,
    advertised_command_may_be_missing,
    experimental_table_needs_its_exact_revision,
    failing_device_hides_no_other,
    null_platform_is_refused,
    table_fills_from_a_resolver,
];

const PER_PLATFORM: usize = 0x10;
const GLOBAL: usize = 0x20;

/// A platform or a device.
#[derive(Default)]
struct Thing {
    version: &'static str,
    /// `None` makes the query fail.
    extensions: Option<&'static str>,
    revision: Option<cl_version>,
    devices: Vec<Thing>,
}

impl Thing {
    fn with(extensions: &'static str) -> Self {
        Self {
            version: "OpenCL 3.0 test",
            extensions: Some(extensions),
            ..Self::default()
        }
    }

    fn holding(devices: impl Into<Vec<Self>>) -> Self {
        Self {
            devices: devices.into(),
            ..Self::with("")
        }
    }

    fn handle(&self) -> *mut c_void {
        ptr::from_ref(self).cast_mut().cast()
    }

    fn answer(&self, query: cl_uint) -> Option<Vec<u8>> {
        match query {
            CL_PLATFORM_VERSION => Some(format!("{}\0", self.version).into()),
            CL_PLATFORM_EXTENSIONS | CL_DEVICE_EXTENSIONS => {
                Some(format!("{}\0", self.extensions?).into())
            }
            CL_PLATFORM_EXTENSIONS_WITH_VERSION | CL_DEVICE_EXTENSIONS_WITH_VERSION => {
                let name = format!("{:\0<64}", self.extensions?);
                Some([&self.revision?.to_ne_bytes(), name.as_bytes()].concat())
            }
            _ => None,
        }
    }

    /// The address that `clCreateProgramWithILKHR` resolves to.
    fn load_stable(&self) -> Result<usize, ExtensionError> {
        // SAFETY: the loader takes any `Thing` as a platform.
        let table = unsafe { stable::Table::load(loader(), self.handle()) }?;
        Ok(table
            .clCreateProgramWithILKHR
            .map_or(0, |command| command as usize))
    }

    fn load_experimental(&self) -> Result<experimental::Table, ExtensionError> {
        // SAFETY: the loader takes any `Thing` as a platform.
        unsafe { experimental::Table::load(loader(), self.handle()) }
    }
}

unsafe extern "system" fn info(
    thing: &Thing,
    query: cl_uint,
    room: usize,
    value: *mut u8,
    size: Option<&mut usize>,
) -> cl_int {
    let Some(answer) = thing.answer(query) else {
        return CL_INVALID_VALUE;
    };
    match size {
        Some(size) => *size = answer.len(),
        // SAFETY: the caller has that much room.
        None => unsafe { value.copy_from(answer.as_ptr(), answer.len().min(room)) },
    }
    CL_SUCCESS
}

unsafe extern "system" fn devices(
    platform: &Thing,
    _: cl_device_type,
    room: cl_uint,
    list: *mut cl_device_id,
    count: Option<&mut cl_uint>,
) -> cl_int {
    if platform.devices.is_empty() {
        return CL_DEVICE_NOT_FOUND;
    }
    if let Some(count) = count {
        *count = platform.devices.len() as cl_uint;
    }
    for (index, device) in platform.devices.iter().take(room as usize).enumerate() {
        // SAFETY: the caller has that much room.
        unsafe { list.add(index).write(device.handle()) };
    }
    CL_SUCCESS
}

unsafe extern "system" fn per_platform(_: &Thing, name: *const c_char) -> *mut c_void {
    // SAFETY: the caller passes a C string.
    let is_absent = unsafe { CStr::from_ptr(name) } == c"clCommandSVMMemcpyKHR";
    without_provenance_mut(if is_absent { 0 } else { PER_PLATFORM })
}

extern "system" fn global(_: *const c_char) -> *mut c_void {
    without_provenance_mut(GLOBAL)
}

extern "system" fn platforms(_: cl_uint, _: *mut cl_platform_id, _: *mut cl_uint) -> cl_int {
    CL_PLATFORM_NOT_FOUND_KHR
}

fn loader() -> &'static Loader {
    let resolve = |name: &CStr| match name.to_bytes() {
        b"clGetPlatformIDs" => platforms as *mut c_void,
        b"clGetPlatformInfo" | b"clGetDeviceInfo" => info as *mut c_void,
        b"clGetDeviceIDs" => devices as *mut c_void,
        b"clGetExtensionFunctionAddressForPlatform" => per_platform as *mut c_void,
        b"clGetExtensionFunctionAddress" => global as *mut c_void,
        _ => null_mut(),
    };
    // SAFETY: each function is passed its arguments as the command of its name is.
    unsafe { Loader::from_resolver(resolve) }.unwrap()
}

fn command_comes_from_the_per_platform_lookup() -> Outcome {
    assert_eq!(
        Thing::with("cl_khr_icd  cl_khr_il_program").load_stable()?,
        PER_PLATFORM
    );
    Ok(())
}

fn any_device_may_advertise_the_extension() -> Outcome {
    let platform = Thing::holding([Thing::with(""), Thing::with("cl_khr_il_program ")]);
    assert_eq!(platform.load_stable()?, PER_PLATFORM);
    Ok(())
}

fn only_the_whole_token_counts() -> Outcome {
    for list in ["", "cl_khr_il_program2", "xcl_khr_il_program", "cl_khr_il"] {
        let error = Thing::with(list).load_stable().unwrap_err();
        assert!(
            matches!(error, ExtensionError::NotAdvertised { .. }),
            "{list}: {error}"
        );
    }
    Ok(())
}

fn old_platform_is_never_asked_through_the_new_lookup() -> Outcome {
    for (version, lookup) in [
        ("OpenCL 1.1 x", GLOBAL),
        ("acme-1.5", GLOBAL),
        ("OpenCL 1.2", PER_PLATFORM),
    ] {
        assert_eq!(
            Thing {
                version,
                ..Thing::with(stable::NAME)
            }
            .load_stable()?,
            lookup,
            "{version}"
        );
    }
    Ok(())
}

fn at(revision: Option<cl_version>) -> Thing {
    Thing {
        revision,
        ..Thing::with(experimental::NAME)
    }
}

fn advertised_command_may_be_missing() -> Outcome {
    let table = at(Some(experimental::REVISION)).load_experimental()?;
    assert!(table.clCreateCommandBufferKHR.is_some() && table.clCommandSVMMemcpyKHR.is_none());
    Ok(())
}

fn experimental_table_needs_its_exact_revision() -> Outcome {
    let exact = Some(CL_MAKE_VERSION(0, 9, 8));
    Thing::holding([at(exact), Thing::with("")]).load_experimental()?;
    for (other, text) in [
        (Some(CL_MAKE_VERSION(0, 9, 7)), "0.9.7"),
        (Some(CL_MAKE_VERSION(1, 0, 0)), "1.0.0"),
        (None, "an unstated one"),
    ] {
        let error = Thing::holding([at(exact), at(other)])
            .load_experimental()
            .unwrap_err();
        assert!(
            error
                .to_string()
                .ends_with(&format!("needs revision 0.9.8; the driver offers {text}")),
            "{error}"
        );
    }
    Ok(())
}

fn failing_device_hides_no_other() -> Outcome {
    Thing::holding([Thing::default(), Thing::with(stable::NAME)]).load_stable()?;
    let error = Thing::holding([Thing::default()])
        .load_stable()
        .unwrap_err();
    assert!(
        error
            .to_string()
            .contains("clGetDeviceInfo failed with CL_INVALID_VALUE"),
        "{error}"
    );
    Ok(())
}

fn null_platform_is_refused() -> Outcome {
    // SAFETY: null is allowed.
    let error = unsafe { stable::Table::load(loader(), null_mut()) }.unwrap_err();
    assert!(matches!(
        error,
        ExtensionError::Query {
            code: CL_INVALID_PLATFORM,
            ..
        }
    ));
    Ok(())
}

fn table_fills_from_a_resolver() -> Outcome {
    let resolve = |name: &CStr| without_provenance_mut(usize::from(name == c"clInitLayer"));
    // SAFETY: nothing is called.
    let table = unsafe { ext::loader_layers::Table::from_resolver(resolve) };
    assert!(table.clInitLayer.is_some() && table.clGetLayerInfo.is_none());
    Ok(())
}
