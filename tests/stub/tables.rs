//! The core table, filled with addresses that are never called.

use std::ffi::{CStr, c_void};
use std::ptr::{null_mut, without_provenance_mut};

use dyncl::raw::*;
use test_harness::{Outcome, cases};

cases![
    each_address_lands_in_the_field_of_its_name,
    each_version_has_its_commands,
    limiting_removes_only_newer_commands,
    resolver_without_platforms_is_refused,
    entry_points_and_callbacks_use_the_system_convention,
];

/// A table in which each command's address is its place, from 1, in the returned list.
fn numbered() -> (Core, Vec<String>) {
    let mut names = Vec::new();
    let resolve = |name: &CStr| {
        names.push(name.to_str().unwrap().to_owned());
        without_provenance_mut(names.len())
    };
    // SAFETY: nothing is called.
    (unsafe { Core::load(resolve) }, names)
}

fn each_address_lands_in_the_field_of_its_name() -> Outcome {
    let (core, names) = numbered();
    assert_eq!(
        names[core.clGetPlatformIDs.unwrap() as usize - 1],
        "clGetPlatformIDs"
    );
    assert_eq!(
        names[core.clLinkProgram.unwrap() as usize - 1],
        "clLinkProgram"
    );
    assert_eq!(
        names[core.clCloneKernel.unwrap() as usize - 1],
        "clCloneKernel"
    );
    let source = include_str!("../../src/raw/generated/core_table.rs");
    let fields = source
        .lines()
        .filter_map(|line| line.strip_prefix("    pub ")?.split(':').next());
    assert_eq!(fields.collect::<Vec<_>>(), names);
    Ok(())
}

fn each_version_has_its_commands() -> Outcome {
    let names = numbered().1;
    let up_to = |(major, minor)| {
        let version = CL_MAKE_VERSION(major, minor, 0);
        names
            .iter()
            .filter(|name| Core::version_of(name).unwrap() <= version)
            .count()
    };
    let versions = [
        (1, 0),
        (1, 1),
        (1, 2),
        (2, 0),
        (2, 1),
        (2, 2),
        (3, 0),
        (3, 1),
    ];
    assert_eq!(versions.map(up_to), [66, 74, 89, 102, 109, 111, 114, 115]);
    assert_eq!(Core::version_of("clfinish"), None);
    Ok(())
}

fn limiting_removes_only_newer_commands() -> Outcome {
    let full = numbered().0;
    let old = full.limited_to(CL_MAKE_VERSION(1, 1, 0));
    assert!(old.clCreateSubBuffer.is_some() && old.clCreateImage2D.is_some());
    assert!(old.clEnqueueFillBuffer.is_none() && old.clSVMAlloc.is_none());
    assert!(
        old.limited_to(CL_MAKE_VERSION(3, 0, 0))
            .clSVMAlloc
            .is_none()
    );
    let future = full.limited_to(CL_MAKE_VERSION(4, 10, 0));
    assert_eq!(format!("{future:?}"), "Core { missing: [], .. }");
    Ok(())
}

fn resolver_without_platforms_is_refused() -> Outcome {
    let all_but_one = |name: &CStr| -> *mut c_void {
        if name == c"clGetPlatformIDs" {
            null_mut()
        } else {
            without_provenance_mut(1)
        }
    };
    // SAFETY: nothing is called.
    let error = unsafe { Loader::from_resolver(all_but_one) }.unwrap_err();
    assert_eq!(error.attempts()[0].reason(), "has no clGetPlatformIDs");
    Ok(())
}

/// `"C"` and `"system"` differ only on 32-bit Windows, but are distinct types everywhere.
fn entry_points_and_callbacks_use_the_system_convention() -> Outcome {
    let name = std::any::type_name::<clSetEventCallback_fn>();
    assert_eq!(name.matches("extern \"system\"").count(), 2, "{name}");
    Ok(())
}
