//! The spatial index of each tick in the log, for lag compensation.
//!
//! Between two ticks, entities are looked for in the earlier index, further by how far they went.
//! Those that it lacks are looked for in the later one.

use std::sync::Arc;

use glam::Vec3;
use nextthink_core::{Disabled, Entity, Log, Tick};
use once_cell::race::OnceBox;

use super::components::{Layer, Position};
use super::index::Index;
use super::points::{Point, Points, is_sound};
use super::shape::{Reach, Shape, Size};
use super::tree::{Leaf, Tree};

/// A frame for each tick in the log, oldest first, or none without lag compensation.
#[derive(Clone, Default)]
pub struct Past(Vec<Arc<Frame>>);

/// Both parts are made when first needed. Threads that race may each do so; none waits.
#[derive(Default)]
struct Frame {
    /// Only a frame that was loaded starts without.
    index: OnceBox<Index>,
    /// For the trees of the frame before, and for its own.
    slack: OnceBox<[Vec<Slack>; 2]>,
}

/// How far the entities that a tree answers for stray from their points between two ticks.
pub struct Slack {
    pub most: f32,
    /// `None` for a leaf that answers for none.
    pub leaves: Vec<Option<f32>>,
    /// Whether any of them was on another layer in the earlier tick.
    pub has_other_layers: bool,
}

impl Past {
    /// Frames for a log that has come without them.
    pub fn of(log: &Log) -> Self {
        Self((0..frames_for(log)).map(|_| Arc::default()).collect())
    }

    /// The past once `log` has gained a tick, whose index this is.
    pub fn after(&self, log: &Log, index: &Index) -> Self {
        let Some(kept) = frames_for(log).checked_sub(1) else { return Self::default() };
        let newest =
            Frame { index: OnceBox::with_value(Box::new(index.clone())), slack: OnceBox::new() };
        Self(self.0[self.0.len() - kept..].iter().cloned().chain([Arc::new(newest)]).collect())
    }

    pub fn is_kept(&self) -> bool {
        !self.0.is_empty()
    }

    /// `tick` is in the log.
    pub fn index(&self, log: &Log, tick: Tick) -> &Index {
        self.frame(log, tick).index.get_or_init(|| Box::new(Index::from_log(log, tick)))
    }

    /// For the trees of `tick` and of the next, which are both in the log.
    pub fn slack(&self, log: &Log, tick: Tick) -> &[Vec<Slack>; 2] {
        self.frame(log, tick + 1).slack.get_or_init(|| {
            let [earlier, later] = [tick, tick + 1].map(|tick| self.index(log, tick));
            let interval = Interval { log, tick };
            Box::new([
                earlier
                    .trees
                    .iter()
                    .map(|tree| interval.slack(tree, later, Side::Earlier))
                    .collect(),
                later.trees.iter().map(|tree| interval.slack(tree, earlier, Side::Later)).collect(),
            ])
        })
    }

    fn frame(&self, log: &Log, tick: Tick) -> &Frame {
        let oldest = *log.span().expect("the tick is in the log").start();
        &self.0[(tick.0 - oldest.0) as usize]
    }
}

fn frames_for(log: &Log) -> usize {
    let is_wanted = log.is_logged::<Position>()
        && log.is_logged::<Layer>()
        && log.is_logged::<Shape>()
        && log.is_logged::<Disabled>();
    log.span().filter(|_| is_wanted).map_or(0, |span| (span.end().0 - span.start().0) as usize + 1)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Earlier,
    Later,
}

/// The time from `tick` to the next.
#[derive(Clone, Copy)]
pub struct Interval<'a> {
    pub log: &'a Log,
    pub tick: Tick,
}

impl Interval<'_> {
    /// Whether a search should take `entity` from the later tick's index.
    #[inline]
    pub fn is_newcomer(&self, entity: Entity, needs_shape: bool) -> bool {
        let Self { log, tick } = *self;
        log.locate::<Layer>(tick, entity).is_none()
            || log.locate::<Position>(tick, entity).is_none()
            || log.locate::<Disabled>(tick, entity).is_some()
            || needs_shape && log.locate::<Shape>(tick, entity).is_none()
    }

    fn slack(&self, tree: &Tree, other: &Index, side: Side) -> Slack {
        let (other, nothing) = (other.tree(tree.group), Points::default());
        let (needs_shape, mut has_other_layers) = (tree.group.size != Size::SHAPELESS, false);
        let mut unmatched = Vec::new();
        let mut slack_of = |leaf: &Leaf| {
            let middle = leaf.bounds.min * 0.5 + leaf.bounds.max * 0.5;
            let twin = other.map_or(&nothing, |it| it.leaves[it.leaf_for(middle)].tile.points());
            let points = leaf.tile.points();
            unmatched.clear();
            let moved = match_up(points, twin, &mut unmatched);
            let unmatched = unmatched.iter().map(|&index| points.get(index));
            match side {
                Side::Earlier => {
                    let strays = unmatched.map(|point| self.stray(point, 1.0f32.next_down()));
                    Some(strays.fold(moved, f32::max))
                }
                Side::Later => {
                    let newcomers =
                        unmatched.filter(|point| self.is_newcomer(point.entity, needs_shape));
                    let strays = newcomers.map(|point| {
                        let before = self.log.locate::<Layer>(self.tick, point.entity);
                        has_other_layers |= before.is_some_and(|&layer| layer != tree.group.layer);
                        let held = Reach::of(self.log.locate(self.tick, point.entity));
                        self.stray(point, 0.0) + held.0.max(0.0)
                    });
                    strays.reduce(f32::max)
                }
            }
        };
        let leaves: Vec<_> = tree.leaves.iter().map(&mut slack_of).collect();
        let most = leaves.iter().flatten().copied().fold(0.0, f32::max);
        Slack { most, leaves, has_other_layers }
    }

    /// At least the distance from a point to where its entity is at `fraction`.
    #[inline]
    fn stray(&self, point: Point, fraction: f32) -> f32 {
        let there = self.log.interpolate(point.entity, self.tick, self.tick + 1, fraction);
        let there = there.map_or(Vec3::NAN, |Position(there)| there);
        match (is_sound(there), is_sound(point.position)) {
            (true, true) => (there - point.position).abs().element_sum() * 1.001,
            (false, false) => 0.0,
            // It is somewhere for half the time, and the point does not say where.
            _ => f32::INFINITY,
        }
    }
}

/// Pairs off the entities of two versions of a tile, which keep most of their order, to spare
/// looking each up in the log. Lists the rest of `own`, and returns at least the furthest that a
/// paired one has moved.
fn match_up(own: &Points, twin: &Points, unmatched: &mut Vec<usize>) -> f32 {
    const LOOKAHEAD: usize = 32;
    let (mut index, mut other, mut moved) = (0, 0, [0.0f32; 3]);
    while index < own.len() && !std::ptr::eq(own, twin) {
        let (rest, theirs) = (&own.entities[index..], &twin.entities[other..]);
        let Some(skipped) = theirs.iter().take(LOOKAHEAD).position(|&it| it == rest[0]) else {
            unmatched.push(index);
            index += 1;
            continue;
        };
        other += skipped;
        let run = rest.iter().zip(&theirs[skipped..]).take_while(|(a, b)| a == b).count();
        for ((moved, own), twin) in moved.iter_mut().zip(&own.axes).zip(&twin.axes) {
            // As bits, for which the compiler will vectorise a maximum.
            let steps = own[index..][..run]
                .iter()
                .zip(&twin[other..])
                .map(|(a, b)| (a - b).abs().to_bits());
            *moved = f32::from_bits(steps.fold(moved.to_bits(), u32::max));
        }
        (index, other) = (index + run, other + run);
    }
    moved.iter().sum::<f32>() * 1.001
}
