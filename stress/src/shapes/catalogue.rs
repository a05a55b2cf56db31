//! Every shape, with its baseline.

use super::pace::Pace;
use super::trial::Trial;
use super::{archetypes, host, idle, mail, payload, slow, small};
use crate::run::Workers;

pub struct Shape {
    pub name: &'static str,
    /// The shape against its baseline.
    pub about: &'static str,
    pub shape: fn() -> Trial,
    pub baseline: fn() -> Trial,
}

pub const SHAPES: &[Shape] = &[
    Shape {
        name: "active-apart",
        about: "100 active in their own archetype, among 1M sleepers against 10,000",
        shape: || idle::apart(1_000_000),
        baseline: || idle::apart(10_000),
    },
    Shape {
        name: "active-scattered",
        about: "100 scheduled and scattered, among 1M sleepers against 10,000",
        shape: || idle::scattered(1_000_000),
        baseline: || idle::scattered(10_000),
    },
    Shape {
        name: "scheduled-thinks",
        about: "2,000 scheduled thinks against only the one that is due",
        shape: || idle::scheduled_thinks(10_000, 1999),
        baseline: || idle::scattered(10_000),
    },
    Shape {
        name: "periodic-thinks",
        about: "1,999 periodic thinks that match nothing against none",
        shape: || idle::periodic_thinks(10_000, 1999),
        baseline: || idle::scattered(10_000),
    },
    Shape {
        name: "few-slow",
        about: "8 adjacent 500 µs thinks in a cheap chunk, 2 threads against 1",
        shape: || slow::few(2),
        baseline: || slow::few(1),
    },
    Shape {
        name: "all-slow",
        about: "2,000 entities with 20 µs thinks, 2 threads against 1",
        shape: || slow::all(2),
        baseline: || slow::all(1),
    },
    Shape {
        name: "one-target",
        about: "100,000 messages to one target against as many targets",
        shape: mail::one_target,
        baseline: mail::spread,
    },
    Shape {
        name: "two-messages",
        about: "100,000 messages of two alternating types against one type",
        shape: mail::two_types,
        baseline: mail::spread,
    },
    Shape {
        name: "owned-vec",
        about: "100,000 written components that own a Vec against an array",
        shape: payload::vec,
        baseline: payload::array,
    },
    Shape {
        name: "retained",
        about: "64 snapshots of 100,000 busy entities kept against none",
        shape: || host::retaining(host::busy(), 64),
        baseline: host::busy,
    },
    Shape {
        name: "reader",
        about: "a thread loading snapshots flat out against none, both inline",
        shape: || host::busy().on(Workers::Inline).with_reader(),
        baseline: || host::busy().on(Workers::Inline),
    },
    Shape {
        name: "edit-busy",
        about: "a host edit before every tick against none, 100,000 busy entities",
        shape: || host::editing(host::busy()),
        baseline: host::busy,
    },
    Shape {
        name: "edit-idle",
        about: "a host edit before every tick against none, 1M sleepers",
        shape: || host::editing(idle::apart(1_000_000)),
        baseline: || idle::apart(1_000_000),
    },
    Shape {
        name: "emptied",
        about: "10,000 archetypes made and emptied against none, 100 active",
        shape: || archetypes::emptied(10_000, false),
        baseline: || archetypes::emptied(0, false),
    },
    Shape {
        name: "emptied-outlived",
        about: "10,000 archetypes emptied, and a later one that stays, against none",
        shape: || archetypes::emptied(10_000, true),
        baseline: || archetypes::emptied(0, true),
    },
    Shape {
        name: "small-cpu",
        about: "CPU time of 100 entities at 60 Hz, 16 workers against inline",
        shape: || small::world(Workers::Pool(16), Pace::SixtyHertz),
        baseline: || small::world(Workers::Inline, Pace::SixtyHertz),
    },
    Shape {
        name: "paused-cpu",
        about: "CPU time of a host that only naps, 16 workers against inline",
        shape: || small::world(Workers::Pool(16), Pace::Paused),
        baseline: || small::world(Workers::Inline, Pace::Paused),
    },
];
