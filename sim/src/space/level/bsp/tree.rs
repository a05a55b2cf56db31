//! Walks a tree of planes with a point, a box or a line.
//!
//! Only `f64` sums, products, quotients and roots are used, so every platform gets the same bits.

use glam::{DVec3, Vec3};
use smallvec::SmallVec;

use crate::space::Impact;

/// A walk has at most one entry waiting for each node above it, so its stack stays inline.
pub const MOST_DEPTH: usize = 1024;
pub const MARGIN: f32 = 1.0 / 32.0;

type Stack<T> = SmallVec<[T; MOST_DEPTH]>;

#[derive(Clone, Copy)]
pub struct Plane {
    pub normal: Vec3,
    pub distance: f32,
}

impl Plane {
    /// Positive in front.
    #[inline(always)]
    fn height_of(&self, point: DVec3) -> f64 {
        self.normal.as_dvec3().dot(point) - f64::from(self.distance)
    }
}

pub struct Node {
    pub plane: Plane,
    /// To the front, and to the back.
    pub links: [Link; 2],
}

/// A node's number, or the complement of an [`End`].
#[derive(Clone, Copy)]
pub struct Link(pub i32);

/// Where a walk ends. The tree's owner knows what the number means.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct End(pub u32);

impl Link {
    #[inline(always)]
    pub fn node(self) -> Option<usize> {
        self.0.try_into().ok()
    }

    #[inline(always)]
    pub fn end(self) -> Option<End> {
        (!self.0).try_into().ok().map(End)
    }
}

/// Puts a point that is exactly on a plane on one side, as if it had moved a vanishing distance
/// into one of the eight octants. Trying them all tells touching solid from being in it.
struct Nudge {
    octant: u8,
    has_mattered: bool,
}

impl Nudge {
    const FIRST: Self = Self { octant: 0, has_mattered: false };
    /// In no plane that a map is likely to have.
    const DIRECTION: DVec3 = DVec3::new(0.569_840_291, 0.754_877_666, 1.0);

    #[inline(always)]
    fn is_behind(&mut self, plane: &Plane, height: f64) -> bool {
        if height == 0.0 { self.settle(plane) } else { height < 0.0 }
    }

    #[cold]
    fn settle(&mut self, plane: &Plane) -> bool {
        self.has_mattered = true;
        let signs = [1, 2, 4].map(|bit| if self.octant & bit == 0 { 1.0 } else { -1.0 });
        plane.normal.as_dvec3().dot(Self::DIRECTION * DVec3::from_array(signs)) < 0.0
    }

    /// Moves on to the next octant, if that could give another answer.
    #[inline(always)]
    fn turn(&mut self) -> bool {
        self.octant += 1;
        self.has_mattered && self.octant < 8
    }
}

/// Where a line goes into solid.
#[derive(Clone, Copy)]
struct Entry {
    fraction: f64,
    /// Whose plane it crosses there. `None` if it starts inside.
    node: Option<u32>,
}

/// The part of a line that is beyond a node's plane, up to the fraction `until`.
struct Beyond {
    node: u32,
    link: Link,
    until: f64,
}

/// A tree that has been validated.
#[derive(Clone, Copy)]
pub struct Tree<'a> {
    pub nodes: &'a [Node],
    pub root: Link,
}

impl Tree<'_> {
    /// The end that holds `point`. Of several that meet there, it is one that is not solid.
    pub fn end_at(self, point: Vec3, is_solid: impl Fn(End) -> bool) -> End {
        let (point, mut nudge) = (point.as_dvec3(), Nudge::FIRST);
        loop {
            let end = self.descend(self.root, |_, Node { plane, links }| {
                links[usize::from(nudge.is_behind(plane, plane.height_of(point)))]
            });
            if !is_solid(end) || !nudge.turn() {
                return end;
            }
        }
    }

    /// Whether `test` passes for an end that the box touches. It is also shown some that the box
    /// only comes near, beside an edge between slanted planes.
    pub fn any_end_in(self, min: Vec3, max: Vec3, mut test: impl FnMut(End) -> bool) -> bool {
        // Zero times infinity would be NaN.
        let [min, max] = [min, max].map(|it| it.clamp(Vec3::MIN, Vec3::MAX).as_dvec3());
        let (mut waiting, mut next) = (Stack::new(), Some(self.root));
        while let Some(link) = next {
            let end = self.descend(link, |_, &Node { ref plane, links: [front, back] }| {
                let rises = plane.normal.as_dvec3().cmpge(DVec3::ZERO);
                if plane.height_of(DVec3::select(rises, max, min)) < 0.0 {
                    return back;
                }
                if plane.height_of(DVec3::select(rises, min, max)) <= 0.0 {
                    waiting.push(back);
                }
                front
            });
            if test(end) {
                return true;
            }
            next = waiting.pop();
        }
        false
    }

    pub fn trace(self, line: [DVec3; 2], is_solid: impl Fn(End) -> bool) -> Option<Impact> {
        let mut nudge = Nudge::FIRST;
        let mut furthest = self.first_entry(line, &mut nudge, &is_solid)?;
        while nudge.turn() {
            let entry = self.first_entry(line, &mut nudge, &is_solid)?;
            if furthest.node.is_none() || entry.fraction > furthest.fraction {
                furthest = entry;
            }
        }
        let Some(node) = furthest.node else { return Some(Impact::Inside) };
        let plane = &self.nodes[node as usize].plane;
        let [from, to] = line.map(|point| plane.height_of(point));
        let fraction = (from.abs() - f64::from(MARGIN)).max(0.0) / (from - to).abs();
        let normal = plane.normal.as_dvec3().normalize() * (from - to).signum();
        // Adding zero turns a negative zero into a positive one.
        Some(Impact::Enters { fraction: fraction as f32, normal: normal.as_vec3() + 0.0 })
    }

    /// Visits the ends along the line in order. Every crossing is worked out from the whole line,
    /// so rounding does not build up.
    fn first_entry(
        self,
        line: [DVec3; 2],
        nudge: &mut Nudge,
        is_solid: &impl Fn(End) -> bool,
    ) -> Option<Entry> {
        let mut waiting = Stack::new();
        let (mut link, mut entry, mut until) =
            (self.root, Entry { fraction: 0.0, node: None }, 1.0);
        loop {
            let end = self.descend(link, |node, Node { plane, links }| {
                let (from, to) = (plane.height_of(line[0]), plane.height_of(line[1]));
                let is_behind = nudge.is_behind(plane, from);
                let (near, far) = (links[usize::from(is_behind)], links[usize::from(!is_behind)]);
                let stays = if is_behind { to <= 0.0 } else { to >= 0.0 };
                if stays {
                    return near;
                }
                let crossing = from / (from - to);
                if crossing < entry.fraction {
                    return far;
                }
                if crossing <= until {
                    waiting.push(Beyond { node, link: far, until });
                    until = crossing;
                }
                near
            });
            if is_solid(end) {
                return Some(entry);
            }
            let beyond = waiting.pop()?;
            entry = Entry { fraction: until, node: Some(beyond.node) };
            (link, until) = (beyond.link, beyond.until);
        }
    }

    #[inline(always)]
    fn descend(self, mut link: Link, mut choose: impl FnMut(u32, &Node) -> Link) -> End {
        loop {
            if let Some(end) = link.end() {
                return end;
            }
            link = choose(link.0 as u32, &self.nodes[link.0 as usize]);
        }
    }
}
