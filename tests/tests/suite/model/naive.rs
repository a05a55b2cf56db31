//! The contract, as plain loops over a map of structs.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use nextthink::prelude::*;

use super::script::{Action, Change, Id, Plan, actions, mix};
use crate::support::Diary;

#[derive(Clone, Debug, PartialEq)]
pub struct Thing {
    pub id: u64,
    pub count: Option<i64>,
    pub diary: Option<Diary>,
    pub is_tagged: bool,
    pub due: Option<u64>,
}

#[derive(Clone, Default)]
pub struct Model {
    pub now: u64,
    pub things: BTreeMap<Entity, Thing>,
    /// Every handle so far, dead or alive.
    pub known: BTreeSet<Entity>,
    held: Vec<(Entity, u64)>,
}

impl Model {
    pub fn spawn(&mut self, entity: Entity, id: u64) {
        assert!(self.known.insert(entity), "{entity} is given out twice");
        self.things
            .insert(entity, Thing { id, count: Some(0), diary: None, is_tagged: false, due: None });
    }

    pub fn change(&mut self, entity: Entity, change: Change) {
        let Some(thing) = self.things.get_mut(&entity) else { return };
        match change {
            Change::Despawn => _ = self.things.remove(&entity),
            Change::SetCount(value) => thing.count = Some(value),
            Change::DropCount => thing.count = None,
            Change::SetDiary(value) => thing.diary = Some(Diary(vec![value])),
            Change::DropDiary => thing.diary = None,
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

        let (mut commands, mut mail, mut births) = (Vec::new(), Vec::new(), Vec::new());
        for &me in order {
            let thing = self.things.get_mut(&me).unwrap();
            for action in actions(plan, me, now) {
                match action {
                    Action::Die => commands.push((me, Change::Despawn)),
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
        commands.into_iter().for_each(|(target, change)| self.change(target, change));
        for (id, change, value) in births {
            self.spawn(handles[&id], id);
            self.change(handles[&id], change);
            self.held.push((handles[&id], value));
        }
    }
}
