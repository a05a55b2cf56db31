//! Moves entities between processes exactly once, over a carrier that promises nothing.
//!
//! The source keeps them frozen, and offers their parcel until it has a receipt. The destination
//! decides once, and repeats that answer. Neither says anything that a rollback could make untrue.

use std::collections::BTreeSet;
use std::sync::Arc;

use nextthink_core::Entity;
use nextthink_core::save::LoadError;

use super::error::{PacketError, TransferError};
use super::ledger::{Answer, Ledger, Shipment, Verdict};
use super::packet::{Contents, Packet, Waybill, digest, unseal};
use super::set::{Move, Worlds, oldest_kept};
use super::terms::WorldId;
use super::{border, cargo};
use crate::input::Input;
use crate::manifest::Manifest;
use crate::simulation::Simulation;

/// None of this is state. Losing the last two only delays or repeats packets.
#[derive(Debug, Default)]
pub struct Links {
    worlds: BTreeSet<WorldId>,
    /// Parcels that the host has been given.
    sent: BTreeSet<Waybill>,
    /// Parcels for which it is to be given a receipt.
    owed: BTreeSet<Waybill>,
}

/// Worlds in other processes.
impl Worlds {
    /// Says that another process has this world, so that entities can go to it and come from it.
    pub fn link(&mut self, id: WorldId) {
        self.links.worlds.insert(id);
    }

    /// The parcels and receipts that are ready to be sent. Each is ready once the tick that it
    /// belongs to has run, and is too old to be rolled back.
    pub fn take_packets(&mut self) -> Vec<Packet> {
        let (Self { simulations, links, .. }, mut packets) = (self, Vec::new());
        for (&from, sim) in &*simulations {
            for (to, account) in Ledger::accounts(oldest_kept(sim)) {
                for (&number, it) in &account.unanswered {
                    let waybill = Waybill { from, to, number };
                    if shipment(sim, waybill).is_some() && links.sent.insert(waybill) {
                        packets.push(Packet { to, bytes: it.packet.clone() });
                    }
                }
            }
        }
        links.owed.retain(|&waybill| {
            let Some(sim) = simulations.get(&waybill.to) else { return false };
            let [settled, present] = [&**oldest_kept(sim), &**sim.world()].map(|world| {
                let account = Ledger::account(world, waybill.from)?;
                let answer = account.answers.get(&waybill.number);
                (answer.is_some() || waybill.number < account.settled_below).then_some(answer)
            });
            let receipt = settled.map(|answer| Contents::Receipt(answer.cloned()).seal(waybill));
            packets.extend(receipt.map(|bytes| Packet { to: waybill.from, bytes }));
            settled.is_none() && present.is_some()
        });
        packets
    }

    /// Makes [`take_packets`](Self::take_packets) give every parcel that has no receipt again. Call
    /// it now and then, or at least after reconnecting.
    pub fn resend(&mut self) {
        self.links.sent.clear();
    }

    /// Takes in a packet from another process, as a host edit. Returns how the transfer ended, unless
    /// the packet is a repeat.
    pub fn receive(&mut self, packet: &[u8]) -> Result<Option<Move>, PacketError> {
        let payload = unseal(packet)?;
        let (waybill @ Waybill { from, to, .. }, contents) = Contents::read(&payload)?;
        let is_parcel = matches!(contents, Contents::Parcel { .. });
        let (sender, recipient) = if is_parcel { (from, to) } else { (to, from) };
        let sim = self.simulations.get_mut(&recipient);
        let sim = sim.filter(|_| self.links.worlds.contains(&sender));
        let sim = sim.ok_or(PacketError::Misaddressed { from: sender, to: recipient })?;
        match contents {
            Contents::Parcel { settled_below, root, manifest, cargo } => {
                self.links.owed.insert(waybill);
                if is_answered(sim, waybill) {
                    return Ok(None);
                }
                let outcome = admit(sim, from, manifest, cargo);
                let verdict = match &outcome {
                    Ok(root) => Verdict::Accepted(*root),
                    Err(error) => Verdict::Refused(error.to_string()),
                };
                record(sim, waybill, settled_below, Answer { digest: digest(packet), verdict });
                Ok(Some(Move { from, to, entity: root, outcome }))
            }
            Contents::Receipt(answer) => {
                let Some(shipment) = shipment(sim, waybill) else { return Ok(None) };
                let entity = shipment.root;
                let answer = answer.filter(|it| it.digest == digest(&shipment.packet));
                let outcome =
                    match answer.ok_or(PacketError::OutOfStep { from, to, entity })?.verdict {
                        Verdict::Accepted(root) => Ok(root),
                        Verdict::Refused(reason) => Err(TransferError::Remote(reason)),
                    };
                settle(sim, waybill, &shipment, outcome.is_ok())?;
                self.links.sent.remove(&waybill);
                Ok(Some(Move { from, to, entity, outcome }))
            }
        }
    }

    /// Gives up on a transfer to another process, as if it had been refused. Returns whether `entity`
    /// was waiting for one. If its parcel has arrived or ever does, the entities exist twice: this
    /// is for a destination that is lost for good.
    pub fn recall(&mut self, from: WorldId, entity: Entity) -> Result<bool, LoadError> {
        let Some(sim) = self.simulations.get_mut(&from) else { return Ok(false) };
        let found = Ledger::accounts(sim.world()).find_map(|(to, account)| {
            let (&number, shipment) = account.unanswered.iter().find(|it| it.1.root == entity)?;
            Some((Waybill { from, to, number }, shipment.clone()))
        });
        let Some((waybill, shipment)) = found else { return Ok(false) };
        settle(sim, waybill, &shipment, false)?;
        self.links.sent.remove(&waybill);
        Ok(true)
    }

    pub(super) fn ship(
        &mut self,
        from: WorldId,
        to: WorldId,
        members: &[Entity],
        cargo: &[u8],
    ) -> Result<(), TransferError> {
        if !self.links.worlds.contains(&to) {
            return Err(TransferError::NoSuchWorld(to));
        }
        let manifest = &self[from].manifest().to_bytes();
        let (world, root) = (self[from].world_mut(), members[0]);
        border::withdraw_requests(world, members);
        border::freeze(world, members);
        let account = Ledger::account_mut(world, to);
        let number = account.packed;
        let settled_below = account.unanswered.keys().next().copied().unwrap_or(number);
        let waybill = Waybill { from, to, number };
        let packet = Contents::Parcel { settled_below, root, manifest, cargo }.seal(waybill);
        account
            .unanswered
            .insert(number, Shipment { root, members: members.into(), packet }.into());
        account.packed = number.saturating_add(1);
        self.links.sent.remove(&waybill);
        Ok(())
    }
}

fn shipment(source: &Simulation, waybill: Waybill) -> Option<Arc<Shipment>> {
    Ledger::account(source.world(), waybill.to)?.unanswered.get(&waybill.number).cloned()
}

fn is_answered(destination: &Simulation, Waybill { from, number, .. }: Waybill) -> bool {
    Ledger::account(destination.world(), from)
        .is_some_and(|it| number < it.settled_below || it.answers.contains_key(&number))
}

fn admit(
    destination: &mut Simulation,
    from: WorldId,
    manifest: &[u8],
    cargo: &[u8],
) -> Result<Entity, TransferError> {
    destination.manifest().compare(&Manifest::from_bytes(manifest)?)?;
    border::admit(destination, &cargo::catalogue(destination), from, cargo)
}

fn record(destination: &mut Simulation, waybill: Waybill, settled_below: u64, answer: Answer) {
    let account = Ledger::account_mut(destination.world_mut(), waybill.from);
    account.settled_below = account.settled_below.max(settled_below.min(waybill.number));
    account.answers = account.answers.split_off(&account.settled_below);
    account.answers.insert(waybill.number, answer);
}

fn settle(
    source: &mut Simulation,
    waybill: Waybill,
    shipment: &Shipment,
    is_accepted: bool,
) -> Result<(), LoadError> {
    if is_accepted {
        border::release(source.world_mut(), &shipment.members);
    } else {
        // Their messages were passed over while they were frozen.
        let mail = match Contents::read(&unseal(&shipment.packet)?)? {
            (_, Contents::Parcel { cargo, .. }) => cargo::read_mail(source, cargo)?,
            _ => return Err(LoadError::Corrupt("a parcel that was kept is none")),
        };
        border::thaw(source.world_mut(), &shipment.members);
        border::refuse(source, shipment.root, waybill.to);
        source.forwarded.extend(mail.into_iter().map(Input));
    }
    Ledger::account_mut(source.world_mut(), waybill.to).unanswered.remove(&waybill.number);
    Ok(())
}
