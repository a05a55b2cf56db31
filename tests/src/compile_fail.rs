//! Programs that the compiler must refuse.
//!
//! Stable rustdoc ignores error codes, so a typo would pass for a refusal. Each case therefore has
//! a twin that must compile, and that differs only in the mistake. `.ci/sanitize address` unlocks
//! unstable features, and so checks the codes too.

macro_rules! program {
    ($($body:tt)*) => {
        stringify!(
            use nextthink::prelude::*;
            use std::{cell::Cell, marker::PhantomData, rc::Rc, sync::{Arc, MutexGuard}};

            #[derive(Component, Message, Clone)]
            struct Health(i32);

            // Can be shared among threads, but not sent to one.
            type Unsendable = PhantomData<MutexGuard<'static, ()>>;

            fn keep(_: impl Sized + 'static) {}

            fn case(mut sim: Simulation, entity: Entity) { $($body)* }
            fn main() {}
        )
    };
}

macro_rules! cases {
    ($(
        $name:ident $(: $code:ident)? { $($before:tt)* }
        accepted { $($good:tt)* }
        refused { $($bad:tt)* }
    )*) => {$(
        mod $name {
            #[doc = concat!("```\n", program!($($before)* $($good)*), "\n```")]
            struct Accepted;
            #[doc = concat!(
                "```compile_fail", $(",", stringify!($code),)? "\n",
                program!($($before)* $($bad)*), "\n```"
            )]
            struct Refused;
        }
    )*};
}

// Borrowed data cannot outlive its snapshot or tick.
cases! {
    a_component_outlives_its_snapshot: E0505 {
        let snapshot = sim.reader().latest();
        let health = snapshot.get::<Health>(entity);
    }
    accepted { drop(health); drop(snapshot); }
    refused { drop(snapshot); drop(health); }

    a_looked_up_component_outlives_its_snapshot: E0505 {
        let snapshot = sim.reader().latest();
        let health = snapshot.lookup::<Health>().get(entity);
    }
    accepted { drop(health); drop(snapshot); }
    refused { drop(snapshot); drop(health); }

    a_query_result_outlives_its_snapshot: E0505 {
        let snapshot = sim.reader().latest();
        let health = snapshot.query::<&Health>().next();
    }
    accepted { drop(health); drop(snapshot); }
    refused { drop(snapshot); drop(health); }

    a_logged_value_outlives_its_snapshot: E0505 {
        let snapshot = sim.reader().latest();
        let health = snapshot.log().locate::<Health>(Tick(0), entity);
    }
    accepted { drop(health); drop(snapshot); }
    refused { drop(snapshot); drop(health); }

    the_host_holds_a_component_across_a_tick: E0502 {
        let health = sim.world().get::<Health>(entity);
    }
    accepted { drop(health); sim.tick(); }
    refused { sim.tick(); drop(health); }

    a_think_keeps_what_it_read: E0521 {}
    accepted { fn think(cx: &mut Think) { keep(cx.world().get::<Health>(cx.entity()).cloned()) } }
    refused { fn think(cx: &mut Think) { keep(cx.world().get::<Health>(cx.entity())) } }

    a_think_asks_for_its_component_for_ever {}
    accepted { fn think(_: &mut Health) {} Simulation::builder().think(think); }
    refused { fn think(_: &'static mut Health) {} Simulation::builder().think(think); }

    a_think_asks_for_its_slice_for_ever {}
    accepted { fn think(_: &[Health]) {} Simulation::builder().think(think); }
    refused { fn think(_: &'static [Health]) {} Simulation::builder().think(think); }

    a_think_asks_for_the_past_for_ever {}
    accepted { fn think(_: &mut Think<'_>) {} Simulation::builder().think(think); }
    refused { fn think(_: &mut Think<'static>) {} Simulation::builder().think(think); }

    a_handler_asks_for_its_message_for_ever {}
    accepted { fn handle(_: &Health) {} Simulation::builder().on_message(handle); }
    refused { fn handle(_: &'static Health) {} Simulation::builder().on_message(handle); }
}

// A think cannot write another entity.
cases! {
    a_think_assigns_to_another_entity: E0594 {}
    accepted { |cx: &mut Think| cx.world().get::<Health>(entity).unwrap().0 == 0; }
    refused { |cx: &mut Think| cx.world().get::<Health>(entity).unwrap().0 = 0; }

    a_think_borrows_another_entity_mutably: E0599 {}
    accepted { |cx: &mut Think| cx.world().get::<Health>(entity).is_some(); }
    refused { |cx: &mut Think| cx.world().get_mut::<Health>(entity).is_some(); }

    a_think_queries_others_mutably: E0277 {}
    accepted { |cx: &mut Think| { cx.world().query::<(Entity, Option<&Health>)>(); }; }
    refused { |cx: &mut Think| { cx.world().query::<(Entity, Option<&mut Health>)>(); }; }
}

// Whatever crosses threads is `Send` and `Sync`.
cases! {
    a_component_is_not_send: E0277 {}
    accepted { #[derive(Component, Clone)] struct Data(PhantomData<()>); }
    refused { #[derive(Component, Clone)] struct Data(Unsendable); }

    a_component_is_not_sync: E0277 {}
    accepted { #[derive(Component, Clone)] struct Data(i32); }
    refused { #[derive(Component, Clone)] struct Data(Cell<i32>); }

    a_message_is_not_send: E0277 {}
    accepted { #[derive(Message, Clone)] struct Data(PhantomData<()>); }
    refused { #[derive(Message, Clone)] struct Data(Unsendable); }

    a_resource_is_not_send: E0277 {}
    accepted { #[derive(Resource, Clone)] struct Data(PhantomData<()>); }
    refused { #[derive(Resource, Clone)] struct Data(Unsendable); }

    a_think_captures_what_is_not_send: E0277 {}
    accepted { let n = Arc::new(1); Simulation::builder().think(move |it: &mut Health| it.0 += *n); }
    refused { let n = Rc::new(1); Simulation::builder().think(move |it: &mut Health| it.0 += *n); }
}
