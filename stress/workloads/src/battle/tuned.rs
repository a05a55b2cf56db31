//! Battle's steps over slices. Lookups come first and arithmetic after, so that cache misses
//! overlap and the arithmetic vectorises.

use nextthink::glam::BVec3;
use nextthink::prelude::*;
use nextthink::space::nearest_of_each;
use nextthink::{Builder, Lookup, indices_where};

use super::{Damage, Health, Rules, Target, chase, enemies, flight, looks_around};
use crate::{Cooldown, Id, Velocity, axes, axes_mut};

/// Targets looked up at a time.
const BLOCK: usize = 256;

pub fn thinks(builder: Builder, rules: Rules) -> Builder {
    let builder = builder.think(
        #[inline(always)]
        |cx: &mut Batch, ids: &[Id], teams: &[Layer], at: &[Position], targets: &mut [Target]| {
            acquire(cx, ids, teams, at, targets);
        },
    );
    let builder = builder.named("acquire").think(
        #[inline(always)]
        |cx: &mut Batch, at: &[Position], targets: &mut [Target], velocities: &mut [Velocity]| {
            steer(cx, at, targets, velocities);
        },
    );
    let builder = builder.named("steer").think(
        #[inline(always)]
        move |positions: &mut [Position], velocities: &[Velocity]| {
            for (position, &velocity) in axes_mut(positions).iter_mut().zip(axes(velocities)) {
                *position = rules.marched(*position, velocity);
            }
        },
    );
    let builder = builder.named("march").think(
        #[inline(always)]
        move |cx: &mut Batch,
              ids: &[Id],
              at: &[Position],
              targets: &[Target],
              waits: &mut [Cooldown]| {
            // Those who were ready wrap round.
            waits.iter_mut().for_each(|wait| wait.0 = wait.0.wrapping_sub(1));
            for start in (0..waits.len()).step_by(BLOCK) {
                let mut is_ready = [false; BLOCK];
                is_ready
                    .iter_mut()
                    .zip(&waits[start..])
                    .for_each(|(it, wait)| *it = wait.0 == u32::MAX);
                for index in indices_where(&is_ready, |&it| it).map(|index| start + index) {
                    let target = &targets[index];
                    let launch =
                        |_| rules.launch(&mut cx.at(index), &ids[index], &at[index], target);
                    waits[index].0 = target.0.map_or(0, launch);
                }
            }
        },
    );
    let builder = builder.named("fire").think(
        #[inline(always)]
        move |cx: &mut Batch, ids: &[Id], healths: &[Health]| {
            for index in indices_where(healths, |health| health.0 <= 0) {
                rules.replace(&mut cx.at(index), &ids[index]);
            }
        },
    );
    let builder = builder.named("die").think(
        #[inline(always)]
        |cx: &mut Batch, at: &mut [Position], targets: &[Target], damages: &[Damage]| {
            fly(cx, at, targets, damages);
        },
    );
    builder.named("fly")
}

#[inline(always)]
fn acquire(
    cx: &mut Batch,
    ids: &[Id],
    teams: &[Layer],
    positions: &[Position],
    targets: &mut [Target],
) {
    let (world, tick) = (cx.world(), cx.tick());
    let looking = indices_where(ids, |id| looks_around(id, tick));
    let searches = looking.map(|index| (index, enemies(world, &teams[index], &positions[index])));
    nearest_of_each(searches, |index, found| targets[index].0 = found.map(|found| found.entity));
}

/// Where a block of targets are.
struct Goals {
    positions: [Vec3; BLOCK],
    is_found: [bool; BLOCK],
}

impl Goals {
    const NONE: Self = Self { positions: [Vec3::ZERO; BLOCK], is_found: [false; BLOCK] };

    #[inline(always)]
    fn look_up(&mut self, targets: &[Target], lookup: Lookup<'_, Position>) {
        let mut found = [None; BLOCK];
        for (found, target) in found.iter_mut().zip(targets) {
            *found = target.0.and_then(|enemy| lookup.get(enemy));
        }
        for ((goal, is_found), found) in
            self.positions.iter_mut().zip(&mut self.is_found).zip(found)
        {
            (*goal, *is_found) = (found.unwrap_or(&Position(Vec3::ZERO)).0, found.is_some());
        }
    }

    #[inline(always)]
    fn iter(&self) -> impl Iterator<Item = (&Vec3, &bool)> {
        self.positions.iter().zip(&self.is_found)
    }
}

#[inline(always)]
fn steer(
    cx: &mut Batch,
    positions: &[Position],
    targets: &mut [Target],
    velocities: &mut [Velocity],
) {
    let (lookup, mut goals) = (cx.world().lookup(), Goals::NONE);
    let written = targets.chunks_mut(BLOCK).zip(velocities.chunks_mut(BLOCK));
    for (positions, (targets, velocities)) in positions.chunks(BLOCK).zip(written) {
        goals.look_up(targets, lookup);
        for ((velocity, position), (&goal, &is_found)) in
            velocities.iter_mut().zip(positions).zip(goals.iter())
        {
            let (new, old) = (chase(position.0, goal).0, velocity.0);
            velocity.0 = Vec3::select(BVec3::splat(is_found), new, old);
        }
        for index in indices_where(&goals.is_found[..targets.len()], |&it| !it) {
            targets[index].0 = None;
        }
    }
}

#[inline(always)]
fn fly(cx: &mut Batch, positions: &mut [Position], targets: &[Target], damages: &[Damage]) {
    let (lookup, mut goals, mut ends) = (cx.world().lookup(), Goals::NONE, [false; BLOCK]);
    for (start, positions) in (0..).step_by(BLOCK).zip(positions.chunks_mut(BLOCK)) {
        goals.look_up(&targets[start..], lookup);
        for ((position, ends), (&goal, &is_found)) in
            positions.iter_mut().zip(&mut ends).zip(goals.iter())
        {
            let has_hit;
            (position.0, has_hit) = flight(position.0, goal);
            *ends = has_hit | !is_found;
        }
        for index in indices_where(&ends[..positions.len()], |&it| it) {
            let mut rocket = cx.at(start + index);
            if let Some(enemy) = targets[start + index].0.filter(|_| goals.is_found[index]) {
                rocket.send(enemy, damages[start + index]);
            }
            rocket.despawn();
        }
    }
}
