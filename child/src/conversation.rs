//! A child that is spoken to in lines.

use std::io::{self, BufRead, BufReader, PipeWriter, Read, Write};
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Instant;

use crate::Child;

/// A longer line arrives in pieces of so many bytes.
const LINE_LIMIT: u64 = 1 << 26;
/// A child that is so many lines ahead of its parent has to wait.
const BACKLOG: usize = 64;

/// A [`Child`] with its standard input, and with its two outputs merged into one.
#[derive(Debug)]
pub struct Conversation {
    child: Child,
    input: PipeWriter,
    lines: Receiver<String>,
}

/// What a child did next.
#[derive(Debug, PartialEq, Eq)]
pub enum Heard {
    /// It printed this line. White space at the end is removed.
    Line(String),
    /// It ended, and all that it printed has been heard.
    End(ExitStatus),
    /// The deadline came first.
    Nothing,
}

impl Conversation {
    /// Starts the child.
    pub fn start(mut command: Command) -> io::Result<Self> {
        let ((stdin, input), (output, stdout)) = (io::pipe()?, io::pipe()?);
        command
            .stdin(stdin)
            .stderr(stdout.try_clone()?)
            .stdout(stdout);
        let child = Child::spawn(&mut command)?;
        let (sender, lines) = mpsc::sync_channel(BACKLOG);
        thread::Builder::new().spawn(move || {
            let (mut output, mut line) = (BufReader::new(output), Vec::new());
            while let Ok(1..) = (&mut output).take(LINE_LIMIT).read_until(b'\n', &mut line)
                && sender
                    .send(String::from_utf8_lossy(&line).trim_end().into())
                    .is_ok()
            {
                line.clear();
            }
        })?;
        Ok(Self {
            child,
            input,
            lines,
        })
    }

    /// Sends a line. If the child has died, [`listen`](Self::listen) says so after its last words.
    pub fn say(&mut self, line: &str) {
        let _ = writeln!(self.input, "{line}");
    }

    /// Waits for what the child does next. One that prints without end still runs out of time.
    pub fn listen(&mut self, deadline: Instant) -> Heard {
        let Some(left) = deadline.checked_duration_since(Instant::now()) else {
            return Heard::Nothing;
        };
        match self.lines.recv_timeout(left) {
            Ok(line) => Heard::Line(line),
            Err(RecvTimeoutError::Timeout) => Heard::Nothing,
            Err(RecvTimeoutError::Disconnected) => {
                let status = self.child.wait_until(deadline);
                status.map_or(Heard::Nothing, Heard::End)
            }
        }
    }
}
