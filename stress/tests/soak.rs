//! `soak`, run briefly.

#[expect(dead_code, reason = "this command prints no JSON")]
mod common;

use common::{stdout, stress};

#[test]
fn a_short_soak_tries_everything_and_finds_nothing() {
    let report = stdout(&mut stress("soak --seconds 2 --seed 1 --threads 4"));
    assert!(report.ends_with("no violations\n"), "{report}");
    for kind in ["spikes", "restores", "offenders", "think or handler", "last stage", "Clone"] {
        assert!(report.contains(kind), "no {kind} in {report}");
    }
    assert!(!report.contains(" 0\n"), "{report}");
}
