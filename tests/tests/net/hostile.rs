//! Bytes that no honest side would send.

use crate::rig::*;

const FIRST: ClientId = ClientId(0);

fn damage(packet: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut packet = packet.to_vec();
    match rng.below(6) {
        0 => packet.truncate(rng.below(packet.len())),
        1 => packet.extend((0..rng.below(40)).map(|_| rng.bits() as u8)),
        2 => packet.iter_mut().skip(rng.below(12)).for_each(|byte| *byte = rng.bits() as u8),
        3 => packet.iter_mut().skip(rng.below(60)).take(9).for_each(|byte| *byte = 0xFF),
        _ => {
            let bit = rng.below(8 * packet.len());
            packet[bit / 8] ^= 1 << (bit % 8);
        }
    }
    packet
}

/// Keeps every kind of record and message coming.
fn busy(seed: u64) -> (Rig, Entity) {
    let stir = |cx: &mut Think, unit: &mut Unit, voice: &mut Voice, at: &mut Position| {
        let tick = cx.tick();
        (unit.score, voice.mood, at.0.x) =
            (tick.0 as i32, tick.0 as u32, cx.random().unit() * 70.0);
        voice.steps.push(tick, 1);
        cx.emit(Effect::seen(at.0, Chat("spark".into())));
    };
    let mut rig = Rig::with(inline().seed(seed).think(stir), Settings::default(), 0);
    (0..2).for_each(|_| rig.join(rig.protocol.clone()));
    let own = rig.world().spawn((Owner(FIRST), Audience::Everyone, Scroll("long".repeat(400))));
    rig.world().spawn_batch(vec![(at(0.0), Unit::default(), Voice::default()); 4]);
    (rig, own)
}

#[test]
fn damaged_packets_cost_at_most_their_own_connection() {
    let mut ended = [0; 2];
    for seed in seeds(1_500) {
        let ((mut rig, own), mut rng, side) = (busy(seed), Rng(seed), seed as usize % 2);
        rig.run(rng.below(8) as u64);
        // The genuine ones are kept back, so that the damaged ones are not taken for repeats.
        rig.players[0].down.loss = (1 - side) as f32;
        for _ in 0..4 {
            rig.players[0].sent.clear();
            rig.run(1);
            let (now, player) = (rig.now, &mut rig.players[0]);
            if side == 0 {
                player.sent.iter().for_each(|it| player.client.receive(&damage(it, &mut rng), now));
            } else {
                _ = player.client.input(WORLD, own, &Shoot(1, Moment::default()));
                let packets = player.client.update(now + TICK / 2);
                packets.for_each(|it| rig.server.receive(FIRST, &damage(it, &mut rng), now));
            }
        }
        rig.run(8);
        for (_, view) in rig.players[0].client.views() {
            view.iter::<Unit>().for_each(|(entity, _)| _ = view.sample::<Position>(entity));
        }
        ended[side] +=
            usize::from(matches!(rig.players[0].client.state(), ClientState::Disconnected(_)));
        assert_eq!(rig.seen_by(1), sorted(rig.server.visible(ClientId(1), WORLD)));
    }
    assert!(ended.iter().all(|&it| it > 300), "{ended:?}");
}

#[test]
fn arbitrary_bytes_never_panic() {
    for seed in seeds(3_000) {
        let (mut rng, sim) = (Rng(seed), inline().build().unwrap());
        let mut server = Server::new(protocol(&sim), Settings::default());
        let mut client = Client::new(protocol(&sim), TICK);
        server.admit(FIRST, TICK);
        // A likely start gets them past the first checks.
        let mut bytes = [1, 1, 0][..rng.below(4)].to_vec();
        bytes.extend((0..rng.below(1_300)).map(|_| (rng.bits() >> rng.pick(&[0, 58, 63])) as u8));
        server.receive(FIRST, &bytes, TICK);
        client.receive(&bytes, TICK);
        assert_ne!(server.poll_event(), Some(ServerEvent::Connected(FIRST)));
        assert_ne!(client.state(), &ClientState::Connected);
    }
}

#[test]
fn packets_that_are_too_large_or_too_many_end_the_connection() {
    let end = |misbehave: &dyn Fn(&mut Rig)| {
        let settings = Settings { most_waiting_inputs: 1_024, ..Settings::default() };
        let mut rig = Rig::with(inline(), settings, 1);
        rig.events();
        misbehave(&mut rig);
        let [ServerEvent::Disconnected(FIRST, reason)] = &rig.events()[..] else {
            panic!("it is not over")
        };
        reason.clone()
    };
    let oversized = |rig: &mut Rig| rig.server.receive(FIRST, &[1; MOST_PACKET_BYTES + 1], rig.now);
    assert_mentions(end(&oversized), &["too large"]);
    let repeats = |rig: &mut Rig| {
        let packet = rig.players[0].client.update(rig.now + 9 * TICK).next().unwrap().to_vec();
        (0..501).for_each(|_| rig.server.receive(FIRST, &packet, rig.now));
    };
    assert_eq!(end(&repeats), Disconnect::Flood);
    let inputs = |rig: &mut Rig| {
        let (own, shot) = (rig.world().spawn(Owner(FIRST)), Shoot(0, Moment::default()));
        (0..1_025).for_each(|_| rig.players[0].client.input(WORLD, own, &shot).unwrap());
        (0..20).for_each(|_| rig.exchange());
    };
    assert_eq!(end(&inputs), Disconnect::Flood);
}
