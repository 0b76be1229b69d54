//! The opening exchange, in which each side proves that it has the other's version, protocol and limits.
//!
//! Usually two digests show that. If either differs, the two sides exchange listings of their types, a packet's worth at
//! a time, so that each can name the types that do not match, or find that only names have changed.

mod compare;
mod hello;

use std::time::Duration;

use netblob_core::BitReader;

pub(crate) use hello::{Capabilities, Terms};
pub(super) use hello::{HELLO, VERSION, describe};

use crate::config::{Config, Side};
use crate::error::{DisconnectReason, PacketError};
use crate::packet::codes::Parsed;
use crate::registry::{Listed, Registry};
use crate::tick::Clock;
use hello::Hello;

const RESEND: Duration = Duration::from_millis(50);

/// The most that is kept of a peer's listing: this many items, with this many types among them.
const MAX_ITEMS: usize = 32_768;
const MAX_TYPES: usize = 4096;

/// The two listings, on their way across.
#[derive(Default)]
struct Exchange {
    encodings_differ: bool,
    theirs: Vec<Listed>,
    their_types: usize,
    /// How many of their items have come, kept or not.
    received: usize,
    /// How many of ours the peer holds.
    delivered: usize,
}

impl Exchange {
    /// Takes in a hello's page. Says whether the exchange has advanced.
    fn advance(&mut self, hello: &Hello, page: Vec<Listed>) -> bool {
        let before = (self.received, self.delivered);
        if hello.first == self.received {
            for item in page.into_iter().take(MAX_ITEMS - self.received) {
                self.received += 1;
                self.their_types += usize::from(item.type_name().is_some());
                if self.their_types <= MAX_TYPES {
                    self.theirs.push(item);
                }
            }
        }
        self.delivered = self.delivered.max(hello.held);
        before != (self.received, self.delivered)
    }

    fn mismatch(&self, registry: &Registry) -> Option<DisconnectReason> {
        let types = match self.encodings_differ {
            true => compare::differing_types(registry.listing(), &self.theirs),
            false => Some(compare::reordered_types(registry.listing(), &self.theirs)).filter(|t| !t.is_empty())?,
        };
        Some(DisconnectReason::SchemaMismatch { types })
    }
}

pub(super) struct Handshake {
    side: Side,
    ours: Terms,
    blob_limits: [u64; 2],
    /// The peer's terms, once its hello has arrived and matched.
    agreed: Option<Terms>,
    /// The peer has accepted ours.
    confirmed: bool,
    exchange: Option<Box<Exchange>>,
    last_sent: Option<Duration>,
}

impl Handshake {
    pub(super) fn new(side: Side, config: &Config, registry: &Registry) -> Self {
        Self {
            side,
            ours: Terms {
                history: config.history,
                time_code: registry.time_code(config),
                clock: Clock::default(),
                capabilities: Capabilities::offered_by(config),
            },
            blob_limits: [config.max_server_blob as u64, config.max_client_blob as u64],
            agreed: None,
            confirmed: false,
            exchange: None,
            last_sent: None,
        }
    }

    #[inline]
    pub(super) fn agreed(&self) -> Option<&Terms> {
        self.agreed.as_ref()
    }

    #[inline]
    pub(super) fn both_have(&self, wanted: Capabilities) -> bool {
        self.ours.capabilities.has(wanted) && self.agreed.as_ref().is_some_and(|terms| terms.capabilities.has(wanted))
    }

    #[inline]
    pub(super) fn set_clock(&mut self, clock: Clock) {
        self.ours.clock = clock;
    }

    /// The peer sends data only after it has accepted our hello.
    #[inline]
    pub(super) fn on_data(&mut self) {
        self.confirmed = true;
        self.exchange = None;
    }

    /// Reads a hello after its first byte. Returns the reason, if the two sides cannot talk.
    pub(super) fn read(&mut self, mut r: BitReader<'_>, registry: &Registry) -> Parsed<Option<DisconnectReason>> {
        let theirs = r.read_bits(8)? as u8;
        if theirs != VERSION {
            return match self.agreed {
                Some(_) => Err(PacketError::Malformed("a second hello has another version")),
                None => Ok(Some(DisconnectReason::VersionMismatch { ours: VERSION, theirs })),
            };
        }
        let (hello, page) = Hello::read(r)?;
        let encodings_differ = hello.digest != registry.digest();
        if self.agreed.is_none() && !encodings_differ && hello.blob_limits != self.blob_limits {
            return Ok(Some(DisconnectReason::LimitMismatch));
        }
        if self.agreed.is_none() && (encodings_differ || hello.names_digest != registry.names_digest()) {
            self.exchange.get_or_insert_default().encodings_differ |= encodings_differ;
        }
        if let Some(exchange) = &mut self.exchange {
            let has_advanced = exchange.advance(&hello, page);
            if has_advanced {
                self.last_sent = None;
            }
            if self.agreed.is_none() {
                if exchange.received < hello.listing_len.min(MAX_ITEMS) {
                    return Ok(None);
                }
                // Ending before the peer holds our listing would leave it without the names.
                let peer_holds_ours = hello.heard && exchange.delivered >= registry.listing().len().min(MAX_ITEMS);
                if !peer_holds_ours {
                    return Ok(None);
                }
                if let Some(mismatch) = exchange.mismatch(registry) {
                    return Ok(Some(mismatch));
                }
                self.last_sent = None;
            }
        }
        self.agreed.get_or_insert(hello.terms);
        self.confirmed |= hello.accepted;
        Ok(None)
    }

    /// The differences, if the protocols are known to differ.
    pub(super) fn mismatch(&self, registry: &Registry) -> Option<DisconnectReason> {
        self.exchange.as_ref()?.mismatch(registry)
    }

    fn has_heard(&self) -> bool {
        self.agreed.is_some() || self.exchange.is_some()
    }

    /// The server speaks only to a client that has spoken.
    #[inline]
    pub(super) fn is_due(&self, now: Duration) -> bool {
        !self.confirmed
            && (self.side == Side::Client || self.has_heard())
            && self.last_sent.is_none_or(|at| now - at >= RESEND)
    }

    pub(super) fn write(&mut self, buffer: &mut [u8], now: Duration, registry: &Registry) -> Option<usize> {
        let listing = registry.listing();
        let (held, first) = self.exchange.as_ref().map_or((0, listing.len()), |e| (e.received, e.delivered));
        let hello = Hello {
            digest: registry.digest(),
            names_digest: registry.names_digest(),
            blob_limits: self.blob_limits,
            terms: self.ours,
            heard: self.has_heard(),
            accepted: self.agreed.is_some(),
            listing_len: listing.len(),
            held,
            first,
        };
        let len = hello.write(buffer, listing.get(first..).unwrap_or_default())?;
        self.last_sent = Some(now);
        Some(len)
    }
}
