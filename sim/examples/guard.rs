//! A guard patrols, chases whoever comes near, and gives up after five seconds.

use nextthink::prelude::*;

const SECOND: u64 = 20;
const THIEVES: Layer = Layer(1);

/// Moves towards `goal`, and says whether it is there.
fn step_towards(me: &mut Own, goal: Vec3) -> bool {
    let Position(place) = me.get::<&mut Position>();
    *place = place.move_towards(goal, 0.25);
    *place == goal
}

#[derive(Component, Clone)]
struct WalkTo(Vec3);

impl Routine for WalkTo {
    type Output = ();

    fn body(&mut self, _: &mut Think, me: &mut Own) -> Next {
        if step_towards(me, self.0) { Next::done(()) } else { Next::tick() }
    }
}

#[derive(Component, Clone)]
struct LookOut;

impl Routine for LookOut {
    type Output = Entity;

    fn body(&mut self, cx: &mut Think, me: &mut Own) -> Next<Entity> {
        let thief = cx.world().find(me.get::<&Position>().0, 3.0).on(THIEVES).nearest();
        thief.map_or(Next::sleep(SECOND / 4), |thief| Next::done(thief.entity))
    }
}

#[derive(Component, Clone)]
struct Chase(Option<Entity>);

impl Routine for Chase {
    type Output = ();

    fn open(&mut self, cx: &mut Think, me: &mut Own) {
        self.0 = me.result::<LookOut>().copied();
        cx.emit(Shout::Halt);
    }

    fn body(&mut self, cx: &mut Think, me: &mut Own) -> Next {
        match self.0.and_then(|thief| cx.world().get::<Position>(thief)) {
            Some(thief) if !step_towards(me, thief.0) => Next::tick(),
            _ => Next::done(()),
        }
    }

    fn close(&mut self, cx: &mut Think, _: &mut Own, ending: Ending) {
        cx.emit(if ending == Ending::Finished { Shout::GotYou } else { Shout::NeverMind });
    }
}

#[derive(Message, Clone, Copy, Debug, PartialEq)]
enum Shout {
    Halt,
    GotYou,
    NeverMind,
}

/// The thief waits by the path, and outruns anyone who comes close.
fn flee(cx: &mut Think, pos: &mut Position, _: With<Layer>) {
    if cx.world().query::<(&Position, With<Routines>)>().any(|it| it.0.0.distance(pos.0) < 2.0) {
        pos.0.y += 0.3;
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let patrol = WalkTo(Vec3::X * 20.0).then(wait(SECOND)).then(WalkTo(Vec3::ZERO)).repeat();
    let duty = patrol.race(LookOut).then(Chase(None).race(wait(5 * SECOND))).repeat();

    let builder = Simulation::builder().routine::<WalkTo>().routine::<LookOut>().routine::<Chase>();
    let mut sim = builder.think(flee).build()?;
    sim.world_mut().spawn((Position(Vec3::ZERO), Routines::new(duty)));
    sim.world_mut().spawn((Position(Vec3::new(12.0, 1.0, 0.0)), THIEVES));

    let mut shouts = Vec::new();
    while shouts.len() < 2 {
        sim.tick()?;
        shouts.extend(sim.events::<Shout>().map(|shout| (shout.tick, *shout)));
    }
    println!("{shouts:?}");
    let spotted = shouts[0].0;
    assert_eq!(shouts[..2], [(spotted, Shout::Halt), (spotted + 5 * SECOND, Shout::NeverMind)]);
    Ok(())
}
