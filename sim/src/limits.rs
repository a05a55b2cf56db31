//! Bounds that turn a runaway loop into an error instead of exhausted memory.

use std::sync::atomic::{AtomicU64, Ordering};

/// A tick that goes past one of these fails with a [`TickError`](crate::TickError). The defaults are
/// far above real use.
///
/// Whether a tick fails is the same on any number of threads. Which of several busy thinks the error
/// names is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Entities alive at the end of a stage. The default is 2^26.
    pub entities: u64,
    /// Messages and events from thinks, handlers and steps. The default is 2^25.
    pub messages_per_tick: u64,
    /// Spawns, inserts, removals, teleports and despawns of others. The default is 2^25.
    pub commands_per_tick: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { entities: 1 << 26, messages_per_tick: 1 << 25, commands_per_tick: 1 << 25 }
    }
}

/// What a job can do too much of.
#[derive(Clone, Copy)]
pub enum Expense {
    Message,
    Command,
}

/// What the jobs of one tick have done, as far as they have reported.
#[repr(align(128))]
pub struct Budget {
    limits: Limits,
    spent: [AtomicU64; 2],
    most_entities: AtomicU64,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self { limits, spent: Default::default(), most_entities: Default::default() }
    }

    pub fn check_entities(&self, count: usize) {
        let most = self.limits.entities;
        self.most_entities.fetch_max(count as u64, Ordering::Relaxed);
        assert!(
            count as u64 <= most,
            "the world has {count} entities, and the limit is {most}; \
             look for runaway spawning, or raise `Limits::entities`"
        );
    }

    pub fn is_exceeded(&self) -> bool {
        let is_over =
            |it: Expense| self.spent[it as usize].load(Ordering::Relaxed) > self.limit(it).0;
        is_over(Expense::Message)
            || is_over(Expense::Command)
            || self.most_entities.load(Ordering::Relaxed) > self.limits.entities
    }

    #[cold]
    fn spend(&self, expense: Expense, count: u32) {
        let before = self.spent[expense as usize].fetch_add(count.into(), Ordering::Relaxed);
        let (most, what) = self.limit(expense);
        assert!(
            before + u64::from(count) <= most,
            "more than {most} {what} in one tick; \
             look for a runaway loop, or raise `Limits::{what}_per_tick`"
        );
    }

    fn limit(&self, expense: Expense) -> (u64, &'static str) {
        match expense {
            Expense::Message => (self.limits.messages_per_tick, "messages"),
            Expense::Command => (self.limits.commands_per_tick, "commands"),
        }
    }
}

/// What one job has not reported yet. Reporting in bulk keeps cores off the shared counters.
#[derive(Default)]
pub struct Tab([u32; 2]);

impl Tab {
    const MOST: u32 = 4096;

    #[inline(always)]
    pub fn add(&mut self, expense: Expense, budget: &Budget) {
        let owed = &mut self.0[expense as usize];
        *owed += 1;
        if *owed == Self::MOST {
            budget.spend(expense, std::mem::take(owed));
        }
    }

    #[inline]
    pub fn settle(&mut self, budget: &Budget) {
        for expense in [Expense::Message, Expense::Command] {
            if self.0[expense as usize] > 0 {
                budget.spend(expense, std::mem::take(&mut self.0[expense as usize]));
            }
        }
    }
}
