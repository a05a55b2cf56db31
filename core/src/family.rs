//! Parents and children. The links are a component, so they are state like any other.

use smallvec::SmallVec;

use crate::Component;
use crate::entity::Entity;
use crate::state::WorldState;
use crate::world::{Gone, World};

/// An entity's place in its tree. Siblings form a list, so that joining or leaving a parent costs
/// the same however many children that has.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[nextthink(name = "nextthink::Family")]
pub struct Family {
    parent: Option<Entity>,
    first_child: Option<Entity>,
    last_child: Option<Entity>,
    older: Option<Entity>,
    younger: Option<Entity>,
}

/// Why an entity could not be given a parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AttachError {
    /// One of the two has been despawned.
    #[error(transparent)]
    Gone(#[from] Gone),
    /// The child would be its own ancestor.
    #[error("entity {child} cannot be a child of {parent}, which is itself or its descendant")]
    Cycle {
        /// The entity that was to be attached.
        child: Entity,
        /// The parent that was asked for.
        parent: Entity,
    },
}

// The walks stop after as many steps as there are entities, in case a save has links that loop.
impl WorldState {
    /// The entity that `child` is attached to.
    pub fn parent(&self, child: Entity) -> Option<Entity> {
        self.family(child).parent
    }

    /// The entities attached to `parent`, in the order in which they were.
    pub fn children(&self, parent: Entity) -> impl Iterator<Item = Entity> {
        let first = self.family(parent).first_child;
        std::iter::successors(first, |&child| self.family(child).younger).take(self.len)
    }

    /// The children of `root`, each followed by its own descendants.
    pub fn descendants(&self, root: Entity) -> impl Iterator<Item = Entity> {
        let mut pending: SmallVec<[_; 8]> = self.family(root).first_child.into_iter().collect();
        let next = move || {
            let entity = pending.pop()?;
            let Family { first_child, younger, .. } = self.family(entity);
            pending.extend(younger.into_iter().chain(first_child));
            Some(entity)
        };
        std::iter::from_fn(next).take(self.len)
    }

    /// Climbing takes fewer steps than `root` has descendants, if it ends there. So walking both
    /// ways at once costs the lesser, and a chain is built in linear time from either end.
    fn is_in_tree(&self, entity: Entity, root: Entity) -> bool {
        let ancestors = std::iter::successors(self.parent(entity), |&it| self.parent(it));
        entity == root || ancestors.zip(self.descendants(root)).any(|(it, _)| it == root)
    }

    fn family(&self, entity: Entity) -> Family {
        self.get(entity).copied().unwrap_or_default()
    }
}

impl World {
    /// Makes `child` the youngest child of `parent`, with which it will be despawned. It leaves any
    /// parent that it had.
    pub fn attach(&mut self, child: Entity, parent: Entity) -> Result<(), AttachError> {
        if let Some(gone) = [child, parent].into_iter().find(|&it| !self.contains(it)) {
            return Err(Gone(gone).into());
        }
        if self.is_in_tree(parent, child) {
            return Err(AttachError::Cycle { child, parent });
        }
        self.detach(child);
        let older = self.family(parent).last_child;
        self.relink(Some(older.unwrap_or(parent)), |it| match older {
            Some(_) => it.younger = Some(child),
            None => it.first_child = Some(child),
        });
        self.relink(Some(parent), |it| it.last_child = Some(child));
        self.relink(Some(child), |it| (it.parent, it.older) = (Some(parent), older));
        Ok(())
    }

    /// Frees `child` from its parent, and returns that.
    pub fn detach(&mut self, child: Entity) -> Option<Entity> {
        let Family { parent, older, younger, .. } = self.family(child);
        parent?;
        match older {
            Some(_) => self.relink(older, |it| it.younger = younger),
            None => self.relink(parent, |it| it.first_child = younger),
        }
        match younger {
            Some(_) => self.relink(younger, |it| it.older = older),
            None => self.relink(parent, |it| it.last_child = older),
        }
        self.relink(Some(child), |it| (it.parent, it.older, it.younger) = (None, None, None));
        parent
    }

    /// Despawns an entity and its descendants that live on in another world.
    #[doc(hidden)]
    pub fn emigrate(&mut self, root: Entity) -> bool {
        let first = self.record_mut().despawned.len();
        let was_here = self.despawn(root);
        let record = self.record_mut();
        record.emigrated.extend_from_slice(&record.despawned[first..]);
        was_here
    }

    #[cold]
    pub(crate) fn despawn_tree(&mut self, root: Entity) {
        self.detach(root);
        let members: Vec<_> = [root].into_iter().chain(self.descendants(root)).collect();
        for member in members {
            if let Some(place) = self.place(member) {
                self.despawn_alone(member, place);
            }
        }
    }

    fn relink(&mut self, entity: Option<Entity>, edit: impl FnOnce(&mut Family)) {
        let Some(entity) = entity else { return };
        if let Some(family) = self.get_mut(entity) {
            return edit(family);
        }
        let mut family = Family::default();
        edit(&mut family);
        _ = self.insert(entity, family);
    }
}
