//! The outer layer of a file: what it is, its version, and checksummed frames.
//!
//! ```text
//! file  = magic:8 bytes  version:u32  frame...
//! frame = length:u64  checksum of the payload:u64  checksum of those two:u64  payload
//! ```

use std::io::{self, Read, Write};

use twox_hash::XxHash3_64;

use super::error::LoadError;
use crate::codec::{Cursor, Plain, Put};

const VERSION: u32 = 1;

/// A kind of file.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    magic: &'static [u8; 8],
    name: &'static str,
}

impl Format {
    pub const SAVE: Self = Self { magic: b"NTHKSAVE", name: "save" };
    pub const REPLAY: Self = Self { magic: b"NTHKPLAY", name: "replay" };
    pub const PACKET: Self = Self { magic: b"NTHKMOVE", name: "packet" };

    pub fn write_header(self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(&[&self.magic[..], &VERSION.to_le_bytes()].concat())
    }

    pub fn read_header(self, input: &mut impl Read) -> Result<(), LoadError> {
        if !self.magic.starts_with(&read_up_to(input, self.magic.len() as u64)?) {
            return Err(LoadError::WrongFormat(self.name));
        }
        match Cursor(&read_exactly(input, u32::SIZE as u64)?).get()? {
            VERSION => Ok(()),
            found => Err(LoadError::Version { found, supported: VERSION }),
        }
    }
}

pub fn write_frame(out: &mut impl Write, payload: &[u8]) -> io::Result<()> {
    let mut head = Vec::new();
    head.put([payload.len() as u64, XxHash3_64::oneshot(payload)]);
    head.put(XxHash3_64::oneshot(&head));
    out.write_all(&head)?;
    out.write_all(payload)?;
    out.flush()
}

/// The next payload, if it has at most `limit` bytes.
pub fn read_frame(input: &mut impl Read, limit: u64) -> Result<Vec<u8>, LoadError> {
    let head = read_exactly(input, <[u64; 3]>::SIZE as u64)?;
    let [size, checksum, head_checksum] = Cursor(&head).get()?;
    if XxHash3_64::oneshot(&head[..<[u64; 2]>::SIZE]) != head_checksum {
        return Err(LoadError::Corrupt("the checksum of a frame's header is wrong"));
    }
    if size > limit {
        return Err(LoadError::TooLarge { size, limit });
    }
    let payload = read_exactly(input, size)?;
    if XxHash3_64::oneshot(&payload) != checksum {
        return Err(LoadError::Corrupt("a checksum is wrong"));
    }
    Ok(payload)
}

/// The payload of a save, which nothing may follow.
pub fn read_only_frame(input: &mut impl Read, limit: u64) -> Result<Vec<u8>, LoadError> {
    Format::SAVE.read_header(input)?;
    let payload = read_frame(input, limit)?;
    Cursor(&read_up_to(input, 1)?).finish()?;
    Ok(payload)
}

fn read_exactly(input: &mut impl Read, count: u64) -> Result<Vec<u8>, LoadError> {
    let bytes = read_up_to(input, count)?;
    if bytes.len() as u64 == count { Ok(bytes) } else { Err(LoadError::Truncated) }
}

/// The buffer grows with the bytes that arrive, not with the number that was promised.
fn read_up_to(input: &mut impl Read, count: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(count).read_to_end(&mut bytes)?;
    Ok(bytes)
}
