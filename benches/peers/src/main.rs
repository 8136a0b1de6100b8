//! Runs dyncl, opencl3, ocl and bare OpenCL calls on the same work, and prints Markdown tables.
//!
//! `DYNCL_DEVICE` chooses the device. Every result is checked. See `README.md`.

mod bindings;
mod calls;
mod chart;
mod compile;
mod instructions;
mod jobs;
mod measure;
mod programs;
mod staging;
mod transfers;

use argh::FromArgs;
use dyncl::{Device, Selector};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Compare dyncl with its peers. Without a command: transfers, jobs, calls and programs.
#[derive(FromArgs)]
struct Arguments {
    #[argh(subcommand)]
    command: Option<Command>,
}

#[derive(FromArgs)]
#[argh(subcommand)]
enum Command {
    Transfers(transfers::Transfers),
    Jobs(jobs::Jobs),
    Calls(calls::Calls),
    Programs(programs::Programs),
    Staging(staging::Sweep),
    Instructions(instructions::Instructions),
    Compile(compile::Compile),
    BuildOnce(programs::BuildOnce),
    Spin(instructions::Spin),
}

fn main() -> Result {
    match argh::from_env::<Arguments>().command {
        Some(Command::Transfers(command)) => command.run(&announced_device()?),
        Some(Command::Jobs(command)) => command.run(&announced_device()?),
        Some(Command::Calls(command)) => command.run(&announced_device()?),
        Some(Command::Programs(command)) => announced_device().and_then(|_| command.run()),
        Some(Command::Staging(command)) => command.run(&announced_device()?),
        Some(Command::Instructions(command)) => command.run(),
        Some(Command::Compile(command)) => command.run(),
        Some(Command::BuildOnce(command)) => command.run(&device()?),
        Some(Command::Spin(command)) => command.run(&device()?),
        None => {
            let device = announced_device()?;
            defaults::<transfers::Transfers>().run(&device)?;
            defaults::<jobs::Jobs>().run(&device)?;
            defaults::<calls::Calls>().run(&device)?;
            defaults::<programs::Programs>().run()
        }
    }
}

fn defaults<C: FromArgs>() -> C {
    C::from_args(&["peers"], &[]).expect("every option has a default")
}

fn device() -> Result<Device> {
    Ok(Selector::from_env()?.devices()?.remove(0))
}

fn announced_device() -> Result<Device> {
    let (device, cores) = (device()?, std::thread::available_parallelism()?);
    let (platform, driver) = (device.platform().name()?, device.driver_version()?);
    println!("{device}, {platform} {driver}; {cores} cores");
    Ok(device)
}

/// Runs a command to its end, and gives what it printed.
fn output_of(command: &mut std::process::Command) -> Result<String> {
    let output = command
        .output()
        .map_err(|error| format!("{command:?}: {error}"))?;
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{command:?}: {}: {message}", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
