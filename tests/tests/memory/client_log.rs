//! A log that is filled by hand, for long.

use nextthink::Tick;
use nextthink::log::{Capacity, ClientLog, ComponentTypeId, NetworkId};

use crate::heap::{allocations, live};

fn receive(log: &mut ClientLog, tick: u64, records: u64, component: u16) {
    let mut open = log.begin_tick(Tick(tick)).unwrap();
    for id in
        (tick..tick + records).map(|it| NetworkId(it.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 7))
    {
        open.reserve(id, ComponentTypeId(component), 12).unwrap();
    }
    log.end_tick(open).unwrap();
}

#[test]
fn a_full_log_allocates_nothing() {
    let mut log = ClientLog::new(Capacity { bytes: 96_000, records: 8000 });
    (0..50).for_each(|tick| receive(&mut log, tick, 1000, 0));
    let before = allocations();
    (50..100).for_each(|tick| receive(&mut log, tick, 1000, 0));
    assert_eq!(allocations(), before);
}

#[test]
fn memory_follows_the_capacity_whatever_is_sent() {
    const CAPACITY: Capacity = Capacity { bytes: 24_000, records: 2000 };
    let (empty, mut log) = (live(), ClientLog::new(CAPACITY));
    for tick in 0..3000 {
        // Big ticks leave big buffers, which small ticks of other components then take.
        receive(&mut log, tick, if tick % 50 == 0 { 1500 } else { 5 }, tick as u16);
        assert!(live() - empty < 1 << 20, "{} bytes at tick {tick}", live() - empty);
    }
}
