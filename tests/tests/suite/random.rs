//! Random draws.

use std::collections::BTreeSet;

use nextthink::Builder;
use nextthink::prelude::*;

use crate::support::*;

fn draw(cx: &mut Think, diary: &mut Diary) {
    diary.0.extend([cx.random().bits(), cx.random().bits()]);
}

/// Everything that three entities draw in two ticks.
fn draws(builder: Builder) -> Vec<u64> {
    let mut sim = builder.build().unwrap();
    let all = sim.world_mut().spawn_batch(vec![Diary::default(); 3]);
    all.iter().chain(&all).for_each(|&it| sim.input_sender().send(it, Note(2)).unwrap());
    run(&mut sim, 2);
    all.iter().flat_map(|&it| diary(&sim, it).to_vec()).collect()
}

#[test]
fn no_two_streams_are_alike() {
    fn relay(cx: &mut Think, hops: &Note, diary: &mut Diary) {
        draw(cx, diary);
        if hops.0 > 0 {
            cx.send(cx.entity(), Note(hops.0 - 1));
        }
    }

    let runs =
        [1, 2].map(|seed| draws(inline().seed(seed).think(draw).think(draw).on_message(relay)));
    assert_eq!(runs.iter().flatten().collect::<BTreeSet<_>>().len(), 2 * 3 * (8 + 12));
}

#[test]
fn draws_go_by_name_and_not_by_what_else_runs() {
    fn meddle(cx: &mut Think, me: Entity) {
        if cx.random().chance(0.7) {
            cx.insert(me, Tag);
        }
    }

    let renamed = |cx: &mut Think, diary: &mut Diary| draw(cx, diary);
    assert_eq!(
        draws(inline().think(draw)),
        draws(inline().think(meddle).think(renamed).named("draw"))
    );
}

#[test]
fn draws_cover_their_range_evenly() {
    fn sample(cx: &mut Think, diary: &mut Diary) {
        let mut random = cx.random();
        diary.0 = vec![0; 5];
        for _ in 0..10_000 {
            diary.0[(random.range(-2..2) + 2) as usize] += 1;
            diary.0[4] += u64::from(random.chance(0.25));
            assert!((0.0..1.0).contains(&random.unit()));
            assert!(random.range(i32::MIN..i32::MAX) < i32::MAX);
        }
    }

    let counts = draws(inline().think(sample));
    assert!(counts.len() == 15 && counts.iter().all(|it| (2300..2700).contains(it)), "{counts:?}");
}
