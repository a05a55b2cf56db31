//! Battle's steps, for one entity at a time.

use nextthink::Builder;
use nextthink::prelude::*;

use super::{Damage, Health, Rules, Target, chase, enemies, flight, looks_around};
use crate::{Cooldown, Id, Velocity};

pub fn thinks(builder: Builder, rules: Rules) -> Builder {
    let march = move |position: &mut Position, velocity: &Velocity| {
        position.0 = rules.marched(position.0, velocity.0);
    };
    let fire =
        move |cx: &mut Think, id: &Id, at: &Position, target: &Target, wait: &mut Cooldown| {
            if wait.0 > 0 {
                wait.0 -= 1;
            } else if target.0.is_some() {
                wait.0 = rules.launch(cx, id, at, target);
            }
        };
    let die = move |cx: &mut Think, id: &Id, health: &Health| {
        if health.0 <= 0 {
            rules.replace(cx, id);
        }
    };
    let builder = builder.think(acquire).think(steer).think(march).named("march");
    builder.think(fire).named("fire").think(die).named("die").think(fly)
}

fn acquire(cx: &mut Think, id: &Id, team: &Layer, position: &Position, target: &mut Target) {
    if looks_around(id, cx.tick()) {
        target.0 = enemies(cx.world(), team, position).nearest().map(|found| found.entity);
    }
}

fn steer(cx: &mut Think, position: &Position, target: &mut Target, velocity: &mut Velocity) {
    let Some(enemy) = target.0 else { return };
    let Some(goal) = cx.world().get::<Position>(enemy) else { return target.0 = None };
    *velocity = chase(position.0, goal.0);
}

fn fly(cx: &mut Think, position: &mut Position, target: &Target, damage: &Damage) {
    let Some(enemy) = target.0 else { return cx.despawn() };
    let Some(goal) = cx.world().get::<Position>(enemy) else { return cx.despawn() };
    let has_hit;
    (position.0, has_hit) = flight(position.0, goal.0);
    if has_hit {
        cx.send(enemy, *damage);
        cx.despawn();
    }
}
