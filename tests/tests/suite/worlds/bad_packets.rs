//! Bad bytes give an error or a refusal, and never a panic or half a tree.

use super::remote::processes;
use super::*;
use crate::forgery::edited;

fn parcel_and_receipt() -> [Vec<u8>; 2] {
    let (mut west, _, mut east) = processes(rules(inline()));
    let parcel = only_packet(&mut west);
    east.receive(&parcel).unwrap();
    [parcel, only_packet(&mut east)]
}

#[test]
fn damaged_and_stray_packets_change_nothing() {
    let (mut west, _, mut east) = processes(rules(inline()));
    advance(&mut west, 1);
    let [parcel, receipt] = parcel_and_receipt();
    assert_mentions(west.receive(&parcel).unwrap_err(), &["from world 1 to world 2"]);
    for (worlds, packet) in [(&mut east, parcel), (&mut west, receipt)] {
        for at in 0..packet.len() {
            let mut flipped = packet.clone();
            flipped[at] ^= 1 << (at % 8);
            let noise: Vec<u8> = (0..at as u64).map(|seed| Rng(seed).bits() as u8).collect();
            for bad in [&packet[..at], &flipped, &noise, &[&packet[..], &[0]].concat()] {
                assert!(worlds.receive(bad).is_err(), "at {at}");
            }
        }
        assert!(worlds.receive(&packet).unwrap().unwrap().outcome.is_ok());
    }
}

#[test]
fn forged_parcels_are_taken_whole_or_not_at_all() {
    let ([parcel, _], mut outcomes) = (parcel_and_receipt(), [0; 2]);
    for seed in seeds(6000) {
        let mut rng = Rng(seed);
        let forged = edited(&parcel, |payload| {
            let at = rng.below(payload.len());
            match rng.below(4) {
                0 => payload.truncate(at),
                1 => payload[at] = rng.pick(&[0, 1, 2, 3, 255]),
                2 => payload[at..].iter_mut().take(rng.below(9)).for_each(|it| *it = 255),
                _ => payload[at..].iter_mut().take(3).for_each(|it| *it = rng.bits() as u8),
            }
        });
        let mut east = process([(EAST, rules(inline()))]);
        let root = east.receive(&forged).ok().flatten().and_then(|moved| moved.outcome.ok());
        let world = east[EAST].world();
        assert_eq!(world.len(), root.map_or(0, |it| 1 + world.descendants(it).count()), "{seed}");
        outcomes[usize::from(root.is_some())] += 1;
        advance(&mut east, 5);
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}
