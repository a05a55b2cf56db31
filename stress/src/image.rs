//! Draws a skirmish from above.

use std::fs::{self, OpenOptions};
use std::io;
use std::path::Path;

use nextthink::prelude::*;

use crate::error::Error;
use crate::scenario::{Kind, Scenario};
use crate::workloads::skirmish::plan::{Canvas, Colour, FloorPlan};

/// Red and blue, by layer.
const TEAMS: [Colour; 2] = [Colour::new(226.0, 44.0, 38.0), Colour::new(24.0, 96.0, 240.0)];
const OUTLINE: Colour = Colour::splat(255.0);

/// A path that could be written before the run.
pub struct ImageFile<'a>(&'a Path);

impl<'a> ImageFile<'a> {
    pub fn check(path: &'a Path, scenario: &Scenario) -> Result<Self, Error> {
        if scenario.workload != Kind::Skirmish {
            return Err(Error::UnusedImage(scenario.workload));
        }
        let file = Self(path);
        file.try_opening().map_err(|cause| file.unwritable(cause))?;
        Ok(file)
    }

    pub fn draw(self, snapshot: &Snapshot) -> Result<(), Error> {
        let FloorPlan { mut canvas, soldier_width } = FloorPlan::of(snapshot)
            .ok_or_else(|| Error::in_file(self.0, "the save has no level to draw"))?;
        draw_soldiers(&mut canvas, snapshot, soldier_width);
        let written = to_png(&canvas).and_then(|bytes| fs::write(self.0, bytes));
        written.map_err(|cause| self.unwritable(cause))
    }

    /// Leaves the path as it was, in case the run fails.
    fn try_opening(&self) -> io::Result<()> {
        let is_new = fs::symlink_metadata(self.0).is_err();
        OpenOptions::new().append(true).create(true).open(self.0)?;
        if is_new { fs::remove_file(self.0) } else { Ok(()) }
    }

    fn unwritable(&self, cause: io::Error) -> Error {
        Error::in_file(self.0, format!("cannot write the image: {cause}"))
    }
}

/// Dots are true to size, but larger where a few would be hard to find, and smaller in a crowd.
fn draw_soldiers(canvas: &mut Canvas, snapshot: &Snapshot, width: f32) {
    let room = (canvas.pixel_count() as f32 / snapshot.len() as f32).sqrt();
    let radius = (width / 2.0 * canvas.scale()).max(4.0).min(room / 6.0).max(0.6);
    for (Position(at), Layer(team)) in snapshot.query::<(&Position, &Layer)>() {
        if radius >= 3.0 {
            canvas.dot(at.truncate(), radius + 1.0, OUTLINE);
        }
        canvas.dot(at.truncate(), radius, TEAMS[usize::from(team & 1)]);
    }
}

fn to_png(canvas: &Canvas) -> io::Result<Vec<u8>> {
    let (size, mut file) = (canvas.size().as_uvec2(), Vec::new());
    let mut encoder = png::Encoder::new(&mut file, size.x, size.y);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&canvas.to_rgb())?;
    writer.finish()?;
    Ok(file)
}
