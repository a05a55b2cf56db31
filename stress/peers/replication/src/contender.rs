//! The terms that both sides play by, and what is measured.

use std::time::{Duration, Instant};

use nextthink::prelude::*;

/// An entity comes into view this close to a player's soldier: about 1,000 are.
pub const ENTER_RADIUS: f32 = 125.0;
/// It stays in view up to here.
pub const LEAVE_RADIUS: f32 = ENTER_RADIUS * 1.1;
/// Positions are sent as multiples of this.
pub const STEP: f32 = 1.0 / 32.0;
/// Ticks from one send to a client to the next.
pub const SEND_EVERY: u64 = 3;

/// A server with its clients, on a link that neither loses nor delays.
pub trait Contender {
    /// Replicates the tick that `sim` has just run, and lets the clients answer.
    fn replicate(&mut self, sim: &Simulation) -> Cost;
    fn held_by(&self, client: usize) -> Vec<Held>;
}

/// What one tick cost the server.
pub struct Cost {
    pub time: Duration,
    /// The part of `time` spent finding who sees what, where that is not the library's job.
    pub search_time: Duration,
    /// By client.
    pub bytes: Vec<usize>,
}

impl Cost {
    pub fn nothing(clients: usize) -> Self {
        Self { time: Duration::ZERO, search_time: Duration::ZERO, bytes: vec![0; clients] }
    }
}

/// A client's copy of an entity.
#[derive(Debug)]
pub struct Held {
    /// The server's handle.
    pub entity: Entity,
    pub position: Vec3,
    pub health: Option<u8>,
}

/// Adds the time that `work` takes to `total`.
pub fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}
