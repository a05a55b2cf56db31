//! Following a handle to a component in as few dependent loads as possible.
//!
//! A frozen world never changes, so the first lookup of a type lists that type's column in every
//! chunk. Racing threads may each make the list; none waits for another.

#![allow(unsafe_code)]

use std::any::TypeId;
use std::marker::PhantomData;
use std::ptr::NonNull;

use once_cell::race::OnceBox;

use crate::entity::Entity;
use crate::prefetch::prefetch;
use crate::state::WorldState;
use crate::storage::chunk::Chunk;
use crate::storage::row::Place;
use crate::storage::slots::Slots;
use crate::sync::Counted;
use crate::type_map::type_bits;

const BUCKETS: usize = 16;

/// A borrowed column with its type and lifetime erased. Empty where a chunk has none.
#[derive(Clone, Copy)]
struct Span(NonNull<u8>, usize);

// SAFETY: a span stands for a shared slice of components, which are `Sync`.
unsafe impl Send for Span {}
// SAFETY: as above.
unsafe impl Sync for Span {}

struct Directory {
    type_id: TypeId,
    spans: Box<[Span]>,
    /// Another type that fell into the same bucket.
    next: OnceBox<Directory>,
}

/// A version of a world that can no longer change, with the directories made for it so far.
pub struct Frozen {
    world: WorldState,
    buckets: [OnceBox<Directory>; BUCKETS],
}

impl From<WorldState> for Frozen {
    fn from(world: WorldState) -> Self {
        Self { world, buckets: [const { OnceBox::new() }; _] }
    }
}

impl From<Frozen> for WorldState {
    fn from(frozen: Frozen) -> Self {
        frozen.world
    }
}

impl std::ops::Deref for Frozen {
    type Target = WorldState;

    #[inline]
    fn deref(&self) -> &WorldState {
        &self.world
    }
}

impl Frozen {
    /// Reads `T` of any entity.
    #[inline(always)]
    pub fn lookup<T: Sync + 'static>(&self) -> Lookup<'_, T> {
        let bucket = &self.buckets[type_bits(TypeId::of::<T>()) as usize % BUCKETS];
        let directory = match bucket.get() {
            Some(directory) if directory.type_id == TypeId::of::<T>() => directory,
            _ => self.find_or_list::<T>(bucket),
        };
        Lookup { slots: self.world.slots.read(), spans: &directory.spans, values: PhantomData }
    }

    #[inline(never)]
    fn find_or_list<'a, T: Sync + 'static>(
        &self,
        mut link: &'a OnceBox<Directory>,
    ) -> &'a Directory {
        let span = |chunk: &Option<Counted<Chunk>>| {
            let column = chunk.as_ref().and_then(|chunk| chunk.column::<T>()).unwrap_or(&[]);
            Span(NonNull::from(column).cast(), column.len())
        };
        loop {
            let directory = link.get_or_init(|| {
                let spans = self.world.chunks.iter().map(span).collect();
                Box::new(Directory { type_id: TypeId::of::<T>(), spans, next: OnceBox::new() })
            });
            if directory.type_id == TypeId::of::<T>() {
                return directory;
            }
            link = &directory.next;
        }
    }
}

/// Reads one component of any entity of a snapshot. Keep it outside a loop of many lookups.
pub struct Lookup<'a, T> {
    slots: Slots<'a>,
    spans: &'a [Span],
    values: PhantomData<&'a T>,
}

impl<'a, T> Lookup<'a, T> {
    /// The entity's `T`; `None` if it has none or is gone.
    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Option<&'a T> {
        self.at(self.slots.place_or_nowhere(entity))
    }

    /// Starts fetching the value at `place`, if there is one.
    #[doc(hidden)]
    #[inline(always)]
    pub fn prefetch(&self, place: Place) {
        if let Some(Span(values, _)) = self.spans.get(place.chunk().index()) {
            prefetch(values.cast::<T>().as_ptr().wrapping_add(place.row()));
        }
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn at(&self, place: Place) -> Option<&'a T> {
        let &Span(values, len) = self.spans.get(place.chunk().index())?;
        // SAFETY: `Frozen::lookup` took these spans from the directory of `T`, which lists columns
        // of a world that is borrowed for `'a` and that `Frozen` never lends mutably.
        let column = unsafe { std::slice::from_raw_parts(values.cast::<T>().as_ptr(), len) };
        column.get(place.row())
    }
}

impl<T> Clone for Lookup<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Lookup<'_, T> {}

impl<T> std::fmt::Debug for Lookup<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Lookup<{}>", std::any::type_name::<T>())
    }
}
