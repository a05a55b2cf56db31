//! What must hold in every snapshot.

use nextthink::Random;
use nextthink::prelude::*;

use super::game::{Alarm, Id, Ledger, Link, Purse, spot};
use super::pick;
use super::token::Token;
use super::violation::{Violation, ensure};

pub fn audit(snapshot: &Snapshot, random: &mut Random) -> Result<(), Violation> {
    let all = coins(snapshot)
        .and_then(|()| rows(snapshot))
        .and_then(|()| critters(snapshot))
        .and_then(|()| search(snapshot, random));
    all.map_err(|what| format!("at tick {}, {}", snapshot.tick(), what.0).into())
}

fn coins(snapshot: &Snapshot) -> Result<(), Violation> {
    let held: u64 = snapshot.query::<&Purse>().map(|purse| purse.coins).sum();
    let issued = snapshot.resource::<Ledger>().ok_or("the ledger is gone")?.0;
    ensure!(held == issued, "purses hold {held} coins of {issued}");
    Ok(())
}

/// Columns, the slot table and the log agree.
fn rows(snapshot: &Snapshot) -> Result<(), Violation> {
    let (log, now, mut count) = (snapshot.log(), snapshot.tick(), 0);
    ensure!(log.span().is_some_and(|span| *span.end() == now), "the log spans {:?}", log.span());
    for (entity, id, at, token) in snapshot.query::<(Entity, &Id, &Position, Option<&Token>)>() {
        ensure!(snapshot.get(entity) == Some(id), "{entity} does not lead to its own row");
        ensure!(log.locate(now, entity) == Some(at), "the log misplaces {entity}");
        ensure!(token.is_none_or(|it| *it.owner == id.0), "{entity} has another's token");
        count += 1;
    }
    ensure!(count == snapshot.len(), "there are {count} rows for {} entities", snapshot.len());
    Ok(())
}

fn critters(snapshot: &Snapshot) -> Result<(), Violation> {
    let now = snapshot.tick();
    for (entity, link, alarm, next) in snapshot.query::<(Entity, &Link, &Alarm, &NextThink)>() {
        ensure!(alarm.0 > now && next.due() == Some(alarm.0), "{entity} missed its think");
        let found = link.to.and_then(|to| snapshot.get::<Id>(to));
        ensure!(found.is_none_or(|id| *id == link.id), "the link of {entity} names a stranger");
        ensure!(found.is_some() || link.born != Some(now), "the child of {entity} was not born");
    }
    Ok(())
}

/// The spatial index agrees with brute force.
fn search(snapshot: &Snapshot, random: &mut Random) -> Result<(), Violation> {
    let (center, radius) = (spot(random), pick(random, &[3.0, 15.0, 40.0]));
    let layer = pick(random, &[Layer(0), Purse::LAYER]);
    let mut expected = Vec::new();
    for (entity, at, _) in
        snapshot.query::<(Entity, &Position, &Layer)>().filter(|it| *it.2 == layer)
    {
        let Vec3 { x, y, z } = at.0 - center;
        let distance = (x * x + y * y) + z * z;
        if distance <= radius * radius {
            expected.push((distance.to_bits(), entity));
        }
    }
    expected.sort_unstable();
    let find = snapshot.find(center, radius).on(layer);
    let is_right = find.closest_first().map(|it| it.entity).eq(expected.iter().map(|it| it.1))
        && find.nearest().map(|it| it.entity) == expected.first().map(|it| it.1);
    ensure!(is_right, "a search within {radius} of {center} differs from brute force");
    Ok(())
}
