//! Numbers, strings and runs of bytes. Reading checks every length against what is there.

use std::borrow::Borrow;

use super::plain::Plain;

/// Bytes that no writer could have made.
#[derive(Clone, Copy, Debug)]
pub struct Malformed(pub &'static str);

impl From<Malformed> for super::Fault {
    fn from(Malformed(what): Malformed) -> Self {
        format!("its data is corrupt: {what}")
    }
}

pub trait Put {
    fn put<P: Plain>(&mut self, value: P);

    /// Puts `count` values, and not their number.
    fn put_all<P: Plain>(&mut self, values: impl Iterator<Item: Borrow<P>>, count: usize);

    fn put_count(&mut self, count: usize) {
        self.put(u32::try_from(count).expect("no list in a snapshot has 2^32 items"));
    }

    fn put_list<P: Plain>(&mut self, values: &[P]) {
        self.put_count(values.len());
        self.put_all::<P>(values.iter(), values.len());
    }

    fn put_text(&mut self, text: &str) {
        self.put_list(text.as_bytes());
    }

    /// Puts what `write` does, after its length.
    fn put_run<R>(&mut self, write: impl FnOnce(&mut Self) -> R) -> R;
}

impl Put for Vec<u8> {
    #[inline]
    fn put<P: Plain>(&mut self, value: P) {
        let start = self.len();
        self.resize(start + P::SIZE, 0);
        value.store(&mut self[start..]);
    }

    #[inline]
    fn put_all<P: Plain>(&mut self, values: impl Iterator<Item: Borrow<P>>, count: usize) {
        let start = self.len();
        self.resize(start + count * P::SIZE, 0);
        let places = self[start..].chunks_exact_mut(P::SIZE.max(1));
        places.zip(values).for_each(|(bytes, value)| value.borrow().store(bytes));
    }

    fn put_run<R>(&mut self, write: impl FnOnce(&mut Self) -> R) -> R {
        self.put(0u64);
        let start = self.len();
        let result = write(self);
        (self.len() - start).store(&mut self[start - usize::SIZE..start]);
        result
    }
}

/// The bytes that are still to be read.
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    pub fn take(&mut self, count: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..count).ok_or(Malformed("a length or count runs past the end"))
    }

    #[inline]
    pub fn get<P: Plain>(&mut self) -> Result<P, Malformed> {
        P::fetch(self.take(P::SIZE)?).ok_or(Malformed("a value is out of range"))
    }

    pub fn count(&mut self) -> Result<usize, Malformed> {
        Ok(self.get::<u32>()? as usize)
    }

    #[inline]
    pub fn values<P: Plain>(&mut self, count: usize) -> Result<Vec<P>, Malformed> {
        let bytes = self.take(count.saturating_mul(P::SIZE))?;
        let mut values = Vec::with_capacity(count);
        values.extend((0..count).map_while(|index| P::fetch(&bytes[index * P::SIZE..][..P::SIZE])));
        if values.len() == count { Ok(values) } else { Err(Malformed("a value is out of range")) }
    }

    pub fn list<P: Plain>(&mut self) -> Result<Vec<P>, Malformed> {
        let count = self.count()?;
        self.values(count)
    }

    pub fn text(&mut self) -> Result<&'a str, Malformed> {
        let length = self.count()?;
        str::from_utf8(self.take(length)?).map_err(|_| Malformed("a name is not UTF-8"))
    }

    pub fn run(&mut self) -> Result<&'a [u8], Malformed> {
        let length = self.get()?;
        self.take(length)
    }

    pub fn finish(&self) -> Result<(), Malformed> {
        if self.0.is_empty() { Ok(()) } else { Err(Malformed("bytes are left over")) }
    }
}
