//! Parents and children.

use nextthink::AttachError;
use nextthink::prelude::*;

use crate::support::*;

fn tags<const N: usize>(world: &mut World) -> [Entity; N] {
    std::array::from_fn(|_| world.spawn(Tag))
}

#[test]
fn children_keep_their_order_and_end_with_their_parent() {
    let mut world = World::new();
    let [root, a, b, c, grandchild, other] = tags(&mut world);
    for (child, parent) in [(a, root), (b, root), (c, root), (grandchild, a)] {
        world.attach(child, parent).unwrap();
    }
    assert_eq!(world.descendants(root).collect::<Vec<_>>(), [a, grandchild, b, c]);
    world.attach(b, other).unwrap();
    assert_eq!(world.children(root).collect::<Vec<_>>(), [a, c]);
    world.despawn(c);
    assert_eq!(world.children(root).collect::<Vec<_>>(), [a]);
    world.despawn(root);
    assert_eq!(sorted(world.query::<Entity>()), [b, other]);
    assert_eq!((world.detach(b), world.detach(b)), (Some(other), None));
}

#[test]
fn cycles_and_the_dead_are_refused() {
    let mut world = World::new();
    let [a, b, c, dead] = tags(&mut world);
    world.despawn(dead);
    world.attach(b, a).unwrap();
    world.attach(c, b).unwrap();
    for parent in [b, c] {
        assert_eq!(world.attach(b, parent), Err(AttachError::Cycle { child: b, parent }));
    }
    assert_mentions(world.attach(a, c).unwrap_err(), &["0v1", "2v1", "descendant"]);
    assert_mentions(world.attach(b, dead).unwrap_err(), &["3v1", "gone"]);
    assert_eq!((world.parent(a), world.parent(b)), (None, Some(a)));
}

#[test]
fn of_two_who_adopt_each_other_the_first_succeeds() {
    let adopt = |cx: &mut Think, link: &Link| cx.attach(link.0, cx.entity());
    let mut sim = inline().think(adopt).build().unwrap();
    let [a, b] = tags(sim.world_mut());
    sim.world_mut().insert(a, Link(b)).unwrap();
    sim.world_mut().insert(b, Link(a)).unwrap();
    run(&mut sim, 1);
    assert_eq!((sim.world().parent(a), sim.world().parent(b)), (None, Some(a)));
    assert_eq!(sim.stats().ignored_commands, 1);
}

#[test]
fn a_dying_parent_can_drop_a_child_but_takes_a_new_one_along() {
    let die = |cx: &mut Think, loot: &Link| {
        cx.despawn();
        cx.detach(loot.0);
        let late = cx.spawn(Count(0));
        cx.attach(late, cx.entity());
    };
    let mut sim = inline().think(die).build().unwrap();
    let [loot, armour, gem] = tags(sim.world_mut());
    let knight = sim.world_mut().spawn(Link(loot));
    for (child, parent) in [(loot, knight), (armour, knight), (gem, loot)] {
        sim.world_mut().attach(child, parent).unwrap();
    }
    run(&mut sim, 1);
    assert_eq!(sorted(sim.world().query::<Entity>()), [loot, gem]);
    assert_eq!((sim.world().parent(loot), sim.stats().ignored_commands), (None, 0));
}

#[test]
fn a_chain_100_000_deep_is_built_and_despawned_on_a_small_stack() {
    let test = || {
        for by_think in [false, true] {
            let builder = inline().think(|cx: &mut Think, _: With<Count>| cx.despawn());
            let builder = builder.on_message(|cx: &mut Think, _: &Despawned| cx.emit(Note(0)));
            let mut sim = builder.build().unwrap();
            let chain = sim.world_mut().spawn_batch([Tag].repeat(100_000));
            let mut pairs: Vec<_> = chain.windows(2).collect();
            if by_think {
                pairs.reverse();
            }
            pairs.iter().for_each(|pair| sim.world_mut().attach(pair[1], pair[0]).unwrap());
            assert!(sim.world_mut().attach(chain[0], chain[99_999]).is_err());
            run(&mut sim, 1);
            if by_think {
                sim.world_mut().insert(chain[0], Count(0)).unwrap();
            } else {
                sim.world_mut().despawn(chain[0]);
            }
            run(&mut sim, 1);
            assert_eq!((sim.world().len(), sim.events::<Note>().count()), (0, 100_000));
        }
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(test).unwrap().join().unwrap();
}
