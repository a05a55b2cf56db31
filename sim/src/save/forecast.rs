//! Saves, loads and compares the spawn forecast.

use nextthink_core::WorldState;
use nextthink_core::codec::{Cursor, Put};
use nextthink_core::engine::ChunkId;
use nextthink_core::save::{Difference, LoadError};

use crate::forecast::{Forecast, Quota, Round};

pub fn save(Forecast(quotas): &Forecast, out: &mut Vec<u8>) {
    out.put_count(quotas.len());
    for Quota { round, chunk, slots } in quotas.iter() {
        out.put([round.stage, round.number, chunk.index() as u32]);
        out.put(*slots);
    }
}

pub fn load(cursor: &mut Cursor<'_>, world: &WorldState) -> Result<Forecast, LoadError> {
    let impossible = || LoadError::Corrupt("the spawn forecast is impossible");
    let mut quotas = Vec::new();
    for _ in 0..cursor.count()? {
        let [stage, number, chunk] = cursor.get()?;
        let chunk = ChunkId::checked(chunk as usize).ok_or_else(impossible)?;
        quotas.push(Quota { round: Round { stage, number }, chunk, slots: cursor.get()? });
    }
    let ascends = quotas.is_sorted_by(|a, b| (a.round, a.chunk) < (b.round, b.chunk));
    let mut stages = quotas.chunk_by(|a, b| a.round.stage == b.round.stage);
    if !ascends || !stages.all(|stage| is_plausible(stage, world)) {
        return Err(impossible());
    }
    Ok(Forecast(quotas.into()))
}

/// Quotas decide how far the slot table grows, so a huge one would exhaust memory in the next tick.
/// A real one is a few slots more than 3/2 of a demand, and fades by an eighth each tick.
fn is_plausible(stage: &[Quota], world: &WorldState) -> bool {
    const FEW: u64 = 32;
    const MOST_PER_SLOT: u64 = 16;
    let excess = stage.iter().map(|it| it.slots.saturating_sub(FEW)).fold(0, u64::saturating_add);
    excess <= MOST_PER_SLOT * world.slot_count() as u64
}

pub fn diff(forecasts: [&Forecast; 2]) -> Option<Difference> {
    (0..forecasts[0].0.len().max(forecasts[1].0.len())).find_map(|index| {
        Difference::between("the spawn forecast", forecasts.map(|it| it.0.get(index)))
    })
}
