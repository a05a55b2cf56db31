//! Where a moving shape first meets a resting one.
//!
//! That is where the mover's position enters the resting shape grown by the mover. Any two shapes
//! add up to a center, up to four line segments through it, and a radius. The surface of that is
//! covered by a capsule around each edge and a plate over each face.

use glam::{DVec3, Vec3};

use super::ray::Ray;
use super::shape::Shape;

/// Shapes that only touch do not overlap, so a mover can leave a surface or slide along it.
#[derive(Clone, Copy)]
pub enum Contact {
    /// They overlap at the start.
    Inside,
    /// With the normal, of any length, of the surface that is entered.
    Enters(f64, DVec3),
}

impl Contact {
    #[inline]
    fn fraction(self) -> f64 {
        if let Self::Enters(fraction, _) = self { fraction } else { 0.0 }
    }
}

/// Both shapes must be sound.
#[inline]
pub fn contact(ray: &Ray, mover: &Shape, (position, rester): (Vec3, &Shape)) -> Option<Contact> {
    let (mover, rester) = (Parts::of(mover), Parts::of(rester));
    let center = position.as_dvec3() + (rester.center - mover.center);
    let ray = Ray { start: ray.start - center, span: ray.span };
    let (half, radius) = (mover.half + rester.half, mover.radius + rester.radius);
    let is_straight = mover.axis == DVec3::ZERO && rester.axis == DVec3::ZERO;
    if is_straight && half == DVec3::ZERO {
        return ball(&ray, radius);
    }
    let outer = half + mover.axis.abs() + rester.axis.abs() + radius;
    let around = slabs(&ray, DVec3::AXES.into_iter().zip(outer.to_array()))?;
    // A rounded box differs from the box around it only beyond its edges.
    let is_by_a_face = || ray.at(around.fraction()).abs().cmpgt(half).bitmask().count_ones() <= 1;
    if is_straight && (radius == 0.0 || is_by_a_face()) {
        return Some(around);
    }
    let arms = [DVec3::X * half.x, DVec3::Y * half.y, DVec3::Z * half.z, mover.axis, rester.axis];
    let arms: smallvec::SmallVec<[DVec3; 4]> =
        arms.into_iter().filter(|&it| it != DVec3::ZERO).collect();
    rounded(&ray, &arms, radius)
}

/// A shape as a box, swept along a line both ways, and then rounded.
#[derive(Default)]
struct Parts {
    center: DVec3,
    half: DVec3,
    axis: DVec3,
    radius: f64,
}

impl Parts {
    #[inline]
    fn of(shape: &Shape) -> Self {
        let halves = |a: Vec3, b: Vec3| {
            (a.as_dvec3().midpoint(b.as_dvec3()), (b.as_dvec3() - a.as_dvec3()) / 2.0)
        };
        match *shape {
            Shape::Sphere { radius } => Self { radius: radius.into(), ..Self::default() },
            Shape::Box { min, max } => {
                let (center, half) = halves(min, max);
                Self { center, half, ..Self::default() }
            }
            Shape::Capsule { a, b, radius } => {
                let (center, axis) = halves(a, b);
                Self { center, axis, radius: radius.into(), ..Self::default() }
            }
        }
    }
}

#[inline]
fn ball(ray: &Ray, radius: f64) -> Option<Contact> {
    if ray.start.length_squared() < radius * radius {
        return Some(Contact::Inside);
    }
    let (approach, speed) = (-ray.start.dot(ray.span), ray.span.length_squared());
    if approach <= 0.0 {
        return None;
    }
    // Measuring from the closest point keeps a small, far ball from being rounded away.
    let closest = approach / speed;
    let room = radius * radius - ray.at(closest).length_squared();
    let fraction = (room > 0.0).then(|| (closest - (room / speed).sqrt()).max(0.0))?;
    (fraction <= 1.0).then(|| Contact::Enters(fraction, ray.at(fraction)))
}

/// The solid in which `normal.dot(point)` is within `limit` of zero, for each normal and limit.
#[inline]
fn slabs(ray: &Ray, slabs: impl Iterator<Item = (DVec3, f64)>) -> Option<Contact> {
    let (mut entry, mut exit) = (None, 1.0);
    for (normal, limit) in slabs {
        let (height, climb) = (normal.dot(ray.start), normal.dot(ray.span));
        if (limit == 0.0) & (height == 0.0) & (climb == 0.0) {
            // Flat shapes in one plane, as in a 2D game, meet within that plane.
            continue;
        }
        // Seen from the side that the ray comes from.
        let (height, fall, normal) =
            if climb > 0.0 { (-height, climb, -normal) } else { (height, -climb, normal) };
        if height <= -limit || fall == 0.0 && height >= limit {
            return None;
        }
        if fall > 0.0 {
            let near = (height - limit) / fall;
            if near >= 0.0 && entry.is_none_or(|(latest, _)| near > latest) {
                entry = Some((near, normal));
            }
            exit = f64::min(exit, (height + limit) / fall);
        }
    }
    match entry {
        Some((fraction, normal)) => (fraction <= exit).then_some(Contact::Enters(fraction, normal)),
        None => Some(Contact::Inside),
    }
}

/// All within `radius` of the sums of `arms`, each scaled by -1 to 1.
fn rounded(ray: &Ray, arms: &[DVec3], radius: f64) -> Option<Contact> {
    // Each sum, with either sign, of the arms that are not in the mask.
    let centers = |mask: usize| {
        (0..1 << arms.len()).filter(move |signs| signs & mask == 0).map(move |signs| {
            let others = arms.iter().enumerate().filter(|(index, _)| mask >> index & 1 == 0);
            let signed =
                others.map(|(index, &arm)| if signs >> index & 1 == 0 { arm } else { -arm });
            Ray { start: ray.start - signed.sum::<DVec3>(), span: ray.span }
        })
    };
    let pairs = || (0..arms.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    let faces = pairs().filter_map(|(a, b)| Some((a, b, arms[a].cross(arms[b]).try_normalize()?)));

    let corners = centers(0).map(|ray| ball(&ray, radius));
    let edges = (0..arms.len())
        .flat_map(|arm| centers(1 << arm).map(move |ray| tube(&ray, arms[arm], radius)));
    let plates = faces.clone().flat_map(|(a, b, normal)| {
        let [across, along] = [(a, b), (b, a)].map(|(own, other)| {
            let side = normal.cross(arms[other]);
            (side, side.dot(arms[own]).abs())
        });
        centers(1 << a | 1 << b)
            .map(move |ray| slabs(&ray, [(normal, radius), across, along].into_iter()))
    });
    let depths =
        faces.map(|(.., normal)| (normal, arms.iter().map(|arm| arm.dot(normal).abs()).sum()));
    let least_depth = arms.iter().map(|arm| arm.abs().max_element()).sum::<f64>() * 1e-9;
    let is_solid = arms.len() >= 3
        && depths.clone().map(|(_, depth)| depth).reduce(f64::min) > Some(least_depth);
    let core = is_solid.then(|| slabs(ray, depths)).flatten();

    let mut first = None;
    for contact in core.into_iter().chain(plates.chain(edges).chain(corners).flatten()) {
        match (contact, first) {
            (Contact::Inside, _) => return Some(contact),
            (Contact::Enters(fraction, _), Some(Contact::Enters(earlier, _)))
                if earlier <= fraction => {}
            _ => first = Some(contact),
        }
    }
    first
}

/// The side of a cylinder from `-arm` to `arm`. The balls at its ends cover the rest.
fn tube(ray: &Ray, arm: DVec3, radius: f64) -> Option<Contact> {
    let along = |vector: DVec3| vector.dot(arm) / arm.length_squared();
    let across = |vector: DVec3| vector - arm * along(vector);
    let contact = ball(&Ray { start: across(ray.start), span: across(ray.span) }, radius)?;
    (along(ray.at(contact.fraction())).abs() <= 1.0).then_some(contact)
}
