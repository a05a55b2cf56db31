//! Draws a skirmish from above.

use std::io;

use nextthink::prelude::*;

use crate::error::Error;
use crate::files::{Files, Output};
use crate::scenario::{Kind, Scenario};
use crate::workloads::skirmish::plan::{Canvas, Colour, FloorPlan};

/// Red and blue, by layer.
const TEAMS: [Colour; 2] = [Colour::new(226.0, 44.0, 38.0), Colour::new(24.0, 96.0, 240.0)];
const OUTLINE: Colour = Colour::splat(255.0);

pub struct ImageFile<'a>(Output<'a>);

impl<'a> ImageFile<'a> {
    pub fn check(files: &'a Files, scenario: &Scenario) -> Result<Option<Self>, Error> {
        if files.image.is_some() && scenario.workload != Kind::Skirmish {
            return Err(Error::UnusedImage(scenario.workload));
        }
        Ok(Output::check(&files.image, "image")?.map(Self))
    }

    pub fn draw(self, snapshot: &Snapshot) -> Result<(), Error> {
        let FloorPlan { mut canvas, soldier_width } = FloorPlan::of(snapshot)
            .ok_or_else(|| Error::in_file(self.0.path, "the save has no level to draw"))?;
        draw_soldiers(&mut canvas, snapshot, soldier_width);
        self.0.write_all(&to_png(&canvas).map_err(|cause| self.0.unwritable(cause))?)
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
