//! Writes a view's rounds into an interpolation log.

use nextthink_core::{Entity, Tick};

use super::replicas::{Replicas, Upshot};
use crate::log::{Capacity, ClientLog, ComponentTypeId, FillError, NetworkId, OpenTick, ReadLog};
use crate::net::protocol::Protocol;
use crate::net::schema::Schema;

/// The log is given room for at least this many rounds.
const LOGGED_ROUNDS: usize = 32;
const MOST: Capacity = Capacity { bytes: 1 << 30, records: 1 << 26 };

pub struct History {
    pub log: ClientLog,
    capacity: Capacity,
    /// What has happened since the last tick was logged.
    pub upshots: Vec<(Entity, Upshot)>,
}

impl History {
    pub fn new() -> Self {
        let capacity = Capacity { bytes: 1 << 18, records: 1 << 13 };
        Self { log: ClientLog::new(capacity), capacity, upshots: Vec::new() }
    }

    /// Logs the replicas as they are, for `tick`.
    pub fn add(&mut self, tick: Tick, replicas: &mut Replicas, terms: (&Protocol, &Schema)) {
        let last = self.log.span().map(|span| *span.end());
        // The server is paused, or has gone back.
        if last == Some(tick)
            && self.upshots.len() + replicas.changed.len() <= 4 * replicas.all.len() + 1024
        {
            return;
        }
        let records = LOGGED_ROUNDS * replicas.all.len() * terms.0.interpolated.len();
        let bytes = LOGGED_ROUNDS * (self.log.used().bytes / self.log.tick_count().max(1));
        let is_cramped = records > self.capacity.records || bytes > self.capacity.bytes;
        if is_cramped && self.grow(Capacity { bytes: bytes.max(16 * records), records })
            || last >= Some(tick)
        {
            self.start_afresh(replicas);
        }

        let open = match self.log.span() {
            Some(span) => self.log.begin_delta(tick, *span.end()),
            None => self.log.begin_tick(tick),
        };
        let logged = open.and_then(|mut open| {
            self.fill(&mut open, replicas, terms)?;
            self.log.end_tick(open).map_err(|refused| refused.reason)
        });
        if logged.is_err() {
            self.grow(self.capacity);
            self.start_afresh(replicas);
        }
    }

    /// To twice `needed`. Returns whether it could.
    fn grow(&mut self, needed: Capacity) -> bool {
        let (old, wanted) = (self.capacity, needed + needed);
        let bytes = wanted.bytes.clamp(old.bytes, MOST.bytes);
        self.capacity =
            Capacity { bytes, records: wanted.records.clamp(old.records, MOST.records) };
        self.capacity != old
    }

    /// The next tick that is logged has everything.
    fn start_afresh(&mut self, Replicas { all, changed, .. }: &mut Replicas) {
        self.log = ClientLog::new(self.capacity);
        self.upshots.clear();
        *changed = all.keys().copied().collect();
        all.values_mut().for_each(|replica| replica.is_listed = true);
    }

    fn fill(
        &mut self,
        open: &mut OpenTick,
        replicas: &mut Replicas,
        (protocol, schema): (&Protocol, &Schema),
    ) -> Result<(), FillError> {
        let id = |entity: Entity| NetworkId(entity.to_bits());
        for entity in replicas.changed.drain(..) {
            let Some(replica) = replicas.all.get_mut(&entity).filter(|it| it.is_listed) else {
                continue;
            };
            replica.is_listed = false;
            for &(component, log) in &protocol.interpolated {
                if let Some(input) = replica.reader(schema, component) {
                    let column = &*protocol.components.all()[usize::from(component)];
                    log(column, input, id(entity), ComponentTypeId(component), open)?;
                }
            }
        }
        for (entity, upshot) in self.upshots.drain(..) {
            match (upshot, replicas.all.get(&entity)) {
                (Upshot::Left | Upshot::Destroyed, _) => open.despawn(id(entity))?,
                (Upshot::Teleported, _) => open.mark_teleported(id(entity))?,
                (Upshot::Reshaped, Some(replica)) => {
                    let components = protocol.interpolated.iter().map(|it| it.0);
                    let mut lost = components.filter(|&it| replica.class.part(it).is_none());
                    lost.try_for_each(|it| open.remove(id(entity), ComponentTypeId(it)))?;
                }
                (Upshot::Entered | Upshot::Reshaped, _) => {}
            }
        }
        Ok(())
    }
}
