//! Measures nextthink.

mod workloads;

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let (entities, threads) = (args[2].parse().unwrap(), args[3].parse().unwrap());
    let workload = match args[1].as_str() {
        "swarm" => workloads::swarm::set_up(entities, 1),
        "sleepers" => workloads::sleepers::set_up(entities, 1),
        "churn" => workloads::churn::set_up(entities, 1),
        _ => workloads::battle::set_up(entities, 1),
    };
    let pool = nextthink::jobs::Pool::new(threads).unwrap();
    let mut sim = workload.builder.executor(pool).build().unwrap();
    let mut total = 0.0;
    for tick in 0..300 {
        let start = std::time::Instant::now();
        sim.tick().unwrap();
        total += if tick >= 100 { start.elapsed().as_secs_f64() } else { 0.0 };
    }
    let (snapshot, mut stats) = (sim.snapshot(), sim.stats());
    stats.batches.clear();
    let checksum = (workload.checksum)(snapshot);
    println!("{checksum:016x} {:x?} {:.1} us\n{stats:?}", snapshot.state_hash(), total * 5e3);
}
