//! Replicates a battle to bots in this process, in simulated time.

mod args;
mod bot;
mod camera;
mod costs;
mod halves;
mod host;
mod judge;
mod key_file;
mod summary;

use std::net::Ipv4Addr;
use std::time::Duration;

pub use args::{BotsArgs, NetArgs, ServeArgs};
use bot::Bot;
use costs::Costs;
pub use halves::{run_bots, serve};
use host::Host;
use judge::Staleness;
use nextthink::net::ClientId;
use nextthink::net::udp::PrivateKey;
use nextthink::worlds::WorldId;
use serde::Serialize;

use crate::error::Error;
use crate::workloads::battle::replicated::TICK_RATE;

const WORLD: WorldId = WorldId(0);
const FRAME: Duration = Duration::from_nanos(1_000_000_000 / TICK_RATE as u64);
/// How long the links get to deliver what is outstanding.
const SETTLING_FRAMES: u32 = 4 * TICK_RATE;

/// Packets that have crossed a simulated link, each with the client whose link that is. A side
/// that has a socket sends them there instead.
type Mail = Vec<(ClientId, Vec<u8>)>;

#[derive(Serialize)]
struct Outcome {
    entities: u32,
    clients: u16,
    threads: usize,
    ticks: u32,
    loss: f32,
    udp: bool,
    #[serde(flatten)]
    costs: costs::Summary,
    stale_ticks_p99: Option<u64>,
    mismatches: usize,
}

pub fn measure_and_report(args: &NetArgs) -> Result<(), Error> {
    let mut game = Game::new(args)?;
    let (mut costs, mut staleness) = (Costs::new(), Staleness::new(args.battle.entities));
    for done in 1..=args.length.total() {
        game.bots.iter_mut().for_each(Bot::give_order);
        let cost = game.frame(true)?;
        staleness.remember(&game.host);
        if done > args.length.warmup {
            costs.add(&cost);
            game.bots.iter().for_each(|bot| staleness.judge(bot));
        }
    }
    game.settle()?;
    let outcome = Outcome {
        entities: args.battle.entities,
        clients: args.battle.clients,
        threads: game.host.threads(),
        ticks: args.length.ticks,
        loss: args.link.loss,
        udp: args.udp,
        costs: costs.summary(),
        stale_ticks_p99: staleness.percentile(99.0),
        mismatches: judge::mismatches(&game.host, &game.bots),
    };
    summary::print(&outcome, args.json)
}

struct Game {
    host: Host,
    bots: Vec<Bot>,
    now: Duration,
}

impl Game {
    fn new(args: &NetArgs) -> Result<Self, Error> {
        let mut host = Host::new(&args.battle, args.link)?;
        let clients = (0..args.battle.clients).map(|client| ClientId(client.into()));
        let mut bots: Vec<_> = clients.map(|id| Bot::new(id, host.protocol(), args.link)).collect();
        if args.udp {
            let key = PrivateKey::generate();
            let address = host.listen((Ipv4Addr::LOCALHOST, 0).into(), &key)?;
            bots.iter_mut().try_for_each(|bot| bot.dial(address, &key))?;
        } else {
            bots.iter().for_each(|bot| host.admit(bot.id));
        }
        Ok(Self { host, bots, now: Duration::ZERO })
    }

    fn frame(&mut self, ticks: bool) -> Result<costs::Frame, Error> {
        self.now += FRAME;
        let mut to_host = Mail::new();
        self.bots.iter_mut().for_each(|bot| bot.send(self.now, &mut to_host));
        let (to_bots, cost) = self.host.frame(&to_host, self.now, ticks)?;
        for (client, packet) in to_bots {
            self.bots[client.0 as usize].receive(&packet, self.now);
        }
        self.bots.iter_mut().try_for_each(|bot| bot.read_socket(self.now))?;
        Ok(cost)
    }

    /// Stops the world, but for one tick that takes in the last orders. The links stay as bad.
    fn settle(&mut self) -> Result<(), Error> {
        (0..=2 * SETTLING_FRAMES).try_for_each(|it| self.frame(it == SETTLING_FRAMES).map(drop))
    }
}
