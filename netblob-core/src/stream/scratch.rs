//! A buffer for output whose size is not known beforehand.

use alloc::vec::Vec;

use super::BitWriter;
use super::writer::Context;
use crate::export::Export;
use crate::ids::ConnectionId;

/// A reusable, growing buffer. The default one collects exports beside the bits.
#[derive(Debug, Default)]
pub struct Scratch {
    buf: Vec<u8>,
    bit_len: usize,
    context: Context,
    inline_exports: bool,
}

impl Scratch {
    const FIRST_SIZE: usize = 256;

    /// One that writes references and names into the bits, as the codec does without a runtime.
    pub fn inline() -> Self {
        Self { inline_exports: true, ..Self::default() }
    }

    /// Replaces the contents with what `write` writes. If that does not fit, the buffer grows and
    /// `write` runs again.
    #[inline]
    pub fn encode<E>(
        &mut self,
        connection: Option<ConnectionId>,
        mut write: impl FnMut(&mut BitWriter<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.buf.is_empty() {
            self.buf.resize(Self::FIRST_SIZE, 0);
        }
        self.bit_len = 0;
        self.context.connection = connection;
        self.context.asked_connection = false;
        loop {
            self.context.exports.clear();
            let mut writer = BitWriter::new(&mut self.buf);
            writer.context = (!self.inline_exports).then_some(&mut self.context);
            write(&mut writer)?;
            let bit_len = writer.bit_len();
            if writer.fits() {
                self.bit_len = bit_len;
                return Ok(());
            }
            self.buf.resize((bit_len / 8 + 8).max(self.buf.len() * 2), 0);
        }
    }

    /// As [`Scratch::encode`], for bits that cannot be refused and that are the same for every connection.
    #[inline]
    pub fn write(&mut self, mut write: impl FnMut(&mut BitWriter<'_>)) {
        let Ok(()) = self.encode(None, |w| {
            write(w);
            Ok::<(), core::convert::Infallible>(())
        });
    }

    /// The bits, with the last byte padded by zeros.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.buf[..self.bit_len.div_ceil(8)]
    }

    /// The number of bits.
    #[inline]
    pub fn bit_len(&self) -> usize {
        self.bit_len
    }

    /// The references and names, in the order in which they were written.
    #[inline]
    pub fn exports(&self) -> &[Export] {
        &self.context.exports
    }

    /// Whether a codec asked for the connection, so that the bits suit that one alone.
    #[inline]
    pub fn asked_connection(&self) -> bool {
        self.context.asked_connection
    }
}
