//! The reference workloads reach the checksums of an independent implementation with plain vectors.

mod common;

use common::{json, stress};

/// Entities, seed and ticks; then the checksum and the entities alive.
type Case = (u32, u64, u32, &'static str, u32);

fn check(workload: &str, cases: &[Case]) {
    for &(entities, seed, ticks, checksum, live) in cases {
        for form in ["plain", "tuned"] {
            let scenario = format!("--form {form} --entities {entities} --seed {seed}");
            let line =
                json(&mut stress(&format!("run {workload} {scenario} --warmup 0 --ticks {ticks}")));
            assert_eq!(
                (&line["checksum"], &line["live"]),
                (&checksum.into(), &live.into()),
                "{scenario}"
            );
        }
    }
}

#[test]
fn swarm() {
    let cases = [
        (1000, 1, 300, "15fd3836039fbdc6", 1000),
        (1, 3, 300, "407395a952313652", 1),
        (2, 0, 900, "8a74acf5ad21e27d", 2),
        (6, 7, 300, "df10294ae9344df5", 6),
        (130, u64::MAX, 300, "f080198570bcfcbf", 130),
        (14_000, 42, 250, "2bf677c11f6177ae", 14_000),
    ];
    check("swarm", &cases);
}

#[test]
fn sleepers() {
    let cases = [
        (1000, 1, 300, "c6940238d990e6d9", 1000),
        (1, 3, 300, "333bfec44b623294", 1),
        (2, 0, 900, "24b3155ae46b35eb", 2),
        (6, 7, 300, "f458196b3c71926d", 6),
        (130, u64::MAX, 300, "1fe45288ff0beeb8", 130),
        (14_000, 42, 250, "c5bca19c6e3d2f06", 14_000),
    ];
    check("sleepers", &cases);
}

#[test]
fn churn() {
    let cases = [
        (1000, 1, 300, "9e5a90db2ad2ea35", 1000),
        (1, 3, 300, "a5689bbe26473b06", 1),
        (2, 0, 900, "b2bca1cfa2655a68", 2),
        (6, 7, 300, "b09152cd41568b77", 6),
        (130, u64::MAX, 300, "e914d7ddd78c25d1", 130),
        (14_000, 42, 250, "6f0ab300ac0729b0", 14_000),
    ];
    check("churn", &cases);
}

#[test]
fn battle() {
    let cases = [
        (1000, 1, 300, "04355ebe69fbce4e", 1273),
        (2, 0, 900, "1520a8c996cee39a", 2),
        (6, 7, 300, "f245f36eb177ecdb", 7),
        (130, u64::MAX, 300, "3909add409a47423", 160),
        (14_000, 42, 250, "41936ce117c406f7", 17_703),
    ];
    check("battle", &cases);
}
