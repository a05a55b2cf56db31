//! Background jobs answer on their due tick, however long they take.

use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use nextthink::jobs::{Executor, Helper, Pool};
use nextthink::prelude::*;
use nextthink::{Builder, OnPanic};

use crate::support::*;

#[derive(Message, Clone)]
struct Question(u64);

fn solve(question: &Question, level: &Score) -> Note {
    Note(question.0 * u64::try_from(level.0).unwrap())
}

fn ask(cx: &mut Think, count: &Count) {
    cx.start_job(5, Question(count.0 as u64));
}

fn hear(cx: &mut Think, note: &Note, diary: &mut Diary) {
    diary.0.extend([cx.tick().0, note.0]);
}

#[derive(Component, Clone)]
struct Ponder(u64);

impl Routine for Ponder {
    type Output = ();

    fn body(&mut self, cx: &mut Think, me: &mut Own) -> Next {
        let Some(note) = me.message::<Note>() else { return Next::job(4, Question(self.0)) };
        hear(cx, note, me.get::<&mut Diary>());
        Next::done(())
    }
}

fn thinkers(builder: Builder) -> Builder {
    let mut world = World::new();
    world.insert_resource(Score(10));
    builder.world(world).think_when_due(ask).on_message(hear).routine::<Ponder>()
}

fn asker(sim: &mut Simulation, question: i64) -> Entity {
    sim.world_mut().spawn((Count(question), Diary::default(), NextThink::at(Tick(1), ask)))
}

#[test]
fn the_answer_comes_on_the_due_tick_for_the_level_of_that_tick() {
    for builder in [inline(), inline().executor(eager_crew(4))] {
        let mut sim = thinkers(builder).job(solve).self_check().build().unwrap();
        let a = asker(&mut sim, 3);
        let b = sim.world_mut().spawn((Diary::default(), Routines::new(Ponder(2))));
        let fickle = Ponder(7).race(wait(1)).then(Ponder(8));
        let c = sim.world_mut().spawn((Diary::default(), Routines::new(fickle)));
        run(&mut sim, 5);
        sim.world_mut().insert_resource(Score(100));
        run(&mut sim, 5);
        assert_eq!([a, b, c].map(|it| diary(&sim, it)), [[6, 300], [5, 20], [6, 800]]);
    }
}

/// A job that says when it has begun, and then waits to be let go.
fn stalled(builder: Builder) -> (Builder, Receiver<()>, impl Fn()) {
    let ((begin, has_begun), (release, is_released)) = (channel(), channel());
    let is_released = Mutex::new(is_released);
    let job = move |question: &Question, level: &Score| {
        begin.send(()).unwrap();
        is_released.lock().unwrap().recv_timeout(Duration::from_secs(60)).unwrap();
        solve(question, level)
    };
    (thinkers(builder).job(job), has_begun, move || release.send(()).unwrap())
}

#[test]
fn earlier_ticks_pass_a_running_job_and_a_load_starts_it_again() {
    let mut file = Vec::new();
    for is_loaded in [false, true] {
        let (builder, has_begun, release) = stalled(inline().executor(eager_crew(2)));
        let mut sim = if is_loaded { builder.load(&*file) } else { builder.build() }.unwrap();
        if !is_loaded {
            asker(&mut sim, 3);
            sim.world_mut().spawn_batch(vec![Routines::new(wait(1).repeat()); 10_000]);
            run(&mut sim, 1);
            sim.snapshot().save(&mut file).unwrap();
        }
        run(&mut sim, 1);
        has_begun.recv_timeout(Duration::from_secs(60)).unwrap();
        run(&mut sim, 3);
        release();
        run(&mut sim, 1);
        assert_eq!(sim.world().query::<&Diary>().next().unwrap().0, [6, 30]);
        assert!(has_begun.try_recv().is_err(), "the job ran twice");
    }
}

#[test]
fn an_executor_that_runs_helpers_on_the_spot_gets_no_job_early() {
    struct OnTheSpot;
    impl Executor for OnTheSpot {
        fn workers(&self) -> usize {
            4
        }

        fn spawn(&self, helper: Helper) {
            helper.run();
        }
    }
    let (builder, has_begun, release) = stalled(inline().executor(Arc::new(OnTheSpot)));
    let mut sim = builder.build().unwrap();
    let a = asker(&mut sim, 3);
    release();
    run(&mut sim, 5);
    assert!(has_begun.try_recv().is_err());
    run(&mut sim, 1);
    assert_eq!(diary(&sim, a), [6, 30]);
}

#[test]
fn a_panic_in_a_job_is_reported_on_its_due_tick() {
    for policy in [OnPanic::FailTick, OnPanic::DespawnOffender] {
        let builder = thinkers(inline().executor(Pool::new(2).unwrap()));
        let mut sim = builder.job(solve).on_panic(policy).build().unwrap();
        sim.world_mut().insert_resource(Score(-1));
        asker(&mut sim, 3);
        run(&mut sim, 5);
        let error = sim.tick().err().or(sim.offenders().first().cloned()).unwrap();
        assert_mentions(error, &["tick 6", "in `Question`", "0v1", "TryFromIntError"]);
    }
    let mut sim = thinkers(inline()).build().unwrap();
    asker(&mut sim, 3);
    assert_mentions(sim.tick().unwrap_err(), &["`Question`", "Builder::job"]);
}

fn busy(builder: Builder) -> Builder {
    let nag = |cx: &mut Think, _: With<Count>| {
        let mut random = cx.random();
        cx.start_job(random.range(0..6) as u64, Question(random.bits() % 100));
    };
    let shift = |world: &mut World, step: &Step| {
        if step.tick.0.is_multiple_of(4) {
            world.insert_resource(Score(step.tick.0 as i64));
        }
    };
    thinkers(builder).job(solve).think_every(4, nag).exclusive(shift)
}

fn at_work(builder: Builder, size: usize) -> Simulation {
    let mut sim = busy(builder).build().unwrap();
    let worker = (Count(0), Diary::default(), Routines::new(Ponder(3).repeat()));
    sim.world_mut().spawn_batch(vec![worker; size]);
    run(&mut sim, 10);
    sim
}

#[test]
fn jobs_are_the_same_on_any_crew_and_survive_saves_and_rollbacks_in_mid_flight() {
    on_every_crew(|builder| at_work(builder, 4_500));
    assert_resumes(&mut at_work(inline().executor(eager_crew(3)).rollback(7), 200), 7, busy);
}
