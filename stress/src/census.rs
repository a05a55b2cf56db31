//! A head count, so that people can watch a run go on.

use std::fmt;

use indicatif::HumanCount;
use nextthink::prelude::*;

use crate::scenario::Scenario;
use crate::workloads::Id;

pub struct Census {
    pub live: usize,
    armies: Option<Armies>,
}

#[derive(Default)]
struct Armies {
    soldiers: u64,
    /// By team.
    fallen: [u64; 2],
}

impl Census {
    pub fn take(scenario: &Scenario, snapshot: &Snapshot) -> Self {
        let armies = scenario.workload.has_armies().then(|| {
            let mut armies = Armies::default();
            for (id, team) in snapshot.query::<(&Id, &Layer)>() {
                armies.soldiers += 1;
                // Each replacement's id is higher by the number of soldiers.
                armies.fallen[usize::from(team.0)] += u64::from(id.0 / scenario.entities);
            }
            armies
        });
        Self { live: snapshot.len(), armies }
    }
}

impl fmt::Display for Census {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let live = self.live as u64;
        let Some(Armies { soldiers, fallen }) = self.armies else {
            return write!(f, "{} entities alive", HumanCount(live));
        };
        write!(f, "{} soldiers", HumanCount(soldiers))?;
        if live > soldiers {
            write!(f, ", {} rockets in flight", HumanCount(live - soldiers))?;
        }
        let [red, blue] = fallen.map(HumanCount);
        write!(f, "; fallen: {red} red, {blue} blue")
    }
}
