//! The host edits that a transfer makes to each side.

use hashbrown::HashSet;
use nextthink_core::engine::TypeKey;
use nextthink_core::save::engine::Catalogue;
use nextthink_core::{Disabled, Entity, World};

use super::cargo::{Cargo, unpack};
use super::error::TransferError;
use super::terms::{Arrived, Refused, Transfer, WorldId};
use crate::input::Input;
use crate::message::Message;
use crate::simulation::Simulation;
use crate::transit::InTransit;

/// Spawns the entities in `bytes` and returns their root, or else spawns none.
pub fn admit(
    sim: &mut Simulation,
    catalogue: &Catalogue,
    from: WorldId,
    bytes: &[u8],
) -> Result<Entity, TransferError> {
    let Cargo { group, handles, mail } = unpack(sim, catalogue, bytes)?;
    let (_, root) = handles[0];
    group.spawn(sim.world_mut(), &handles)?;
    notify(sim, root, Arrived { from });
    sim.forwarded.extend(mail.into_iter().map(Input));
    Ok(root)
}

pub fn withdraw_requests(world: &mut World, members: &[Entity]) {
    members.iter().for_each(|&member| _ = world.remove::<Transfer>(member));
}

pub fn refuse(sim: &mut Simulation, root: Entity, to: WorldId) {
    notify(sim, root, Refused { to });
}

/// Keeps `members` as they were packed, until their destination answers.
pub fn freeze(world: &mut World, members: &[Entity]) {
    for &member in members {
        let was_disabled = world.get::<Disabled>(member).is_some();
        _ = world.insert(member, (Disabled, InTransit { was_disabled }));
    }
}

pub fn thaw(world: &mut World, members: &[Entity]) {
    for &member in members {
        if world.remove::<InTransit>(member).is_some_and(|it| !it.was_disabled) {
            world.remove::<Disabled>(member);
        }
    }
}

/// Takes out frozen `members`. Children that they have gained since were not packed, and stay.
pub fn release(world: &mut World, members: &[Entity]) {
    let packed: HashSet<Entity> = members.iter().copied().collect();
    let children = members.iter().flat_map(|&member| world.children(member));
    let latecomers: Vec<_> = children.filter(|child| !packed.contains(child)).collect();
    latecomers.into_iter().for_each(|child| _ = world.detach(child));
    members.iter().for_each(|&member| _ = world.emigrate(member));
}

/// A notice that nothing handles is no dead letter.
fn notify<M: Message>(sim: &mut Simulation, target: Entity, notice: M) {
    if sim.ticker.program.message_kinds.contains_key(&TypeKey::of::<M>()) {
        sim.forwarded.push(Input::new(target, notice));
    }
}
