//! The derives reach every handle and tick of a value, or say which type hides some.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use nextthink::glam::DVec3;
use nextthink::prelude::*;
use nextthink::{RemapError, Remapper, StateHasher};

use crate::support::*;

fn handle(slot: u64) -> Entity {
    Entity::from_bits(1 << 32 | slot).unwrap()
}

/// Moves slots 1 and 2 to 12 and 11, from tick 100 to tick 40.
fn moved<T: Component>(mut value: T) -> Result<T, RemapError> {
    let movers = [(handle(1), handle(12)), (handle(2), handle(11))];
    let mut remapper = Remapper::new(movers, [Tick(100), Tick(40)], DVec3::X);
    value.remap(&mut remapper);
    remapper.check().map(|()| value)
}

#[derive(StateHash, Clone, Debug, PartialEq)]
enum Order {
    Rest,
    Follow { leader: Entity, until: Tick },
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
enum Team {
    Red,
}

#[derive(Component, Clone, Debug, PartialEq)]
struct Everything {
    nested: Vec<Option<Box<Order>>>,
    tuples: [(u8, Entity, f32, Tick); 1],
    shared: Arc<[Entity]>,
    queue: VecDeque<Entity>,
    sorted: BTreeMap<Entity, Tick>,
    hashed: HashMap<Entity, String>,
    goal: Position,
    heading: Vec3,
    teams: Vec<Team>,
    label: &'static str,
}

fn everything(one: Entity, two: Entity, tick: Tick, goal: Vec3) -> Everything {
    let follow = Order::Follow { leader: one, until: tick };
    Everything {
        nested: vec![None, Some(Order::Rest.into()), Some(follow.into())],
        tuples: [(1, two, 0.5, tick)],
        shared: [one, two].into(),
        queue: [two].into(),
        sorted: [(one, tick), (two, Tick(u64::MAX))].into(),
        hashed: [(one, "one".into()), (two, "two".into())].into(),
        goal: Position(goal),
        heading: Vec3::Y,
        teams: vec![Team::Red],
        label: "all",
    }
}

#[test]
fn handles_ticks_and_positions_are_rewritten_wherever_they_are() {
    let before = everything(handle(1), handle(2), Tick(105), Vec3::ZERO);
    assert_eq!(moved(before), Ok(everything(handle(12), handle(11), Tick(45), Vec3::X)));
}

#[test]
fn deadlines_keep_their_distance_and_never_stays_never() {
    let due = |tick| moved(NextThink::at(Tick(tick), "wake")).unwrap().due();
    assert_eq!([130, 10, u64::MAX].map(due), [Some(Tick(70)), Some(Tick(0)), None]);
}

#[test]
fn strangers_name_nobody_and_stay_apart() {
    #[derive(Component, Clone)]
    struct Foes(BTreeSet<Entity>);

    let foes = moved(Foes([0, 3, 11].map(handle).into())).unwrap().0;
    let mut world = World::new();
    world.spawn_batch([(); 20]);
    assert_eq!(foes.len(), 3);
    assert!(foes.iter().all(|&foe| !world.contains(foe) && !world.is_unborn(foe)));
}

#[test]
fn what_cannot_be_rewritten_is_refused_by_name() {
    #[derive(Clone, Hash)]
    struct OnlyHash<T>(Option<T>);
    #[derive(Clone)]
    struct ByHand(Entity);
    impl StateHash for ByHand {
        fn hash_state(&self, hasher: &mut StateHasher) {
            hasher.add(&self.0);
        }
    }
    #[derive(Clone)]
    struct Opaque;
    #[derive(Clone)]
    struct Underived;
    impl Component for Underived {}
    #[derive(Component, Clone)]
    enum Holder {
        Handle(OnlyHash<Entity>),
        Tick(OnlyHash<Tick>),
        ByHand(Vec<ByHand>),
        Opaque(Opaque),
        Early(BTreeSet<Tick>),
    }

    assert!(moved(Holder::Handle(OnlyHash(None))).is_ok());
    for (holder, name) in [
        (Holder::Handle(OnlyHash(Some(handle(1)))), "OnlyHash"),
        (Holder::Tick(OnlyHash(Some(Tick(1)))), "OnlyHash"),
        (Holder::ByHand(vec![ByHand(handle(1))]), "ByHand"),
        (Holder::Opaque(Opaque), "Opaque"),
        (Holder::Early([Tick(1), Tick(2)].into()), "BTreeSet"),
    ] {
        assert_mentions(moved(holder).err().unwrap(), &[name]);
    }
    assert_mentions(moved(Underived).err().unwrap(), &["Underived"]);
}
