//! Codecs, and what they cost.

use nextthink::glam::Vec2;

use crate::rig::*;

open_enum!(
    enum Harm {
        Bullet,
        Fire,
    }
);
open_enum!(enum Venom: Harm { Acid });

/// Sends a multiple of 100 in 3 bits.
#[derive(Debug)]
struct Hundreds;

impl Codec<u32> for Hundreds {
    fn layout(&self, layout: &mut Layout) {
        layout.number(3);
    }

    fn write(&self, value: &u32, out: &mut Writer) {
        out.number(value / 100);
    }

    fn read(&self, input: &mut Reader) -> Option<u32> {
        Some(input.number() * 100)
    }
}

#[derive(Component, Replicate, Clone, Debug, PartialEq)]
struct Kit {
    #[net(range = -5..=5)]
    small: i8,
    #[net]
    wide: u64,
    #[net]
    exact: Vec3,
    #[net]
    flags: [bool; 30],
    #[net(range = -10.0..=10.0, step = 0.01)]
    speed: Vec2,
    #[net(angle = 8)]
    yaw: f32,
    #[net]
    harm: Open<Harm>,
    #[net]
    rocket: Option<Handle<Rocket>>,
    #[net]
    list: Vec<(u8, String)>,
    #[net(with = Each(Ranged(0..=3)))]
    slots: [u8; 3],
    #[net(with = Hundreds)]
    price: u32,
}

fn kit(rng: &mut Rng, rocket: Handle<Rocket>) -> Kit {
    Kit {
        small: rng.below(11) as i8 - 5,
        wide: rng.bits() >> rng.below(64),
        exact: Vec3::new(rng.signed(), f32::MAX, -0.0),
        flags: [(); 30].map(|()| rng.below(2) == 1),
        speed: Vec2::new(rng.signed() * 10.0, rng.pick(&[-10.0, 10.0])),
        yaw: rng.signed() * 20.0,
        harm: rng.pick(&[Harm::Bullet.into(), Harm::Fire.into(), Venom::Acid.into()]),
        rocket: rng.pick(&[None, Some(rocket)]),
        list: vec![(7, "é".into()); rng.below(3)],
        slots: [(); 3].map(|()| rng.below(4) as u8),
        price: 100 * rng.below(8) as u32,
    }
}

/// The client knows fewer variants than the server, and so would number them otherwise.
fn kitted() -> (Rig, Entity, Handle<Rocket>) {
    let game = || inline().variants::<Harm>();
    let protocol = |sim: &Simulation| protocol(sim).component::<Kit>();
    let sim = game().variants::<Venom>().build().unwrap();
    let mut rig = Rig::of(protocol(&sim), sim, Settings::default(), 0);
    rig.join(protocol(&game().build().unwrap()));
    let (entity, rocket) = (rig.world().spawn(Audience::Everyone), Rocket::spawn(rig.world(), ()));
    rig.run(6);
    (rig, entity, rocket)
}

#[test]
fn each_codec_keeps_its_precision() {
    let (mut rig, entity, rocket) = kitted();
    assert_eq!(rig.players[0].view().class_of(rocket.entity()), Some("Rocket"));
    for seed in seeds(200) {
        let sent = kit(&mut Rng(seed), rocket);
        rig.world().insert(entity, sent.clone()).unwrap();
        rig.run(1);
        let got: Kit = rig.players[0].view().get(entity).unwrap();
        let turns = (got.yaw - sent.yaw) / std::f32::consts::TAU;
        assert!((turns - turns.round()).abs() <= 0.501 / 256.0);
        assert!(got.speed.abs_diff_eq(sent.speed, 0.00501));
        assert_eq!(Kit { speed: sent.speed, yaw: sent.yaw, ..got }, sent);
    }
}

#[test]
fn a_value_outside_its_range_is_named_and_never_wrapped() {
    let (mut rig, entity, rocket) = kitted();
    let sound = kit(&mut Rng(0), rocket);
    let mut spoil = |kit: Kit, words: &[&str]| {
        rig.world().insert(entity, kit).unwrap();
        assert_mentions(rig.tick().unwrap_err(), words);
        rig.players[0].view().get::<Kit>(entity).unwrap()
    };
    assert_eq!(
        spoil(Kit { small: 6, ..sound.clone() }, &["Kit.small", "0v1", "6 is outside -5..=5"])
            .small,
        5
    );
    assert_eq!(spoil(Kit { price: 800, ..sound.clone() }, &["Kit.price", "3 bits"]).price, 700);
    let speed = Vec2::new(1e9, f32::NAN);
    assert_eq!(spoil(Kit { speed, ..sound.clone() }, &["Kit.speed", "outside"]).speed.x, 10.0);
    spoil(Kit { yaw: f32::INFINITY, ..sound }, &["Kit.yaw"]);

    rig.world().spawn((Position(Vec3::ZERO), Audience::Radius));
    assert_mentions(rig.tick().unwrap_err(), &["`Radius` needs a `Position` and a `Layer`"]);
}

#[derive(Component, Replicate, Clone, Default)]
struct Gauge(#[net(range = 0..=10)] u8, #[net] [bool; 5], #[net] u64);

#[test]
fn an_update_takes_only_the_bits_of_what_changed_whatever_other_classes_there_are() {
    let sim = inline().build().unwrap();
    let mut rig = Rig::of(protocol(&sim).component::<Gauge>(), sim, Settings::default(), 1);
    for _ in 0..1_000 {
        rig.world().spawn((Gauge::default(), Audience::Everyone));
        rig.world().spawn((Unit::default(), Audience::Everyone));
    }
    rig.run(10);
    let mut bits_each = |change: fn(&mut Gauge)| {
        rig.players[0].take_bytes();
        rig.world().query_mut::<&mut Gauge>().for_each(change);
        rig.run(1);
        8 * rig.players[0].take_bytes() / 1_000
    };
    // A bit for the index, one for the kind, and one for each of 7 slots.
    assert_eq!(bits_each(|gauge| gauge.0 = 10), 9 + 4);
    assert_eq!(bits_each(|gauge| gauge.1[3] = true), 9 + 5);
    assert_eq!(bits_each(|gauge| gauge.2 += 1), 9 + 8);
    assert_eq!(bits_each(|_| {}), 0);
}

#[test]
fn an_enemys_bytes_do_not_vary_with_private_fields() {
    let packets = |seed: u64| {
        let (mut rig, mut rng) = (Rig::new(2), Rng(seed));
        rig.server.set_team(ClientId(0), Some(Team(1))).unwrap();
        rig.server.set_team(ClientId(1), Some(Team(2))).unwrap();
        let units = [Audience::Radius, Audience::Everyone].map(|audience| {
            rig.world().spawn((Position(Vec3::ZERO), Layer(0), audience, Team(1), Unit::default()))
        });
        for tick in 0..40 {
            for entity in units {
                let unit = rig.world().get_mut::<Unit>(entity).unwrap();
                unit.score = tick / 4;
                if rng.below(3) == 0 {
                    (unit.orders, unit.ammo) = ("go".repeat(rng.below(900)), rng.bits() as u16);
                }
            }
            rig.run(1);
        }
        [0, 1].map(|player| std::mem::take(&mut rig.players[player].sent))
    };
    let ([ally, enemy], [other_ally, other_enemy]) = (packets(1), packets(2));
    assert!(enemy == other_enemy && ally != other_ally);
}
