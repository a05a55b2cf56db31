//! Handles, and every kind of component through every way of storing it.

use std::alloc::Layout;
use std::iter::repeat_n;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use nextthink::prelude::*;
use nextthink::{Descriptor, Gone, Hooks};

use crate::support::*;

/// Takes values through spawns, writes, moves, replacements, despawns, the log, a failed tick and
/// a restore, and calls `check` with each that it comes across.
fn exercise<T: Component>(make: impl Fn() -> T + Clone + Send + Sync + 'static, check: fn(&T)) {
    let fresh = make.clone();
    let churn = move |cx: &mut Think, me: Entity, value: &mut T| {
        check(value);
        match cx.random().range(0..8) {
            0 => cx.despawn(),
            1 => _ = cx.spawn(fresh()),
            2 => cx.insert(me, Tag),
            3 => cx.remove::<Tag>(me),
            4 => cx.insert(me, fresh()),
            5 => cx.remove::<T>(me),
            6 => *value = fresh(),
            _ => {
                let child = cx.spawn(fresh());
                cx.insert(child, (fresh(), Tag));
            }
        }
        assert!(cx.world().resource::<Score>().is_none() || me.slot() < 100);
    };
    let builder = Simulation::builder().executor(eager_crew(3)).log::<T>().history(3);
    let mut sim = builder.think_every(2, churn).build().unwrap();
    let all = sim.world_mut().spawn_batch((0..5000).map(|_| make()));
    run(&mut sim, 2);
    let early = sim.snapshot().clone();
    for entities in all.chunks(4).step_by(100) {
        let world = sim.world_mut();
        world.despawn(entities[0]);
        _ = world.insert(entities[1], (make(), Count(0)));
        world.remove::<T>(entities[2]).inspect(check);
        _ = world.insert(entities[3], make());
        run(&mut sim, 1);
    }
    sim.world_mut().insert_resource(Score(0));
    sim.tick().unwrap_err();
    sim.restore(&early);
    run(&mut sim, 2);
    assert!(sim.snapshot().query::<&T>().inspect(|it| check(it)).count() > 1000);
    early.query::<&T>().for_each(check);
}

#[test]
fn zero_sized_values_are_dropped_as_often_as_made() {
    static ALIVE: AtomicI64 = AtomicI64::new(0);

    #[derive(Component)]
    struct Nothing;

    fn make() -> Nothing {
        ALIVE.fetch_add(1, Relaxed);
        Nothing
    }

    impl Clone for Nothing {
        fn clone(&self) -> Self {
            make()
        }
    }

    impl Drop for Nothing {
        fn drop(&mut self) {
            ALIVE.fetch_sub(1, Relaxed);
        }
    }

    exercise(make, |_| assert!(ALIVE.load(Relaxed) > 0));
    assert_eq!(ALIVE.load(Relaxed), 0);
}

#[test]
fn over_aligned_values_stay_aligned() {
    #[derive(Component, Clone)]
    #[repr(align(256))]
    struct Wide(u8);

    exercise(
        || Wide(7),
        // The compiler would otherwise take the alignment for granted.
        |it| assert_eq!((std::hint::black_box(std::ptr::from_ref(it).addr()) % 256, it.0), (0, 7)),
    );
}

#[test]
fn heap_values_are_dropped_exactly_once() {
    #[derive(Component, Clone)]
    struct Owner(String, Arc<()>);

    // With ballast, a double drop shows in the count rather than as a crash.
    let ballast = Vec::from_iter(repeat_n(Arc::new(()), 100_000));
    let token = ballast[0].clone();
    exercise(
        move || Owner("intact".into(), token.clone()),
        |it| assert!(it.0 == "intact" && Arc::strong_count(&it.1) > 100_000),
    );
    assert_eq!(Arc::strong_count(&ballast[0]), ballast.len());
}

#[test]
fn byte_components_follow_their_entity() {
    let mut sim = inline().think(|cx: &mut Think, me: Entity| cx.insert(me, Tag)).build().unwrap();
    let world = sim.world_mut();
    let id = world.register(&Descriptor::bytes("mana", Layout::new::<[u8; 3]>())).unwrap();
    assert_mentions(
        world.register(&Descriptor::bytes("mana", Layout::new::<u64>())).unwrap_err(),
        &["mana"],
    );
    let [a, b] = [world.spawn(()), world.spawn(())];
    world.insert_bytes(a, id, &[1, 2, 3]).unwrap();
    world.insert_bytes(b, id, &[4, 5, 6]).unwrap();
    assert_mentions(panic_text(|| world.insert_bytes(a, id, &[1])), &["mana", "3"]);
    run(&mut sim, 1);

    let world = sim.world_mut();
    world.insert_bytes(b, id, &[7, 8, 9]).unwrap();
    assert!(world.remove_by_id(a, id) && !world.remove_by_id(a, id));
    assert_eq!([a, b].map(|it| world.get_bytes(it, id)), [None, Some(&[7, 8, 9][..])]);
    assert_eq!([a, b].map(|it| sim.snapshot().get_bytes(it, id).unwrap()), [[1, 2, 3], [4, 5, 6]]);
}

#[test]
#[allow(unsafe_code)]
fn hooked_components_are_cloned_and_dropped_by_their_hooks() {
    type Value = Arc<u8>;
    let hooks = Hooks {
        // SAFETY: the engine passes a value, and room for another.
        clone: |from, to| unsafe { to.cast::<Value>().write((*from.cast::<Value>()).clone()) },
        // SAFETY: the engine passes a value that it then forgets.
        drop: |value| unsafe { value.cast::<Value>().drop_in_place() },
        hash: None,
    };
    // SAFETY: the hooks are those of `Value`, which is `Send` and `Sync`.
    let descriptor = unsafe { Descriptor::with_hooks("hooked", Layout::new::<Value>(), hooks) };
    let ballast = Vec::from_iter(repeat_n(Arc::new(42), 1000));
    let mut sim = inline().think(|cx: &mut Think, me: Entity| cx.insert(me, Tag)).build().unwrap();
    let id = sim.world_mut().register(&descriptor).unwrap();
    let all = sim.world_mut().spawn_batch([(); 20]);
    for &entity in all.iter().chain(&all) {
        let value = std::mem::ManuallyDrop::new(ballast[0].clone());
        // SAFETY: it is a `Value`, and is not dropped here.
        unsafe { sim.world_mut().insert_raw(entity, id, (&raw const value).cast()) }.unwrap();
        run(&mut sim, 1);
    }
    assert!(sim.world_mut().despawn(all[0]) && sim.world_mut().remove_by_id(all[1], id));
    // SAFETY: the component is a `Value`, and the world is not edited meanwhile.
    assert_eq!(**unsafe { sim.world().get_raw(all[2], id).unwrap().cast::<Value>().as_ref() }, 42);
    assert!(sim.snapshot().state_hash().is_err());
    drop(sim);
    assert_eq!(Arc::strong_count(&ballast[0]), ballast.len());
}

#[test]
fn a_stale_handle_never_names_the_next_owner() {
    let mut world = World::new();
    let old = world.spawn(Count(1));
    assert!(world.despawn(old));
    let new = world.spawn(Count(2));
    assert_eq!((new.slot(), new.epoch()), (old.slot(), old.epoch() + 1));
    assert!(!world.despawn(old));
    assert_eq!(world.insert(old, Tag), Err(Gone(old)));
    assert_eq!(world.remove::<Count>(old), None);
    assert_eq!(world.get_mut::<Count>(old), None);
    assert_eq!(world.get(new), Some(&Count(2)));
    assert_eq!((Entity::from_bits(new.to_bits()), Entity::from_bits(5)), (Some(new), None));
}

#[test]
fn a_bundle_with_a_repeat_is_refused() {
    let mut world = World::new();
    assert_mentions(panic_text(|| world.spawn((Count(1), (Tag, Count(2))))), &["Count", "twice"]);
    assert!(world.is_empty());
}

#[test]
fn resources_are_copied_on_write() {
    let mut world = World::new();
    world.insert_resource(Score(1));
    let before = world.freeze();
    world.resource_mut::<Score>().unwrap().0 = 2;
    assert_eq!(world.remove_resource(), Some(Score(2)));
    assert_eq!((before.resource(), world.resource::<Score>()), (Some(&Score(1)), None));
}
