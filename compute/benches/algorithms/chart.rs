//! The chart of each job's rate, beside the peers.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::Result;

/// They stay apart for colour-blind readers.
const COLOURS: [RGBColor; 3] = [
    RGBColor(0, 90, 160),
    RGBColor(110, 110, 110),
    RGBColor(230, 159, 0),
];

/// A job's name, and the rate of each library that has it.
pub type Row<'a> = (&'a str, Vec<Option<f64>>);

/// The jobs' rates lie far apart, so each has a panel with its own scale.
pub fn draw(path: &str, title: &str, libraries: &[String], rows: &[Row<'_>]) -> Result {
    let root = SVGBackend::new(path, (960, 420)).into_drawing_area();
    root.fill(&WHITE)?;
    let panels = root
        .titled(title, ("sans-serif", 22))?
        .split_evenly((rows.len().div_ceil(2), 2));
    let text = |side| TextStyle::from(("sans-serif", 16)).pos(Pos::new(side, VPos::Center));
    for (panel, (job, rates)) in panels.iter().zip(rows) {
        let fastest = rates.iter().flatten().copied().fold(0.0, f64::max);
        panel.draw_text(job, &("sans-serif", 19).into(), (130, 18))?;
        let bars = rates.iter().zip(libraries).zip(COLOURS.iter().cycle());
        for (((rate, library), colour), y) in bars.zip((54..).step_by(24)) {
            if let Some(rate) = rate {
                let end = 130 + (280.0 * rate / fastest) as i32;
                panel.draw_text(library, &text(HPos::Right), (122, y))?;
                panel.draw(&Rectangle::new(
                    [(130, y - 9), (end, y + 9)],
                    colour.filled(),
                ))?;
                panel.draw_text(&format!("{rate:.1}"), &text(HPos::Left), (end + 8, y))?;
            }
        }
    }
    Ok(root.present()?)
}
