//! parry's BVH, with padded boxes that are refitted in parallel and optimised a little each tick.

use nextthink::prelude::{Shape, Vec3};
use parry3d::bounding_volume::Aabb;
use parry3d::math::Vector;
use parry3d::partitioning::{Bvh, BvhBuildStrategy, BvhLeafUpdateStatus, BvhWorkspace};
use parry3d::query::{Ray, RayCast};
use parry3d::shape::{Ball, Cuboid};
use rayon::prelude::*;

use crate::contender::Index;
use crate::scene::{Body, Scene, Tally};

/// Below this, one thread is faster.
const LEAST_TO_SHARE: usize = 10_000;

/// With `IS_OPTIMISED` false, the tree is only refitted, which is quicker until it has decayed.
/// Boxes are padded by `MARGIN` steps of movement.
pub struct Parry<const IS_OPTIMISED: bool, const MARGIN: u8> {
    tree: Bvh,
    workspace: BvhWorkspace,
    updates: Vec<(Aabb, u32, f32)>,
    statuses: Vec<BvhLeafUpdateStatus>,
}

fn vector(vector: Vec3) -> Vector {
    Vector::from_array(vector.to_array())
}

fn bounds(scene: &Scene, id: usize) -> Aabb {
    let [min, max] = scene.shapes[id].bounds().map(|it| vector(scene.positions[id] + it));
    Aabb::new(min, max)
}

impl<const IS_OPTIMISED: bool, const MARGIN: u8> Index for Parry<IS_OPTIMISED, MARGIN> {
    fn new(scene: &Scene) -> Self {
        let leaves: Vec<_> = (0..scene.bodies.len()).map(|id| bounds(scene, id)).collect();
        let (workspace, updates, statuses) = Default::default();
        Self {
            tree: Bvh::from_leaves(BvhBuildStrategy::Binned, &leaves),
            workspace,
            updates,
            statuses,
        }
    }

    fn ask(&self, scene: &Scene, body: &Body, at: Vec3, tally: &mut Tally) {
        let span = vector(body.ray(scene.radius));
        let hit = self.tree.cast_ray(&Ray::new(vector(at), span), 1.0, |id, limit| {
            let local = Ray::new(vector(at - scene.positions[id as usize]), span);
            match scene.shapes[id as usize] {
                _ if id == body.id => None,
                Shape::Sphere { radius } => Ball::new(radius).cast_local_ray(&local, limit, true),
                other => Cuboid::new(vector(other.bounds()[1])).cast_local_ray(&local, limit, true),
            }
        });
        hit.into_iter().for_each(|(_, fraction)| tally.add_hit(fraction));
    }

    fn update(&mut self, scene: &Scene, movers: &[u32], _: &[Vec3]) {
        let margin = scene.radius / 50.0 * f32::from(MARGIN);
        let update = |&id: &u32| (bounds(scene, id as usize), id, margin);
        if movers.len() >= LEAST_TO_SHARE {
            movers.par_iter().map(update).collect_into_vec(&mut self.updates);
            self.tree.insert_or_update_batch_partially_parallel(&self.updates, &mut self.statuses);
        } else {
            for (bounds, id, margin) in movers.iter().map(update) {
                self.tree.insert_or_update_partially(bounds, id, margin);
            }
        }
        if IS_OPTIMISED {
            self.tree.optimize_incremental(&mut self.workspace);
        }
        if scene.bodies.len() >= LEAST_TO_SHARE {
            self.tree.refit_parallel(&mut self.workspace);
        } else {
            self.tree.refit(&mut self.workspace);
        }
    }
}
