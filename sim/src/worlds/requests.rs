//! Finds the entities that are to leave a world, and the messages that wait for them.

use hashbrown::{HashMap, HashSet};
use nextthink_core::{Disabled, Entity, WorldState};

use super::terms::{Transfer, WorldId};
use crate::message::Parcel;
use crate::simulation::Simulation;
use crate::transit::InTransit;

pub struct Request {
    pub to: WorldId,
    /// The entity that asked, and then its descendants.
    pub members: Vec<Entity>,
}

/// No two have a member in common. One waits for as long as a member is in transit.
pub fn requests(world: &WorldState) -> Vec<Request> {
    let asking = world.query::<(Entity, &Transfer, Option<&Disabled>)>();
    let mut roots: Vec<_> = asking.map(|(entity, transfer, _)| (entity, transfer.to)).collect();
    let overruled = overruled(world, roots.iter().map(|&(root, _)| root));
    roots.retain(|(root, _)| !overruled.contains(root));
    let request = |(root, to)| {
        let members: Vec<_> = [root].into_iter().chain(world.descendants(root)).collect();
        let is_free = |&it| world.contains(it) && world.get::<InTransit>(it).is_none();
        members.iter().all(is_free).then_some(Request { to, members })
    };
    roots.into_iter().filter_map(request).collect()
}

/// The descendants of `roots`, each visited once however many of them are above it.
fn overruled(world: &WorldState, roots: impl Iterator<Item = Entity>) -> HashSet<Entity> {
    let (mut below, mut pending) = (HashSet::new(), Vec::from_iter(roots));
    while let Some(parent) = pending.pop() {
        let children = world.children(parent).filter(|&child| below.insert(child));
        pending.extend(children.filter(|&child| world.get::<Transfer>(child).is_none()));
    }
    below
}

/// For each request, the messages and inputs that the next tick would give its members, in order.
pub fn mail_for<'a>(sim: &'a Simulation, requests: &[Request]) -> Vec<Vec<&'a Parcel>> {
    let mut mail = vec![Vec::new(); requests.len()];
    let mut waiting = sim.waiting_mail().peekable();
    if waiting.peek().is_some() {
        let owners = requests.iter().enumerate();
        let owners = owners.flat_map(|(index, it)| it.members.iter().map(move |&it| (it, index)));
        let owners: HashMap<Entity, usize> = owners.collect();
        let handled = &sim.ticker.program.message_kinds;
        for parcel in waiting {
            if let Some(&index) = owners.get(&parcel.target)
                && handled.contains_key(&parcel.message.key())
            {
                mail[index].push(parcel);
            }
        }
    }
    mail
}
