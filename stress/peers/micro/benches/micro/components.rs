//! The components, which every engine shares.

use crate::engine::Engine;

macro_rules! components {
    ($($name:ident $(($field:ty))?),*) => {$(
        #[derive(nextthink::Component, bevy_ecs::component::Component, Clone, Copy)]
        pub struct $name $((pub $field))?;
    )*};
}

components!(Position([f32; 3]), Velocity([f32; 3]), Health(u32), Burning(u32));
components!(Tag0, Tag1, Tag2, Tag3, Tag4, Tag5, Tag6, Tag7, Tag8, Tag9);

pub type Body = (Position, Velocity, Health);

pub fn body(id: u32) -> Body {
    (Position([id as f32; 3]), Velocity([1.0; 3]), Health(id))
}

/// Adds a tag for each of the low ten bits, which gives up to 1,024 archetypes.
pub fn tag<E: Engine>(engine: &mut E, entity: E::Entity, bits: usize) {
    macro_rules! by_bit {
        ($($bit:literal $tag:ident),*) => {$(
            if bits >> $bit & 1 == 1 {
                engine.insert(entity, $tag);
            }
        )*};
    }
    by_bit!(0 Tag0, 1 Tag1, 2 Tag2, 3 Tag3, 4 Tag4, 5 Tag5, 6 Tag6, 7 Tag7, 8 Tag8, 9 Tag9);
}
