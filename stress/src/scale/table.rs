//! Prints measurements and projections, apart from each other.

use std::io::{self, Write};

use indicatif::HumanCount;

use super::{PROJECTED_CORES, ScaleArgs, Scaling};
use crate::scenario::Scenario;

const CAVEAT: &str = "\
The projection replays a sample of the ticks that ran on one thread: each job in turn goes to
the first free core, each batch ends in a barrier, and serial time stays serial. It leaves out
memory bandwidth, data moving between caches, the cost of waking workers and of barriers, and
lower clock speeds, which all slow a real machine. It also leaves out the larger total cache of
more cores, and the cutting of a slow think into pieces, which help.";

pub fn write(out: &mut impl Write, args: &ScaleArgs, scaling: &Scaling) -> io::Result<()> {
    let ScaleArgs { scenario, length, runs } = args;
    let entities = HumanCount(scenario.entities.into());
    let (first, last) = (length.warmup + 1, length.total());
    let Scenario { workload, form, seed, .. } = scenario;
    writeln!(out, "{workload}, {form:?} form: {entities} entities, seed {seed}")?;
    writeln!(out, "mean of ticks {first} to {last}, median of {runs} alternating runs")?;

    // The sampled ticks may be dearer or cheaper than the rest, so they are their own baseline.
    let projected = |cores| scaling.projected(1).div_duration_f64(scaling.projected(cores));
    writeln!(out, "\nmeasured\n  threads        tick  speed-up  (projected)")?;
    for threads in 1..=scaling.most_threads() {
        let tick = scaling.measured(threads);
        let speed_up = scaling.measured(1).div_duration_f64(tick);
        let check = format!("({:.2}x)", projected(threads));
        writeln!(out, "  {threads:>7}  {tick:>10.2?}  {speed_up:>7.2}x  {check:>11}")?;
    }

    writeln!(out, "\nprojected, not measured\n    cores        tick  speed-up")?;
    for cores in PROJECTED_CORES {
        let speed_up = projected(cores);
        let tick = scaling.measured(1).div_f64(speed_up);
        writeln!(out, "  {cores:>7}  {tick:>10.2?}  {speed_up:>7.2}x")?;
    }
    writeln!(out, "\n{CAVEAT}")
}
