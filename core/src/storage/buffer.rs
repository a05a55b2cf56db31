//! A vector whose element type is given by a descriptor.
//!
//! Invariant: `data` is aligned for the type and has room for `capacity` values, of which the first
//! `len` are initialised. A panic in a component's code never breaks that.

#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::any::TypeId;
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::slice;

use super::descriptor::Descriptor;
use super::recycle::Recycle;
use super::row::{Row, Rows};
use crate::dynamic::ComponentType;
use crate::hash::StateHasher;
use crate::prefetch::prefetch;
use crate::shelf::capacity_to_keep;
use crate::sync::AccessCell;

/// Columns start on a cache line, so that vector loads never straddle two.
const MIN_ALIGN: usize = 64;

/// Stands for every type that Rust does not know.
enum Foreign {}

/// On a cache line of its own, since jobs on different cores push to buffers side by side.
#[repr(align(64))]
pub struct Buffer {
    data: NonNull<u8>,
    len: usize,
    capacity: usize,
    type_id: TypeId,
    descriptor: Descriptor,
    /// Copied from the descriptor, for edits of single rows.
    size: usize,
    is_plain: bool,
    access: AccessCell,
}

// SAFETY: a buffer owns its values, and every way to make a descriptor requires them to be `Send`.
unsafe impl Send for Buffer {}
// SAFETY: likewise they are `Sync`, and `&Buffer` only reads them.
unsafe impl Sync for Buffer {}

impl Buffer {
    pub fn new(descriptor: Descriptor) -> Self {
        let type_id = descriptor.type_id().unwrap_or(TypeId::of::<Foreign>());
        let data = dangling(allocation(&descriptor, 0));
        let (size, is_plain) = (descriptor.layout().size(), descriptor.is_plain());
        Self {
            data,
            len: 0,
            capacity: 0,
            type_id,
            descriptor,
            size,
            is_plain,
            access: AccessCell::default(),
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    pub fn allocated_bytes(&self) -> usize {
        self.capacity * self.size
    }

    #[inline]
    pub fn holds<T: 'static>(&self) -> bool {
        self.type_id == TypeId::of::<T>()
    }

    #[inline]
    pub fn as_slice<T: 'static>(&self) -> &[T] {
        assert!(self.holds::<T>());
        self.access.read();
        // SAFETY: the type is right, and the invariant covers `len` values.
        unsafe { slice::from_raw_parts(self.data.as_ptr().cast(), self.len) }
    }

    #[inline]
    pub fn as_mut_slice<T: 'static>(&mut self) -> &mut [T] {
        assert!(self.holds::<T>());
        self.access.write();
        // SAFETY: as in `as_slice`, and `&mut self` is exclusive.
        unsafe { slice::from_raw_parts_mut(self.data.as_ptr().cast(), self.len) }
    }

    #[inline]
    pub fn push<T: 'static>(&mut self, value: T) {
        assert!(self.holds::<T>());
        self.reserve(1);
        // SAFETY: the type is right, and `reserve` made room at `len`.
        unsafe { self.data.cast::<T>().add(self.len).write(value) };
        self.len += 1;
    }

    /// The address of a value, valid until the buffer next changes.
    pub fn value(&self, row: usize) -> NonNull<u8> {
        assert!(row < self.len);
        self.access.read();
        self.at(row)
    }

    /// The bytes of a value, if the component is plain bytes.
    pub fn bytes(&self, row: usize) -> Option<&[u8]> {
        let size = self.descriptor.is_bytes().then_some(self.size)?;
        // SAFETY: `value` checks the row, and all bytes of such a component are initialised.
        Some(unsafe { slice::from_raw_parts(self.value(row).as_ptr(), size) })
    }

    /// Appends `count` values of a plain-bytes component.
    pub fn push_bytes(&mut self, count: usize, bytes: &[u8]) {
        let (name, size) = (self.descriptor.name(), self.size.saturating_mul(count));
        assert!(self.descriptor.is_bytes(), "`{name}` is not a component of plain bytes");
        assert!(bytes.len() == size, "`{name}` has {size} bytes, not {}", bytes.len());
        // SAFETY: any bytes are values of such a component, and they own nothing.
        unsafe { self.push_raw(count, bytes.as_ptr()) };
    }

    /// The bytes of all values, which are of `component`.
    #[inline]
    pub fn view(&self, component: &ComponentType) -> &[u8] {
        assert!(self.descriptor.is_same_type(component.descriptor()));
        self.access.read();
        // SAFETY: the invariant covers `len` values, and every byte of such a type is initialised.
        unsafe { slice::from_raw_parts(self.data.as_ptr(), self.len * self.size) }
    }

    /// The bytes of one value, if there is such a row.
    #[inline]
    pub fn view_row(&self, component: &ComponentType, row: usize) -> Option<&[u8]> {
        (row < self.len).then(|| &self.view(component)[row * self.size..][..self.size])
    }

    #[inline]
    pub fn view_mut(&mut self, component: &ComponentType) -> &mut [u8] {
        assert!(self.descriptor.is_same_type(component.descriptor()));
        self.access.write();
        // SAFETY: as in `view`. `&mut self` is exclusive, and any bytes are values of such a type.
        unsafe { slice::from_raw_parts_mut(self.data.as_ptr(), self.len * self.size) }
    }

    /// Appends `count` values of `component`.
    #[inline]
    pub fn push_values(&mut self, component: &ComponentType, count: usize, bytes: &[u8]) {
        assert!(self.descriptor.is_same_type(component.descriptor()));
        assert!(bytes.len() == self.size.saturating_mul(count));
        // SAFETY: any bytes are values of such a type, and they own nothing.
        unsafe { self.push_raw(count, bytes.as_ptr()) };
    }

    /// Moves values in.
    ///
    /// # Safety
    ///
    /// `values` points to `count` valid ones, aligned or not, which the caller must then forget.
    #[inline]
    pub unsafe fn push_raw(&mut self, count: usize, values: *const u8) {
        self.reserve(count);
        // SAFETY: the caller vouches for the source, and `reserve` made room at `len`.
        unsafe { move_value(values, self.at(self.len).as_ptr(), count * self.size) };
        self.len += count;
    }

    /// Appends clones of `rows` of `source`.
    pub fn extend_from(&mut self, source: &Self, rows: Range<usize>) {
        self.prepare_to_copy(source, rows.end);
        let (from, count) = (source.at(rows.start.min(rows.end)), rows.len());
        self.reserve(count);
        let to = self.at(self.len);
        // SAFETY: types and source rows are checked, there is room, and the buffers are distinct.
        unsafe { self.descriptor.column().clone_to(from.as_ptr(), to.as_ptr(), count) };
        self.len += count;
    }

    /// Moves all the values of `source` to the end.
    pub fn append(&mut self, source: &mut Self) {
        self.prepare_to_copy(source, source.len);
        self.reserve(source.len);
        let count = std::mem::take(&mut source.len);
        // SAFETY: the types are checked, there is room, and `source` no longer counts the values.
        unsafe { self.at(self.len).copy_from_nonoverlapping(source.data, count * self.size) };
        self.len += count;
    }

    /// Appends clones of scattered `rows` of `source`.
    pub fn gather_from(&mut self, source: &Self, rows: &[u32]) {
        self.prepare_to_copy(source, end_of(rows));
        self.reserve(rows.len());
        let to = self.at(self.len);
        // SAFETY: as in `extend_from`.
        unsafe { self.descriptor.column().gather(source.data.as_ptr(), to.as_ptr(), rows) };
        self.len += rows.len();
    }

    /// Overwrites `rows` with clones of the values of `source`, starting at `first`.
    pub fn scatter_from(&mut self, source: &Self, first: usize, rows: &[Row]) {
        self.prepare_to_copy(source, first.saturating_add(rows.len()));
        assert!(end_of(rows) <= self.len);
        let from = source.at(first);
        // SAFETY: types and both sets of rows are checked, and the buffers are distinct.
        unsafe { self.descriptor.column().scatter(from.as_ptr(), self.data.as_ptr(), rows) };
    }

    /// Swaps the rows of each pair, which has the lower one first.
    pub fn swap_rows(&mut self, pairs: &[[Row; 2]]) {
        assert!(pairs.iter().all(|&[low, high]| low < high && usize::from(high) < self.len));
        self.access.write();
        // SAFETY: the rows are checked to be initialised and to differ.
        unsafe { self.descriptor.column().swap_rows(self.data.as_ptr(), pairs) };
    }

    /// Moves the value at `row` to the end of `target`, and the last value into its place.
    #[inline(always)]
    pub fn move_row_to(&mut self, row: usize, target: &mut Self) {
        target.prepare_to_copy(self, row.saturating_add(1));
        self.access.write();
        target.reserve(1);
        self.len -= 1;
        let to = target.at(target.len).as_ptr();
        // SAFETY: types and row are checked, the target has room, and both lengths follow the move.
        unsafe {
            move_value(self.at(row).as_ptr(), to, self.size);
            move_value(self.at(self.len).as_ptr(), self.at(row).as_ptr(), self.size);
        }
        target.len += 1;
    }

    /// Moves the last value to `row`. The value that was there is forgotten if it owns nothing, and
    /// is otherwise left at the end, to be dropped later.
    #[inline(always)]
    pub fn evict(&mut self, row: usize) {
        assert!(row < self.len);
        if !self.is_plain {
            return self.swap_with_last(row);
        }
        self.access.write();
        self.len -= 1;
        // SAFETY: both rows are initialised, and the last is no longer counted in `len`.
        unsafe { move_value(self.at(self.len).as_ptr(), self.at(row).as_ptr(), self.size) };
    }

    #[inline]
    pub fn swap_with_last(&mut self, row: usize) {
        if row + 1 < self.len {
            self.swap_rows(&[[row as Row, self.len as Row - 1]]);
        }
    }

    /// Takes the last value out.
    pub fn pop<T: 'static>(&mut self) -> T {
        let last: *const T = self.as_mut_slice::<T>().last().expect("the buffer has a value");
        self.len -= 1;
        // SAFETY: the value is initialised, and no longer counted in `len`.
        unsafe { last.read() }
    }

    #[inline]
    pub fn truncate(&mut self, len: usize) {
        if len < self.len {
            self.access.write();
            let count = std::mem::replace(&mut self.len, len) - len;
            // SAFETY: these values are initialised, and no longer counted in `len`.
            unsafe { self.descriptor.column().drop(self.at(len).as_ptr(), count) };
        }
    }

    /// Empties a staging buffer, keeping about as much capacity as it has needed lately.
    pub fn clear_for_reuse(&mut self) {
        let capacity = capacity_to_keep(self.len, self.capacity);
        self.truncate(0);
        if capacity < self.capacity {
            self.reallocate(capacity);
        }
    }

    pub fn hash_values(&self, hasher: &mut StateHasher) {
        self.access.read();
        // SAFETY: the invariant covers `len` values.
        unsafe { self.descriptor.column().hash(self.data.as_ptr(), self.len, hasher) };
    }

    pub fn hash_row(&self, row: usize, hasher: &mut StateHasher) {
        // SAFETY: `value` checks the row.
        unsafe { self.descriptor.column().hash(self.value(row).as_ptr(), 1, hasher) };
    }

    /// Checks that `source` has this type and at least `source_len` values.
    #[inline]
    fn prepare_to_copy(&mut self, source: &Self, source_len: usize) {
        let is_same_rust_type = self.type_id == source.type_id && !self.holds::<Foreign>();
        assert!(is_same_rust_type || self.descriptor.is_same_type(&source.descriptor));
        assert!(source_len <= source.len);
        source.access.read();
        self.access.write();
    }

    #[inline]
    fn at(&self, row: usize) -> NonNull<u8> {
        assert!(row <= self.capacity);
        // SAFETY: the offset is within the allocation, or just past its end.
        unsafe { self.data.add(row * self.size) }
    }

    #[inline]
    pub fn reserve(&mut self, extra: usize) {
        self.access.write();
        if extra > self.capacity - self.len {
            self.reallocate(self.len.strict_add(extra).next_power_of_two().max(4));
        }
    }

    #[cold]
    fn reallocate(&mut self, capacity: usize) {
        assert!(capacity >= self.len);
        let [old, new] = [self.capacity, capacity].map(|it| allocation(&self.descriptor, it));
        let data = match new.size() {
            0 => dangling(new),
            // SAFETY: the size is not zero.
            _ => NonNull::new(unsafe { alloc::alloc(new) })
                .unwrap_or_else(|| alloc::handle_alloc_error(new)),
        };
        // SAFETY: both allocations hold `len` values. The old one, if any, was made with `old`.
        unsafe {
            data.copy_from_nonoverlapping(self.data, self.len * self.size);
            if old.size() > 0 {
                alloc::dealloc(self.data.as_ptr(), old);
            }
        }
        (self.data, self.capacity) = (data, capacity);
    }
}

impl Recycle for Buffer {
    fn blank(&self) -> Self {
        Self::new(self.descriptor.clone())
    }

    #[inline]
    fn prefetch(&self, rows: &[Row]) {
        for &row in rows {
            let value = self.data.as_ptr().wrapping_add(usize::from(row).wrapping_mul(self.size));
            prefetch(value);
            prefetch(value.wrapping_add(self.size).wrapping_sub(1));
        }
    }

    fn catch_up(&mut self, current: &Self, stale: Rows<'_>) {
        self.truncate(current.len);
        self.prepare_to_copy(current, self.len);
        let (column, from, to) =
            (self.descriptor.column(), current.data.as_ptr(), self.data.as_ptr());
        // SAFETY: the types are checked, the buffers are distinct, and both hold `self.len` values.
        unsafe {
            match stale {
                Rows::Only(rows) if rows.len() < self.descriptor.rows_worth_picking(self.len) => {
                    column.assign_same_rows(from, to, rows, self.len);
                }
                _ => column.assign(from, to, self.len),
            }
        }
        if self.len < current.len {
            self.extend_from(current, self.len..current.len);
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.truncate(0);
        self.reallocate(0);
    }
}

/// `ptr::copy`, without a call for common sizes.
///
/// # Safety
///
/// Both pointers are valid for `size` bytes.
#[inline(always)]
pub(super) unsafe fn move_value(from: *const u8, to: *mut u8, size: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        match size {
            4 => ptr::copy(from, to, 4),
            8 => ptr::copy(from, to, 8),
            12 => ptr::copy(from, to, 12),
            16 => ptr::copy(from, to, 16),
            _ => ptr::copy(from, to, size),
        }
    }
}

fn allocation(descriptor: &Descriptor, capacity: usize) -> Layout {
    let value = descriptor.layout();
    let size = value.size().checked_mul(capacity);
    size.and_then(|size| Layout::from_size_align(size, value.align().max(MIN_ALIGN)).ok())
        .unwrap_or_else(|| panic!("{capacity} of `{}` do not fit in memory", descriptor.name()))
}

/// An aligned address for an allocation of no bytes.
fn dangling(layout: Layout) -> NonNull<u8> {
    NonNull::without_provenance(layout.align().try_into().expect("an alignment is never zero"))
}

/// One past the highest of `rows`.
fn end_of(rows: &[impl Copy + Ord + Into<u32>]) -> usize {
    rows.iter().copied().max().map_or(0, |row| (row.into() as usize).saturating_add(1))
}
