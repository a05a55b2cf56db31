//! The contract, as plain loops over a map of structs.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use nextthink::prelude::*;

use super::script::{Action, Change, Id, Plan, actions, mix, watched};
use crate::support::Diary;

/// Of messages after the thinks. Later replies wait for the next tick.
const ROUNDS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Thing {
    pub id: u64,
    pub count: Option<i64>,
    pub diary: Option<Diary>,
    pub keepsake: Option<u64>,
    pub heard: u64,
    pub is_tagged: bool,
    pub due: Option<u64>,
}

#[derive(Clone)]
struct Echo {
    from: Entity,
    to: Entity,
    replies: u64,
    value: u64,
}

#[derive(Clone, Default)]
pub struct Model {
    pub now: u64,
    pub things: BTreeMap<Entity, Thing>,
    /// Every handle so far, dead or alive.
    pub known: BTreeSet<Entity>,
    /// Messages to newborns, and then inputs.
    pub held: Vec<(Entity, u64)>,
    echoes: Vec<Echo>,
}

impl Model {
    pub fn spawn(&mut self, entity: Entity, id: u64) {
        assert!(self.known.insert(entity), "{entity} is given out twice");
        self.things.insert(entity, Thing { id, count: Some(0), ..Thing::default() });
    }

    pub fn change(&mut self, entity: Entity, change: Change) {
        let Some(thing) = self.things.get_mut(&entity) else { return };
        match change {
            Change::Despawn => _ = self.things.remove(&entity),
            Change::SetCount(value) => thing.count = Some(value),
            Change::DropCount => thing.count = None,
            Change::SetDiary(value) => thing.diary = Some(Diary(vec![value])),
            Change::DropDiary => thing.diary = None,
            Change::SetKeepsake(value) => thing.keepsake = Some(value),
            Change::DropKeepsake => thing.keepsake = None,
            Change::SetTag(is_tagged) => thing.is_tagged = is_tagged,
            Change::Wake(tick) => thing.due = Some(tick),
        }
    }

    pub fn mix_into(&mut self, entity: Entity, value: u64) {
        if let Some(Thing { count: Some(count), .. }) = self.things.get_mut(&entity) {
            mix(count, value);
        }
    }

    /// `after` is the engine's result, and only tells the handles of newborns.
    pub fn tick(&mut self, after: &Snapshot, plan: &Plan, order: &[Entity]) {
        self.now += 1;
        let now = self.now;
        let handles: HashMap<u64, Entity> =
            after.query::<(&Id, Entity)>().map(|(id, it)| (id.0, it)).collect();
        std::mem::take(&mut self.held).into_iter().for_each(|(to, value)| self.mix_into(to, value));
        self.deliver_echoes(&BTreeSet::new());

        let mut leaving = BTreeSet::new();
        let (mut commands, mut mail, mut births) = (Vec::new(), Vec::new(), Vec::new());
        for &me in order {
            let thing = self.things.get_mut(&me).unwrap();
            for action in actions(plan, me, now) {
                match action {
                    Action::Die => _ = leaving.insert(me),
                    Action::Command(target, Change::Despawn) if target == me => {
                        _ = leaving.insert(me)
                    }
                    Action::Echo(to, replies, value) => {
                        self.echoes.push(Echo { from: me, to, replies, value })
                    }
                    Action::Command(target, change) => commands.push((target, change)),
                    Action::Send(target, value) => mail.push((target, value)),
                    Action::Spawn(_, Change::Despawn, _) => {}
                    Action::Spawn(id, change, value) => births.push((id, change, value)),
                    Action::Sleep(ticks) => thing.due = Some(now + ticks),
                    Action::Cancel => thing.due = None,
                }
            }
            if let Some(count) = thing.count.as_mut().filter(|_| thing.is_tagged) {
                mix(count, 1);
            }
            if let Some(diary) =
                thing.diary.as_mut().filter(|_| (now + u64::from(me.slot())).is_multiple_of(50))
            {
                diary.0.push(now);
            }
            if thing.due.take_if(|due| *due <= now).is_some()
                && let Some(count) = &mut thing.count
            {
                mix(count, now);
                thing.due = (*count % 2 == 0).then_some(now + 3);
            }
        }
        mail.into_iter().for_each(|(target, value)| self.mix_into(target, value));
        (0..ROUNDS).for_each(|_| self.deliver_echoes(&leaving));
        leaving.into_iter().for_each(|entity| self.change(entity, Change::Despawn));
        commands.into_iter().for_each(|(target, change)| self.change(target, change));
        for (id, change, value) in births {
            self.spawn(handles[&id], id);
            self.change(handles[&id], change);
            self.held.push((handles[&id], value));
        }
        self.second_stage(plan);
    }

    /// One round. Those that have despawned themselves hear nothing.
    fn deliver_echoes(&mut self, leaving: &BTreeSet<Entity>) {
        for Echo { from, to, replies, value } in std::mem::take(&mut self.echoes) {
            if let Some(thing) = self.things.get_mut(&to).filter(|_| !leaving.contains(&to)) {
                thing.heard = thing.heard.wrapping_add(value ^ replies);
                let reply = |replies| Echo { from: to, to: from, replies, value };
                self.echoes.extend(replies.checked_sub(1).map(reply));
            }
        }
    }

    fn second_stage(&mut self, plan: &Plan) {
        let is_due = |it: &Entity| (self.now + u64::from(it.slot())).is_multiple_of(7);
        for me in Vec::from_iter(self.things.keys().copied().filter(is_due)) {
            let count =
                self.things.get(&watched(plan, self.things[&me].id)).and_then(|it| it.count);
            let thing = self.things.get_mut(&me).unwrap();
            thing.heard = thing.heard.wrapping_add_signed(count.unwrap_or(1));
            thing.keepsake = thing.keepsake.map(|it| it ^ thing.heard);
        }
    }
}
