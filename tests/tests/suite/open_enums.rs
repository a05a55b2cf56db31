//! Enums that other modules extend.

use nextthink::prelude::*;
use nextthink::{Builder, EnumTable};

use crate::support::*;

open_enum!(
    enum Harm {
        Bullet,
        Fire,
    }
);
open_enum!(enum Beam: Harm { Rail, Arc });
open_enum!(enum Venom: Harm { Acid });

#[derive(Component, Clone, Debug, PartialEq)]
struct Scars {
    last: Open<Harm>,
    /// Saved through serde.
    counted: Vec<(Open<Harm>, u8)>,
}

#[derive(Message, Clone)]
struct Hit(Open<Harm>);

fn base(game: Builder) -> Builder {
    game.variants::<Harm>().on_message(|hit: &Hit, scars: &mut Scars| {
        scars.last = hit.0;
        scars.counted.push((hit.0, hit.0.get::<Harm>().is_some().into()));
    })
}

fn table(game: Builder) -> EnumTable {
    base(game).build().unwrap().manifest().enums().clone()
}

#[test]
fn a_foreign_variant_is_unknown_to_the_base_and_prints_by_name() {
    let (fire, rail): (Open<Harm>, Open<Harm>) = (Harm::Fire.into(), Beam::Rail.into());
    assert_eq!((fire.get(), fire.get::<Beam>()), (Some(Harm::Fire), None));
    assert_eq!((rail.get::<Harm>(), rail.get()), (None, Some(Beam::Rail)));
    assert!(rail == Beam::Rail && rail != Beam::Arc && rail != fire);
    assert_eq!(format!("{fire} {rail:?}"), "Fire Rail");
}

#[test]
fn clashes_are_build_errors() {
    mod rival {
        nextthink::open_enum!(
            pub enum Harm {
                Poison,
            }
        );
    }
    open_enum!(enum Flame: Harm { Fire });
    for (game, parts) in [
        (base(inline()).variants::<Flame>(), ["`Harm::Fire` is defined twice", "Flame"]),
        (base(inline()).variants::<rival::Harm>(), ["open enum `Harm`", "rival::Harm"]),
        (inline().variants::<Beam>(), ["`Harm` is extended", "Builder::variants"]),
    ] {
        assert_mentions(game.build().unwrap_err(), &parts);
    }
}

#[test]
fn processes_that_number_differently_agree_through_their_tables() {
    let (ours, theirs) = (table(inline().variants::<Venom>()), table(inline().variants::<Beam>()));
    let received = EnumTable::from_bytes(&theirs.to_bytes()).unwrap();
    let (ours, theirs, received) = (ours.of::<Harm>(), theirs.of::<Harm>(), received.of::<Harm>());
    let all = [Beam::Arc.into(), Harm::Bullet.into(), Harm::Fire.into(), Beam::Rail.into()];
    for (number, variant) in (0..).zip(all) {
        assert_eq!(
            (theirs.number(variant), received.variant(number)),
            (Some(number), Some(variant))
        );
    }
    assert_eq!((ours.count(), received.count(), received.variant(4)), (3, 4, None));
    assert_eq!((ours.variant(0), ours.number(Beam::Arc.into())), (Some(Venom::Acid.into()), None));
}

#[test]
fn a_table_with_impossible_or_unordered_names_is_refused() {
    let bytes = table(inline()).to_bytes();
    for (first_letter, cause) in [(b'Z', "out of order"), (b'-', "impossible name")] {
        let damaged: Vec<_> =
            bytes.iter().map(|&it| if it == b'B' { first_letter } else { it }).collect();
        assert_mentions(EnumTable::from_bytes(&damaged).unwrap_err(), &[cause]);
    }
}

#[test]
fn manifests_with_other_variants_differ() {
    let [plain, extended] =
        [inline(), inline().variants::<Venom>()].map(|it| base(it).build().unwrap());
    let mismatch = plain.manifest().compare(extended.manifest()).unwrap_err();
    assert_mentions(mismatch, &["variants of `Harm`", "Acid"]);
}

#[test]
fn foreign_variants_survive_in_every_way_and_without_their_module() {
    let game = |game| {
        base(game).variants::<Beam>().think(|cx: &mut Think, _: &Scars| {
            let harm = if cx.random().chance(0.5) { Beam::Rail.into() } else { Harm::Fire.into() };
            cx.send(cx.entity(), Hit(harm));
        })
    };
    let world = || {
        let mut world = World::new();
        world.spawn_batch(
            (0..5000).map(|_| Scars { last: Harm::Bullet.into(), counted: Vec::new() }),
        );
        world
    };
    let sim = in_every_way(game, world, 4);
    let plain = base(inline()).load(bytes_of(&sim).as_slice()).unwrap();
    assert_eq!(hash(&plain), hash(&sim));
    assert!(plain.world().query::<&Scars>().any(|it| it.counted[3] == (Beam::Rail.into(), 0)));
}
