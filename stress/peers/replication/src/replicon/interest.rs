//! Finds what has come into and gone out of each view. bevy_replicon leaves this to the game.

use std::mem;

use nextthink::prelude::{Entity, Vec3};

use super::bodies::Bodies;
use super::grid::Grid;
use crate::contender::{ENTER_RADIUS, LEAVE_RADIUS};

#[derive(Clone, Default)]
pub struct View {
    visible: Vec<Entity>,
    pub entered: Vec<Entity>,
    /// Only those that are still alive.
    pub left: Vec<Entity>,
}

pub struct Interest {
    grid: Grid,
    views: Vec<View>,
    /// By slot, for the view being updated. All false in between.
    was_visible: Vec<bool>,
}

impl Interest {
    pub fn new(side: f32, clients: usize) -> Self {
        Self {
            grid: Grid::new(side),
            views: vec![View::default(); clients],
            was_visible: Vec::new(),
        }
    }

    pub fn views(&self) -> &[View] {
        &self.views
    }

    pub fn update(&mut self, bodies: &Bodies, eyes: &[Vec3]) {
        let Self { grid, views, was_visible } = self;
        grid.update(bodies);
        was_visible.resize(bodies.by_slot.len(), false);
        for (View { visible, entered, left }, &eye) in views.iter_mut().zip(eyes) {
            // Everything has left, until the search finds it again.
            mem::swap(visible, left);
            left.retain(|&entity| bodies.get(entity).is_some());
            left.iter().for_each(|entity| was_visible[entity.slot() as usize] = true);
            visible.clear();
            entered.clear();
            grid.near(eye, LEAVE_RADIUS).for_each(|slot| {
                let body = bodies.by_slot[slot].as_ref().expect("the grid lists only the living");
                let radius = if was_visible[slot] { LEAVE_RADIUS } else { ENTER_RADIUS };
                if body.position.distance_squared(eye) <= radius * radius {
                    visible.push(body.entity);
                    if !mem::take(&mut was_visible[slot]) {
                        entered.push(body.entity);
                    }
                }
            });
            left.retain(|entity| mem::take(&mut was_visible[entity.slot() as usize]));
        }
    }
}
