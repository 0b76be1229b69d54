//! The packet that opens a connection.

use netblob_core::{BitReader, BitWriter};

use crate::config::{Config, MAX_HISTORY};
use crate::packet::clock::TimeCode;
use crate::packet::codes::{self, Parsed};
use crate::registry::Listed;
use crate::tick::Clock;

/// The first byte.
pub(in crate::connection) const HELLO: u8 = 0x4E;
pub(in crate::connection) const VERSION: u8 = 2;

/// Optional parts of the protocol, one bit each. A connection uses those that both ends offer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Capabilities(u64);

impl Capabilities {
    pub(crate) const SCENES: Self = Self(1);

    pub(super) fn offered_by(config: &Config) -> Self {
        if config.scenes { Self::SCENES } else { Self::default() }
    }

    #[inline]
    pub(crate) fn has(self, wanted: Self) -> bool {
        self.0 & wanted.0 == wanted.0
    }
}

/// The settings that one end tells the other. Only the server's history, time code and clock are used.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Terms {
    pub(crate) history: u16,
    pub(crate) time_code: TimeCode,
    /// The last tick before the hello, so that a client's clock is valid as soon as it is connected.
    pub(crate) clock: Clock,
    pub(crate) capabilities: Capabilities,
}

pub(super) struct Hello {
    pub(super) digest: u64,
    pub(super) names_digest: u64,
    pub(super) blob_limits: [u64; 2],
    pub(super) terms: Terms,
    /// The sender has had a hello from the receiver.
    pub(super) heard: bool,
    /// And has found that the two can talk.
    pub(super) accepted: bool,
    /// The length of the sender's whole listing.
    pub(super) listing_len: usize,
    /// How much of the receiver's listing the sender holds.
    pub(super) held: usize,
    /// Where in the listing this packet's page starts.
    pub(super) first: usize,
}

impl Hello {
    /// Writes it with as much of the `page` as the buffer holds.
    pub(super) fn write(&self, buffer: &mut [u8], page: &[Listed]) -> Option<usize> {
        const CLOSING_BITS: usize = 2;
        let capacity = buffer.len() * 8;
        let mut w = BitWriter::new(buffer);
        w.write_bytes(&[HELLO, VERSION]);
        w.write_bits(self.digest, 64);
        w.write_bits(self.names_digest, 64);
        self.blob_limits.iter().for_each(|&limit| w.write_golomb(limit, 16));
        w.write_golomb(self.terms.history.into(), 6);
        let Terms { time_code, clock, .. } = self.terms;
        time_code.write(&mut w);
        codes::write_option(&mut w, (clock != Clock::default()).then_some(clock), |w, it| time_code.write_full(w, it));
        w.write_golomb(self.terms.capabilities.0, 0);
        w.write_bool(self.heard);
        w.write_bool(self.accepted);
        [self.listing_len, self.held, self.first].iter().for_each(|&count| w.write_golomb(count as u64, 0));
        for item in page {
            let start = w.checkpoint();
            w.write_bool(true);
            write_listed(&mut w, item);
            if w.bit_len() + CLOSING_BITS > capacity {
                w.rollback(start);
                break;
            }
        }
        // The ends of the page, and of the extensions.
        w.write_bits(0, CLOSING_BITS as u32);
        w.finish().ok()
    }

    /// Reads what follows the version.
    pub(super) fn read(mut r: BitReader<'_>) -> Parsed<(Self, Vec<Listed>)> {
        let count = |r: &mut BitReader<'_>| Parsed::Ok(codes::read_u32(r, 0)? as usize);
        let hello = Self {
            digest: r.read_bits(64)?,
            names_digest: r.read_bits(64)?,
            blob_limits: [r.read_golomb(16)?, r.read_golomb(16)?],
            terms: read_terms(&mut r)?,
            heard: r.read_bool()?,
            accepted: r.read_bool()?,
            listing_len: count(&mut r)?,
            held: count(&mut r)?,
            first: count(&mut r)?,
        };
        let mut page = Vec::new();
        while r.read_bool()? {
            page.push(read_listed(&mut r)?);
        }
        // This version knows no extension.
        while r.read_bool()? {
            r.read_golomb(0)?;
            codes::skip_counted(&mut r)?;
        }
        r.finish()?;
        Ok((hello, page))
    }
}

fn read_terms(r: &mut BitReader<'_>) -> Parsed<Terms> {
    let history = codes::read_at_most(r, 6, MAX_HISTORY.into(), "the history is too long")? as u16;
    let time_code = TimeCode::read(r)?;
    let clock = codes::read_option(r, |r| time_code.read_full(r))?.unwrap_or_default();
    Ok(Terms { history, time_code, clock, capabilities: Capabilities(r.read_golomb(0)?) })
}

fn write_listed(w: &mut BitWriter<'_>, item: &Listed) {
    match item {
        Listed::Type { key, schema, name } => {
            w.write_bool(true);
            w.write_bits(*key, 64);
            w.write_bits(*schema, 64);
            codes::write_text(w, name);
        }
        Listed::Name { starts_group, hash } => {
            w.write_bool(false);
            w.write_bool(*starts_group);
            w.write_bits((*hash).into(), 32);
        }
    }
}

fn read_listed(r: &mut BitReader<'_>) -> Parsed<Listed> {
    Ok(match r.read_bool()? {
        true => Listed::Type {
            key: r.read_bits(64)?,
            schema: r.read_bits(64)?,
            name: codes::read_text(r, &mut [0; 255])?.into(),
        },
        false => Listed::Name { starts_group: r.read_bool()?, hash: r.read_bits(32)? as u32 },
    })
}

/// What a hello says after its version, for a dump.
pub(in crate::connection) fn describe(rest: &[u8]) -> Parsed<String> {
    let (Hello { digest, blob_limits, terms, accepted, .. }, page) = Hello::read(BitReader::new(rest))?;
    let types: Vec<_> = page.iter().filter_map(Listed::type_name).collect();
    let history = terms.history;
    Ok(format!(
        "hello: digest {digest:016x}, limits {blob_limits:?}, history {history}, accepted {accepted}, {types:?}"
    ))
}
