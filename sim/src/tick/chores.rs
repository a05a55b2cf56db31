//! After a commit: does what thinks asked for beyond the core's commands.

use std::sync::Arc;

use nextthink_core::{AttachError, Entity, Gone, World};

use crate::errand::Errand;
use crate::routine::{Routines, watchers};
use crate::think::chore::Chore;

/// What chores leave for later.
pub struct Leftovers<'a> {
    pub orphans: &'a mut Vec<Entity>,
    pub errands: &'a mut Vec<Arc<Errand>>,
}

/// Returns false if the chore could not be done.
pub fn carry_out(chore: Chore, world: &mut World, left: &mut Leftovers<'_>) -> bool {
    match chore {
        Chore::Relink { child, parent: None } => {
            world.detach(child);
            return world.contains(child);
        }
        Chore::Relink { child, parent: Some(parent) } => match world.attach(child, parent) {
            Ok(()) => {}
            Err(AttachError::Gone(Gone(gone))) if gone != child => left.orphans.push(child),
            Err(_) => return false,
        },
        Chore::Watch { target, watcher } => watchers::watch(world, target, watcher),
        Chore::Assign { asker, errand } => {
            if world.get::<Routines>(asker).is_none() {
                _ = world.insert(asker, Routines::default());
            }
            let Some(routines) = world.get_mut::<Routines>(asker) else { return false };
            routines.assign(errand.clone());
            left.errands.push(errand);
        }
        Chore::Launch(errand) => left.errands.push(errand),
    }
    true
}
