//! Spreads a think that runs every N ticks evenly over those ticks.

use std::num::NonZeroU32;

use nextthink_core::engine::Row;
use nextthink_core::{Entity, Tick};

use crate::select::indices_where;
use crate::simd::vectorised;

vectorised! {
    /// Lists the rows where `tick + slot` is a multiple of `period`. It goes by slot, because an
    /// entity keeps that when it changes rows.
    pub fn list_staggered(entities: &[Entity], period: NonZeroU32, tick: Tick, rows: &mut Vec<Row>) {
        let period = period.get();
        let remainder = (period - (tick.0 % u64::from(period)) as u32) % period;
        let is_due = Multiples::of(period, remainder);
        for row in indices_where(entities, |entity| is_due.has(entity.slot())) {
            rows.push(row as Row);
        }
    }
}

/// The numbers `remainder + k * period`, tested without dividing: multiplying by the inverse of the
/// period's odd part, then rotating out its twos, maps each to its `k` and all others above.
struct Multiples {
    remainder: u32,
    inverse: u32,
    twos: u32,
    last: u32,
}

impl Multiples {
    fn of(period: u32, remainder: u32) -> Self {
        let twos = period.trailing_zeros();
        let odd = period >> twos;
        // Each of Newton's steps doubles the correct low bits, from three.
        let inverse =
            (0..4).fold(odd, |x, _| x.wrapping_mul(2u32.wrapping_sub(odd.wrapping_mul(x))));
        Self { remainder, inverse, twos, last: (u32::MAX - remainder) / period }
    }

    #[inline(always)]
    fn has(&self, number: u32) -> bool {
        let offset = number.wrapping_sub(self.remainder);
        offset.wrapping_mul(self.inverse).rotate_right(self.twos) <= self.last
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn multiples_agree_with_division() {
        for period in (1..70).chain([1 << 20, 999_983, u32::MAX]) {
            for remainder in [0, period / 2, period - 1] {
                let multiples = Multiples::of(period, remainder);
                for number in (0..300).chain(u32::MAX - 300..=u32::MAX) {
                    assert_eq!(multiples.has(number), number % period == remainder);
                }
            }
        }
    }
}
