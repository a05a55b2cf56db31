//! Saves an entity and its descendants, and loads them into another world.
//!
//! ```text
//! group = list(member:entity) parent:u32... list(batch)    each but the root has an earlier parent
//! batch = list(member:u32) list(column)                    those that came from one chunk
//! ```

use std::any::TypeId;
use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::error::{LoadError, SaveError, guarded};
use super::loader::Loader;
use super::saver::Saver;
use crate::codec::{Fault, Put};
use crate::entity::Entity;
use crate::family::Family;
use crate::remap::Remapper;
use crate::state::WorldState;
use crate::storage::buffer::Buffer;
use crate::storage::descriptor::Descriptor;
use crate::storage::recycle::Recycle;
use crate::storage::row::ChunkId;
use crate::world::World;

struct Batch {
    members: Vec<u32>,
    columns: Vec<Buffer>,
}

/// A tree of entities that has been read, and is in no world.
pub struct Group {
    /// Their old handles, the root first.
    members: Vec<Entity>,
    /// The links are made anew, so no bytes can make them loop.
    parents: Vec<u32>,
    batches: Vec<Batch>,
}

impl Group {
    /// Writes `members`, which are a root and its descendants, without the components `left_out`.
    pub fn save(
        world: &WorldState,
        members: &[Entity],
        left_out: &[TypeId],
        saver: &mut Saver,
    ) -> Result<(), SaveError> {
        let numbers: HashMap<Entity, u32> = members.iter().copied().zip(0..).collect();
        saver.bytes.put_list(members);
        let parents = members[1..].iter().filter_map(|&member| world.parent(member));
        parents.for_each(|parent| saver.bytes.put(numbers.get(&parent).copied().unwrap_or(0)));

        let mut by_chunk = BTreeMap::<ChunkId, (Vec<u32>, Vec<u32>)>::new();
        for (number, place) in (0..).zip(members).filter_map(|(n, &it)| Some((n, world.place(it)?)))
        {
            let (numbers, rows) = by_chunk.entry(place.chunk()).or_default();
            numbers.push(number);
            rows.push(place.row() as u32);
        }
        let is_left_out = |it| it == TypeId::of::<Family>() || left_out.contains(&it);
        saver.bytes.put_count(by_chunk.len());
        for (id, (numbers, rows)) in by_chunk {
            let mut columns: Vec<_> =
                world.chunk(id).expect("a member is in it").columns[1..].iter().collect();
            columns.retain(|it| !it.descriptor().type_id().is_some_and(is_left_out));
            // Component ids depend on a world's history, and these bytes can become state.
            columns.sort_by_key(|it| it.descriptor().name());
            saver.bytes.put_list(&numbers);
            saver.bytes.put_count(columns.len());
            for column in columns {
                let (mut values, name) = (column.blank(), column.descriptor().name());
                let gather = || {
                    values.gather_from(column, &rows);
                    Ok(())
                };
                guarded(gather)
                    .map_err(|reason| SaveError::Unsavable { name: name.into(), reason })?;
                saver.column(id, &values)?;
            }
        }
        Ok(())
    }

    /// Reads a group. Components of plain bytes must be known to `host` or to the catalogue.
    pub fn load(loader: &mut Loader<'_>, host: &WorldState) -> Result<Self, LoadError> {
        let members: Vec<Entity> = loader.cursor.list()?;
        let children = members.len().checked_sub(1).ok_or(LoadError::Corrupt("nobody is in it"))?;
        let parents: Vec<u32> = loader.cursor.values(children)?;
        if (0..).zip(&parents).any(|(earlier, &parent)| parent > earlier)
            || members.iter().collect::<HashSet<_>>().len() < members.len()
        {
            return Err(LoadError::Corrupt("its entities are not a tree"));
        }
        let mut batches = Vec::new();
        for _ in 0..loader.cursor.count()? {
            batches.push(Batch::load(loader, host, children > 0)?);
        }
        let mut numbers: Vec<u32> = batches.iter().flat_map(|it| &it.members).copied().collect();
        numbers.sort_unstable();
        if !numbers.into_iter().eq(0..members.len() as u32) {
            return Err(LoadError::Corrupt("an entity does not have exactly one row"));
        }
        Ok(Self { members, parents, batches })
    }

    /// The old handle of each member, and the one that it would get in `host`. The root is first.
    pub fn handles_in(&self, host: &WorldState) -> Vec<(Entity, Entity)> {
        let mut handles: Vec<_> = self.members.iter().map(|&old| (old, old)).collect();
        let mut free = host.free_slots(0);
        for &number in self.batches.iter().flat_map(|batch| batch.members.iter().rev()) {
            handles[number as usize].1 = host.reserve(&mut free);
        }
        handles
    }

    /// Every value of `T`.
    pub fn values<T: 'static>(&self) -> impl Iterator<Item = &T> {
        let columns = self.batches.iter().flat_map(|batch| &batch.columns);
        columns.filter(|it| it.holds::<T>()).flat_map(Buffer::as_slice)
    }

    pub fn remap(&mut self, remapper: &mut Remapper) -> Result<(), LoadError> {
        for column in self.batches.iter_mut().flat_map(|batch| &mut batch.columns) {
            remap_column(column, remapper).map_err(|reason| unreadable(column, reason))?;
        }
        Ok(())
    }

    /// Spawns the members, with the `handles` that [`handles_in`](Self::handles_in) gave for `host`
    /// as it is now. After an error, none is spawned.
    pub fn spawn(self, host: &mut World, handles: &[(Entity, Entity)]) -> Result<(), LoadError> {
        for column in self.batches.iter().flat_map(|batch| &batch.columns) {
            host.register(column.descriptor())?;
        }
        for batch in self.batches {
            host.spawn_rows(batch.members.len(), batch.columns);
        }
        for (&(_, child), parent) in handles[1..].iter().zip(self.parents) {
            host.attach(child, handles[parent as usize].1).expect("parents come first");
        }
        Ok(())
    }
}

impl Batch {
    fn load(
        loader: &mut Loader<'_>,
        host: &WorldState,
        has_family: bool,
    ) -> Result<Self, LoadError> {
        let (members, mut columns) = (loader.cursor.list::<u32>()?, Vec::new());
        if members.is_empty() {
            return Err(LoadError::Corrupt("a batch is empty"));
        }
        for _ in 0..loader.cursor.count()? {
            let Some(column) = loader.column_ref()? else { continue };
            let column = loader.decode(column)?;
            let descriptor = column.descriptor();
            if column.len() != members.len() || column.holds::<Family>() {
                return Err(LoadError::Corrupt("a column does not fit its entities"));
            }
            if descriptor.is_bytes()
                && host.registry.find(descriptor)?.is_none()
                && !loader.catalogue.byte_types.contains_key(descriptor.name())
            {
                let (name, remedy) =
                    (descriptor.name().into(), "name it with `Builder::declare_dynamic`");
                return Err(LoadError::Unknown { kind: "component", name, remedy });
            }
            columns.push(column);
        }
        let mut names = HashSet::new();
        if let Some(twice) = columns.iter().find(|it| !names.insert(it.descriptor().name())) {
            return Err(unreadable(twice, "an entity would have two of it".into()));
        }
        drop(names);
        if has_family {
            // With this from the start, attaching moves no row.
            let mut links = Buffer::new(Descriptor::of::<Family>());
            members.iter().for_each(|_| links.push(Family::default()));
            columns.push(links);
        }
        Ok(Self { members, columns })
    }
}

fn remap_column(column: &mut Buffer, remapper: &mut Remapper) -> Result<(), Fault> {
    match column.descriptor().saver() {
        Some(saver) => guarded(|| {
            saver.remap(column, remapper);
            remapper.check().map_err(|error| error.to_string())
        }),
        None if column.descriptor().layout().size() < size_of::<Entity>() => Ok(()),
        None => Err("it is plain bytes, which may hide handles or ticks".into()),
    }
}

fn unreadable(column: &Buffer, reason: Fault) -> LoadError {
    LoadError::Unreadable { name: column.descriptor().name().into(), reason }
}
