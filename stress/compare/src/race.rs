//! All the runs of one case, and the figures drawn from them.

use std::fmt;

use indicatif::HumanCount;

use crate::contender::{Contender, Peer};
use crate::error::Error;
use crate::process::Report;

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub workload: &'static str,
    pub entities: u32,
    pub threads: u16,
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { workload, entities, threads } = *self;
        let plural = if threads == 1 { "" } else { "s" };
        write!(f, "{workload}, {} entities, {threads} thread{plural}", HumanCount(entities.into()))
    }
}

pub struct Race {
    pub case: Case,
    pub contenders: Vec<Contender>,
    reports: Vec<(Contender, Report)>,
}

impl Race {
    /// Contenders take turns, so that a drift in the machine's speed reaches all alike. Each round
    /// starts with the next one, so that none is always first.
    pub fn run(
        case: Case,
        contenders: &[Contender],
        rounds: u16,
        mut run: impl FnMut(Contender) -> Result<Report, Error>,
    ) -> Result<Self, Error> {
        let mut reports: Vec<(Contender, Report)> = Vec::new();
        for round in 0..rounds.into() {
            for &contender in contenders.iter().cycle().skip(round).take(contenders.len()) {
                let report = run(contender)?;
                if let Some((first, expected)) = reports.first()
                    && expected.checksum != report.checksum
                {
                    let first = (*first, expected.checksum.clone());
                    return Err(Error::Checksum {
                        case,
                        first,
                        other: (contender, report.checksum),
                    });
                }
                reports.push((contender, report));
            }
        }
        Ok(Self { case, contenders: contenders.to_vec(), reports })
    }

    /// The median over the contender's runs; `None` if it did not run or does not report that.
    pub fn median(&self, of: Contender, figure: fn(&Report) -> Option<f64>) -> Option<f64> {
        let own = self.reports.iter().filter(|(contender, _)| *contender == of);
        let mut values: Vec<f64> = own.filter_map(|(_, report)| figure(report)).collect();
        values.sort_by(f64::total_cmp);
        let upper = values.get(values.len() / 2)?;
        Some(values[(values.len() - 1) / 2].midpoint(*upper))
    }

    /// In microseconds.
    pub fn mean_tick(&self, of: Contender) -> Option<f64> {
        self.median(of, |report| Some(report.tick_us.mean))
    }

    pub fn plain_over(&self, peer: Peer) -> Option<f64> {
        Some(self.mean_tick(Contender::Peer(peer))? / self.mean_tick(Contender::Plain)?)
    }

    /// The speed-up over the quickest hand-tuned peer, and which that is.
    pub fn tuned_over_best(&self) -> Option<(f64, Contender)> {
        let peers = self.contenders.iter().filter(|it| it.is_hand_tuned_peer());
        let times = peers.filter_map(|&peer| Some((self.mean_tick(peer)?, peer)));
        let (best, peer) = times.min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some((best / self.mean_tick(Contender::Tuned)?, peer))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::TickTimes;
    use Contender::{Plain, Tuned};

    const CASE: Case = Case { workload: "swarm", entities: 1000, threads: 2 };
    const USUAL: Contender = Contender::Peer(Peer::BevyUsual);
    const BEVY: Contender = Contender::Peer(Peer::Bevy);
    const FLECS: Contender = Contender::Peer(Peer::Flecs);

    fn report(checksum: &str, mean: f64) -> Report {
        let tick_us = TickTimes { mean, p50: mean, p99: mean };
        Report { checksum: checksum.into(), tick_us, peak_rss_mb: None, parallelism: None }
    }

    #[test]
    fn contenders_take_turns_and_an_outlier_is_ignored() {
        let (mut order, mut means) = (Vec::new(), [900.0, 5.0, 5.0, 1.0, 2.0, 5.0].into_iter());
        let race = Race::run(CASE, &[Plain, Tuned], 3, |contender| {
            order.push(contender);
            Ok(report("a", means.next().unwrap()))
        });
        assert_eq!(race.unwrap().mean_tick(Plain), Some(2.0));
        assert_eq!(order, [Plain, Tuned, Tuned, Plain, Plain, Tuned]);
    }

    #[test]
    fn one_wrong_checksum_in_a_late_run_is_an_error() {
        let mut checksums = ["a", "a", "b", "a"].into_iter();
        let race =
            Race::run(CASE, &[Plain, BEVY], 2, |_| Ok(report(checksums.next().unwrap(), 1.0)));
        let expected = "checksums differ on swarm, 1,000 entities, 2 threads: \
                        plain reached a, but bevy reached b";
        assert_eq!(race.err().unwrap().to_string(), expected);
    }

    #[test]
    fn each_form_is_compared_with_its_own_tier() {
        let mut means = [4.0, 2.0, 1.0, 8.0, 6.0].into_iter();
        let contenders = [Plain, Tuned, USUAL, BEVY, FLECS];
        let race = Race::run(CASE, &contenders, 1, |_| Ok(report("a", means.next().unwrap())));
        let race = race.unwrap();
        assert_eq!(race.plain_over(Peer::BevyUsual), Some(0.25));
        assert_eq!(race.plain_over(Peer::Hecs), None);
        assert_eq!(race.tuned_over_best(), Some((3.0, FLECS)));
    }
}
