//! Transfers between processes, one step at a time.

use nextthink::worlds::PacketError;

use super::*;

/// The west, whose party is about to leave, and the east.
pub fn processes(east: Builder) -> (Worlds, [Entity; 4], Worlds) {
    let mut west = process([(WEST, rules(inline()))]);
    let members = party(west[WEST].world_mut());
    west[WEST].input_sender().send(members[1], Note(7)).unwrap();
    (west, members, process([(EAST, east)]))
}

#[test]
fn the_source_keeps_entities_until_the_receipt_and_repeats_do_nothing() {
    let (mut west, members, mut east) = processes(rules(inline()));
    let parcel = only_packet(&mut west);
    advance(&mut west, 9);
    assert!(west.take_packets().is_empty());
    assert_eq!((west[WEST].world().len(), diary(&west[WEST], members[1])), (4, &[][..]));
    west.resend();
    assert_eq!(only_packet(&mut west), parcel);
    let stowaway = west[WEST].world_mut().spawn(Tag);
    west[WEST].world_mut().attach(stowaway, members[1]).unwrap();

    let rider = east.receive(&parcel).unwrap().unwrap().outcome.unwrap();
    assert!(east.take_packets().is_empty());
    let receipt = only_packet(&mut east);
    assert!(east.receive(&parcel).unwrap().is_none());
    assert_eq!(only_packet(&mut east), receipt);
    advance(&mut east, 2);
    let horse = east[EAST].world().children(rider).next().unwrap();
    assert_eq!(diary(&east[EAST], horse), [7, RANG]);

    let moved = west.receive(&receipt).unwrap().unwrap();
    assert_eq!((moved.entity, moved.outcome.unwrap()), (members[0], rider));
    assert!(west.receive(&receipt).unwrap().is_none());
    assert!(west[WEST].world().contains(stowaway) && west[WEST].world().len() == 1);
}

#[test]
fn a_refusal_is_final_and_wakes_the_entities_with_their_messages() {
    let (mut west, [rider, horse, bag, _], mut east) = processes(inline());
    let parcel = only_packet(&mut west);
    assert!(east.receive(&parcel).unwrap().unwrap().outcome.is_err());
    let receipt = only_packet(&mut east);

    let mut save = Vec::new();
    east.remove(EAST).unwrap().snapshot().save(&mut save).unwrap();
    east.add(EAST, rules(inline()).load(&save[..]).unwrap()).unwrap();
    assert!(east.receive(&parcel).unwrap().is_none() && east[EAST].world().is_empty());

    let refusal = west.receive(&receipt).unwrap().unwrap().outcome.unwrap_err();
    assert_mentions(refusal, &["does not know"]);
    advance(&mut west, 3);
    assert_eq!(diary(&west[WEST], rider), [REFUSED + EAST.0]);
    assert_eq!(diary(&west[WEST], horse), [7, RANG]);
    assert_eq!(west[WEST].world().get(bag), Some(&Disabled));
}

#[test]
fn a_parcel_carries_its_manifest() {
    let (mut west, _, mut east) =
        processes(rules(inline()).module(Module::new("magic", 2, |it| it)));
    let outcome = east.receive(&only_packet(&mut west)).unwrap().unwrap().outcome;
    assert_mentions(outcome.unwrap_err(), &["`magic`", "version 2"]);
}

#[test]
fn a_source_that_forgot_what_it_sent_loses_nobody() {
    let (mut west, _, mut east) = processes(rules(inline()));
    east.receive(&only_packet(&mut west)).unwrap();
    only_packet(&mut east);

    let mut west = process([(WEST, rules(inline()))]);
    let other = west[WEST].world_mut().spawn((Count(1), Transfer { to: EAST }));
    assert!(east.receive(&only_packet(&mut west)).unwrap().is_none());
    let error = west.receive(&only_packet(&mut east)).unwrap_err();
    assert!(matches!(error, PacketError::OutOfStep { entity, .. } if entity == other));
    assert_eq!([0, 0].map(|_| west.recall(WEST, other).unwrap()), [true, false]);
    assert_eq!(west[WEST].world().query::<&Count>().count(), 1);
}

#[test]
fn a_parent_waits_for_a_child_in_transit() {
    let (mut west, [rider, ..], mut east) = processes(rules(inline()));
    let parcel = only_packet(&mut west);
    let inn = west[WEST].world_mut().spawn(Transfer { to: EAST });
    west[WEST].world_mut().attach(rider, inn).unwrap();
    advance(&mut west, 2);
    assert!(west.take_packets().is_empty());
    east.receive(&parcel).unwrap();
    west.receive(&only_packet(&mut east)).unwrap();
    east.receive(&only_packet(&mut west)).unwrap();
    assert_eq!(east[EAST].world().len(), 5);
}
