//! The life of one simulation, in step with an inline twin that no reader or fuse disturbs.

use std::sync::Arc;

use nextthink::jobs::{Crew, Inline, Pool};
use nextthink::prelude::*;
use nextthink::{Culprit, OnPanic, Random, StateHasher, TickError, WorldState};

use super::audit::audit;
use super::faults::{self, Cursed};
use super::readers::Readers;
use super::token::Token;
use super::tried::Tried;
use super::violation::{Violation, ensure};
use super::{game, host, jitter, pick};

pub struct Round {
    sim: Simulation,
    twin: Simulation,
    despawns_offenders: bool,
    readers: Readers,
    /// A snapshot of each to go back to, and their hash at the time.
    saved: Option<([Arc<Snapshot>; 2], u64)>,
    random: Random,
}

impl Round {
    pub fn start(number: usize, seed: u64, pool: &Pool) -> Result<Self, Violation> {
        let (mut random, despawns_offenders) = (Random::new(seed), number % 2 == 1);
        let first = Tick(pick(&mut random, &[0, (1 << 16) - 20, (1 << 32) - 20]));
        let history = pick(&mut random, &[1, 3, 16]);
        let build = |crew| {
            let world = host::first_world(&mut Random::new(!seed), first);
            let policy =
                if despawns_offenders { OnPanic::DespawnOffender } else { OnPanic::FailTick };
            let builder = Simulation::builder().world(world).seed(seed).first_tick(first);
            let builder = builder.on_panic(policy).log::<Position>().history(history);
            game::register(builder).executor(crew).build()
        };
        // Some rounds run as a server would, at full speed on the real clock.
        let crew = if number % 3 == 2 { Crew::new(pool.clone()) } else { jitter::crew(pool, seed) };
        let (sim, twin) = (build(crew)?, build(Crew::new(Inline))?);
        let readers = Readers::start(&sim.reader(), seed);
        Ok(Self { sim, twin, despawns_offenders, readers, saved: None, random })
    }

    pub fn step(&mut self, tried: &mut Tried) -> Result<(), Violation> {
        self.save_or_restore(tried)?;
        let seed = self.random.bits();
        let prepare = |sim: &mut Simulation, tried: &mut Tried| {
            let random = &mut Random::new(seed);
            host::meddle(sim, random, tried)?;
            host::curse(sim, random)
        };
        prepare(&mut self.twin, &mut Tried::default())?;
        let mut cursed = prepare(&mut self.sim, tried)?;
        if !self.despawns_offenders && !cursed.is_empty() {
            self.fail_and_lift(&std::mem::take(&mut cursed))?;
            tried.add("panics: ticks undone by a think or handler", 1);
        }

        if !self.tick_with_fuse(tried)? {
            self.sim.tick()?;
        }
        self.twin.tick()?;
        self.check_offenders(&cursed)?;
        tried.add("panics: offenders despawned", cursed.len());
        self.compare(tried)?;
        audit(self.sim.snapshot(), &mut self.random)?;
        if self.readers.have_failed() { self.readers.stop(tried) } else { Ok(()) }
    }

    pub fn finish(mut self, tried: &mut Tried) -> Result<(), Violation> {
        self.readers.stop(tried)?;
        drop(self);
        let alive = Token::alive();
        ensure!(alive <= 0, "{alive} values were never dropped");
        ensure!(alive >= 0, "{} values were dropped twice", -alive);
        tried.add("rounds, each ending without a leak", 1);
        Ok(())
    }

    fn save_or_restore(&mut self, tried: &mut Tried) -> Result<(), Violation> {
        if self.saved.is_none() || self.random.chance(0.05) {
            let snapshots = [&self.sim, &self.twin].map(|sim| sim.snapshot().clone());
            self.saved = Some((snapshots, self.sim.snapshot().state_hash()?));
        } else if let Some(([own, twins], hash)) = &self.saved
            && self.random.chance(0.03)
        {
            self.sim.restore(own);
            self.twin.restore(twins);
            ensure!(self.sim.snapshot().state_hash()? == *hash, "a restore gave another state");
            tried.add("host: restores", 1);
        }
        Ok(())
    }

    /// Both must fail alike. Then the host removes the cause.
    fn fail_and_lift(&mut self, cursed: &[Entity]) -> Result<(), Violation> {
        let (error, twins) = (try_tick(&mut self.sim)?, try_tick(&mut self.twin)?);
        ensure!(error == twins, "the tick gave {error:?}, but inline {twins:?}");
        let is_named = error.as_ref().and_then(culprit).is_some_and(|it| cursed.contains(&it));
        ensure!(is_named, "the tick should have named a cursed entity, but gave {error:?}");
        for world in [self.sim.world_mut(), self.twin.world_mut()] {
            cursed.iter().for_each(|&entity| _ = world.remove::<Cursed>(entity));
        }
        Ok(())
    }

    /// Now and then tries the tick with a panic that the twin is spared. Returns whether the tick
    /// happened, as it does if it clones too few values to reach the panic.
    fn tick_with_fuse(&mut self, tried: &mut Tried) -> Result<bool, Violation> {
        match self.random.range(0..25) {
            0 => {
                let error = faults::LAST_STAGE.lit(1, || try_tick(&mut self.sim))?;
                ensure!(error.is_some(), "a panic in an exclusive step went unreported");
                tried.add("panics: ticks undone by their last stage", 1);
                Ok(false)
            }
            1 => {
                let length = pick(&mut self.random, &[1, 30, 1000, 6000]);
                let error = faults::CLONE.lit(length, || try_tick(&mut self.sim))?;
                tried.add("panics: ticks undone by a Clone", error.iter().len());
                Ok(error.is_none())
            }
            _ => Ok(false),
        }
    }

    fn check_offenders(&self, cursed: &[Entity]) -> Result<(), Violation> {
        let offenders = self.sim.offenders();
        if let Some(error) = offenders.iter().find(|it| it.message != faults::MESSAGE) {
            return Err(error.into());
        }
        ensure!(offenders == self.twin.offenders(), "the offenders differ from those inline");
        let mut named: Vec<Entity> = offenders.iter().filter_map(culprit).collect();
        named.sort_unstable();
        ensure!(named == cursed, "{} offenders are not the {} cursed", named.len(), cursed.len());
        ensure!(!cursed.iter().any(|&it| self.sim.snapshot().contains(it)), "an offender lives");
        Ok(())
    }

    fn compare(&self, tried: &mut Tried) -> Result<(), Violation> {
        let (own, twins) = (self.sim.snapshot(), self.twin.snapshot());
        let (tick, record) = (own.tick(), own.commit_record());
        ensure!(own.state_hash()? == twins.state_hash()?, "tick {tick} differs from that inline");
        ensure!(
            record == twins.commit_record(),
            "the record of tick {tick} differs from that inline"
        );
        let [counts, inline] = [&self.sim, &self.twin].map(|sim| {
            let stats = sim.stats();
            [stats.entity_thinks, stats.messages, stats.dead_letters, stats.ignored_commands]
        });
        ensure!(counts == inline, "tick {tick} counted {counts:?}, but inline {inline:?}");

        let names = ["thinks", "messages", "messages to the dead", "commands for the dead"];
        names.into_iter().zip(counts).for_each(|(name, count)| tried.add(name, count as usize));
        tried.add("ticks, each equal to its inline twin", 1);
        tried.add("entities spawned", record.spawned.len());
        tried.add("entities despawned", record.despawned.len());
        tried.add("components added or removed", record.inserted.len() + record.removed.len());
        tried.raise_to("entities at most", own.len());
        Ok(())
    }
}

/// A tick that may meet an injected panic, and must then leave no trace.
fn try_tick(sim: &mut Simulation) -> Result<Option<TickError>, Violation> {
    let (before, tick) = (hash(sim.world())?, sim.snapshot().tick());
    let Err(error) = sim.tick() else { return Ok(None) };
    ensure!(error.message == faults::MESSAGE && error.tick == tick + 1, "{error}");
    let is_undone = hash(sim.world())? == before && sim.reader().latest().tick() == tick;
    ensure!(is_undone, "the world changed, although {error}");
    Ok(Some(error))
}

fn hash(world: &WorldState) -> Result<u64, Violation> {
    let mut hasher = StateHasher::default();
    hasher.add(world);
    Ok(hasher.finish()?)
}

fn culprit(error: &TickError) -> Option<Entity> {
    match error.culprit? {
        Culprit::Entity(entity) => Some(entity),
        _ => None,
    }
}
