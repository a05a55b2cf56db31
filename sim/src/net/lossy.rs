//! A bad network in memory, for tests.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::think::Random;

/// One direction of a simulated link. The same seed and calls give the same packets.
#[derive(Clone, Debug)]
pub struct LossyLink {
    /// The chance that a packet is lost.
    pub loss: f32,
    /// The chance that it is sent twice.
    pub duplication: f32,
    /// The least time that it takes.
    pub latency: Duration,
    /// The most that is added to that, which reorders packets.
    pub jitter: Duration,
    random: Random,
    sent: u64,
    in_flight: BTreeMap<(Duration, u64), Vec<u8>>,
}

impl LossyLink {
    /// A link that is perfect until its fields are set.
    pub fn new(seed: u64) -> Self {
        let (loss, duplication, latency, jitter, sent, in_flight) = Default::default();
        Self { loss, duplication, latency, jitter, random: Random::new(seed), sent, in_flight }
    }

    /// Puts a packet on the link.
    pub fn send(&mut self, packet: &[u8], now: Duration) {
        for _ in 0..1 + u32::from(self.random.chance(self.duplication)) {
            if !self.random.chance(self.loss) {
                let arrival = now + self.latency + self.jitter.mul_f32(self.random.unit());
                self.sent += 1;
                self.in_flight.insert((arrival, self.sent), packet.to_vec());
            }
        }
    }

    /// The next packet that has arrived by `now`.
    pub fn receive(&mut self, now: Duration) -> Option<Vec<u8>> {
        self.in_flight
            .first_entry()
            .filter(|first| first.key().0 <= now)
            .map(|first| first.remove())
    }
}
