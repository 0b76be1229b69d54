//! A receiver that never answers. It holds what the real one would, so that names and differences can be read.

use std::ops::Range;
use std::time::Duration;

use super::explain::Explanation;
use super::span::{Purpose, Span};
use crate::blob::{Content, Delivered};
use crate::config::{Config, Side};
use crate::connection::{Connection, Incoming};
use crate::endpoint::Endpoint;
use crate::error::Violation;
use crate::packet::codes::Parsed;
use crate::registry::Registry;
use crate::replication::{Mirror, News, Reader};

pub(super) struct Listener {
    sender: Side,
    endpoint: Endpoint,
    reader: Reader,
    mirror: Mirror,
    delivered: Vec<Delivered>,
}

impl Listener {
    pub(super) fn new(sender: Side, config: &Config) -> Self {
        Self {
            sender,
            endpoint: Endpoint::new(sender.other(), config, Duration::ZERO),
            reader: Reader::default(),
            mirror: Mirror::new(config.max_objects),
            delivered: Vec::new(),
        }
    }

    /// Reads the sender's next packet. Those spans that were not assembled add up to all of its bits.
    pub(super) fn hear(&mut self, packet: &[u8], verbose: bool, registry: &Registry, config: &Config) -> Vec<Span> {
        let mut out = Explanation::new(registry, verbose);
        let read = self
            .endpoint
            .connection
            .open(Duration::ZERO, packet, registry, config)
            .and_then(|data| data.map_or(Ok(false), |data| self.read_data(data, registry, &mut out)));
        self.delivered.clear();
        let rest = packet.len() * 8 - out.explained();
        match (read, Connection::overhear_control(packet)) {
            (Ok(true), _) => {
                out.overhead(Purpose::Padding, rest, || "request for an acknowledgement, and padding".into())
            }
            (Ok(false), Some(text)) => out.overhead(Purpose::Handshake, rest, || text),
            (Ok(false), None) => out.overhead(Purpose::Unread, rest, || self.excuse()),
            (Err(error), _) => {
                self.endpoint.connection.refuse(&error);
                out.overhead(Purpose::Unread, rest, || format!("refused: {error}"));
            }
        }
        out.into_spans()
    }

    /// Why a receiver would ignore the packet.
    fn excuse(&self) -> String {
        match (self.endpoint.connection.closed(), self.endpoint.connection.peer_history()) {
            (Some(reason), _) => format!("ignored, as the connection has ended: {reason}"),
            (None, None) => "ignored, as no matching hello came before it".into(),
            (None, Some(_)) => "ignored, as it is a duplicate or out of date".into(),
        }
    }

    /// Returns false if the packet is too old to be understood.
    fn read_data(&mut self, mut data: Incoming<'_>, registry: &Registry, out: &mut Explanation<'_>) -> Parsed<bool> {
        let Self { endpoint, reader, mirror, .. } = self;
        let sequence = data.sequence;
        out.overhead(Purpose::Header, Connection::HEADER_BITS, || format!("data packet {sequence}"));
        let acked = endpoint.connection.overhear_ack();
        out.overhead(Purpose::Ack, data.r.position() - Connection::HEADER_BITS, || acknowledgement(acked));
        endpoint.importer.discard();
        if self.sender == Side::Server {
            mirror.history = endpoint.connection.peer_history().unwrap_or_default().into();
            reader.trail.start(data.r.position());
            let understood = reader.read_section(&mut data.r, sequence, mirror, registry, &mut endpoint.importer);
            out.follow(reader.trail.drain());
            if !understood? {
                return Ok(false);
            }
            if let bits @ 1.. = data.r.position() - out.explained() {
                out.overhead(Purpose::Framing, bits, || "end of objects".into());
            }
        }
        endpoint.receiver.trail.start(data.r.position());
        let accepted = endpoint.accept(data, registry, &mut self.delivered);
        out.follow(endpoint.receiver.trail.drain());
        accepted?;
        if self.sender == Side::Server {
            reader.keep_clock(sequence);
            self.commit_objects(registry)?;
        }
        self.take_blobs(registry, out).map(|()| true)
    }

    fn take_blobs(&mut self, registry: &Registry, out: &mut Explanation<'_>) -> Parsed<()> {
        for blob in std::mem::take(&mut self.delivered) {
            self.endpoint.receiver.release(blob.delivery, &blob.payload);
            if blob.content == Content::Snapshot {
                self.reader.trail.start(0);
                let read = self.reader.read_snapshot(&blob.payload, &self.mirror, registry);
                out.follow_snapshot(self.reader.trail.drain());
                read.map_err(|_| Violation::BrokenObject)?;
                self.commit_objects(registry)?;
            }
        }
        Ok(())
    }

    fn commit_objects(&mut self, registry: &Registry) -> Parsed<()> {
        let committed = self.mirror.commit(&mut self.reader.section, registry);
        while let Some(notice) = self.mirror.notices.pop() {
            if matches!(notice.news, News::Despawned(_)) {
                self.mirror.despawn_polled(notice.id);
            }
        }
        Ok(self.endpoint.connection.end_on(committed)?)
    }
}

fn acknowledgement(ranges: &[Range<u64>]) -> String {
    let ranges: Vec<_> = ranges.iter().map(|range| format!("{}..={}", range.start, range.end - 1)).collect();
    format!("acknowledges {}", if ranges.is_empty() { "nothing".into() } else { ranges.join(", ") })
}
