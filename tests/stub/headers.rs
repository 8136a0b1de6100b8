//! Has the C compiler compare the bindings with the Khronos headers.
//!
//! Only names that both have are compared. The least counts are those of the headers of 2023.02.06.
//! Experimental extensions with commands are left out, since their revisions differ.
//! Nothing is run, so `CC` may be a cross compiler for the test's target.

use std::collections::BTreeSet;
use std::fs;

use dyncl::raw::*;
use tempfile::TempDir;
use test_harness::{Failure, Finished, Outcome, cases, missing};

use crate::claims::Claim;
use crate::compiler::compile;
use crate::{inventory, signatures};

cases![
    scalars_and_handles_match,
    structs_match,
    vectors_match,
    constants_match,
    version_macros_match,
    signatures_match,
    false_claims_are_caught,
];

const PRELUDE: &str = "
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
/* Makes Clang accept floating-point conditions in a static assertion. */
#define FOLD(...) (__builtin_constant_p(__VA_ARGS__) ? (__VA_ARGS__) : 0)
#include <stddef.h>
#include <stdint.h>
typedef unsigned UINT, D3DFORMAT, DXGI_FORMAT, VASurfaceID;
typedef void *HANDLE;
typedef void ID3D10Buffer, ID3D10Texture2D, ID3D10Texture3D, IDirect3DSurface9, VAImageFormat;
typedef void ID3D11Buffer, ID3D11Texture2D, ID3D11Texture3D;
#include <CL/opencl.h>
#include <CL/cl_d3d10.h>
#include <CL/cl_d3d11.h>
#include <CL/cl_dx9_media_sharing.h>
#include <CL/cl_egl.h>
#include <CL/cl_layer.h>
#include <CL/cl_va_api_media_sharing_intel.h>
";

struct Headers {
    folder: TempDir,
    text: String,
    names: BTreeSet<String>,
}

impl Headers {
    fn find() -> Result<Self, Failure> {
        let folder = tempfile::tempdir()?;
        // The prelude stands in for the other APIs' headers.
        fs::create_dir(folder.path().join("va"))?;
        for name in ["d3d9.h", "d3d10.h", "d3d11.h", "va/va.h"] {
            fs::write(folder.path().join(name), "")?;
        }
        let output = compile(folder.path(), PRELUDE, &["-I.", "-E", "-dD"])?;
        if !output.success() {
            return Err(missing("no OpenCL headers"));
        }
        let words = output
            .stdout
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let names = words.map(str::to_owned).collect();
        Ok(Self {
            folder,
            text: output.stdout,
            names,
        })
    }

    fn judge<'a>(&self, conditions: impl Iterator<Item = &'a String>) -> Result<Finished, Failure> {
        let lines: String = conditions
            .map(|c| format!("_Static_assert(FOLD({c}), \"{c}\");\n"))
            .collect();
        compile(
            self.folder.path(),
            &format!("{PRELUDE}{lines}"),
            &["-I.", "-w", "-fsyntax-only"],
        )
    }

    fn compare(&self, mut claims: Vec<Claim>, least: usize) -> Outcome {
        claims.retain(|claim| self.names.contains(&claim.name));
        let verdict = self.judge(claims.iter().flat_map(|claim| &claim.conditions))?;
        assert!(verdict.success(), "{verdict}");
        assert!(
            claims.len() >= least,
            "compared {} names, not {least}",
            claims.len()
        );
        Ok(())
    }

    /// Some commands have no prototype, only a pointer type.
    fn signature(&self, command: &str, ty: &str) -> Claim {
        let (name, theirs) = if self.text.contains(&format!("{command}(")) {
            (command.to_owned(), format!("__typeof__(&{command})"))
        } else {
            (
                format!("{command}_fn"),
                format!("__typeof__(&*({command}_fn)0)"),
            )
        };
        Claim {
            name,
            conditions: vec![format!("__builtin_types_compatible_p({theirs}, {ty})")],
        }
    }
}

fn scalars_and_handles_match() -> Outcome {
    Headers::find()?.compare(inventory::aliases(), 133)
}

fn structs_match() -> Outcome {
    Headers::find()?.compare(inventory::structs(), 12)
}

fn vectors_match() -> Outcome {
    macro_rules! layouts {
        ($($name:ident)+) => { vec![$(Claim::layout::<$name>(stringify!($name))),+] };
    }
    let claims = layouts! {
        cl_char2 cl_char3 cl_char4 cl_char8 cl_char16
        cl_uchar2 cl_uchar3 cl_uchar4 cl_uchar8 cl_uchar16
        cl_short2 cl_short3 cl_short4 cl_short8 cl_short16
        cl_ushort2 cl_ushort3 cl_ushort4 cl_ushort8 cl_ushort16
        cl_half2 cl_half3 cl_half4 cl_half8 cl_half16
        cl_int2 cl_int3 cl_int4 cl_int8 cl_int16
        cl_uint2 cl_uint3 cl_uint4 cl_uint8 cl_uint16
        cl_float2 cl_float3 cl_float4 cl_float8 cl_float16
        cl_long2 cl_long3 cl_long4 cl_long8 cl_long16
        cl_ulong2 cl_ulong3 cl_ulong4 cl_ulong8 cl_ulong16
        cl_double2 cl_double3 cl_double4 cl_double8 cl_double16
    };
    Headers::find()?.compare(claims, 55)
}

fn constants_match() -> Outcome {
    Headers::find()?.compare(inventory::constants(), 1117)
}

fn version_macros_match() -> Outcome {
    macro_rules! calls {
        ($($name:ident $arguments:tt)+) => {
            vec![$(Claim {
                name: stringify!($name).into(),
                ..Claim::constant(stringify!($name $arguments), $name $arguments)
            }),+]
        };
    }
    let claims = calls! {
        CL_MAKE_VERSION(3, 1025, 4099) CL_MAKE_VERSION_KHR(3, 1025, 4099)
        CL_VERSION_MAJOR(0x7EDCBA98) CL_VERSION_MAJOR_KHR(0x7EDCBA98)
        CL_VERSION_MINOR(0x7EDCBA98) CL_VERSION_MINOR_KHR(0x7EDCBA98)
        CL_VERSION_PATCH(0x7EDCBA98) CL_VERSION_PATCH_KHR(0x7EDCBA98)
    };
    Headers::find()?.compare(claims, 8)
}

fn signatures_match() -> Outcome {
    let headers = Headers::find()?;
    let commands = signatures::commands();
    let claims = commands
        .iter()
        .map(|(name, ty)| headers.signature(name, ty));
    headers.compare(claims.collect(), 215)
}

fn false_claims_are_caught() -> Outcome {
    let headers = Headers::find()?;
    let commands = signatures::commands();
    for claim in [
        Claim::layout::<u32>("cl_ulong"),
        Claim::alias::<i32>("cl_uint"),
        Claim::alias::<usize>("cl_mem"),
        Claim::constant("CL_DEVICE_NAME", CL_DEVICE_VENDOR),
        Claim::constant("CL_M_PI", CL_M_PI.next_up()),
        headers.signature("clRetainEvent", &commands["clRetainKernel"]),
        headers.signature("clLinkProgram", &commands["clCompileProgram"]),
    ] {
        let verdict = headers.judge(claim.conditions.iter())?;
        assert!(
            !verdict.success() && verdict.stderr.contains("assert"),
            "{}",
            claim.name
        );
    }
    Ok(())
}
