//! Rewrites the handles, ticks and positions in values that move to another world.

use std::any::type_name;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use glam::DVec3;

use crate::entity::Entity;
use crate::hash::StateHasher;
use crate::tick::{Moment, Tick};

/// A field that can move to another world. `#[derive(StateHash)]` implements this too.
///
/// A field without it can move as long as its hash shows that it holds no [`Entity`] or [`Tick`].
pub trait Remap {
    /// Passes each part that holds a handle, tick or position to [`Remapper::visit`].
    fn remap(&mut self, remapper: &mut Remapper);
}

/// A value may hold handles or ticks that cannot be rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the handles and ticks in `{0}` cannot be rewritten; \
     derive `StateHash` for it and the types in it, or implement `Remap`"
)]
pub struct RemapError(&'static str);

/// Turns one world's handles and ticks into another's.
///
/// A handle of an entity that is not moving becomes one that names nobody, ever. A tick stays as far
/// from the present as it was, but no earlier than 0, and `Tick(u64::MAX)` still means never.
#[derive(Debug)]
pub struct Remapper {
    handles: hashbrown::HashMap<Entity, Entity>,
    /// Handles that differed still do, so that no set or map loses an entry.
    strangers: u32,
    delay: i128,
    offset: DVec3,
    inspector: StateHasher,
    refusal: Option<RemapError>,
}

impl Remapper {
    /// Takes each mover's old and new handle, and the present tick of the old and the new world.
    #[doc(hidden)]
    pub fn new(
        movers: impl IntoIterator<Item = (Entity, Entity)>,
        [from, to]: [Tick; 2],
        offset: DVec3,
    ) -> Self {
        Self {
            handles: movers.into_iter().collect(),
            strangers: 0,
            delay: i128::from(to.0) - i128::from(from.0),
            offset,
            inspector: StateHasher::default(),
            refusal: None,
        }
    }

    /// Rewrites a value.
    #[inline]
    pub fn visit<T: Remap + ?Sized>(&mut self, value: &mut T) {
        value.remap(self);
    }

    /// What to add to a point of the old world to get the same point in the new.
    pub fn offset(&self) -> DVec3 {
        self.offset
    }

    /// Makes the whole move fail, naming `T` as the cause.
    pub fn refuse<T: ?Sized>(&mut self) {
        self.refusal.get_or_insert(RemapError(type_name::<T>()));
    }

    /// Whether all that was visited has been rewritten.
    #[doc(hidden)]
    pub fn check(&self) -> Result<(), RemapError> {
        self.refusal.map_or(Ok(()), Err)
    }

    /// Refuses a value that cannot be visited, unless `hash` shows that there is no need to.
    pub(crate) fn inspect<T: ?Sized>(&mut self, hash: impl FnOnce(&mut StateHasher)) {
        hash(&mut self.inspector);
        if self.inspector.may_have_met_world_bound() {
            self.refuse::<T>();
        }
    }

    /// Rebuilds a set or map. Strangers are numbered as they are met, so `sort` must undo the effect
    /// of any hash seed.
    fn rebuild<C, T: Remap>(&mut self, collection: &mut C, len: fn(&C) -> usize, sort: fn(&mut [T]))
    where
        C: Default + IntoIterator<Item = T> + FromIterator<T>,
    {
        let mut items: Vec<T> = std::mem::take(collection).into_iter().collect();
        let before = items.len();
        sort(&mut items);
        self.visit(&mut items);
        *collection = items.into_iter().collect();
        // Keys that are early ticks can merge at 0.
        if len(collection) != before {
            self.refuse::<C>();
        }
    }
}

impl Remap for Entity {
    fn remap(&mut self, Remapper { handles, strangers, .. }: &mut Remapper) {
        *self = *handles.entry(*self).or_insert_with(|| {
            *strangers += 1;
            Entity::nobody(*strangers)
        });
    }
}

impl Remap for Tick {
    fn remap(&mut self, remapper: &mut Remapper) {
        if self.0 != u64::MAX {
            self.0 = (i128::from(self.0) + remapper.delay).clamp(0, u64::MAX.into()) as u64;
        }
    }
}

/// Implements the trait as `$body`, for each type with its generic parameters in brackets.
macro_rules! remap_as {
    (|$value:pat_param, $remapper:pat_param| $body:expr; $([$($generics:tt)*] $ty:ty),* $(,)?) => {$(
        impl<$($generics)*> Remap for $ty {
            #[inline]
            fn remap(&mut self, $remapper: &mut Remapper) {
                let $value = self;
                $body
            }
        }
    )*};
}

remap_as!(|_, _| ();
    [] u8, [] u16, [] u32, [] u64, [] u128, [] usize, [] i8, [] i16, [] i32, [] i64, [] i128,
    [] isize, [] f32, [] f64, [] bool, [] char, [] (), [] str, [] &str, [] String, [] Arc<str>,
    [] std::time::Duration, [T: ?Sized] std::marker::PhantomData<T>,
    [] glam::Vec2, [] glam::Vec3, [] glam::Vec3A, [] glam::Vec4, [] glam::Quat,
    [] glam::DVec2, [] glam::DVec3, [] glam::DVec4, [] glam::DQuat,
    [] glam::IVec2, [] glam::IVec3, [] glam::UVec2, [] glam::UVec3,
    [] glam::Mat2, [] glam::Mat3, [] glam::Mat3A, [] glam::Mat4, [] glam::Affine2,
    [] glam::Affine3A);
remap_as!(|it, remapper| remapper.visit(&mut it.tick); [] Moment);
remap_as!(|it, remapper| remapper.visit(&mut **it); [T: Remap + ?Sized] Box<T>);
remap_as!(|it, remapper| remapper.visit(Arc::make_mut(it));
    [T: Remap + Clone] Arc<T>, [T: Remap + Clone] Arc<[T]>);
remap_as!(|it, remapper| it.iter_mut().for_each(|item| remapper.visit(item));
    [T: Remap] Option<T>, [T: Remap] [T], [T: Remap, const N: usize] [T; N], [T: Remap] Vec<T>,
    [T: Remap] VecDeque<T>);
remap_as!(|it, remapper| remapper.rebuild(it, Self::len, |_| ());
    [T: Remap + Ord] BTreeSet<T>, [K: Remap + Ord, V: Remap] BTreeMap<K, V>);
remap_as!(|it, remapper| remapper.rebuild(it, Self::len, <[T]>::sort_unstable);
    [T: Remap + Ord + Hash, S: BuildHasher + Default] HashSet<T, S>);
remap_as!(|it, remapper| {
        remapper.rebuild(it, Self::len, |entries| entries.sort_unstable_by(|a, b| a.0.cmp(&b.0)))
    };
    [K: Remap + Ord + Hash, V: Remap, S: BuildHasher + Default] HashMap<K, V, S>);
remap_as!(|it, remapper| remapper.visit(&mut **it); [T: Remap + ?Sized] &mut T);
remap_as!(|(a, b), remapper| { remapper.visit(a); remapper.visit(b) };
    [A: Remap, B: Remap] (A, B));
remap_as!(|(a, b, c), remapper| remapper.visit(&mut ((a, b), c));
    [A: Remap, B: Remap, C: Remap] (A, B, C));
remap_as!(|(a, b, c, d), remapper| remapper.visit(&mut ((a, b), (c, d)));
    [A: Remap, B: Remap, C: Remap, D: Remap] (A, B, C, D));

/// Lets a derive pick the best way to move a field, as it does for hashes.
pub mod probe {
    #![allow(missing_docs)]

    use std::hash::Hash;

    use super::{Remap, Remapper};
    use crate::hash::StateHash;
    use crate::hash::probe::{Probe, ViaHash};

    macro_rules! choice {
        ($name:ident for $probe:ty where [$($bound:tt)*] = $function:expr) => {
            pub trait $name<T: ?Sized> {
                fn remap_field(&self) -> fn(&mut T, &mut Remapper);
            }

            impl<T: ?Sized + $($bound)*> $name<T> for $probe {
                #[inline(always)]
                fn remap_field(&self) -> fn(&mut T, &mut Remapper) {
                    $function
                }
            }
        };
    }

    choice!(ByRemap for &&&Probe<'_, T> where [Remap] = T::remap);
    choice!(ByStateHash for &&Probe<'_, T> where [StateHash] =
        |field, remapper| remapper.inspect::<T>(|hasher| hasher.add(field)));
    choice!(ByHash for &Probe<'_, T> where [Hash] =
        |field, remapper| remapper.inspect::<T>(|hasher| (&&Probe(&*field)).hash_field(hasher)));
    choice!(ByRefusal for Probe<'_, T> where [] = |_, remapper| remapper.refuse::<T>());
}
