//! Single operations of nextthink, each beside the same work on other libraries.

mod components;
mod engine;
mod get;
mod iterate;
mod jobs;
mod messages;
mod snapshot;
mod structure;

fn main() {
    divan::main();
}
