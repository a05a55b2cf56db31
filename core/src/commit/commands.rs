//! The structural changes that one job asks for.

use crate::bundle::{Bundle, Sink};
use crate::component::Component;
use crate::dynamic::{ComponentType, Value, Values};
use crate::entity::Entity;
use crate::hash::StateHasher;
use crate::shelf::{Shelf, clear_for_reuse};
use crate::state::WorldState;
use crate::storage::buffer::Buffer;
use crate::storage::descriptor::Descriptor;
use crate::storage::recycle::Recycle;
use crate::storage::row::{ChunkId, Place, Row, RowSet};
use crate::storage::workshop::ChunkMut;
use crate::type_map::TypeKey;

#[derive(Clone, Copy)]
pub(super) enum Action {
    Despawn,
    /// Which of `values`, and the row in it.
    Insert {
        buffer: u32,
        row: u32,
    },
    Remove(TypeKey),
}

/// The commands of one job, which works on the entities of one chunk: its home.
#[derive(Default)]
#[repr(C)]
pub struct Commands {
    /// As of `finish`. It comes first, so that passing over an idle job reads one cache line.
    pub(super) has_any: bool,
    pub(super) home: ChunkId,
    /// Calls of `despawn_row`, repeats included.
    pub(super) row_despawns: usize,
    /// Calls of `despawn`.
    pub(super) other_despawns: usize,
    /// Each with the row of the entity that asked. `finish` leaves only those for other chunks.
    pub(super) actions: Vec<(Entity, Action, Row)>,
    /// The actions for rows of the home chunk, which need no routing.
    pub(super) local_actions: Vec<(Row, Action)>,
    pub(super) values: Shelf<TypeKey, Buffer>,
    /// For each bundle type: the handles, then a column for each component in the bundle's order.
    pub(super) spawns: Shelf<TypeKey, Vec<Buffer>>,
    /// One past the highest slot spawned.
    pub(super) slot_count: usize,
    pub(super) teleported: Vec<Entity>,
    doomed: RowSet,
}

impl Commands {
    /// Forgets all commands, ready for a job on the chunk `home`.
    pub fn reset(&mut self, home: ChunkId) {
        (self.home, self.row_despawns, self.other_despawns, self.slot_count) = (home, 0, 0, 0);
        clear_for_reuse(&mut self.local_actions);
        self.has_any = false;
        self.doomed.clear();
        clear_for_reuse(&mut self.actions);
        clear_for_reuse(&mut self.teleported);
        self.values.clear(Buffer::clear_for_reuse);
        self.spawns.clear(|columns| columns.iter_mut().for_each(Buffer::clear_for_reuse));
    }

    /// Spawns an entity under a handle that has been reserved for it.
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        struct Stage<'a>(&'a mut [Buffer]);
        impl Sink for Stage<'_> {
            #[inline(always)]
            fn take<T: Component>(&mut self, value: T) {
                self.0.split_off_first_mut().expect("a column for each component").push(value);
            }
        }
        let make = || Descriptor::of_bundle::<B>().into_iter().map(Buffer::new).collect();
        bundle.unpack(&mut Stage(self.begin_spawn(entity, TypeKey::of::<B>(), make)));
    }

    /// [`spawn`](Self::spawn), for the values of one entity.
    #[inline]
    pub fn spawn_dynamic(&mut self, entity: Entity, values: Values<'_>) {
        let make = || values.descriptors().into_iter().map(Buffer::new).collect();
        let columns = self.begin_spawn(entity, values.key, make);
        for (column, (component, bytes)) in columns.iter_mut().zip(values.list) {
            column.push_values(component, 1, bytes);
        }
    }

    /// Returns the columns to which the entity's components must be pushed.
    #[inline(always)]
    fn begin_spawn(
        &mut self,
        entity: Entity,
        bundle: TypeKey,
        make: impl FnOnce() -> Vec<Buffer>,
    ) -> &mut [Buffer] {
        self.slot_count = self.slot_count.max(entity.slot() as usize + 1);
        let (_, columns) = self.spawns.entry(&bundle, make);
        columns[0].push(entity);
        &mut columns[1..]
    }

    /// Despawns the entity in a row of the home chunk.
    #[inline]
    pub fn despawn_row(&mut self, row: usize) {
        self.doomed.insert(row);
        self.row_despawns += 1;
    }

    /// The rows that `despawn_row` has named, and any that the caller adds.
    #[inline]
    pub fn doomed(&mut self) -> &mut RowSet {
        &mut self.doomed
    }

    /// Ends the job, which started from `world`. What concerns the home chunk is sorted out here,
    /// in parallel with other jobs.
    #[inline]
    pub fn finish(&mut self, home: &mut ChunkMut<'_>, world: &WorldState) {
        self.has_any =
            self.row_despawns + self.slot_count + self.actions.len() + self.teleported.len() > 0;
        if self.row_despawns > 0 {
            home.doomed().merge(&self.doomed);
        }
        if !self.actions.is_empty() {
            let (entities, id) = (home.entities(), home.id());
            self.actions.retain(|&(entity, action, asker)| {
                let row = if entities[usize::from(asker)] == entity {
                    Some(asker)
                } else {
                    world.place(entity).filter(|it| it.chunk() == id).map(|it| it.row() as Row)
                };
                self.local_actions.extend(row.map(|row| (row, action)));
                row.is_none()
            });
        }
    }

    /// Ends a job whose entities are in no chunk of the world that will be committed.
    pub fn finish_homeless(&mut self) {
        (self.home, self.row_despawns) = (Place::NOWHERE.chunk(), 0);
        self.has_any = self.slot_count + self.actions.len() + self.teleported.len() > 0;
    }

    /// Lists where the entities that a finished job despawns are, in the chunks that are wanted.
    pub fn list_despawns(
        &self,
        world: &WorldState,
        mut is_wanted: impl FnMut(ChunkId) -> bool,
        places: &mut Vec<Place>,
    ) {
        if self.has_any && self.row_despawns > 0 && is_wanted(self.home) {
            let mut rows = Vec::new();
            self.doomed.list_into(&mut rows);
            places.extend(rows.iter().map(|&row| Place::new(self.home, row.into())));
        }
        if self.has_any && self.other_despawns > 0 {
            let despawn = |action| matches!(action, Action::Despawn).then_some(());
            let asked = self.find_actions(world, despawn).map(|((), place)| place);
            places.extend(asked.filter(|place| is_wanted(place.chunk())));
        }
    }

    /// The components that a finished job removes, and where their entities are.
    pub fn removals(&self, world: &WorldState) -> impl Iterator<Item = (TypeKey, Place)> {
        let removal = |action| match action {
            Action::Remove(component) => Some(component),
            _ => None,
        };
        self.has_any.then(|| self.find_actions(world, removal)).into_iter().flatten()
    }

    fn find_actions<T>(
        &self,
        world: &WorldState,
        pick: impl Fn(Action) -> Option<T> + Copy,
    ) -> impl Iterator<Item = (T, Place)> {
        let local = self.local_actions.iter().filter_map(move |&(row, action)| {
            Some((pick(action)?, Place::new(self.home, row.into())))
        });
        let routed = self.actions.iter();
        local.chain(
            routed.filter_map(move |&(it, action, _)| Some((pick(action)?, world.place(it)?))),
        )
    }

    /// Despawns any entity, at the request of the one in row `asker`.
    #[inline]
    pub fn despawn(&mut self, asker: usize, entity: Entity) {
        self.actions.push((entity, Action::Despawn, asker as Row));
        self.other_despawns += 1;
    }

    /// Gives an entity components, replacing any that it has.
    #[inline]
    pub fn insert(&mut self, asker: usize, entity: Entity, bundle: impl Bundle) {
        struct Stage<'a>(&'a mut Commands, Entity, Row);
        impl Sink for Stage<'_> {
            #[inline]
            fn take<T: Component>(&mut self, value: T) {
                let Self(commands, entity, asker) = self;
                commands
                    .begin_insert(*asker, *entity, TypeKey::of::<T>(), Descriptor::of::<T>)
                    .push(value);
            }
        }
        bundle.unpack(&mut Stage(self, entity, asker as Row));
    }

    /// [`insert`](Self::insert), for a value that is known to be of the right size.
    #[inline]
    pub fn insert_dynamic(&mut self, asker: usize, entity: Entity, (component, bytes): Value<'_>) {
        let descriptor = || component.descriptor().clone();
        self.begin_insert(asker as Row, entity, component.key(), descriptor)
            .push_values(component, 1, bytes);
    }

    /// Returns the buffer to which the value must be pushed.
    #[inline(always)]
    fn begin_insert(
        &mut self,
        asker: Row,
        entity: Entity,
        component: TypeKey,
        descriptor: impl FnOnce() -> Descriptor,
    ) -> &mut Buffer {
        let (buffer, values) = self.values.entry(&component, || Buffer::new(descriptor()));
        let action = Action::Insert { buffer: buffer as u32, row: values.len() as u32 };
        self.actions.push((entity, action, asker));
        values
    }

    /// [`remove`](Self::remove), for a component that is named at run time.
    #[inline]
    pub fn remove_dynamic(&mut self, asker: usize, entity: Entity, component: &ComponentType) {
        self.actions.push((entity, Action::Remove(component.key()), asker as Row));
    }

    /// Takes a component from an entity, if it has one.
    #[inline]
    pub fn remove<T: Component>(&mut self, asker: usize, entity: Entity) {
        self.actions.push((entity, Action::Remove(TypeKey::of::<T>()), asker as Row));
    }

    /// Moves in the commands of an unfinished job on the same chunk, as if they had been given here.
    /// It clones nothing, since whether it is called depends on timing.
    pub fn absorb(&mut self, other: &mut Self) {
        self.doomed.merge(&other.doomed);
        self.row_despawns += other.row_despawns;
        self.other_despawns += other.other_despawns;
        self.slot_count = self.slot_count.max(other.slot_count);
        self.teleported.extend_from_slice(&other.teleported);
        for (bundle, theirs) in other.spawns.in_use_mut() {
            let (_, columns) =
                self.spawns.entry(bundle, || theirs.iter().map(Buffer::blank).collect());
            columns.iter_mut().zip(theirs).for_each(|(own, theirs)| own.append(theirs));
        }
        let mut firsts = Vec::new();
        for (key, theirs) in other.values.in_use_mut() {
            let (buffer, values) = self.values.entry(key, || theirs.blank());
            firsts.push((buffer as u32, values.len() as u32));
            values.append(theirs);
        }
        for (entity, mut action, asker) in other.actions.drain(..) {
            if let Action::Insert { buffer, row } = &mut action {
                let first = firsts[*buffer as usize];
                (*buffer, *row) = (first.0, first.1 + *row);
            }
            self.actions.push((entity, action, asker));
        }
    }

    /// Adds an unfinished job's commands to `hasher`, but the handles of its spawns to `handles`.
    /// Returns the number of spawns.
    pub fn hash(&self, hasher: &mut StateHasher, handles: &mut StateHasher) -> usize {
        let mut doomed = Vec::new();
        self.doomed.list_into(&mut doomed);
        hasher.add(&(doomed, &self.teleported));
        for &(entity, action, _) in &self.actions {
            hasher.add(&match action {
                Action::Despawn => (entity, 0, 0),
                Action::Insert { buffer, .. } => (entity, 1, buffer.into()),
                Action::Remove(key) => (entity, 2, key.bits()),
            });
        }
        let spawns = || self.spawns.in_use().iter().map(|(_, columns)| columns);
        let values = self.values.in_use().iter().map(|(_, values)| values);
        for column in values.chain(spawns().flat_map(|columns| &columns[1..])) {
            hasher.add(column.descriptor().name());
            column.hash_values(hasher);
        }
        spawns().for_each(|columns| columns[0].hash_values(handles));
        spawns().map(|columns| columns[0].len()).sum()
    }

    /// Says that an entity has jumped.
    pub fn mark_teleported(&mut self, entity: Entity) {
        self.teleported.push(entity);
    }
}

impl std::fmt::Debug for Commands {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Commands").field("home", &self.home).finish_non_exhaustive()
    }
}
