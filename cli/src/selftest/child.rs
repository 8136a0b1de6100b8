//! The process in which the driver runs.

use std::error::Error;
use std::io::{self, Write};
use std::process::{self, ExitCode};
use std::thread;
use std::time::Instant;

use dyncl::{Device, Queue};
use dyncl_model::{Failure, Model, Tally};

use super::protocol::{Count, Counts, DeviceFacts, MARK, Message, Request, Task};
use crate::{Outcome, logger};

pub fn serve() -> Outcome {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    // The parent keeps the pipe open, so a child that hangs does not outlive it.
    thread::spawn(|| {
        io::copy(&mut io::stdin(), &mut io::sink()).ok();
        process::exit(1)
    });
    if let Err(error) = work(&serde_json::from_str(&line)?) {
        send(&Message::Error(error.to_string()));
    }
    Ok(ExitCode::SUCCESS)
}

fn work(request: &Request) -> Result<(), Box<dyn Error>> {
    let queue = Queue::auto()?;
    send(&Message::Device(facts(queue.device())));
    let (model, plan) = (Model::new(queue, Some(logger::prepare()))?, request.plan());
    let start = Instant::now();
    let outcome = match &request.task {
        Task::Run { time, .. } => {
            let mut rounds = 0;
            model.run(&plan, |seed, tally| {
                // The first round may go on compiling, which is no measure of the driver.
                let proceed = rounds < 2 || time.is_none_or(|time| start.elapsed() < time);
                if proceed {
                    send(&Message::Round {
                        seed,
                        counts: counts(tally),
                    });
                }
                rounds += 1;
                proceed
            })
        }
        Task::List => {
            send(&Message::Listing(model.list(&plan)));
            Ok(Tally::default())
        }
        Task::Replay(steps) => model.replay(&plan, steps),
    };
    match (outcome, &request.task) {
        (Ok(tally), _) => send(&Message::Done(counts(&tally))),
        (Err(failure), Task::Run { patience, .. }) if !patience.is_zero() => {
            send(&wrong(&failure));
            let failure = model.shorten(failure, *patience);
            send(&wrong(&failure));
            send(&Message::Listing(failure.listing));
        }
        (Err(failure), _) => send(&wrong(&failure)),
    }
    Ok(())
}

fn wrong(failure: &Failure) -> Message {
    Message::Wrong {
        message: failure.message.clone(),
        operations: failure.plan.operations,
    }
}

fn facts(device: &Device) -> DeviceFacts {
    let text = |answer: dyncl::Result<String>| answer.unwrap_or_else(|_| "unknown".into());
    DeviceFacts {
        name: text(device.name()),
        platform: text(device.platform().name()),
        version: device.version().to_string(),
        driver_version: text(device.driver_version()),
        workarounds: device
            .workarounds()
            .map(|each| (each.name.into(), each.on))
            .collect(),
    }
}

fn counts(tally: &Tally) -> Counts {
    let entries = tally.0.iter().map(|(&area, count)| {
        (
            area.into(),
            Count {
                ran: count.ran,
                skipped: count.skipped,
                reason: count.reason.clone(),
            },
        )
    });
    entries.collect()
}

fn send(message: &Message) {
    let json = serde_json::to_string(message).expect("the keys are strings");
    // It is one write, so that a driver's output cannot come between. Without a parent, this
    // process is about to end.
    io::stdout()
        .write_all(format!("{MARK}{json}\n").as_bytes())
        .ok();
}
