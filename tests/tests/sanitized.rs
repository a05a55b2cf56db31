//! The parts of the suite that lean on `unsafe` code, for a sanitizer that is short of time.

#![cfg(not(nextthink_loom))]
#![allow(dead_code)]

macro_rules! suite {
    ($($name:ident: $path:literal),*) => {$(
        #[path = $path]
        mod $name;
    )*};
}

suite! {
    compaction: "suite/compaction.rs",
    components: "suite/components.rs",
    crews: "suite/crews.rs",
    fragile: "suite/fragile.rs",
    hooks: "suite/hooks.rs",
    model: "suite/model/mod.rs",
    parallel: "suite/parallel.rs",
    queries: "suite/queries.rs",
    readers: "suite/readers.rs",
    restore: "suite/restore.rs",
    splitting: "suite/splitting.rs",
    support: "suite/support.rs"
}
