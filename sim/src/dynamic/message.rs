//! Handles to message types.

use std::sync::Arc;

use nextthink_core::dynamic::{LayoutError, ValueError, ValueLayout};
use nextthink_core::engine::TypeKey;

/// A message, input or event whose values are bytes. Two with the same name, size and alignment are
/// the same message.
#[derive(Clone, Debug)]
pub struct MessageType(Arc<Definition>);

#[derive(Debug)]
struct Definition {
    name: String,
    layout: ValueLayout,
    key: TypeKey,
}

impl MessageType {
    /// Defines a message.
    ///
    /// # Panics
    ///
    /// If the layout was made from a `Layout` whose alignment is over [`ValueLayout::MAX_ALIGN`].
    pub fn new(name: impl Into<String>, layout: ValueLayout) -> Self {
        let (name, align) = (name.into(), layout.layout().align());
        assert!(align <= ValueLayout::MAX_ALIGN, "`{name}`: {}", LayoutError::Align(align));
        Self(Arc::new(Definition { key: TypeKey::of_name(&name, layout.layout()), name, layout }))
    }

    /// The stable name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The bytes in one value.
    #[inline]
    pub fn size(&self) -> usize {
        self.0.layout.layout().size()
    }

    /// Checks that `bytes` is the size of `count` values.
    #[inline]
    pub fn check_size(&self, count: usize, bytes: usize) -> Result<(), ValueError> {
        ValueError::check_size(|| self.name(), count.saturating_mul(self.size()), bytes)
    }

    #[inline]
    pub(crate) fn layout(&self) -> &ValueLayout {
        &self.0.layout
    }

    #[inline]
    pub(crate) fn key(&self) -> TypeKey {
        self.0.key
    }
}
