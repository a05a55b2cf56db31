//! Handshakes, inputs, and the ways in which a connection ends.

use crate::rig::*;

const FIRST: ClientId = ClientId(0);

fn reason(player: &Player) -> &Disconnect {
    let ClientState::Disconnected(reason) = player.client.state() else { panic!("it is not over") };
    reason
}

fn shoot(rig: &mut Rig, entity: Entity, number: u32) {
    rig.players[0].client.input(WORLD, entity, &Shoot(number, Moment::default())).unwrap();
}

#[test]
fn a_refusal_names_what_differs() {
    let game = |version| inline().module(Module::new("base", version, |it| it.declare::<Unit>()));
    let mut rig = Rig::with(game(1), Settings::default(), 0);
    rig.join(protocol(&game(2).build().unwrap()));
    rig.join(Protocol::new(rig.sim.manifest(), 50.0).position(Quantised::new(0.0..=1.0, 0.5)));
    rig.join(rig.protocol.clone().input::<Chat>());
    rig.join(rig.protocol.clone());
    rig.players.iter_mut().for_each(|player| player.spoil(0.3));
    rig.run(200);
    assert_mentions(reason(&rig.players[0]), &["refused", "`base`", "1", "2"]);
    assert_mentions(
        reason(&rig.players[1]),
        &["Position", "-1024..=1024 by 0.125", "0..=1 by 0.5"],
    );
    assert_mentions(reason(&rig.players[2]), &["nothing more here", "`Chat`"]);
    assert_eq!(rig.players[3].client.state(), &ClientState::Connected);
    assert_eq!(rig.events().len(), 4);
    assert!(!rig.server.knows(FIRST));
}

#[test]
fn inputs_arrive_once_and_in_order_and_only_for_what_a_client_owns() {
    let mut rig = Rig::new(1);
    let [own, other] = [0, 1].map(|id| rig.world().spawn(Owner(ClientId(id))));
    rig.players[0].spoil(0.3);
    for number in 0..600 {
        shoot(&mut rig, own, number);
        shoot(&mut rig, other, 9_999);
        rig.run(u64::from(number % 3 == 0));
    }
    rig.run(100);
    assert!(rig.shots.iter().map(|it| it.0).eq(0..600));
    let astray = rig.players[0].client.input(WorldId(99), own, &Shoot(0, Moment::default()));
    assert_eq!(astray, Err(SendError::NotWatching(WorldId(99))));
}

#[test]
fn an_input_carries_the_moment_that_was_drawn_within_the_servers_limit() {
    let mut rig = Rig::with(inline().lag_compensation(), Settings::default(), 1);
    let own = rig.world().spawn(Owner(FIRST));
    rig.run(40);
    let drawn = rig.players[0].view().moment();
    shoot(&mut rig, own, 0);
    rig.run(2);
    assert_eq!(rig.shots[0].1, drawn);
    assert!(drawn.tick < rig.sim.snapshot().tick() && rig.sim.snapshot().rewind(drawn).is_ok());

    rig.players[0].up.latency = 50 * TICK;
    shoot(&mut rig, own, 1);
    while rig.shots.len() < 2 {
        rig.run(1);
    }
    assert_eq!(rig.shots[1].1, Tick(rig.sim.snapshot().tick().0 - 1 - 15).into());
}

#[test]
fn a_client_reconnects_among_the_packets_of_its_old_connection() {
    for seed in seeds(6) {
        let mut rig = Rig::with(inline().seed(seed), Settings::default(), 1);
        let hero = rig.world().spawn((at(0.0), Owner(FIRST), Unit::default()));
        rig.players[0].spoil(0.2);
        rig.run(40);
        rig.players[0].client.reconnect(rig.now);
        rig.world().get_mut::<Unit>(hero).unwrap().ammo = 3;
        rig.run(150);
        assert_eq!(rig.players[0].view().get::<Unit>(hero).unwrap().ammo, 3);
        let (joined, replaced) =
            (ServerEvent::Connected(FIRST), ServerEvent::Disconnected(FIRST, Disconnect::Replaced));
        assert_eq!(rig.events(), [joined.clone(), replaced, joined]);
    }
}

#[test]
fn either_side_can_say_goodbye() {
    let mut rig = Rig::new(2);
    rig.events();
    rig.players.iter_mut().for_each(|player| player.spoil(0.3));
    rig.server.disconnect(FIRST, "kicked");
    rig.players[1].client.disconnect("bored");
    rig.run(40);
    let closed =
        |id, words: &str| ServerEvent::Disconnected(ClientId(id), Disconnect::Closed(words.into()));
    assert_eq!(rig.events(), [closed(0, "kicked"), closed(1, "bored")]);
    assert_eq!(reason(&rig.players[0]), &Disconnect::Closed("kicked".into()));
    assert_eq!(rig.server.set_team(FIRST, None), Err(UnknownClient(FIRST)));
}

#[test]
fn a_client_that_stops_acknowledging_is_dropped_and_the_others_go_on() {
    for (bytes, expected) in [(10, Disconnect::TimedOut), (4_000, Disconnect::Backlog)] {
        let mut rig =
            Rig::with(inline(), Settings { most_backlog: 100_000, ..Settings::default() }, 2);
        rig.events();
        rig.players[0].up.loss = 1.0;
        for _ in 0..510 {
            rig.server.announce(Recipients::Everyone, &Chat("a".repeat(bytes))).unwrap();
            rig.run(1);
        }
        assert_eq!(rig.events(), [ServerEvent::Disconnected(FIRST, expected.clone())]);
        assert_eq!((reason(&rig.players[0]), rig.players[1].notices.len()), (&expected, 510));
    }
}

#[test]
fn the_server_can_work_on_another_thread_while_ticks_go_on() {
    let count = |unit: &mut Unit| unit.score += 1;
    let Rig { mut sim, protocol, mut server, mut players, mut now, .. } =
        Rig::with(inline().think(count), Settings::default(), 1);
    let entity = sim.world_mut().spawn((at(0.0), Unit::default()));
    let (captures, received) = std::sync::mpsc::channel();
    let network = std::thread::spawn(move || {
        let (crew, client) = (eager_crew(2), &mut players[0].client);
        for capture in received {
            now += TICK;
            server.record(WORLD, capture, &crew).unwrap();
            server.send(now, &crew).for_each(|(_, packet)| client.receive(packet, now));
            client.update(now).for_each(|packet| server.receive(FIRST, packet, now));
        }
        players[0].view().get::<Unit>(entity).unwrap().score
    });
    for _ in 0..50 {
        sim.tick().unwrap();
        captures.send(protocol.capture(&sim)).unwrap();
    }
    drop(captures);
    assert_eq!(network.join().unwrap(), 50);
}

#[test]
fn honest_clients_outlast_a_stalled_server_and_a_long_fat_link() {
    let mut rig = Rig::new(1);
    rig.events();
    let own = rig.world().spawn(Owner(FIRST));
    let mut piled = Vec::new();
    for frame in 0..600 {
        rig.now += TICK / 2;
        shoot(&mut rig, own, frame);
        piled.extend(rig.players[0].client.update(rig.now).map(<[u8]>::to_vec));
    }
    piled.iter().for_each(|packet| rig.server.receive(FIRST, packet, rig.now));
    rig.run(5);
    assert_eq!(rig.events(), []);

    rig.server.set_budget(FIRST, 128 << 10).unwrap();
    rig.players[0].down.latency = 30 * TICK;
    rig.world().spawn_batch(vec![(Audience::Everyone, Scroll("fat".repeat(300))); 400]);
    rig.run(600);
    assert_eq!((rig.events(), rig.players[0].view().len()), (vec![], 400));
}

#[test]
fn a_view_lists_what_the_client_owns_and_the_entities_of_a_class() {
    let mut rig = Rig::new(2);
    let everyone = Audience::Everyone;
    let own = Projectile::spawn(rig.world(), (everyone, Owner(ClientId(0)))).entity();
    let other = Rocket::spawn(rig.world(), (everyone, Owner(ClientId(1)))).entity();
    rig.world().spawn(everyone);
    rig.run(10);
    let view = rig.players[0].view();
    assert_eq!((view.len(), sorted(view.owned())), (3, vec![own]));
    assert_eq!(sorted(view.all::<Projectile>()), [own, other]);
    assert_eq!(sorted(view.all::<Rocket>()), [other]);

    rig.world().insert(own, Owner(ClientId(1))).unwrap();
    rig.run(5);
    assert_eq!([0, 1].map(|it| sorted(rig.players[it].view().owned())), [vec![], vec![own, other]]);
}

#[test]
fn a_servers_tick_keeps_new_inputs_out_of_a_resimulation() {
    let mut rig = Rig::with(inline().rollback(8), Settings::default(), 1);
    let own = rig.world().spawn(Owner(ClientId(0)));
    rig.run(10);
    rig.players[0].client.input(WORLD, own, &Shoot(7, Moment::default())).unwrap();
    (0..3).for_each(|_| rig.exchange());

    rig.sim.rollback(Tick(rig.sim.snapshot().tick().0 - 2)).unwrap();
    let shots = [(); 3].map(|()| {
        rig.server.tick(WORLD, &mut rig.sim).unwrap();
        rig.sim.events::<Shoot>().count()
    });
    assert_eq!(shots, [0, 0, 1]);
}
