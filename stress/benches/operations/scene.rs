//! A town at rest: a ring of streets in three dimensions, whose people are of eight archetypes.

use nextthink::Random;
use nextthink::jobs::Inline;
use nextthink::prelude::*;

/// The entities that a sample of an operation works on.
pub const PICKS: usize = 100;

#[derive(Component, Clone, PartialEq)]
pub struct Purse(pub u64);
#[derive(Component, Clone)]
pub struct Name(pub String);
#[derive(Component, Clone)]
pub struct Errands(pub [u16; 10]);
#[derive(Component, Clone)]
pub struct Hat;
#[derive(Component, Clone)]
pub struct Sick(pub f32);
#[derive(Message, Clone)]
pub struct Pay(pub u64);
#[derive(Resource, Clone)]
pub struct Tax(pub u64);

class!(pub Person { Purse(0), Layer(2), Shape::cuboid(Vec3::ONE) });

pub struct Scene {
    pub sim: Simulation,
    pub people: Vec<Entity>,
    random: Random,
    radius: f32,
}

pub fn game() -> Builder {
    let game = Simulation::builder().executor(Inline).class::<Person>().resource(Tax(1));
    let game = game.on_message(|pay: &Pay, purse: &mut Purse| purse.0 += pay.0);
    game.declare::<(Name, Errands, Hat)>().lag_compensation().history(4).rollback(4)
}

fn add_person(world: &mut World, random: &mut Random, radius: f32) -> Entity {
    let (angle, street) = (random.unit() * 6.3, random.range(5..12) as f32 / 11.0);
    let ground = Vec3::new(angle.cos(), angle.sin(), 0.0) * radius * street;
    let place = Position(ground + Vec3::new(random.unit(), random.unit(), random.unit()) * 9.0);
    let entity = Person::spawn(world, place).entity();
    let inserted = [
        random.chance(0.3).then(|| world.insert(entity, Name(format!("person {entity}")))),
        random.chance(0.5).then(|| world.insert(entity, Errands([3; 10]))),
        random.chance(0.1).then(|| world.insert(entity, Hat)),
    ];
    assert!(inserted.iter().flatten().all(Result::is_ok));
    entity
}

impl Scene {
    pub fn new(size: usize) -> Self {
        let (mut world, mut random) = (World::new(), Random::new(77));
        let radius = (size as f32).sqrt() * 2.0;
        let people = (0..size).map(|_| add_person(&mut world, &mut random, radius)).collect();
        let sim = game().world(world).build().expect("the game is sound");
        let mut scene = Self { sim, people, random, radius };
        (0..5).for_each(|_| scene.tick());
        scene
    }

    /// Puts newcomers in the place of those that were picked.
    pub fn replace(&mut self, picked: &[Entity]) {
        let (world, stride) = (self.sim.world_mut(), self.people.len() / PICKS);
        for (group, &old) in self.people.chunks_exact_mut(stride).zip(picked) {
            world.despawn(old);
            let seat = group.iter_mut().find(|it| **it == old).expect("it was picked there");
            *seat = add_person(world, &mut self.random, self.radius);
        }
    }

    pub fn tick(&mut self) {
        self.sim.tick().expect("nothing panics");
    }

    /// Different people each time, and none twice.
    pub fn pick(&mut self) -> Vec<Entity> {
        let stride = self.people.len() / PICKS;
        let mut one = |group: &[Entity]| group[self.random.range(0..stride as i32) as usize];
        self.people.chunks_exact(stride).map(&mut one).collect()
    }

    /// Where some people are.
    pub fn spots(&mut self) -> Vec<Vec3> {
        let place = |sim: &Simulation, it| sim.world().get::<Position>(it).expect("all have one").0;
        self.pick().into_iter().map(|it| place(&self.sim, it)).collect()
    }

    /// Runs a tick in which some people have moved and been paid.
    pub fn stir(&mut self) {
        for person in self.pick() {
            self.sim.world_mut().get_mut::<Position>(person).expect("all have one").0.x += 0.1;
            self.sim.input_sender().send(person, Pay(1)).expect("there is room");
        }
        self.tick();
    }
}
