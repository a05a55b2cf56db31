//! The server and the bots as processes of their own, in real time.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use nextthink::net::udp::PrivateKey;
use nextthink::net::{ClientId, ClientState};
use serde::Serialize;

use super::args::{BotsArgs, ServeArgs};
use super::bot::Bot;
use super::costs::{self, Costs};
use super::host::Host;
use super::key_file::Invitation;
use super::{FRAME, Mail, summary};
use crate::error::Error;
use crate::run::Workers;
use crate::workloads::Form;
use crate::workloads::battle::replicated;

/// Enough for either side to repeat its goodbye a few times.
const PARTING_FRAMES: usize = 12;

#[derive(Serialize)]
struct Served {
    entities: u32,
    threads: usize,
    ticks: u32,
    most_clients: usize,
    #[serde(flatten)]
    costs: costs::Summary,
}

pub fn serve(args: &ServeArgs) -> Result<(), Error> {
    let (mut host, key) = (Host::new(&args.battle, args.half.link)?, PrivateKey::generate());
    let address = host.listen(args.address, &key)?;
    let (entities, clients) = (args.battle.entities, args.battle.clients);
    let _file = Invitation { key: key.0, address, entities, clients }.write(&args.half.key_file)?;
    _ = writeln!(io::stderr(), "listening on {address}");

    let (mut frames, mut costs, mut most_clients) = (real_time(), Costs::new(), 0);
    for now in frames.by_ref().take(args.half.ticks as usize) {
        let (_, cost) = host.frame(&Mail::new(), now, true)?;
        costs.add(&cost);
        most_clients = most_clients.max(cost.clients);
    }
    host.dismiss_clients();
    for now in frames.take(PARTING_FRAMES) {
        host.frame(&Mail::new(), now, false)?;
    }
    let (threads, ticks, costs) = (host.threads(), args.half.ticks, costs.summary());
    summary::print(&Served { entities, threads, ticks, most_clients, costs }, args.half.json)
}

#[derive(Serialize)]
struct Watched {
    clients: u16,
    /// Those that were sent the battle.
    admitted: usize,
    /// At the end.
    connected: usize,
    entities_held: usize,
    orders_obeyed: u64,
}

pub fn run_bots(args: &BotsArgs) -> Result<(), Error> {
    let Invitation { key, address, entities, clients: seats } =
        Invitation::read(&args.half.key_file)?;
    let clients = args.clients.unwrap_or(seats);
    if clients > seats {
        return Err(Error::TooManyBots { clients, seats });
    }
    // The protocol depends on neither the seed, the form nor the world.
    let builder = replicated::set_up(entities, seats, 0, Form::Plain).builder;
    let sim = builder.executor(Workers::Inline.start()?).build()?;
    let protocol = replicated::protocol(&sim, entities);
    let bots = (0..clients).map(|id| Bot::new(ClientId(id.into()), &protocol, args.half.link));
    let mut bots: Vec<_> = bots.collect();
    bots.iter_mut().try_for_each(|bot| bot.dial(address, &PrivateKey(key)))?;

    let mut frames = real_time();
    for now in frames.by_ref().take(args.half.ticks as usize) {
        exchange(&mut bots, now)?;
        if bots.iter().all(|bot| matches!(bot.client.state(), ClientState::Disconnected(_))) {
            break;
        }
    }
    let watched = Watched {
        clients,
        admitted: bots.iter().filter_map(Bot::view).count(),
        connected: bots.iter().filter(|it| *it.client.state() == ClientState::Connected).count(),
        entities_held: bots.iter().filter_map(Bot::view).map(|view| view.len()).sum(),
        orders_obeyed: bots.iter().filter_map(Bot::orders_obeyed).map(u64::from).sum(),
    };
    bots.iter_mut().for_each(|bot| bot.client.disconnect("the bot has finished"));
    frames.take(PARTING_FRAMES).try_for_each(|now| exchange(&mut bots, now))?;
    if watched.admitted == 0 {
        return Err(Error::NotAdmitted(address));
    }
    summary::print(&watched, args.half.json)
}

fn exchange(bots: &mut [Bot], now: Duration) -> Result<(), Error> {
    bots.iter_mut().try_for_each(|bot| {
        bot.read_socket(now)?;
        bot.give_order();
        bot.send(now, &mut Mail::new());
        Ok(())
    })
}

/// Waits for each frame, and gives its time. One that is late is not made up for.
fn real_time() -> impl Iterator<Item = Duration> {
    let (start, mut due) = (Instant::now(), Duration::ZERO);
    std::iter::repeat_with(move || {
        due = (due + FRAME).max(start.elapsed());
        std::thread::sleep(due.saturating_sub(start.elapsed()));
        due
    })
}
