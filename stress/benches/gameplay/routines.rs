//! Routines that wait and that step, beside scheduled thinks that do the same.

use nextthink::Plan;
use nextthink::prelude::*;

use crate::timing::{inline, median_ticks};

#[derive(Component, Clone)]
struct Count(u64);
#[derive(Component, Clone)]
struct Period(u64);

fn count(cx: &mut Think, total: &mut Count, period: &Period) {
    total.0 += 1;
    cx.think_in(period.0, count);
}

#[derive(Component, Clone)]
struct Counting(u64);

impl Routine for Counting {
    type Output = ();

    fn body(&mut self, _: &mut Think, me: &mut Own) -> Next {
        me.get::<&mut Count>().0 += 1;
        Next::sleep(self.0)
    }
}

/// Each entity acts once in `period` ticks, in its turn.
fn thinks(entities: u64, period: u64) -> Simulation {
    let mut sim = inline().think_when_due(count).build().expect("the scene is sound");
    let first = |index| NextThink::at(Tick(1 + index % period.min(100)), count);
    sim.world_mut().spawn_batch((0..entities).map(|it| (Count(0), Period(period), first(it))));
    warm(sim, period)
}

fn routines(entities: u64, period: u64, plan: impl Fn(Counting) -> Plan) -> Simulation {
    let mut sim = inline().routine::<Counting>().build().expect("the scene is sound");
    let turn = |delay| Routines::new(wait(delay).then(plan(Counting(period))));
    let turns: Vec<_> = match period {
        1 => vec![Routines::new(plan(Counting(1)))],
        _ => (0..100).map(turn).collect(),
    };
    let turns = turns.iter().cycle().take(entities as usize);
    sim.world_mut().spawn_batch(turns.map(|turn| (Count(0), turn.clone())));
    warm(sim, period)
}

fn warm(mut sim: Simulation, period: u64) -> Simulation {
    (0..2 + period.min(100)).for_each(|_| sim.tick().expect("the scene is sound"));
    sim
}

pub fn run() {
    const LONG: u64 = 1 << 20;
    let [asleep, waiting] =
        median_ticks([thinks(1_000_000, LONG), routines(1_000_000, LONG, Counting::into_plan)]);
    println!(
        "  a tick with 1,000,000 sleeping thinks {asleep:.0} ns, waiting routines {waiting:.0} ns"
    );

    let nested = |it: Counting| it.race(wait(LONG)).then(wait(1)).repeat();
    for (entities, period) in [(1_000, 1), (100_000, 1), (1_000_000, 1), (1_000_000, 100)] {
        let [think, step, nested] = median_ticks([
            thinks(entities, period),
            routines(entities, period, Counting::into_plan),
            routines(entities, period, nested),
        ])
        .map(|tick| tick / (entities / period) as f64);
        println!(
            "  {entities} entities, each every {period} ticks: a scheduled think {think:.1} ns, \
             a step {step:.1} ns, one in a race in a sequence in a repeat {nested:.1} ns"
        );
    }
}
