//! What a server and its clients agree on.

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::sync::Arc;

use glam::Vec3;
use nextthink_core::engine::{Chunk, TypeMap};
use nextthink_core::{Component, Entity, Moment};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::bits::Parsed;
use super::column::{Column, Derived, Format, PositionBy, Typed, Whole, read};
use super::control::decode;
use super::field::{Codec, Layout, Quantised, Replicate};
use super::schema::Schema;
use super::terms::{Announcement, Audience, Effect, Recipients};
use crate::classes::{Class, Member};
use crate::input::Input;
use crate::log::{ComponentTypeId, FillError, NetworkId, Pack, TickShard};
use crate::manifest::{EnumTable, Manifest};
use crate::message::Message;
use crate::simulation::Simulation;
use crate::snapshot::Snapshot;
use crate::space::Position;

/// Raised when the wire format changes.
const VERSION: u32 = 1;

/// What is sent, and how. Build the same one on both sides, in the same order; the handshake names
/// any difference. Clones are cheap.
///
/// # Panics
///
/// Adding a type twice panics, as does a codec with an impossible range.
#[derive(Clone)]
#[must_use]
pub struct Protocol {
    pub(super) manifest: Arc<Manifest>,
    pub(super) tick_rate: f64,
    pub(super) components: Numbered<Arc<dyn Column>>,
    pub(super) interpolated: Vec<(u16, Logger)>,
    pub(super) classes: Numbered<ClassEntry>,
    pub(super) inputs: Numbered<Arc<InputDecoder>>,
    /// Effects and announcements.
    pub(super) messages: Numbered<MessageEntry>,
    signature: Arc<Vec<String>>,
}

pub type Logger = fn(
    &dyn Column,
    super::Reader<'_>,
    NetworkId,
    ComponentTypeId,
    &mut TickShard,
) -> Result<(), FillError>;
type InputDecoder = dyn Fn(Entity, &[u8], Moment) -> Parsed<Input> + Send + Sync;

#[derive(Clone)]
pub struct ClassEntry {
    pub name: &'static str,
    /// Its own name, and those of its ancestors.
    pub lineage: Vec<&'static str>,
    pub has: fn(&Chunk) -> bool,
}

#[derive(Clone, Copy)]
pub struct MessageEntry {
    pub decode: fn(&[u8]) -> Parsed<Box<dyn Any + Send + Sync>>,
    collect: fn(&Simulation, u16, &mut Capture),
}

/// Types, numbered in the order in which they were added.
#[derive(Clone)]
pub struct Numbered<T>(Arc<(Vec<T>, TypeMap<u16>)>);

impl<T: Clone> Numbered<T> {
    fn add<Key: 'static>(&mut self, entry: T) {
        let (entries, numbers) = Arc::make_mut(&mut self.0);
        let number = u16::try_from(entries.len() + 1).expect("a protocol has too many types") - 1;
        let is_new = numbers.insert(TypeId::of::<Key>(), number).is_none();
        assert!(is_new, "`{}` is in the protocol twice", std::any::type_name::<Key>());
        entries.push(entry);
    }

    #[inline]
    pub fn number<Key: 'static>(&self) -> Option<u16> {
        self.0.1.get(&TypeId::of::<Key>()).copied()
    }

    #[inline]
    pub fn all(&self) -> &[T] {
        &self.0.0
    }
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl Protocol {
    /// A protocol that sends nothing yet, for a game with these modules and ticks per second.
    ///
    /// # Panics
    ///
    /// Unless `tick_rate` is positive and finite.
    pub fn new(manifest: &Manifest, tick_rate: f64) -> Self {
        assert!(tick_rate > 0.0 && tick_rate.is_finite(), "{tick_rate} is not a tick rate");
        let (components, interpolated, classes, inputs, messages) = Default::default();
        let signature = vec![format!("version {VERSION}"), format!("{tick_rate} ticks a second")];
        let (manifest, signature) = (Arc::new(manifest.clone()), Arc::new(signature));
        Self { manifest, tick_rate, components, interpolated, classes, inputs, messages, signature }
    }

    /// Sends the marked fields of `T`.
    pub fn component<T: Replicate>(self) -> Self {
        self.add_component::<T>(Derived)
    }

    /// Sends the whole of a component that cannot be marked, such as another crate's.
    pub fn component_with<T>(self, codec: impl Codec<T> + Send + Sync + 'static) -> Self
    where
        T: Component + PartialEq,
    {
        self.add_component::<T>(Whole(codec))
    }

    /// Sends [`Position`], and has clients [interpolate](Self::interpolate) it.
    pub fn position(self, codec: Quantised) -> Self {
        self.component_with::<Position>(PositionBy(codec)).interpolate::<Position>()
    }

    /// Has clients keep `T` in their log, for [`View::sample`](super::View::sample).
    ///
    /// # Panics
    ///
    /// If `T` has not been added.
    pub fn interpolate<T: Component + Pack>(mut self) -> Self {
        let number = self.number_of::<T>();
        let log: Logger = |column, mut input, id, component, tick| {
            read::<T>(column, &mut input).map_or(Ok(()), |value| tick.write(id, component, &value))
        };
        self.interpolated.retain(|it| it.0 != number);
        self.interpolated.push((number, log));
        self
    }

    /// Tells clients which entities are of the class `C`, and numbers those apart from others.
    pub fn class<C: Class>(mut self) -> Self {
        self.classes.add::<C>(ClassEntry {
            name: C::NAME,
            lineage: lineage::<C>(),
            has: Chunk::has::<Member<C>>,
        });
        self.sign(format!("the class `{}`", C::NAME))
    }

    /// Lets clients send an `M` to the entities that they own.
    pub fn input<M: Message + Serialize + DeserializeOwned>(self) -> Self {
        self.aimed_input(|input: M, _| input)
    }

    /// Like [`input`](Self::input), but the entity gets what `aim` makes of the input and of the moment
    /// that the client was looking at, for [lag compensation](crate::space::Space::rewind). The server
    /// has clamped that.
    pub fn aimed_input<M, Aimed: Message>(mut self, aim: fn(M, Moment) -> Aimed) -> Self
    where
        M: Message + Serialize + DeserializeOwned,
    {
        self.inputs.add::<M>(Arc::new(move |entity, bytes, view| {
            Ok(Input::new(entity, aim(decode(bytes)?, view)))
        }));
        self.sign(format!("the input `{}`{}", M::name(), fields_of::<M>()))
    }

    /// Sends each [`Effect`] and [`Announcement`] of an `M` that a tick emits.
    pub fn message<M: Message + Serialize + DeserializeOwned>(mut self) -> Self {
        let decode = |bytes: &[u8]| Ok(Box::new(decode::<M>(bytes)?) as Box<_>);
        self.messages.add::<M>(MessageEntry { decode, collect: collect::<M> });
        self.sign(format!("the message `{}`{}", M::name(), fields_of::<M>()))
    }

    /// What a [`Server`](super::Server) needs of the tick that `sim` has just run. It copies no
    /// component, and can go to another thread.
    pub fn capture(&self, sim: &Simulation) -> Capture {
        let (effects, announcements, faults) = Default::default();
        let mut capture = Capture {
            snapshot: sim.snapshot().clone(),
            is_resimulated: sim.has_resimulated(),
            effects,
            announcements,
            faults,
        };
        for (kind, entry) in (0..).zip(self.messages.all()).filter(|_| !sim.has_resimulated()) {
            (entry.collect)(sim, kind, &mut capture);
        }
        capture
    }

    fn add_component<T: Component>(mut self, format: impl Format<T>) -> Self {
        let enums = EnumTable::default();
        let mut layout = Layout::new(&enums);
        format.describe(&mut layout);
        self.components.add::<T>(Arc::new(Typed::new(format)));
        let name = T::name();
        layout.fields.iter().fold(self.sign(format!("the component `{name}`")), |protocol, it| {
            let (slots, how) = (&layout.slots[it.slots.clone()], (it.mode, it.scope));
            protocol.sign(format!(
                "the field `{name}.{}` as {} in {slots:?}, {how:?}",
                it.name, it.codec
            ))
        })
    }

    fn sign(mut self, line: String) -> Self {
        Arc::make_mut(&mut self.signature).push(line);
        self
    }

    pub(super) fn number_of<T: Component>(&self) -> u16 {
        self.components.number::<T>().unwrap_or_else(|| {
            panic!("`{}` is not in the protocol; add it with `Protocol::component`", T::name())
        })
    }

    pub(super) fn message_number<M: Message>(&self) -> u16 {
        self.messages.number::<M>().unwrap_or_else(|| {
            panic!("`{}` is not in the protocol; add it with `Protocol::message`", M::name())
        })
    }

    pub(super) fn schema(&self, enums: EnumTable) -> Arc<Schema> {
        let components = self.components.all().iter();
        Schema::new(enums, components.map(|it| |layout: &mut Layout<'_>| it.describe(layout)))
    }

    pub(super) fn signature(&self) -> &[String] {
        &self.signature
    }

    /// The first difference from a client's. Open enums may differ, since it gets the server's table.
    pub(super) fn compare(&self, manifest: &[u8], signature: &[String]) -> Result<(), String> {
        let mut theirs = Manifest::from_bytes(manifest).map_err(|error| error.to_string())?;
        theirs.enums.clone_from(&self.manifest.enums);
        self.manifest.compare(&theirs).map_err(|error| error.to_string())?;
        for index in 0..self.signature.len().max(signature.len()) {
            let lines = [&self.signature[..], signature].map(|it| it.get(index));
            if lines[0] != lines[1] {
                let [here, there] = lines.map(|it| it.map_or("nothing more", String::as_str));
                return Err(format!("the protocol has {here} here, and {there} there"));
            }
        }
        Ok(())
    }
}

fn lineage<C: Class>() -> Vec<&'static str> {
    let is_root = TypeId::of::<C>() == TypeId::of::<C::Parent>();
    let mut names = if is_root { Vec::new() } else { lineage::<C::Parent>() };
    names.push(C::NAME);
    names
}

fn fields_of<M: Message>() -> String {
    M::codec().map(|codec| format!(" with {:?}", codec.describe())).unwrap_or_default()
}

impl std::fmt::Debug for Protocol {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.signature.fmt(f)
    }
}

/// One tick of one world, from [`Protocol::capture`].
pub struct Capture {
    pub(super) snapshot: nextthink_core::engine::Arc<Snapshot>,
    /// What happened in a tick that has run before has been sent.
    pub(super) is_resimulated: bool,
    pub(super) effects: Vec<(Audience, Vec3, u16, Vec<u8>)>,
    pub(super) announcements: Vec<(Recipients, u16, Vec<u8>)>,
    /// Each message that could not be encoded, and why.
    pub(super) faults: Vec<(Cow<'static, str>, String)>,
}

fn collect<M: Message + Serialize>(sim: &Simulation, kind: u16, capture: &mut Capture) {
    let Capture { effects, announcements, faults, .. } = capture;
    let mut encode =
        |message| encode_message::<M>(message).map_err(|it| faults.push((M::name(), it))).ok();
    for event in sim.events::<Effect<M>>() {
        let Effect { audience, place, message } = event.message;
        effects.extend(encode(message).map(|bytes| (*audience, *place, kind, bytes)));
    }
    for event in sim.events::<Announcement<M>>() {
        let Announcement(to, message) = event.message;
        announcements.extend(encode(message).map(|bytes| (*to, kind, bytes)));
    }
}

pub fn encode_message<M: Serialize>(message: &M) -> Result<Vec<u8>, String> {
    const MOST_BYTES: usize = 1 << 20;
    match postcard::to_allocvec(message) {
        Ok(bytes) if bytes.len() <= MOST_BYTES => Ok(bytes),
        Ok(bytes) => Err(format!("{} bytes are more than {MOST_BYTES}", bytes.len())),
        Err(error) => Err(error.to_string()),
    }
}

impl std::fmt::Debug for Capture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Capture(tick {})", self.snapshot.tick())
    }
}
