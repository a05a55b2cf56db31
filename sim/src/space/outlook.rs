//! What can be seen or heard from a point.

use glam::Vec3;

use super::level::{Cluster, ClusterSet, Level};
use super::shape::Shape;

#[derive(Clone, Copy)]
pub struct Outlook<'a> {
    level: &'a dyn Level,
    set: ClusterSet<'a>,
}

impl<'a> Outlook<'a> {
    pub fn sight(level: &'a dyn Level, eye: Vec3) -> Self {
        Self::new(level, eye, |cluster| level.pvs(cluster))
    }

    pub fn hearing(level: &'a dyn Level, ear: Vec3) -> Self {
        Self::new(level, ear, |cluster| level.phs(cluster))
    }

    fn new(level: &'a dyn Level, point: Vec3, set_of: impl Fn(Cluster) -> ClusterSet<'a>) -> Self {
        let set = if point.is_finite() {
            level.cluster_at(point).map_or(ClusterSet::All, set_of)
        } else {
            ClusterSet::Bits(&[])
        };
        Self { level, set }
    }

    /// Whether the position, or the box around its shape, touches the set.
    #[inline]
    pub fn has<'s>(&self, position: Vec3, shape: impl FnOnce() -> Option<&'s Shape>) -> bool {
        matches!(self.set, ClusterSet::All) || {
            let shape = shape().filter(|it| it.reach().is_some());
            let [min, max] = shape.map_or([Vec3::ZERO; 2], Shape::bounds).map(|it| position + it);
            self.level.any_cluster_in(min, max, &mut |cluster| self.set.contains(cluster))
        }
    }
}
