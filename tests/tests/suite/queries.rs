//! Query terms, serial and parallel.

use nextthink::prelude::*;

use crate::support::*;

/// Counts from 0 to 9,999, the odd ones tagged, and one entity without a count.
fn world() -> World {
    let mut world = World::new();
    world.spawn_batch((0..5000).map(|it| Count(2 * it)));
    world.spawn_batch((0..5000).map(|it| (Count(2 * it + 1), Tag)));
    world.spawn(Tag);
    world
}

#[test]
fn each_term_selects_its_entities() {
    let world = world().freeze();
    assert_eq!(world.query::<()>().count(), 10_001);
    assert_eq!(world.query::<&Link>().count(), 0);
    assert_eq!(sorted(world.query::<&Count>().map(|it| it.0)), sorted(0..10_000));
    let odd = world.query::<(&Count, With<Tag>)>().map(|it| it.0.0);
    assert_eq!(sorted(odd), sorted((1..10_000).step_by(2)));
    let even = world.query::<(&Count, Without<Tag>)>().map(|it| it.0.0);
    assert_eq!(sorted(even), sorted((0..10_000).step_by(2)));
    assert_eq!(world.query::<Option<(&Count, &Tag)>>().flatten().count(), 5000);
    for (entity, count, tag) in world.query::<(Entity, Option<&Count>, Option<&Tag>)>() {
        assert_eq!((count, tag), (world.get(entity), world.get(entity)));
    }
}

#[test]
fn a_started_query_goes_on_where_it_was() {
    let world = world();
    let mut query = world.query::<&Count>();
    query.nth(4500).unwrap();
    assert_eq!(query.count(), 5499);
}

#[test]
fn writes_leave_a_frozen_world_alone() {
    let mut world = world();
    let before = world.freeze();
    world.query_mut::<(Option<&mut Count>, With<Tag>)>().flat_map(|it| it.0).for_each(count_up);
    assert!(world.query::<&Count>().all(|it| it.0 % 2 == 0));
    assert_eq!(sorted(before.query::<&Count>().map(|it| it.0)), sorted(0..10_000));
}

#[test]
fn parallel_queries_agree_with_serial_ones() {
    for crew in [1, 3, 8].map(eager_crew) {
        let mut world = world();
        let expected: Vec<_> = world.query::<&Count>().map(|it| it.0 + 1).collect();
        world.query_mut::<&mut Count>().par_for_each(&crew, count_up);
        assert_eq!(world.freeze().query::<&Count>().par_map(&crew, |it| it.0), expected);
    }
}

#[test]
fn aliasing_is_refused_with_the_type_named() {
    let mut world = World::new();
    for text in [
        panic_text(|| world.query_mut::<(&mut Count, &Count)>().count()),
        panic_text(|| world.query_mut::<(&mut Count, &mut Count)>().count()),
        panic_text(|| world.query_mut::<(&Count, &Tag, Option<(Entity, &mut Count)>)>().count()),
    ] {
        assert_mentions(text, &["`Count`"]);
    }
    world.spawn((Count(0), Tag));
    assert_eq!(world.query_mut::<(&mut Count, With<Count>, &Tag, &Tag)>().count(), 1);
}
