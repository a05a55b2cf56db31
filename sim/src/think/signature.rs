//! Checks a function's signature part by part, so that the compiler names the part that is wrong.
//!
//! When several impls could apply and all fail, the compiler says only that a trait is missing.
//! Here the types pick one impl at each step, so it follows them down to the cause.

use nextthink_core::{Component, Entity, SliceQuery, With, Without};

use super::batch::Batch;
use super::context::Think;
use crate::message::Message;

/// Any function, whose parameters are the tuple `Parameters`.
pub trait Signature<Parameters> {
    type Returns;
}

#[diagnostic::on_unimplemented(
    message = "a think or handler returns nothing, but this one returns `{Self}`",
    note = "write `let Some(it) = .. else {{ return }}` for `?`, and `cx.emit(..)` to tell the host"
)]
pub trait Nothing {}

impl Nothing for () {}

/// A parameter that is for one entity.
pub struct One;
/// A parameter that is for many entities.
pub struct Many;
/// A filter, which suits both.
pub struct Either;

#[diagnostic::on_unimplemented(
    message = "this think mixes slices with parameters for one entity",
    note = "`&mut Think` goes with `&T` and `Entity`; `&mut Batch` goes with `&[T]` and `&[Entity]`"
)]
pub trait Join<Other> {
    type Form;
}

macro_rules! joins {
    ($($left:ident + $right:ident = $form:ident,)*) => {$(
        impl Join<$right> for $left {
            type Form = $form;
        }
    )*};
}

joins! {
    One + One = One,
    One + Either = One,
    Many + Many = Many,
    Many + Either = Many,
    Either + One = One,
    Either + Many = Many,
    Either + Either = Either,
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component, so a think cannot ask for it",
    note = "for a component, add `#[derive(Component, Clone)]` to it",
    note = "for a message, register the function with `on_message`, and put the message first",
    note = "for a resource or other entities, call `cx.resource()` or `cx.world()`",
    note = "the context is `cx: &mut Think`, and comes before all else"
)]
pub trait Borrowable {}

#[diagnostic::do_not_recommend]
impl<T: Component> Borrowable for T {}

/// Only the first parameter can be a context.
pub struct First;
pub struct Later;

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a think or handler",
    note = "borrow it: `&T`, `&mut T`, `&[T]` or an `Option` of those, where `T` derives `Component`",
    note = "the other parameters are `Entity`, `_: With<T>` and `_: Without<T>`"
)]
pub trait Parameter<Position = Later> {
    type Form;
}

macro_rules! parameters {
    ($([$($generics:tt)*] $position:ident $parameter:ty $(where [$($bound:tt)*])? => $form:ty;)*) => {$(
        impl<$($generics)*> Parameter<$position> for $parameter $(where $($bound)*)? {
            type Form = $form;
        }
    )*};
}

parameters! {
    [] First &mut Think<'_> => One;
    [] First &mut Batch<'_> => Many;
    [At, T: Borrowable] At &T => One;
    [At, T: Borrowable] At &mut T => One;
    [At] At Entity => One;
    [At, T] At &[T] where [Self: SliceQuery] => Many;
    [At, T] At &mut [T] where [Self: SliceQuery] => Many;
    [At, T: Borrowable] At With<T> => Either;
    [At, T: Borrowable] At Without<T> => Either;
    [At, P: Parameter] At Option<P> => P::Form;
    [At] At () => Either;
}

#[diagnostic::on_unimplemented(
    message = "this handler takes no message",
    note = "a handler takes an optional `cx: &mut Think`, then `&M` for its message, then components"
)]
pub trait NotEmpty {
    type Head;
    type Tail;
}

/// The parameter that a handler begins with. `Form` is that of those after the message.
#[diagnostic::on_unimplemented(
    message = "a handler takes its message here, as `&M`, and not `{Self}`",
    note = "a handler takes an optional `cx: &mut Think`, then `&M` for its message, then components"
)]
pub trait Opening<Tail> {
    type Form;
}

pub type HandlerForm<P> = <<P as NotEmpty>::Head as Opening<<P as NotEmpty>::Tail>>::Form;

impl<M: Deliverable, Tail: Parameter> Opening<Tail> for &M {
    type Form = Tail::Form;
}

impl<Tail: NotEmpty<Head: Opening<Tail::Tail>>> Opening<Tail> for &mut Think<'_> {
    type Form = HandlerForm<Tail>;
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a message, which a handler takes before any component",
    note = "for a message, add `#[derive(Message, Clone)]` to it"
)]
pub trait Deliverable {}

#[diagnostic::do_not_recommend]
impl<M: Message> Deliverable for M {}

pub trait ForOne {}

impl ForOne for One {}
impl ForOne for Either {}

macro_rules! lists {
    () => { lists!(@each); };
    ($first:ident $($rest:ident)*) => {
        lists!(@each $first $($rest)*);
        lists!($($rest)*);

        impl<$first, $($rest),*> NotEmpty for ($first, $($rest,)*) {
            type Head = $first;
            type Tail = ($($rest,)*);
        }

        impl<At, $first: Parameter<At>, $($rest),*> Parameter<At> for ($first, $($rest,)*)
        where
            ($($rest,)*): Parameter,
            $first::Form: Join<<($($rest,)*) as Parameter>::Form>,
        {
            type Form = <$first::Form as Join<<($($rest,)*) as Parameter>::Form>>::Form;
        }
    };
    (@each $($P:ident)*) => {
        impl<Func: FnOnce($($P),*) -> R, R, $($P),*> Signature<($($P,)*)> for Func {
            type Returns = R;
        }
    };
}

lists!(A B C D E F G H I J K L M N);
