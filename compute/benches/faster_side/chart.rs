//! The chart of a warm call's time against its size, on each side.

use plotters::prelude::*;

use crate::Result;

/// One work: for each logarithm of a size, the seconds on each side.
pub struct Panel<'a> {
    pub work: &'a str,
    pub rows: Vec<(u32, Vec<f64>)>,
}

/// `auto` is thin and dark, as it lies on another line. The colours stay apart for colour-blind readers.
fn style(side: &str) -> ShapeStyle {
    match side {
        "rayon" => RGBColor(230, 159, 0).stroke_width(6),
        "device" => RGBColor(86, 180, 233).stroke_width(6),
        _ => BLACK.stroke_width(2),
    }
}

pub fn draw(path: &str, title: &str, sides: &[&str], panels: &[Panel<'_>]) -> Result {
    let root = SVGBackend::new(path, (960, 400)).into_drawing_area();
    root.fill(&WHITE)?;
    let areas = root
        .titled(title, ("sans-serif", 22))?
        .split_evenly((1, panels.len()));
    for (place, (area, Panel { work, rows })) in areas.iter().zip(panels).enumerate() {
        let sizes = Vec::from_iter(rows.iter().map(|row| row.0));
        let range = *sizes.iter().min().unwrap_or(&0)..*sizes.iter().max().unwrap_or(&1);
        let mut chart = ChartBuilder::on(area)
            .caption(work, ("sans-serif", 19))
            .margin(14)
            .x_label_area_size(40)
            .y_label_area_size(50)
            .build_cartesian_2d(range.with_key_points(sizes), (5e-7..30.0).log_scale())?;
        chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .y_label_formatter(&|&seconds| match seconds {
                ..5e-4 => format!("{:.0} µs", seconds * 1e6),
                ..0.5 => format!("{:.0} ms", seconds * 1e3),
                _ => format!("{seconds:.0} s"),
            })
            .label_style(("sans-serif", 15))
            .x_desc("log₂ of the items")
            .draw()?;
        for (index, &side) in sides.iter().enumerate() {
            let (points, style) = (
                rows.iter().map(|(log2, times)| (*log2, times[index])),
                style(side),
            );
            chart
                .draw_series(LineSeries::new(points, style))?
                .label(side)
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        }
        if place == 0 {
            chart
                .configure_series_labels()
                .position(SeriesLabelPosition::UpperLeft)
                .label_font(("sans-serif", 15))
                .background_style(WHITE)
                .draw()?;
        }
    }
    Ok(root.present()?)
}
