//! Adds a tick to the log: workers fill shards of their own, and one thread links their pages.

use super::{Log, LogTick, Page, Track};
use crate::component::Component;
use crate::dynamic::ComponentType;
use crate::entity::Entity;
use crate::state::WorldState;
use crate::storage::row::ChunkId;
use crate::sync::{Counted, make_mut};
use crate::tick::Tick;
use crate::type_map::TypeKey;

/// Which components a log keeps, and for how long.
#[derive(Clone, Debug, Default)]
pub struct LogLayout {
    /// The number of ticks kept.
    pub depth: usize,
    tracks: Vec<TypeKey>,
}

impl LogLayout {
    /// Logs `T` too.
    pub fn add<T: Component>(&mut self) {
        self.add_track(TypeKey::of::<T>());
    }

    /// Logs `component` too.
    pub fn add_dynamic(&mut self, component: &ComponentType) {
        self.add_track(component.key());
    }

    fn add_track(&mut self, component: TypeKey) {
        if self.track(component).is_none() {
            self.tracks.push(component);
        }
    }

    #[inline]
    pub(super) fn track(&self, component: TypeKey) -> Option<usize> {
        self.tracks.iter().position(|&it| it == component)
    }
}

/// One worker's part of the tick being logged: the pages that differ from the tick before.
#[derive(Default)]
pub struct Shard {
    pages: Vec<(usize, ChunkId, Option<Page>)>,
}

impl Shard {
    /// Records a chunk of `world` that may have changed since the newest tick of `log`.
    pub fn record(&mut self, log: &Log, world: &WorldState, id: ChunkId) {
        for (track, &component) in log.layout.tracks.iter().enumerate() {
            let page = world.chunk(id).and_then(|chunk| chunk.buffer_of(component));
            let before = log.ticks.last().and_then(|it| it.tracks[track].get(id.index())?.as_ref());
            let address = |page: &Page| std::ptr::from_ref(&**page);
            if page.map(address) != before.map(address) {
                self.pages.push((track, id, page.cloned()));
            }
        }
    }
}

impl std::fmt::Debug for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Shard({} pages)", self.pages.len())
    }
}

/// For the tick.
#[doc(hidden)]
impl Log {
    pub fn new(layout: LogLayout) -> Self {
        Self { layout: layout.into(), ..Self::default() }
    }

    /// A log of the same components and depth, with no ticks, unless `other` is such a log.
    pub fn empty_unless_like(&self, other: &Self) -> Option<Self> {
        let is_like = self.layout.depth == other.layout.depth
            && self.layout.tracks.len() == other.layout.tracks.len()
            && self.layout.tracks.iter().all(|&it| other.layout.track(it).is_some());
        (!is_like).then(|| Self { layout: self.layout.clone(), ..Self::default() })
    }

    pub fn is_recording(&self) -> bool {
        self.layout.depth > 0 && !self.layout.tracks.is_empty()
    }

    /// This log with `tick` added, and without its oldest tick if it was full. Between them the
    /// shards, which are emptied, must have recorded each chunk that changed, once.
    #[must_use]
    pub fn merge<'a>(
        &self,
        tick: Tick,
        world: &WorldState,
        shards: impl Iterator<Item = &'a mut Shard>,
        teleported: &[Entity],
    ) -> Self {
        if !self.is_recording() {
            return self.clone();
        }
        assert!(self.span().is_none_or(|span| *span.end() + 1 == tick), "ticks are consecutive");
        let mut tracks = match self.ticks.last() {
            Some(newest) => newest.tracks.clone(),
            None => self.layout.tracks.iter().map(|_| Counted::new(Track::new())).collect(),
        };
        for (track, chunk, page) in shards.flat_map(|shard| shard.pages.drain(..)) {
            let track = make_mut(&mut tracks[track]);
            if track.len() <= chunk.index() {
                track.resize(chunk.index() + 1, None);
            }
            track[chunk.index()] = page;
            while let Some(None) = track.last() {
                track.pop();
            }
        }

        let kept = &self.ticks[(self.ticks.len() + 1).saturating_sub(self.layout.depth)..];
        let oldest = Tick(tick.0 - kept.len() as u64);
        let mut teleports = self.ticks.last().map(|it| it.teleports.clone()).unwrap_or_default();
        let is_time_to_prune =
            !teleports.is_empty() && tick.0.is_multiple_of(self.layout.depth as u64);
        if !teleported.is_empty() || is_time_to_prune {
            let recent =
                teleports.iter().map(|(&entity, &at)| (entity, at)).filter(|&(_, at)| at > oldest);
            teleports =
                Counted::new(recent.chain(teleported.iter().map(|&it| (it, tick))).collect());
        }
        let newest = Counted::new(LogTick { slots: world.slots.clone(), tracks, teleports });
        Self {
            layout: self.layout.clone(),
            oldest,
            ticks: kept.iter().cloned().chain([newest]).collect(),
        }
    }
}
