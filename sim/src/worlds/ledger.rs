//! What a world remembers of its dealings with other processes. It is state, so it is saved and
//! rolled back together with the entities that it accounts for.

use std::collections::BTreeMap;
use std::sync::Arc;

use nextthink_core::{Entity, World, WorldState};
use serde::{Deserialize, Serialize};

use super::terms::WorldId;
use crate::{Resource, StateHash};

#[derive(Resource, Clone, Default)]
#[nextthink(name = "nextthink::Ledger")]
pub struct Ledger {
    accounts: BTreeMap<WorldId, Account>,
}

/// The parcels to and from one other world. Each direction numbers its own from 0.
#[derive(StateHash, Clone, Default, Serialize, Deserialize)]
pub struct Account {
    pub packed: u64,
    pub unanswered: BTreeMap<u64, Arc<Shipment>>,
    /// The other world has had its answers to those below this, so they are not kept.
    pub settled_below: u64,
    pub answers: BTreeMap<u64, Answer>,
}

#[derive(StateHash, Clone, Serialize, Deserialize)]
pub struct Shipment {
    pub root: Entity,
    pub members: Vec<Entity>,
    #[serde(with = "serde_bytes")]
    pub packet: Vec<u8>,
}

/// A refusal is as final as an acceptance: the source acts on either.
#[derive(StateHash, Clone, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// Of the packet that was answered.
    pub digest: u64,
    pub verdict: Verdict,
}

#[derive(StateHash, Clone, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    /// With the root's new handle.
    Accepted(Entity),
    Refused(String),
}

impl Ledger {
    pub fn accounts(world: &WorldState) -> impl Iterator<Item = (WorldId, &Account)> {
        let accounts = world.resource::<Self>().into_iter().flat_map(|it| &it.accounts);
        accounts.map(|(&other, account)| (other, account))
    }

    pub fn account(world: &WorldState, other: WorldId) -> Option<&Account> {
        world.resource::<Self>()?.accounts.get(&other)
    }

    pub fn account_mut(world: &mut World, other: WorldId) -> &mut Account {
        if world.resource::<Self>().is_none() {
            world.insert_resource(Self::default());
        }
        world.resource_mut::<Self>().expect("it is there").accounts.entry(other).or_default()
    }
}
