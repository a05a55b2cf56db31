//! What the server spends, in time and bytes.

use std::time::{Duration, Instant};

use serde::Serialize;

use crate::cpu_time::cpu_time;
use crate::error::Error;
use crate::measure::Measurements;
use crate::report::{TickTimes, round};

#[derive(Clone, Copy, Default)]
pub struct Spent {
    wall: Duration,
    /// Of all threads. The system may count a worker's late, so it is exact only with one.
    cpu: Duration,
}

impl Spent {
    pub fn time<T>(&mut self, work: impl FnOnce() -> T) -> Result<T, Error> {
        let (cpu, wall) = (cpu_time()?, Instant::now());
        let result = work();
        self.add(Self { wall: wall.elapsed(), cpu: cpu_time()? - cpu });
        Ok(result)
    }

    fn add(&mut self, other: Self) {
        self.wall += other.wall;
        self.cpu += other.cpu;
    }
}

/// The cost of one frame, or a sum of them.
#[derive(Default)]
pub struct Frame {
    pub receive: Spent,
    pub simulate: Spent,
    pub record: Spent,
    pub send: Spent,
    pub bytes: usize,
    pub clients: usize,
    /// How many clients were sent to.
    pub sends: usize,
    /// The entities in the views of those.
    pub visible: usize,
}

impl Frame {
    fn phases(&self) -> [Spent; 4] {
        [self.receive, self.simulate, self.record, self.send]
    }
}

pub struct Costs {
    times: Measurements,
    frames: usize,
    total: Frame,
}

#[derive(Serialize)]
pub struct Summary {
    server_tick_us: TickTimes,
    phase_us: Phases,
    bytes_per_client_tick: f64,
    visible_mean: f64,
    cpu_ns_per_visible_send: PerVisible,
}

#[derive(Serialize)]
struct Phases {
    receive: f64,
    simulate: f64,
    record: f64,
    send: f64,
}

#[derive(Serialize)]
struct PerVisible {
    send_and_receive: f64,
    with_record: f64,
}

impl Costs {
    pub fn new() -> Self {
        Self { times: Measurements::new(), frames: 0, total: Frame::default() }
    }

    pub fn add(&mut self, frame: &Frame) {
        self.times.add_time(frame.phases().iter().map(|phase| phase.wall).sum());
        self.frames += 1;
        let total = &mut self.total;
        total.receive.add(frame.receive);
        total.simulate.add(frame.simulate);
        total.record.add(frame.record);
        total.send.add(frame.send);
        total.bytes += frame.bytes;
        total.clients += frame.clients;
        total.sends += frame.sends;
        total.visible += frame.visible;
    }

    pub fn summary(&self) -> Summary {
        // With nothing to divide by, the figure is not finite, and is printed as null.
        let per = |amount: f64, count: usize| round(amount / count as f64, 2);
        let total = &self.total;
        let [receive, simulate, record, send] =
            total.phases().map(|phase| per(phase.wall.as_secs_f64() * 1e6, self.frames));
        let per_visible = |cpu: Duration| per(cpu.as_nanos() as f64, total.visible);
        let exchange = total.send.cpu + total.receive.cpu;
        Summary {
            server_tick_us: TickTimes::of(&self.times),
            phase_us: Phases { receive, simulate, record, send },
            bytes_per_client_tick: per(total.bytes as f64, total.clients),
            visible_mean: per(total.visible as f64, total.sends),
            cpu_ns_per_visible_send: PerVisible {
                send_and_receive: per_visible(exchange),
                with_record: per_visible(exchange + total.record.cpu),
            },
        }
    }
}
