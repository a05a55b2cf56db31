//! Hooks and reductions, as what they add to a tick, and chains of children.

use nextthink::Builder;
use nextthink::prelude::*;

use crate::timing::{inline, median, median_ticks, nanoseconds};

#[derive(Component, Clone)]
struct Count(u64);
#[derive(Component, Clone)]
struct Burning(u32);
#[derive(Resource, Clone)]
struct Total(f32);

fn scene(builder: Builder, entities: u64) -> Simulation {
    let mut sim = builder.build().expect("the scene is sound");
    sim.world_mut().spawn_batch((0..entities).map(Count));
    sim
}

/// A tenth of the entities are replaced each tick.
fn renew(cx: &mut Think, count: &mut Count) {
    count.0 += 1;
    if count.0.is_multiple_of(10) {
        cx.despawn();
        cx.spawn(Count(0));
    }
}

/// A tenth catch fire each tick, and are put out in the next.
fn flicker(cx: &mut Think, count: &mut Count) {
    count.0 += 1;
    match count.0 % 10 {
        0 => cx.insert(cx.entity(), Burning(10)),
        1 => cx.remove::<Burning>(cx.entity()),
        _ => {}
    }
}

fn hooks(entities: u64) {
    let born = |_: &Added<Count>, count: &mut Count| count.0 += 10;
    let dead = |_: &Despawned, count: &Count| _ = std::hint::black_box(count.0);
    let cooled = |old: &Removed<Burning>, count: &mut Count| count.0 += u64::from(old.0.0);
    let builders = [
        inline().think(renew),
        inline().think(renew).on_message(born),
        inline().think(renew).on_message(dead),
        inline().think(flicker),
        inline().think(flicker).on_message(cooled),
    ];
    let [renewed, added, despawned, flickered, removed] =
        median_ticks(builders.map(|it| scene(it, entities))).map(|it| it / (entities / 10) as f64);
    println!(
        "  {entities} entities: a hook on add {:.1} ns, on remove {:.1} ns, on despawn {:.1} ns",
        added - renewed,
        removed - flickered,
        despawned - renewed
    );
}

fn reduction(entities: u64) {
    let feed = |cx: &mut Think, count: &Count| cx.feed(Total(count.0 as f32));
    let builder = inline().think(feed).reduce(Total(0.0), |sum, part| sum.0 += part.0);
    let [tick] = median_ticks([scene(builder, entities)]);
    println!("  {entities} entities: feeding a sum {:.1} ns", tick / entities as f64);
}

fn chain(depth: usize) {
    let (mut attach, mut by_host, mut by_think) = (Vec::new(), Vec::new(), Vec::new());
    for is_by_host in [false, true].repeat(5) {
        let end = |cx: &mut Think, _: With<Burning>| cx.despawn();
        let mut sim = inline().think(end).build().expect("the scene is sound");
        let world = sim.world_mut();
        let links = world.spawn_batch((0..depth as u64).map(Count));
        attach.push(nanoseconds(|| {
            links.windows(2).for_each(|it| world.attach(it[1], it[0]).expect("it has no cycle"));
        }));
        sim.tick().expect("the scene is sound");
        let time = nanoseconds(|| {
            match is_by_host {
                true => _ = sim.world_mut().despawn(links[0]),
                false => _ = sim.world_mut().insert(links[0], Burning(0)),
            }
            sim.tick().expect("the scene is sound");
        });
        assert!(sim.world().is_empty());
        if is_by_host { &mut by_host } else { &mut by_think }.push(time);
    }
    let [attach, by_host, by_think] =
        [attach, by_host, by_think].map(|it| median(it) / depth as f64);
    println!(
        "  a chain {depth} deep, for each link: attach {attach:.0} ns, \
         despawn by the host {by_host:.0} ns, by a think {by_think:.0} ns"
    );
}

pub fn run() {
    [1_000, 100_000, 1_000_000].into_iter().for_each(hooks);
    [1_000, 1_000_000].into_iter().for_each(reduction);
    [1_000, 100_000, 1_000_000].into_iter().for_each(chain);
}
