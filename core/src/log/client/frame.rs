//! A finished tick.

use hashbrown::HashSet;

use super::capacity::Capacity;
use super::index::Index;
use super::key::{ComponentTypeId, NetworkId};
use super::records::Records;
use crate::sync::Counted;

/// Every record of a tick, written or carried over, so that a lookup never walks back in time.
#[derive(Default)]
pub struct Frame {
    /// In order of component, and none empty.
    pub tables: Vec<Table>,
    /// The entities that teleported or despawned since the tick before.
    pub cuts: HashSet<NetworkId>,
    pub size: Capacity,
}

/// The records of one component.
#[derive(Clone)]
pub struct Table {
    pub component: ComponentTypeId,
    /// Shared among ticks for as long as they have the same ids in the same order.
    pub index: Counted<Index>,
    /// Shared among ticks for as long as none is written or removed.
    pub records: Counted<Records>,
}

impl Frame {
    #[inline(always)]
    pub fn table(&self, component: ComponentTypeId) -> Option<&Table> {
        let position = position_of(&self.tables, component, |it| it.component).ok()?;
        self.tables.get(position)
    }
}

impl Table {
    pub fn size(&self) -> Capacity {
        Capacity { bytes: self.records.byte_count(), records: self.index.ids.len() }
    }
}

/// A binary search, which takes one step if the components up to this one are consecutive.
#[inline(always)]
pub fn position_of<T>(
    sorted: &[T],
    wanted: ComponentTypeId,
    component: impl Fn(&T) -> ComponentTypeId,
) -> Result<usize, usize> {
    let Some(first) = sorted.first() else { return Err(0) };
    let guess = usize::from(wanted.0.wrapping_sub(component(first).0));
    match sorted.get(guess) {
        Some(item) if component(item) == wanted => Ok(guess),
        _ => sorted.binary_search_by_key(&wanted, component),
    }
}
