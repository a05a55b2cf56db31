//! Where this crate gets its primitives, so that loom can stand in for them.

#[cfg(nextthink_loom)]
pub use modelled::*;
#[cfg(not(nextthink_loom))]
pub use shipped::*;

/// Whether nobody else holds `value`. If so, all that former holders did with it is visible.
#[inline]
pub fn is_unique<T>(value: &mut Counted<T>) -> bool {
    Counted::get_mut(value).is_some()
}

/// Whether others hold `value` too. Only a hint, since it orders nothing.
#[inline]
pub fn is_shared<T>(value: &Counted<T>) -> bool {
    Counted::strong_count(value) > 1
}

/// `value`, cloned first if it is shared.
#[inline(always)]
pub fn make_mut<T: Clone>(value: &mut Counted<T>) -> &mut T {
    #[cold]
    fn unshare<T: Clone>(value: &mut Counted<T>) {
        *value = Counted::new(T::clone(value));
    }
    if !is_unique(value) {
        unshare(value);
    }
    Counted::get_mut(value).expect("it was unique or has just been cloned")
}

/// Starts fetching the reference count, which sits just before the value.
#[inline]
pub fn prefetch_count<T>(value: &Counted<T>) {
    crate::prefetch::prefetch_to_write(std::ptr::from_ref::<T>(value).wrapping_byte_sub(1));
}

#[cfg(not(nextthink_loom))]
mod shipped {
    pub use arc_swap::ArcSwap;
    pub use std::sync::Arc;
    pub use std::thread;
    /// An `Arc` without weak references, so that testing for uniqueness is one load.
    pub use triomphe::Arc as Counted;

    /// Tells loom about accesses to memory that it cannot see. Nothing, outside loom.
    #[derive(Debug, Default)]
    pub struct AccessCell(());

    impl AccessCell {
        #[inline(always)]
        pub fn read(&self) {}

        #[inline(always)]
        pub fn write(&self) {}
    }
}

#[cfg(nextthink_loom)]
mod modelled {
    pub use loom::sync::{Arc, Arc as Counted};

    pub mod thread {
        pub use loom::thread::{Thread, current};

        /// Never times out, so that a lost wake-up shows as a deadlock.
        pub fn park_timeout(_timeout: std::time::Duration) {
            loom::thread::park();
        }
    }

    /// What we assume of arc-swap: each operation is atomic, and they have one order.
    #[derive(Debug)]
    pub struct ArcSwap<T>(loom::sync::Mutex<Arc<T>>);

    impl<T> ArcSwap<T> {
        pub fn new(value: Arc<T>) -> Self {
            Self(loom::sync::Mutex::new(value))
        }

        pub fn load(&self) -> Arc<T> {
            self.load_full()
        }

        pub fn load_full(&self) -> Arc<T> {
            self.0.lock().unwrap().clone()
        }

        pub fn store(&self, value: Arc<T>) {
            let old = std::mem::replace(&mut *self.0.lock().unwrap(), value);
            drop(old);
        }

        pub fn rcu(&self, update: impl Fn(&Arc<T>) -> T) {
            let mut current = self.0.lock().unwrap();
            *current = Arc::new(update(&current));
        }
    }

    #[derive(Debug, Default)]
    pub struct AccessCell(loom::cell::UnsafeCell<()>);

    // SAFETY: the cell holds no data; loom only records who touched it.
    #[allow(unsafe_code)]
    unsafe impl Sync for AccessCell {}

    impl AccessCell {
        pub fn read(&self) {
            self.0.with(|_| ());
        }

        pub fn write(&self) {
            self.0.with_mut(|_| ());
        }
    }
}
