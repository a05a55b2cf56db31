//! The rules, which know nothing of tokio: players join, take steps and leave.

use nextthink::BuildError;
use nextthink::prelude::*;

/// Has the number of its connection.
#[derive(Component, Clone, Copy, PartialEq)]
pub struct Player(pub u64);

#[derive(Component, Clone)]
struct Lobby;

#[derive(Message, Clone)]
pub struct Join(pub Player);

#[derive(Message, Clone)]
pub struct Walk(pub Vec3);

#[derive(Message, Clone)]
pub struct Leave;

/// The simulation, and the entity that takes `Join`.
pub fn build() -> Result<(Simulation, Entity), BuildError> {
    let mut sim =
        Simulation::builder().on_message(join).on_message(walk).on_message(leave).build()?;
    let lobby = sim.world_mut().spawn(Lobby);
    Ok((sim, lobby))
}

fn join(cx: &mut Think, join: &Join, _: With<Lobby>) {
    cx.spawn((join.0, Position(Vec3::ZERO)));
}

fn walk(walk: &Walk, position: &mut Position) {
    position.0 += walk.0;
}

fn leave(cx: &mut Think, _: &Leave, _: With<Player>) {
    cx.despawn();
}
