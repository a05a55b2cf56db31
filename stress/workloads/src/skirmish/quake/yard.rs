//! A small Quake map: a walled yard with a block in the middle, and a stair up to a platform.

type Corners = [[f32; 3]; 2];

const YARD: Corners = [[-512.0, -256.0, 0.0], [512.0, 256.0, 200.0]];
const BLOCKS: [Corners; 2] =
    [[[-64.0, -128.0, -8.0], [64.0, 128.0, 208.0]], [[256.0, -300.0, -8.0], [600.0, 300.0, 16.0]]];
const HULLS: [Corners; 3] = [
    [[0.0; 3]; 2],
    [[-16.0, -16.0, -24.0], [16.0, 16.0, 32.0]],
    [[-32.0, -32.0, -24.0], [32.0, 32.0, 64.0]],
];
/// Entities for [`yard`]: one spawn point.
pub const SPAWN: &str = r#"{ "classname" "info_player_start" "origin" "-300 0 40" }"#;

/// In BSP2, without vis data. Each hull is a chain of boxes, with six nodes for each.
pub fn yard(entities: &str) -> Vec<u8> {
    let word = |it: f32| it.to_bits().cast_signed();
    let (mut planes, mut nodes, mut clip_nodes) = (Vec::new(), Vec::new(), Vec::new());
    for (hull, body) in HULLS.iter().enumerate() {
        let (solid, open, first) = if hull == 0 { (-1, -2, 0) } else { (-2, -1, hull * 18 - 18) };
        for (number, corners) in [YARD].iter().chain(&BLOCKS).enumerate() {
            let next_box = if number == 2 { open } else { (first + number * 6 + 6) as i32 };
            let (outside, inside) = if number == 0 { (solid, next_box) } else { (next_box, solid) };
            for face in 0..6 {
                let (axis, side) = (face / 2, face % 2);
                let reach = body[if number == 0 { side } else { 1 - side }][axis];
                let inward =
                    if face == 5 { inside } else { (first + number * 6 + face + 1) as i32 };
                let links = if side == 0 { [inward, outside] } else { [outside, inward] };
                let node = [planes.len() as i32 / 5, links[0], links[1]];
                if hull == 0 {
                    nodes.extend(node.into_iter().chain([0; 8]))
                } else {
                    clip_nodes.extend(node)
                }
                planes.extend([0, 1, 2].map(|it| word(f32::from(it == axis))));
                planes.extend([word(corners[side][axis] - reach), axis as i32]);
            }
        }
    }
    let leaves = [-2, -1].into_iter().flat_map(|contents| [contents, -1].into_iter().chain([0; 9]));
    let model = YARD.concat().into_iter().map(word).chain([0, 0, 0, 0, 0, 18, 0, 1, 0, 0]);

    let mut lumps: [Vec<u8>; 15] = Default::default();
    lumps[0] = entities.into();
    let tables =
        [(1, planes), (5, nodes), (9, clip_nodes), (10, leaves.collect()), (14, model.collect())];
    for (lump, words) in tables {
        lumps[lump] = words.into_iter().flat_map(i32::to_le_bytes).collect();
    }
    let (mut header, mut offset) = (b"BSP2".to_vec(), 124);
    for length in lumps.iter().map(|lump| lump.len() as u32) {
        header.extend([offset, length].map(u32::to_le_bytes).concat());
        offset += length;
    }
    [header, lumps.concat()].concat()
}
