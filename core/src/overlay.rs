//! One bundle laid over another.

use std::any::TypeId;
use std::marker::PhantomData;

use crate::bundle::{Bundle, Sink, TypeVisitor};
use crate::component::Component;

/// The components of `Over`, and those of `Under` that it lacks. The compiler works out which.
#[derive(Debug)]
pub struct Overlay<Under, Over>(pub Under, pub Over);

impl<Under: Bundle, Over: Bundle> Bundle for Overlay<Under, Over> {
    #[inline]
    fn types(visitor: &mut impl TypeVisitor) {
        Under::types(&mut Except::<_, Over>(visitor, PhantomData));
        Over::types(visitor);
    }

    #[inline(always)]
    fn unpack(self, sink: &mut impl Sink) {
        self.0.unpack(&mut Except::<_, Over>(sink, PhantomData));
        self.1.unpack(sink);
    }
}

/// Passes on all but the components of `B`.
struct Except<'a, Inner, B>(&'a mut Inner, PhantomData<B>);

impl<Inner: TypeVisitor, B: Bundle> TypeVisitor for Except<'_, Inner, B> {
    #[inline(always)]
    fn visit<T: Component>(&mut self) {
        if !has::<B>(TypeId::of::<T>()) {
            self.0.visit::<T>();
        }
    }
}

impl<Inner: Sink, B: Bundle> Sink for Except<'_, Inner, B> {
    #[inline(always)]
    fn take<T: Component>(&mut self, value: T) {
        if !has::<B>(TypeId::of::<T>()) {
            self.0.take(value);
        }
    }
}

#[inline(always)]
fn has<B: Bundle>(wanted: TypeId) -> bool {
    struct Search(TypeId, bool);
    impl TypeVisitor for Search {
        #[inline(always)]
        fn visit<T: Component>(&mut self) {
            self.1 |= self.0 == TypeId::of::<T>();
        }
    }
    let mut search = Search(wanted, false);
    B::types(&mut search);
    search.1
}
