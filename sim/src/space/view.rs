//! What searches and traces look at: a snapshot's entities as they are, or as they were.

use glam::Vec3;
use nextthink_core::{Component, Entity};

use super::bounds::{Area, Bounds, reach};
use super::components::{Layer, LayerSet, Position};
use super::index::Index;
use super::level::Level;
use super::past::{Side, Slack};
use super::points::{Point, distance_squared, is_sound};
use super::rewind::Rewound;
use super::shape::{Shape, Size};
use super::sweep::Path;
use super::tile::{Ties, Visit};
use super::tree::Tree;
use crate::snapshot::Snapshot;

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub world: &'a Snapshot,
    pub past: Option<&'a Rewound<'a>>,
}

/// A tree, and how its points relate to a moment between two ticks.
#[derive(Clone, Copy)]
struct Grove<'a> {
    tree: &'a Tree,
    slack: &'a Slack,
    side: Side,
}

impl<'a> View<'a> {
    /// The index of the view's tick, or of the tick before its moment.
    #[inline(always)]
    pub fn index(&self) -> &'a Index {
        self.past.map_or(&self.world.extra().index, |past| past.index)
    }

    /// The index, if its points are just where the entities are.
    #[inline(always)]
    pub fn exact_index(&self) -> Option<&'a Index> {
        self.past.is_none_or(|past| past.next.is_none()).then(|| self.index())
    }

    #[inline]
    pub fn level(&self) -> &'a dyn Level {
        self.world.extra().level.find(self.world)
    }

    /// A component that is not logged cannot be rewound, and counts as it is now.
    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Option<&'a T> {
        match self.past {
            Some(past) if past.log().is_logged::<T>() => past.held(entity),
            _ => self.world.get(entity),
        }
    }

    /// A box around every position on `layers`.
    pub fn bounds(&self, layers: impl LayerSet) -> Bounds {
        match self.exact_index() {
            Some(index) => {
                index.trees_on(layers).fold(Bounds::EMPTY, |all, tree| all.union(tree.bounds))
            }
            None => self
                .groves_on(layers)
                .fold(Bounds::EMPTY, |all, it| all.union(it.tree.bounds.grown(it.slack.most))),
        }
    }

    /// Calls `visit` with each entity on `layers` that is in `area` and within `limit`, a squared
    /// distance, and perhaps with some that are outside the area's box or inside its floor.
    #[inline]
    pub fn search(&self, layers: impl LayerSet, area: &Area, limit: &mut f32, visit: Visit<'_>) {
        match self.exact_index() {
            Some(index) => index.trees_on(layers).for_each(|tree| tree.search(area, limit, visit)),
            None => {
                for grove in self.groves_on(layers) {
                    self.search_between(grove, layers, area, limit, visit);
                }
            }
        }
    }

    fn search_between(
        &self,
        grove: Grove<'_>,
        layers: impl LayerSet,
        area: &Area,
        limit: &mut f32,
        visit: Visit<'_>,
    ) {
        let Grove { tree, slack, .. } = grove;
        let widened = |limit: f32, slack: f32| {
            let radius = (reach(limit) + slack) * 1.000_001;
            if limit < 0.0 { limit } else { radius * radius }
        };
        tree.leaves_within(area.center, &mut widened(*limit, slack.most), |leaf, outer| {
            let Some(own) = slack.leaves[leaf] else { return };
            let wider = Area { floor: 0.0, within: area.within.grown(own), ..*area };
            tree.search_leaf(leaf, &wider, &mut widened(*limit, own), &mut |point, _, inner| {
                let Some(position) = self.position(grove, layers, point.entity, false) else {
                    return Ties::Wanted;
                };
                let distance = distance_squared(position, area.center);
                if distance <= *limit {
                    visit(Point { position, ..point }, distance, limit);
                    *inner = widened(*limit, own);
                }
                Ties::Wanted
            });
            *outer = widened(*limit, slack.most);
        });
    }

    /// Calls `visit` with each entity on `layers` whose shape may come within `reach` of the path
    /// before the fraction `limit`, which it may lower.
    pub fn sweep(
        &self,
        layers: impl LayerSet,
        (path, reach): (&Path, f64),
        limit: &mut f64,
        visit: &mut impl FnMut(Entity, (Vec3, &Shape), &mut f64),
    ) {
        let has_shapes = |tree: &Tree| tree.group.size != Size::SHAPELESS;
        if let Some(index) = self.exact_index() {
            let shapes = self.world.lookup::<Shape>();
            for tree in index.trees_on(layers).filter(|tree| has_shapes(tree)) {
                tree.sweep(
                    path,
                    (reach, |_| Some(reach)),
                    limit,
                    &mut |Point { entity, place, position, .. }, limit| {
                        let shape =
                            self.past.map_or_else(|| shapes.at(place), |past| past.held(entity));
                        if let Some(shape) = shape.filter(|_| is_sound(position)) {
                            visit(entity, (position, shape), limit);
                        }
                    },
                );
            }
            return;
        }
        for grove @ Grove { tree, slack, .. } in
            self.groves_on(layers).filter(|it| has_shapes(it.tree))
        {
            let widened = |slack: f32| reach + f64::from(slack);
            let reaches = (widened(slack.most), |leaf: usize| slack.leaves[leaf].map(widened));
            tree.sweep(path, reaches, limit, &mut |Point { entity, .. }, limit| {
                if let Some(position) = self.position(grove, layers, entity, true)
                    && let Some(shape) = self.get::<Shape>(entity).filter(|it| it.reach().is_some())
                {
                    visit(entity, (position, shape), limit);
                }
            });
        }
    }

    /// The trees of both ticks, if the view is between two.
    fn groves_on(&self, layers: impl LayerSet) -> impl Iterator<Item = Grove<'a>> {
        let sides = self.past.and_then(|past| {
            let (later, [first, second]) = past.next?;
            Some([(past.index, first, Side::Earlier), (later, second, Side::Later)])
        });
        sides
            .into_iter()
            .flatten()
            .flat_map(|(index, slack, side)| {
                index.trees.iter().zip(slack).map(move |(tree, slack)| Grove { tree, slack, side })
            })
            .filter(move |it| layers.has(it.tree.group.layer) || it.slack.has_other_layers)
    }

    /// Where the entity is, if `grove` answers for it and it is on `layers`.
    #[inline]
    fn position(
        &self,
        grove: Grove<'_>,
        layers: impl LayerSet,
        entity: Entity,
        needs_shape: bool,
    ) -> Option<Vec3> {
        let past = self.past?;
        let is_wanted = || past.held::<Layer>(entity).is_some_and(|&layer| layers.has(layer));
        if grove.side == Side::Later
            && !(past.interval().is_newcomer(entity, needs_shape) && is_wanted())
        {
            return None;
        }
        past.get(entity).map(|Position(position)| position).filter(|&it| is_sound(it))
    }
}
