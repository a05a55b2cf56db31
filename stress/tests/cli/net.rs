//! The commands that replicate.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;

use crate::assert_refused;
use crate::common::{json, stdout, stress};

const SMALL: &str = "net --entities 2000 --clients 3 --warmup 60 --ticks 60 --threads 2";

#[test]
fn bots_end_up_right_despite_loss_which_makes_them_staler() {
    let [clean, lossy] = [0.0, 0.3].map(|it| json(&mut stress(&format!("{SMALL} --loss {it}"))));
    assert_eq!([&clean["mismatches"], &lossy["mismatches"]], [0, 0]);
    assert_eq!(clean["stale_ticks_p99"], 2, "each is sent to every third tick");
    assert!(lossy["stale_ticks_p99"].as_u64().unwrap() > 2, "{lossy}");
    assert!((200.0..1500.0).contains(&clean["visible_mean"].as_f64().unwrap()), "{clean}");
    let times = ["mean", "p50", "p99", "max"].map(|key| &lossy["server_tick_us"][key]);
    let cpu = ["send_and_receive", "with_record"].map(|key| &lossy["cpu_ns_per_visible_send"][key]);
    for figure in times.into_iter().chain(cpu).chain([&lossy["bytes_per_client_tick"]]) {
        assert!(figure.as_f64().unwrap() > 0.0, "{lossy}");
    }
}

#[test]
fn bots_are_spread_over_a_large_field_and_see_about_a_thousand() {
    let line = json(&mut stress("net --entities 50000 --clients 12 --warmup 60 --ticks 3"));
    assert!((850.0..1200.0).contains(&line["visible_mean"].as_f64().unwrap()), "{line}");
}

#[test]
fn bots_that_hear_nothing_are_mismatches() {
    let table = stdout(&mut stress("net --entities 20 --clients 3 --loss 1"));
    assert!(table.lines().any(|it| it.split_whitespace().eq(["mismatches", "3"])), "{table}");
}

#[test]
fn bots_end_up_right_over_udp() {
    let line = json(&mut stress(&format!("{SMALL} --loss 0.2 --udp")));
    assert!(line["udp"] == true && line["mismatches"] == 0, "{line}");
}

#[test]
fn the_halves_meet_through_a_private_file_and_stop_by_themselves() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("battle.key");
    let with_key = |arguments: &str| {
        let mut command = stress(arguments);
        command.arg("--key-file").arg(&path);
        command
    };
    assert_refused(&mut with_key("bots"), "battle.key: cannot read a key");

    let mut serve = with_key("serve --entities 200 --clients 2 --threads 1 --ticks 240 --json");
    let mut server = serve.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let greeting = BufReader::new(server.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert!(greeting.starts_with("listening on 127.0.0.1:"), "{greeting}");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o077, 0);
    assert_refused(&mut serve, "cannot create the key file");
    assert_refused(&mut with_key("bots --clients 3"), "started for 2 clients");

    let bots = json(&mut with_key("bots"));
    assert!(bots["admitted"] == 2 && bots["connected"] == 0, "{bots}");
    assert!(bots["orders_obeyed"].as_u64().unwrap() > 0, "{bots}");
    let served: Value = serde_json::from_slice(&server.wait_with_output().unwrap().stdout).unwrap();
    assert!(served["most_clients"] == 2 && !path.exists(), "{served}");
}

#[test]
fn nonsense_is_refused() {
    for loss in ["-0.1", "1.01", "20", "NaN", "some"] {
        assert_refused(&mut stress(&format!("net --loss {loss}")), "a number from 0 to 1");
    }
    assert_refused(&mut stress("net --clients 0"), "--clients");
    assert_refused(&mut stress("net --entities 7"), "even --entities");
    assert_refused(&mut stress("serve --address nowhere"), "--address");
}
