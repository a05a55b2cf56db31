//! Resources that many thinks feed at once.
//!
//! Each job merges its own parts, in the order in which they were fed, and the tick merges the jobs'
//! results in job order. Jobs are cut by the data, so floats round the same on any number of threads.

use std::borrow::Cow;

use nextthink_core::engine::TypeKey;
use nextthink_core::{Resource, StateHasher, World};

use crate::message::{Letters, Message};

/// What [`Think::feed`](crate::Think::feed) was given.
#[derive(Clone)]
pub struct Part<R>(pub R);

impl<R: Resource> Message for Part<R> {
    fn name() -> Cow<'static, str> {
        R::name()
    }

    fn hash_state(&self, hasher: &mut StateHasher) {
        self.0.hash_state(hasher);
    }
}

/// What a reduction begins each tick with.
#[derive(Clone, Copy, PartialEq)]
pub enum Basis {
    Start,
    LastTotal,
}

struct Typed<R, F> {
    start: R,
    merge: F,
    basis: Basis,
}

trait Reduction: Send + Sync {
    fn provide(&self, world: &mut World) -> bool;
    fn condense(&self, parts: &mut Letters);
    fn publish(&self, world: &mut World, jobs: &mut dyn Iterator<Item = &Letters>);
}

impl<R: Resource, F: Fn(&mut R, &R) + Send + Sync> Reduction for Typed<R, F> {
    fn provide(&self, world: &mut World) -> bool {
        let is_missing = world.resource::<R>().is_none();
        if is_missing {
            world.insert_resource(self.start.clone());
        }
        is_missing
    }

    fn condense(&self, parts: &mut Letters) {
        let (_, parts) = parts.pile::<Part<R>>();
        if let [Part(total), rest @ ..] = &mut parts[..] {
            rest.iter().for_each(|Part(part)| (self.merge)(total, part));
        }
        parts.truncate(1);
    }

    fn publish(&self, world: &mut World, jobs: &mut dyn Iterator<Item = &Letters>) {
        let mut parts = jobs.flat_map(Letters::of_type::<Part<R>>).peekable();
        if self.basis == Basis::LastTotal && parts.peek().is_none() {
            return;
        }
        self.provide(world);
        let total = world.resource_mut::<R>().expect("it has been provided");
        if self.basis == Basis::Start {
            total.clone_from(&self.start);
        }
        parts.for_each(|Part(part)| (self.merge)(total, part));
    }
}

/// By the type of their parts.
#[derive(Default)]
pub struct Reductions(Vec<(TypeKey, Box<dyn Reduction>)>);

impl Reductions {
    /// Returns false if `R` has a reduction already.
    pub fn add<R: Resource>(
        &mut self,
        start: R,
        merge: impl Fn(&mut R, &R) + Send + Sync + 'static,
        basis: Basis,
    ) -> bool {
        let is_new = self.find(TypeKey::of::<Part<R>>()).is_none();
        self.0.push((TypeKey::of::<Part<R>>(), Box::new(Typed { start, merge, basis })));
        is_new
    }

    /// Gives the world the resources that it lacks, and says whether there were any.
    pub fn provide(&self, world: &mut World) -> bool {
        self.0.iter().fold(false, |any, (_, reduction)| reduction.provide(world) | any)
    }

    /// Merges the parts of one job into one of each type.
    pub fn condense(&self, parts: &mut Letters) {
        for pile in 0..parts.types().count() {
            let reduction = parts.types().nth(pile).and_then(|it| self.find(it));
            let Some(reduction) = reduction else {
                panic!(
                    "cannot feed `{}`: register it with `Builder::reduce` or `accumulate`",
                    parts.name_of(pile)
                )
            };
            reduction.condense(parts);
        }
    }

    pub fn publish<'a>(&self, world: &mut World, jobs: impl Iterator<Item = &'a Letters> + Clone) {
        for (_, reduction) in &self.0 {
            reduction.publish(world, &mut jobs.clone().map(|parts| parts as &Letters));
        }
    }

    fn find(&self, parts: TypeKey) -> Option<&dyn Reduction> {
        self.0.iter().find(|(it, _)| *it == parts).map(|(_, reduction)| &**reduction)
    }
}
