//! Runs the binary as a user would.

use std::process::Command;

use serde_json::Value;

pub fn stress(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_nextthink-stress"));
    command.args(arguments.split_whitespace());
    command
}

/// The standard output of a run that must succeed in silence.
pub fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && stderr.is_empty(), "{command:?}: {stderr}");
    String::from_utf8(output.stdout).unwrap()
}

pub fn json(command: &mut Command) -> Value {
    serde_json::from_str(&stdout(command.arg("--json"))).unwrap()
}
