//! One side of the race: a contender, its own copy of the battle, and the audits of its clients.

use std::time::Duration;

use nextthink::prelude::*;

use crate::audit::Audit;
use crate::battle::Battle;
use crate::contender::{Contender, Cost, timed};

const AUDITED_CLIENTS: usize = 4;

pub struct Lane {
    pub name: &'static str,
    battle: Battle,
    sim: Simulation,
    contender: Box<dyn Contender>,
    audits: Vec<Audit>,
}

/// Means over the ticks of one run.
pub struct Figures {
    pub micros: f64,
    pub micros_without_search: f64,
    /// nextthink searches an index that its tick keeps up, so this bounds what `micros` leaves out.
    pub micros_with_simulation: f64,
    pub bytes_per_client: f64,
    pub held_per_client: f64,
}

impl Lane {
    pub fn new(
        name: &'static str,
        battle: Battle,
        sim: Simulation,
        contender: impl Contender + 'static,
    ) -> Self {
        let audits = (0..battle.players.min(AUDITED_CLIENTS)).map(|_| Audit::default()).collect();
        Self { name, battle, sim, contender: Box::new(contender), audits }
    }

    pub fn run(&mut self, ticks: u64) -> Result<Figures, String> {
        let (mut time, mut search_time, mut bytes, mut held) =
            (Duration::ZERO, Duration::ZERO, 0, 0);
        let mut simulating = Duration::ZERO;
        for _ in 0..ticks {
            timed(&mut simulating, || self.sim.tick()).expect("no think panics");
            let cost = self.contender.replicate(&self.sim);
            self.audit(&cost)?;
            time += cost.time;
            search_time += cost.search_time;
            bytes += cost.bytes.iter().sum::<usize>();
            held += self.audits.iter().map(Audit::held_count).sum::<usize>();
        }
        let ticks = ticks as f64;
        Ok(Figures {
            micros: time.as_secs_f64() * 1e6 / ticks,
            micros_without_search: (time - search_time).as_secs_f64() * 1e6 / ticks,
            micros_with_simulation: (time + simulating).as_secs_f64() * 1e6 / ticks,
            bytes_per_client: bytes as f64 / ticks / self.battle.players as f64,
            held_per_client: held as f64 / ticks / self.audits.len() as f64,
        })
    }

    fn audit(&mut self, cost: &Cost) -> Result<(), String> {
        let (name, world) = (self.name, self.sim.snapshot());
        let avatars = self.battle.avatars(world);
        for (client, (audit, &(_, eye))) in self.audits.iter_mut().zip(&avatars).enumerate() {
            if !audit.is_due(cost.bytes[client] > 0) {
                continue;
            }
            let verdict = audit.check(world, eye, &self.contender.held_by(client));
            let tick = world.tick().0;
            verdict.map_err(|fault| format!("at tick {tick}, {name}'s client {client} {fault}"))?;
        }
        Ok(())
    }
}
