//! Damaged saves give errors, and never a panic or a world that contradicts itself.

use std::io::{self, Read};

use nextthink::prelude::*;
use nextthink::save::LoadError;

use super::game::{play, rules, start};
use super::{bytes_of, holding};
use crate::forgery::*;
use crate::support::*;

fn small_save() -> Vec<u8> {
    let mut sim = start(inline(), 14, 5);
    (0..6).for_each(|_| play(&mut sim));
    bytes_of(&sim)
}

fn host() -> Simulation {
    rules(inline()).build().unwrap()
}

#[test]
fn every_truncation_and_flipped_byte_is_caught() {
    let (save, host) = (small_save(), host());
    host.read_save(&save[..]).unwrap();
    for at in 0..save.len() {
        assert!(matches!(host.read_save(&save[..at]), Err(LoadError::Truncated)), "{at}");
        let mut flipped = save.clone();
        flipped[at] ^= 1 << (at % 8);
        match (at, host.read_save(&flipped[..])) {
            (0..8, Err(LoadError::WrongFormat(_)))
            | (8..HEADER, Err(LoadError::Version { .. }))
            | (HEADER.., Err(LoadError::Corrupt(_))) => {}
            unexpected => panic!("{unexpected:?}"),
        }
    }
}

#[test]
fn the_header_alone_condemns_a_future_or_oversized_file() {
    let (save, host) = (small_save(), host());
    let endless = |start: &[u8]| host.read_save(start.chain(io::repeat(0))).unwrap_err();
    assert_mentions(endless(&[&save[..8], &[2, 0, 0, 0]].concat()), &["version 2", "version 1"]);
    assert_mentions(endless(&resealed(&save, u64::MAX, &[])), &["limit of 1073741824"]);
    assert_mentions(endless(&save), &["left over"]);

    let limited = |limit| rules(inline()).largest_save(limit).build().unwrap();
    let size = (save.len() - PAYLOAD_START) as u64;
    assert!(limited(size).read_save(&save[..]).is_ok());
    assert!(matches!(limited(size - 1).read_save(&save[..]), Err(LoadError::TooLarge { .. })));
    let boastful = resealed(&save, 1 << 60, &[]);
    assert!(matches!(limited(u64::MAX).read_save(&boastful[..]), Err(LoadError::Truncated)));
}

#[test]
fn an_entity_that_is_there_twice_is_caught() {
    let sim = holding([Count(1), Count(2)]);
    let handles: Vec<u8> =
        sim.snapshot().query::<Entity>().flat_map(|it| it.to_bits().to_le_bytes()).collect();
    let twice = edited(&bytes_of(&sim), |payload| {
        let in_chunk = payload.windows(16).rposition(|it| it == handles).unwrap();
        payload.copy_within(in_chunk..in_chunk + 8, in_chunk + 8);
    });
    assert_mentions(sim.read_save(&twice[..]).unwrap_err(), &["not where its slot says"]);
}

#[test]
fn damage_behind_a_valid_checksum_is_refused_or_harmless() {
    let (save, mut host) = (small_save(), host());
    let mut refused = 0;
    for seed in seeds(6000) {
        let mut rng = Rng(seed);
        let damaged = edited(&save, |payload| {
            let at = rng.below(payload.len() - 4);
            match rng.below(5) {
                0 => payload.truncate(at),
                1 => payload[at..at + 4].fill(rng.pick(&[0, 0x7F, 0xFF])),
                2 => payload[at] = payload[at].wrapping_add(rng.pick(&[1, 0xFF])),
                3 => payload[at] = rng.bits() as u8,
                _ => {
                    let from = rng.below(payload.len() - 4);
                    payload.copy_within(from..from + 4, at);
                }
            }
        });
        let Ok(snapshot) = host.read_save(&damaged[..]) else {
            refused += 1;
            continue;
        };
        let entities = sorted(snapshot.query::<Entity>());
        assert_eq!(entities.len(), snapshot.len(), "seed {seed}");
        assert!(entities.is_sorted_by(|a, b| a.slot() < b.slot()), "seed {seed}");
        assert!(entities.iter().all(|&it| snapshot.contains(it)), "seed {seed}");
        host.restore(&snapshot);
        // The game's own arithmetic may overflow on damaged values, but the engine must not fail.
        if let Err(error) = host.tick().and_then(|()| host.tick()) {
            let is_the_games = error.think.is_some() || error.message.contains("think");
            assert!(is_the_games, "seed {seed}: {error}");
        }
    }
    assert!(refused > 0 && refused < seeds(6000).end);
}
