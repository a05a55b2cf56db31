//! A value that is worked out when first needed, without locks.

use std::sync::Arc;

use once_cell::race::OnceBox;

/// A clone shares the value if there is one, allocates nothing, and otherwise finds its own.
pub struct Memo<T> {
    inherited: Option<Arc<T>>,
    own: OnceBox<Arc<T>>,
}

impl<T> Memo<T> {
    pub fn new() -> Self {
        Self { inherited: None, own: OnceBox::new() }
    }

    #[inline]
    pub fn get(&self) -> Option<&T> {
        self.shared().map(|value| &**value)
    }

    #[inline]
    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        self.inherited
            .as_ref()
            .unwrap_or_else(|| self.own.get_or_init(|| Box::new(Arc::new(make()))))
    }

    #[inline]
    fn shared(&self) -> Option<&Arc<T>> {
        self.inherited.as_ref().or(self.own.get())
    }
}

impl<T> Clone for Memo<T> {
    fn clone(&self) -> Self {
        Self { inherited: self.shared().cloned(), own: OnceBox::new() }
    }
}
