//! Which of a fixed number of parts changed. Each part's change follows right after the bits that name it.

use crate::codec::DecodeResult;
use crate::error::DecodeErrorKind;
use crate::stream::{BitReader, BitWriter};

/// Up to this many parts take a bit each. More are named by the gaps between them.
const BIT_EACH: usize = 8;

/// Goes through the parts in rising order, for writing or for reading.
pub struct Indices {
    count: usize,
    /// The first part that has not been passed.
    next: usize,
}

impl Indices {
    /// Starts before the first of `count` parts.
    #[inline]
    pub fn new(count: usize) -> Self {
        Self { count, next: 0 }
    }

    /// Whether nothing is written, as there is only one part, which then counts as changed.
    pub(crate) fn is_implied(&self) -> bool {
        self.count == 1
    }

    /// Names a part after those that have been named.
    #[inline]
    pub fn write(&mut self, index: usize, w: &mut BitWriter<'_>) {
        let gap = index - self.next;
        self.next = index + 1;
        match self.count {
            1 => {}
            ..=BIT_EACH => w.write_bits(1 << gap, gap as u32 + 1),
            _ => {
                w.write_bool(true);
                w.write_golomb(gap as u64, 0);
            }
        }
    }

    /// Says that no further part changed.
    #[inline]
    pub fn finish(&self, w: &mut BitWriter<'_>) {
        let left = self.count - self.next;
        w.write_bits(0, if self.count <= BIT_EACH { left as u32 } else { left.min(1) as u32 });
    }

    /// The next part that changed.
    #[inline]
    pub fn read(&mut self, r: &mut BitReader<'_>) -> DecodeResult<Option<usize>> {
        while self.next < self.count {
            let is_changed = self.is_implied() || r.read_bool()?;
            let gap = match (is_changed, self.count <= BIT_EACH) {
                (true, true) => 0,
                (true, false) => r.read_golomb(0)?,
                (false, true) => {
                    self.next += 1;
                    continue;
                }
                (false, false) => break,
            };
            if gap >= (self.count - self.next) as u64 {
                return Err(DecodeErrorKind::OutOfRange.into());
            }
            self.next += gap as usize + 1;
            return Ok(Some(self.next - 1));
        }
        Ok(None)
    }
}
