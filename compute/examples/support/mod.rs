//! What the examples share.
#![allow(dead_code)]

use std::error::Error;
use std::fs::File;

use dyncl_compute::Place;

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Writes a picture with three bytes in each pixel.
pub fn write_png(path: &str, [rows, columns]: [usize; 2], bytes: &[u8]) -> Result<()> {
    let mut png = png::Encoder::new(File::create(path)?, columns as u32, rows as u32);
    png.set_color(png::ColorType::Rgb);
    let mut writer = png.write_header()?;
    writer.write_image_data(bytes)?;
    writer.finish()?;
    println!("wrote {path:?}");
    Ok(())
}

pub fn report(name: &str, place: &Place) {
    match place.reason() {
        None => println!("{name}: ok on {place}"),
        Some(reason) => println!("{name}: ok on the CPU ({reason})"),
    }
}
