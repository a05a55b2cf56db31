//! Typed messages, and the buffers that hold them with their types erased.

use std::any::{Any, TypeId};
use std::borrow::Cow;

use nextthink_core::engine::{
    Chunk, Contained, Place, Shelf, TypeKey, capacity_to_keep, clear_for_reuse, contain, short_name,
};
use nextthink_core::{Entity, Remapper, StateHash, StateHasher, WorldState};

use crate::dynamic::MessageType;
use crate::dynamic::pile::BytePile;
use crate::select::indices_where;

/// A value sent to an entity, by a think or as an input, or to the host as an event. Use
/// `#[derive(Message, Clone)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a message",
    note = "add `#[derive(Message, Clone)]` to it"
)]
pub trait Message: Clone + Send + Sync + 'static {
    /// The stable name, unique among a simulation's messages.
    fn name() -> Cow<'static, str> {
        short_name::<Self>()
    }

    /// Adds the value to a state hash. By default the hash fails, naming the type.
    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.refuse::<Self>();
    }

    /// Rewrites the value for another world. By default the move is refused, naming the type.
    fn remap(&mut self, remapper: &mut Remapper) {
        remapper.refuse::<Self>();
    }

    /// When the library itself sends this message.
    #[doc(hidden)]
    const HOOK: Option<Hook> = None;

    /// How values are saved. Without it, saving one is an error that names the type.
    #[cfg(feature = "save")]
    #[doc(hidden)]
    fn codec() -> Option<nextthink_core::codec::Codec<Self>> {
        None
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    Added,
    Removed,
    Despawned,
}

/// How the tick makes the message of a hook.
#[derive(Clone, Copy)]
pub struct Hook {
    pub(crate) occasion: Occasion,
    pub(crate) component: Option<TypeId>,
    /// False if no entity of the world has ever had the component.
    pub(crate) is_known: fn(&WorldState) -> bool,
    /// Whether the chunk has it.
    pub(crate) applies: fn(&Chunk) -> bool,
    /// Sends the message to a row of such a chunk.
    pub(crate) post: fn(&mut Post, &Chunk, usize),
}

/// One message of any type.
pub trait AnyMessage: Any + Send + Sync {
    fn name(&self) -> Cow<'static, str>;
    #[cfg(feature = "save")]
    fn key(&self) -> TypeKey;
    fn hash(&self, hasher: &mut StateHasher);
    fn post(&self, post: &mut Post, target: Entity, sender: Option<Entity>);
    #[cfg(feature = "save")]
    fn savable(&self) -> &dyn crate::save::SavableMessage;
    fn rewrite(&mut self, remapper: &mut Remapper);
    fn duplicate(&self) -> Box<dyn AnyMessage>;
}

impl<M: Message> AnyMessage for M {
    fn name(&self) -> Cow<'static, str> {
        M::name()
    }

    #[cfg(feature = "save")]
    fn key(&self) -> TypeKey {
        TypeKey::of::<M>()
    }

    fn hash(&self, hasher: &mut StateHasher) {
        self.hash_state(hasher);
    }

    fn post(&self, post: &mut Post, target: Entity, sender: Option<Entity>) {
        post.send(target, sender, self.clone());
    }

    #[cfg(feature = "save")]
    fn savable(&self) -> &dyn crate::save::SavableMessage {
        self
    }

    fn rewrite(&mut self, remapper: &mut Remapper) {
        self.remap(remapper);
    }

    fn duplicate(&self) -> Box<dyn AnyMessage> {
        Box::new(self.clone())
    }
}

/// A message that waits for a later tick.
pub struct Parcel {
    pub target: Entity,
    pub sender: Option<Entity>,
    pub message: Contained<Box<dyn AnyMessage>>,
}

impl Parcel {
    pub fn post(&self, post: &mut Post) {
        self.message.post(post, self.target, self.sender);
    }
}

impl StateHash for Parcel {
    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.add(&(self.target, self.sender, &*self.message.name()));
        self.message.hash(hasher);
    }
}

/// On a cache line of its own, since jobs on different cores push to these side by side.
#[repr(align(64))]
struct PileOf<M>(Vec<M>);

impl<M> PileOf<M> {
    fn drop_letters(&mut self) {
        if std::mem::needs_drop::<M>() {
            self.0.drain(..).for_each(|letter| contain(|| drop(letter)));
        }
    }
}

impl<M> Drop for PileOf<M> {
    fn drop(&mut self) {
        self.drop_letters();
    }
}

/// Messages of some one type.
pub trait Pile: Any + Send + Sync {
    fn clear(&mut self);
    fn move_to(&mut self, letters: &mut Letters) -> LetterId;
    fn boxed(&self, index: usize) -> Box<dyn AnyMessage>;
    fn len(&self) -> usize;
}

impl<M: Message> Pile for PileOf<M> {
    fn clear(&mut self) {
        let capacity = capacity_to_keep(self.0.len(), self.0.capacity());
        self.drop_letters();
        self.0.clear();
        self.0.shrink_to(capacity);
    }

    /// Returns where the first letter went.
    fn move_to(&mut self, letters: &mut Letters) -> LetterId {
        let (first, pile) = letters.pile();
        pile.append(&mut self.0);
        first
    }

    fn boxed(&self, index: usize) -> Box<dyn AnyMessage> {
        Box::new(self.0[index].clone())
    }

    #[inline]
    fn len(&self) -> usize {
        self.0.len()
    }
}

/// Where a message is among [`Letters`].
#[derive(Clone, Copy)]
pub struct LetterId {
    pub pile: u32,
    pub index: u32,
}

/// Messages, piled by type.
#[derive(Default)]
pub struct Letters(Shelf<TypeKey, Box<dyn Pile>>);

impl Letters {
    #[inline(always)]
    pub fn push<M: Message>(&mut self, message: M) -> LetterId {
        let (id, pile) = self.pile();
        pile.push(message);
        id
    }

    /// Moves in the letters of `other`, and returns where the first of each pile went.
    pub fn absorb(&mut self, other: &mut Self) -> Vec<LetterId> {
        other.0.in_use_mut().map(|(_, pile)| pile.move_to(self)).collect()
    }

    /// The pile of `M`, and the id that its next letter gets.
    #[inline(always)]
    pub fn pile<M: Message>(&mut self) -> (LetterId, &mut Vec<M>) {
        let (next, PileOf(letters)) = self.entry(TypeKey::of::<M>(), || PileOf(Vec::new()));
        (next, letters)
    }

    /// `pile`, for a message that is defined at run time.
    #[inline(always)]
    pub fn byte_pile(&mut self, kind: &MessageType) -> (LetterId, &mut BytePile) {
        self.entry(kind.key(), || BytePile::new(kind))
    }

    #[inline(always)]
    fn entry<P: Pile>(&mut self, key: TypeKey, make: impl FnOnce() -> P) -> (LetterId, &mut P) {
        let (pile, letters) = self.0.entry(&key, || Box::new(make()));
        let letters: &mut dyn Any = &mut **letters;
        let letters: &mut P = letters.downcast_mut().expect("piles are keyed by type");
        let index = u32::try_from(letters.len()).expect("a job sends fewer than 2^32 messages");
        (LetterId { pile: pile as u32, index }, letters)
    }

    /// The pile that has a letter, if that is of a message defined at run time.
    #[inline]
    pub fn byte_pile_of(&self, letter: LetterId) -> Option<&BytePile> {
        (&*self.0.in_use()[letter.pile as usize].1 as &dyn Any).downcast_ref()
    }

    pub fn of_kind(&self, kind: &MessageType) -> Option<&BytePile> {
        let pile = self.types().position(|key| key == kind.key())?;
        self.byte_pile_of(LetterId { pile: pile as u32, index: 0 })
    }

    /// The pile that has a letter.
    #[inline]
    pub fn pile_of<M: Message>(&self, letter: LetterId) -> &[M] {
        downcast(&*self.0.in_use()[letter.pile as usize].1).expect("routed by type")
    }

    pub fn of_type<M: Message>(&self) -> &[M] {
        self.0.in_use().iter().find_map(|(_, pile)| downcast(&**pile)).unwrap_or(&[])
    }

    pub fn hash_one(&self, letter: LetterId, hasher: &mut StateHasher) {
        let message = self.0.in_use()[letter.pile as usize].1.boxed(letter.index as usize);
        hasher.add(&*message.name());
        Contained::new(message).hash(hasher);
    }

    pub fn hash_all(&self, hasher: &mut StateHasher) {
        for (pile, (_, letters)) in (0..).zip(self.0.in_use()) {
            (0..letters.len() as u32)
                .for_each(|index| self.hash_one(LetterId { pile, index }, hasher));
        }
    }

    /// The name of the messages of a pile, which has some.
    pub fn name_of(&self, pile: usize) -> Cow<'static, str> {
        Contained::new(self.0.in_use()[pile].1.boxed(0)).name()
    }

    pub fn is_empty(&self) -> bool {
        self.0.in_use().is_empty()
    }

    /// The type of each pile.
    pub fn types(&self) -> impl Iterator<Item = TypeKey> {
        self.0.in_use().iter().map(|(key, _)| *key)
    }

    pub fn clear(&mut self) {
        self.0.clear(|pile| pile.clear());
    }
}

#[inline]
fn downcast<M: Message>(pile: &dyn Pile) -> Option<&[M]> {
    (pile as &dyn Any).downcast_ref().map(|PileOf(letters)| letters.as_slice())
}

#[derive(Clone, Copy)]
pub struct Envelope {
    pub target: Entity,
    pub sender: Option<Entity>,
    pub letter: LetterId,
}

/// The messages that one job sends, in order.
#[derive(Default)]
pub struct Post {
    pub envelopes: Vec<Envelope>,
    pub letters: Letters,
    /// Where each target is, or `NOWHERE`. Filled in by [`Post::address`], as is the next.
    pub places: Vec<Place>,
    /// The envelopes whose target is nowhere.
    pub astray: Vec<usize>,
}

impl Post {
    #[inline]
    pub fn send<M: Message>(&mut self, target: Entity, sender: Option<Entity>, message: M) {
        let letter = self.letters.push(message);
        self.envelopes.push(Envelope { target, sender, letter });
    }

    /// `bytes` are of the right size.
    #[inline]
    pub fn send_dynamic(
        &mut self,
        target: Entity,
        sender: Option<Entity>,
        kind: &MessageType,
        bytes: &[u8],
    ) {
        let (letter, pile) = self.letters.byte_pile(kind);
        pile.extend(1, bytes);
        self.envelopes.push(Envelope { target, sender, letter });
    }

    /// Moves in the messages of `other`, after those that are here.
    pub fn absorb(&mut self, other: &mut Self) {
        let firsts = self.letters.absorb(&mut other.letters);
        self.envelopes.extend(other.envelopes.drain(..).map(|envelope| {
            let first = firsts[envelope.letter.pile as usize];
            Envelope {
                letter: LetterId { index: first.index + envelope.letter.index, ..first },
                ..envelope
            }
        }));
    }

    /// Finds every target. Done in one go, so that the cache misses overlap.
    pub fn address(&mut self, world: &WorldState) {
        self.places.extend(
            self.envelopes.iter().map(|it| world.place(it.target).unwrap_or(Place::NOWHERE)),
        );
        self.astray.extend(indices_where(&self.places, |&place| place == Place::NOWHERE));
    }

    pub fn parcel(&self, &Envelope { target, sender, letter }: &Envelope) -> Parcel {
        let message = self.letters.0.in_use()[letter.pile as usize].1.boxed(letter.index as usize);
        Parcel { target, sender, message: Contained::new(message) }
    }

    pub fn clear(&mut self) {
        clear_for_reuse(&mut self.envelopes);
        clear_for_reuse(&mut self.places);
        clear_for_reuse(&mut self.astray);
        self.letters.clear();
    }
}
