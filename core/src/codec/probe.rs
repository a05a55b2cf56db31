//! Lets a derive pick the best that a field's type offers: method lookup on `&&&&Probe` tries the
//! impl with the most references first.

use std::fmt::Debug;
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::coding::{Fixed, Listed, MessagePack, PlainList, Unsavable};
use super::plain::Plain;

pub struct TypeProbe<F>(pub PhantomData<F>);

impl<F> TypeProbe<F> {
    pub fn no_coding(&self) -> PhantomData<fn() -> Unsavable> {
        PhantomData
    }
}

/// Declares a trait with one method, and the probes that have it.
macro_rules! choice {
    ($name:ident for $($probe:ty),+ where [$($bound:tt)*]: $method:ident -> $result:ty = $value:expr) => {
        pub trait $name<F: $($bound)*> {
            fn $method(&self) -> $result {
                $value
            }
        }
        choice!(@impls $name [$($bound)*] $($probe),+);
    };
    (@impls $name:ident [$($bound:tt)*] $probe:ty $(, $rest:ty)*) => {
        impl<F: $($bound)*> $name<F> for $probe {}
        choice!(@impls $name [$($bound)*] $($rest),*);
    };
    (@impls $name:ident $bounds:tt) => {};
}

// For references behind a type alias, which the derive cannot see.
choice!(ViaBorrowed for &&&TypeProbe<&F>, &&&TypeProbe<Option<&F>>, &&&TypeProbe<Vec<&F>>
    where [?Sized]: coding -> PhantomData<fn() -> Unsavable> = PhantomData);
choice!(ViaPlain for &&TypeProbe<F> where [Plain]: coding -> PhantomData<fn() -> Fixed> = PhantomData);
choice!(ViaList for &&TypeProbe<F> where [PlainList]: coding -> PhantomData<fn() -> Listed> = PhantomData);
choice!(ViaSerde for &TypeProbe<F> where [Serialize + DeserializeOwned]:
    coding -> PhantomData<fn() -> MessagePack> = PhantomData);
choice!(NoCoding for TypeProbe<F> where []: coding -> PhantomData<fn() -> Unsavable> = PhantomData);

choice!(ViaEq for &TypeProbe<F> where [PartialEq]: equals -> Option<fn(&F, &F) -> bool> = Some(F::eq));
choice!(NoEq for TypeProbe<F> where []: equals -> Option<fn(&F, &F) -> bool> = None);

choice!(ViaDebug for &TypeProbe<F> where [Debug]:
    show -> Option<fn(&F) -> String> = Some(|value| format!("{value:?}")));
choice!(NoDebug for TypeProbe<F> where []: show -> Option<fn(&F) -> String> = None);

choice!(ViaDefault for &TypeProbe<F> where [Default]: fallback -> Option<fn() -> F> = Some(F::default));
choice!(NoDefault for TypeProbe<F> where []: fallback -> Option<fn() -> F> = None);
