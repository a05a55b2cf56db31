//! Saves and loads entities, resources and the commit record.

use std::sync::Arc;

use hashbrown::HashMap;

use super::error::{LoadError, SaveError};
use super::loader::Loader;
use super::saver::Saver;
use crate::codec::Put;
use crate::entity::Entity;
use crate::record::CommitRecord;
use crate::resource::Resources;
use crate::state::WorldState;
use crate::storage::archetype::Archetype;
use crate::storage::buffer::Buffer;
use crate::storage::chunk::Chunk;
use crate::storage::descriptor::Descriptor;
use crate::storage::registry::{ComponentId, RegisterError, Registry};
use crate::storage::row::{CHUNK_ROWS, ChunkId, Place};
use crate::storage::slots::SlotTable;
use crate::storage::workshop::Workshop;
use crate::sync::Counted;

pub fn save(world: &WorldState, record: &CommitRecord, saver: &mut Saver) -> Result<(), SaveError> {
    // The order of ids shows in that of commit records, so it is kept where it can be.
    saver.bytes.put_count(world.registry.components().len());
    world.registry.components().for_each(|(_, descriptor)| saver.name_and_layout(descriptor));
    save_record(record, &world.registry, &mut saver.bytes);

    world.slots.save(saver)?;
    saver.bytes.put_count(world.chunks.len());
    for (index, chunk) in world.chunks.iter().enumerate() {
        saver.bytes.put_list(chunk.as_ref().map_or(&[], |chunk| chunk.entities()));
        if let Some(Chunk { columns, .. }) = chunk.as_deref() {
            saver.bytes.put_count(columns.len() - 1);
            columns[1..].iter().try_for_each(|it| saver.column(ChunkId::new(index), it))?;
        }
    }

    let resources = world.resources.by_name();
    saver.bytes.put_count(resources.len());
    resources.into_values().try_for_each(|(value, resource)| resource.save(value, saver))
}

/// The components of `host` keep their ids.
pub fn load(
    loader: &mut Loader<'_>,
    host: &WorldState,
) -> Result<(WorldState, CommitRecord), LoadError> {
    let mut registry = Registry::clone(&host.registry);
    let record = load_record(loader, &mut registry)?;

    let (slots, mut chunks, mut len) = (SlotTable::load(loader)?, Vec::new(), 0);
    for index in 0..loader.cursor.count()? {
        loader.spend(size_of::<Workshop>())?;
        let id = ChunkId::checked(index).ok_or(LoadError::Corrupt("there are too many chunks"))?;
        let entities: Vec<Entity> = loader.cursor.list()?;
        let is_at = |(row, &entity)| slots.place(entity) == Some(Place::new(id, row));
        if entities.len() > CHUNK_ROWS || !entities.iter().enumerate().all(is_at) {
            return Err(LoadError::Corrupt("an entity is not where its slot says"));
        }
        len += entities.len();
        let chunk = (!entities.is_empty()).then(|| load_chunk(loader, &entities, &mut registry));
        chunks.push(chunk.transpose()?.map(Counted::new));
    }
    if slots.places().count() != len {
        return Err(LoadError::Corrupt("a slot names a row that is not its own"));
    }
    if let Some(None) = chunks.last() {
        return Err(LoadError::Corrupt("the last chunk is missing"));
    }

    let (resources, registry) = (Arc::new(load_resources(loader)?), Arc::new(registry));
    Ok((WorldState { slots: Counted::new(slots), chunks, registry, resources, len }, record))
}

fn load_chunk(
    loader: &mut Loader<'_>,
    entities: &[Entity],
    registry: &mut Registry,
) -> Result<Chunk, LoadError> {
    let mut handles = Buffer::new(Descriptor::of_entities());
    handles.reserve(entities.len());
    entities.iter().for_each(|&entity| handles.push(entity));
    let mut columns = vec![(register(registry, handles.descriptor())?, Counted::new(handles))];
    for _ in 0..loader.cursor.count()? {
        let Some(column) = loader.column_ref()? else { continue };
        let column = loader.column(column)?;
        if column.len() != entities.len() {
            return Err(LoadError::Corrupt("a column is not as long as its chunk"));
        }
        columns.push((register(registry, column.descriptor())?, column));
    }
    columns.sort_by_key(|&(id, _)| id);
    let (ids, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
    if let Some(twice) = ids.windows(2).find(|pair| pair[0] == pair[1]) {
        let name = registry.descriptor(twice[0]).name().into();
        let reason = format!("entity {} would have two of it", entities[0]);
        return Err(LoadError::Unreadable { name, reason });
    }
    let mut chunk = Chunk::new(Arc::new(Archetype::new(&ids, registry)), registry);
    chunk.columns = columns;
    Ok(chunk)
}

fn load_resources(loader: &mut Loader<'_>) -> Result<Resources, LoadError> {
    let (mut resources, mut count) = (Resources::default(), 0);
    for _ in 0..loader.cursor.count()? {
        let Some(insert) = loader.value(&loader.catalogue.resources)? else { continue };
        insert(&mut resources).map_err(RegisterError::from)?;
        count += 1;
        if resources.by_name().len() < count {
            let reason = "two of them would become the same type".into();
            return Err(LoadError::Unreadable { name: "the resources".into(), reason });
        }
    }
    Ok(resources)
}

fn save_record(record: &CommitRecord, registry: &Registry, out: &mut Vec<u8>) {
    let CommitRecord { spawned, despawned, inserted, removed, teleported, emigrated: _ } = record;
    [spawned, despawned, teleported].into_iter().for_each(|entities| out.put_list(entities));
    let positions: HashMap<_, u32> = registry.components().map(|(id, _)| id).zip(0..).collect();
    for changes in [inserted, removed] {
        out.put_count(changes.len());
        for (entity, id) in changes {
            out.put(*entity);
            out.put(positions[id]);
        }
    }
}

/// Reads the list of components too, and registers those that the program knows.
fn load_record(
    loader: &mut Loader<'_>,
    registry: &mut Registry,
) -> Result<CommitRecord, LoadError> {
    let (catalogue, mut components) = (loader.catalogue, Vec::new());
    for _ in 0..loader.cursor.count()? {
        let (name, bytes) = loader.name_and_layout()?;
        let descriptor = bytes.as_ref().or(catalogue.descriptor(name));
        let id = match descriptor {
            _ if catalogue.discarded.contains(name) => None,
            Some(descriptor) => Some(register(registry, descriptor)?),
            // One with hooks, which only the host can have registered.
            None => {
                registry.id_of_name(name).filter(|&id| registry.descriptor(id).type_id().is_none())
            }
        };
        components.push((name, id));
    }

    let cursor = &mut loader.cursor;
    let (spawned, despawned, teleported) = (cursor.list()?, cursor.list()?, cursor.list()?);
    let (mut inserted, mut removed) = (Vec::new(), Vec::new());
    for changes in [&mut inserted, &mut removed] {
        for _ in 0..cursor.count()? {
            match (cursor.get::<Entity>()?, components.get(cursor.count()?)) {
                (entity, Some(&(_, Some(id)))) => changes.push((entity, id)),
                (_, Some((name, None))) if catalogue.discarded.contains(*name) => {}
                (_, Some((name, None))) => return Err(catalogue.components.unknown(name)),
                (_, None) => return Err(LoadError::Corrupt("a change names no component")),
            }
        }
    }
    Ok(CommitRecord { spawned, despawned, inserted, removed, teleported, emigrated: Vec::new() })
}

fn register(registry: &mut Registry, descriptor: &Descriptor) -> Result<ComponentId, LoadError> {
    Ok(registry.find(descriptor)?.unwrap_or_else(|| registry.add(descriptor.clone())))
}
