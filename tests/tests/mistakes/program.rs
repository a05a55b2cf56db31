//! Wrong signatures, each with what the compiler must say of it. It is not meant to compile.

use std::rc::Rc;

use nextthink::Builder;
use nextthink::prelude::*;

#[derive(Component, Clone)]
struct Health(i32);
#[derive(Message, Clone)]
struct Damage(i32);
#[derive(Resource, Clone)]
struct Rules;
struct Underived;

fn game() -> Builder {
    Simulation::builder()
}

/// An item for each, since one error hides others in the same body.
macro_rules! cases {
    ($($case:expr,)*) => { $(const _: fn() -> Builder = || $case;)* };
}

cases! {
    game().think(|_: &mut Health, _: &Underived| {}), //~ `Underived` is not a component
    game().think(|_: &mut Think, _: &Rules| {}), //~ `Rules` is not a component
    game().think(|_: &Damage, _: &mut Health| {}), //~ `Damage` is not a component
    game().think(|_: &Health, _: &mut Think| {}), //~ Think<'_>` is not a component
    game().think(|_: Health| {}), //~ `Health` cannot be a parameter
    game().think(|_: &Health, _: Option<Health>| {}), //~ `Health` cannot be a parameter
    game().think(|_: &Health, _: With<Underived>| {}), //~ `Underived` is not a component
    game().think(|health: &Health| health.0), //~ this one returns `i32`
    game().think(|_: &mut Think, _: &[Health]| {}), //~ mixes slices
    game().think(|_: &[Underived]| {}), //~ `&[Underived]` cannot be a parameter
    { let mut count = 0; game().think(move |_: &Health| count += 1) }, //~ cannot be a think
    { let shared = Rc::new(1); game().think(move |it: &mut Health| it.0 = *shared) }, //~ `Rc<i32>` cannot be
    game().think(7), //~ is not a function
    game().on_message(|_: &mut Health| {}), //~ takes its message here
    game().on_message(|_: Damage, _: &mut Health| {}), //~ takes its message here
    game().on_message(|_: &Health, _: &Damage| {}), //~ `Health` is not a message
    game().on_message(|_: &mut Think, _: &Damage, _: Health| {}), //~ `Health` cannot be a parameter
    game().on_message(|_: &Damage, _: &[Health]| {}), //~ cannot be a handler
    game().on_message(|_: &mut Think| {}), //~ takes no message

    game().think(|_: With<Health>| {}),
    game().think(|(_, _): (Entity, Option<&mut Health>)| {}),
}
