//! Where this crate gets its primitives, so that loom can stand in for them.

#[cfg(nextthink_loom)]
pub use modelled::*;
#[cfg(not(nextthink_loom))]
pub use shipped::*;

#[cfg(not(nextthink_loom))]
mod shipped {
    pub use parking_lot::{Condvar, Mutex, MutexGuard};
    pub use std::sync::Arc;
    pub use std::sync::atomic::{AtomicUsize, Ordering};
    pub use std::thread_local;

    pub fn wait<'a, T>(signal: &Condvar, mut guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        signal.wait(&mut guard);
        guard
    }

    /// Polls `ready` for about as long as sleeping and waking would take. Only ever a shortcut:
    /// callers check again under their lock.
    pub fn spin_until(ready: impl Fn() -> bool) {
        for _ in 0..64 {
            for _ in 0..48 {
                if ready() {
                    return;
                }
                std::hint::spin_loop();
            }
            // With more threads than cores, the thread that we wait for may need this core.
            std::thread::yield_now();
        }
    }
}

#[cfg(nextthink_loom)]
mod modelled {
    pub use loom::sync::atomic::{AtomicUsize, Ordering};
    pub use loom::sync::{Arc, Condvar, MutexGuard};
    pub use loom::thread_local;

    #[derive(Debug, Default)]
    pub struct Mutex<T>(loom::sync::Mutex<T>);

    impl<T> Mutex<T> {
        pub fn new(value: T) -> Self {
            Self(loom::sync::Mutex::new(value))
        }

        pub fn lock(&self) -> MutexGuard<'_, T> {
            self.0.lock().unwrap()
        }

        pub fn get_mut(&mut self) -> &mut T {
            self.0.get_mut().unwrap()
        }
    }

    pub fn wait<'a, T>(signal: &Condvar, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        signal.wait(guard).unwrap()
    }

    pub fn spin_until(_ready: impl Fn() -> bool) {}
}
