//! Turns the OpenCL registry, `cl.xml`, into `src/raw/generated`. See `gen/README.md`.

mod c;
mod emit;
mod model;
mod output;
mod parse;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result, bail};

const USAGE: &str = "\
usage: OPENCL_REGISTRY=FOLDER dyncl-gen [--check] [--root CHECKOUT]

Rewrites src/raw/generated from FOLDER/cl.xml.
  --check  write nothing; fail if the committed output is stale
  --root   the checkout to work on, if not the one this program was built in";

#[derive(Clone, Copy)]
enum Mode {
    Write,
    Check,
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let mut mode = Mode::Write;
    let mut root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut arguments = env::args_os().skip(1);
    while let Some(argument) = arguments.next() {
        match argument.to_str() {
            Some("--check") => mode = Mode::Check,
            Some("--root") => root = arguments.next().context("--root needs a folder")?.into(),
            Some("--help" | "-h") => {
                println!("{USAGE}");
                return Ok(());
            }
            _ => bail!("unexpected argument {argument:?}\n{USAGE}"),
        }
    }
    let folder = env::var_os("OPENCL_REGISTRY")
        .context("set OPENCL_REGISTRY to the folder that holds cl.xml; see gen/README.md")?;
    generate(&PathBuf::from(folder).join("cl.xml"), &root, mode)
}

fn generate(xml: &Path, root: &Path, mode: Mode) -> Result<()> {
    let text = fs::read_to_string(xml).with_context(|| format!("cannot read {}", xml.display()))?;
    let registry = parse::registry(&text).with_context(|| xml.display().to_string())?;
    let files = output::format(emit::all(&registry)?.files)?;
    match mode {
        Mode::Write => output::write(root, &files),
        Mode::Check => output::check(root, &files),
    }
}
