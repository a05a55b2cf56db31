//! The ids, values and logs that the benchmarks share.

use nextthink::jobs::Inline;
use nextthink::log::{Capacity, ClientLog, ComponentTypeId, NetworkId, Pack};
use nextthink::prelude::*;

/// How many ticks every log holds.
pub const TICKS: u64 = 16;
pub const SIZES: [usize; 3] = [1_000, 100_000, 1_000_000];
pub const PLACE: ComponentTypeId = ComponentTypeId(0);

/// The 12-byte value.
#[derive(Component, Blend, Pack, Clone, Copy)]
pub struct Place(pub Vec3);

impl Place {
    pub fn of(number: usize, tick: u64) -> Self {
        Self(Vec3::new(number as f32, tick as f32, (tick * 2) as f32))
    }
}

/// How a sender numbers its entities.
#[derive(Clone, Copy, Debug)]
pub enum Ids {
    Counted,
    /// All 64 bits are random.
    Random,
}

/// Who is in each tick.
#[derive(Clone, Copy, Debug)]
pub enum Cast {
    Steady,
    /// One in a hundred is replaced each tick, so that no two ticks have the same ids.
    Churning,
}

#[derive(Clone, Copy)]
pub struct Scene {
    pub records: usize,
    pub ids: Ids,
    pub cast: Cast,
}

impl Scene {
    pub fn all() -> impl Iterator<Item = Self> {
        SIZES.into_iter().flat_map(|records| {
            [Ids::Counted, Ids::Random].into_iter().flat_map(move |ids| {
                [Cast::Steady, Cast::Churning].map(|cast| Self { records, ids, cast })
            })
        })
    }

    /// The id of the entity at `position` in the tick. Positions past the end have no record.
    pub fn id(self, tick: u64, position: usize) -> NetworkId {
        let first = match self.cast {
            Cast::Steady => 0,
            Cast::Churning => tick * (self.records / 100) as u64,
        };
        let number = first + position as u64;
        NetworkId(match self.ids {
            Ids::Counted => number,
            Ids::Random => scramble(number),
        })
    }

    pub fn packet(self, tick: u64) -> Vec<(NetworkId, Place)> {
        (0..self.records).map(|it| (self.id(tick, it), Place::of(it, tick))).collect()
    }

    /// A full log, with the ticks from 0.
    pub fn client(self) -> ClientLog {
        let records = self.records * TICKS as usize;
        let mut log = ClientLog::new(Capacity { bytes: records * size_of::<Place>(), records });
        (0..TICKS).for_each(|tick| receive(&mut log, tick, &self.packet(tick)));
        log
    }
}

impl std::fmt::Display for Scene {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {:?} {:?}", self.records, self.ids, self.cast)
    }
}

pub fn receive(log: &mut ClientLog, tick: u64, packet: &[(NetworkId, Place)]) {
    let mut open = log.begin_tick(Tick(tick)).unwrap();
    for (id, place) in packet {
        open.write(*id, PLACE, place).unwrap();
    }
    log.end_tick(open).unwrap();
}

/// A server on one thread, in which everything moves, once its log is full and its buffers are warm.
///
/// `is_shuffled` puts rows in no relation to slots, as sorting them by position does.
pub fn server(entities: usize, is_logged: bool, is_shuffled: bool) -> (Simulation, Vec<Entity>) {
    #[derive(Component, Clone)]
    struct Unplaced;

    let builder = Simulation::builder().executor(Inline).history(TICKS as usize);
    let builder = builder.think(|place: &mut Place| place.0 += Vec3::ONE);
    let mut sim = if is_logged { builder.log::<Place>() } else { builder }.build().unwrap();
    let mut handles = sim.world_mut().spawn_batch((0..entities).map(|_| Unplaced));
    if is_shuffled {
        handles.sort_by_key(|it| scramble(it.to_bits()));
    }
    for (number, &entity) in handles.iter().enumerate() {
        sim.world_mut().insert(entity, Place::of(number, 0)).unwrap();
    }
    (0..2 * TICKS + 4).for_each(|_| sim.tick().unwrap());
    (sim, handles)
}

/// SplitMix64, which gives each number another.
pub fn scramble(number: u64) -> u64 {
    let bits = number.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ bits >> 31
}
