//! Which of the other side's packets have arrived.

use nextthink_core::engine::ones;

use crate::net::bits::{BitReader, BitWriter, Parsed};

pub const WORDS: usize = 8;
const WINDOW: u64 = 32 * WORDS as u64;

#[derive(Default)]
pub struct Heard {
    /// Or 0.
    newest: u64,
    /// Bit `k` is for the packet `k` before the newest.
    words: [u32; WORDS],
}

impl Heard {
    /// Returns false if the packet has been heard, or is older than the window.
    pub fn add(&mut self, number: u64) -> bool {
        if number > self.newest {
            let shift = (number - self.newest).min(WINDOW) as usize;
            let old = |word: usize, back| word.checked_sub(back).map_or(0, |it| self.words[it]);
            self.words = std::array::from_fn(|word| {
                let pair =
                    u64::from(old(word, shift / 32)) << 32 | u64::from(old(word, shift / 32 + 1));
                (pair << (shift % 32) >> 32) as u32
            });
            self.newest = number;
        }
        let age = self.newest - number;
        let Some(word) = self.words.get_mut((age / 32).min(WINDOW) as usize) else { return false };
        std::mem::replace(word, *word | 1 << (age % 32)) >> (age % 32) & 1 == 0
    }

    pub fn is_any(&self) -> bool {
        self.newest > 0
    }

    pub fn write(&self, words: usize, out: &mut BitWriter) {
        out.var(self.newest);
        self.words[..words].iter().for_each(|&word| out.put(word.into(), 32));
    }
}

/// Calls `visit` with each acknowledged number from `oldest`, which is at least 1, to `newest`.
pub fn read(
    newest: u64,
    oldest: u64,
    words: usize,
    input: &mut BitReader<'_>,
    mut visit: impl FnMut(u64),
) -> Parsed<()> {
    for word in 0..words {
        let numbers =
            ones(input.take(32)?).map(|bit| newest.saturating_sub((32 * word + bit) as u64));
        numbers.take_while(|&number| number >= oldest).for_each(&mut visit);
    }
    Ok(())
}
