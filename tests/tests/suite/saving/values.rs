//! Every value comes back as it was, or saving it is an error that names it.

use std::alloc::Layout;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;

use nextthink::glam::{Mat4, UVec2};
use nextthink::prelude::*;
use nextthink::space::{Terrain, TileGrid};
use nextthink::{Descriptor, Hooks};
use serde::{Deserialize, Serialize};

use super::{all, bytes_of, holding};
use crate::support::*;

fn assert_survive<T: Component + Debug>(values: &[T]) {
    let save = bytes_of(&holding(values.to_vec()));
    let loaded = inline().declare::<T>().load(&save[..]).unwrap();
    assert_eq!(format!("{:?}", all::<T>(&loaded)), format!("{values:?}"));
}

fn refusal<T: Component>(value: T) -> String {
    let mut written = Vec::new();
    let error = holding([value]).snapshot().save(&mut written).unwrap_err();
    assert!(written.is_empty());
    error.to_string()
}

#[test]
fn fields_of_every_kind_come_back() {
    #[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
    enum Item {
        Key,
        Gun { ammo: u8, heat: f32, owner: Entity },
    }
    #[derive(Component, Clone, Debug)]
    struct Plain(bool, char, i128, usize, [u8; 40], [u8; 0], Option<Option<u8>>, f32, Vec3, Tick);
    #[derive(Component, Clone, Debug)]
    struct Nested {
        r#type: Vec<Item>,
        table: BTreeMap<(u8, String), Mat4>,
        library: (Position, Layer, NextThink, Terrain),
        unordered: HashMap<u8, u8>,
    }
    #[derive(Component, Clone, Debug)]
    struct Lists(Vec<Option<Option<u8>>>, Box<[Vec3]>, std::sync::Arc<[Entity]>);
    #[derive(Component, Clone, Debug)]
    struct Generic<T: Serialize + serde::de::DeserializeOwned + StateHash>(T);

    let owner = World::new().spawn(());
    let plain =
        |option| Plain(true, 'é', -1 << 99, 7, [9; 40], [], option, f32::NAN, -Vec3::X, Tick(4));
    assert_survive(&[None, Some(None), Some(Some(0))].map(plain));
    assert_survive(&[Nested {
        r#type: vec![Item::Key, Item::Gun { ammo: 3, heat: f32::NAN, owner }],
        table: [((1, "a".into()), Mat4::IDENTITY)].into(),
        library: (Position(Vec3::Y), Layer(3), NextThink::at(Tick(9), "wake"), Terrain::Water),
        unordered: [(1, 2)].into(),
    }]);
    let lists = |count| Lists(vec![Some(None); count], [Vec3::Z].into(), vec![owner; count].into());
    assert_survive(&[2, 0, 300].map(lists));
    assert_survive(&[Generic(vec![1.5f64])]);
    assert_survive(&[Tag, Tag]);
}

#[test]
fn levels_and_components_of_plain_bytes_need_no_declaring() {
    let level =
        TileGrid::new(UVec2::new(2, 3), [Terrain::Open, Terrain::Wall, Terrain::Water].repeat(2));
    let descriptor = Descriptor::bytes("mod::charge", Layout::new::<[u16; 2]>());
    let mut world = World::new();
    let (entity, id) = (world.spawn(()), world.register(&descriptor).unwrap());
    world.insert_bytes(entity, id, &[1, 2, 3, 4]).unwrap();
    world.insert_resource(level.clone().unwrap());
    let save = bytes_of(&inline().world(world).build().unwrap());

    let mut loaded = inline().load(&save[..]).unwrap();
    let id = loaded.world_mut().register(&descriptor).unwrap();
    assert_eq!(loaded.world().get_bytes(entity, id), Some(&[1, 2, 3, 4][..]));
    assert!(loaded.world().resource() == level.as_ref().ok());

    let mut host = World::new();
    host.register(&Descriptor::bytes("mod::charge", Layout::new::<u8>())).unwrap();
    assert_mentions(inline().world(host).load(&save[..]).unwrap_err(), &["mod::charge"]);
}

#[test]
fn a_field_without_a_codec_is_named() {
    #[derive(Clone)]
    struct Socket;
    type Label = &'static str;
    #[derive(Component, Clone)]
    enum Peer {
        Offline,
        Online { socket: Socket },
        Named(Label, [&'static str; 1]),
    }
    #[derive(Clone)]
    struct ByHand;
    impl Component for ByHand {}

    assert_mentions(refusal(Peer::Online { socket: Socket }), &["`Peer`", "`socket`", "Socket`"]);
    assert_mentions(refusal(Peer::Named("a", ["b"])), &["`Peer`", "`0`", "&str"]);
    assert_mentions(refusal(ByHand), &["`ByHand`", "derived"]);
    let loaded = inline().declare::<Peer>().load(&bytes_of(&holding([Peer::Offline]))[..]);
    assert!(matches!(all(&loaded.unwrap())[..], [Peer::Offline]));
}

#[test]
#[allow(unsafe_code)]
fn a_component_with_hooks_is_named() {
    let hooks = Hooks { clone: |_, _| {}, drop: |_| {}, hash: None };
    // SAFETY: a value has no bytes, so there is nothing for the hooks to do.
    let descriptor = unsafe { Descriptor::with_hooks("script", Layout::new::<()>(), hooks) };
    let mut world = World::new();
    let (entity, id) = (world.spawn(()), world.register(&descriptor).unwrap());
    // SAFETY: any address has a value of no bytes.
    unsafe { world.insert_raw(entity, id, &0) }.unwrap();
    let sim = inline().world(world).build().unwrap();
    assert_mentions(sim.snapshot().save(Vec::new()).unwrap_err(), &["`script`", "run time"]);
}

#[test]
fn a_value_that_would_come_back_changed_is_refused() {
    #[derive(Serialize, Deserialize, StateHash, Clone)]
    struct Forgetful(u8, #[serde(skip)] u8);
    #[derive(Serialize, Deserialize, Clone)]
    struct Opaque(f32);
    #[derive(Serialize, Deserialize, Clone, PartialEq)]
    struct Chain(Vec<Chain>);
    #[derive(Component, Clone)]
    enum Lossy {
        Options(Vec<Option<Option<String>>>),
        Unit(Option<()>),
        Skipped(Forgetful),
        Unchecked(Opaque),
        Deep(Chain),
    }
    for value in
        [Lossy::Options(vec![Some(None)]), Lossy::Unit(Some(())), Lossy::Skipped(Forgetful(1, 1))]
    {
        assert_mentions(refusal(value), &["`Lossy`", "would not load as it is"]);
    }
    assert_mentions(refusal(Lossy::Unchecked(Opaque(0.0))), &["Opaque`", "PartialEq"]);
    let deep = (0..200).fold(Chain(Vec::new()), |inner, _| Chain(vec![inner]));
    assert_mentions(refusal(Lossy::Deep(deep)), &["`Lossy`", "depth"]);
    bytes_of(&holding([
        Lossy::Options(vec![None, Some(Some("a".into()))]),
        Lossy::Skipped(Forgetful(1, 0)),
    ]));
}

#[test]
fn the_librarys_own_values_can_be_fields() {
    use nextthink::net::{Audience, ClientId, Owner, Priority, Recipients, Team, WorldId};
    use nextthink::space::{Found, Hit, Layers, Terrain};
    use nextthink::{Random, Timeline, log::NetworkId};

    #[derive(Component, Clone)]
    struct Keeper {
        time: (Moment, Tick, NextThink, Ending),
        timeline: Timeline,
        random: Random,
        space: (Position, Layer, Layers, Shape),
        results: (Option<Hit>, Option<Found>, Terrain),
        net: (ClientId, WorldId, Team, Recipients),
        tags: (Audience, Owner, Priority),
        id: NetworkId,
    }

    let space = (Position(Vec3::X), Layer(1), Layers::ALL, Shape::Sphere { radius: 0.1 });
    let mut sim = Simulation::builder().build().unwrap();
    sim.world_mut().spawn((space.0, space.1, space.3));
    sim.tick().unwrap();
    let hit = sim.snapshot().trace(Vec3::ZERO, Vec3::X).first();
    let found = sim.snapshot().find(Vec3::ZERO, 2.0).nearest();
    assert!(hit.is_some() && found.is_some());
    sim.world_mut().spawn(Keeper {
        time: (Tick(3).and(0.1), Tick(4), NextThink::NEVER, Ending::Cancelled),
        timeline: Timeline(2),
        random: Random::new(5),
        space,
        results: (hit, found, Terrain::Wall),
        net: (ClientId(1), WorldId(2), Team(3), Recipients::Team(Team(4))),
        tags: (Audience::Sight, Owner(ClientId(5)), Priority(0.5)),
        id: NetworkId(6),
    });
    sim.tick().unwrap();

    let mut file = Vec::new();
    sim.snapshot().save(&mut file).unwrap();
    let loaded = Simulation::builder().declare::<Keeper>().load(&file[..]).unwrap();
    assert_eq!(loaded.snapshot().state_hash().unwrap(), sim.snapshot().state_hash().unwrap());
}
