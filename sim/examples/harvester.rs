//! An RTS harvester: it finds spice, gets a path from a background job, harvests, and unloads.

use std::collections::{HashMap, VecDeque};

use nextthink::glam::{IVec2, UVec2};
use nextthink::prelude::*;
use nextthink::space::{Terrain, TileGrid};

const MAP: [&str; 5] = ["R..#....s", "...#.##..", "...#..#s.", ".###..#..", "........."];
const SPICE: Layer = Layer(0);
const REFINERY: Layer = Layer(1);

#[derive(Message, Clone)]
struct FindPath(IVec2, IVec2);
/// The tiles to cross, the last first.
#[derive(Message, Clone)]
struct Path(Vec<IVec2>);

fn find_path(&FindPath(from, to): &FindPath, grid: &TileGrid) -> Path {
    let (mut came_from, mut frontier) = (HashMap::from([(from, None)]), VecDeque::from([from]));
    while let Some(tile) = frontier.pop_front() {
        for next in [IVec2::X, IVec2::Y, -IVec2::X, -IVec2::Y].map(|step| tile + step) {
            if grid.terrain(next) == Terrain::Open && !came_from.contains_key(&next) {
                came_from.insert(next, Some(tile));
                frontier.push_back(next);
            }
        }
    }
    Path(std::iter::successors(Some(to), |tile| *came_from.get(tile)?).collect())
}

fn middle(tile: IVec2) -> Vec3 {
    (tile.as_vec2() + 0.5).extend(0.0)
}

/// Drives to the nearest thing on a layer, and hands that over.
#[derive(Component, Clone)]
struct DriveTo(u8, Option<Entity>, Vec<IVec2>);

impl Routine for DriveTo {
    type Output = Entity;

    fn body(&mut self, cx: &mut Think, me: &mut Own) -> Next<Entity> {
        let Self(layer, goal, path) = self;
        path.extend(me.message::<Path>().into_iter().flat_map(|found| &found.0));
        let Position(place) = me.get::<&mut Position>();
        let Some(goal) = *goal else {
            let search = cx.world().find(*place, 100.0).on(Layer(*layer));
            let Some(found) = search.nearest() else { return Next::sleep(100) };
            *goal = Some(found.entity);
            let [from, to] = [*place, found.position].map(|it| it.truncate().as_ivec2());
            return Next::job(5, FindPath(from, to));
        };
        let Some(&tile) = path.last() else { return Next::done(goal) };
        *place = place.move_towards(middle(tile), 0.5);
        path.pop_if(|_| *place == middle(tile));
        Next::tick()
    }
}

#[derive(Component, Clone)]
struct Field(u32);
#[derive(Message, Clone)]
struct Dig;
#[derive(Message, Clone)]
struct Load(u32);
#[derive(Resource, Clone)]
struct Credits(u32);

fn yield_spice(cx: &mut Think, _: &Dig, field: &Field) {
    cx.reply(Load(field.0));
    cx.despawn();
}

/// One round trip.
#[derive(Component, Clone)]
enum Harvest {
    Empty,
    Digging,
    Full(u32),
}

impl Routine for Harvest {
    type Output = ();

    fn body(&mut self, cx: &mut Think, me: &mut Own) -> Next {
        let drive_to = |layer: Layer| DriveTo(layer.0, None, Vec::new());
        match (&*self, me.result::<DriveTo>(), me.message::<Load>()) {
            (Self::Empty, None, _) => Next::call(drive_to(SPICE)),
            (Self::Empty, Some(&field), _) => {
                cx.send(field, Dig);
                *self = Self::Digging;
                Next::message::<Load>(2)
            }
            (Self::Digging, _, Some(load)) => {
                *self = Self::Full(load.0);
                Next::call(wait(20).then(drive_to(REFINERY)))
            }
            // Another harvester got there first.
            (Self::Digging, _, None) => Next::done(()),
            (&Self::Full(load), ..) => {
                cx.feed(Credits(load));
                Next::done(())
            }
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut world, mut tiles) = (World::new(), Vec::new());
    for (y, row) in (0..).zip(MAP) {
        for (x, mark) in (0..).zip(row.chars()) {
            tiles.push(if mark == '#' { Terrain::Wall } else { Terrain::Open });
            let place = Position(middle(IVec2::new(x, y)));
            match mark {
                's' => _ = world.spawn((place, SPICE, Field(350))),
                'R' => {
                    world.spawn((place, REFINERY));
                    world.spawn_batch(vec![(place, Routines::new(Harvest::Empty.repeat())); 2]);
                }
                _ => {}
            }
        }
    }
    world.insert_resource(TileGrid::new(UVec2::new(9, 5), tiles)?);

    let builder = Simulation::builder().world(world).routine::<Harvest>().routine::<DriveTo>();
    let builder = builder.job(find_path).on_message(yield_spice).awaits::<Load>();
    let mut sim = builder.accumulate(Credits(0), |sum, part| sum.0 += part.0).build()?;
    (0..300).try_for_each(|_| sim.tick())?;

    let credits = sim.world().resource::<Credits>().map_or(0, |credits| credits.0);
    println!("{credits} credits");
    assert_eq!(credits, 700);
    Ok(())
}
