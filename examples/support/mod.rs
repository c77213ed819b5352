//! What the examples share: a size from the command line, a line of progress, and pictures.
#![allow(dead_code, reason = "each example uses a part")]

use std::error::Error;
use std::fs::File;
use std::io::{BufWriter, IsTerminal};

pub(crate) type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// The first argument, if there is one. It must be a multiple of `step`, and at least `least`.
pub(crate) fn size(usual: usize, least: usize, step: usize) -> Result<usize> {
    let Some(text) = std::env::args().nth(1) else { return Ok(usual) };
    let size = text.parse().ok().filter(|&size: &usize| size >= least && size.is_multiple_of(step));
    Ok(size.ok_or(format!("the size must be a multiple of {step} from {least} up, not {text}"))?)
}

/// Shows on a terminal that `done` of `all` steps are done.
pub(crate) fn progress(done: usize, all: usize) {
    if std::io::stderr().is_terminal() && done * 100 / all != (done - 1) * 100 / all {
        if done < all { eprint!("{:3}%\r", done * 100 / all) } else { eprint!("    \r") }
    }
}

/// Writes rows of levels from 0 to 1 as a PNG file, from black through red and yellow to white.
pub(crate) fn save_picture(path: &str, width: usize, levels: impl Iterator<Item = f32>) -> Result {
    let colour = |level: f32| [0.0, 1.0, 2.0].map(|start| ((3.0 * level - start) * 255.0) as u8);
    let pixels: Vec<u8> = levels.flat_map(colour).collect();
    let (file, height) = (BufWriter::new(File::create(path)?), pixels.len() / 3 / width);
    let mut encoder = png::Encoder::new(file, width.try_into()?, height.try_into()?);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    println!("wrote {path}");
    Ok(())
}

/// Fails unless a result is near the known answer.
pub(crate) fn verify(what: &str, found: f64, expected: f64, tolerance: f64) -> Result {
    let line = format!("{what}: {found:.6}, expected {expected:.6}");
    if (found - expected).abs() <= tolerance {
        println!("{line}");
        Ok(())
    } else {
        Err(format!("{line}, give or take {tolerance}").into())
    }
}
