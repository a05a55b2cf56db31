//! The options of the commands that replicate.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, value_parser};
use nextthink::jobs::Pool;
use nextthink::net::LossyLink;

use crate::run::{Length, MOST_TICKS};
use crate::scenario::MOST_ENTITIES;
use crate::workloads::Form;

#[derive(Args)]
pub struct NetArgs {
    #[command(flatten)]
    pub battle: Battle,
    #[command(flatten)]
    pub length: Length,
    #[command(flatten)]
    pub link: Link,
    /// Also send each packet through the encrypted transport, over loopback
    #[arg(long)]
    pub udp: bool,
    /// Print one line of JSON instead of a table
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct ServeArgs {
    #[command(flatten)]
    pub half: Half,
    #[command(flatten)]
    pub battle: Battle,
    /// Where to listen, and where bots connect to. Port 0 is any that is free
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:0")]
    pub address: SocketAddr,
}

#[derive(Args)]
pub struct BotsArgs {
    #[command(flatten)]
    pub half: Half,
    /// Bots [default: as many as the server was started for]
    #[arg(long, value_name = "C", value_parser = value_parser!(u16).range(1..))]
    pub clients: Option<u16>,
}

/// What `serve` and `bots` both take.
#[derive(Args)]
pub struct Half {
    /// Holds the server's key and address. `serve` creates it, and removes it when it ends
    #[arg(long, value_name = "FILE", default_value = "nextthink.key")]
    pub key_file: PathBuf,
    /// Ticks to run for, at 60 a second
    #[arg(long, value_name = "T", default_value_t = 1800)]
    #[arg(value_parser = value_parser!(u32).range(1..=MOST_TICKS))]
    pub ticks: u32,
    #[command(flatten)]
    pub link: Link,
    /// Print one line of JSON instead of a table
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Battle {
    /// Soldiers
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    #[arg(value_parser = value_parser!(u32).range(1..=MOST_ENTITIES))]
    pub entities: u32,
    /// Clients, who each see about 1,000 entities
    #[arg(long, value_name = "C", default_value_t = 200)]
    #[arg(value_parser = value_parser!(u16).range(1..=1024))]
    pub clients: u16,
    /// Seeds the battle
    #[arg(long, value_name = "S", default_value_t = 1)]
    pub seed: u64,
    /// How the battle is written
    #[arg(long, value_enum, default_value_t = Form::Plain)]
    pub form: Form,
    /// Workers in the server's pool [default: one for each core]
    #[arg(long, value_name = "K", value_parser = value_parser!(u16).range(1..=Pool::MAX_WORKERS as i64))]
    pub threads: Option<u16>,
}

/// What happens to the packets that a side sends.
#[derive(Args, Clone, Copy)]
pub struct Link {
    /// The chance that a packet is lost, from 0 to 1
    #[arg(long, value_name = "P", default_value_t = 0.0, value_parser = chance)]
    pub loss: f32,
    /// Milliseconds that a packet takes, each way
    #[arg(long, value_name = "MS", default_value_t = 0)]
    #[arg(value_parser = value_parser!(u16).range(0..=1000))]
    latency: u16,
}

impl Link {
    pub fn open(self, seed: u64) -> LossyLink {
        let mut link = LossyLink::new(seed);
        (link.loss, link.latency) = (self.loss, Duration::from_millis(self.latency.into()));
        link
    }
}

fn chance(text: &str) -> Result<f32, &'static str> {
    let chance = text.parse().ok().filter(|chance| (0.0..=1.0).contains(chance));
    chance.ok_or("a chance is a number from 0 to 1, such as 0.2 for 20%")
}
