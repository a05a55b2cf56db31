//! The codes of a packet's body, which the server writes and the client reads.
//!
//! ```text
//! body    = 0 | 1 sight:var round:var tick:var part:gamma item* END is_last:1
//! item    = SECTION group:gamma class scope:2 record* 0 1 | EXTRA message:run
//! record  = (1 | 0 gap:gamma) (1 (0 | 1 slot)* | 0 1 entity slot* | 0 0 is_destroyed:1)
//! ```

use nextthink_core::{Entity, Tick};

use super::bits::{BitReader, BitWriter, Malformed, Parsed};
use super::control::SightId;

pub const TAG_BITS: u32 = 2;
pub const END: u64 = 0;
pub const SECTION: u64 = 1;
pub const EXTRA: u64 = 2;

/// Each with its width, as `BitWriter::put` takes them.
pub const SECTION_END: (u64, u32) = (0b10, 2);
pub const UPDATE: (u64, u32) = (0b1, 1);
pub const FULL: (u64, u32) = (0b10, 2);
pub const LEFT: (u64, u32) = (0b000, 3);
pub const DESTROYED: (u64, u32) = (0b100, 3);

/// Counts the times that a client has been sent to, from 1. Later rounds overrule earlier ones.
pub type Round = u64;

#[derive(Clone, Copy)]
pub struct Heading {
    pub sight: SightId,
    pub round: Round,
    pub tick: Tick,
    /// Counts the round's packets for this sight, from 1.
    pub part: u32,
}

impl Heading {
    pub fn write(&self, out: &mut BitWriter) {
        out.flag(true);
        [self.sight.0.into(), self.round, self.tick.0].into_iter().for_each(|it| out.var(it));
        out.gamma(self.part);
    }

    pub fn read(input: &mut BitReader<'_>) -> Parsed<Option<Self>> {
        if !input.flag()? {
            return Ok(None);
        }
        let (sight, round, tick) = (SightId(input.small()?), input.var()?, Tick(input.var()?));
        Ok(Some(Self { sight, round, tick, part: input.gamma()? }))
    }
}

/// Says how far a record's index is past the one before, at least 1.
#[inline]
pub fn write_gap(gap: u32, out: &mut BitWriter) {
    out.flag(gap == 1);
    if gap > 1 {
        out.gamma(gap);
    }
}

#[inline]
pub fn gap_bits(gap: u32) -> usize {
    if gap == 1 { 1 } else { 2 * gap.ilog2() as usize + 2 }
}

/// `None` at the end of a section.
#[inline]
pub fn read_gap(input: &mut BitReader<'_>) -> Parsed<Option<u32>> {
    Ok(if input.flag()? { Some(1) } else { Some(input.gamma()?).filter(|&gap| gap > 1) })
}

pub fn write_entity(entity: Entity, out: &mut BitWriter) {
    out.var(entity.slot().into());
    out.gamma(entity.epoch());
}

pub fn read_entity(input: &mut BitReader<'_>) -> Parsed<Entity> {
    let (slot, epoch) = (input.small::<u32>()?, input.gamma()?);
    Entity::from_bits(u64::from(epoch) << 32 | u64::from(slot)).ok_or(Malformed("a handle is void"))
}
