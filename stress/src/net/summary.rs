//! Prints figures as one line of JSON, or as a table with the same names.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;

use crate::error::Error;

pub fn print(figures: &impl Serialize, as_json: bool) -> Result<(), Error> {
    let write = |out: &mut dyn Write| {
        let line = serde_json::to_string(figures)?;
        if as_json { writeln!(out, "{line}") } else { rows(out, "", &line.parse()?) }
    };
    write(&mut io::stdout().lock()).map_err(Error::Output)
}

fn rows(out: &mut dyn Write, name: &str, value: &Value) -> io::Result<()> {
    match value {
        Value::Object(fields) => {
            fields.iter().try_for_each(|(key, it)| rows(out, &format!("{name} {key}"), it))
        }
        figure => writeln!(out, "{:<42} {:>10}", name.trim_start(), figure.to_string()),
    }
}
