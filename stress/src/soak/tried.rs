//! How much of each thing the soak did, so that a pass shows what it is worth.

use std::collections::BTreeMap;
use std::fmt;

use indicatif::HumanCount;

#[derive(Default)]
pub struct Tried(BTreeMap<&'static str, u64>);

impl Tried {
    pub fn add(&mut self, what: &'static str, count: usize) {
        *self.0.entry(what).or_default() += count as u64;
    }

    pub fn raise_to(&mut self, what: &'static str, count: usize) {
        let most = self.0.entry(what).or_default();
        *most = (*most).max(count as u64);
    }

    pub fn add_all(&mut self, other: Self) {
        other.0.into_iter().for_each(|(what, count)| *self.0.entry(what).or_default() += count);
    }
}

impl fmt::Display for Tried {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|(what, &n)| writeln!(f, "{what:<44}{:>15}", HumanCount(n).to_string()))
    }
}
