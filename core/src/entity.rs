//! Entity handles.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::num::NonZeroU32;

use crate::hash::mark_world_bound;

/// A handle to an entity: a slot, and the epoch in which the entity held it.
///
/// A despawn ends the epoch, so a stale handle finds nothing rather than the slot's next owner.
/// Handles are 8 bytes, as is `Option<Entity>`, and are ordered by slot, then epoch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
#[repr(C, align(8))]
pub struct Entity {
    slot: u32,
    epoch: NonZeroU32,
}

impl Entity {
    #[inline]
    pub(crate) fn new(slot: u32, epoch: NonZeroU32) -> Self {
        Self { slot, epoch }
    }

    /// One of many handles that no entity ever has. The last slot is never given out, and these are
    /// past its first epoch, so they do not look unborn either.
    pub(crate) fn nobody(number: u32) -> Self {
        Self::new(u32::MAX, NonZeroU32::MIN.saturating_add(number.max(1)))
    }

    /// A small number that no other live entity has. Later entities reuse it.
    #[inline]
    pub fn slot(self) -> u32 {
        self.slot
    }

    /// How many entities have held the slot, counting this one.
    #[inline]
    pub fn epoch(self) -> u32 {
        self.epoch.get()
    }

    /// The handle as one number, never zero.
    #[inline]
    pub fn to_bits(self) -> u64 {
        u64::from(self.epoch()) << 32 | u64::from(self.slot)
    }

    /// The reverse of [`to_bits`](Self::to_bits); `None` if no handle has these bits.
    #[inline]
    pub fn from_bits(bits: u64) -> Option<Self> {
        Some(Self::new(bits as u32, NonZeroU32::new((bits >> 32) as u32)?))
    }
}

impl Hash for Entity {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        mark_world_bound(hasher);
        (self.slot, self.epoch).hash(hasher);
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.slot, self.epoch)
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Entity({self})")
    }
}

const _: () = assert!(size_of::<Option<Entity>>() == 8);
