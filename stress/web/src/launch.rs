//! Builds a skirmish from a map or a save.

use nextthink::jobs::Inline;
use nextthink::prelude::*;
use nextthink::save::LoadError;
use nextthink::space::{QuakeLevel, TileGrid};
use nextthink::{BuildError, Builder};
use nextthink_workloads::skirmish::{self, made_up_map, quake};
use wasm_bindgen::JsError;

use crate::playback::TICKS_KEPT;
use crate::shots;

/// Surveying a much larger grid would use up a wasm module's memory, which aborts.
const MOST_TILES: usize = 2048 * 2048;
/// So would the snapshots of much larger armies.
const MOST_SOLDIERS: usize = 20_000;

pub fn on_made_up_map(soldiers: u32, seed: u64) -> Result<Simulation, JsError> {
    let workload = skirmish::set_up(soldiers, seed, made_up_map(soldiers, seed));
    Ok(for_page(workload.populated()).build()?)
}

pub fn on_map(name: &str, file: &[u8], soldiers: u32, seed: u64) -> Result<Simulation, JsError> {
    let workload = if name.to_lowercase().ends_with(".bsp") {
        quake::set_up(soldiers, seed, QuakeLevel::from_bytes(file)?)?
    } else {
        let grid = TileGrid::from_moving_ai(file)?;
        refuse_over(MOST_TILES, grid.size().element_product() as usize, "tiles")?;
        skirmish::set_up(soldiers, seed, grid)
    };
    Ok(for_page(workload.populated()).build()?)
}

pub fn from_save(file: &[u8]) -> Result<Simulation, JsError> {
    let sim = match for_page(skirmish::rules()).load(file) {
        Err(BuildError::Load(LoadError::Unknown { .. })) => for_page(quake::rules()).load(file),
        outcome => outcome,
    }?;
    refuse_over(MOST_SOLDIERS, sim.snapshot().len(), "soldiers")?;
    Ok(sim)
}

fn refuse_over(most: usize, found: usize, what: &str) -> Result<(), JsError> {
    if found > most {
        return Err(JsError::new(&format!("it has {found} {what}, and this page takes {most}")));
    }
    Ok(())
}

fn for_page(builder: Builder) -> Builder {
    // Drawing blends a snapshot's tick with the one before.
    builder.executor(Inline).history(2).rollback(TICKS_KEPT).on_message(shots::witness)
}
