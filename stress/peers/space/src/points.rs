//! kiddo and rstar, each rebuilt every tick and edited in place.

use kiddo::{ImmutableKdTree, MutableKdTree, SquaredEuclidean};
use nextthink::prelude::Vec3;
use rstar::RTree;
use rstar::primitives::GeomWithData;

use crate::contender::Index;
use crate::scene::{Body, Scene, Tally, Task};

type Metric = SquaredEuclidean<f32>;

/// Below this, kiddo builds faster on one thread.
const LEAST_TO_BUILD_IN_PARALLEL: usize = 10_000;

pub type KiddoRebuilt = ImmutableKdTree<f32, 3>;
pub type KiddoEdited = MutableKdTree<f32, 3>;

/// kiddo's two trees share their query methods, but no trait that has them.
macro_rules! ask_kiddo {
    () => {
        fn ask(&self, scene: &Scene, body: &Body, at: Vec3, tally: &mut Tally) {
            if scene.task == Task::Radius {
                let at = at.to_array();
                let within = self.query(&at).within::<Metric>(scene.radius * scene.radius);
                within.unsorted().visit(|found| tally.add(found.item));
            } else if scene.task == Task::Neighbour {
                let (at, two) = (at.to_array(), std::num::NonZero::new(2).expect("it is not zero"));
                tally.add(self.query(&at).nearest_n::<Metric>(two).execute()[1].item);
            } else {
                let probe = body.probe(at, scene.radius).to_array();
                tally.add(self.query(&probe).nearest_one::<Metric>().execute().item);
            }
        }
    };
}

fn arrays(scene: &Scene) -> &[[f32; 3]] {
    bytemuck::cast_slice(&scene.positions)
}

impl Index for KiddoRebuilt {
    fn new(scene: &Scene) -> Self {
        let is_large = scene.positions.len() >= LEAST_TO_BUILD_IN_PARALLEL;
        let build = if is_large { Self::new_from_slice_parallel } else { Self::new_from_slice };
        build(arrays(scene)).expect("the points are finite")
    }

    ask_kiddo!();

    fn update(&mut self, scene: &Scene, _: &[u32], _: &[Vec3]) {
        *self = Index::new(scene);
    }
}

impl Index for KiddoEdited {
    fn new(scene: &Scene) -> Self {
        Self::new_from_slice(arrays(scene)).expect("the points are finite")
    }

    ask_kiddo!();

    fn update(&mut self, scene: &Scene, movers: &[u32], before: &[Vec3]) {
        for &id in movers {
            self.remove(&before[id as usize].to_array(), id);
            self.add(&arrays(scene)[id as usize], id).expect("few points share a coordinate");
        }
    }
}

pub struct Rstar<const IS_EDITED: bool>(RTree<GeomWithData<[f32; 3], u32>>);

impl<const IS_EDITED: bool> Index for Rstar<IS_EDITED> {
    fn new(scene: &Scene) -> Self {
        Self(RTree::bulk_load(
            arrays(scene).iter().zip(0..).map(|(&at, id)| GeomWithData::new(at, id)).collect(),
        ))
    }

    fn ask(&self, scene: &Scene, body: &Body, at: Vec3, tally: &mut Tally) {
        if scene.task == Task::Radius {
            let within = self.0.locate_within_distance(at.to_array(), scene.radius * scene.radius);
            within.for_each(|found| tally.add(found.data));
        } else if scene.task == Task::Neighbour {
            self.0
                .nearest_neighbor_iter(at.to_array())
                .skip(1)
                .take(1)
                .for_each(|found| tally.add(found.data));
        } else if let Some(found) = self.0.nearest_neighbor(body.probe(at, scene.radius).to_array())
        {
            tally.add(found.data);
        }
    }

    fn update(&mut self, scene: &Scene, movers: &[u32], before: &[Vec3]) {
        if !IS_EDITED {
            return *self = Self::new(scene);
        }
        for &id in movers {
            self.0.remove(&GeomWithData::new(before[id as usize].to_array(), id));
            self.0.insert(GeomWithData::new(arrays(scene)[id as usize], id));
        }
    }
}
