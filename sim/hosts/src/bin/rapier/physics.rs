//! Rapier as an exclusive step. All that it remembers is in a resource, so it is rolled back too.

use nextthink::StateHasher;
use nextthink::prelude::*;
use rapier3d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder, RigidBodyHandle, Vector};

/// Asks for a body. An entity has one for as long as it has this and a `Position`.
#[derive(Component, Clone, Copy)]
pub struct Ball {
    pub radius: f32,
}

/// The impulse that the next step applies. Thinks and handlers add to it.
#[derive(Component, Clone, Copy, Default)]
pub struct Impulse(pub Vec3);

/// Links an entity to its body, whose `user_data` links back.
#[derive(Component, Clone, Copy)]
pub struct Body(RigidBodyHandle);

#[derive(Resource, Clone)]
pub struct Physics(Rapier);

impl Physics {
    /// A floor at z = 0.
    pub fn with_floor() -> Self {
        let mut rapier = PhysicsWorld { gravity: Vector::Z * -9.81, ..PhysicsWorld::new() };
        let floor = ColliderBuilder::cuboid(500.0, 500.0, 1.0).translation(-Vector::Z);
        rapier.insert_collider(floor, None);
        Self(Rapier(rapier))
    }

    /// The entities that have bodies.
    pub fn owners(&self) -> impl Iterator<Item = Entity> {
        self.0.0.bodies.iter().filter_map(|(_, body)| Entity::from_bits(body.user_data as u64))
    }
}

struct Rapier(PhysicsWorld);

/// Each tick writes to a clone, and leaves the original in the last snapshot. Rapier's pipelines are
/// scratch space that cannot be cloned, so every tick starts with new ones.
impl Clone for Rapier {
    fn clone(&self) -> Self {
        let Self(old) = self;
        Self(PhysicsWorld {
            gravity: old.gravity,
            integration_parameters: old.integration_parameters,
            islands: old.islands.clone(),
            broad_phase: old.broad_phase.clone(),
            narrow_phase: old.narrow_phase.clone(),
            bodies: old.bodies.clone(),
            colliders: old.colliders.clone(),
            impulse_joints: old.impulse_joints.clone(),
            multibody_joints: old.multibody_joints.clone(),
            soft_bodies: old.soft_bodies.clone(),
            physics_pipeline: Default::default(),
            collision_pipeline: Default::default(),
            ccd_solver: Default::default(),
        })
    }
}

/// Contacts are left out: a difference there shows in the bodies a step later.
impl StateHash for Rapier {
    fn hash_state(&self, hasher: &mut StateHasher) {
        for (_, body) in self.0.bodies.iter() {
            hasher.add(&[body.translation(), body.linvel(), body.angvel()].map(|it| it.to_array()));
            hasher.add(&body.rotation().to_array());
        }
    }
}

pub fn step(world: &mut World, step: &Step) {
    // Taken out, so that it and the components can be borrowed together.
    let mut physics = world.remove_resource::<Physics>().expect("the world was given physics");
    let rapier = &mut physics.0.0;
    remove_bodies(world, rapier);
    add_bodies(world, rapier);
    for (body, impulse) in world.query_mut::<(&Body, &mut Impulse)>() {
        let impulse = std::mem::take(&mut impulse.0);
        rapier.bodies[body.0].apply_impulse(impulse.to_array().into(), true);
    }
    rapier.step();
    let bodies = &rapier.bodies;
    world.query_mut::<(&Body, &mut Position)>().par_for_each(step.crew, |(body, position)| {
        position.0 = bodies[body.0].translation().to_array().into();
    });
    world.insert_resource(physics);
}

fn remove_bodies(world: &mut World, rapier: &mut PhysicsWorld) {
    let owners = rapier
        .bodies
        .iter()
        .filter_map(|(handle, body)| Some((handle, Entity::from_bits(body.user_data as u64)?)));
    let is_wanted = |it| world.get::<Ball>(it).is_some() && world.get::<Position>(it).is_some();
    for (handle, owner) in Vec::from_iter(owners.filter(|&(_, owner)| !is_wanted(owner))) {
        rapier.remove_body(handle);
        world.remove::<Body>(owner);
    }
}

fn add_bodies(world: &mut World, rapier: &mut PhysicsWorld) {
    let newcomers = world.query::<(Entity, &Ball, &Position, Without<Body>)>();
    for (entity, ball, at) in Vec::from_iter(newcomers.map(|(it, ball, at, _)| (it, *ball, at.0))) {
        let body = RigidBodyBuilder::dynamic().translation(at.to_array().into());
        let body = body.user_data(entity.to_bits().into());
        let (handle, _) = rapier.insert(body, ColliderBuilder::ball(ball.radius).restitution(0.4));
        world.insert(entity, Body(handle)).expect("the query has just found it");
    }
}
