//! The table of core commands.

use super::{Generated, reference};
use crate::model::Registry;

const DOC: &str = "\
/// The core commands of one OpenCL library, each `None` if the library lacks it.
///
/// A command that is present may still be missing from a platform's driver, and calling it then
/// crashes. [`Core::limited_to`] removes those that are newer than the platform.";

pub fn emit(registry: &Registry, out: &mut Generated) {
    let (mut fields, mut rows) = (String::new(), String::new());
    for (command, (major, minor)) in registry.core_commands() {
        let name = &command.name;
        let link = reference(name);
        fields +=
            &format!("/// {link}, since OpenCL {major}.{minor}.\npub {name}: Option<{name}_fn>,\n");
        rows += &format!("(c\"{name}\", CL_MAKE_VERSION({major}, {minor}, 0)),\n");
    }
    let count = registry.core_commands().count();
    let code = format!(
        "use std::ffi::CStr;

        use crate::raw::*;

        {DOC}
        #[derive(Clone)]
        #[non_exhaustive]
        #[repr(C)]
        pub struct Core {{\n{fields}}}

        /// The name and version of each field of [`Core`], in order.
        pub(in crate::raw) static COMMANDS: [(&CStr, cl_version); {count}] = [{rows}];"
    );
    out.file("core_table.rs", "The table of core commands.", &code);
}
