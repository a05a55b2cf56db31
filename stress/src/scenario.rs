//! What to simulate: all that the results depend on, apart from the number of ticks.

use std::fmt;
use std::path::PathBuf;

use clap::{Args, ValueEnum, value_parser};
use indicatif::HumanCount;

use crate::error::Error;
use crate::map_file;
use crate::workloads::{Form, Workload, battle, churn, skirmish, sleepers, swarm};

/// Already gigabytes for `battle`. More is likelier a slip than a plan.
pub const MOST_ENTITIES: i64 = 10_000_000;

#[derive(ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Dense arithmetic: seven cheap steps over every entity
    Swarm,
    /// About 1% of the world wakes each tick
    Sleepers,
    /// About 10% of the world is replaced each tick
    Churn,
    /// Two armies search, steer and fire homing rockets
    Battle,
    /// Two armies on a tile map or in a Quake level, with walls and lines of sight
    Skirmish,
}

impl Kind {
    pub fn has_armies(self) -> bool {
        matches!(self, Self::Battle | Self::Skirmish)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.to_possible_value().expect("no kind is skipped").get_name())
    }
}

#[derive(Args)]
pub struct Scenario {
    /// What to simulate
    pub workload: Kind,
    /// Entities at the start
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    #[arg(value_parser = value_parser!(u32).range(1..=MOST_ENTITIES))]
    pub entities: u32,
    /// Seeds every random draw
    #[arg(long, value_name = "S", default_value_t = 1)]
    pub seed: u64,
    /// How the workload is written. Sleepers and skirmish have one form, which serves as both
    #[arg(long, value_enum, default_value_t = Form::Plain)]
    pub form: Form,
    /// For skirmish: a Quake level (.bsp) or a Moving AI grid map [default: a grid made up from the seed]
    #[arg(long, value_name = "FILE")]
    pub map: Option<PathBuf>,
}

impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { workload, entities, seed, map, .. } = self;
        let place = map.as_ref().map(|path| format!(" on {}", path.display())).unwrap_or_default();
        write!(f, "{workload}{place}: {} entities, seed {seed}", HumanCount((*entities).into()))
    }
}

impl Scenario {
    pub fn set_up(&self) -> Result<Workload, Error> {
        let &Self { workload, entities, seed, form, ref map } = self;
        Ok(match (workload, map) {
            (Kind::Skirmish, Some(path)) if map_file::is_quake(path) => {
                skirmish::quake::set_up(entities, seed, map_file::load_quake(path)?)
                    .map_err(|cause| Error::in_file(path, cause))?
            }
            (Kind::Skirmish, Some(path)) => {
                skirmish::set_up(entities, seed, map_file::load_grid(path)?)
            }
            (Kind::Skirmish, None) => {
                skirmish::set_up(entities, seed, skirmish::made_up_map(entities, seed))
            }
            (_, Some(_)) => return Err(Error::UnusedMap(workload)),
            (Kind::Battle, None) if entities % 2 == 1 => return Err(Error::OddBattle(entities)),
            (Kind::Battle, None) => battle::set_up(entities, seed, form),
            (Kind::Swarm, None) => swarm::set_up(entities, seed, form),
            (Kind::Sleepers, None) => sleepers::set_up(entities, seed),
            (Kind::Churn, None) => churn::set_up(entities, seed, form),
        })
    }
}
