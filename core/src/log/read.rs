//! What both kinds of log answer, and the rules of interpolation.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeInclusive;

use super::adapter::{Adapter, Natural};
use crate::entity::Entity;
use crate::tick::{Moment, Tick};

/// The ticks that a [`Log`](crate::Log) or a [`ClientLog`](crate::ClientLog) holds.
///
/// The values of either are read through a [`Series`].
pub trait ReadLog {
    /// What names an entity.
    type Id: Copy + fmt::Debug + fmt::Display;

    /// What names a component, beside its Rust type.
    #[doc(hidden)]
    type Component: Copy;

    /// How many ticks are held.
    fn tick_count(&self) -> usize;

    /// The oldest and newest tick held, if any is.
    fn span(&self) -> Option<RangeInclusive<Tick>>;

    /// The newest tick held that is not after `tick`, and the oldest that is.
    fn ticks_around(&self, tick: Tick) -> (Option<Tick>, Option<Tick>);

    /// Whether `tick` is held. A tick is held whole or not at all.
    fn has_tick(&self, tick: Tick) -> bool {
        self.ticks_around(tick).0 == Some(tick)
    }

    /// Whether the entity jumped or was replaced after `earlier`, up to `later`. Both are held.
    #[doc(hidden)]
    fn is_cut(&self, id: Self::Id, earlier: Tick, later: Tick) -> bool;
}

/// A log from which `A` can read values of `T`. It is the bound of code that takes any [`Series`].
pub trait Stores<T: Clone, A = Natural>: ReadLog + Sized {
    #[doc(hidden)]
    fn value<'a>(
        series: &Series<'a, Self, T, A>,
        tick: Tick,
        id: Self::Id,
    ) -> Result<Option<Cow<'a, T>>, InterpolateError<Self::Id>>;

    /// Visits each entity that has a value in either of two held ticks with none between them.
    #[doc(hidden)]
    fn visit_pairs(
        series: &Series<'_, Self, T, A>,
        ticks: [Tick; 2],
        visit: &mut impl Visit<Self::Id, T>,
    ) -> Result<(), InterpolateError<Self::Id>>;
}

/// Takes an entity's values in two ticks, and whether it was cut between them. Not a closure, so
/// that it can be inlined into each of a log's loops.
pub trait Visit<Id, T> {
    fn visit(&mut self, id: Id, values: [Option<&T>; 2], is_cut: bool);
}

/// Why a [`Series`] has no value.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum InterpolateError<Id = Entity> {
    /// The builder was not asked to log the component.
    #[error("`{0}` is not logged; add it with `Builder::log`")]
    NotLogged(&'static str),
    /// Neither tick is held, or the entity had no such component in either.
    #[error("the log has no such value for entity {0} at tick {1} or {2}")]
    NoRecord(Id, Tick, Tick),
    /// The adapter could not decode the record.
    #[error("the record of entity {0} at tick {1} is not a value of the type asked for")]
    Malformed(Id, Tick),
    /// The fraction is NaN or infinite.
    #[error("cannot interpolate by the fraction {0}")]
    NonFiniteFraction(f32),
    /// The fraction of a [`Moment`] is below 0 or above 1.
    #[error("the fraction of a moment is from 0 to 1, not {0}")]
    FractionOutOfRange(f32),
    /// The moment is before every tick held.
    #[error(
        "cannot sample tick {wanted}: the log starts at tick {oldest}; \
         clamp the moment or keep a longer log"
    )]
    TooOld {
        /// The tick of the moment.
        wanted: Tick,
        /// The oldest tick held.
        oldest: Tick,
    },
    /// The log holds no tick.
    #[error("the log holds no tick")]
    Empty,
}

/// One component of a log, as values of `T` that the adapter `A` blends.
///
/// [`Log::series`](crate::Log::series) and [`ClientLog::series`](crate::ClientLog::series) make
/// one, at no cost.
pub struct Series<'a, L: ReadLog, T, A = Natural> {
    pub(super) log: &'a L,
    pub(super) component: L::Component,
    pub(super) adapter: A,
    value: PhantomData<fn() -> T>,
}

impl<'a, L: ReadLog, T> Series<'a, L, T> {
    #[inline]
    pub(super) fn new(log: &'a L, component: L::Component) -> Self {
        Self { log, component, adapter: Natural, value: PhantomData }
    }

    /// The same component through another adapter.
    #[inline]
    pub fn with<A>(self, adapter: A) -> Series<'a, L, T, A> {
        Series { log: self.log, component: self.component, adapter, value: PhantomData }
    }
}

impl<'a, L: Stores<T, A>, T: Clone, A> Series<'a, L, T, A> {
    /// The entity's value at the end of `tick`. `None` if the tick is not held or it had none.
    #[inline]
    pub fn locate(&self, tick: Tick, id: L::Id) -> Result<Option<T>, InterpolateError<L::Id>> {
        Ok(L::value(self, tick, id)?.map(Cow::into_owned))
    }
}

impl<L: Stores<T, A>, T: Clone, A: Adapter<T>> Series<'_, L, T, A> {
    /// The entity's value a fraction `t` of the way from tick `from` to tick `to`. A `t` below 0 or
    /// above 1 extrapolates.
    ///
    /// If only one tick has a value, that is the result. Across a teleport nothing is blended: the
    /// earlier value holds until the later tick is reached.
    #[inline]
    pub fn interpolate(
        &self,
        id: L::Id,
        from: Tick,
        to: Tick,
        t: f32,
    ) -> Result<T, InterpolateError<L::Id>> {
        if !t.is_finite() {
            return Err(InterpolateError::NonFiniteFraction(t));
        }
        let (a, b) = (L::value(self, from, id)?, L::value(self, to, id)?);
        let is_cut = a.is_some() && b.is_some() && self.log.is_cut(id, from.min(to), from.max(to));
        Between { from, to, t }
            .resolve(&self.adapter, [a.as_deref(), b.as_deref()], is_cut)
            .ok_or(InterpolateError::NoRecord(id, from, to))
    }

    /// [`interpolate`](Self::interpolate) between the ticks held on either side of `moment`, however
    /// far apart they are.
    ///
    /// Exactly at a tick, only that tick counts. After the newest, values rest as they were in it.
    #[inline]
    pub fn sample(&self, id: L::Id, moment: Moment) -> Result<T, InterpolateError<L::Id>> {
        let Between { from, to, t } = Between::around(self.log, moment)?;
        self.interpolate(id, from, to, t)
    }

    /// Replaces `samples` with the [`sample`](Self::sample) of every entity that has one, in an order
    /// that depends only on what was logged. An error leaves it empty.
    pub fn sample_all(
        &self,
        moment: Moment,
        samples: &mut Vec<(L::Id, T)>,
    ) -> Result<(), InterpolateError<L::Id>> {
        samples.clear();
        let between = Between::around(self.log, moment)?;
        let mut sampler =
            Sampler { between, adapter: &self.adapter, samples: std::mem::take(samples) };
        let outcome = L::visit_pairs(self, [between.from, between.to], &mut sampler);
        *samples = sampler.samples;
        outcome.inspect_err(|_| samples.clear())
    }
}

impl<L: ReadLog, T, A> fmt::Debug for Series<'_, L, T, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Series({}, {:?})", std::any::type_name::<T>(), self.log.span())
    }
}

/// A fraction `t` of the way from one tick to another.
#[derive(Clone, Copy)]
pub(super) struct Between {
    pub from: Tick,
    pub to: Tick,
    t: f32,
}

impl Between {
    #[inline]
    pub fn around<L: ReadLog>(log: &L, moment: Moment) -> Result<Self, InterpolateError<L::Id>> {
        let (tick, fraction) = match moment.fraction {
            1.0 => (moment.tick + 1, 0.0),
            fraction @ 0.0..1.0 => (moment.tick, fraction),
            other if other.is_finite() => return Err(InterpolateError::FractionOutOfRange(other)),
            other => return Err(InterpolateError::NonFiniteFraction(other)),
        };
        match log.ticks_around(tick) {
            (None, None) => Err(InterpolateError::Empty),
            (None, Some(oldest)) => Err(InterpolateError::TooOld { wanted: tick, oldest }),
            (Some(from), Some(to)) if from < tick || fraction > 0.0 => {
                let t = ((tick.0 - from.0) as f64 + f64::from(fraction)) / (to.0 - from.0) as f64;
                // Rounding must not reach the later tick, or steps would come early.
                Ok(Self { from, to, t: (t as f32).min(1f32.next_down()) })
            }
            (Some(only), _) => Ok(Self { from: only, to: only, t: 0.0 }),
        }
    }

    /// The rules of interpolation, for every log and every way to read it.
    #[inline(always)]
    pub fn resolve<T: Clone>(
        self,
        adapter: &impl Adapter<T>,
        values: [Option<&T>; 2],
        is_cut: bool,
    ) -> Option<T> {
        match values {
            [Some(a), Some(b)] if is_cut => {
                let is_at_to = if self.from < self.to { self.t >= 1.0 } else { self.t > 0.0 };
                Some(if is_at_to { b.clone() } else { a.clone() })
            }
            [Some(a), Some(b)] => Some(adapter.blend(a, b, self.t)),
            [Some(only), None] | [None, Some(only)] => Some(only.clone()),
            [None, None] => None,
        }
    }
}

struct Sampler<'a, Id, T, A> {
    between: Between,
    adapter: &'a A,
    samples: Vec<(Id, T)>,
}

impl<Id, T: Clone, A: Adapter<T>> Visit<Id, T> for Sampler<'_, Id, T, A> {
    #[inline(always)]
    fn visit(&mut self, id: Id, values: [Option<&T>; 2], is_cut: bool) {
        if let Some(value) = self.between.resolve(self.adapter, values, is_cut) {
            self.samples.push((id, value));
        }
    }
}
