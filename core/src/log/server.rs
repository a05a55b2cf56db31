//! Reads the server's log.

use std::any::type_name;
use std::borrow::Cow;
use std::ops::RangeInclusive;

use smallvec::SmallVec;

use super::adapter::Adapter;
use super::blend::Blend;
use super::marks::Marks;
use super::read::{Between, InterpolateError, ReadLog, Series, Stores, Visit};
use super::{Log, LogTick, Page};
use crate::component::Component;
use crate::dynamic::ComponentType;
use crate::entity::Entity;
use crate::storage::row::Place;
use crate::tick::{Moment, Tick};
use crate::type_map::TypeKey;

impl Log {
    /// The oldest and newest tick held, if any is. All those between are held too.
    pub fn span(&self) -> Option<RangeInclusive<Tick>> {
        Some(self.oldest..=self.oldest + self.ticks.len().checked_sub(1)? as u64)
    }

    /// The entity's `T` at the end of `tick`, in constant time. `None` if the tick is not held,
    /// `T` is not logged, or the entity had none.
    #[inline]
    pub fn locate<T: Component>(&self, tick: Tick, entity: Entity) -> Option<&T> {
        let (page, row) = self.find(self.layout.track(TypeKey::of::<T>())?, tick, entity)?;
        page.as_slice().get(row)
    }

    /// [`Series::sample`], for a component that is named at run time.
    ///
    /// # Panics
    ///
    /// If `out` is not the size of the component.
    #[inline]
    pub fn sample_dynamic(
        &self,
        entity: Entity,
        component: &ComponentType,
        moment: Moment,
        out: &mut [u8],
    ) -> Result<(), InterpolateError> {
        let track = self.layout.track(component.key());
        let track = track.ok_or(InterpolateError::NotLogged(component.descriptor().origin()))?;
        let between @ Between { from, to, .. } = Between::around(self, moment)?;
        let [earlier, later] = [from, to].map(|tick| {
            let (page, row) = self.find(track, tick, entity)?;
            page.view_row(component, row).map(|bytes| Unblended([bytes; 2], None))
        });
        let is_cut = self.is_cut(entity, from, to);
        match between.resolve(&Later, [earlier.as_ref(), later.as_ref()], is_cut) {
            Some(Unblended(ends, Some(t))) => component.blend(ends, t, out),
            Some(Unblended([only, _], None)) => out.copy_from_slice(only),
            None => return Err(InterpolateError::NoRecord(entity, from, to)),
        }
        Ok(())
    }

    /// The page and row that an entity had in a tick.
    #[inline(always)]
    fn find(&self, track: usize, tick: Tick, entity: Entity) -> Option<(&Page, usize)> {
        let tick = self.held(tick)?;
        let place = tick.slots.read().place_or_nowhere(entity);
        Some((tick.tracks[track].get(place.chunk().index())?.as_ref()?, place.row()))
    }

    /// Whether the builder was asked to log `T`.
    #[inline]
    pub fn is_logged<T: Component>(&self) -> bool {
        self.track_of::<T>().is_ok()
    }

    /// Every entity's `T`, to interpolate or sample.
    #[inline]
    pub fn series<T: Component>(&self) -> Series<'_, Self, T> {
        Series::new(self, ())
    }

    /// Short for [`series`](Self::series) and then [`Series::interpolate`]. It takes constant time.
    #[inline]
    pub fn interpolate<T: Component + Blend>(
        &self,
        entity: Entity,
        from: Tick,
        to: Tick,
        t: f32,
    ) -> Result<T, InterpolateError> {
        self.series().interpolate(entity, from, to, t)
    }

    #[inline]
    fn held(&self, tick: Tick) -> Option<&LogTick> {
        let position: usize = tick.0.checked_sub(self.oldest.0)?.try_into().ok()?;
        self.ticks.get(position).map(|it| &**it)
    }

    #[inline]
    fn track_of<T: Component>(&self) -> Result<usize, InterpolateError> {
        self.layout.track(TypeKey::of::<T>()).ok_or(InterpolateError::NotLogged(type_name::<T>()))
    }
}

/// Two values as bytes and, if they are to be blended, the fraction.
#[derive(Clone, Copy)]
struct Unblended<'a>([&'a [u8]; 2], Option<f32>);

/// Leaves the blending to the caller, which has somewhere to put the result.
struct Later;

impl<'a> Adapter<Unblended<'a>> for Later {
    #[inline]
    fn blend(&self, from: &Unblended<'a>, to: &Unblended<'a>, t: f32) -> Unblended<'a> {
        Unblended([from.0[0], to.0[0]], Some(t))
    }
}

impl ReadLog for Log {
    type Id = Entity;
    type Component = ();

    fn tick_count(&self) -> usize {
        self.ticks.len()
    }

    fn span(&self) -> Option<RangeInclusive<Tick>> {
        self.span()
    }

    #[inline]
    fn ticks_around(&self, tick: Tick) -> (Option<Tick>, Option<Tick>) {
        let Some((oldest, newest)) = self.span().map(RangeInclusive::into_inner) else {
            return (None, None);
        };
        ((oldest <= tick).then(|| tick.min(newest)), (tick < newest).then(|| oldest.max(tick + 1)))
    }

    #[inline]
    fn is_cut(&self, entity: Entity, earlier: Tick, later: Tick) -> bool {
        self.held(later).and_then(|it| it.teleports.get(&entity)).is_some_and(|&at| at > earlier)
    }
}

impl<T: Component, A> Stores<T, A> for Log {
    #[inline]
    fn value<'a>(
        series: &Series<'a, Self, T, A>,
        tick: Tick,
        entity: Entity,
    ) -> Result<Option<Cow<'a, T>>, InterpolateError> {
        series.log.track_of::<T>()?;
        Ok(series.log.locate(tick, entity).map(Cow::Borrowed))
    }

    #[inline]
    fn visit_pairs(
        series: &Series<'_, Self, T, A>,
        ticks: [Tick; 2],
        visit: &mut impl Visit<Entity, T>,
    ) -> Result<(), InterpolateError> {
        let track = series.log.track_of::<T>()?;
        let [earlier, later] = ticks.map(|it| series.log.held(it).expect("the ticks are held"));
        let (old_pages, new_pages) = (pages::<T>(earlier, track), pages::<T>(later, track));
        let (old_pages, new_pages) = (old_pages.as_slice(), new_pages.as_slice());
        let (old_slots, new_slots) = (earlier.slots.read(), later.slots.read());
        let jumps = later.teleports.iter().filter(|&(&entity, &at)| {
            at > ticks[0] && new_slots.place_or_nowhere(entity) != Place::NOWHERE
        });
        let cut: Marks = jumps.map(|(entity, _)| entity.slot() as usize).collect();

        // Going by slot would read the values at random. So an entity that has kept its place is only
        // noted there, and those are then visited row by row.
        let (mut rows, both) = (0, old_pages.iter().zip(new_pages));
        let first_rows = both.clone().map(|(old, new)| {
            let count = old.len().min(new.len());
            rows += count;
            rows - count..rows
        });
        let rows_by_chunk: SmallVec<[_; 32]> = first_rows.collect();
        let mut settled = vec![None; rows];

        let (by_chunk, by_row) = (rows_by_chunk.as_slice(), settled.as_mut_slice());
        old_slots.pair_with(
            new_slots,
            #[inline(always)]
            |[old, new], is_same| {
                if is_same
                    && let Some((entity, place)) = new
                    && let Some(rows) = by_chunk.get(place.chunk().index())
                    && rows.start + place.row() < rows.end
                {
                    return by_row[rows.start + place.row()] = Some(entity);
                }
                match (value_of(old, old_pages), value_of(new, new_pages)) {
                    (Some((old, a)), Some((new, b))) if old == new => {
                        visit.visit(new, [Some(a), Some(b)], cut.contains(new.slot() as usize));
                    }
                    (old, new) => {
                        if let Some((entity, value)) = old {
                            visit.visit(entity, [Some(value), None], false);
                        }
                        if let Some((entity, value)) = new {
                            visit.visit(entity, [None, Some(value)], false);
                        }
                    }
                }
            },
        );
        for ((old, new), rows) in both.zip(rows_by_chunk) {
            for ((a, b), entity) in old.iter().zip(*new).zip(&settled[rows]) {
                if let Some(entity) = *entity {
                    visit.visit(entity, [Some(a), Some(b)], cut.contains(entity.slot() as usize));
                }
            }
        }
        Ok(())
    }
}

/// The values in each chunk, with the type checked once.
fn pages<T: Component>(tick: &LogTick, track: usize) -> SmallVec<[&[T]; 32]> {
    tick.tracks[track]
        .iter()
        .map(|page| page.as_ref().map_or(&[][..], |it| it.as_slice()))
        .collect()
}

#[inline(always)]
fn value_of<'a, T>(owner: Option<(Entity, Place)>, pages: &[&'a [T]]) -> Option<(Entity, &'a T)> {
    let (entity, place) = owner?;
    Some((entity, pages.get(place.chunk().index())?.get(place.row())?))
}
