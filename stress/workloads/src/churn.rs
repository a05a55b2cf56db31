//! About 10% of the world is replaced each tick, and 2% changes archetype.

use nextthink::prelude::*;
use nextthink::{Builder, indices_where};

use super::hashing::{Dice, Digest, sum};
use super::{Form, Id, Velocity, Workload, advance, advance_all};

#[derive(Component, Clone, Copy)]
struct Life(u32);

/// The tick at which the spark caught fire.
#[derive(Component, Clone, Copy)]
struct Burning(u32);

#[derive(Clone, Copy)]
struct Rules {
    dice: Dice,
    sparks: u32,
}

/// The workload, for this many entities.
pub fn set_up(sparks: u32, seed: u64, form: Form) -> Workload {
    let rules = Rules { dice: Dice::new(seed), sparks };
    let populate = Box::new(move |world: &mut World| {
        world.spawn_batch((0..sparks).map(|id| rules.spark(id, Tick(0))));
    });
    let builder = Simulation::builder();
    let builder = match form {
        Form::Plain => plain(builder, rules),
        Form::Tuned => tuned(builder, rules),
    };
    Workload { builder, populate, checksum }
}

fn plain(builder: Builder, rules: Rules) -> Builder {
    let age = move |cx: &mut Think, id: &Id, life: &mut Life| {
        life.0 -= 1;
        if life.0 == 0 {
            rules.replace(cx, id);
        }
    };
    let ignite = move |cx: &mut Think, id: &Id, life: &Life, burning: Option<&Burning>| {
        if rules.is_touched(id, cx.tick()) && life.0 > 0 {
            toggle(cx, burning.is_some());
        }
    };
    builder.think(advance).think(age).named("age").think(ignite).named("ignite")
}

fn tuned(builder: Builder, rules: Rules) -> Builder {
    let builder = builder.think(advance_all).think(
        #[inline(always)]
        move |cx: &mut Batch, ids: &[Id], lives: &mut [Life]| {
            lives.iter_mut().for_each(|life| life.0 -= 1);
            for index in indices_where(lives, |life| life.0 == 0) {
                rules.replace(&mut cx.at(index), &ids[index]);
            }
        },
    );
    let builder = builder.named("age").think(
        #[inline(always)]
        move |cx: &mut Batch, ids: &[Id], lives: &[Life], burning: Option<&[Burning]>| {
            let tick = cx.tick();
            for index in indices_where(ids, |id| rules.is_touched(id, tick)) {
                if lives[index].0 > 0 {
                    toggle(&mut cx.at(index), burning.is_some());
                }
            }
        },
    );
    builder.named("ignite")
}

impl Rules {
    #[inline(always)]
    fn spark(&self, id: u32, tick: Tick) -> (Id, Position, Velocity, Life) {
        let roll = self.dice.roll(id, tick);
        let life = Life(1 + roll.below(6, 20));
        (Id(id), Position(roll.unit3(0) * 1000.0), Velocity(roll.unit3(3) - 0.5), life)
    }

    #[inline(always)]
    fn replace(&self, cx: &mut Think, id: &Id) {
        cx.despawn();
        cx.spawn(self.spark(id.0.wrapping_add(self.sparks), cx.tick()));
    }

    #[inline]
    fn is_touched(&self, id: &Id, tick: Tick) -> bool {
        self.dice.roll(id.0, tick).is_one_in_50(7)
    }
}

#[inline]
fn toggle(cx: &mut Think, is_burning: bool) {
    if is_burning {
        cx.remove::<Burning>(cx.entity());
    } else {
        cx.insert(cx.entity(), Burning(cx.tick().0 as u32));
    }
}

fn checksum(snapshot: &Snapshot) -> u64 {
    let sparks = snapshot.query::<(&Id, &Position, &Life, Option<&Burning>)>();
    sum(sparks.map(|(id, position, life, burning)| {
        Digest::default().int(id.0).vector(position.0).int(life.0).int(burning.map_or(0, |it| it.0))
    }))
}
