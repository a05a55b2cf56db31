//! What periodic thinks see, and when they run.

use nextthink::prelude::*;

use crate::support::*;

#[test]
fn a_think_sees_its_own_writes_and_the_past_of_all() {
    fn look(cx: &mut Think, me: Entity, count: &Count, other: &Link, diary: &mut Diary) {
        let past = |entity| cx.world().get::<Count>(entity).unwrap().0;
        diary.0 =
            [count.0, past(me), past(other.0), cx.resource::<Score>().0].map(|it| it as u64).into();
    }

    let mut sim = inline().think(count_up).think(look).build().unwrap();
    let world = sim.world_mut();
    world.insert_resource(Score(5));
    let other = world.spawn(Count(20));
    let looker = world.spawn((Count(10), Link(other), Diary::default()));
    run(&mut sim, 1);
    assert_eq!(diary(&sim, looker), [11, 10, 20, 5]);
}

#[test]
fn slice_thinks_match_their_per_entity_form() {
    fn each(cx: &mut Think, me: Entity, count: &mut Count, tag: Option<&Tag>, _: Without<Link>) {
        count.0 += i64::from(cx.random().range(0..100)) + i64::from(tag.is_some());
        count.0 ^= i64::from(cx.random().range(0..100)) + i64::from(me.slot());
        if count.0 % 17 == 0 {
            cx.despawn();
        }
    }

    fn slices(
        cx: &mut Batch,
        all: &[Entity],
        counts: &mut [Count],
        tags: Option<&[Tag]>,
        _: Without<Link>,
    ) {
        for (at, count) in counts.iter_mut().enumerate() {
            count.0 += i64::from(cx.at(at).random().range(0..100)) + i64::from(tags.is_some());
        }
        for (at, count) in counts.iter_mut().enumerate() {
            count.0 ^= i64::from(cx.at(at).random().range(0..100)) + i64::from(all[at].slot());
            if count.0 % 17 == 0 {
                cx.at(at).despawn();
            }
        }
    }

    for period in [1, 3] {
        let forms = [inline().think_every(period, each), inline().think_every(period, slices)];
        let [each, slices] = forms.map(|builder| {
            let mut sim = builder.named("mix").build().unwrap();
            let first = sim.world_mut().spawn_batch(vec![Count(0); 5000])[0];
            sim.world_mut().spawn_batch([(Count(0), Tag); 100]);
            sim.world_mut().spawn((Count(0), Link(first)));
            run(&mut sim, 7);
            assert!(sim.snapshot().len() < 5000);
            hash(&sim)
        });
        assert_eq!(each, slices);
    }
}

#[test]
fn staggered_thinks_keep_their_rhythm_when_rows_move() {
    fn shuffle(cx: &mut Think, me: Entity) {
        if cx.random().chance(0.5) { cx.insert(me, Tag) } else { cx.remove::<Tag>(me) }
    }

    for period in [2, 7, 12] {
        let note_tick = |cx: &mut Think, diary: &mut Diary| diary.0.push(cx.tick().0);
        let mut sim = inline().think(shuffle).think_every(period, note_tick).build().unwrap();
        let all = sim.world_mut().spawn_batch(vec![Diary::default(); 840]);
        let period = u64::from(period);
        for _ in 0..3 * period {
            run(&mut sim, 1);
            assert_eq!(sim.stats().thinks[1].calls, 840 / period);
        }
        for ticks in all.iter().map(|&it| diary(&sim, it)) {
            assert_eq!(ticks, [0, 1, 2].map(|turn| ticks[0] + turn * period));
        }
    }
}

#[test]
fn a_despawned_entity_finishes_its_thinks_and_a_newborn_waits() {
    let replace = |cx: &mut Think, count: &Count| {
        cx.spawn(Count(count.0 + 10));
        cx.despawn();
    };
    let report = |cx: &mut Think, count: &Count| cx.emit(Note(count.0 as u64));
    let mut sim = inline().think(replace).think(report).build().unwrap();
    sim.world_mut().spawn(Count(0));
    for expected in [0, 10, 20] {
        run(&mut sim, 1);
        assert_eq!(sim.events::<Note>().map(|it| it.0).collect::<Vec<_>>(), [expected]);
    }
}
