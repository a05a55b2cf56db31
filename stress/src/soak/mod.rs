//! Tortures a simulation for as long as asked, and checks the contract all along.

mod audit;
mod faults;
mod game;
mod host;
mod jitter;
mod readers;
mod round;
mod token;
mod tried;
mod violation;

use std::io::{self, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use clap::{Args, value_parser};
use indicatif::ProgressBar;
use nextthink::Random;
use nextthink::jobs::Pool;

use crate::error::Error;
use round::Round;
use tried::Tried;
use violation::Violation;

/// The steps of each round in turn. The longest outlasts the engine's slowest housekeeping.
const ROUND_STEPS: [u32; 5] = [40, 40, 100, 300, 1500];
/// One for each panic policy. These finish however short the soak.
const LEAST_ROUNDS: usize = 2;
/// A step that takes this long is taken for a deadlock.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Args, Clone, Copy)]
pub struct SoakArgs {
    /// How long to go on
    #[arg(long, value_name = "S", default_value_t = 60)]
    seconds: u32,
    /// Decides all that happens to the world, though not the timing of threads
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Workers in the pool, which may outnumber the cores
    #[arg(long, value_name = "K", default_value_t = 4, value_parser = value_parser!(u16).range(1..=Pool::MAX_WORKERS as i64))]
    threads: u16,
}

pub fn soak_and_report(args: SoakArgs) -> Result<(), Error> {
    let SoakArgs { seconds, seed, threads } = args;
    let (pool, start) = (Pool::new(threads.into())?, Instant::now());
    let (heart, beats) = mpsc::channel();
    // On a thread of its own, so that a hang or a stray panic is reported with the seed too.
    let soaker = std::thread::spawn(move || {
        let mut tried = Tried::default();
        (soak(args, &pool, &mut tried, |round, step| _ = heart.send((round, step))), tried)
    });

    let (bar, mut reached) = (ProgressBar::new(seconds.into()), (0, 0));
    let (result, tried) = loop {
        let cut_short = |what: &str| (Err(Violation::from(what)), Tried::default());
        match beats.recv_timeout(PATIENCE) {
            Ok(position) => reached = position,
            Err(RecvTimeoutError::Timeout) => break cut_short("the step hangs"),
            Err(RecvTimeoutError::Disconnected) => {
                break soaker.join().unwrap_or_else(|_| cut_short("a panic escaped"));
            }
        }
        bar.set_position(start.elapsed().as_secs());
    };
    bar.finish_and_clear();

    let verdict = if result.is_ok() { "no violations" } else { "FAILED" };
    let heading = format!("soak of seed {seed} on {threads} threads, {:.1?}", start.elapsed());
    let printed = writeln!(io::stdout(), "{heading}\n\n{tried}\n{verdict}");
    let (round, step) = reached;
    result.map_err(|what| Error::Violation { seed, threads, round, step, what: what.0 })?;
    printed.map_err(Error::Output)
}

fn soak(
    args: SoakArgs,
    pool: &Pool,
    tried: &mut Tried,
    report: impl Fn(usize, u32),
) -> Result<(), Violation> {
    let end = Instant::now() + Duration::from_secs(args.seconds.into());
    let goes_on = |number| number < LEAST_ROUNDS || Instant::now() < end;
    let mut seeds = Random::new(args.seed);
    for number in (0..).take_while(|&number| goes_on(number)) {
        report(number, 0);
        let mut round = Round::start(number, seeds.bits(), pool)?;
        for step in (1..=ROUND_STEPS[number % ROUND_STEPS.len()]).take_while(|_| goes_on(number)) {
            report(number, step);
            round.step(tried)?;
        }
        round.finish(tried)?;
    }
    Ok(())
}

fn pick<T: Copy>(random: &mut Random, items: &[T]) -> T {
    items[random.range(0..items.len() as i32) as usize]
}
