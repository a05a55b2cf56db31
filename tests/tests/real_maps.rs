//! Checks real Quake maps against answers from other programs. `docs/quake.md` describes the cases.

#![cfg(not(nextthink_loom))]

use std::fs;
use std::path::{Path, PathBuf};

use nextthink::jobs::Inline;
use nextthink::prelude::*;
use nextthink::space::{Leaf, Level, QuakeLevel};
use serde::Deserialize;

/// In map units at right angles to the plane that is hit. An `f32` near 16,384 is rounded by a tenth
/// of this.
const DEPTH_TOLERANCE: f64 = 0.01;
/// Quake's own fraction loses some of its margin when the line has just crossed another plane.
const QUAKE_DEPTH_TOLERANCE: f64 = MARGIN + DEPTH_TOLERANCE;
/// For each axis.
const NORMAL_TOLERANCE: f32 = 1e-4;
const MARGIN: f64 = QuakeLevel::MARGIN as f64;

#[derive(Deserialize)]
struct Case {
    a: [f32; 3],
    b: [f32; 3],
    leaf_a: u32,
    leaf_b: u32,
    pvs: bool,
    phs: bool,
    fraction: f64,
    fraction_exact: f64,
    normal: Option<[f32; 3]>,
}

/// Tests run in their package's folder, but people type paths from the top of the repository.
fn folder(variable: &str) -> PathBuf {
    let path = std::env::var_os(variable).filter(|path| !path.is_empty());
    let path = path.unwrap_or_else(|| panic!("set {variable} to a folder"));
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

#[track_caller]
fn or_fail<T>(path: &Path, result: Result<T, impl std::fmt::Display>) -> T {
    result.unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn same<T: PartialEq + std::fmt::Debug>(what: &str, found: T, expected: T) -> Result<(), String> {
    (found == expected).then_some(()).ok_or(format!("{what} is {found:?}, not {expected:?}"))
}

fn check(level: &QuakeLevel, case: &Case) -> Result<(), String> {
    let [a, b] = [case.a, case.b].map(Vec3::from_array);
    same("leaf_a", level.leaf_at(a), Leaf(case.leaf_a))?;
    same("leaf_b", level.leaf_at(b), Leaf(case.leaf_b))?;
    let (from, to) = level.cluster_at(a).zip(level.cluster_at(b)).ok_or("a point is in solid")?;
    same("pvs", level.pvs(from).contains(to), case.pvs)?;
    same("phs", level.phs(from).contains(to), case.phs)?;

    // The rest goes the way that a game would.
    let mut world = World::new();
    world.insert_resource(level.clone());
    world.spawn((Position(b), Layer(0)));
    let sim = Simulation::builder().executor(Inline).world(world).build().unwrap();
    let all = || sim.snapshot().find(a, f32::INFINITY);
    same("in_pvs_of", all().in_pvs_of(a).count() == 1, case.pvs)?;
    same("in_phs_of", all().in_phs_of(a).count() == 1, case.phs)?;
    same("in_sight_of", all().in_sight_of(a).count() == 1, case.normal.is_none())?;

    let hit = sim.snapshot().trace(a, b).first();
    same("whether the trace hits", hit.is_some(), case.normal.is_some())?;
    let Some((hit, normal)) = hit.zip(case.normal) else {
        return same("a clear line's fractions", [1.0, 1.0], [case.fraction, case.fraction_exact]);
    };
    let (normal, fraction) = (Vec3::from_array(normal), f64::from(hit.fraction));
    let descent = (a.as_dvec3() - b.as_dvec3()).dot(normal.as_dvec3());
    let stop = (case.fraction_exact * descent - MARGIN).max(0.0);
    let is_close = hit.normal.abs_diff_eq(normal, NORMAL_TOLERANCE)
        && (fraction * descent - stop).abs() <= DEPTH_TOLERANCE
        && ((fraction - case.fraction) * descent).abs() <= QUAKE_DEPTH_TOLERANCE;
    is_close.then_some(()).ok_or_else(|| {
        let Case { fraction, fraction_exact, .. } = case;
        format!("{hit:?} is not at {fraction} (exactly {fraction_exact}) with normal {normal}")
    })
}

#[test]
#[ignore = "needs case files in the folder $NEXTTHINK_CASES, and their maps in $NEXTTHINK_MAPS"]
fn every_case_holds() {
    let (cases, maps) = (folder("NEXTTHINK_CASES"), folder("NEXTTHINK_MAPS"));
    let mut paths =
        Vec::from_iter(or_fail(&cases, fs::read_dir(&cases)).map(|it| it.unwrap().path()));
    paths.sort();
    let (mut checked, mut failures) = (0, Vec::new());
    for path in paths {
        let name = path.file_name().unwrap().to_string_lossy();
        let Some(name) = name.strip_suffix(".cases.jsonl") else { continue };
        let map = maps.join(format!("{name}.bsp"));
        let level = or_fail(&map, QuakeLevel::from_bytes(&or_fail(&map, fs::read(&map))));
        let text = or_fail(&path, fs::read_to_string(&path));
        let lines = (1..).zip(text.trim_start_matches('\u{FEFF}').lines());
        for (number, line) in lines.filter(|(_, line)| !line.trim().is_empty()) {
            let case = serde_json::from_str(line).map_err(|error| error.to_string());
            let failure = case.and_then(|case| check(&level, &case)).err();
            failures.extend(failure.map(|what| format!("{}:{number}: {what}", path.display())));
            checked += 1;
        }
    }
    assert!(checked > 0, "there is no case in any NAME.cases.jsonl in {}", cases.display());
    assert!(failures.is_empty(), "{} of {checked} fail:\n{}", failures.len(), failures.join("\n"));
    println!("{checked} cases hold");
}
