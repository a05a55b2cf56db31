//! A skirmish's level, seen from above.

mod canvas;
mod grid;
mod quake;

use nextthink::WorldState;

pub use canvas::{Canvas, Colour};

/// A picture of a level, without its soldiers.
pub struct FloorPlan {
    /// The picture.
    pub canvas: Canvas,
    /// In the level's units.
    pub soldier_width: f32,
}

impl FloorPlan {
    /// `None` if the world has no level.
    pub fn of(world: &WorldState) -> Option<Self> {
        Some(match (world.resource(), world.resource()) {
            (Some(level), Some(ground)) => {
                Self { canvas: quake::draw(level, ground), soldier_width: quake::SOLDIER_WIDTH }
            }
            _ => Self { canvas: grid::draw(world.resource()?), soldier_width: grid::SOLDIER_WIDTH },
        })
    }
}
