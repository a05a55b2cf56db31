//! Saves and loads a log.
//!
//! The newest tick has the world's own pages, so only its teleports are saved. That also gives a
//! program that logs more than the saved one did something to go on from.

use hashbrown::HashMap;

use super::{Log, LogTick, Shard, Track};
use crate::codec::Put;
use crate::entity::Entity;
use crate::save::loader::Loader;
use crate::save::saver::Saver;
use crate::save::{LoadError, SaveError};
use crate::state::WorldState;
use crate::storage::row::ChunkId;
use crate::storage::slots::SlotTable;
use crate::sync::Counted;
use crate::tick::Tick;

type Teleports = Counted<HashMap<Entity, Tick>>;

impl Log {
    pub(crate) fn save(&self, saver: &mut Saver) -> Result<(), SaveError> {
        let older = self.ticks.split_last().map_or(&[][..], |(_, older)| older);
        saver.bytes.put_count(older.len());
        let mut before = None;
        for tick in older {
            tick.save_pages(saver)?;
            save_teleports(Some(&tick.teleports), before, &mut saver.bytes);
            before = Some(&tick.teleports);
        }
        save_teleports(self.ticks.last().map(|it| &it.teleports), before, &mut saver.bytes);
        Ok(())
    }

    /// As much of a saved log as one with this layout keeps. It ends with `world`, at `tick`.
    pub(crate) fn load(
        &self,
        loader: &mut Loader<'_>,
        tick: Tick,
        world: &WorldState,
    ) -> Result<Self, LoadError> {
        let empty = Self { layout: self.layout.clone(), ..Self::default() };
        let mut shard = Shard::default();
        (0..world.chunk_count()).for_each(|id| shard.record(&empty, world, ChunkId::new(id)));
        let mut log = empty.merge(tick, world, [&mut shard].into_iter(), &[]);
        let newest = log.ticks.pop();
        let track_count = newest.as_ref().map_or(0, |it| it.tracks.len());

        let (older, mut teleports) = (loader.cursor.count()?, Teleports::default());
        if older as u64 > tick.0 {
            return Err(LoadError::Corrupt("the log begins before the first tick"));
        }
        for age in (1..=older).rev() {
            let is_kept = newest.is_some() && age < self.layout.depth;
            let slots = Counted::new(SlotTable::load(loader)?);
            let tracks = self.load_tracks(loader, if is_kept { track_count } else { 0 })?;
            load_teleports(loader, &mut teleports)?;
            if is_kept {
                check_rows(&slots, &tracks)?;
                let tracks = tracks.into_iter().map(Counted::new).collect();
                log.ticks.push(Counted::new(LogTick {
                    slots,
                    tracks,
                    teleports: teleports.clone(),
                }));
            }
        }
        load_teleports(loader, &mut teleports)?;
        if let Some(LogTick { slots, tracks, .. }) = newest.as_deref() {
            log.oldest = Tick(tick.0 - log.ticks.len() as u64);
            let (slots, tracks) = (slots.clone(), tracks.clone());
            log.ticks.push(Counted::new(LogTick { slots, tracks, teleports }));
        }
        Ok(log)
    }

    /// Decodes only the pages that belong in the first `count` tracks.
    fn load_tracks(&self, loader: &mut Loader<'_>, count: usize) -> Result<Vec<Track>, LoadError> {
        let mut tracks = vec![Track::new(); count];
        let track_of = |key| self.layout.track(key).filter(|&it| it < count);
        for _ in 0..loader.cursor.count()? {
            let chunk = ChunkId::checked(loader.cursor.count()?);
            let chunk = chunk.ok_or(LoadError::Corrupt("a logged page is in no chunk"))?.index();
            let Some(column) = loader.column_ref()? else { continue };
            if loader.targets(column).all(|it| track_of(it).is_none()) {
                continue;
            }
            let page = loader.column(column)?;
            let Some(track) = track_of(page.descriptor().key()) else { continue };
            let track = &mut tracks[track];
            if track.len() <= chunk {
                loader.spend((chunk + 1 - track.len()) * size_of_val(&page))?;
                track.resize(chunk + 1, None);
            }
            track[chunk] = Some(page);
        }
        Ok(tracks)
    }
}

impl LogTick {
    fn save_pages(&self, saver: &mut Saver) -> Result<(), SaveError> {
        self.slots.save(saver)?;
        let places = self.tracks.iter().flat_map(|track| track.iter().enumerate());
        let mut pages = places.filter_map(|(chunk, page)| Some((chunk, page.as_ref()?)));
        saver.bytes.put_count(pages.clone().count());
        pages.try_for_each(|(chunk, page)| {
            saver.bytes.put_count(chunk);
            saver.column(ChunkId::new(chunk), page)
        })
    }
}

/// Checks that each page has a row for every entity that the slots put in its chunk.
fn check_rows(slots: &SlotTable, tracks: &[Track]) -> Result<(), LoadError> {
    let mut rows = vec![usize::MAX; tracks.iter().map(Vec::len).max().unwrap_or(0)];
    for (chunk, page) in tracks.iter().flat_map(|track| track.iter().enumerate()) {
        rows[chunk] = rows[chunk].min(page.as_ref().map_or(usize::MAX, |page| page.len()));
    }
    let is_there =
        slots.places().all(|it| rows.get(it.chunk().index()).is_none_or(|&n| it.row() < n));
    if is_there { Ok(()) } else { Err(LoadError::Corrupt("a logged entity has no row")) }
}

/// Writes whether they differ from those of the tick before and, if so, all of them.
fn save_teleports(teleports: Option<&Teleports>, before: Option<&Teleports>, out: &mut Vec<u8>) {
    let changed = teleports.filter(|&now| before.is_none_or(|before| **before != **now));
    out.put(changed.is_some());
    if let Some(teleports) = changed {
        let mut sorted: Vec<_> = teleports.iter().collect();
        sorted.sort_unstable();
        out.put_count(sorted.len());
        for (&entity, &tick) in sorted {
            out.put(entity);
            out.put(tick);
        }
    }
}

fn load_teleports(loader: &mut Loader<'_>, teleports: &mut Teleports) -> Result<(), LoadError> {
    let cursor = &mut loader.cursor;
    if cursor.get()? {
        let entries = (0..cursor.count()?).map(|_| Ok((cursor.get()?, cursor.get()?)));
        *teleports = Counted::new(entries.collect::<Result<_, LoadError>>()?);
    }
    Ok(())
}
