//! Tests across the nextthink crates.

#[cfg(all(doctest, not(nextthink_loom)))]
mod compile_fail;

/// Runs the examples of the README and the manual.
#[cfg(all(doctest, not(nextthink_loom)))]
mod manual {
    #[doc = include_str!("../../README.md")]
    struct Readme;
    #[doc = include_str!("../../docs/guide.md")]
    struct Guide;
    #[doc = include_str!("../../docs/routines.md")]
    struct Routines;
    #[doc = include_str!("../../docs/entities.md")]
    struct Entities;
    #[doc = include_str!("../../docs/replication.md")]
    struct Replication;
    #[doc = include_str!("../../docs/performance.md")]
    struct Performance;
    #[doc = include_str!("../../docs/races.md")]
    struct Races;
    #[doc = include_str!("../../docs/time.md")]
    struct Time;
    #[doc = include_str!("../../docs/log.md")]
    struct Log;
    #[doc = include_str!("../../docs/space.md")]
    struct Space;
    #[doc = include_str!("../../docs/saving.md")]
    struct Saving;
    #[doc = include_str!("../../docs/loop.md")]
    struct Loop;
    #[doc = include_str!("../../docs/worlds.md")]
    struct Worlds;
    #[doc = include_str!("../../docs/quake.md")]
    struct Quake;
    #[doc = include_str!("../../docs/modules.md")]
    struct Modules;
    #[doc = include_str!("../../docs/classes.md")]
    struct Classes;
    #[doc = include_str!("../../docs/embedding.md")]
    struct Embedding;
    #[doc = include_str!("../../docs/profiling.md")]
    struct Profiling;
    #[doc = include_str!("../../docs/dynamic.md")]
    struct Dynamic;
}
