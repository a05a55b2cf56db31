//! What compilers write, and levels in saves.

use nextthink::prelude::*;
use nextthink::space::{Cluster, Hull, Impact, Leaf, Level, QuakeLevel};

use super::draft::{Draft, EMPTY, SOLID, VERSIONS, Version, at, leaf};
use crate::support::{hash, inline};

fn simulate(bytes: &[u8]) -> Simulation {
    let mut world = World::new();
    world.insert_resource(QuakeLevel::from_bytes(bytes).unwrap());
    inline().world(world).build().unwrap()
}

#[test]
fn spawn_points_are_found_in_untidy_text() {
    let entities =
        b"// entity 0\r\n{\r\n\"classname\" \"worldspawn\"\r\n\"wad\" \"C:\\wads\\\"\r\n\
        \"message\" \"\xE8\xFF } // so\n\\\"long\\\"\"\n\"origin\" \"nowhere\"}\
        {\"origin\"\"1 -2.5 3e1 \" \"angle\" \"90\" classname info_player_deathmatch} // here\n\
        { \"classname\" \"info_player_start\" \"angles\" \"10 45 0\" }\n\x1A\0{ junk";
    let level =
        Draft { entities: entities.into(), ..Draft::corridor() }.load(Version::V29).unwrap();
    let found = level.spawn_points().iter().map(|it| (&*it.class, it.position, it.yaw_degrees));
    let first = ("info_player_deathmatch", Vec3::new(1.0, -2.5, 30.0), 90.0);
    assert_eq!(Vec::from_iter(found), [first, ("info_player_start", Vec3::ZERO, 45.0)]);
    assert_eq!(level.bounds(), [Vec3::new(0.0, -64.0, 0.0), Vec3::new(400.0, 64.0, 128.0)]);
}

#[test]
fn version_29_links_use_all_sixteen_bits() {
    let mut draft = Draft::slabs(32_000);
    draft.clip_nodes = vec![[0, EMPTY, EMPTY]; 40_000];
    draft.clip_nodes[0] = [0, 39_999, 39_999];
    draft.clip_nodes[39_999] = [0, SOLID, SOLID];
    let level = draft.load(Version::V29).unwrap();
    assert_eq!(level.leaf_at(at(31_999.5, 0.0)), Leaf(32_000));
    assert_eq!(level.trace(Vec3::ZERO, Vec3::Z, &Hull::Player.shape()), Some(Impact::Inside));
}

#[test]
fn a_padded_vis_row_is_accepted() {
    let mut draft = Draft::corridor();
    draft.vis.extend([0, 8]);
    draft.leaves[1][1] = 4;
    assert!(!draft.load(Version::V29).unwrap().pvs(Cluster(0)).contains(Cluster(1)));
}

#[test]
fn the_deepest_tree_is_walked_on_a_small_stack() {
    let mut draft = Draft::corridor();
    draft.planes.extend((0..1024).map(|n| (Vec3::X, 1024.0 - n as f32)));
    let first = draft.planes.len() as i32 - 1024;
    draft.nodes = (0..1024).map(|n| [first + n, leaf(1), n + 1]).collect();
    (draft.nodes[0][1], draft.nodes[1023][2]) = (leaf(0), leaf(2));
    let walk = move || {
        let level = draft.load(Version::Bsp2).unwrap();
        let fraction = (1024.0 - QuakeLevel::MARGIN) / 2048.0;
        let impact = level.trace(Vec3::ZERO, at(2048.0, 0.0), &Shape::POINT);
        assert_eq!(impact, Some(Impact::Enters { fraction, normal: Vec3::NEG_X }));
        assert!(level.any_cluster_in(Vec3::MIN, Vec3::MAX, &mut |it| it == Cluster(1)));
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(walk).unwrap().join().unwrap();
}

#[test]
fn the_hash_covers_what_is_used_and_no_trailer() {
    let plain = Draft::corridor().bytes(Version::V29);
    let expected = hash(&simulate(&plain));
    assert_eq!(hash(&simulate(&[&plain[..], b"BSPX\0\0\0\0"].concat())), expected);
    let mut other = Draft::corridor();
    other.vis[0] = 1;
    assert_ne!(hash(&simulate(&other.bytes(Version::V29))), expected);
}

#[test]
fn a_level_survives_a_save() {
    for version in VERSIONS {
        let (sim, mut file) = (simulate(&Draft::corridor().bytes(version)), Vec::new());
        sim.snapshot().save(&mut file).unwrap();
        let loaded = inline().load(file.as_slice()).unwrap();
        assert_eq!(hash(&loaded), hash(&sim));
        let hit = loaded.snapshot().trace(at(9.0, 8.0), at(9.0, -8.0)).first().unwrap();
        assert_eq!((hit.point, hit.normal), (at(9.0, QuakeLevel::MARGIN), Vec3::Z));
    }
}
