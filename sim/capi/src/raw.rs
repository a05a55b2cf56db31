//! Checks the pointers that come from C. `name` is that of the parameter.
//!
//! # Safety
//!
//! A pointer given to any of these is null, or valid for what the function makes of it and for as
//! long as that is used. The padding of C's structs counts as initialised: Rust cannot see who wrote
//! it, and only ever copies or clears it.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::slice;

use crate::status::{Result, nt_status};

/// Where a result goes.
pub type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

#[inline]
pub fn required<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| nt_status::NT_NULL.because(format_args!("`{name}` is null")))
}

/// Gives a result that the caller need not want.
#[inline]
pub fn offer<T>(out: Out<'_, T>, value: T) {
    if let Some(out) = out {
        out.write(value);
    }
}

#[inline]
fn check_array<T>(items: *const T, count: usize, name: &str) -> Result<*const T> {
    if count == 0 {
        return Ok(std::ptr::dangling());
    }
    required((!items.is_null()).then_some(()), name)?;
    if count > isize::MAX as usize / size_of::<T>() {
        return Err(
            nt_status::NT_WRONG_SIZE.because(format_args!("`{name}` cannot be {count} long"))
        );
    }
    Ok(items)
}

#[inline]
pub unsafe fn array<'a, T>(items: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    // SAFETY: the module's contract, and `check_array` covers null and the length.
    Ok(unsafe { slice::from_raw_parts(check_array(items, count, name)?, count) })
}

#[inline]
pub unsafe fn array_mut<'a, T>(
    items: *mut T,
    count: usize,
    name: &str,
) -> Result<&'a mut [MaybeUninit<T>]> {
    let items = check_array(items, count, name)?.cast_mut().cast();
    // SAFETY: as in `array`.
    Ok(unsafe { slice::from_raw_parts_mut(items, count) })
}

#[inline]
pub unsafe fn bytes<'a>(data: *const c_void, size: usize) -> Result<&'a [u8]> {
    // SAFETY: the module's contract.
    unsafe { array(data.cast(), size, "data") }
}

#[inline]
pub unsafe fn bytes_mut<'a>(out: *mut c_void, size: usize) -> Result<&'a mut [u8]> {
    let out = check_array(out.cast::<u8>(), size, "out")?.cast_mut();
    // SAFETY: as in `array`. These bytes are only written.
    Ok(unsafe { slice::from_raw_parts_mut(out, size) })
}

pub unsafe fn text<'a>(text: *const c_char, name: &str) -> Result<&'a str> {
    required((!text.is_null()).then_some(()), name)?;
    // SAFETY: the module's contract.
    let text = unsafe { CStr::from_ptr(text) }.to_str();
    text.map_err(|_| nt_status::NT_INVALID.because(format_args!("`{name}` is not UTF-8")))
}

/// The `user` of a callback, which the library only hands back.
#[derive(Clone, Copy)]
pub struct UserData(*mut c_void);

// SAFETY: it is never dereferenced here, and the header says that callbacks run on any thread.
unsafe impl Send for UserData {}
// SAFETY: as above.
unsafe impl Sync for UserData {}

impl UserData {
    pub fn new(user: *mut c_void) -> Self {
        Self(user)
    }

    #[inline]
    pub fn get(self) -> *mut c_void {
        self.0
    }
}
