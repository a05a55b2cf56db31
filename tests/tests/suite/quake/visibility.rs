//! Visible and hearable sets, and the clusters that a box touches.

use std::collections::BTreeSet;

use nextthink::prelude::*;
use nextthink::space::{Cluster, ClusterSet, Hull, Level};

use super::draft::{Draft, NO_ROW, VERSIONS, Version, at, corridors};
use crate::support::{Rng, inline, seeds, sorted};

fn members(set: ClusterSet<'_>, count: usize) -> BTreeSet<usize> {
    (0..count).filter(|&it| set.contains(Cluster(it as u32))).collect()
}

#[test]
fn the_hearable_set_is_what_the_visible_set_sees() {
    for seed in seeds(12) {
        let mut rng = Rng(seed);
        let count = rng.pick(&[1, 8, 9, 70, 2500]);
        let mut draft = Draft::slabs(count as i32);
        let rows = Vec::from_iter((0..40).map(|_| {
            let row = BTreeSet::from_iter((0..rng.below(4)).map(|_| rng.below(count)));
            (draft.add_row(row.iter().copied()), row)
        }));
        let rows = [rows, vec![(NO_ROW, (0..count).collect())]].concat();
        let chosen = Vec::from_iter((0..count).map(|_| &rows[rng.below(rows.len())]));
        draft.leaves[1..].iter_mut().zip(&chosen).for_each(|(leaf, row)| leaf[1] = row.0);

        let level = draft.load(rng.pick(&VERSIONS)).unwrap();
        for (from, (_, visible)) in (0..60).map(Cluster).zip(&chosen) {
            let hearable = visible.iter().flat_map(|&seen| &chosen[seen].1).chain(visible);
            assert_eq!(&members(level.pvs(from), count), visible, "seed {seed}");
            assert_eq!(members(level.phs(from), count), hearable.copied().collect(), "seed {seed}");
        }
    }
}

#[test]
fn what_has_no_vis_data_sees_and_is_seen() {
    let unvised = Draft { vis: Vec::new(), ..Draft::corridor() }.load(Version::V29).unwrap();
    assert!(matches!(
        [unvised.pvs(Cluster(0)), unvised.phs(Cluster(0))],
        [ClusterSet::All, ClusterSet::All]
    ));

    let short = Draft { vis_leaves: 3, ..Draft::corridor() }.load(Version::V29).unwrap();
    assert_eq!(members(short.pvs(Cluster(0)), 4), [0, 1, 3].into());
    assert!(matches!(
        [short.pvs(Cluster(3)), short.phs(Cluster(u32::MAX))],
        [ClusterSet::All, ClusterSet::All]
    ));
}

#[test]
fn a_box_touches_every_leaf_that_it_straddles() {
    for level in corridors() {
        for (min, max, expected) in [
            (at(50.0, 1.0), at(50.0, 1.0), vec![0]),
            (at(100.0, 1.0), at(100.0, 1.0), vec![0, 1]),
            (at(150.0, -9.0), at(301.0, 9.0), vec![1, 2, 3]),
            (at(150.0, -9.0), at(301.0, -1.0), vec![]),
            (Vec3::NEG_INFINITY, Vec3::INFINITY, vec![0, 1, 2, 3]),
        ] {
            let mut touched = Vec::new();
            assert!(!level.any_cluster_in(min, max, &mut |Cluster(number)| {
                touched.push(number);
                false
            }));
            assert_eq!(sorted(touched), expected, "{min} to {max}");
        }
    }
}

#[test]
fn searches_consult_the_level() {
    let [level, _] = corridors();
    let mut world = World::new();
    world.insert_resource(level);
    let straddler = world.spawn((Position(at(210.0, 24.0)), Layer(0), Hull::Player.shape()));
    let [heard, _] = [220.0, 350.0].map(|x| world.spawn((Position(at(x, 24.0)), Layer(0))));
    let sim = inline().world(world).build().unwrap();
    let (eye, all) = (at(50.0, 24.0), || sim.snapshot().find(Vec3::ZERO, 1000.0));
    assert!(all().in_pvs_of(eye).closest_first().map(|it| it.entity).eq([straddler]));
    assert!(all().in_phs_of(eye).closest_first().map(|it| it.entity).eq([straddler, heard]));
}

#[test]
fn a_map_of_very_many_leaves_makes_rows_on_demand() {
    let (count, group) = (150_000, 100);
    let mut draft = Draft::slabs(count as i32);
    for first in (0..count).step_by(group) {
        let row = draft.add_row(first..(first + 2 * group).min(count));
        draft.leaves[1 + first..][..group].iter_mut().for_each(|leaf| leaf[1] = row);
    }
    let level = draft.load(Version::Bsp2).unwrap();
    let from = level.cluster_at(at(140_000.5, 0.0)).unwrap();
    assert_eq!(members(level.pvs(from), count), (140_000..140_200).collect());
    assert_eq!(members(level.phs(from), count), (140_000..140_300).collect());
}
