//! Routines, jobs and hooks across a transfer.

use super::*;

#[derive(Message, Clone)]
struct Ask(Entity);

/// Waits for a job about its horse.
#[derive(Component, Clone)]
struct Quest {
    horse: Entity,
    rival: Entity,
    step: u64,
}

impl Routine for Quest {
    type Output = ();

    fn body(&mut self, cx: &mut Think, me: &mut Own) -> Next {
        self.step += 1;
        let answer = me.message::<Note>().map(|note| note.0);
        me.get::<&mut Diary>().0.extend([cx.tick().0].into_iter().chain(answer));
        match self.step {
            1 => Next::job(4, Ask(self.horse)),
            _ => Next::done(()),
        }
    }

    fn close(&mut self, cx: &mut Think, _: &mut Own, _: Ending) {
        cx.emit(Note(u64::from(cx.world().contains(self.rival))));
    }
}

#[test]
fn a_routine_and_its_job_go_on_in_the_other_world() {
    let game = |builder| {
        let builder = rules(builder).routine::<Quest>().resource(Score(0)).rollback(4);
        builder
            .job(|ask: &Ask, _: &Score| Note(ask.0.to_bits()))
            .on_message(|_: &Despawned| panic!("nobody dies"))
            .on_message(|cx: &mut Think, _: &Added<Link>| cx.emit(Note(7)))
            .on_message(|cx: &mut Think, _: &Removed<Link>| cx.emit(Note(8)))
    };
    let mut worlds = process([(WEST, game(inline())), (EAST, game(inline()).first_tick(Tick(50)))]);
    worlds[EAST].world_mut().spawn_batch([Tag; 5]);
    let west = worlds[WEST].world_mut();
    let [horse, rival] = [(); 2].map(|()| west.spawn(Tag));
    let quest = Routines::new(Quest { horse, rival, step: 0 }.race(wait(9)));
    let rider = west.spawn((Diary::default(), Link(horse), quest));
    west.attach(horse, rider).unwrap();
    advance(&mut worlds, 2);

    let notes = |sim: &Simulation| sim.events::<Note>().map(|it| it.0).collect::<Vec<_>>();
    worlds[WEST].world_mut().insert(rider, Transfer { to: EAST }).unwrap();
    advance(&mut worlds, 1);
    assert_eq!([WEST, EAST].map(|id| notes(&worlds[id])), [[8], [7]]);
    let rider = *worlds.moves()[0].outcome.as_ref().unwrap();
    advance(&mut worlds, 2);
    let horse = worlds[EAST].world().children(rider).next().unwrap();
    assert_eq!(diary(&worlds[EAST], rider), [1, ARRIVED + WEST.0, 55, horse.to_bits()]);
    assert_eq!(notes(&worlds[EAST]), [0]);

    let expected = hash(&worlds[EAST]);
    worlds.rollback(2).unwrap();
    advance(&mut worlds, 2);
    assert_eq!(hash(&worlds[EAST]), expected);
}
