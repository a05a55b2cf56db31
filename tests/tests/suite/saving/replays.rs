//! Recording inputs, and playing them back.

use nextthink::prelude::*;
use nextthink::save::{Recorder, Replay, ReplayError};
use nextthink::{Builder, Input};

use super::game::{play, rules, start};
use crate::support::*;

/// The tick and hash of each snapshot that is played, and how playing ends.
pub fn play_back(builder: Builder, file: &[u8]) -> (Vec<(Tick, u64)>, Result<(), ReplayError>) {
    let (mut sim, mut seen) = (builder.build().unwrap(), Vec::new());
    let end = Replay::open(file).and_then(|mut replay| {
        while replay.step(&mut sim)? {
            seen.push((sim.snapshot().tick(), hash(&sim)));
        }
        Ok(())
    });
    (seen, end)
}

/// Records `steps` calls of `step`.
fn record(
    mut sim: Simulation,
    steps: usize,
    mut step: impl FnMut(&mut Simulation),
) -> (Vec<u8>, Vec<(Tick, u64)>) {
    let mut recorder = Recorder::new(Vec::new(), &sim).unwrap();
    let mut seen = vec![(sim.snapshot().tick(), hash(&sim))];
    for _ in 0..steps {
        step(&mut sim);
        recorder.record(&sim).unwrap();
        recorder.record(&sim).unwrap();
        seen.push((sim.snapshot().tick(), hash(&sim)));
    }
    (recorder.finish().unwrap(), seen)
}

#[test]
fn edits_restores_and_gaps_are_played_as_they_happened() {
    #[derive(Message, Clone)]
    struct Unhandled(fn());
    for seed in seeds(8) {
        let (sim, mut rng) = (start(inline(), 200, seed), Rng(seed));
        let first = sim.snapshot().clone();
        let (file, expected) = record(sim, 30, |sim| {
            match rng.below(10) {
                0 => _ = sim.world_mut().spawn(Count(7)),
                1 => return sim.restore(&first),
                2 => sim.restore(&first),
                3 => play(sim),
                4 => {
                    sim.pending_inputs().push(Input::new(World::new().spawn(()), Unhandled(|| {})))
                }
                _ => {}
            }
            play(sim);
        });
        let (seen, end) = play_back(rules(Simulation::builder().executor(eager_crew(2))), &file);
        end.unwrap();
        assert_eq!(seen, expected, "seed {seed}");
    }
}

#[test]
fn a_tick_of_inputs_alone_takes_a_few_bytes() {
    let size = |ticks| record(start(inline(), 200, 1), ticks, play).0.len();
    assert!(size(20) - size(0) < 20 * 200 && size(0) > 10_000);
}

#[test]
fn the_first_checked_tick_that_diverges_is_named() {
    let tamper = |cx: &mut Think, at: &mut Position| at.0.z += f32::from(cx.tick() >= Tick(6));
    for (period, expected) in [(1, Some(6)), (4, Some(8)), (0, None)] {
        let mut sim = start(inline(), 50, 1);
        let mut recorder = Recorder::new(Vec::new(), &sim).unwrap().check_every(period);
        for _ in 0..10 {
            play(&mut sim);
            recorder.record(&sim).unwrap();
        }
        match play_back(rules(inline().think(tamper)), &recorder.finish().unwrap()).1 {
            Err(ReplayError::Diverged { tick, .. }) => assert_eq!(Some(tick.0), expected),
            end => assert!(end.is_ok() && expected.is_none(), "{end:?}"),
        }
    }
}

#[test]
fn a_replay_that_was_cut_off_plays_its_whole_frames() {
    let (file, expected) = record(start(inline(), 3, 1), 4, play);
    let mut most = 0;
    for length in 0..file.len() {
        let (seen, end) = play_back(rules(inline()).input_capacity(1), &file[..length]);
        assert!(expected.starts_with(&seen) && (most..=most + 1).contains(&seen.len()));
        let reason =
            seen.last().map_or("cut short".into(), |it| format!("cut off after tick {}", it.0));
        assert_mentions(end.unwrap_err(), &[&reason]);
        most = seen.len();
    }
    assert_eq!(most, expected.len());
}

#[test]
fn an_error_ends_playing_and_a_torn_frame_ends_recording() {
    let (file, _) = record(start(inline(), 3, 1), 4, play);
    let (mut sim, mut replay) =
        (rules(inline()).build().unwrap(), Replay::open(&file[..]).unwrap());
    assert!(replay.step(&mut sim).unwrap());
    play(&mut sim);
    assert!(matches!(replay.step(&mut sim), Err(ReplayError::OutOfStep { .. })));
    assert!(matches!(replay.step(&mut sim), Err(ReplayError::Failed)));

    let (mut sim, mut disk) = (start(inline(), 3, 1), vec![0; file.len() - 50]);
    let mut recorder = Recorder::new(&mut disk[..], &sim).unwrap();
    let results = [(); 5].map(|()| {
        play(&mut sim);
        recorder.record(&sim)
    });
    assert!(matches!(results, [.., Ok(()), Err(ReplayError::Save(_)), Err(ReplayError::Failed)]));
}
