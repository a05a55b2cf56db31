//! Prints each workload's checksum and state hash, which must be the same on every platform.

use std::error::Error;

use nextthink::space::QuakeLevel;
use nextthink_workloads::skirmish::quake::yard;
use nextthink_workloads::{Form, Workload, battle, churn, skirmish, sleepers, swarm};

const SEED: u64 = 7;
/// Enough for several chunks.
const MANY: u32 = 9000;

fn main() -> Result<(), Box<dyn Error>> {
    platform::start();
    for form in [Form::Plain, Form::Tuned] {
        print(&format!("swarm {form:?}"), 30, swarm::set_up(1000, SEED, form))?;
        print(&format!("churn {form:?}"), 8, churn::set_up(MANY, SEED, form))?;
        // Long enough for soldiers to die.
        print(&format!("battle {form:?}"), 250, battle::set_up(60, SEED, form))?;
        print(&format!("large battle {form:?}"), 4, battle::set_up(MANY, SEED, form))?;
    }
    print("sleepers", 50, sleepers::set_up(MANY, SEED))?;
    print("skirmish", 150, skirmish::set_up(60, SEED, skirmish::made_up_map(60, SEED)))?;
    let level = QuakeLevel::from_bytes(&yard::yard(yard::SPAWN))?;
    print("Quake skirmish", 150, skirmish::quake::set_up(20, SEED, level)?)
}

fn print(name: &str, ticks: u32, workload: Workload) -> Result<(), Box<dyn Error>> {
    let checksum = workload.checksum;
    let mut sim = workload.populated().executor(platform::executor()?).build()?;
    (0..ticks).try_for_each(|_| sim.tick())?;
    let world = sim.snapshot();
    let (checksum, hash, live) = (checksum(world), world.state_hash()?, world.len());
    platform::print(&format!("{name:20} checksum {checksum:016x} state {hash:016x} live {live}"));
    Ok(())
}

#[cfg(not(target_family = "wasm"))]
mod platform {
    use nextthink::jobs::{Pool, PoolError};

    pub fn start() {}

    pub fn executor() -> Result<Pool, PoolError> {
        Pool::new(3)
    }

    pub fn print(line: &str) {
        println!("{line}");
    }
}

/// There is no standard output, so `.ci/run-wasm.mjs` lends a function.
#[cfg(target_family = "wasm")]
#[allow(unsafe_code)]
mod platform {
    use nextthink::jobs::Inline;

    #[link(wasm_import_module = "host")]
    unsafe extern "C" {
        fn print_line(text: *const u8, length: usize);
    }

    pub fn start() {
        std::panic::set_hook(Box::new(|panic| print(&panic.to_string())));
    }

    pub fn executor() -> Result<Inline, std::convert::Infallible> {
        Ok(Inline)
    }

    pub fn print(line: &str) {
        // SAFETY: the host only reads these bytes, and does so before it returns.
        unsafe { print_line(line.as_ptr(), line.len()) }
    }
}
