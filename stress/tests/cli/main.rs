//! The binary's output, and its answers to wrong input.

#[path = "../common/mod.rs"]
mod common;
mod explain;
mod net;
mod udp;

use std::process::Command;

use common::{json, stdout, stress};

const MAP: &str = "type octile\nheight 3\nwidth 4\nmap\n....\n.TW.\n....\n";

fn assert_refused(command: &mut Command, expected: &str) {
    let output = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(matches!(output.status.code(), Some(1 | 2)), "{command:?}: {output:?}");
    assert!(stderr.starts_with("error: ") && stderr.contains(expected), "{command:?}: {stderr}");
    assert!(output.stdout.is_empty());
}

#[test]
fn the_json_line_has_its_keys_in_order_and_the_shared_defaults() {
    let line = stdout(&mut stress("run battle --entities 1000 --threads 3 --json"));
    let start = concat!(
        r#"{"engine":"nextthink","workload":"battle","entities":1000,"threads":3,"seed":1,"#,
        r#""ticks":300,"checksum":"04355ebe69fbce4e","live":1273,"#,
    );
    let rest = line.strip_prefix(start).unwrap_or_else(|| panic!("{line}"));
    let pieces: Vec<&str> = rest.split('"').collect();
    let keys = pieces.windows(2).filter(|pair| pair[1].starts_with(':')).map(|pair| pair[0]);
    let expected = "tick_us mean p50 p99 max peak_rss_mb state_hash parallelism";
    assert_eq!(keys.collect::<Vec<_>>().join(" "), expected);
    assert_eq!(line.lines().count(), 1);
}

#[test]
fn only_ticks_after_the_warm_up_are_timed() {
    let line = json(&mut stress("run churn --entities 1000 --warmup 50 --ticks 1"));
    assert_eq!(line["ticks"], 51);
    let times = ["mean", "p50", "p99", "max"].map(|key| line["tick_us"][key].as_f64().unwrap());
    assert!(times[0] > 0.0 && times == [times[0]; 4], "{line}");
    assert!(line["parallelism"].as_f64().unwrap() >= 1.0);
}

#[test]
fn the_table_tells_of_the_fight_and_its_speed() {
    let table = stdout(&mut stress("run battle --entities 1000"));
    let fight = "after tick 300: 1,000 soldiers, 273 rockets in flight; fallen: ";
    for expected in [fight, "ticks/s", "entity-thinks/s", "p99", "deliver", "04355ebe69fbce4e"] {
        assert!(table.contains(expected), "no `{expected}` in:\n{table}");
    }
    assert!(!table.contains(" 0 red") && !table.contains(" 0 blue"), "{table}");
}

#[test]
fn nonsense_is_refused() {
    for flag in ["--entities", "--ticks", "--warmup", "--threads", "--seed"] {
        for value in ["-1", "1.5", "many", "99999999999999999999"] {
            assert_refused(&mut stress(&format!("run swarm {flag} {value}")), flag);
        }
    }
    for (arguments, expected) in [
        ("run swarm --entities 0", "--entities"),
        ("run swarm --entities 4000000000", "1..=10000000"),
        ("run swarm --ticks 0", "--ticks"),
        ("run swarm --ticks 4000000000", "--ticks"),
        ("run swarm --warmup 4000000000", "--warmup"),
        ("run swarm --threads 0", "--threads"),
        ("run swarm --threads 5000", "1..=1024"),
        ("run swarm --threads 2 --inline", "--inline"),
        ("run battle --entities 7", "even --entities"),
        ("run battle --map any.map", "--map is only for skirmish"),
        ("run chess", "skirmish"),
        ("run", "<WORKLOAD>"),
    ] {
        assert_refused(&mut stress(arguments), expected);
    }
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    for arguments in ["run swarm --entities 8", "run swarm --entities 8 --json", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = stress(arguments).stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

#[test]
fn a_skirmish_follows_the_tiles_of_its_map_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("yard.map");
    let hash = |text: &str| {
        std::fs::write(&path, text).unwrap();
        json(stress("run skirmish --entities 21 --map").arg(&path))["state_hash"].take()
    };
    assert_eq!(hash(MAP), hash(&format!("{MAP}\n\n").replace('\n', "\r\n")));
    assert_ne!(hash(MAP), hash(&MAP.replace('T', "W")));
}

#[test]
fn map_errors_name_the_file_line_and_cause() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("yard.map");
    let mut command = stress("run skirmish --map");
    assert_refused(command.arg(&path), "yard.map: cannot read the map");
    std::fs::write(&path, MAP.replace(".TW.", ".TW")).unwrap();
    assert_refused(&mut command, "yard.map: line 6: the row has 3 cells");
}
