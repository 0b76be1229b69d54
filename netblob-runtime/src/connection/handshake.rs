//! The opening exchange, in which each side proves that it has the other's version, protocol and limits.
//!
//! ```text
//! hello = 0x4E version:8 digest:64 golomb16(max server blob) golomb16(max client blob) golomb6(history)
//!         heard:1 golomb0(types) golomb0(types of the peer's held) golomb0(first) (1 key:64 schema:64 text)* 0
//! ```
//!
//! Types are listed only once the digests are known to differ, a packet's worth at a time, so that each side can name
//! the ones that do not match.

use std::collections::BTreeMap;
use std::time::Duration;

use netblob_core::{BitReader, BitWriter};

use crate::config::{Config, MAX_HISTORY, Side};
use crate::error::{DisconnectReason, PacketError};
use crate::packet::codes::{self, Parsed};
use crate::registry::{Registry, Signature};

pub(super) const HELLO: u8 = 0x4E;
pub(super) const VERSION: u8 = 1;
const RESEND: Duration = Duration::from_millis(50);

/// The most types that are kept from a peer whose protocol differs.
const MAX_TYPES: usize = 4096;

struct Hello {
    digest: u64,
    limits: [u64; 2],
    history: u16,
    heard: bool,
    types: usize,
    held: usize,
    first: usize,
    page: Vec<Signature>,
}

impl Hello {
    fn read(r: &mut BitReader<'_>) -> Parsed<Self> {
        let count = |r: &mut BitReader<'_>| Parsed::Ok(codes::read_u32(r, 0)? as usize);
        let mut hello = Self {
            digest: r.read_bits(64)?,
            limits: [r.read_golomb(16)?, r.read_golomb(16)?],
            history: codes::read_at_most(r, 6, MAX_HISTORY.into(), "the history is too long")? as u16,
            heard: r.read_bool()?,
            types: count(r)?,
            held: count(r)?,
            first: count(r)?,
            page: Vec::new(),
        };
        while r.read_bool()? {
            let (key, schema) = (r.read_bits(64)?, r.read_bits(64)?);
            hello.page.push(Signature { key, schema, name: codes::read_text(r, &mut [0; 255])?.to_owned() });
        }
        Ok(hello)
    }
}

/// What a hello says after its version, for a dump.
pub(super) fn describe(rest: &[u8]) -> Parsed<String> {
    let Hello { digest, limits, history, heard, types, page, .. } = Hello::read(&mut BitReader::new(rest))?;
    let listed: Vec<_> = page.iter().map(|signature| &signature.name).collect();
    Ok(format!(
        "hello: digest {digest:016x}, limits {limits:?}, history {history}, heard {heard}, {types} types {listed:?}"
    ))
}

/// The two lists of types, on their way across.
#[derive(Default)]
struct Comparison {
    theirs: Vec<Signature>,
    /// How many of ours the peer holds.
    delivered: usize,
}

pub(super) struct Handshake {
    side: Side,
    /// The peer's history, once its hello has arrived and matched.
    pub(super) peer_history: Option<u16>,
    /// The peer has our hello.
    confirmed: bool,
    comparison: Option<Comparison>,
    last_sent: Option<Duration>,
}

impl Handshake {
    pub(super) fn new(side: Side) -> Self {
        Self { side, peer_history: None, confirmed: false, comparison: None, last_sent: None }
    }

    #[inline]
    pub(super) fn is_complete(&self) -> bool {
        self.peer_history.is_some()
    }

    /// The peer sends data only after it has our hello.
    pub(super) fn on_data(&mut self) {
        self.confirmed = true;
    }

    /// Reads a hello after its first byte. Returns the reason, if the two sides cannot talk.
    pub(super) fn read(
        &mut self,
        mut r: BitReader<'_>,
        registry: &Registry,
        config: &Config,
    ) -> Parsed<Option<DisconnectReason>> {
        let theirs = r.read_bits(8)? as u8;
        if theirs != VERSION {
            return match self.is_complete() {
                true => Err(PacketError::Malformed("a second hello has another version")),
                false => Ok(Some(DisconnectReason::VersionMismatch { ours: VERSION, theirs })),
            };
        }
        let hello = Hello::read(&mut r)?;
        r.finish()?;
        if self.is_complete() {
            self.confirmed |= hello.heard;
        } else if hello.digest != registry.digest {
            return Ok(self.compare(hello, registry));
        } else if hello.limits != limits(config) {
            return Ok(Some(DisconnectReason::LimitMismatch));
        } else {
            (self.peer_history, self.confirmed) = (Some(hello.history), hello.heard);
        }
        Ok(None)
    }

    fn compare(&mut self, hello: Hello, registry: &Registry) -> Option<DisconnectReason> {
        let comparison = self.comparison.get_or_insert_default();
        let before = (comparison.theirs.len(), comparison.delivered);
        if hello.first == comparison.theirs.len() {
            comparison.theirs.extend(hello.page.into_iter().take(MAX_TYPES - hello.first));
        }
        comparison.delivered = comparison.delivered.max(hello.held);
        if before != (comparison.theirs.len(), comparison.delivered) {
            self.last_sent = None;
        }
        let have_theirs = comparison.theirs.len() >= hello.types.min(MAX_TYPES);
        let have_ours = hello.heard && comparison.delivered >= registry.signatures.len().min(MAX_TYPES);
        (have_theirs && have_ours).then(|| self.mismatch(registry)).flatten()
    }

    /// The differences, if the protocols are known to differ.
    pub(super) fn mismatch(&self, registry: &Registry) -> Option<DisconnectReason> {
        let mut unmatched = BTreeMap::new();
        for signature in self.comparison.as_ref()?.theirs.iter().chain(&registry.signatures) {
            let key = (signature.key, signature.schema);
            if unmatched.remove(&key).is_none() {
                unmatched.insert(key, signature.name.clone());
            }
        }
        let mut types: Vec<String> = unmatched.into_values().collect();
        types.sort();
        types.dedup();
        Some(DisconnectReason::SchemaMismatch { types })
    }

    fn has_heard(&self) -> bool {
        self.is_complete() || self.comparison.is_some()
    }

    /// The server speaks only to a client that has spoken.
    #[inline]
    pub(super) fn is_due(&self, now: Duration) -> bool {
        !self.confirmed
            && (self.side == Side::Client || self.has_heard())
            && self.last_sent.is_none_or(|at| now - at >= RESEND)
    }

    pub(super) fn write(
        &mut self,
        buffer: &mut [u8],
        now: Duration,
        registry: &Registry,
        config: &Config,
    ) -> Option<usize> {
        let capacity = buffer.len() * 8;
        let mut w = BitWriter::new(buffer);
        w.write_bytes(&[HELLO, VERSION]);
        w.write_bits(registry.digest, 64);
        for limit in limits(config) {
            w.write_golomb(limit, 16);
        }
        w.write_golomb(config.history.into(), 6);
        w.write_bool(self.has_heard());
        let ours = &registry.signatures;
        let (held, first) = self.comparison.as_ref().map_or((0, ours.len()), |c| (c.theirs.len(), c.delivered));
        for count in [ours.len(), held, first] {
            w.write_golomb(count as u64, 0);
        }
        for signature in ours.iter().skip(first) {
            if w.bit_len() + 2 + 8 * (17 + signature.name.len()) > capacity {
                break;
            }
            w.write_bool(true);
            w.write_bits(signature.key, 64);
            w.write_bits(signature.schema, 64);
            codes::write_text(&mut w, &signature.name);
        }
        w.write_bool(false);
        let len = w.finish().ok()?;
        self.last_sent = Some(now);
        Some(len)
    }
}

fn limits(config: &Config) -> [u64; 2] {
    [config.max_server_blob as u64, config.max_client_blob as u64]
}
