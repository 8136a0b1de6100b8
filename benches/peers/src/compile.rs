//! The clean release build of a crate that depends on a binding.

use std::fs;
use std::path::Path;
use std::process::Command;

use argh::FromArgs;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

use crate::measure::{Samples, heading, interleave, row};
use crate::{Result, output_of};

/// measure the CPU time of clean release builds of dyncl and opencl3
#[derive(FromArgs)]
#[argh(subcommand, name = "compile")]
pub struct Compile {
    /// samples of each contender (3)
    #[argh(option, default = "3")]
    rounds: usize,
}

impl Compile {
    pub fn run(&self) -> Result {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        let dependencies = [
            format!("dyncl = {{ path = {root:?} }}"),
            format!("dyncl = {{ path = {root:?}, default-features = false }}"),
            "opencl3 = \"0.12\"".to_owned(),
        ];
        let samples = interleave(dependencies.len(), self.rounds, |index| {
            clean_build(&dependencies[index])
        })?;
        heading(["Build", "dyncl", "dyncl, raw only", "opencl3"]);
        row(
            "CPU time, clean, release",
            samples.iter().map(Samples::as_time),
        );
        let share = |ours: &Samples| format!("{:.2}", ours.median() / samples[2].median());
        row("Share of opencl3's time", samples.iter().map(share));
        Ok(())
    }
}

fn clean_build(dependency: &str) -> Result<f64> {
    let folder = tempfile::tempdir()?;
    let manifest = format!(
        "[package]\nname = \"app\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n\
         [dependencies]\n{dependency}\n[workspace]\n"
    );
    fs::write(folder.path().join("Cargo.toml"), manifest)?;
    fs::write(folder.path().join("lib.rs"), "")?;
    let cargo = |arguments: &[&str]| {
        let mut cargo = Command::new("cargo");
        cargo.current_dir(&folder).env("CARGO_TARGET_DIR", "target");
        output_of(cargo.args(arguments)).map(drop)
    };
    cargo(&["fetch"])?;
    let before = cpu_seconds_of_children()?;
    cargo(&["build", "--release", "--offline"])?;
    Ok(cpu_seconds_of_children()? - before)
}

fn cpu_seconds_of_children() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}
