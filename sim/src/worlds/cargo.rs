//! Turns entities and their messages into bytes, and those into entities of another world.
//!
//! ```text
//! cargo = run(list(parcel)) tick:u64 origin:3*f64 list(think:text) group
//! ```

use std::any::TypeId;
use std::collections::BTreeSet;

use glam::DVec3;
use nextthink_core::codec::{Cursor, Put};
use nextthink_core::save::engine::{Catalogue, Group, Loader, Saver, guarded};
use nextthink_core::save::{LoadError, SaveError};
use nextthink_core::{Entity, Remapper, Tick, WorldState};

use super::error::TransferError;
use super::terms::{Origin, Transfer};
use crate::message::Parcel;
use crate::save::{check_schedules, mail};
use crate::simulation::Simulation;
use crate::think::NextThink;

/// Entities that are ready to be spawned in the world that they were unpacked for.
pub struct Cargo {
    pub group: Group,
    /// The old and new handle of each, the root first.
    pub handles: Vec<(Entity, Entity)>,
    pub mail: Vec<Parcel>,
}

pub fn pack(sim: &Simulation, members: &[Entity], mail: &[&Parcel]) -> Result<Vec<u8>, SaveError> {
    // Apart, so that they can be read alone after a refusal.
    let mut letters = Saver::default();
    mail::save(mail.iter().copied(), &mut letters)?;

    let (mut saver, world, program) = (Saver::default(), sim.world(), &sim.ticker.program);
    saver.bytes.put_run(|out| out.append(&mut letters.bytes));
    saver.bytes.put(sim.snapshot().tick());
    saver.bytes.put(origin(world));
    let scheduled = members.iter().filter_map(|&it| world.get::<NextThink>(it));
    let thinks = scheduled.filter_map(|next| program.schedulable.by_id.get(&next.think()));
    let thinks: BTreeSet<&str> = thinks.map(|&index| sim.ticker.name_of(index)).collect();
    saver.bytes.put_count(thinks.len());
    thinks.into_iter().for_each(|name| saver.bytes.put_text(name));
    Group::save(world, members, &[TypeId::of::<Transfer>()], &mut saver)?;
    Ok(saver.bytes)
}

/// The components that `sim` can take in.
pub fn catalogue(sim: &Simulation) -> Catalogue {
    let mut catalogue = sim.ticker.program.loading.catalogue.clone();
    catalogue.add_types_of(sim.world());
    catalogue
}

/// Does all that can fail in taking `bytes` into `sim`.
pub fn unpack(
    sim: &Simulation,
    catalogue: &Catalogue,
    bytes: &[u8],
) -> Result<Cargo, TransferError> {
    let (world, limit) = (sim.world(), sim.ticker.limits.entities);
    let (mut group, then, offset) = read_group(sim, catalogue, bytes)?;
    let handles = group.handles_in(world);
    let entities = (world.len() + handles.len()) as u64;
    if entities > limit {
        return Err(TransferError::Full { entities, limit });
    }
    let mut remapper = Remapper::new(handles.clone(), [then, sim.snapshot().tick()], offset);
    group.remap(&mut remapper)?;
    let mut mail = read_mail(sim, bytes)?;
    mail.iter_mut().try_for_each(|parcel| readdress(parcel, &mut remapper))?;
    Ok(Cargo { group, handles, mail })
}

/// The messages in `bytes`, addressed as they were in the source.
pub fn read_mail(sim: &Simulation, bytes: &[u8]) -> Result<Vec<Parcel>, LoadError> {
    let loading = &sim.ticker.program.loading;
    let mut loader = Loader::new(Cursor(bytes).run()?, &loading.catalogue);
    let mail = mail::load(&mut loader, &loading.messages)?;
    loader.cursor.finish()?;
    Ok(mail)
}

/// Also the tick at which it was packed, and the offset of its positions.
fn read_group(
    sim: &Simulation,
    catalogue: &Catalogue,
    bytes: &[u8],
) -> Result<(Group, Tick, DVec3), LoadError> {
    let (program, size) = (&sim.ticker.program, bytes.len() as u64);
    if size > program.loading.largest_save {
        return Err(LoadError::TooLarge { size, limit: program.loading.largest_save });
    }
    let mut loader = Loader::new(bytes, catalogue);
    loader.cursor.run()?;
    let (tick, source_origin): (Tick, DVec3) = (loader.cursor.get()?, loader.cursor.get()?);
    let mut thinks = Cursor(loader.cursor.0);
    for _ in 0..loader.cursor.count()? {
        loader.cursor.text()?;
    }
    let group = Group::load(&mut loader, sim.world())?;
    loader.cursor.finish()?;
    check_schedules(&mut thinks, group.values(), program)?;
    // Such an entity would fail every tick here.
    let is_known = |next: &NextThink| program.schedulable.by_id.contains_key(&next.think());
    if group.values().any(|next: &NextThink| next.due().is_some() && !is_known(next)) {
        return Err(LoadError::Corrupt("an entity waits for a think that neither world has"));
    }
    Ok((group, tick, source_origin - origin(sim.world())))
}

fn readdress(parcel: &mut Parcel, remapper: &mut Remapper) -> Result<(), LoadError> {
    remapper.visit(&mut (&mut parcel.target, &mut parcel.sender));
    let remap = || {
        parcel.message.rewrite(remapper);
        remapper.check().map_err(|error| error.to_string())
    };
    guarded(remap)
        .map_err(|reason| LoadError::Unreadable { name: parcel.message.name().into(), reason })
}

fn origin(world: &WorldState) -> DVec3 {
    world.resource::<Origin>().map_or(DVec3::ZERO, |origin| origin.0)
}
