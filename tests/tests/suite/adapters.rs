//! Blending and encoding.

use nextthink::glam::Quat;
use nextthink::log::{Adapter, Angle, Encoding, Natural, Pack};
use nextthink::prelude::*;

use crate::find::cube;
use crate::support::*;

#[test]
fn numbers_are_exact_at_the_ends_and_at_rest() {
    let rng = &mut Rng(0);
    for _ in 0..1000 {
        let (a, b, t) = (cube(rng), cube(rng) * 1e-3, rng.signed().abs());
        assert_eq!([a.blend(&b, 0.0), a.blend(&b, 1.0), a.blend(&a, t)], [a, b, a]);
        assert!(a.blend(&b, t).distance(a.lerp(b, t)) < 1e-4);
    }
    assert_eq!([0.25, 0.75].map(|t| f32::INFINITY.blend(&5.0, t)), [f32::INFINITY, 5.0]);
    assert_eq!(
        (10u8.blend(&20, 0.26), 250u8.blend(&255, 3.0), i64::MIN.blend(&i64::MAX, 1.0)),
        (13, 255, i64::MAX)
    );
}

#[test]
fn angles_go_the_short_way() {
    let degrees = |from, to, t| Angle::DEGREES.blend(&from, &to, t);
    assert_eq!([0.25, 0.75, 1.0].map(|t| degrees(179.0, -179.0, t)), [179.5, -179.5, -179.0]);
    assert_eq!(
        [degrees(350.0, 10.0, 0.25), degrees(350.0, 10.0, 0.75), degrees(10.0, 50.0, 0.5)],
        [355.0, 5.0, 30.0]
    );
    assert_eq!(degrees(730.0, 30.0, 0.25), 735.0);
    assert!((Angle::RADIANS.blend(&3.0, &-3.0, 0.25) - 3.0708).abs() < 1e-4);
}

#[test]
fn rotations_go_the_short_way_at_a_steady_rate() {
    let rng = &mut Rng(0);
    for _ in 0..1000 {
        let (from, axis) = (Quat::from_scaled_axis(cube(rng)), cube(rng).normalize());
        let (angle, t) = (rng.signed() * rng.pick(&[3.1, 0.01]), rng.signed().abs());
        let [to, expected] =
            [angle, angle * t].map(|angle| from * Quat::from_axis_angle(axis, angle));
        for blended in [from.blend(&to, t), from.blend(&-to, t)] {
            assert!(
                (blended - expected).length().min((blended + expected).length()) < 1e-5,
                "{angle} at {t}"
            );
        }
        assert_eq!([from.blend(&from, t), from.blend(&-from, t)], [from; 2]);
    }
}

#[derive(Blend, Pack, Clone, Debug, PartialEq)]
#[blend(step)]
enum Stance {
    Standing,
    Riding { mount: Option<Entity> },
}

#[derive(Blend, Pack, Clone, Debug, PartialEq)]
struct Pose<T> {
    at: T,
    #[blend(angle)]
    yaw: f32,
    #[blend(with = Angle::DEGREES)]
    compass: f32,
    #[blend(step)]
    name: String,
    stance: Stance,
}

fn poses() -> [Pose<Position>; 2] {
    let riding = Stance::Riding { mount: Entity::from_bits(1 << 32) };
    [(0.0, 3.0, 350.0, "a", Stance::Standing), (8.0, -3.0, 10.0, "béta", riding)].map(
        |(x, yaw, compass, name, stance)| Pose {
            at: Position(Vec3::X * x),
            yaw,
            compass,
            name: name.into(),
            stance,
        },
    )
}

#[test]
fn a_derived_blend_goes_field_by_field() {
    let [from, to] = poses();
    let (at, yaw) = (Position(Vec3::X * 6.0), Angle::RADIANS.blend(&3.0, &-3.0, 0.75));
    assert_eq!(from.blend(&to, 0.75), Pose { at, yaw, compass: 5.0, ..from.clone() });
    assert_eq!(from.blend(&to, 1.0), to);
}

#[test]
fn a_derived_encoding_comes_back_and_refuses_other_bytes() {
    for pose in poses() {
        let mut record = vec![0; Natural.encoded_len(&pose)];
        Natural.encode(&pose, &mut record);
        let decode = |record: &[u8]| -> Option<Pose<Position>> { Natural.decode(record) };
        assert_eq!(decode(&record), Some(pose));
        assert!((0..record.len()).all(|len| decode(&record[..len]).is_none()));
        record.push(0);
        assert_eq!(decode(&record), None);
    }
    // A length that the bytes cannot have must not be allocated.
    assert_eq!(Encoding::<Vec<u64>>::decode(&Natural, &[0xFF; 9]), None);
    assert_eq!(Encoding::<Stance>::decode(&Natural, &[2]), None);
}
