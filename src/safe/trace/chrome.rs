//! The Trace Event Format, in which a queue is a process, and each of its rows a thread.

use std::io::{self, BufWriter, Write};
use std::ops::Range;

use serde_json::{Value, json};

use super::{Trace, TracedCommand, Track};

/// The version of what the file holds beyond the format's own fields.
const VERSION: u32 = 1;

impl Trace {
    /// Writes the trace as JSON, in Chrome's Trace Event Format.
    ///
    /// Each queue is a group of rows, which has more than one row only where commands overlap. A
    /// launch is labelled with its kernel's name, and a command that failed is shown as a mark with
    /// the error.
    pub fn write(&self, to: impl Write) -> io::Result<()> {
        let mut to = BufWriter::new(to);
        let about = json!({ "dyncl_trace_version": VERSION, "dropped": self.dropped() });
        write!(to, r#"{{"otherData":{about},"traceEvents":["#)?;
        let tracks = self.tracks.iter().zip(1..);
        let mut separator = "";
        for event in tracks.flat_map(|(track, number)| track.events(number)) {
            write!(to, "{separator}\n{event}")?;
            separator = ",";
        }
        writeln!(to, "\n]}}")?;
        to.flush()
    }
}

impl Track {
    fn events(&self, number: usize) -> impl Iterator<Item = Value> {
        let mut title = format!("queue {number} on {}", self.device);
        if self.dropped > 0 {
            title += &format!(" ({} commands dropped)", self.dropped);
        }
        let heading =
            json!({ "ph": "M", "name": "process_name", "pid": number, "args": { "name": title } });

        let mut spans = Vec::from_iter(&self.spans);
        spans.sort_by_key(|span| {
            span.times
                .as_ref()
                .map_or(span.called, |times| times.ran.start)
        });
        let mut rows = Rows::default();
        let events = spans
            .into_iter()
            .map(move |span| span.event(number, &mut rows));
        [heading].into_iter().chain(events)
    }
}

impl TracedCommand {
    fn event(&self, queue: usize, rows: &mut Rows) -> Value {
        match &self.times {
            Ok(times) => json!({
                "ph": "X",
                "name": self.name,
                "pid": queue,
                "tid": rows.place(&times.ran),
                "ts": microseconds(times.ran.start),
                "dur": microseconds(times.ran.end - times.ran.start),
                "args": { "waited_us": microseconds(times.ran.start - times.queued) },
            }),
            Err(error) => json!({
                "ph": "i",
                "s": "p",
                "name": self.name,
                "pid": queue,
                "ts": microseconds(self.called),
                "args": { "error": error.to_string() },
            }),
        }
    }
}

/// When each row's last command ends. Viewers discard commands that overlap within one row.
#[derive(Default)]
struct Rows(Vec<i128>);

impl Rows {
    /// The number, from 1, of the first row that is free. Commands come in the order of their starts.
    fn place(&mut self, ran: &Range<i128>) -> usize {
        let free = self.0.iter().position(|&end| end <= ran.start);
        let row = free.unwrap_or(self.0.len());
        self.0.resize(self.0.len().max(row + 1), 0);
        self.0[row] = ran.end;
        row + 1
    }
}

fn microseconds(nanoseconds: i128) -> f64 {
    nanoseconds as f64 / 1e3
}

#[cfg(test)]
mod tests {
    use super::Rows;

    #[test]
    fn overlapping_commands_get_rows_of_their_own() {
        let mut rows = Rows::default();
        let placed = [0..10, 5..20, 6..7, 10..12, 11..13, 30..31].map(|ran| rows.place(&ran));
        assert_eq!(placed, [1, 2, 3, 1, 3, 1]);
    }
}
