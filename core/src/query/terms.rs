//! What a query can ask for, and how each term finds its values in a chunk.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::NonNull;
use std::slice;

use crate::component::Component;
use crate::entity::Entity;
use crate::prefetch::prefetch;
use crate::storage::chunk::Chunk;
use crate::storage::row::Rows;
use crate::storage::workshop::ChunkMut;

/// Also seals the traits: nothing outside this crate can name it.
pub trait Borrows {
    /// Tells `visitor` of every column that the term reads or writes.
    fn borrows(visitor: &mut impl BorrowVisitor);
}

/// Is shown the component types of a query.
pub trait BorrowVisitor {
    /// A component that is borrowed.
    fn visit<T: Component>(&mut self, is_write: bool);

    /// A component that is tested for, and not borrowed.
    #[inline(always)]
    fn visit_filter<T: Component>(&mut self) {}
}

/// What to borrow from each entity: `&T`, `&mut T`, [`Entity`], [`With`], [`Without`], an `Option`
/// of a query, or a tuple of up to 12 queries.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query",
    note = "use `&T` or `&mut T` of a component, `Entity`, `With<T>`, `Without<T>`, \
            or an `Option` or tuple of these"
)]
pub trait Query: Borrows {
    /// What the query gives for one entity.
    type Item<'a>;

    /// The start of each column. Each is as long as the chunk.
    #[doc(hidden)]
    type Fetch: Copy;

    #[doc(hidden)]
    fn matches(chunk: &Chunk) -> bool;

    /// Finds the columns of a chunk that matches, making those that it writes unique.
    #[doc(hidden)]
    fn fetch_mut(chunk: &mut ChunkMut<'_>, rows: Rows<'_>) -> Self::Fetch;

    /// # Safety
    ///
    /// `row` is in the chunk, which stays borrowed for `'a`, and nothing else borrows these values
    /// in a way that conflicts.
    #[doc(hidden)]
    unsafe fn item<'a>(fetch: Self::Fetch, row: usize) -> Self::Item<'a>;
}

/// A [`Query`] that writes nothing, and so works on snapshots.
///
/// # Safety
///
/// Its items must only read, since snapshots share their columns. So this is refused:
///
/// ```compile_fail,E0200
/// use nextthink_core::{Component, ReadOnly, engine::Chunk};
///
/// #[derive(Component, Clone)]
/// struct Health(i32);
///
/// impl ReadOnly for &mut Health {
///     fn fetch(chunk: &Chunk) -> Option<Self::Fetch> {
///         <&Health>::fetch(chunk)
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` is not a read-only query")]
pub unsafe trait ReadOnly: Query {
    #[doc(hidden)]
    fn fetch(chunk: &Chunk) -> Option<Self::Fetch>;
}

/// A [`Query`] over many entities at once: `&[T]`, `&mut [T]`, `&[Entity]`, [`With`], [`Without`],
/// or an `Option` or tuple of these.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a slice of components or of entities",
    note = "a component needs `#[derive(Component, Clone)]`, and `Entity` cannot be written"
)]
pub trait SliceQuery {
    /// The same query for one entity.
    type Each: Query + 'static;

    /// What the query gives for a run of entities.
    type Slices<'a>;

    /// # Safety
    ///
    /// As for [`Query::item`], for each row.
    #[doc(hidden)]
    unsafe fn slices<'a>(fetch: Fetch<Self::Each>, rows: Range<usize>) -> Self::Slices<'a>;
}

pub type Fetch<Q> = <Q as Query>::Fetch;

/// The start of a column, after the check on which all unchecked indexing rests.
#[inline(always)]
fn start<T>(column: NonNull<[T]>, chunk: &Chunk) -> NonNull<T> {
    assert!(column.len() == chunk.len());
    column.cast()
}

/// Starts fetching scattered rows of a column.
#[inline(always)]
fn warm<T>(column: NonNull<T>, rows: Rows<'_>) -> NonNull<T> {
    if let Rows::Only(rows) = rows {
        rows.iter().for_each(|&row| prefetch(column.as_ptr().wrapping_add(row.into())));
    }
    column
}

/// Implements `fetch_mut` and `matches` through `ReadOnly::fetch`.
macro_rules! through_fetch {
    () => {
        #[inline(always)]
        fn matches(chunk: &Chunk) -> bool {
            Self::fetch(chunk).is_some()
        }

        #[inline(always)]
        fn fetch_mut(chunk: &mut ChunkMut<'_>, _: Rows<'_>) -> Self::Fetch {
            Self::fetch(chunk).expect("the chunk matches")
        }
    };
}

impl<T: Component> Borrows for &T {
    #[inline(always)]
    fn borrows(visitor: &mut impl BorrowVisitor) {
        visitor.visit::<T>(false);
    }
}

impl<T: Component> Query for &T {
    type Item<'a> = &'a T;
    type Fetch = NonNull<T>;

    #[inline(always)]
    fn matches(chunk: &Chunk) -> bool {
        chunk.has::<T>()
    }

    #[inline(always)]
    fn fetch_mut(chunk: &mut ChunkMut<'_>, rows: Rows<'_>) -> NonNull<T> {
        warm(Self::fetch(chunk).expect("the chunk matches"), rows)
    }

    #[inline(always)]
    unsafe fn item<'a>(column: NonNull<T>, row: usize) -> &'a T {
        // SAFETY: the caller's promise.
        unsafe { column.add(row).as_ref() }
    }
}

// SAFETY: it gives shared references.
unsafe impl<T: Component> ReadOnly for &T {
    #[inline(always)]
    fn fetch(chunk: &Chunk) -> Option<NonNull<T>> {
        Some(start(chunk.column::<T>()?.into(), chunk))
    }
}

impl<T: Component> SliceQuery for &[T] {
    type Each = &'static T;
    type Slices<'a> = &'a [T];

    #[inline(always)]
    unsafe fn slices<'a>(column: NonNull<T>, rows: Range<usize>) -> &'a [T] {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts(column.add(rows.start).as_ptr(), rows.len()) }
    }
}

impl<T: Component> Borrows for &mut T {
    #[inline(always)]
    fn borrows(visitor: &mut impl BorrowVisitor) {
        visitor.visit::<T>(true);
    }
}

impl<T: Component> Query for &mut T {
    type Item<'a> = &'a mut T;
    type Fetch = NonNull<T>;

    #[inline(always)]
    fn matches(chunk: &Chunk) -> bool {
        chunk.has::<T>()
    }

    #[inline(always)]
    fn fetch_mut(chunk: &mut ChunkMut<'_>, rows: Rows<'_>) -> NonNull<T> {
        start(chunk.write::<T>(rows).expect("the chunk matches").into(), chunk)
    }

    #[inline(always)]
    unsafe fn item<'a>(column: NonNull<T>, row: usize) -> &'a mut T {
        // SAFETY: the caller's promise, and `fetch_mut` left no snapshot sharing the column.
        unsafe { column.add(row).as_mut() }
    }
}

impl<T: Component> SliceQuery for &mut [T] {
    type Each = &'static mut T;
    type Slices<'a> = &'a mut [T];

    #[inline(always)]
    unsafe fn slices<'a>(column: NonNull<T>, rows: Range<usize>) -> &'a mut [T] {
        // SAFETY: as for one item.
        unsafe { slice::from_raw_parts_mut(column.add(rows.start).as_ptr(), rows.len()) }
    }
}

/// No query can write the handles, so reading them conflicts with nothing.
impl Borrows for Entity {
    fn borrows(_: &mut impl BorrowVisitor) {}
}

impl Query for Entity {
    type Item<'a> = Entity;
    type Fetch = NonNull<Entity>;
    through_fetch!();

    #[inline(always)]
    unsafe fn item<'a>(column: NonNull<Entity>, row: usize) -> Self::Item<'a> {
        // SAFETY: the caller's promise.
        unsafe { column.add(row).read() }
    }
}

// SAFETY: it gives copies.
unsafe impl ReadOnly for Entity {
    #[inline(always)]
    fn fetch(chunk: &Chunk) -> Option<NonNull<Entity>> {
        Some(start(chunk.entities().into(), chunk))
    }
}

impl SliceQuery for &[Entity] {
    type Each = Entity;
    type Slices<'a> = &'a [Entity];

    #[inline(always)]
    unsafe fn slices<'a>(column: NonNull<Entity>, rows: Range<usize>) -> &'a [Entity] {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts(column.add(rows.start).as_ptr(), rows.len()) }
    }
}

macro_rules! filter {
    ($(#[$doc:meta])* $name:ident, $wanted:literal) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<T>(PhantomData<fn() -> T>);

        impl<T: Component> Borrows for $name<T> {
            #[inline(always)]
            fn borrows(visitor: &mut impl BorrowVisitor) {
                visitor.visit_filter::<T>();
            }
        }

        impl<T: Component> Query for $name<T> {
            type Item<'a> = Self;
            type Fetch = ();
            through_fetch!();

            #[inline(always)]
            unsafe fn item<'a>((): (), _: usize) -> Self::Item<'a> {
                Self(PhantomData)
            }
        }

        // SAFETY: it gives nothing.
        unsafe impl<T: Component> ReadOnly for $name<T> {
            #[inline(always)]
            fn fetch(chunk: &Chunk) -> Option<()> {
                (chunk.has::<T>() == $wanted).then_some(())
            }
        }

        impl<T: Component> SliceQuery for $name<T> {
            type Each = Self;
            type Slices<'a> = Self;

            #[inline(always)]
            unsafe fn slices<'a>((): (), _: Range<usize>) -> Self::Slices<'a> {
                Self(PhantomData)
            }
        }
    };
}

filter!(
    /// Limits a query to entities that have a `T`, without borrowing it.
    With,
    true
);
filter!(
    /// Limits a query to entities that have no `T`.
    Without,
    false
);

impl<Q: Query> Borrows for Option<Q> {
    #[inline(always)]
    fn borrows(visitor: &mut impl BorrowVisitor) {
        Q::borrows(visitor);
    }
}

impl<Q: Query> Query for Option<Q> {
    type Item<'a> = Option<Q::Item<'a>>;
    type Fetch = Option<Q::Fetch>;

    #[inline(always)]
    fn matches(_: &Chunk) -> bool {
        true
    }

    #[inline(always)]
    fn fetch_mut(chunk: &mut ChunkMut<'_>, rows: Rows<'_>) -> Self::Fetch {
        Q::matches(chunk).then(|| Q::fetch_mut(chunk, rows))
    }

    #[inline(always)]
    unsafe fn item<'a>(fetch: Self::Fetch, row: usize) -> Self::Item<'a> {
        // SAFETY: the caller's promise.
        Some(unsafe { Q::item(fetch?, row) })
    }
}

// SAFETY: it gives what `Q` does.
unsafe impl<Q: ReadOnly> ReadOnly for Option<Q> {
    #[inline(always)]
    fn fetch(chunk: &Chunk) -> Option<Self::Fetch> {
        Some(Q::fetch(chunk))
    }
}

impl<S: SliceQuery> SliceQuery for Option<S> {
    type Each = Option<S::Each>;
    type Slices<'a> = Option<S::Slices<'a>>;

    #[inline(always)]
    unsafe fn slices<'a>(fetch: Fetch<Self::Each>, rows: Range<usize>) -> Self::Slices<'a> {
        // SAFETY: the caller's promise.
        Some(unsafe { S::slices(fetch?, rows) })
    }
}

macro_rules! tuples {
    () => { tuples!(@impl); };
    ($first:ident $($rest:ident)*) => { tuples!(@impl $first $($rest)*); tuples!($($rest)*); };
    (@impl $($term:ident)*) => {
        #[allow(non_snake_case, unused_variables, unused_unsafe, clippy::unused_unit)]
        const _: () = {
            impl<$($term: Query),*> Borrows for ($($term,)*) {
                #[inline(always)]
                fn borrows(visitor: &mut impl BorrowVisitor) {
                    $($term::borrows(visitor);)*
                }
            }

            impl<$($term: Query),*> Query for ($($term,)*) {
                type Item<'a> = ($($term::Item<'a>,)*);
                type Fetch = ($($term::Fetch,)*);

                #[inline(always)]
                fn matches(chunk: &Chunk) -> bool {
                    true $(&& $term::matches(chunk))*
                }

                #[inline(always)]
                fn fetch_mut(chunk: &mut ChunkMut<'_>, rows: Rows<'_>) -> Self::Fetch {
                    ($($term::fetch_mut(chunk, rows),)*)
                }

                #[inline(always)]
                unsafe fn item<'a>(($($term,)*): Self::Fetch, row: usize) -> Self::Item<'a> {
                    // SAFETY: the caller's promise covers every term.
                    unsafe { ($($term::item($term, row),)*) }
                }
            }

            // SAFETY: it gives what its terms do.
            unsafe impl<$($term: ReadOnly),*> ReadOnly for ($($term,)*) {
                #[inline(always)]
                fn fetch(chunk: &Chunk) -> Option<Self::Fetch> {
                    Some(($($term::fetch(chunk)?,)*))
                }
            }

            impl<$($term: SliceQuery),*> SliceQuery for ($($term,)*) {
                type Each = ($($term::Each,)*);
                type Slices<'a> = ($($term::Slices<'a>,)*);

                #[inline(always)]
                unsafe fn slices<'a>(
                    ($($term,)*): Fetch<Self::Each>,
                    rows: Range<usize>,
                ) -> Self::Slices<'a> {
                    // SAFETY: the caller's promise covers every term.
                    unsafe { ($($term::slices($term, rows.clone()),)*) }
                }
            }
        };
    };
}

tuples!(A B C D E F G H I J K L);
