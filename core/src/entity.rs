//! Entity handles.

use std::fmt;
use std::num::NonZeroU32;

/// A handle to an entity: a slot, and the epoch in which the entity held it.
///
/// A despawn ends the epoch, so a stale handle finds nothing rather than the slot's next owner.
/// Handles are 8 bytes, as is `Option<Entity>`, and are ordered by slot, then epoch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
