//! Where the soldiers are drawn: between two ticks, and on the floor plan.

use nextthink::glam::Vec2;
use nextthink::prelude::*;
use nextthink::{InterpolateError, Moment};
use nextthink_workloads::skirmish::plan::FloorPlan;
use nextthink_workloads::skirmish::{Health, Target};

pub struct Scene {
    pub plan: FloorPlan,
    positions: Vec<(Entity, Position)>,
}

pub struct Soldier {
    entity: Entity,
    pub at: Vec2,
    pub team: u8,
    /// From 0 to 1.
    pub health: f32,
}

impl Scene {
    pub fn new(plan: FloorPlan) -> Self {
        Self { plan, positions: Vec::new() }
    }

    pub fn sample(&mut self, world: &Snapshot, moment: Moment) -> Result<(), InterpolateError> {
        world.log().series::<Position>().sample_all(moment, &mut self.positions)
    }

    pub fn locate(&self, point: Vec3) -> Vec2 {
        self.plan.canvas.locate(point.truncate())
    }

    /// Those of the sample that are alive in `world`.
    pub fn soldiers(&self, world: &Snapshot) -> impl Iterator<Item = Soldier> {
        self.positions.iter().filter_map(|&(entity, position)| {
            let health = world.get::<Health>(entity)?.0.max(0) as f32 / Health::FULL.0 as f32;
            let team = world.get::<Layer>(entity)?.0 & 1;
            Some(Soldier { entity, at: self.locate(position.0), team, health })
        })
    }

    pub fn pick(&self, world: &Snapshot, point: Vec2, reach: f32) -> Option<Entity> {
        let distances = self.soldiers(world).map(|it| (it.entity, it.at.distance(point)));
        Some(distances.filter(|it| it.1 <= reach).min_by(|a, b| a.1.total_cmp(&b.1))?.0)
    }

    /// The places of a soldier and of its target, as far as they are alive.
    pub fn aim_of(&self, world: &Snapshot, soldier: Entity) -> Vec<Vec2> {
        let target = world.get::<Target>(soldier).and_then(|target| target.0);
        let place = |entity| Some(self.soldiers(world).find(|it| it.entity == entity)?.at);
        [Some(soldier), target].into_iter().map_while(|entity| place(entity?)).collect()
    }
}
