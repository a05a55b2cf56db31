//! Mistakes that are reported before any tick runs.

use nextthink::BuildError;
use nextthink::prelude::*;

use crate::support::*;

#[test]
fn aliasing_parameters_name_the_function_and_the_type() {
    fn each(_: &mut Count, _: Option<&Count>) {}
    fn slices(_: &mut [Count], _: &[Count]) {}
    fn handler(_: &Note, _: &mut Count, _: &mut Count) {}

    for (builder, name) in [
        (inline().think(each), "`each`"),
        (inline().think_when_due(slices), "`slices`"),
        (inline().on_message(handler), "`handler`"),
    ] {
        assert_mentions(builder.build().unwrap_err(), &[name, "`Count`"]);
    }
}

#[test]
fn names_must_differ() {
    #[derive(Message, Clone)]
    #[nextthink(name = "Note")]
    struct Forgery;

    let error = inline().think(count_up).think(|_: &Tag| ()).named("count_up").build().unwrap_err();
    assert!(matches!(error, BuildError::ThinkName { name, .. } if name == "count_up"));
    let error = inline().on_message(write_down).on_message(|_: &Forgery| ()).build().unwrap_err();
    assert_mentions(error, &["support::Note", "Forgery"]);
    assert!(matches!(inline().named("nobody").build(), Err(BuildError::NothingToName(_))));
}

#[test]
fn repeated_functions_and_closures_need_no_names() {
    let builder = inline().think(count_up).think(count_up).think(|_: &Tag| ()).think(|_: &Tag| ());
    let mut sim = builder.build().unwrap();
    let entity = sim.world_mut().spawn(Count(0));
    run(&mut sim, 1);
    assert_eq!(sim.snapshot().get(entity), Some(&Count(2)));
}

#[test]
fn settings_are_checked() {
    for (builder, setting) in [
        (inline().think_every(0, count_up), "period"),
        (inline().history(0), "history"),
        (inline().history(usize::MAX), "history"),
        (inline().input_capacity(0), "capacity"),
        (inline().input_capacity(usize::MAX), "capacity"),
    ] {
        assert_mentions(builder.build().unwrap_err(), &[setting, "must be from 1"]);
    }
}

#[test]
fn components_with_one_name_are_refused() {
    #[derive(Component, Clone)]
    #[nextthink(name = "Tag")]
    struct Forgery;

    assert_mentions(
        panic_text(|| World::new().spawn((Tag, Forgery))),
        &["support::Tag", "Forgery"],
    );
}

#[test]
fn scheduled_closures_are_not_told_apart_by_their_order() {
    let two = || inline().think_when_due(|_: &Count| {}).think_when_due(|_: &Tag| {});
    assert_mentions(two().build().unwrap_err(), &["closure in", "Builder::named"]);
    assert!(two().named("second").build().is_ok());
}
