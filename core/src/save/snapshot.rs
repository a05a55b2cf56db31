//! Saves and loads a whole snapshot.

use std::io::Write;

use super::container::{Format, write_frame};
use super::diff::Difference;
use super::error::{LoadError, SaveError};
use super::loader::Loader;
use super::saver::Saver;
use super::world;
use crate::codec::Put;
use crate::log::Log;
use crate::record::CommitRecord;
use crate::snapshot::Snapshot;
use crate::state::WorldState;
use crate::tick::Tick;

/// Beyond any simulation's reach, and far from where deadlines saturate.
const LAST_TICK: Tick = Tick(1 << 63);

/// What a tick keeps beside the world.
pub trait Extra {
    /// Writes what must be read before the world is.
    fn save_heading(&self, saver: &mut Saver);
    fn save(&self, saver: &mut Saver) -> Result<(), SaveError>;
    fn diff(&self, other: &Self) -> Option<Difference>;
}

impl<X: Extra> Snapshot<X> {
    /// Writes all that later ticks can depend on, for `Builder::load`. Any thread may do so while
    /// ticks go on. The save is put together in memory, so nothing is written if it cannot be.
    pub fn save(&self, mut out: impl Write) -> Result<(), SaveError> {
        let mut saver = Saver::default();
        self.save_payload(&mut saver)?;
        Format::SAVE.write_header(&mut out)?;
        Ok(write_frame(&mut out, &saver.bytes)?)
    }

    /// [`save`](Self::save), atomically: even after a crash, `path` has what it had before or the
    /// whole save. It returns once that is on the disk.
    #[cfg(not(target_family = "wasm"))]
    pub fn save_to_path(&self, path: impl AsRef<std::path::Path>) -> Result<(), SaveError> {
        super::file::replace(path.as_ref(), |file| self.save(file))
    }

    #[doc(hidden)]
    pub fn save_payload(&self, saver: &mut Saver) -> Result<(), SaveError> {
        self.extra().save_heading(saver);
        saver.bytes.put(self.tick());
        world::save(self, self.commit_record(), saver)?;
        self.log().save(saver)?;
        self.extra().save(saver)
    }
}

/// A snapshot without what the tick keeps beside the world, which comes next in the payload.
pub struct Loaded {
    pub tick: Tick,
    pub world: WorldState,
    pub record: CommitRecord,
    pub log: Log,
}

impl Loaded {
    /// The components of `host` keep their ids, and the log is laid out like `host_log`.
    pub fn read(
        loader: &mut Loader<'_>,
        host: &WorldState,
        host_log: &Log,
    ) -> Result<Self, LoadError> {
        let tick = loader.cursor.get()?;
        if tick > LAST_TICK {
            return Err(LoadError::Corrupt("the tick is absurdly late"));
        }
        let (world, record) = world::load(loader, host)?;
        let log = host_log.load(loader, tick, &world)?;
        Ok(Self { tick, world, record, log })
    }
}
