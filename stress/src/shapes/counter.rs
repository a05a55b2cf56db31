//! The cheapest useful think, so that a shape shows the engine's costs and not its own.

use nextthink::prelude::*;

#[derive(Component, Clone, Copy)]
pub struct Count(pub u32);

pub fn count(count: &mut Count) {
    count.0 = count.0.wrapping_add(1);
}
