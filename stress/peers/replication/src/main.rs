//! Times and weighs the replication of one battle, by nextthink and by bevy_replicon.

mod audit;
mod battle;
mod contender;
mod lane;
mod ours;
mod replicon;

use std::process::ExitCode;

use battle::Battle;
use clap::{Parser, value_parser};
use contender::SEND_EVERY;
use lane::{Figures, Lane};
use nextthink::jobs::Pool;
use nextthink::prelude::*;
use ours::Ours;
use replicon::Replicon;

#[derive(Parser)]
struct Args {
    /// Soldiers; their rockets come on top
    #[arg(long, default_value_t = 100_000, value_parser = value_parser!(u32).range(100..))]
    entities: u32,
    #[arg(long, default_value_t = 200, value_parser = value_parser!(u32).range(1..))]
    clients: u32,
    /// In each run, rounded up to whole rounds of sends
    #[arg(long, default_value_t = 12, value_parser = value_parser!(u64).range(1..))]
    ticks: u64,
    /// Alternating runs, after one in which the clients join
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u64).range(1..))]
    runs: u64,
    /// Ticks of battle before the clients join
    #[arg(long, default_value_t = 100)]
    warmup: u64,
    /// For nextthink; bevy_replicon sends from one
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u16).range(1..))]
    threads: u16,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn main() -> ExitCode {
    match race(&Args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn race(args: &Args) -> Result<(), String> {
    if args.clients > args.entities {
        return Err("each client plays a soldier: lower --clients or raise --entities".into());
    }
    let battle =
        Battle { soldiers: args.entities, players: args.clients as usize, seed: args.seed };
    let sim = under_way(battle, args);
    let ours = Ours::new(battle, &sim);
    let mut lanes = [
        Lane::new("nextthink", battle, sim, ours),
        Lane::new("bevy_replicon", battle, under_way(battle, args), Replicon::new(battle)),
    ];
    let mut runs = [Vec::new(), Vec::new()];
    for _ in 0..=args.runs {
        for (lane, runs) in lanes.iter_mut().zip(&mut runs) {
            runs.push(lane.run(args.ticks.next_multiple_of(SEND_EVERY))?);
        }
    }

    println!("| median of {} runs | {} | {} | ratio |", args.runs, lanes[0].name, lanes[1].name);
    println!("|---|--:|--:|--:|");
    let print_row = |title: &str, figure: fn(&Figures) -> f64| {
        let [ours, theirs] = runs.each_ref().map(|runs| median(runs[1..].iter().map(figure)));
        println!("| {title} | {ours:.1} | {theirs:.1} | {:.3} |", ours / theirs);
    };
    print_row("server µs a tick", |it| it.micros);
    print_row("without bevy_replicon's search for what is in view", |it| it.micros_without_search);
    print_row("with the tick of the simulation", |it| it.micros_with_simulation);
    print_row("bytes a client a tick", |it| it.bytes_per_client);
    print_row("entities that an audited client holds", |it| it.held_per_client);
    Ok(())
}

/// The simulation is deterministic, so every copy goes through the same changes.
fn under_way(battle: Battle, args: &Args) -> Simulation {
    let pool = Pool::new(args.threads.into()).expect("threads start");
    let mut sim = battle.builder().executor(pool).build().expect("the set-up is sound");
    for _ in 0..args.warmup {
        sim.tick().expect("no think panics");
    }
    sim
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
