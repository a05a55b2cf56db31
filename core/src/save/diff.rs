//! Finds where two snapshots part ways.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::snapshot::Extra;
use crate::codec::{Mismatch, show_hash};
use crate::entity::Entity;
use crate::hash::StateHasher;
use crate::snapshot::Snapshot;
use crate::state::WorldState;
use crate::storage::buffer::Buffer;
use crate::storage::chunk::Chunk;
use crate::storage::recycle::Recycle;
use crate::storage::row::ChunkId;

/// The first thing in which two snapshots differ. See [`Snapshot::diff`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The entity, if it concerns one.
    pub entity: Option<Entity>,
    /// The stable name of a component, resource or message, or else a few words such as `the seed`.
    pub subject: String,
    /// The field of the subject, if the difference is in one.
    pub field: Option<&'static str>,
    /// What each snapshot has there, by `Debug` if the type has it.
    pub values: [String; 2],
}

#[doc(hidden)]
impl Difference {
    pub fn new(entity: Option<Entity>, subject: &str, mismatch: Mismatch) -> Self {
        Self { entity, subject: subject.into(), field: mismatch.field, values: mismatch.values }
    }

    pub fn between<T: PartialEq + fmt::Debug>(subject: &str, pair: [T; 2]) -> Option<Self> {
        let show = |value: &T| format!("{value:?}");
        let mismatch = || Mismatch::whole(pair.each_ref().map(show));
        (pair[0] != pair[1]).then(|| Self::new(None, subject, mismatch()))
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { entity, subject, field, values: [left, right] } = self;
        let entity = entity.map(|it| format!("entity {it}: ")).unwrap_or_default();
        let field = field.map(|it| format!(".{it}")).unwrap_or_default();
        write!(f, "{entity}{subject}{field} is {left} in one and {right} in the other")
    }
}

impl<X: Extra> Snapshot<X> {
    /// The first difference in what the [state hash](Self::state_hash) covers: in the entity with
    /// the lowest handle, or else in a resource, held messages, row order and the like.
    ///
    /// A value with neither a hash nor `PartialEq` cannot be shown to be equal, and is reported.
    pub fn diff(&self, other: &Self) -> Option<Difference> {
        let worlds: [&WorldState; 2] = [self, other];
        let suspects = suspects(worlds);
        (suspects.iter().find_map(|&entity| of_entity(worlds, entity)))
            .or_else(|| of_resources(worlds))
            .or_else(|| self.extra().diff(other.extra()))
            .or_else(|| suspects.iter().find_map(|&entity| of_place(worlds, entity)))
            .or_else(|| of_slots(worlds))
            .or_else(|| Difference::between("the tick", [self.tick().0, other.tick().0]))
    }
}

/// The entities of every chunk that is not the same in both, in order.
fn suspects(worlds: [&WorldState; 2]) -> Vec<Entity> {
    let ids = (0..worlds[0].chunk_count().max(worlds[1].chunk_count())).map(ChunkId::new);
    let pairs = ids.map(|id| worlds.map(|world| world.chunk(id)));
    let changed = pairs.filter(|&[a, b]| !a.zip(b).is_some_and(|(a, b)| are_alike([a, b])));
    let mut suspects: Vec<_> =
        changed.flatten().flatten().flat_map(Chunk::entities).copied().collect();
    suspects.sort_unstable();
    suspects.dedup();
    suspects
}

fn are_alike(chunks: [&Chunk; 2]) -> bool {
    let hash = |chunk: &Chunk| hash_with(|hasher| hasher.add(chunk));
    std::ptr::eq(chunks[0], chunks[1])
        || hash(chunks[0]).is_some_and(|it| Some(it) == hash(chunks[1]))
}

fn of_entity(worlds: [&WorldState; 2], entity: Entity) -> Option<Difference> {
    let found = worlds.map(|world| {
        let place = world.place(entity)?;
        let columns = world.chunk(place.chunk())?.columns[1..].iter();
        Some(columns.map(|it| (it.descriptor().name(), (&**it, place.row()))).collect())
    });
    match found {
        [Some(left), Some(right)] => first_by_name(Some(entity), [left, right], of_values),
        _ => Some(Difference::new(Some(entity), "the entity", presence(found))),
    }
}

fn of_values(pair: [(&Buffer, usize); 2]) -> Option<Mismatch> {
    let [left, right] = pair.map(|(column, _)| column.descriptor());
    if left.type_id() != right.type_id() {
        return Some(Mismatch::whole([left, right].map(|it| it.origin().into())));
    }
    if let Some(saver) = left.saver() {
        return saver.compare(pair);
    }
    let hashes = pair.map(|(column, row)| {
        let mut alone = column.blank();
        alone.extend_from(column, row..row + 1);
        hash_with(|hasher| alone.hash_values(hasher))
    });
    let show = |side: usize| match pair[side].0.bytes(pair[side].1) {
        Some(bytes) => format!("{bytes:?}"),
        None => show_hash(hashes[side]),
    };
    (hashes[0].is_none() || hashes[0] != hashes[1]).then(|| Mismatch::whole([0, 1].map(show)))
}

fn of_resources(worlds: [&WorldState; 2]) -> Option<Difference> {
    first_by_name(None, worlds.map(|it| it.resources.by_name()), |[(left, saver), (right, _)]| {
        if left.type_id() != right.type_id() {
            return Some(Mismatch::whole(["one type", "another type"].map(String::from)));
        }
        saver.compare([left, right])
    })
}

fn of_place(worlds: [&WorldState; 2], entity: Entity) -> Option<Difference> {
    let places = worlds.map(|world| world.place(entity).map(|it| (it.chunk().index(), it.row())));
    let difference = Difference::between("its chunk and row", [places[0]?, places[1]?])?;
    Some(Difference { entity: Some(entity), ..difference })
}

fn of_slots(worlds: [&WorldState; 2]) -> Option<Difference> {
    let [left, right] = worlds.map(|world| world.slots.epochs());
    match left.zip(right).enumerate().find(|(_, (left, right))| left != right) {
        Some((slot, epochs)) => {
            Difference::between(&format!("the epoch of slot {slot}"), epochs.into())
        }
        None => Difference::between("the number of slots", worlds.map(WorldState::slot_count)),
    }
}

fn first_by_name<V: Copy>(
    entity: Option<Entity>,
    maps: [BTreeMap<&str, V>; 2],
    compare: impl Fn([V; 2]) -> Option<Mismatch>,
) -> Option<Difference> {
    let names: BTreeSet<&str> = maps.iter().flat_map(BTreeMap::keys).copied().collect();
    names.into_iter().find_map(|name| {
        let mismatch = match maps.each_ref().map(|map| map.get(name)) {
            [Some(&left), Some(&right)] => compare([left, right])?,
            found => presence(found),
        };
        Some(Difference::new(entity, name, mismatch))
    })
}

fn presence<T>(found: [Option<T>; 2]) -> Mismatch {
    Mismatch::whole(found.map(|it| if it.is_some() { "present" } else { "absent" }.into()))
}

fn hash_with(add: impl FnOnce(&mut StateHasher)) -> Option<u64> {
    let mut hasher = StateHasher::default();
    add(&mut hasher);
    hasher.finish().ok()
}
