//! What routines, hooks, families and the other gameplay features cost.
//!
//! `cargo bench -p nextthink-stress --bench gameplay -- [part of a group's name]`

mod entities;
mod mutators;
mod routines;
mod timing;
mod worlds;

fn main() {
    let filter = std::env::args().skip(1).find(|it| !it.starts_with('-')).unwrap_or_default();
    let groups: [(&str, fn()); _] = [
        ("routines", routines::run),
        ("entities", entities::run),
        ("mutators", mutators::run),
        ("worlds", worlds::run),
    ];
    for (name, run) in groups.into_iter().filter(|(name, _)| name.contains(&filter)) {
        println!("{name}");
        run();
    }
}
