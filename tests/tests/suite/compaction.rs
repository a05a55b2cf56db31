//! Chunks that despawns leave nearly empty are merged.

use nextthink::prelude::*;

use crate::support::*;

fn chunks(sim: &Simulation) -> usize {
    sim.world().query::<Entity>().chunks().count()
}

#[test]
fn scattered_survivors_are_gathered_and_keep_their_values() {
    fn ring(cx: &mut Think, diary: &mut Diary) {
        diary.0.push(cx.tick().0);
    }
    on_every_crew(|builder| {
        let mut sim = builder.think_when_due(ring).log::<Position>().build().unwrap();
        let at = |n: usize| Position(Vec3::X * n as f32);
        let all = sim.world_mut().spawn_batch(
            (0..40_000)
                .map(|n| (at(n), Layer(0), Diary(vec![n as u64]), NextThink::at(Tick(20), ring))),
        );
        run(&mut sim, 1);
        all.iter()
            .enumerate()
            .filter(|(n, _)| n % 8 != 0)
            .for_each(|(_, &it)| _ = sim.world_mut().despawn(it));
        assert_eq!(chunks(&sim), 10);
        run(&mut sim, 19);
        assert!(chunks(&sim) <= 3, "{}", chunks(&sim));

        let world = sim.snapshot();
        for (n, &entity) in all.iter().enumerate().step_by(8) {
            assert_eq!(diary(&sim, entity), [n as u64, 20]);
            assert_eq!(world.log().locate(Tick(5), entity), Some(&at(n)));
            assert_eq!(world.find(at(n).0, 1.0).nearest().map(|it| it.entity), Some(entity));
        }
        let rows: Vec<Entity> = world.query::<Entity>().collect();
        run(&mut sim, 20);
        assert!(sim.snapshot().query::<Entity>().eq(rows), "a settled world moves no rows");
        sim
    });
}

#[test]
fn a_chunk_left_among_vacant_ones_moves_down_intact() {
    let mut sim = inline().think(count_up).build().unwrap();
    let world = sim.world_mut();
    let crowd = world.spawn_batch((0..200 * 4096).map(|_| Tag));
    let late = world.spawn(Count(0));
    crowd.iter().for_each(|&entity| _ = world.despawn(entity));
    run(&mut sim, 8);
    assert_eq!((sim.world().chunk_count(), sim.world().get(late)), (1, Some(&Count(8))));
}
