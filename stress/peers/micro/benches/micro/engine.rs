//! Each engine's own way to edit and read a world, so that a benchmark is written once.

use std::hint::black_box;

use crate::components::{Body, body};

/// A component of all three engines.
pub trait Shared: nextthink::Component + bevy_ecs::component::Component + Copy {}

impl<T: nextthink::Component + bevy_ecs::component::Component + Copy> Shared for T {}

pub trait Engine: Default {
    type Entity: Copy;

    fn spawn(&mut self, body: Body) -> Self::Entity;
    fn spawn_batch(&mut self, bodies: impl Iterator<Item = Body>) -> Vec<Self::Entity>;
    fn despawn(&mut self, entity: Self::Entity);
    fn insert(&mut self, entity: Self::Entity, component: impl Shared);
    fn remove<T: Shared>(&mut self, entity: Self::Entity);
    fn get<T: Shared>(&self, entity: Self::Entity) -> Option<T>;

    /// A world of `count` bodies, and their handles in the same random order on every engine.
    fn populated(count: u32) -> (Self, Vec<Self::Entity>) {
        let mut engine = Self::default();
        let mut entities = engine.spawn_batch((0..count).map(body));
        fastrand::Rng::with_seed(1).shuffle(&mut entities);
        black_box((engine, entities))
    }
}

#[derive(Default)]
pub struct Nextthink(pub nextthink::World);

impl Engine for Nextthink {
    type Entity = nextthink::Entity;

    fn spawn(&mut self, body: Body) -> Self::Entity {
        self.0.spawn(body)
    }

    fn spawn_batch(&mut self, bodies: impl Iterator<Item = Body>) -> Vec<Self::Entity> {
        self.0.spawn_batch(bodies)
    }

    fn despawn(&mut self, entity: Self::Entity) {
        assert!(self.0.despawn(entity));
    }

    fn insert(&mut self, entity: Self::Entity, component: impl Shared) {
        self.0.insert(entity, (component,)).unwrap();
    }

    fn remove<T: Shared>(&mut self, entity: Self::Entity) {
        self.0.remove::<T>(entity).unwrap();
    }

    fn get<T: Shared>(&self, entity: Self::Entity) -> Option<T> {
        self.0.get(entity).copied()
    }
}

#[derive(Default)]
pub struct Hecs(pub hecs::World);

impl Engine for Hecs {
    type Entity = hecs::Entity;

    fn spawn(&mut self, body: Body) -> Self::Entity {
        self.0.spawn(body)
    }

    fn spawn_batch(&mut self, bodies: impl Iterator<Item = Body>) -> Vec<Self::Entity> {
        self.0.spawn_batch(bodies).collect()
    }

    fn despawn(&mut self, entity: Self::Entity) {
        self.0.despawn(entity).unwrap();
    }

    fn insert(&mut self, entity: Self::Entity, component: impl Shared) {
        self.0.insert_one(entity, component).unwrap();
    }

    fn remove<T: Shared>(&mut self, entity: Self::Entity) {
        self.0.remove_one::<T>(entity).unwrap();
    }

    fn get<T: Shared>(&self, entity: Self::Entity) -> Option<T> {
        self.0.get::<&T>(entity).ok().map(|component| *component)
    }
}

#[derive(Default)]
pub struct Bevy(pub bevy_ecs::world::World);

impl Engine for Bevy {
    type Entity = bevy_ecs::entity::Entity;

    fn spawn(&mut self, body: Body) -> Self::Entity {
        self.0.spawn(body).id()
    }

    fn spawn_batch(&mut self, bodies: impl Iterator<Item = Body>) -> Vec<Self::Entity> {
        self.0.spawn_batch(bodies).collect()
    }

    fn despawn(&mut self, entity: Self::Entity) {
        assert!(self.0.despawn(entity));
    }

    fn insert(&mut self, entity: Self::Entity, component: impl Shared) {
        self.0.entity_mut(entity).insert(component);
    }

    fn remove<T: Shared>(&mut self, entity: Self::Entity) {
        self.0.entity_mut(entity).remove::<T>();
    }

    fn get<T: Shared>(&self, entity: Self::Entity) -> Option<T> {
        self.0.get(entity).copied()
    }
}
