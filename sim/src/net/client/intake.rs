//! Reads what the server has sent into views and notices.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::notice::{Notice, Report};
use super::replicas::Upshot;
use super::view::View;
use crate::manifest::EnumTable;
use crate::net::bits::{BitReader, Malformed, Parsed};
use crate::net::body::{END, EXTRA, Heading, SECTION, TAG_BITS};
use crate::net::control::{ToClient, decode};
use crate::net::protocol::Protocol;
use crate::net::schema::Schema;
use crate::worlds::WorldId;

const MOST_WORLDS: usize = 1 << 12;

pub struct Intake {
    pub protocol: Protocol,
    /// From the welcome on.
    pub schema: Option<Arc<Schema>>,
    pub views: BTreeMap<WorldId, View>,
    pub notices: VecDeque<Notice>,
}

impl Intake {
    pub fn new(protocol: Protocol) -> Self {
        Self { protocol, schema: None, views: BTreeMap::new(), notices: VecDeque::new() }
    }

    /// A message of the stream.
    pub fn read_message(&mut self, bytes: &[u8]) -> Parsed<()> {
        match decode(bytes)? {
            ToClient::Large(body) => self.read_body(&mut BitReader::new(&body), None),
            message => self.handle(message),
        }
    }

    /// One that came through the stream has no time of arrival, and is no part of its round's packets.
    pub fn read_body(
        &mut self,
        input: &mut BitReader<'_>,
        arrival: Option<Duration>,
    ) -> Parsed<()> {
        let Some(heading) = Heading::read(input)? else { return input.finish() };
        let watched = self.views.iter_mut().find(|(_, view)| view.sight == heading.sight);
        // Otherwise the world is no longer watched.
        let (Some((&world, view)), Some(schema)) = (watched, &self.schema) else { return Ok(()) };
        if let Some(now) = arrival {
            view.begin(&heading, now);
        }
        let mut extras = Vec::new();
        loop {
            match input.take(TAG_BITS)? {
                SECTION => view.replicas.read_section(&heading, input, (&self.protocol, schema))?,
                EXTRA => extras.push(decode(&input.run()?)?),
                END => break,
                _ => return Err(Malformed("a packet has an unknown part")),
            }
        }
        view.take_upshots(|entity, upshot| {
            self.notices.extend(match upshot {
                Upshot::Entered => Some(Notice::Entered { world, entity }),
                Upshot::Left => Some(Notice::Left { world, entity }),
                Upshot::Destroyed => Some(Notice::Destroyed { world, entity }),
                Upshot::Teleported | Upshot::Reshaped => None,
            });
        });
        let is_last = input.flag()?;
        if arrival.is_some() {
            view.end(&heading, is_last);
        }
        input.finish()?;
        extras.into_iter().try_for_each(|message| self.handle(message))
    }

    fn handle(&mut self, message: ToClient) -> Parsed<()> {
        let (protocol, out_of_place) = (&self.protocol, Malformed("a message is out of place"));
        let Some(schema) = &self.schema else {
            let ToClient::Welcome { enums } = message else { return Err(out_of_place) };
            let enums = EnumTable::from_bytes(&enums)
                .map_err(|_| Malformed("the enums cannot be decoded"))?;
            self.schema = Some(protocol.schema(enums));
            return Ok(());
        };
        let notice = match message {
            ToClient::Watch { sight, world, origin } if self.views.len() < MOST_WORLDS => {
                let make = || View::new(sight, origin, protocol.clone(), schema.clone());
                self.views.entry(world).or_insert_with(make).origin = origin;
                return Ok(());
            }
            ToClient::Unwatch { sight } => {
                for (world, view) in self.views.extract_if(.., |_, view| view.sight == sight) {
                    self.notices
                        .extend(view.entities().map(|entity| Notice::Left { world, entity }));
                }
                return Ok(());
            }
            ToClient::Announcement { kind, bytes } => {
                Notice::Announcement(Report::of_message(protocol, kind, &bytes)?)
            }
            ToClient::Effect { world, tick, place, kind, bytes } => Notice::Effect {
                world,
                tick,
                place,
                value: Report::of_message(protocol, kind, &bytes)?,
            },
            ToClient::Note { world, tick, entity, component, queue, bytes } => {
                let value = Report::of_note((protocol, schema), (component, queue), tick, &bytes)?;
                match queue {
                    Some(_) => Notice::Queued { world, entity, tick, value },
                    None => Notice::Changed { world, entity, tick, value },
                }
            }
            ToClient::Welcome { .. } | ToClient::Watch { .. } | ToClient::Large(_) => {
                return Err(out_of_place);
            }
        };
        self.notices.push_back(notice);
        Ok(())
    }
}
