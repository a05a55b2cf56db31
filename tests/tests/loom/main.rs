//! Models of the shipped concurrent protocols. Run them with `cargo loom`.

const _: () = assert!(
    cfg!(nextthink_loom) || option_env!("NEXTTHINK_LOOM").is_none(),
    "`cargo loom` would run no model: add `--cfg nextthink_loom` to your own rustflags",
);

#[cfg(nextthink_loom)]
mod crew;
#[cfg(nextthink_loom)]
mod graph;
#[cfg(nextthink_loom)]
mod publish;
#[cfg(nextthink_loom)]
mod shards;
#[cfg(nextthink_loom)]
mod spawns;
#[cfg(nextthink_loom)]
mod support;
#[cfg(nextthink_loom)]
mod ticks;
