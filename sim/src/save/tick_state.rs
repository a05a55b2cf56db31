//! Saves, loads and compares what the tick keeps beside the world.

use hashbrown::HashMap;
use nextthink_core::codec::{Cursor, Put};
use nextthink_core::save::engine::{Extra, Loader, Saver};
use nextthink_core::save::{Difference, LoadError, SaveError};
use nextthink_core::{Disabled, WorldState};

use super::{forecast, mail};
use crate::snapshot::TickState;
use crate::think::NextThink;
use crate::think::name::ThinkId;
use crate::tick::program::Program;

impl Extra for TickState {
    fn save_heading(&self, saver: &mut Saver) {
        saver.bytes.put_run(|out| out.extend(self.manifest.to_bytes()));
    }

    fn save(&self, saver: &mut Saver) -> Result<(), SaveError> {
        saver.bytes.put(self.seed);
        saver.bytes.put(self.is_set_up);
        saver.bytes.put_count(self.think_names.len());
        self.think_names.iter().for_each(|name| saver.bytes.put_text(name));
        forecast::save(&self.forecast, &mut saver.bytes);
        mail::save(self.mail.iter(), saver)
    }

    fn diff(&self, other: &Self) -> Option<Difference> {
        mail::diff([&self.mail, &other.mail])
            .or_else(|| Difference::between("the seed", [self.seed, other.seed]))
            .or_else(|| Difference::between("being the set-up", [self.is_set_up, other.is_set_up]))
            .or_else(|| forecast::diff([&self.forecast, &other.forecast]))
    }
}

/// All but the index.
pub fn load(
    loader: &mut Loader<'_>,
    world: &WorldState,
    program: &Program,
) -> Result<TickState, LoadError> {
    let (seed, is_set_up) = (loader.cursor.get()?, loader.cursor.get()?);
    let schedules = world.query::<(&NextThink, Option<&Disabled>)>().map(|(next, _)| next);
    check_schedules(&mut loader.cursor, schedules, program)?;
    Ok(TickState {
        seed,
        manifest: program.manifest.clone(),
        is_set_up,
        think_names: program.loading.think_names.clone(),
        forecast: forecast::load(&mut loader.cursor, world)?,
        mail: mail::load(loader, &program.loading.messages)?.into(),
        ..TickState::default()
    })
}

/// Fails if an entity waits for a think that the saving program had and this one lacks.
pub fn check_schedules<'a>(
    cursor: &mut Cursor<'_>,
    schedules: impl Iterator<Item = &'a NextThink>,
    program: &Program,
) -> Result<(), LoadError> {
    let mut lost = HashMap::new();
    for _ in 0..cursor.count()? {
        let name = cursor.text()?;
        if !program.schedulable.by_id.contains_key(&ThinkId::of(name)) {
            lost.insert(ThinkId::of(name), name);
        }
    }
    let mut scheduled = schedules.filter(|next| next.due().is_some());
    scheduled.find_map(|next| lost.get(&next.think())).map_or(Ok(()), |&name| {
        let remedy =
            "register it with `Builder::think_when_due`, and `named` if its name has changed";
        Err(LoadError::Unknown { kind: "scheduled think", name: name.into(), remedy })
    })
}
