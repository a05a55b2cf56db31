//! The panics that the soak injects.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use nextthink::Builder;
use nextthink::prelude::*;

use super::game::{Pay, Purse, trader};

pub const MESSAGE: &str = "injected by the soak";

/// Burns in each clone of a token.
pub static CLONE: Fuse = Fuse(AtomicU32::new(0));
/// Burns in the last stage, when the tick's thinks have been committed.
pub static LAST_STAGE: Fuse = Fuse(AtomicU32::new(0));

/// A panic from outside the world, which can strike the simulation and spare its twin.
pub struct Fuse(AtomicU32);

impl Fuse {
    /// Runs `body`, in which the fuse panics when it has been burnt `length` times.
    pub fn lit<T>(&self, length: u32, body: impl FnOnce() -> T) -> T {
        self.0.store(length, Relaxed);
        let result = body();
        self.0.store(0, Relaxed);
        result
    }

    pub fn burn(&self) {
        if self.0.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)) == Ok(1) {
            inject();
        }
    }
}

/// Makes its entity panic in the next tick.
#[derive(Component, Clone, Copy)]
pub enum Cursed {
    InThink,
    InHandler,
}

#[derive(Message, Clone)]
struct Hex;

pub fn register(builder: Builder) -> Builder {
    builder.think(suffer).on_message(|cx: &mut Think, _: &Hex, at: &Position| offend(cx, at))
}

fn suffer(cx: &mut Think, me: Entity, curse: &Cursed, at: &Position) {
    match curse {
        Cursed::InThink => offend(cx, at),
        Cursed::InHandler => cx.send(me, Hex),
    }
}

/// Forges coins first, so that the total shows any output that outlives the panic.
fn offend(cx: &mut Think, at: &Position) {
    let (mut random, tick) = (cx.random(), cx.tick());
    cx.spawn(trader(&mut random, tick, 1));
    if let Some(found) = cx.world().find(at.0, f32::INFINITY).on(Purse::LAYER).nearest() {
        cx.send(found.entity, Pay(1));
    }
    inject();
}

/// Unwinds without calling the panic hook, which is left to print real panics.
fn inject() -> ! {
    std::panic::resume_unwind(Box::new(MESSAGE))
}
