//! Edits a save or a packet behind its checksums.

use twox_hash::XxHash3_64;

/// The magic and the version.
pub const HEADER: usize = 12;
/// With the frame's length and two checksums.
pub const PAYLOAD_START: usize = HEADER + 24;

/// `save` with another length and payload, and checksums to match.
pub fn resealed(save: &[u8], length: u64, payload: &[u8]) -> Vec<u8> {
    let head = [length, XxHash3_64::oneshot(payload)].map(u64::to_le_bytes).concat();
    [&save[..HEADER], &head, &XxHash3_64::oneshot(&head).to_le_bytes(), payload].concat()
}

pub fn edited(save: &[u8], edit: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut payload = save[PAYLOAD_START..].to_vec();
    edit(&mut payload);
    resealed(save, payload.len() as u64, &payload)
}
