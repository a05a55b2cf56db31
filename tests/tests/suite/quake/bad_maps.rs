//! Maps that are damaged or would cost too much.

use nextthink::prelude::*;
use nextthink::space::{Cluster, Hull, Impact, Level, QuakeLevel};

use super::draft::{Draft, EMPTY, VERSIONS, Version, at, leaf};
use crate::support::{Rng, assert_mentions, seeds};

/// Nodes that each lead to the next, by as many of their two links as `width`.
fn chain(length: i32, width: usize) -> Vec<[i32; 3]> {
    let link = |to| if to < length { to } else { EMPTY };
    (1..=length).map(|next| [0, link(next), if width == 2 { link(next) } else { EMPTY }]).collect()
}

#[test]
fn each_flaw_is_named() {
    type Damage = fn(&mut Draft);
    let flaws: [(Damage, &str); 23] = [
        (|it| it.planes[2].0.y = f32::NAN, "plane 2 has a number that is NaN"),
        (|it| it.planes[2].1 = f32::INFINITY, "plane 2 has a number"),
        (|it| it.planes[1].0 = Vec3::ZERO, "plane 1 is not of unit length"),
        (|it| it.nodes[1][0] = -1, "node 1 refers to plane -1"),
        (|it| it.nodes[1][1] = leaf(5), "node 1 refers to leaf 5, but the map has only 5"),
        (|it| it.nodes[4][1] = 1, "hull 0 has a cycle"),
        (|it| it.clip_nodes[4][2] = 4, "hull 2 has a cycle"),
        (|it| it.clip_nodes[1][2] = -99, "clip node 1 has the contents -99"),
        (|it| it.clip_nodes = chain(60, 2), "hull 1 shares subtrees"),
        (|it| it.nodes = chain(1025, 1), "hull 0 is more than 1024 nodes deep"),
        (|it| it.roots[0] = 6, "model 0 refers to node 6"),
        (|it| it.roots[2] = 6, "model 0 refers to clip node 6"),
        (|it| it.leaves.clear(), "the leaves lump is empty"),
        (|it| it.leaves[0][0] = EMPTY, "leaf 0 is not solid"),
        (|it| it.leaves[3][0] = 7, "leaf 3 has the contents 7"),
        (|it| it.vis_leaves = i32::MAX, "claims 2147483647 leaves"),
        (|it| it.leaves[2][1] = 99, "leaf 2, at offset 99, is outside"),
        (|it| it.vis[3] = 0, "leaf 4, at offset 3, overruns the visibility lump"),
        (|it| it.vis = vec![0, 200, 1, 1], "overruns the last leaf"),
        (|it| it.vis = vec![0; 4], "a run of no length"),
        (|it| it.entities = b"{\n\"a\" \"b".into(), "line 2 of the entities lump: a quote"),
        (|it| it.entities = b"{ a b".into(), "an entity is never closed"),
        (|it| it.entities = b"{ classname info_player_coop origin nan }".into(), "origin"),
    ];
    for (damage, expected) in flaws {
        let mut draft = Draft::corridor();
        damage(&mut draft);
        VERSIONS
            .into_iter()
            .for_each(|it| assert_mentions(draft.load(it).unwrap_err(), &[expected]));
    }
}

#[test]
fn a_bad_header_is_named() {
    for (offset, value, expected) in [
        (0, 30, r#"starts with "\x1e\x00\x00\x00""#),
        (12, -4, "the planes lump, of 240 bytes at offset -4"),
        (72, i32::MAX, "the lighting lump"),
        (48, 25, "the nodes lump has 25 bytes"),
    ] {
        let mut bytes = Draft::corridor().bytes(Version::V29);
        bytes[offset..][..4].copy_from_slice(&i32::to_le_bytes(value));
        assert_mentions(QuakeLevel::from_bytes(&bytes).unwrap_err(), &[expected]);
    }
}

#[test]
fn vis_rows_that_would_cost_too_much_are_refused() {
    let mut draft = Draft::slabs(8000);
    draft.vis = vec![0xFF; 9000];
    (0..).zip(&mut draft.leaves[1..]).for_each(|(offset, leaf)| leaf[1] = offset);
    assert_mentions(draft.load(Version::Bsp2).unwrap_err(), &["overlaps many others"]);
}

#[test]
fn every_truncation_is_refused() {
    for bytes in VERSIONS.map(|version| Draft::corridor().bytes(version)) {
        for length in 0..bytes.len() {
            assert_mentions(QuakeLevel::from_bytes(&bytes[..length]).unwrap_err(), &["truncated"]);
        }
    }
}

#[test]
fn a_corrupt_map_is_refused_or_answers_every_query() {
    let (files, mut refused) = (VERSIONS.map(|version| Draft::corridor().bytes(version)), 0);
    for seed in seeds(5000) {
        let mut rng = Rng(seed);
        let mut bytes = files[rng.below(2)].clone();
        for _ in 0..=rng.below(3) {
            let any = rng.bits() as i32;
            let value = rng.pick(&[any, any % 8, -1, 0, i32::MIN, i32::MAX]).to_le_bytes();
            let (place, length) = (rng.below(bytes.len() - 3), rng.pick(&[1, 2, 4]));
            bytes[place..][..length].copy_from_slice(&value[..length]);
        }
        let Ok(level) = QuakeLevel::from_bytes(&bytes) else {
            refused += 1;
            continue;
        };
        level.any_cluster_in(Vec3::NEG_INFINITY, Vec3::INFINITY, &mut |cluster| {
            let [sees, hears] = [level.pvs(cluster), level.phs(cluster)];
            assert!((0..8).map(Cluster).all(|it| hears.contains(it) >= sees.contains(it)));
            false
        });
        for hull in [Hull::Point, Hull::Player, Hull::Large] {
            let impact = level.trace(at(50.0, 50.0), at(500.0, -5.0), &hull.shape());
            if let Some(Impact::Enters { fraction, normal }) = impact {
                assert!((0.0..=1.0).contains(&fraction) && normal.is_normalized(), "seed {seed}");
            }
        }
    }
    assert!(0 < refused && refused < seeds(5000).end, "{refused} were refused");
}
