//! Every workload gives the same bits on any executor.

mod common;

use common::{json, stress};

fn check(workload: &str) {
    // More than three chunks, and long enough for soldiers to die and be replaced.
    let run = |flags: &str| json(&mut stress(&format!("run {workload} --entities 13000 {flags}")));
    let inline = run("--inline");
    for threads in [1, 2, 3, 8, 32] {
        let pooled = run(&format!("--threads {threads}"));
        assert_eq!(pooled["threads"], threads);
        assert_eq!(pooled["state_hash"], inline["state_hash"], "{threads} threads");
    }
    assert_ne!(run("--seed 2")["state_hash"], inline["state_hash"]);
}

#[test]
fn swarm() {
    check("swarm");
}

#[test]
fn sleepers() {
    check("sleepers");
}

#[test]
fn churn() {
    check("churn");
}

#[test]
fn battle() {
    check("battle");
}

#[test]
fn skirmish() {
    check("skirmish");
}
