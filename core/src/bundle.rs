//! Sets of components that are spawned or inserted together.

use crate::component::Component;

/// A component, or a tuple of up to 12 bundles.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a tuple of components",
    note = "add `#[derive(Component, Clone)]` to each part"
)]
pub trait Bundle: Sized + Send + Sync + 'static {
    /// Shows `visitor` the type of each component, in order.
    #[doc(hidden)]
    fn types(visitor: &mut impl TypeVisitor);

    /// Gives `sink` each component, in the same order.
    #[doc(hidden)]
    fn unpack(self, sink: &mut impl Sink);
}

/// Is shown the component types of a bundle.
pub trait TypeVisitor {
    /// One of them.
    fn visit<T: Component>(&mut self);
}

/// Is given the values of a bundle.
pub trait Sink {
    /// Takes the next value.
    fn take<T: Component>(&mut self, value: T);
}

impl<T: Component> Bundle for T {
    #[inline]
    fn types(visitor: &mut impl TypeVisitor) {
        visitor.visit::<T>();
    }

    #[inline(always)]
    fn unpack(self, sink: &mut impl Sink) {
        sink.take(self);
    }
}

macro_rules! tuples {
    () => { tuples!(@impl); };
    ($first:ident $($rest:ident)*) => { tuples!(@impl $first $($rest)*); tuples!($($rest)*); };
    (@impl $($part:ident)*) => {
        #[allow(non_snake_case, unused_variables)]
        impl<$($part: Bundle),*> Bundle for ($($part,)*) {
            #[inline]
            fn types(visitor: &mut impl TypeVisitor) {
                $($part::types(visitor);)*
            }

            #[inline(always)]
            fn unpack(self, sink: &mut impl Sink) {
                let ($($part,)*) = self;
                $($part.unpack(sink);)*
            }
        }
    };
}

tuples!(A B C D E F G H I J K L);
