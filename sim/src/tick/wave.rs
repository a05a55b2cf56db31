//! Numbers the rounds in which hooks run.
//!
//! Numbers key random draws and handles. They follow what caused a round and not how many came
//! before, so that one module's hooks do not shift another's.

use crate::forecast::Round;

/// How often hooks can cause further hooks in a stage, by their despawns and by their other commands.
const MOST: u32 = 1 << 12;

/// A stage's own commit, or a further one for the hooks of a change.
#[derive(Clone, Copy)]
pub struct Wave(u32);

impl Wave {
    pub const MAIN: Self = Self(0);
    /// The first of those for edits made before a stage.
    pub const BEFORE: Self = Self(MOST);
    /// The first of those for what the stage did.
    pub const AFTER: Self = Self(2 * MOST);

    pub fn next(self) -> Self {
        check(self.0 % MOST + 1);
        Self(self.0 + 1)
    }

    /// The first round of a block. Pass 0 opens the wave, and the others are for its despawns.
    pub fn block(self, pass: u32) -> u32 {
        check(pass);
        (self.0 * MOST + pass) * Round::BLOCK
    }
}

fn check(count: u32) {
    assert!(
        count < MOST,
        "hooks have caused further hooks {MOST} times over in one stage; look for a runaway loop, \
         and use `attach` for entities that end together"
    );
}
