//! Routines: their life cycle, waits and combinators.

use nextthink::prelude::*;
use nextthink::{Builder, OnPanic, Plan};

use crate::support::*;

/// What a routine did, and in which tick.
#[derive(Message, Clone, Debug)]
struct Line(String);

fn say(cx: &mut Think, text: impl std::fmt::Display) {
    cx.emit(Line(format!("{}:{text}", cx.tick())));
}

/// Steps `left` times, a tick apart.
#[derive(Component, Clone, Debug, PartialEq)]
struct Walk {
    name: char,
    left: u32,
}

fn walk(name: char, left: u32) -> Walk {
    Walk { name, left }
}

impl Routine for Walk {
    type Output = ();

    fn open(&mut self, cx: &mut Think, _: &mut Own) {
        say(cx, format!("({}", self.name));
    }

    fn condition(&self, _: &mut Think, _: &mut Own) -> bool {
        self.left > 0
    }

    fn body(&mut self, _: &mut Think, me: &mut Own) -> Next {
        self.left -= 1;
        me.get::<Option<&mut Count>>().into_iter().for_each(|count| count.0 += 1);
        Next::tick()
    }

    fn close(&mut self, cx: &mut Think, _: &mut Own, ending: Ending) {
        let mark = if ending == Ending::Finished { "" } else { "!" };
        say(cx, format!("{}{}{mark})", self.name, self.left));
    }
}

/// Its output is the note that it got.
#[derive(Component, Clone)]
struct Listen(u64);

impl Routine for Listen {
    type Output = Option<u64>;

    fn body(&mut self, _: &mut Think, me: &mut Own) -> Next<Option<u64>> {
        match std::mem::take(&mut self.0) {
            0 => Next::done(me.message::<Note>().map(|note| note.0)),
            timeout => Next::message::<Note>(timeout),
        }
    }
}

/// Calls `Listen` so many times, and reports each result.
#[derive(Component, Clone)]
struct Interview(u32);

impl Routine for Interview {
    type Output = ();

    fn body(&mut self, cx: &mut Think, me: &mut Own) -> Next {
        if let Some(answer) = me.result::<Listen>() {
            say(cx, format!("{answer:?}"));
        }
        let Some(left) = self.0.checked_sub(1) else { return Next::done(()) };
        self.0 = left;
        Next::call(Listen(3))
    }

    fn close(&mut self, cx: &mut Think, _: &mut Own, _: Ending) {
        say(cx, "bye");
    }
}

#[derive(Component, Clone)]
struct Mourn(Option<Entity>);

impl Routine for Mourn {
    type Output = ();

    fn body(&mut self, cx: &mut Think, _: &mut Own) -> Next {
        self.0.take().map_or_else(|| (say(cx, "alas"), Next::done(())).1, Next::end_of)
    }
}

#[derive(Component, Clone, Copy)]
enum Trick {
    Vanish,
    Queue,
    Spin,
    Call,
    Borrow,
    Quit,
}

impl Routine for Trick {
    type Output = ();

    fn body(&mut self, cx: &mut Think, me: &mut Own) -> Next {
        match self {
            Self::Vanish => cx.despawn(),
            Self::Queue => me.get::<&mut Routines>().queue(walk('q', 0)),
            Self::Spin => return Next::call(wait(0)),
            Self::Call => return Next::call(walk('c', 9).race(walk('d', 9))),
            Self::Quit => me.get::<&mut Routines>().cancel(),
            Self::Borrow => _ = me.get::<&Tag>(),
        }
        Next::done(())
    }

    fn close(&mut self, cx: &mut Think, _: &mut Own, _: Ending) {
        say(cx, "trick");
    }
}

#[derive(Message, Clone, Copy)]
enum Order {
    Cancel,
    Switch,
    Replace,
    Remove,
    Die,
}

fn obey(cx: &mut Think, order: &Order, routines: &mut Routines) {
    match order {
        Order::Cancel => routines.cancel(),
        Order::Switch => (routines.cancel(), routines.queue(walk('n', 9))).1,
        Order::Replace => cx.insert(cx.entity(), Routines::new(walk('n', 9))),
        Order::Remove => cx.remove::<Routines>(cx.entity()),
        Order::Die => cx.despawn(),
    }
}

fn game(builder: Builder) -> Builder {
    let builder = builder.routine::<Walk>().routine::<Listen>().routine::<Interview>();
    builder.routine::<Mourn>().routine::<Trick>().awaits::<Note>().on_message(obey)
}

fn start(plan: impl IntoPlan) -> (Simulation, Entity) {
    let mut sim = game(inline()).self_check().build().unwrap();
    let actor = sim.world_mut().spawn((Count(0), Routines::new(plan)));
    (sim, actor)
}

fn story(sim: &mut Simulation, ticks: u64) -> String {
    let mut lines = Vec::new();
    for _ in 0..ticks {
        sim.tick().unwrap();
        lines.extend(sim.events::<Line>().map(|line| line.0.clone()));
    }
    lines.join(" ")
}

fn story_of(plan: impl IntoPlan) -> String {
    story(&mut start(plan).0, 12)
}

#[test]
fn a_routine_opens_steps_while_its_condition_holds_and_closes() {
    let (mut sim, actor) = start(walk('a', 3));
    assert_eq!(story(&mut sim, 2), "1:(a");
    assert_eq!(sim.world().get::<Routines>(actor).unwrap().get(), Some(&walk('a', 1)));
    assert_eq!(story(&mut sim, 5), "4:a0)");
    assert_eq!(sim.world().get(actor), Some(&Count(3)));
    assert!(sim.world().get::<Routines>(actor).unwrap().is_idle());
}

#[test]
fn combinators() {
    let plan = walk('a', 1).then(wait(2)).then(walk('b', 0));
    assert_eq!(story_of(plan), "1:(a 2:a0) 4:(b 4:b0)");
    assert_eq!(story_of(walk('a', 2).times(2)), "1:(a 3:a0) 3:(a 5:a0)");
    assert_eq!(story_of(walk('a', 0).repeat().race(wait(1))), "1:(a 1:a0) 2:(a 2:a0)");
    let plan = walk('a', 9).race(walk('b', 2)).race(walk('c', 9)).then(walk('d', 0));
    assert_eq!(story_of(plan), "1:(a 1:(b 1:(c 3:b0) 3:a6!) 3:c7!) 3:(d 3:d0)");
    assert_eq!(story_of(walk('a', 0).race(walk('b', 1))), "1:(a 1:a0)");
    assert_eq!(story_of(walk('a', 1).times(0)), "");
    assert_eq!(story_of(Trick::Quit.then(walk('x', 1))), "1:trick");

    let long = (0..50_000).fold(wait(0), |plan, _| plan.then(wait(0)));
    assert_eq!(story_of(long.then(walk('z', 0))), "1:(z 1:z0)");
    let nest = || (0..100).fold(wait(0), |plan, _| plan.repeat());
    assert_mentions(panic_text(nest), &["nested more than 64"]);
}

#[test]
fn a_child_hands_its_result_to_its_parent_and_a_wait_times_out() {
    let (mut sim, actor) = start(Interview(3));
    assert_eq!(story(&mut sim, 1), "");
    [7, 8].iter().for_each(|&note| sim.input_sender().send(actor, Note(note)).unwrap());
    assert_eq!(story(&mut sim, 6), "2:Some(7) 2:Some(8) 5:None 5:bye");

    let (mut sim, actor) = start(Listen(9).race(walk('a', 9)).then(Interview(0)));
    run(&mut sim, 2);
    sim.input_sender().send(actor, Note(1)).unwrap();
    assert_eq!(story(&mut sim, 1), "3:a7!) 3:Some(1) 3:bye");
}

#[test]
fn a_continuation_runs_after_the_current_routine_or_at_once() {
    assert_eq!(story_of(Trick::Queue.then(wait(1))), "1:trick 2:(q 2:q0)");
    let (mut sim, actor) = start(walk('a', 2));
    let queue = |sim: &mut Simulation, name| {
        sim.world_mut().get_mut::<Routines>(actor).unwrap().queue(walk(name, 0));
    };
    run(&mut sim, 1);
    queue(&mut sim, 'b');
    assert_eq!(story(&mut sim, 4), "3:a0) 3:(b 3:b0)");
    queue(&mut sim, 'c');
    assert_eq!(story(&mut sim, 1), "6:(c 6:c0)");
}

#[test]
fn routines_close_once_innermost_first_however_they_are_ended() {
    let after = |end: &dyn Fn(&mut Simulation, Entity)| {
        let (mut sim, actor) = start(Trick::Call.then(walk('x', 0)));
        run(&mut sim, 1);
        end(&mut sim, actor);
        story(&mut sim, 3)
    };
    let order = |order| after(&move |sim, actor| sim.input_sender().send(actor, order).unwrap());
    let closed = "2:c8!) 2:d8!) 2:trick";
    assert_eq!(order(Order::Cancel), closed);
    assert_eq!(order(Order::Switch), format!("{closed} 2:(n"));
    assert_eq!(order(Order::Die), closed);
    assert_eq!(order(Order::Remove), "2:c7!) 2:d7!) 2:trick");
    assert_eq!(order(Order::Replace), "3:c7!) 3:d7!) 3:trick 3:(n");
    assert_eq!(after(&|sim, actor| _ = sim.world_mut().despawn(actor)), closed);
    assert_eq!(after(&|sim, actor| _ = sim.world_mut().remove::<Routines>(actor)), closed);
    let replace = |sim: &mut Simulation, actor| {
        sim.world_mut().insert(actor, Routines::new(walk('n', 9))).unwrap();
    };
    assert_eq!(after(&replace), format!("{closed} 2:(n"));
    let swap = |sim: &mut Simulation, actor| {
        sim.world_mut().remove::<Routines>(actor);
        replace(sim, actor);
    };
    assert_eq!(after(&swap), format!("{closed} 2:(n"));
    let orphan = |sim: &mut Simulation, actor| {
        let parent = sim.world_mut().spawn(Routines::new(Trick::Vanish));
        sim.world_mut().attach(actor, parent).unwrap();
    };
    assert_eq!(after(&orphan).matches("trick").count(), 2);
    let plan = walk('a', 9).race(Trick::Vanish.then(walk('x', 0))).race(walk('y', 0));
    assert_eq!(story_of(plan), "1:(a 1:trick 1:a8!)");
}

#[test]
fn the_hooks_of_a_despawn_cannot_revive_or_close_again() {
    let meddle = |cx: &mut Think, _: &Despawned, routines: &mut Routines| {
        cx.send(cx.entity(), Note(1));
        routines.cancel();
        routines.queue(walk('x', 9));
    };
    let kill = |cx: &mut Think, link: &Link| cx.despawn_entity(link.0);
    let mut sim = game(inline()).think(kill).on_message(meddle).build().unwrap();
    let victim = sim.world_mut().spawn(Routines::new(Interview(5)));
    sim.world_mut().spawn(Link(victim));
    assert_eq!(story(&mut sim, 2), "1:bye");
}

#[test]
fn a_routine_that_has_yet_to_begin_gets_the_message_that_it_will_wait_for() {
    let (mut sim, actor) = start(Interview(1));
    sim.input_sender().send(actor, Note(7)).unwrap();
    assert_eq!(story(&mut sim, 1), "1:Some(7) 1:bye");
}

#[test]
fn nothing_resumes_on_a_slots_next_owner() {
    let (mut sim, actor) = start(wait(3).then(walk('a', 0)));
    let mourner = sim.world_mut().spawn(Routines::new(Mourn(Some(actor))));
    run(&mut sim, 1);
    sim.world_mut().despawn(mourner);
    let heirs = [(); 2].map(|()| {
        let heir = sim.world_mut().spawn((Count(0), Routines::new(wait(99).then(walk('x', 0)))));
        sim.world_mut().despawn(actor);
        heir.slot()
    });
    assert_eq!(heirs, [mourner.slot(), actor.slot()]);
    assert_eq!(story(&mut sim, 9), "");
}

#[test]
fn a_routine_waits_for_anothers_end_at_no_cost() {
    for by_host in [false, true] {
        let (mut sim, target) = start(wait(if by_host { 99 } else { 3 }).then(Trick::Vanish));
        sim.world_mut().spawn_batch(vec![Routines::new(Mourn(Some(target))); 30]);
        run(&mut sim, 3);
        assert_eq!(sim.stats().entity_thinks, 0);
        run(&mut sim, 1);
        sim.world_mut().despawn(target);
        assert_eq!(story(&mut sim, 3), ["5:alas"; 30].join(" "));
        sim.world_mut().spawn(Routines::new(Mourn(Some(target))));
        assert_eq!(story(&mut sim, 3), "9:alas");
    }
}

#[test]
fn a_disabled_entitys_routines_wait() {
    let (mut sim, actor) = start(walk('a', 2));
    run(&mut sim, 1);
    sim.world_mut().insert(actor, Disabled).unwrap();
    assert_eq!(story(&mut sim, 4), "");
    sim.world_mut().remove::<Disabled>(actor);
    assert_eq!(story(&mut sim, 4), "7:a0)");
}

#[test]
fn mistakes_name_the_routine_and_the_remedy() {
    let error = |builder: Builder, plan: Plan| {
        let mut sim = builder.build().unwrap();
        sim.world_mut().spawn(Routines::new(plan));
        sim.tick().unwrap_err()
    };
    assert_mentions(
        error(inline(), Listen(1).into_plan()),
        &["`Listen`", "Builder::routine", "0v1"],
    );
    let deaf = inline().routine::<Listen>();
    assert_mentions(
        error(deaf, Listen(1).into_plan()),
        &["in `Listen`", "`Note`", "Builder::awaits"],
    );
    assert_mentions(error(game(inline()), Trick::Spin.into_plan()), &["in `Trick`", "never waits"]);
    assert_mentions(error(game(inline()), Trick::Borrow.into_plan()), &["in `Trick`", "Tag"]);

    let mut sim = game(inline()).on_panic(OnPanic::DespawnOffender).build().unwrap();
    sim.world_mut().spawn(Routines::new(walk('a', 9).race(wait(1).then(Trick::Borrow))));
    sim.world_mut().spawn(Routines::new(walk('b', 1)));
    assert_eq!(story(&mut sim, 2), "1:(a 1:(b 2:a8!) 2:b0)");
}

fn direct(cx: &mut Think, routines: &mut Routines, link: &Link) {
    let mut random = cx.random();
    let steps = random.range(0..6) as u32;
    match random.range(0..40) {
        0 => routines.cancel(),
        1 => cx.send(link.0, Order::Switch),
        2 => cx.send(link.0, Order::Replace),
        3 => routines.queue(Mourn(Some(link.0)).race(walk('m', steps).times(3))),
        4 => routines.queue(Interview(steps).race(wait(7)).then(Trick::Call)),
        5 => routines.queue(wait(steps.into()).then(Trick::Vanish)),
        6 => _ = cx.spawn((Count(0), Link(cx.entity()), Routines::new(walk('s', steps).repeat()))),
        7..20 => cx.send(link.0, Note(steps.into())),
        _ => {}
    }
}

fn play(builder: Builder) -> Builder {
    game(builder).think(direct).declare::<Count>()
}

fn troupe(builder: Builder, size: usize) -> Simulation {
    let mut sim = play(builder).build().unwrap();
    let actors = sim.world_mut().spawn_batch(vec![(Count(0), Routines::new(Interview(2))); size]);
    for (index, &actor) in actors.iter().enumerate() {
        sim.world_mut().insert(actor, Link(actors[(index * 7 + 1) % size])).unwrap();
    }
    sim
}

#[test]
fn every_open_has_one_close() {
    for seed in seeds(4) {
        let mut sim = troupe(inline().seed(seed), 100);
        let mut lines = story(&mut sim, 60);
        let actors: Vec<_> = sim.world().query::<Entity>().collect();
        actors.iter().for_each(|&it| _ = sim.world_mut().despawn(it));
        lines += &story(&mut sim, 1);
        let words = || lines.split(' ').filter(|it| !it.contains("Some"));
        let count = |mark| words().map(|it| it.matches(mark).count()).sum::<usize>();
        assert_eq!((count('('), count('(') > 300), (count(')'), true));
    }
}

#[test]
fn routines_are_the_same_on_any_crew() {
    on_every_crew(|builder| {
        let mut sim = troupe(builder, 5_000);
        run(&mut sim, 12);
        sim
    });
}

#[test]
fn routines_survive_saves_and_rollbacks_in_mid_flight() {
    let mut sim = troupe(inline().rollback(6), 300);
    run(&mut sim, 1);
    (0..5).for_each(|_| assert_resumes(&mut sim, 6, play));
}

#[test]
fn a_save_names_the_routine_that_a_program_lacks_and_can_migrate_it() {
    let (mut sim, _) = start(Listen(5).then(Interview(0)));
    run(&mut sim, 1);
    let mut file = Vec::new();
    sim.snapshot().save(&mut file).unwrap();
    let some = || inline().declare::<Count>().routine::<Listen>();
    let error = some().awaits::<Note>().load(&*file).unwrap_err();
    assert_mentions(error, &["routine `Interview`", "Builder::routine"]);
    assert_mentions(some().routine::<Interview>().load(&*file).unwrap_err(), &["Builder::awaits"]);
    let migrated = some().awaits::<Note>().migrate_routine(|old: Interview| walk('m', old.0));
    assert_eq!(story(&mut migrated.load(&*file).unwrap(), 6), "6:(m 6:m0)");
}
