//! Writes spans in Chrome's trace event format, which Perfetto opens.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde_json::json;

use super::spans::Span;

pub struct ChromeTrace {
    out: BufWriter<File>,
    threads: usize,
}

/// A "complete" event, with its times in microseconds.
#[derive(Serialize)]
struct Event<'a> {
    ph: char,
    name: &'a str,
    cat: &'a str,
    pid: u8,
    tid: usize,
    ts: f64,
    dur: f64,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    args: BTreeMap<&'a str, u64>,
}

impl ChromeTrace {
    pub fn begin(file: File) -> io::Result<Self> {
        let mut out = BufWriter::new(file);
        let process =
            json!({"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "nextthink"}});
        write!(out, "[{process}")?;
        Ok(Self { out, threads: 0 })
    }

    pub fn add(&mut self, spans: &[Span]) -> io::Result<()> {
        for span in spans {
            self.threads = self.threads.max(span.thread + 1);
            self.write(&Event {
                ph: 'X',
                name: &span.label,
                cat: span.category,
                pid: 1,
                tid: span.thread + 1,
                ts: span.start.as_nanos() as f64 / 1e3,
                dur: span.duration.as_nanos() as f64 / 1e3,
                args: span.count.into_iter().collect(),
            })?;
        }
        Ok(())
    }

    pub fn end(mut self) -> io::Result<()> {
        for thread in 0..self.threads {
            let (tid, args) = (thread + 1, json!({"name": format!("worker {thread}")}));
            self.write(
                &json!({"ph": "M", "name": "thread_name", "pid": 1, "tid": tid, "args": args}),
            )?;
        }
        writeln!(self.out, "]")?;
        self.out.flush()
    }

    fn write(&mut self, event: &impl Serialize) -> io::Result<()> {
        writeln!(self.out, ",")?;
        Ok(serde_json::to_writer(&mut self.out, event)?)
    }
}
