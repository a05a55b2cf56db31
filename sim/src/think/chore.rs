//! What a think asks the tick to do after the commit, beyond the core's commands.

use std::sync::Arc;

use nextthink_core::Entity;

use crate::StateHash;
use crate::errand::Errand;

#[derive(StateHash)]
pub enum Chore {
    /// Attach an entity or, without a parent, detach it.
    Relink { child: Entity, parent: Option<Entity> },
    /// Wake an entity's routines when another ends.
    Watch { target: Entity, watcher: Entity },
    /// Keep an errand with an entity until it is due, and start on it.
    Assign { asker: Entity, errand: Arc<Errand> },
    /// Start on an errand that a routine keeps.
    Launch(Arc<Errand>),
}
