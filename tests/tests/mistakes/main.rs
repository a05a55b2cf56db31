//! The compiler says what is wrong with a signature.

#![cfg(not(nextthink_loom))]

use std::process::Command;

const PROGRAM: &str = include_str!("program.rs");

#[test]
#[ignore = "checks the library again, which takes a while"]
fn each_mistake_gets_an_error_that_names_it() {
    let check =
        "check --test mistaken_program --features mistakes --message-format short --color never";
    let output = Command::new(env!("CARGO")).args(check.split(' ')).output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    for (number, line) in (1..).zip(PROGRAM.lines()) {
        let place = format!("program.rs:{number}:");
        let is_here = |error: &&str| error.split(' ').next().unwrap().contains(&place);
        let errors: Vec<&str> = said.lines().filter(is_here).collect();
        let is_right = match line.split_once("//~ ") {
            Some((_, words)) => errors.iter().any(|it| it.contains(words)),
            None => errors.is_empty(),
        };
        assert!(is_right, "for `{line}`, the compiler said {errors:#?}\n\n{said}");
    }
}
