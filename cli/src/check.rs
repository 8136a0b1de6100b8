//! `dyncl check`.

use std::convert::Infallible;
use std::env;
use std::error::Error;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use dyncl::{Context, Kernel, Parameter, Program, ProgramCache, Queue, Version};

use crate::{Outcome, terminal};

const MAX_FILE_BYTES: u64 = 32 << 20;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(clap::Args)]
#[command(after_help = "DYNCL_DEVICE chooses the device. The exit status is 1 if any file fails.")]
pub struct Options {
    /// OpenCL C files of up to 32 MiB, each built as a program of its own
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Search DIR for headers, after the file's own folder
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    /// Define a macro; without a value, as 1
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = definition)]
    definitions: Vec<(String, String)>,
    /// Build as this version of OpenCL C, such as 2.0
    #[arg(long, value_name = "VERSION")]
    language: Option<Version>,
    /// Print the `kernels!` block for one FILE, and nothing else
    #[arg(long)]
    rust: bool,
    /// Keep built programs in DIR, and take them from there
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
}

fn definition(text: &str) -> std::result::Result<(String, String), Infallible> {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    Ok((name.to_owned(), value.to_owned()))
}

pub fn run(options: &Options, out: &mut dyn Write) -> Outcome {
    if options.rust {
        return print_rust(options, out);
    }
    let queue = Queue::auto()?;
    let mut status = ExitCode::SUCCESS;
    for file in &options.files {
        let report = build(queue.context(), file, options, describe);
        let report = report.unwrap_or_else(|error| {
            status = ExitCode::FAILURE;
            format!("failed on {}: {error}", terminal::line(queue.device()))
        });
        let name = terminal::line(file.display());
        let report = terminal::lines(report.replace("\r\n", "\n").trim_end());
        match writeln!(out, "{name}: {report}").and_then(|()| out.flush()) {
            // The exit status covers every file, even if nobody reads on.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
            written => written?,
        }
    }
    Ok(status)
}

fn print_rust(options: &Options, out: &mut dyn Write) -> Outcome {
    let [file] = &options.files[..] else {
        return Err("--rust takes one file".into());
    };
    let queue = Queue::auto()?;
    let block = build(queue.context(), file, options, |program| {
        Ok(program.to_rust()?)
    });
    let block = block.map_err(|error| format!("{}: {error}", terminal::line(file.display())))?;
    write!(out, "{}", terminal::lines(block))?;
    Ok(ExitCode::SUCCESS)
}

/// What `report` says of the program. It may build that again, and finds the same headers.
fn build(
    context: &Context,
    file: &Path,
    options: &Options,
    report: fn(&Program) -> Result<String>,
) -> Result<String> {
    let text = read(file)?;
    let mut builder = Program::builder(context).named_source(&file.to_string_lossy(), &text);
    let own_folder = file.parent().filter(|_| has_include(&text));
    if own_folder.is_some() {
        builder = builder.vendor_flag("-I.");
    }
    for folder in &options.include_dirs {
        builder = builder.include_dir(folder);
    }
    for (name, value) in &options.definitions {
        builder = builder.define(name, value);
    }
    if let Some(version) = options.language {
        builder = builder.language(version);
    }
    if let Some(folder) = &options.cache {
        builder = builder.cache(&ProgramCache::new(path::absolute(folder)?));
    }
    let run = || report(&builder.build()?);
    let Some(own_folder) = own_folder else {
        return run();
    };
    // Drivers search the working directory before any other, and cannot take every folder's name
    // in an option. So the file's own folder has to be that directory.
    let start = env::current_dir()?;
    env::set_current_dir(start.join(own_folder))?;
    let text = run();
    env::set_current_dir(start)?;
    text
}

fn has_include(text: &str) -> bool {
    let mut after_signs = text.split('#').skip(1);
    text.contains("__has_include")
        || after_signs.any(|rest| rest.trim_start().starts_with("include"))
}

/// A byte order mark selects UTF-16. Bytes that are no UTF-8, as in Latin-1 comments, are replaced.
fn read(file: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(file)?
        .take(MAX_FILE_BYTES + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(format!("the file is over the limit of {MAX_FILE_BYTES} bytes").into());
    }
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    if text.contains('\0') {
        return Err(
            "the file holds NUL characters; save it as UTF-8, or as UTF-16 with a byte order mark"
                .into(),
        );
    }
    Ok(text.into_owned())
}

/// The verdict, the warnings, and the kernels in order of name.
fn describe(program: &Program) -> Result<String> {
    let device = terminal::line(&program.context().devices()[0]);
    let origin = if program.is_from_cache() {
        ", from the cache"
    } else {
        ""
    };
    let mut lines = vec![format!("ok on {device}{origin}")];
    let logs = program.build_logs().into_iter().map(|log| log.text);
    lines.extend(logs.filter(|text| !text.is_empty()));
    let mut names = program.kernel_names()?;
    names.sort();
    for name in &names {
        lines.push(format!(
            "  {}",
            terminal::line(signature(&program.kernel(name)?)?)
        ));
    }
    if names.is_empty() {
        lines.push("  no kernels".into());
    }
    Ok(lines.join("\n"))
}

fn signature(kernel: &Kernel) -> Result<String> {
    let parameters = match kernel.parameters() {
        Some(known) => known
            .iter()
            .map(Parameter::to_string)
            .collect::<Vec<_>>()
            .join(", "),
        None => format!(
            "/* {} that the driver does not describe */",
            kernel.num_args()?
        ),
    };
    Ok(format!("kernel void {}({parameters})", kernel.name()))
}
