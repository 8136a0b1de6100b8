//! Runs the generator on `small.xml`, and on edits of it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

const SMALL: &str = include_str!("small.xml");

struct Checkout(TempDir);

impl Checkout {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn generated() -> Self {
        let checkout = Self::new();
        checkout.run(SMALL, &[]).unwrap();
        checkout
    }

    /// Either way, gives what the generator said.
    fn run(&self, xml: &str, flags: &[&str]) -> Result<String, String> {
        let root = self.0.path();
        fs::write(root.join("cl.xml"), xml).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_dyncl-gen"));
        command
            .env("OPENCL_REGISTRY", root)
            .arg("--root")
            .arg(root)
            .args(flags);
        let output = command.output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        match output.status.code() {
            Some(0) => Ok(said),
            Some(1) => Err(said),
            _ => panic!("the generator crashed: {said}"),
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("src/raw/generated").join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Ignores blanks and commas, which depend on where rustfmt breaks lines.
    #[track_caller]
    fn assert_has(&self, name: &str, pieces: &[&str]) {
        let squeeze = |text: &str| text.replace([' ', '\n', ','], "");
        let text = self.read(name);
        for piece in pieces {
            assert!(
                squeeze(&text).contains(&squeeze(piece)),
                "no `{piece}` in:\n{text}"
            );
        }
    }
}

fn edited(from: &str, to: &str) -> String {
    assert!(SMALL.contains(from), "{from}");
    SMALL.replace(from, to)
}

#[test]
fn types_become_aliases_and_c_structs() {
    Checkout::generated().assert_has(
        "types.rs",
        &[
            "pub type cl_int = i32;",
            "pub type cl_pot = *mut c_void;",
            "pub type HANDLE = *mut c_void;",
            "#[repr(C)]",
            "pub type_: cl_uint",
            "pub label: [u8; CL_UUID_SIZE]",
            "pub inner: cl_pot }",
        ],
    );
}

#[test]
fn constants_get_their_types_and_values() {
    let checkout = Checkout::generated();
    checkout.assert_has(
        "constants.rs",
        &[
            "CL_POT_DEPTH: cl_pot_info = 0x1000;",
            "CL_POT_HOT: cl_pot_flags = 0x10000000000;",
            "CL_POT_EMPTY: cl_int = -3;",
            "CL_UUID_SIZE: usize = 16;",
            "CL_LEAST: cl_int = -2147483648;",
            "CL_TINY: cl_float = 2.5e-7;",
            "CL_ENDLESS: cl_float = f32::INFINITY;",
            "CL_LIST_END: cl_pot_flags = 0xFFFFFFFFFFFFFFFF;",
            "CL_TAG: isize = if isize::BITS == 32 { 0x1234 } else { 0x123456789A_i64 as isize };",
            "const fn CL_VERSION_LOW(version: cl_version) -> cl_version { (version >> 2) & 3 }",
        ],
    );
    checkout.assert_has("errors.rs", &[r#"match code { -3 => "CL_POT_EMPTY", _ =>"#]);
}

#[test]
fn commands_get_signatures_a_table_and_free_functions() {
    let checkout = Checkout::generated();
    checkout.assert_has("signatures.rs", &[
        r#"clCreatePot_fn = unsafe extern "system" fn(labels: *const *const c_char,
            pfn_notify: Option<clCreatePot_callback>, errcode_ret: *mut cl_int) -> cl_pot;"#,
        r#"clCreatePot_callback = unsafe extern "system" fn(items: *mut *mut c_void, *mut c_void);"#,
        "fn(label_ret: *mut *const c_char);",
    ]);
    checkout.assert_has("core_table.rs", &[
        "pub clStirPot: Option<clStirPot_fn> }",
        r#"[(c"clCreatePot", CL_MAKE_VERSION(1, 0, 0)), (c"clStirPot", CL_MAKE_VERSION(2, 1, 0))]"#,
    ]);
    checkout.assert_has(
        "functions.rs",
        &[
            "command(labels, pfn_notify, errcode_ret), None => lazy::no_object(errcode_ret)",
            "command(turns), None => lazy::missing()",
        ],
    );
}

#[test]
fn extensions_with_commands_get_modules() {
    let checkout = Checkout::generated();
    checkout.assert_has(
        "ext/mod.rs",
        &["pub mod acme_lid_0_9_1; pub mod acme_sharing;"],
    );
    checkout.assert_has(
        "ext/acme_sharing.rs",
        &[
            r#""cl_ACME_Sharing""#,
            "experimental: false; clSharePotACME",
        ],
    );
    checkout.assert_has(
        "ext/acme_lid_0_9_1.rs",
        &[
            "CL_MAKE_VERSION(0, 9, 1)",
            "experimental: true;",
            "pub type cl_lid_acme",
        ],
    );
    assert!(!checkout.path("ext/acme_no_commands.rs").exists());
}

/// Text of the registry, what replaces it, and what the generator must then say.
type Refusal = (&'static str, &'static str, &'static str);

#[rustfmt::skip]
const UNFAMILIAR: &[Refusal] = &[
    ("</types>", "</type>", "cl.xml"),
    ("<unused ", "<spare ", "unknown element <spare>"),
    ("bitpos=", "alias=", "unknown attribute `alias`"),
    ("\"basetype\"", "\"mystery\"", "line 6: unknown category `mystery`"),
    ("\"HANDLE\"", "\"HWND\"", "unknown foreign type `HWND`"),
    ("<type>size_t</type>", "<type>long</type>", "`clStirPot` uses the unknown type `long`"),
    ("<name>turns</name>", "const <name>turns</name>", "unexpected `turns`"),
    ("cl_pot other;", "size_t other;", "must have one type"),
    ("void (CL_CALLBACK*", "int (CL_CALLBACK*", "must return void"),
    ("\"0x1000\"", "\"2 * 3\"", "unexpected `*`"),
    ("\"0x1000\"", "\"010\"", "octal"),
    ("\"0x1000\"", "\"0x100000000\"", "does not fit"),
    ("\"0x1000\"", "\"-1\"", "does not fit"),
    ("\"0x1000\"", "\"CL_POT_DEPTH\"", "has no value"),
    ("comment=\"cl_pot_info\"", "", "`CL_POT_DEPTH`: no type follows"),
    ("\"CL_LEAST\"", "\"CL_TINY\"", "`CL_TINY` is defined twice"),
    ("<command name=\"clStirPot\"/>", "", "no version or extension has {\"clStirPot\"}"),
    ("name=\"clStirPot\"", "name=\"clCreatePot\"", "required twice"),
    ("<type name=\"cl_lid_acme\"", "<type name=\"cl_lid\"", "required but not defined"),
    ("\"0.9.1\"", "\"0.9\"", "is not 3 numbers"),
    ("errcode_ret", "status", "no known way to report failure"),
];

#[test]
fn anything_unfamiliar_stops_it_before_it_writes() {
    for (from, to, message) in UNFAMILIAR {
        let checkout = Checkout::new();
        let said = checkout.run(&edited(from, to), &[]).expect_err(message);
        assert!(said.contains(message), "{said}");
        assert!(!checkout.path("").exists());
    }
}

#[test]
fn check_finds_edited_missing_and_stray_files() {
    let checkout = Checkout::generated();
    checkout.run(SMALL, &["--check"]).unwrap();
    fs::write(checkout.path("types.rs"), "edited").unwrap();
    fs::write(checkout.path("ext/stray.rs"), "").unwrap();
    fs::remove_file(checkout.path("errors.rs")).unwrap();
    let said = checkout.run(SMALL, &["--check"]).unwrap_err();
    assert!(
        ["types.rs", "stray.rs", "errors.rs"]
            .iter()
            .all(|name| said.contains(name)),
        "{said}"
    );
    assert_eq!(checkout.read("types.rs"), "edited");
    checkout.run(SMALL, &[]).unwrap();
    checkout.run(SMALL, &["--check"]).unwrap();
}

#[test]
fn a_new_experimental_revision_replaces_the_old_module() {
    let checkout = Checkout::generated();
    checkout.run(&edited("0.9.1", "0.9.2"), &[]).unwrap();
    checkout.assert_has("experimental.rs", &["acme_lid_0_9_2::clCoverPotACME_fn"]);
    assert!(!checkout.path("ext/acme_lid_0_9_1.rs").exists());
}
