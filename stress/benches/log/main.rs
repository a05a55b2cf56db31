//! The interpolation log: recording, bulk sampling, and lookups beside two other designs.
//!
//! `cargo bench -p nextthink-stress --bench log`

mod baselines;
mod locate;
mod record;
mod sample;
mod scene;

fn main() {
    divan::main();
}
