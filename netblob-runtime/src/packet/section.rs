//! The kinds of section that a data packet is a list of.

use netblob_core::{BitReader, BitWriter};

use super::codes::Parsed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Section {
    End,
    Blobs,
    Records,
    Despawns,
    Credit,
    Synced,
    Known,
    /// The tick in which the blobs after it were sent.
    Sent,
    Inputs,
    InputReport,
    SpawnAnswers,
    Status,
    /// One that a later version has added. It starts with its length, so that it can be passed over.
    Unknown(u64),
}

impl Section {
    /// The three usual kinds take two bits. The fourth value of those is followed by a number.
    #[inline]
    pub(crate) fn write(self, w: &mut BitWriter<'_>) {
        let number = match self {
            Self::End => return w.write_bits(0, 2),
            Self::Blobs => return w.write_bits(1, 2),
            Self::Records => return w.write_bits(2, 2),
            Self::Despawns => 0,
            Self::Credit => 1,
            Self::Synced => 2,
            Self::Known => 3,
            Self::Sent => 4,
            Self::Inputs => 5,
            Self::InputReport => 6,
            Self::SpawnAnswers => 7,
            Self::Status => 8,
            Self::Unknown(number) => number,
        };
        w.write_bits(3, 2);
        w.write_golomb(number, 0);
    }

    #[inline]
    pub(crate) fn read(r: &mut BitReader<'_>) -> Parsed<Self> {
        Ok(match r.read_bits(2)? {
            0 => Self::End,
            1 => Self::Blobs,
            2 => Self::Records,
            _ => match r.read_golomb(0)? {
                0 => Self::Despawns,
                1 => Self::Credit,
                2 => Self::Synced,
                3 => Self::Known,
                4 => Self::Sent,
                5 => Self::Inputs,
                6 => Self::InputReport,
                7 => Self::SpawnAnswers,
                8 => Self::Status,
                number => Self::Unknown(number),
            },
        })
    }
}
