//! Times a tick of movement, index upkeep and queries, on nextthink and on other libraries.

mod contender;
mod ours;
mod parry;
mod points;
mod scene;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use contender::{Contender, Peer};
use parry::Parry;
use points::{KiddoEdited, KiddoRebuilt, Rstar};
use scene::{Scene, Spread, Task};

#[derive(Parser)]
struct Args {
    #[arg(long, value_delimiter = ',', default_value = "radius,nearest,neighbour,ray")]
    task: Vec<Task>,
    #[arg(long, value_delimiter = ',', default_value = "1000,100000,1000000")]
    entities: Vec<usize>,
    #[arg(long, value_delimiter = ',', default_value = "uniform,clustered")]
    spread: Vec<Spread>,
    /// Percent of the entities
    #[arg(long, value_delimiter = ',', default_value = "10,100")]
    moving: Vec<u32>,
    #[arg(long, default_value_t = 2)]
    threads: usize,
    /// Alternating runs, after one to warm up
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..))]
    runs: u64,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Leave the other libraries out, for profiling
    #[arg(long)]
    alone: bool,
}

/// A contender that takes this many times as long as another once warm is not timed further.
const HOPELESS: u32 = 2;

fn main() -> ExitCode {
    let args = Args::parse();
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(args.threads).build().expect("threads start");
    println!(
        "| task | entities | spread | moving | nextthink, µs | best other, µs | which | speed-up |"
    );
    println!("|---|--:|---|--:|--:|--:|---|--:|");
    for (&task, &count) in pairs(&args.task, &args.entities) {
        for (&spread, &moving) in pairs(&args.spread, &args.moving) {
            let scene = Scene::new(task, count, spread, moving, args.seed);
            let case = format!("| {task:?} | {count} | {spread:?} | {moving}% |").to_lowercase();
            match pool.install(|| race(&scene, &args)) {
                Ok(figures) => println!("{case} {figures}"),
                Err(error) => {
                    eprintln!("error: {case} {error}");
                    return ExitCode::FAILURE;
                }
            }
        }
    }
    ExitCode::SUCCESS
}

fn pairs<'a, A, B>(a: &'a [A], b: &'a [B]) -> impl Iterator<Item = (&'a A, &'a B)> {
    a.iter().flat_map(move |a| b.iter().map(move |b| (a, b)))
}

fn others(scene: &Scene) -> Vec<(&'static str, Box<dyn Contender>)> {
    match scene.task {
        Task::Ray => vec![
            ("parry, optimised", Peer::<Parry<true, 2>>::boxed(scene)),
            ("parry, refitted", Peer::<Parry<false, 2>>::boxed(scene)),
            ("parry, refitted, tight", Peer::<Parry<false, 0>>::boxed(scene)),
            ("parry, optimised, tight", Peer::<Parry<true, 0>>::boxed(scene)),
        ],
        _ => vec![
            ("kiddo, rebuilt", Peer::<KiddoRebuilt>::boxed(scene)),
            ("kiddo, edited", Peer::<KiddoEdited>::boxed(scene)),
            ("rstar, rebuilt", Peer::<Rstar<false>>::boxed(scene)),
            ("rstar, edited", Peer::<Rstar<true>>::boxed(scene)),
        ],
    }
}

fn race(scene: &Scene, args: &Args) -> Result<String, String> {
    // Each entity asks at least once in a run.
    let ticks = (2_000_000 / scene.bodies.len().max(1) as u64).clamp(8, 256);
    let time = |contender: &mut dyn Contender, done: u64, count: u64| {
        let start = Instant::now();
        (done + 1..=done + count).for_each(|tick| contender.tick(tick));
        start.elapsed() / count as u32
    };
    let mut ours = ours::set_up(scene, args.threads);
    let mut others = if args.alone { Vec::new() } else { others(scene) };

    let trial_ticks = ticks / 8;
    time(&mut ours, 0, 2 * trial_ticks);
    let trial = |(_, other): &mut (_, Box<dyn Contender>)| {
        time(&mut **other, 0, trial_ticks);
        time(&mut **other, trial_ticks, trial_ticks)
    };
    let trials: Vec<Duration> = others.iter_mut().map(trial).collect();
    let (best, mut trial) = (trials.iter().min().copied().unwrap_or_default(), trials.iter());
    others.retain(|_| trial.next().is_some_and(|&it| it < best * HOPELESS));

    let mut times = vec![Vec::new(); 1 + others.len()];
    for done in (0..=args.runs).map(|run| 2 * trial_ticks + run * ticks) {
        let contenders = others.iter_mut().map(|(_, it)| &mut **it as &mut dyn Contender);
        for (contender, times) in std::iter::once(&mut ours as _).chain(contenders).zip(&mut times)
        {
            times.push(time(contender, done, ticks));
        }
    }
    if let Some((name, other)) = others.iter().find(|(_, it)| !it.tally().is_close_to(ours.tally()))
    {
        return Err(format!("{name} found {:?}, and nextthink {:?}", other.tally(), ours.tally()));
    }

    let mut medians = times.iter_mut().map(|times| {
        times[1..].sort();
        times[1 + args.runs as usize / 2].as_secs_f64() * 1e6
    });
    let own = medians.next().expect("nextthink always runs");
    Ok(match medians.zip(&others).min_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((best, (name, _))) => format!("{own:.1} | {best:.1} | {name} | {:.2}x |", best / own),
        None => format!("{own:.1} | | | |"),
    })
}
