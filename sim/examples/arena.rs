//! An arena shooter, served over UDP to two bots. `docs/tutorial.md` explains it.

use std::collections::HashMap;
use std::net::UdpSocket;
use std::time::{Duration, Instant};

use nextthink::net::udp::{PrivateKey, Token, UdpClient, UdpServer};
use nextthink::net::*;
use nextthink::pace::{Pacer, Runner};
use nextthink::prelude::*;
use nextthink::space::{Terrain, TileGrid};
use serde::{Deserialize, Serialize};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const RATE: u32 = 60;
const FIGHTERS: Layer = Layer(0);
const THINGS: Layer = Layer(1);
const BODY: Shape = Shape::Sphere { radius: 0.5 };
const CENTER: Vec3 = Vec3::new(8.0, 8.0, 0.0);

#[derive(Component, Replicate, Clone)]
struct Health(#[net(range = 0..=100)] i32);
#[derive(Component, Replicate, Clone, Default)]
struct Weapons {
    #[net(to = owner)]
    rockets: u8,
    ready_at: Tick,
}
#[derive(Component, Clone)]
struct Frags(u32);
#[derive(Component, Clone)]
struct Velocity(Vec3);
#[derive(Component, Clone)]
struct FiredBy(Entity);

class! {
    Player { Health(100), Weapons::default(), Frags(0), Velocity(Vec3::ZERO), FIGHTERS, BODY, Audience::Sight }
    Rocket { THINGS, Audience::Sight }
    Ammo { Position(CENTER), THINGS, Audience::Sight }
}

#[derive(Message, Clone, Serialize, Deserialize)]
struct Steer(Vec3);

/// A direction along the floor, whatever a client has sent.
fn flat(direction: Vec3) -> Vec3 {
    direction.with_z(0.0).normalize_or_zero()
}

fn steer(Steer(direction): &Steer, velocity: &mut Velocity) {
    velocity.0 = flat(*direction) * 0.2;
}

fn walk(cx: &mut Think, pos: &mut Position, velocity: &Velocity, _: Is<Player>) {
    let goal = pos.0 + velocity.0;
    let path = cx.world().trace(pos.0, goal).sweep(BODY).level_only();
    pos.0 = path.first().map_or(goal, |wall| wall.point);
}

#[derive(Message, Clone)]
struct Damage {
    amount: i32,
    by: Entity,
}
#[derive(Message, Clone)]
struct Killed;
#[derive(Message, Clone, Serialize, Deserialize)]
struct Score(ClientId, u32);

fn hurt(cx: &mut Think, damage: &Damage, health: &mut Health, pos: &mut Position) {
    health.0 -= damage.amount;
    if health.0 <= 0 {
        cx.send(damage.by, Killed);
        let mut random = cx.random();
        *pos = Position(Vec3::new(random.unit() * 14.0 + 1.0, random.unit() * 14.0 + 1.0, 0.0));
        cx.mark_teleported();
        health.0 = 100;
    }
}

fn score(cx: &mut Think, _: &Killed, frags: &mut Frags, owner: &Owner) {
    frags.0 += 1;
    cx.emit(Announcement(Recipients::Everyone, Score(owner.0, frags.0)));
}

#[derive(Message, Clone, Serialize, Deserialize)]
struct Fire(Vec3);
#[derive(Message, Clone)]
struct Shot {
    aim: Vec3,
    seen: Moment,
}

fn shoot(cx: &mut Think, shot: &Shot, pos: &Position, weapons: &mut Weapons) {
    if cx.tick() < weapons.ready_at {
        return;
    }
    weapons.ready_at = cx.tick() + 10;
    let (me, aim) = (cx.entity(), flat(shot.aim));
    if weapons.rockets > 0 {
        weapons.rockets -= 1;
        Rocket::spawn(cx, (*pos, Velocity(aim * 0.6), FiredBy(me)));
    } else if let Ok(past) = cx.world().rewind(shot.seen)
        && let Some(hit) = past.trace(pos.0, pos.0 + aim * 30.0).except(me).first()
        && let Some(victim) = hit.entity
    {
        cx.send(victim, Damage { amount: 40, by: me });
    }
}

fn fly(cx: &mut Think, pos: &mut Position, velocity: &Velocity, &FiredBy(by): &FiredBy) {
    let goal = pos.0 + velocity.0;
    let Some(hit) = cx.world().trace(pos.0, goal).except(by).first() else {
        pos.0 = goal;
        return;
    };
    for victim in cx.world().find(hit.point, 2.0).on(FIGHTERS).except(by).unsorted() {
        cx.send(victim.entity, Damage { amount: 70, by });
    }
    cx.despawn();
}

#[derive(Message, Clone)]
struct Reload;

fn offer(cx: &mut Think, pos: &Position, _: Is<Ammo>) {
    if let Some(taker) = cx.world().find(pos.0, 1.0).on(FIGHTERS).nearest() {
        cx.send(taker.entity, Reload);
        cx.insert(cx.entity(), Disabled);
        cx.think_in(120, restock);
    }
}

fn restock(cx: &mut Think, _: With<Disabled>) {
    cx.remove::<Disabled>(cx.entity());
}

fn reload(_: &Reload, weapons: &mut Weapons) {
    weapons.rockets = 2;
}

fn base(game: Builder) -> Builder {
    let floor = TileGrid::new([16, 16].into(), [Terrain::Open; 16 * 16]).expect("the sizes match");
    let game = game.resource(floor).class::<Player>().class::<Rocket>().class::<Ammo>();
    let game = game.think(walk).think(fly).think_every(4, offer).think_when_due(restock);
    let game = game.on_message(steer).on_message(shoot).on_message(reload);
    game.on_message(hurt).on_message(score).lag_compensation()
}

#[derive(Message, Clone)]
struct Heal(i32);

fn drain(cx: &mut Think, damage: &Damage, next: &mut InnerHandler<Damage>) {
    cx.send(damage.by, Heal(damage.amount / 4));
    next.call(cx, damage);
}

fn heal(Heal(amount): &Heal, health: &mut Health) {
    health.0 = (health.0 + amount).min(100);
}

fn game() -> Builder {
    let vampire = |game: Builder| game.on_message(heal).mutate_handler("base::hurt", drain);
    Simulation::builder()
        .module(Module::new("base", 1, base))
        .module(Module::new("vampire", 1, vampire).requires("base", 1..))
}

#[test]
fn a_rail_hits_what_was_seen_and_a_rocket_what_is_there() -> Result {
    let mut sim = game().self_check().build()?;
    let world = sim.world_mut();
    let shooter = Player::spawn(world, (Position(CENTER), Health(50))).entity();
    let runner = Player::spawn(world, (Position(CENTER + Vec3::X * 5.0), Velocity(Vec3::Y * 0.2)));
    let health = |sim: &Simulation| {
        [shooter, runner.entity()].map(|it| sim.world().get(it).map(|&Health(left)| left))
    };
    let (inputs, seen) = (sim.input_sender(), Tick(1).and(0.5));
    (0..10).try_for_each(|_| sim.tick())?;

    // The runner has left the line of fire by now. The mod heals the shooter.
    inputs.send(shooter, Shot { aim: Vec3::X, seen })?;
    inputs.send(runner.entity(), Steer(Vec3::ZERO))?;
    Ammo::spawn(sim.world_mut(), ());
    (0..10).try_for_each(|_| sim.tick())?;
    assert_eq!(health(&sim), [Some(60), Some(60)]);

    // The rocket from the box kills it, and it comes back.
    inputs.send(shooter, Shot { aim: Vec3::new(5.0, 2.0, 0.0), seen })?;
    (0..12).try_for_each(|_| sim.tick())?;
    assert_eq!(health(&sim), [Some(77), Some(100)]);
    Ok(())
}

const ARENA: WorldId = WorldId(0);

fn protocol() -> Result<Protocol> {
    Ok(Protocol::new(&game().manifest()?, RATE.into())
        .position(Quantised::new(0.0..=16.0, 1.0 / 64.0))
        .component::<Health>()
        .component::<Weapons>()
        .class::<Player>()
        .class::<Ammo>()
        .input::<Steer>()
        .aimed_input(|Fire(aim), seen| Shot { aim, seen })
        .message::<Score>())
}

fn serve(mut udp: UdpServer) -> Result {
    let mut sim = game().build()?;
    Ammo::spawn(sim.world_mut(), ());
    let mut server = Server::new(protocol()?, Settings::default());
    let mut runner = Runner::new(Pacer::new(RATE)?);
    let (remote, start, mut players) = (runner.remote(), Instant::now(), HashMap::new());
    runner.run(|_| {
        udp.receive(&mut server, start.elapsed())?;
        while let Some(event) = server.poll_event() {
            match event {
                ServerEvent::Connected(client) => {
                    let spot = Position(Vec3::new(1.0 + (client.0 * 13 % 14) as f32, 2.0, 0.0));
                    let player = Player::spawn(sim.world_mut(), (spot, Owner(client))).entity();
                    players.insert(client, player);
                    // This fails only for one that has left again, which is the next event.
                    _ = server.watch(client, ARENA, Viewpoint::of(player, 30.0));
                }
                ServerEvent::Disconnected(client, _) => {
                    players.remove(&client).map(|player| sim.world_mut().despawn(player));
                }
            }
        }
        server.tick(ARENA, &mut sim)?;
        server.send(start.elapsed(), sim.crew()).for_each(|(to, packet)| udp.send(to, packet));

        if let Some((owner, _)) = sim.world().query::<(&Owner, &Frags)>().find(|it| it.1.0 >= 3) {
            println!("{} wins", owner.0);
            remote.stop();
        }
        if start.elapsed().as_secs() < 60 { Ok(()) } else { Err("nobody won in a minute".into()) }
    })
}

fn decide(view: &View) -> Option<(Entity, Steer, Fire)> {
    let me = view.owned().next()?;
    let Position(here) = view.get(me)?;
    let towards = |other| view.sample(other).map(|Position(there)| there - here);
    let to_enemy = view.all::<Player>().filter(|&it| it != me).find_map(towards)?;
    let to_ammo = view.all::<Ammo>().find_map(towards);
    Some((me, Steer(to_ammo.unwrap_or(to_enemy.cross(Vec3::Z))), Fire(to_enemy)))
}

fn play(token: Token) -> Result {
    let start = Instant::now();
    let mut udp = UdpClient::connect(token, start.elapsed())?;
    let mut client = Client::new(protocol()?, start.elapsed());
    Runner::new(Pacer::new(RATE)?).run(|_| {
        udp.receive(&mut client, start.elapsed())?;
        while let Some(notice) = client.poll_notice() {
            if let Some(Score(who, frags)) = notice.message() {
                println!("a bot hears that {who} has {frags}");
            }
        }
        if let Some((me, steer, fire)) = client.view(ARENA).and_then(decide) {
            client.input(ARENA, me, &steer)?;
            client.input(ARENA, me, &fire)?;
        }
        client.update(start.elapsed()).for_each(|packet| udp.send(packet));
        Ok(())
    })
}

fn main() -> Result {
    let socket = UdpSocket::bind("127.0.0.1:0")?;
    let (address, key) = (socket.local_addr()?, PrivateKey::generate());
    for client in [ClientId(0), ClientId(1)] {
        // A login service would issue this, and send it to the player.
        let token = key.token(client, address, Duration::from_secs(30));
        std::thread::spawn(move || play(token).expect("the bot plays on"));
    }
    serve(UdpServer::new(socket, address, &key)?)
}
