//! Reads and writes numbers of any width, lowest bit first.

/// The most bits that one call can take.
pub const WIDEST: u32 = 56;

/// What is wrong with some bytes from the other side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Malformed(pub &'static str);

pub type Parsed<T> = Result<T, Malformed>;

#[derive(Default)]
pub struct BitWriter {
    /// Longer than what has been written, so that each write can store eight bytes.
    bytes: Vec<u8>,
    len: usize,
    /// The last byte, if that is partly written.
    tail: u64,
}

impl BitWriter {
    /// `value` is below 2^`bits`.
    #[inline(always)]
    pub fn put(&mut self, value: u64, bits: u32) {
        let (at, used) = (self.len / 8, (self.len % 8) as u32);
        if self.bytes.len() < at + 8 {
            self.grow();
        }
        let word = self.tail | value << used;
        (self.len, self.tail) = (self.len + bits as usize, word >> ((used + bits) & !7));
        self.bytes[at..at + 8].copy_from_slice(&word.to_le_bytes());
    }

    #[cold]
    fn grow(&mut self) {
        self.bytes.resize(2 * self.bytes.len() + 64, 0);
    }

    #[inline]
    pub fn flag(&mut self, is_set: bool) {
        self.put(is_set.into(), 1);
    }

    /// Seven bits at a time, each group with a flag for whether more follow.
    pub fn var(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.put(value & 0x7F | 0x80, 8);
            value >>= 7;
        }
        self.put(value, 8);
    }

    /// Elias's gamma code: a zero for each bit after the first, a one, and those bits.
    #[inline]
    pub fn gamma(&mut self, value: u32) {
        let width = value.ilog2();
        self.put(1 << width, width + 1);
        self.put(u64::from(value) ^ 1 << width, width);
    }

    /// Their number, and then the bytes.
    pub fn run(&mut self, bytes: &[u8]) {
        self.var(bytes.len() as u64);
        self.copy(bytes, 8 * bytes.len());
    }

    /// The first `bits` bits of `bytes`.
    pub fn copy(&mut self, bytes: &[u8], bits: usize) {
        let mut source = BitReader::new(bytes);
        for done in (0..bits).step_by(WIDEST as usize) {
            let width = (bits - done).min(WIDEST as usize) as u32;
            self.put(source.take(width).expect("it has that many bits"), width);
        }
    }

    /// Fills the last byte with zeros.
    pub fn pad(&mut self) {
        self.put(0, (self.len.wrapping_neg() % 8) as u32);
    }

    /// In bits.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len.div_ceil(8)]
    }

    /// Keeps the buffer, unless it is far larger than was needed.
    pub fn clear(&mut self) {
        if self.bytes.len() > (1 << 16) + self.len {
            self.bytes = Vec::new();
        }
        (self.len, self.tail) = (0, 0);
    }
}

pub struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    #[inline]
    pub fn take(&mut self, bits: u32) -> Parsed<u64> {
        let (at, used) = (self.position / 8, self.position % 8);
        if self.position + bits as usize > 8 * self.bytes.len() {
            return Err(Malformed("a packet ends early"));
        }
        self.position += bits as usize;
        let rest = &self.bytes[at..];
        let word = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut word = [0; 8];
            word[..rest.len()].copy_from_slice(rest);
            word
        });
        Ok(u64::from_le_bytes(word) >> used & !(u64::MAX << bits))
    }

    #[inline]
    pub fn flag(&mut self) -> Parsed<bool> {
        Ok(self.take(1)? == 1)
    }

    /// Below 2^63, so that counting on from it cannot overflow.
    pub fn var(&mut self) -> Parsed<u64> {
        let mut value = 0;
        for shift in (0..63).step_by(7) {
            let group = self.take(8)?;
            value |= (group & 0x7F) << shift;
            if group < 0x80 {
                return Ok(value);
            }
        }
        Err(Malformed("a number is too long"))
    }

    /// A [`var`](Self::var) that must fit a narrower type.
    pub fn small<T: TryFrom<u64>>(&mut self) -> Parsed<T> {
        self.var()?.try_into().map_err(|_| Malformed("a number is too large"))
    }

    pub fn gamma(&mut self) -> Parsed<u32> {
        for width in 0..32 {
            if self.flag()? {
                return Ok(1 << width | self.take(width)? as u32);
            }
        }
        Err(Malformed("a gap is too long"))
    }

    pub fn run(&mut self) -> Parsed<Vec<u8>> {
        (0..self.var()?).map(|_| Ok(self.take(8)? as u8)).collect()
    }

    pub fn finish(&mut self) -> Parsed<()> {
        let left = 8 * self.bytes.len() - self.position;
        let is_padding = left < 8 && self.take(left as u32)? == 0;
        if is_padding { Ok(()) } else { Err(Malformed("a packet goes on after its end")) }
    }
}
