//! A run that is saved, and loaded by another process on other threads, ends as if it never stopped.

mod common;

use common::{json, stress};

fn check(workload: &str) {
    let folder = tempfile::tempdir().unwrap();
    let run = |flags: &str| {
        // Enough chunks for rows to be kept in spatial order.
        let mut command = stress(&format!("run {workload} --entities 13000 --warmup 0 {flags}"));
        json(command.current_dir(&folder))
    };
    let whole = run("--ticks 300 --threads 2 --save whole");
    let half = run("--ticks 150 --inline --save half");
    let resumed = run("--ticks 150 --threads 3 --load half --save resumed");
    assert_ne!(half["checksum"], whole["checksum"]);
    for key in ["ticks", "checksum", "state_hash"] {
        assert_eq!(resumed[key], whole[key], "{key}");
    }
    let read = |name| std::fs::read(folder.path().join(name)).unwrap();
    assert_eq!(resumed["load"]["bytes"], read("half").len());
    assert!(read("resumed") == read("whole"), "the saves differ");
}

#[test]
fn the_workloads_without_armies() {
    ["swarm", "sleepers", "churn"].into_iter().for_each(check);
}

#[test]
fn battle() {
    check("battle");
}

#[test]
fn skirmish() {
    check("skirmish");
}

#[test]
fn a_file_that_is_no_save_is_named() {
    let output = stress("run swarm --load Cargo.toml").output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(!output.status.success());
    assert_eq!(stderr, "error: Cargo.toml: this is not a nextthink save\n");
}
