//! The `dyncl` command.

mod check;
mod doctor;
mod info;
mod logger;
mod selftest;
mod terminal;

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

/// How a subcommand ends. An error is shown on stderr, and the exit status is 1.
type Outcome = Result<ExitCode, Box<dyn Error>>;

/// Shows what OpenCL offers on this machine.
#[derive(Parser)]
#[command(name = "dyncl", version)]
enum Command {
    /// List the devices, or all that their drivers say about them
    Info(info::Options),
    /// Try every device in a child process, and say what is wrong and what to do
    Doctor(doctor::Options),
    /// Build kernel files, and show their diagnostics and signatures
    Check(check::Options),
    /// Check that the driver gives exact results, and find the workaround if it does not
    #[command(args_override_self = true)]
    Selftest(selftest::Options),
}

fn main() -> ExitCode {
    dyncl::probe::serve();
    let command = Command::parse();
    if !matches!(&command, Command::Selftest(options) if options.is_child()) {
        logger::install();
    }
    let mut out = io::BufWriter::new(io::stdout());
    let outcome = match command {
        Command::Check(options) => check::run(&options, &mut out),
        Command::Info(options) => info::run(&options, &mut out),
        Command::Doctor(options) => doctor::run(&options, &mut out),
        Command::Selftest(options) => selftest::run(&options, &mut out),
    };
    // A reader that has left does not turn a failure into a success.
    let flushed = out.flush().or_else(|error| {
        if is_closed_pipe(&error) {
            Ok(())
        } else {
            Err(error)
        }
    });
    match outcome.and_then(|status| Ok(flushed.map(|()| status)?)) {
        Ok(status) => status,
        Err(error) if is_closed_pipe(&*error) => ExitCode::SUCCESS,
        Err(error) => {
            log::error!("{error}");
            ExitCode::FAILURE
        }
    }
}

/// Whether the reader has seen enough, as `head` has after its lines.
fn is_closed_pipe(error: &(dyn Error + 'static)) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
