//! Structural edits by the host, one at a time.
//!
//! A component's `Clone` may panic. So each edit first copies whatever is shared (which clones),
//! then moves bytes and updates the tables, and only then drops values.

use super::{Gone, World};
use crate::bundle::{Bundle, Sink, TypeVisitor};
use crate::component::Component;
use crate::contain::contain;
use crate::entity::Entity;
use crate::family::Family;
use crate::storage::buffer::Buffer;
use crate::storage::descriptor::Descriptor;
use crate::storage::registry::ComponentId;
use crate::storage::row::{CHUNK_ROWS, ChunkId, Place, Row, Rows};
use crate::storage::tables::TableId;
use crate::storage::workshop::ChunkMut;
use crate::store::Store;
use crate::sync::Counted;
use crate::type_map::TypeKey;

impl World {
    /// Makes an entity.
    ///
    /// # Panics
    ///
    /// If the bundle has a component twice.
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        let chunk = self.chunk_for::<B>();
        self.append(chunk, [bundle].into_iter())[0]
    }

    /// Makes an entity of each bundle, faster than one at a time, and returns them in order.
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) -> Vec<Entity> {
        let mut bundles = bundles.into_iter().peekable();
        let (mut spawned, mut staged) = (Vec::with_capacity(bundles.size_hint().0), Vec::new());
        while bundles.peek().is_some() {
            let chunk = self.chunk_for::<B>();
            staged.extend(bundles.by_ref().take(CHUNK_ROWS - self.store.tables.rows(chunk)));
            spawned.extend_from_slice(self.append(chunk, staged.drain(..)));
        }
        spawned
    }

    /// Ends an entity and its descendants. Returns false, and does nothing, if it is already gone.
    pub fn despawn(&mut self, entity: Entity) -> bool {
        let Some(place) = self.place(entity) else { return false };
        if self.chunk(place.chunk()).is_some_and(|chunk| chunk.has::<Family>()) {
            self.despawn_tree(entity);
        } else {
            self.despawn_alone(entity, place);
        }
        true
    }

    #[inline(always)]
    pub(crate) fn despawn_alone(&mut self, entity: Entity, place: Place) {
        let (store, row) = (&mut self.store, place.row());
        let last = store.tables.rows(place.chunk()) - 1;
        let mut chunk = store.chunk_mut(place.chunk());
        chunk.unshare();
        let moved = chunk.entities()[last];
        chunk.write_buffers(Rows::Only(&[row as Row])).for_each(|buffer| buffer.evict(row));
        let has_leftovers = !chunk.archetype.is_plain;

        store.tables.set_rows(place.chunk(), last);
        set_places(store, [(moved, place), (entity, Place::NOWHERE)]);
        store.free.rewind_to(entity);
        store.state.len -= 1;
        store.record.despawned.push(entity);
        if has_leftovers {
            drop_leftovers(store, place.chunk());
        }
    }

    /// Gives an entity components, replacing any that it has.
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Gone> {
        let place = self.place(entity).ok_or(Gone(entity))?;
        let store = &mut self.store;
        let from = store.tables.table_of(place.chunk());
        let to = table_with(store, from, TypeKey::of::<B>(), Descriptor::of_bundle::<B>);
        let place = if to == from { place } else { relocate(store, entity, place, to) };
        let mut chunk = store.chunk_mut(place.chunk());
        if to == from {
            B::types(&mut Unshare(chunk.reborrow()));
        }
        bundle.unpack(&mut Put { chunk, row: place.row() });
        Ok(())
    }

    /// Takes a component from an entity; `None` if it has none or is gone.
    pub fn remove<T: Component>(&mut self, entity: Entity) -> Option<T> {
        let (chunk, column) = self.split_off(entity, self.component_id::<T>()?)?;
        Some(self.store.chunk_mut(chunk).into_buffer(column, Rows::Only(&[])).pop())
    }

    /// Moves an entity to the table without `component`, whose value is left at the end of the
    /// returned column.
    pub(super) fn split_off(
        &mut self,
        entity: Entity,
        component: ComponentId,
    ) -> Option<(ChunkId, usize)> {
        let (place, store) = (self.place(entity)?, &mut self.store);
        let from = store.tables.table_of(place.chunk());
        let table = store.tables.table(from);
        let column = table.archetype.column_of_id(component).filter(|&column| column > 0)?;
        let to = table.after_remove[column].unwrap_or_else(|| {
            let mut components = store.tables.table(from).archetype.components().to_vec();
            components.remove(column);
            let to = store.tables.find_or_add(&components, &store.state.registry);
            store.tables.table_mut(from).after_remove[column] = Some(to);
            to
        });
        relocate(store, entity, place, to);
        Some((place.chunk(), column))
    }

    #[inline]
    fn chunk_for<B: Bundle>(&mut self) -> ChunkId {
        let table = self.store.bundle(TypeKey::of::<B>(), Descriptor::of_bundle::<B>).table;
        self.store.chunk_with_room(table)
    }

    /// Spawns bundles that fit in the chunk.
    #[inline(always)]
    fn append<B: Bundle>(
        &mut self,
        id: ChunkId,
        bundles: impl ExactSizeIterator<Item = B>,
    ) -> &[Entity] {
        self.append_rows(
            id,
            TypeKey::of::<B>(),
            bundles.len(),
            #[inline(always)]
            |spawned, buffers, columns| {
                for (&entity, bundle) in spawned.iter().zip(bundles) {
                    unique(&mut buffers[0]).push(entity);
                    bundle.unpack(&mut Push { buffers, columns });
                }
            },
        )
    }

    /// Spawns `count` entities that fit in the chunk. `fill` must extend every buffer. It is given
    /// their handles, the buffers, and which of those each component of the bundle has.
    #[inline(always)]
    pub(super) fn append_rows(
        &mut self,
        id: ChunkId,
        bundle: TypeKey,
        count: usize,
        fill: impl FnOnce(&[Entity], &mut [Counted<Buffer>], &[usize]),
    ) -> &[Entity] {
        let Store { state, tables, shops, slot_writer, free, record, .. } = &mut self.store;
        let rows = tables.rows(id)..tables.rows(id) + count;
        let columns = &tables.bundle(bundle).expect("the caller has added it").columns;
        let mut chunk = ChunkMut::new(id, &mut state.chunks[id.index()], &mut shops[id.index()]);
        let buffers = chunk.write_all(Rows::run(rows.clone()), rows.len());

        let first = record.spawned.len();
        record.spawned.extend(rows.clone().map(|_| free.take_from(&state.slots)));
        let spawned = &record.spawned[first..];
        let slot_count = spawned.last().map_or(0, |highest| highest.slot() as usize + 1);
        let mut pages = slot_writer.pages(&mut state.slots, slot_count);
        spawned
            .iter()
            .zip(rows.clone())
            .for_each(|(&entity, row)| pages.set(entity, Place::new(id, row)));

        fill(spawned, buffers, &columns[1..]);
        state.len += rows.len();
        tables.set_rows(id, rows.end);
        spawned
    }
}

#[inline(always)]
pub(super) fn unique(buffer: &mut Counted<Buffer>) -> &mut Buffer {
    Counted::get_mut(buffer).expect("`write_all` made it unique")
}

/// The table that has the components of `table` and those of a bundle.
#[inline]
pub(super) fn table_with(
    store: &mut Store,
    table: TableId,
    bundle: TypeKey,
    parts: impl FnOnce() -> Vec<Descriptor>,
) -> TableId {
    store.tables.table(table).after_insert.get(&bundle).copied().unwrap_or_else(|| {
        let alone = store.bundle(bundle, parts).table;
        let mut components =
            [table, alone].map(|it| store.tables.table(it).archetype.components()).concat();
        components.sort_unstable();
        components.dedup();
        let joined = store.tables.find_or_add(&components, &store.state.registry);
        store.tables.table_mut(table).after_insert.insert(bundle, joined);
        joined
    })
}

/// Moves an entity to the lowest chunk of `table` that has room, which must not be its own.
/// The caller must push a value to each column that it gains,
/// and take the last value from each column that it loses.
pub(super) fn relocate(store: &mut Store, entity: Entity, from: Place, table: TableId) -> Place {
    let (source_id, target_id) = (from.chunk(), store.chunk_with_room(table));
    let (row, last) = (from.row(), store.tables.rows(source_id) - 1);
    let to = Place::new(target_id, store.tables.rows(target_id));
    let Store { state, tables, shops, record, .. } = &mut *store;
    let both = [source_id.index(), target_id.index()];
    let [source, target] = state.chunks.get_disjoint_mut(both).expect("the tables differ");
    let [source_shop, target_shop] = shops.get_disjoint_mut(both).expect("the tables differ");
    let mut source = ChunkMut::new(source_id, source, source_shop);
    let mut target = ChunkMut::new(target_id, target, target_shop);
    source.unshare();
    target.unshare();
    let moved = source.entities()[last];

    let components = |table| tables.table(table).archetype.components();
    let (mut wanted, rows) = (components(table), [[row as Row], [to.row() as Row]]);
    let mut targets = target.write_buffers(Rows::Only(&rows[1]));
    let sources = source.write_buffers(Rows::Only(&rows[0]));
    for (&id, source) in components(tables.table_of(source_id)).iter().zip(sources) {
        while let Some((&gained, rest)) = wanted.split_first().filter(|(it, _)| **it < id) {
            record.inserted.push((entity, gained));
            (wanted, _) = (rest, targets.next());
        }
        if let Some(rest) = wanted.strip_prefix(&[id]) {
            source.move_row_to(row, targets.next().expect("a column for each component"));
            wanted = rest;
        } else {
            source.swap_with_last(row);
            record.removed.push((entity, id));
        }
    }
    wanted.iter().for_each(|&gained| record.inserted.push((entity, gained)));
    drop(targets);

    store.tables.set_rows(target_id, to.row() + 1);
    store.tables.set_rows(source_id, last);
    set_places(store, [(moved, from), (entity, to)]);
    to
}

/// In order: the entity that fills a gap may be the one that left it.
#[inline(always)]
fn set_places(store: &mut Store, places: [(Entity, Place); 2]) {
    let mut pages = store.slot_writer.pages(&mut store.state.slots, 0);
    pages.relocate(places[0].0, places[0].1);
    match places[1] {
        (entity, Place::NOWHERE) => pages.set(entity, Place::NOWHERE),
        (entity, place) => pages.relocate(entity, place),
    }
}

/// Drops the values past the chunk's last row.
pub(super) fn drop_leftovers(store: &mut Store, id: ChunkId) {
    let rows = store.tables.rows(id);
    store.chunk_mut(id).write_buffers(Rows::Only(&[])).for_each(|buffer| buffer.truncate(rows));
}

/// Appends a bundle to the columns of its own table.
struct Push<'a> {
    buffers: &'a mut [Counted<Buffer>],
    columns: &'a [usize],
}

impl Sink for Push<'_> {
    #[inline(always)]
    fn take<T: Component>(&mut self, value: T) {
        unique(&mut self.buffers[self.columns[0]]).push(value);
        self.columns = &self.columns[1..];
    }
}

/// Writes a bundle to a row, appending to the columns that do not reach it yet.
struct Put<'a> {
    chunk: ChunkMut<'a>,
    row: usize,
}

impl Sink for Put<'_> {
    #[inline(always)]
    fn take<T: Component>(&mut self, value: T) {
        let column = self.chunk.column_index::<T>().expect("the table has the bundle");
        let row = [self.row as Row];
        let buffer = self.chunk.write_buffer(column, Rows::Only(&row));
        let Some(old) = buffer.as_mut_slice().get_mut(self.row) else { return buffer.push(value) };
        match T::TAKE_OVER {
            Some(take_over) => take_over(old, value),
            None => contain(|| *old = value),
        }
    }
}

/// Copies the columns of a bundle that are shared, so that a panic leaves none of it inserted.
struct Unshare<'a>(ChunkMut<'a>);

impl TypeVisitor for Unshare<'_> {
    #[inline(always)]
    fn visit<T: Component>(&mut self) {
        self.0.write::<T>(Rows::Only(&[]));
    }
}
