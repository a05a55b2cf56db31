//! Files of each format version, which every later build must open. They are never rewritten.

use nextthink::prelude::*;

use super::game::{Mood, play, rules};
use super::replays::play_back;
use crate::support::*;

const HASH_AT_SAVE: u64 = 0x0DAB_640F_A35F_CE6B;

fn entity(slot: u64, epoch: u64) -> Entity {
    Entity::from_bits(epoch << 32 | slot).unwrap()
}

#[test]
fn a_save_of_version_1_opens_and_goes_on() {
    let mut sim = rules(inline()).load(&include_bytes!("../../../golden/v1.save")[..]).unwrap();
    let snapshot = sim.snapshot();
    assert_eq!((snapshot.tick(), snapshot.len(), hash(&sim)), (Tick(8), 30, HASH_AT_SAVE));
    assert_eq!(snapshot.resource(), Some(&Score(216)));
    assert_eq!(snapshot.get(entity(0, 2)), Some(&Mood::Angry { at: entity(4, 1), since: Tick(6) }));
    assert_eq!(snapshot.get(entity(3, 1)), Some(&Mood::Saying("awake at 2".into())));
    assert_eq!(snapshot.log().locate(Tick(5), entity(24, 1)), Some(&Count(3)));
    (0..5).for_each(|_| play(&mut sim));
    assert_eq!(hash(&sim), 0xDFB2_394F_4E13_9D7C);
}

#[test]
fn a_replay_of_version_1_plays_through_a_keyframe() {
    let (seen, end) = play_back(rules(inline()), include_bytes!("../../../golden/v1.replay"));
    end.unwrap();
    let (first, last) = ((Tick(8), HASH_AT_SAVE), (Tick(18), 0xE514_D319_C6E7_D5DD));
    assert_eq!((seen.len(), seen[0], seen[10]), (11, first, last));
}
