//! `--trace`, `--report` and `--dump`.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::assert_refused;
use crate::common::{json, stress};

const RUN: &str = "run battle --entities 20000 --threads 3 --warmup 20 --ticks 4";

/// The run's line, and the text of the file.
fn written(arguments: &str, flag: &str) -> (Value, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    (json(stress(arguments).arg(flag).arg(&path)), fs::read_to_string(path).unwrap())
}

#[test]
fn a_trace_has_the_timed_ticks_with_their_phases_jobs_and_thinks() {
    let (line, text) = written(RUN, "--trace");
    assert_eq!(line["state_hash"], json(&mut stress(RUN))["state_hash"]);
    let events: Vec<Value> = serde_json::from_str(&text).unwrap();
    let of = |category: &'static str| events.iter().filter(move |it| it["cat"] == category);
    let ticks: Vec<_> = of("tick").map(|it| it["args"]["number"].as_u64().unwrap()).collect();
    assert_eq!(ticks, [21, 22, 23, 24]);

    let ends = |it: &Value| {
        let [start, length] = ["ts", "dur"].map(|key| (it[key].as_f64().unwrap() * 1e3).round());
        (start, start + length)
    };
    let is_in =
        |inner: &Value, outer| ends(outer).0 <= ends(inner).0 && ends(inner).1 <= ends(outer).1;
    for category in ["intake", "think", "commit", "record", "publish", "job", "call"] {
        assert!(of(category).count() >= 4, "{category}");
        assert!(of(category).all(|it| of("tick").any(|tick| is_in(it, tick))), "{category}");
    }
    let names: BTreeSet<_> =
        of("call").chain(of("job")).filter_map(|it| it["name"].as_str()).collect();
    assert!(names.is_superset(&["steer", "thinks", "update index"].into()), "{names:?}");
}

#[test]
fn a_report_has_every_plot_and_needs_no_other_file() {
    let (_, page) = written(RUN, "--report");
    for expected in
        ["<title>tick 24: ", "The slowest tick: 2", "worker 2", "<td>steer</td>", "Health"]
    {
        assert!(page.contains(expected), "no `{expected}` in:\n{page}");
    }
    assert!(["<script", "src=", "href=", "NaN"].iter().all(|it| !page.contains(it)), "{page}");
}

#[cfg(unix)]
#[test]
fn the_name_of_a_map_stays_text_in_a_report() {
    let folder = tempfile::tempdir().unwrap();
    let [map, report] = ["<b>&.map", "report.html"].map(|name| folder.path().join(name));
    fs::write(&map, crate::MAP).unwrap();
    json(stress("run skirmish --entities 2 --ticks 1 --map").arg(map).arg("--report").arg(&report));
    let page = fs::read_to_string(report).unwrap();
    assert!(page.contains("&lt;b&gt;&amp;.map") && !page.contains("<b>"), "{page}");
}

#[test]
fn a_dump_has_every_entity() {
    let (line, text) = written("run battle --entities 100", "--dump");
    let dump: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(dump["tick"], line["ticks"]);
    assert_eq!(line["live"], dump["entities"].as_object().unwrap().len());
}

#[test]
fn a_file_that_cannot_be_written_is_refused_before_the_run() {
    let folder = tempfile::tempdir().unwrap();
    for what in ["trace", "report", "dump", "save"] {
        let mut command = stress(&format!("run battle --ticks 10000000 --{what}"));
        let expected = format!("cannot write the {what}");
        assert_refused(command.arg(folder.path().join("missing/out")), &expected);
    }
}
