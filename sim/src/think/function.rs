//! Turns a function's parameters into a query.
//!
//! Each trait has a marker parameter that holds the signature, so that the impls do not overlap.

use std::any::TypeId;

use nextthink_core::engine::Rows;
use nextthink_core::{Columns, Query, SliceQuery, Tick};

use super::batch::Batch;
use super::context::Think;
use super::name::{Schedulable, ThinkId, default_name, is_closure};
use super::next_think::NextThink;
use super::outbox::Outbox;
use super::pass::Pass;
use super::signature::{
    First, ForOne, HandlerForm, Many, NotEmpty, Nothing, Opening, Parameter, Signature,
};
use crate::error::Culprit;
use crate::message::Message;
use crate::simd::vectorised;

/// A function or closure that can be a think. Its parameters, up to 12, are its query:
///
/// - for one entity: optionally `&mut Think`, then any of `&T`, `&mut T`, `Option` of those,
///   `Entity`, `With<T>` and `Without<T>`;
/// - for many: optionally `&mut Batch`, then any of `&[T]`, `&mut [T]`, `Option` of those,
///   `&[Entity]`, `With<T>` and `Without<T>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a function that can be a think",
    note = "pass the function itself, without calling it",
    note = "it may borrow up to 12 components; `(a, b): (&A, &B)` counts as one"
)]
pub trait ThinkFn<Marker>: Send + Sync + 'static {
    #[doc(hidden)]
    type Query: Query + 'static;

    #[doc(hidden)]
    const IS_FOR_EACH: bool;

    /// Whether it takes a context, and so may follow handles.
    #[doc(hidden)]
    const CAN_LOOK_UP: bool;

    #[doc(hidden)]
    fn run(
        &self,
        columns: Columns<'_, Self::Query>,
        rows: Rows<'_>,
        pass: &Pass<'_>,
        out: &mut Outbox,
    );
}

/// A function or closure that handles a message: optionally `&mut Think`, then `&M` for a
/// [`Message`] `M`, then the parameters of a [think](ThinkFn) for one entity.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a function that can be a handler",
    note = "pass the function itself, without calling it",
    note = "it may borrow up to 12 components; `(a, b): (&A, &B)` counts as one"
)]
pub trait HandlerFn<Marker>: Send + Sync + 'static {
    #[doc(hidden)]
    type Message: Message;

    #[doc(hidden)]
    type Query: Query + 'static;

    #[doc(hidden)]
    fn call(&self, cx: &mut Think<'_>, message: &Self::Message, item: Item<'_, Self::Query>);
}

/// How a signature's form runs `F`.
#[diagnostic::on_unimplemented(
    message = "`{F}` cannot be a think",
    note = "if no other error says why: a think is `Fn`, so it changes nothing that it captures, \
            and it keeps nothing that it borrows"
)]
pub trait Runs<F, Marker> {
    type Query: Query + 'static;
    const IS_FOR_EACH: bool;
    const CAN_LOOK_UP: bool;
    fn run(
        think: &F,
        columns: Columns<'_, Self::Query>,
        rows: Rows<'_>,
        pass: &Pass<'_>,
        out: &mut Outbox,
    );
}

/// `Runs`, for a handler.
#[diagnostic::on_unimplemented(
    message = "`{F}` cannot be a handler",
    note = "if no other error says why: a handler takes no slices, changes nothing that it \
            captures, and keeps nothing that it borrows"
)]
pub trait Handles<F, Marker> {
    type Message: Message;
    type Query: Query + 'static;
    fn call(handler: &F, cx: &mut Think<'_>, message: &Self::Message, item: Item<'_, Self::Query>);
}

impl<F, P, M> ThinkFn<(P, M)> for F
where
    F: Signature<P, Returns: Nothing> + Send + Sync + 'static,
    P: Parameter<First>,
    P::Form: Runs<F, M>,
{
    type Query = <P::Form as Runs<F, M>>::Query;
    const IS_FOR_EACH: bool = P::Form::IS_FOR_EACH;
    const CAN_LOOK_UP: bool = P::Form::CAN_LOOK_UP;

    #[inline]
    fn run(
        &self,
        columns: Columns<'_, Self::Query>,
        rows: Rows<'_>,
        pass: &Pass<'_>,
        out: &mut Outbox,
    ) {
        P::Form::run(self, columns, rows, pass, out);
    }
}

impl<F, P, M> HandlerFn<(P, M)> for F
where
    F: Signature<P, Returns: Nothing> + Send + Sync + 'static,
    P: NotEmpty<Head: Opening<P::Tail>>,
    HandlerForm<P>: Handles<F, M>,
{
    type Message = <HandlerForm<P> as Handles<F, M>>::Message;
    type Query = <HandlerForm<P> as Handles<F, M>>::Query;

    #[inline(always)]
    fn call(&self, cx: &mut Think<'_>, message: &Self::Message, item: Item<'_, Self::Query>) {
        HandlerForm::<P>::call(self, cx, message, item);
    }
}

pub trait EachFn<Marker>: Send + Sync + 'static {
    type Query: Query + 'static;
    const HAS_CONTEXT: bool;
    fn call(&self, cx: &mut Think<'_>, item: Item<'_, Self::Query>);
}

pub trait SliceFn<Marker>: Send + Sync + 'static {
    type Slices: SliceQuery;
    const HAS_CONTEXT: bool;
    fn call(&self, cx: &mut Batch<'_>, slices: <Self::Slices as SliceQuery>::Slices<'_>);
}

type Item<'a, Q> = <Q as Query>::Item<'a>;

pub struct WithContext;
pub struct WithoutContext;

/// The first `Fn` bound infers the parameters; the second makes them work for any lifetime.
/// Calling through `call` picks the second.
macro_rules! functions {
    () => { functions!(@forms); };
    ($first:ident $($rest:ident)*) => {
        functions!(@forms $first $($rest)*);
        functions!(@slices WithContext [cx: &mut Batch<'_>] $first $($rest)*);
        functions!(@slices WithoutContext [] $first $($rest)*);
        functions!($($rest)*);
    };
    (@forms $($P:ident)*) => {
        functions!(@each WithContext [cx: &mut Think<'_>] $($P)*);
        functions!(@each WithoutContext [] $($P)*);
    };
    (@each $form:ident [$($cx:ident: $Cx:ty)?] $($P:ident)*) => {
        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl<Func, $($P: Query + 'static),*> EachFn<($form, $($P,)*)> for Func
        where
            Func: Fn($($Cx,)? $($P),*) + Fn($($Cx,)? $(Item<'_, $P>),*) + Send + Sync + 'static,
        {
            type Query = ($($P,)*);
            const HAS_CONTEXT: bool = !stringify!($($cx)?).is_empty();

            #[inline(always)]
            fn call(&self, _cx: &mut Think<'_>, ($($P,)*): Item<'_, Self::Query>) {
                #[inline(always)]
                fn call<$($P),*>(think: &impl Fn($($Cx,)? $($P),*), $($cx: $Cx,)? $($P: $P),*) {
                    think($($cx,)? $($P),*);
                }
                $(let $cx = _cx;)?
                call(self, $($cx,)? $($P),*);
            }
        }

        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl<Form: ForOne, Func, M: Message, $($P: Query + 'static),*> Handles<Func, ($form, M, $($P,)*)> for Form
        where
            Func: Fn($($Cx,)? &M, $($P),*) + Fn($($Cx,)? &M, $(Item<'_, $P>),*) + Send + Sync + 'static,
        {
            type Message = M;
            type Query = ($($P,)*);

            #[inline(always)]
            fn call(handler: &Func, _cx: &mut Think<'_>, message: &M, ($($P,)*): Item<'_, Self::Query>) {
                #[inline(always)]
                fn call<M, $($P),*>(
                    handler: &impl Fn($($Cx,)? &M, $($P),*), $($cx: $Cx,)? message: &M, $($P: $P),*
                ) {
                    handler($($cx,)? message, $($P),*);
                }
                $(let $cx = _cx;)?
                call(handler, $($cx,)? message, $($P),*);
            }
        }
    };
    (@slices $form:ident [$($cx:ident: $Cx:ty)?] $($P:ident)*) => {
        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl<Func, $($P: SliceQuery),*> SliceFn<($form, $($P,)*)> for Func
        where
            Func: Fn($($Cx,)? $($P),*) + Fn($($Cx,)? $($P::Slices<'_>),*) + Send + Sync + 'static,
        {
            type Slices = ($($P,)*);
            const HAS_CONTEXT: bool = !stringify!($($cx)?).is_empty();

            #[inline(always)]
            fn call(&self, _cx: &mut Batch<'_>, ($($P,)*): <Self::Slices as SliceQuery>::Slices<'_>) {
                #[inline(always)]
                fn call<$($P),*>(think: &impl Fn($($Cx,)? $($P),*), $($cx: $Cx,)? $($P: $P),*) {
                    think($($cx,)? $($P),*);
                }
                $(let $cx = _cx;)?
                call(self, $($cx,)? $($P),*);
            }
        }
    };
}

functions!(A B C D E F G H I J K L);

/// Names the entity in hand if dropped, which happens only on a panic: the loops forget it.
pub struct Blame<'a> {
    pub pass: &'a Pass<'a>,
    pub out: &'a mut Outbox,
    pub row: usize,
}

impl Drop for Blame<'_> {
    #[inline]
    fn drop(&mut self) {
        self.out.culprit = self.pass.entities.get(self.row).copied().map(Culprit::Entity);
    }
}

#[diagnostic::do_not_recommend]
impl<Form: ForOne, M, F: EachFn<M>> Runs<F, M> for Form {
    type Query = F::Query;
    const IS_FOR_EACH: bool = true;
    const CAN_LOOK_UP: bool = F::HAS_CONTEXT;

    fn run(
        think: &F,
        columns: Columns<'_, F::Query>,
        rows: Rows<'_>,
        pass: &Pass<'_>,
        out: &mut Outbox,
    ) {
        each_row(think, columns, rows, pass, out);
    }
}

/// The only place that calls the think, so the compiler inlines it here whatever its size. If the
/// result is small, it is inlined again, into each version of `each_row`.
#[inline]
fn visit<M, F: EachFn<M>>(
    think: &F,
    mut columns: Columns<'_, F::Query>,
    rows: Rows<'_>,
    pass: &Pass<'_>,
    out: &mut Outbox,
) {
    let (mut run, mut listed) = match rows {
        Rows::All => (columns.rows(), [].iter()),
        Rows::Only(rows) => (columns.rows().start..columns.rows().start, rows.iter()),
    };
    loop {
        let mut items = columns.run(run.clone());
        for row in run {
            let blame = Blame { pass, out, row };
            think.call(&mut Think::new(pass, blame.out, row), items.at(row));
            std::mem::forget(blame);
        }
        let Some(&row) = listed.next() else { return };
        run = row.into()..usize::from(row) + 1;
    }
}

#[diagnostic::do_not_recommend]
impl<M, F: SliceFn<M>> Runs<F, M> for Many {
    type Query = <F::Slices as SliceQuery>::Each;
    const IS_FOR_EACH: bool = false;
    const CAN_LOOK_UP: bool = F::HAS_CONTEXT;

    fn run(
        think: &F,
        mut columns: Columns<'_, Self::Query>,
        rows: Rows<'_>,
        pass: &Pass<'_>,
        out: &mut Outbox,
    ) {
        Batch::for_each_run(pass, out, (columns.rows(), rows), |mut cx| {
            let slices = columns.run(cx.rows.clone()).into_slices::<F::Slices>();
            call_with_slices(think, &mut cx, slices);
        });
    }
}

vectorised! {
    fn each_row<M, F: EachFn<M>>(think: &F, columns: Columns<'_, F::Query>, rows: Rows<'_>, pass: &Pass<'_>, out: &mut Outbox) {
        visit(think, columns, rows, pass, out);
    }
}

vectorised! {
    fn call_with_slices<M, F: SliceFn<M>>(
        think: &F,
        cx: &mut Batch<'_>,
        slices: <F::Slices as SliceQuery>::Slices<'_>,
    ) {
        think.call(cx, slices);
    }
}

/// A think to schedule: the function itself, or its name.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a think function nor the name of one"
)]
pub trait ThinkRef<Marker> {
    #[doc(hidden)]
    fn id(&self) -> ThinkId;

    #[doc(hidden)]
    fn registered(&self, thinks: &Schedulable) -> ThinkId;
}

impl ThinkRef<()> for &str {
    #[inline]
    fn id(&self) -> ThinkId {
        ThinkId::of(self)
    }

    #[inline]
    fn registered(&self, thinks: &Schedulable) -> ThinkId {
        let id = ThinkId::of(self);
        if thinks.by_id.contains_key(&id) { id } else { not_schedulable(self) }
    }
}

impl<M, F: ThinkFn<M>> ThinkRef<(M,)> for F {
    #[inline]
    fn id(&self) -> ThinkId {
        assert!(
            !is_closure::<F>(),
            "a {} has no name of its own; give it one with `Builder::named`, and pass that",
            default_name::<F>()
        );
        ThinkId::of(&default_name::<F>())
    }

    #[inline]
    fn registered(&self, thinks: &Schedulable) -> ThinkId {
        thinks.id_of_type(TypeId::of::<F>()).unwrap_or_else(|| not_schedulable_fn::<F>())
    }
}

#[cold]
fn not_schedulable_fn<F>() -> ! {
    not_schedulable(&default_name::<F>())
}

#[cold]
fn not_schedulable(name: &str) -> ! {
    panic!("cannot schedule `{name}`: register it with `Builder::think_when_due`")
}

impl NextThink {
    /// Runs `think` at `tick`. Pass the function or, if it is a closure or was
    /// [renamed](crate::Builder::named), its name.
    ///
    /// # Panics
    ///
    /// If `think` is a closure.
    #[inline]
    pub fn at<M>(tick: Tick, think: impl ThinkRef<M>) -> Self {
        Self::new(tick, think.id())
    }
}
