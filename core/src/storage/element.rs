//! Loops over values whose type is known only to their descriptor.
//!
//! Each loop is written once over [`Element`] and compiled for each Rust type, so that a column
//! operation costs one virtual call, not one for each value.

#![allow(unsafe_code)]

use std::mem::needs_drop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{ptr, slice};

use super::buffer::move_value;
use super::row::Row;
use crate::contain::contain;
use crate::dynamic::ValueLayout;
use crate::hash::StateHasher;

/// Operations on runs of `count` values.
///
/// # Safety
///
/// For every method: pointers are aligned for the type and valid for `count` values, which are
/// initialised unless the method says otherwise, and `from` does not overlap `to`.
pub trait Element: Send + Sync + 'static {
    fn size(&self) -> usize;
    /// `to` is uninitialised, and stays so if this panics.
    unsafe fn clone_to(&self, from: *const u8, to: *mut u8, count: usize);
    unsafe fn assign(&self, from: *const u8, to: *mut u8, count: usize);
    /// Never unwinds.
    unsafe fn drop(&self, values: *mut u8, count: usize);
    unsafe fn hash(&self, values: *const u8, count: usize, hasher: &mut StateHasher);
}

/// Operations on scattered rows.
///
/// # Safety
///
/// As for [`Element`], for each row that is named.
pub trait Column: Element {
    /// `to[row] = from[row]` for each of `rows` below `len`.
    unsafe fn assign_same_rows(&self, from: *const u8, to: *mut u8, rows: &[Row], len: usize);
    /// `to[rows[i]] = from[i]`.
    unsafe fn scatter(&self, from: *const u8, to: *mut u8, rows: &[Row]);
    /// `to[i] = from[rows[i]]`, where `to` is uninitialised, and stays so if this panics.
    unsafe fn gather(&self, from: *const u8, to: *mut u8, rows: &[u32]);
    /// Swaps the rows of each pair, which differ.
    unsafe fn swap_rows(&self, values: *mut u8, pairs: &[[Row; 2]]);
}

impl<E: Element> Column for E {
    unsafe fn assign_same_rows(&self, from: *const u8, to: *mut u8, rows: &[Row], len: usize) {
        for row in rows.iter().map(|&row| usize::from(row)).filter(|&row| row < len) {
            // SAFETY: the caller vouches for both columns up to `len`.
            unsafe { self.assign(from.add(row * self.size()), to.add(row * self.size()), 1) };
        }
    }

    unsafe fn scatter(&self, from: *const u8, to: *mut u8, rows: &[Row]) {
        for (index, &row) in rows.iter().enumerate() {
            let (source, target) = (index * self.size(), usize::from(row) * self.size());
            // SAFETY: the caller vouches for `rows.len()` sources and for each row.
            unsafe { self.assign(from.add(source), to.add(target), 1) };
        }
    }

    unsafe fn gather(&self, from: *const u8, to: *mut u8, rows: &[u32]) {
        let mut done = Partial { element: self, values: to, count: 0 };
        for &row in rows {
            let (source, target) = (row as usize * self.size(), done.count * self.size());
            // SAFETY: the caller vouches for each row and for room for `rows.len()` values.
            unsafe { self.clone_to(from.add(source), to.add(target), 1) };
            done.count += 1;
        }
        std::mem::forget(done);
    }

    unsafe fn swap_rows(&self, values: *mut u8, pairs: &[[Row; 2]]) {
        for pair in pairs {
            let [a, b] = pair.map(|row| usize::from(row) * self.size());
            // SAFETY: the caller vouches for both rows, and that they differ.
            unsafe { ptr::swap_nonoverlapping(values.add(a), values.add(b), self.size()) };
        }
    }
}

/// Clones made so far, to be dropped if the next one panics.
struct Partial<'a, E: Element> {
    element: &'a E,
    values: *mut u8,
    count: usize,
}

impl<E: Element> Drop for Partial<'_, E> {
    fn drop(&mut self) {
        // SAFETY: `count` is raised only after a value is written, and nothing else owns them yet.
        unsafe { self.element.drop(self.values, self.count) };
    }
}

/// The operations of a Rust type.
pub struct Typed<T>(pub fn(&T, &mut StateHasher));

impl<T: Clone + Send + Sync + 'static> Element for Typed<T> {
    #[inline(always)]
    fn size(&self) -> usize {
        size_of::<T>()
    }

    #[inline(always)]
    unsafe fn clone_to(&self, from: *const u8, to: *mut u8, count: usize) {
        // SAFETY: the trait's contract, with `to` seen as `MaybeUninit<T>`.
        let (from, to): (&[T], &mut [std::mem::MaybeUninit<T>]) = unsafe {
            (slice::from_raw_parts(from.cast(), count), slice::from_raw_parts_mut(to.cast(), count))
        };
        if !needs_drop::<T>() {
            to.write_clone_of_slice(from);
            return;
        }
        let mut done = Partial { element: self, values: to.as_mut_ptr().cast(), count: 0 };
        for value in from {
            // SAFETY: there are as many places as values.
            unsafe { done.values.cast::<T>().add(done.count).write(value.clone()) };
            done.count += 1;
        }
        std::mem::forget(done);
    }

    #[inline(always)]
    unsafe fn assign(&self, from: *const u8, to: *mut u8, count: usize) {
        // SAFETY: the trait's contract.
        let (from, to): (&[T], &mut [T]) = unsafe {
            (slice::from_raw_parts(from.cast(), count), slice::from_raw_parts_mut(to.cast(), count))
        };
        if !needs_drop::<T>() {
            return to.clone_from_slice(from);
        }
        for (to, from) in to.iter_mut().zip(from) {
            // `clone_from` both clones and drops. Doing them apart shows which one panicked.
            if catch_unwind(AssertUnwindSafe(|| to.clone_from(from))).is_err() {
                let old = std::mem::replace(to, from.clone());
                contain(|| drop(old));
            }
        }
    }

    unsafe fn drop(&self, values: *mut u8, count: usize) {
        for index in 0..if needs_drop::<T>() { count } else { 0 } {
            // SAFETY: the trait's contract.
            contain(|| unsafe { values.cast::<T>().add(index).drop_in_place() });
        }
    }

    unsafe fn hash(&self, values: *const u8, count: usize, hasher: &mut StateHasher) {
        // SAFETY: the trait's contract.
        let values = unsafe { slice::from_raw_parts(values.cast::<T>(), count) };
        values.iter().for_each(|value| self.0(value, hasher));
    }
}

/// How to clone, drop and hash a component that is defined at run time and owns something.
#[derive(Clone, Copy, Debug)]
pub struct Hooks {
    /// Initialises the second argument as a clone of the first. It must not unwind.
    pub clone: unsafe fn(*const u8, *mut u8),
    /// Drops a value. It must not unwind.
    pub drop: unsafe fn(*mut u8),
    /// Adds a value to a state hash. Without it, hashing a world that has one is an error.
    pub hash: Option<unsafe fn(*const u8, &mut StateHasher)>,
}

/// The operations of a type that is defined at run time: plain bytes, unless it has hooks.
pub struct Dynamic {
    pub size: usize,
    pub layout: ValueLayout,
    pub hooks: Option<Hooks>,
}

impl Element for Dynamic {
    fn size(&self) -> usize {
        self.size
    }

    #[inline(always)]
    unsafe fn clone_to(&self, from: *const u8, to: *mut u8, count: usize) {
        // SAFETY: the trait's contract, and that of `Descriptor::with_hooks`.
        unsafe {
            match self.hooks {
                None => move_value(from, to, count * self.size),
                Some(Hooks { clone, .. }) => {
                    (0..count).for_each(|i| clone(from.add(i * self.size), to.add(i * self.size)));
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn assign(&self, from: *const u8, to: *mut u8, count: usize) {
        // SAFETY: the trait's contract. Hooks do not unwind, so `to` is always initialised again.
        unsafe {
            self.drop(to, count);
            self.clone_to(from, to, count);
        }
    }

    unsafe fn drop(&self, values: *mut u8, count: usize) {
        if let Some(Hooks { drop, .. }) = self.hooks {
            // SAFETY: the trait's contract, and that of `Descriptor::with_hooks`.
            (0..count).for_each(|index| unsafe { drop(values.add(index * self.size)) });
        }
    }

    unsafe fn hash(&self, values: *const u8, count: usize, hasher: &mut StateHasher) {
        // SAFETY: as for `drop`. Without hooks, every byte of a value is initialised.
        unsafe {
            match self.hooks.map(|hooks| hooks.hash) {
                None => self.layout.hash(slice::from_raw_parts(values, count * self.size), hasher),
                Some(Some(hash)) => {
                    (0..count).for_each(|i| hash(values.add(i * self.size), hasher))
                }
                Some(None) => hasher.refuse::<Hooks>(),
            }
        }
    }
}
