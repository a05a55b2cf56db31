//! The bytes that cross between processes.
//!
//! ```text
//! packet  = "NTHKMOVE" version:u32 frame(from:u64 to:u64 number:u64 (0 parcel | 1 receipt))
//! parcel  = settled_below:u64 root:entity run(manifest) cargo
//! receipt = 0 | 1 digest:u64 root:entity | 2 digest:u64 reason:text        0: no longer known
//! ```

use nextthink_core::codec::{Cursor, Put};
use nextthink_core::save::LoadError;
use nextthink_core::save::engine::{Format, read_frame, write_frame};
use nextthink_core::{Entity, StateHasher};

use super::ledger::{Answer, Verdict};
use super::terms::WorldId;

const PARCEL: u8 = 0;
const RECEIPT: u8 = 1;

const FORGOTTEN: u8 = 0;
const ACCEPTED: u8 = 1;
const REFUSED: u8 = 2;

/// Bytes for the host to carry to another process, and pass to
/// [`Worlds::receive`](super::Worlds::receive) there. They may be lost, repeated or reordered.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Packet {
    /// The world whose process must get them.
    pub to: WorldId,
    /// A parcel of entities, or the receipt for one.
    pub bytes: Vec<u8>,
}

/// Names a parcel, and the receipt for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Waybill {
    pub from: WorldId,
    pub to: WorldId,
    pub number: u64,
}

pub enum Contents<'a> {
    Parcel { settled_below: u64, root: Entity, manifest: &'a [u8], cargo: &'a [u8] },
    Receipt(Option<Answer>),
}

impl<'a> Contents<'a> {
    pub fn seal(&self, Waybill { from, to, number }: Waybill) -> Vec<u8> {
        let mut payload = Vec::new();
        payload.put([from.0, to.0, number]);
        match self {
            Self::Parcel { settled_below, root, manifest, cargo } => {
                payload.put(PARCEL);
                payload.put(*settled_below);
                payload.put(*root);
                payload.put_run(|out| out.extend_from_slice(manifest));
                payload.extend_from_slice(cargo);
            }
            Self::Receipt(None) => payload.put([RECEIPT, FORGOTTEN]),
            Self::Receipt(Some(Answer { digest, verdict: Verdict::Accepted(root) })) => {
                payload.put([RECEIPT, ACCEPTED]);
                payload.put(*digest);
                payload.put(*root);
            }
            Self::Receipt(Some(Answer { digest, verdict: Verdict::Refused(reason) })) => {
                payload.put([RECEIPT, REFUSED]);
                payload.put(*digest);
                payload.put_text(reason);
            }
        }
        let mut bytes = Vec::new();
        let header = Format::PACKET.write_header(&mut bytes);
        header.and_then(|()| write_frame(&mut bytes, &payload)).expect("a `Vec` takes any bytes");
        bytes
    }

    pub fn read(payload: &'a [u8]) -> Result<(Waybill, Self), LoadError> {
        let mut cursor = Cursor(payload);
        let waybill = Waybill { from: cursor.get()?, to: cursor.get()?, number: cursor.get()? };
        let contents = match cursor.get()? {
            PARCEL => {
                let (settled_below, root, manifest) = (cursor.get()?, cursor.get()?, cursor.run()?);
                Self::Parcel { settled_below, root, manifest, cargo: cursor.0 }
            }
            RECEIPT => Self::Receipt(read_answer(cursor)?),
            _ => return Err(LoadError::Corrupt("it is neither a parcel nor a receipt")),
        };
        Ok((waybill, contents))
    }
}

fn read_answer(mut cursor: Cursor<'_>) -> Result<Option<Answer>, LoadError> {
    let answer = match cursor.get()? {
        FORGOTTEN => None,
        ACCEPTED => Some((cursor.get()?, Verdict::Accepted(cursor.get()?))),
        REFUSED => Some((cursor.get()?, Verdict::Refused(cursor.text()?.into()))),
        _ => return Err(LoadError::Corrupt("a receipt has no verdict")),
    };
    cursor.finish()?;
    Ok(answer.map(|(digest, verdict)| Answer { digest, verdict }))
}

/// The payload of a packet whose checksums are right.
pub fn unseal(mut bytes: &[u8]) -> Result<Vec<u8>, LoadError> {
    Format::PACKET.read_header(&mut bytes)?;
    // No more is allocated than there are bytes.
    let payload = read_frame(&mut bytes, u64::MAX)?;
    Cursor(bytes).finish()?;
    Ok(payload)
}

/// Tells a parcel from another that got its number after the source went back to an older save.
pub fn digest(packet: &[u8]) -> u64 {
    let mut hasher = StateHasher::default();
    hasher.add_bytes(packet);
    hasher.finish().expect("bytes have a hash")
}
