//! What storage knows about a component's type.

use std::alloc::Layout;
use std::any::{TypeId, type_name};
use std::borrow::Cow;
use std::sync::Arc;

use super::buffer::Buffer;
pub use super::element::Hooks;
use super::element::{Column, Dynamic, Typed};
use crate::bundle::{Bundle, TypeVisitor};
use crate::component::Component;
use crate::dynamic::ValueLayout;
use crate::entity::Entity;
use crate::hash::{StateHash, StateHasher};
#[cfg(feature = "save")]
use crate::save::erased::{ColumnSaver, column_saver};
use crate::type_map::TypeKey;

/// A component type as storage sees it. Make one to define a component at run time, and pass it to
/// [`World::register`](crate::World::register).
#[derive(Clone)]
pub struct Descriptor(Arc<Inner>);

struct Inner {
    name: Cow<'static, str>,
    key: TypeKey,
    layout: Layout,
    kind: Kind,
    /// Only components defined at run time have one.
    value_layout: Option<ValueLayout>,
    /// Whether values own nothing, so that copying them is as cheap as copying bytes.
    is_plain: bool,
    column: Box<dyn Column>,
    take_over: Option<TakeOver>,
    /// Only Rust components have one.
    #[cfg(feature = "save")]
    saver: Option<&'static dyn ColumnSaver>,
}

/// `Component::TAKE_OVER`, for a row of each of two columns.
type TakeOver = fn((&mut Buffer, usize), (&Buffer, usize));

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Rust(TypeId, &'static str),
    Bytes,
    Hooked,
}

impl Descriptor {
    /// The descriptor of a Rust component.
    pub fn of<T: Component>() -> Self {
        let take_over: TakeOver = |(column, row), (source, index)| {
            if let Some(take_over) = T::TAKE_OVER {
                take_over(&mut column.as_mut_slice()[row], source.as_slice::<T>()[index].clone());
            }
        };
        Self(Arc::new(Inner {
            take_over: T::TAKE_OVER.and(Some(take_over)),
            #[cfg(feature = "save")]
            saver: Some(column_saver::<T>()),
            ..Self::typed(T::name(), T::hash_state)
        }))
    }

    /// A component of plain bytes. Its size is that of `layout`, padded to the alignment.
    pub fn bytes(name: impl Into<String>, layout: Layout) -> Self {
        Self::with_layout(name.into(), layout.into(), None)
    }

    /// A component that owns something, and so needs functions to clone and drop it.
    ///
    /// # Safety
    ///
    /// The hooks must do what [`Hooks`] says for any value of this component, on any thread. Values
    /// must be safe to move bytewise, and to send and share between threads.
    #[allow(unsafe_code)]
    pub unsafe fn with_hooks(name: impl Into<String>, layout: Layout, hooks: Hooks) -> Self {
        Self::with_layout(name.into(), layout.into(), Some(hooks))
    }

    /// The stable name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The size and alignment of one value.
    #[inline]
    pub fn layout(&self) -> Layout {
        self.0.layout
    }

    /// The descriptor of the column of handles that every chunk has.
    pub(crate) fn of_entities() -> Self {
        Self(Arc::new(Self::typed("nextthink::Entity".into(), Entity::hash_state)))
    }

    /// The handles' descriptor, then those of the bundle's components in its own order.
    ///
    /// Panics if the bundle has a component twice.
    pub(crate) fn of_bundle<B: Bundle>() -> Vec<Self> {
        struct Collect(Vec<Descriptor>);
        impl TypeVisitor for Collect {
            fn visit<T: Component>(&mut self) {
                let is_repeat = self.0.iter().any(|it| it.type_id() == Some(TypeId::of::<T>()));
                assert!(!is_repeat, "a bundle has the component `{}` twice", T::name());
                self.0.push(Descriptor::of::<T>());
            }
        }
        let mut collect = Collect(vec![Self::of_entities()]);
        B::types(&mut collect);
        collect.0
    }

    fn typed<T: Clone + Send + Sync + 'static>(
        name: Cow<'static, str>,
        hash: fn(&T, &mut StateHasher),
    ) -> Inner {
        let kind = Kind::Rust(TypeId::of::<T>(), type_name::<T>());
        Inner {
            name,
            key: TypeKey::of::<T>(),
            layout: Layout::new::<T>(),
            kind,
            value_layout: None,
            is_plain: !std::mem::needs_drop::<T>(),
            column: Box::new(Typed(hash)),
            take_over: None,
            #[cfg(feature = "save")]
            saver: None,
        }
    }

    /// With `hooks`, the contract of [`with_hooks`](Self::with_hooks) applies.
    pub(crate) fn with_layout(name: String, values: ValueLayout, hooks: Option<Hooks>) -> Self {
        let layout = values.layout();
        let kind = if hooks.is_some() { Kind::Hooked } else { Kind::Bytes };
        let column = Box::new(Dynamic { size: layout.size(), layout: values.clone(), hooks });
        Self(Arc::new(Inner {
            key: TypeKey::of_name(&name, layout),
            name: name.into(),
            layout,
            kind,
            value_layout: Some(values),
            is_plain: hooks.is_none(),
            column,
            take_over: None,
            #[cfg(feature = "save")]
            saver: None,
        }))
    }

    #[inline]
    pub(crate) fn type_id(&self) -> Option<TypeId> {
        match self.0.kind {
            Kind::Rust(id, _) => Some(id),
            Kind::Bytes | Kind::Hooked => None,
        }
    }

    #[inline]
    pub(crate) fn key(&self) -> TypeKey {
        self.0.key
    }

    #[inline]
    pub(crate) fn value_layout(&self) -> Option<&ValueLayout> {
        self.0.value_layout.as_ref()
    }

    /// Where the type comes from, for error messages.
    pub(crate) fn origin(&self) -> &'static str {
        match self.0.kind {
            Kind::Rust(_, path) => path,
            Kind::Bytes | Kind::Hooked => "a component defined at run time",
        }
    }

    /// With fewer stale rows than this, copying just those beats copying all `len`.
    #[inline]
    pub(super) fn rows_worth_picking(&self, len: usize) -> usize {
        const BYTES_PER_PICK: usize = 128;
        let size = if self.0.is_plain { self.layout().size() } else { BYTES_PER_PICK };
        len * size.min(BYTES_PER_PICK) / BYTES_PER_PICK
    }

    #[cfg(feature = "save")]
    pub(crate) fn saver(&self) -> Option<&'static dyn ColumnSaver> {
        self.0.saver
    }

    pub(crate) fn take_over(&self) -> Option<TakeOver> {
        self.0.take_over
    }

    pub(crate) fn is_plain(&self) -> bool {
        self.0.is_plain
    }

    pub(crate) fn is_bytes(&self) -> bool {
        self.0.kind == Kind::Bytes
    }

    /// Whether values of one are valid as values of the other.
    #[inline]
    pub(crate) fn is_same_type(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || match (self.0.kind, other.0.kind) {
                (Kind::Rust(a, _), Kind::Rust(b, _)) => a == b,
                (Kind::Bytes, Kind::Bytes) => self.layout() == other.layout(),
                _ => false,
            }
    }

    #[inline]
    pub(super) fn column(&self) -> &dyn Column {
        &*self.0.column
    }
}

impl std::fmt::Debug for Descriptor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Descriptor").field(&self.name()).field(&self.layout()).finish()
    }
}
