//! The worlds of one process.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};

use nextthink_core::save::engine::Catalogue;
use nextthink_core::{Entity, Tick};
use nextthink_jobs::{Crew, Timings};

use super::error::{IdTaken, TransferError, WorldError};
use super::remote::Links;
use super::requests::{Request, mail_for, requests};
use super::terms::WorldId;
use super::{border, cargo};
use crate::error::TickError;
use crate::rollback::RollbackError;
use crate::simulation::Simulation;

/// How a [`Transfer`](super::Transfer) ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct Move {
    /// The source.
    pub from: WorldId,
    /// The destination.
    pub to: WorldId,
    /// The handle in the source of the entity that asked.
    pub entity: Entity,
    /// Its handle in the destination, or why it stays.
    pub outcome: Result<Entity, TransferError>,
}

/// Simulations that tick side by side, and pass entities to each other. Index it by [`WorldId`].
#[derive(Debug)]
pub struct Worlds {
    pub(super) simulations: BTreeMap<WorldId, Simulation>,
    pub(super) links: Links,
    /// Those that have not yet had the tick that failed.
    behind: BTreeSet<WorldId>,
    moves: Vec<Move>,
    crew: Crew,
    timings: Timings,
}

/// The catalogue of each world that has taken entities in from this one, whose manifest it has.
type Catalogues = BTreeMap<WorldId, Catalogue>;

impl Worlds {
    /// No worlds yet. Give this and each simulation a clone of one [`Pool`](crate::jobs::Pool).
    pub fn new(executor: impl Into<Crew>) -> Self {
        let (simulations, links, behind, moves, timings) = Default::default();
        Self { simulations, links, behind, moves, crew: executor.into(), timings }
    }

    /// Adds a world, at whatever tick it has reached.
    pub fn add(&mut self, id: WorldId, simulation: Simulation) -> Result<(), IdTaken> {
        if self.simulations.contains_key(&id) {
            return Err(IdTaken { id, simulation: simulation.into() });
        }
        self.simulations.insert(id, simulation);
        if !self.behind.is_empty() {
            self.behind.insert(id);
        }
        Ok(())
    }

    /// Takes a world out.
    pub fn remove(&mut self, id: WorldId) -> Option<Simulation> {
        self.behind.remove(&id);
        self.simulations.remove(&id)
    }

    /// One of the worlds.
    pub fn get(&self, id: WorldId) -> Option<&Simulation> {
        self.simulations.get(&id)
    }

    /// One of the worlds, for editing.
    pub fn get_mut(&mut self, id: WorldId) -> Option<&mut Simulation> {
        self.simulations.get_mut(&id)
    }

    /// Every world, in the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = (WorldId, &Simulation)> {
        self.simulations.iter().map(|(&id, sim)| (id, sim))
    }

    /// Carries out the transfers that have been asked for, and then ticks all worlds in parallel.
    ///
    /// # Errors
    ///
    /// That of the first world whose tick failed. The next call ticks only those that failed, so
    /// the result is as if none had.
    pub fn tick(&mut self) -> Result<(), WorldError<TickError>> {
        if self.behind.is_empty() {
            self.transfer();
            self.behind.extend(self.simulations.keys());
        }
        let due = self.simulations.iter_mut().filter(|(id, _)| self.behind.contains(*id));
        let mut jobs: Vec<_> = due.map(|(&id, sim)| (id, sim, Ok(()))).collect();
        self.crew.for_each_timed(&mut self.timings, &mut jobs, |(_, sim, result), _| {
            *result = sim.tick();
        });
        jobs.retain(|(.., result)| result.is_err());
        self.behind = jobs.iter().map(|&(id, ..)| id).collect();
        let name = |(world, _, result): (_, _, Result<_, _>)| {
            result.map_err(|error| WorldError { world, error })
        };
        jobs.into_iter().try_for_each(name)
    }

    /// The transfers that ended at the start of the last tick, by source and then in row order.
    pub fn moves(&self) -> &[Move] {
        &self.moves
    }

    /// Takes every world back by this many ticks, as [`Simulation::rollback`] does. Going back in
    /// one world alone could lose or repeat the entities that have moved since.
    ///
    /// # Errors
    ///
    /// If a world has not kept that many. Nothing has then changed.
    pub fn rollback(&mut self, ticks: u64) -> Result<(), WorldError<RollbackError>> {
        let mut targets = Vec::new();
        for (world, sim) in self.iter() {
            let is_ahead = !self.behind.is_empty() && !self.behind.contains(&world);
            let (oldest, newest) = (oldest_kept(sim).tick(), sim.snapshot().tick());
            let ticks = ticks.saturating_add(is_ahead.into());
            let wanted = Tick(newest.0.saturating_sub(ticks));
            if ticks > newest.0 - oldest.0 {
                return Err(WorldError { world, error: RollbackError { wanted, oldest, newest } });
            }
            targets.push(wanted);
        }
        for ((&world, sim), tick) in self.simulations.iter_mut().zip(targets) {
            sim.rollback(tick).map_err(|error| WorldError { world, error })?;
        }
        self.behind.clear();
        self.moves.clear();
        Ok(())
    }

    fn transfer(&mut self) {
        self.moves.clear();
        // All are packed before any arrives, so no order of worlds shows in what they carry.
        let mut departures = Vec::new();
        for (&from, sim) in &mut self.simulations {
            let requests = requests(sim.world());
            if !requests.is_empty() {
                sim.take_in_inputs();
                let jobs = requests.iter().zip(mail_for(sim, &requests));
                let packed: Vec<_> =
                    jobs.map(|(it, mail)| cargo::pack(sim, &it.members, &mail)).collect();
                departures.push((from, requests, packed));
            }
        }
        for (from, requests, packed) in departures {
            let mut catalogues = Catalogues::new();
            for (request, cargo) in requests.into_iter().zip(packed) {
                let (to, entity) = (request.to, request.members[0]);
                let sent = cargo.map_err(TransferError::from);
                let sent =
                    sent.and_then(|cargo| self.send(from, &request, &cargo, &mut catalogues));
                if sent.is_err() {
                    border::withdraw_requests(self[from].world_mut(), &request.members);
                    border::refuse(&mut self[from], entity, to);
                }
                self.moves.extend(sent.transpose().map(|outcome| Move {
                    from,
                    to,
                    entity,
                    outcome,
                }));
            }
        }
    }

    /// The root's new handle; `None` if another process has yet to answer.
    fn send(
        &mut self,
        from: WorldId,
        Request { to, members }: &Request,
        cargo: &[u8],
        catalogues: &mut Catalogues,
    ) -> Result<Option<Entity>, TransferError> {
        if from == *to {
            return Err(TransferError::AlreadyThere(from));
        }
        let Some(destination) = self.get(*to) else {
            return self.ship(from, *to, members, cargo).map(|()| None);
        };
        if !catalogues.contains_key(to) {
            destination.manifest().compare(self[from].manifest())?;
            catalogues.insert(*to, cargo::catalogue(destination));
        }
        let root = border::admit(&mut self[*to], &catalogues[to], from, cargo)?;
        self[from].world_mut().emigrate(members[0]);
        Ok(Some(root))
    }
}

/// The snapshot that no rollback can undo.
pub(super) fn oldest_kept(sim: &Simulation) -> &crate::Snapshot {
    sim.kept_snapshots().next().unwrap_or(sim.snapshot())
}

impl Index<WorldId> for Worlds {
    type Output = Simulation;

    fn index(&self, id: WorldId) -> &Simulation {
        self.get(id).unwrap_or_else(|| panic!("there is no {id}"))
    }
}

impl IndexMut<WorldId> for Worlds {
    fn index_mut(&mut self, id: WorldId) -> &mut Simulation {
        self.get_mut(id).unwrap_or_else(|| panic!("there is no {id}"))
    }
}
