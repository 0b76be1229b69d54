//! What the server keeps for each client, and a client for its server: a connection with its blobs and names.

use std::time::Duration;

use netblob_core::ConnectionId;

use crate::blob::{Blob, Delivered, Envelope, Limits, Receiver, Sender};
use crate::config::{Config, Side};
use crate::connection::{Connection, Incoming, Outcome, Packet};
use crate::packet::codes::Parsed;
use crate::packet::exports::{Exporter, Importer};
use crate::packet::trail::Step;
use crate::registry::Registry;
use crate::stats::Stats;
use crate::tick::{Clock, Tick};

pub(crate) struct Endpoint {
    pub(crate) connection: Connection,
    pub(crate) sender: Sender,
    pub(crate) receiver: Receiver,
    pub(crate) exporter: Exporter,
    pub(crate) importer: Importer,
}

impl Endpoint {
    pub(crate) fn new(side: Side, config: &Config, now: Duration) -> Self {
        Self {
            connection: Connection::new(side, config, now),
            sender: Sender::new(config, side),
            receiver: Receiver::new(Limits::new(config, side.other())),
            exporter: Exporter::default(),
            importer: Importer::default(),
        }
    }

    #[inline]
    pub(crate) fn tick(&mut self, now: Duration, registry: &Registry) {
        self.connection.tick(now, registry);
        self.receiver.tick(self.connection.now());
        self.sender.tick();
    }

    /// Tells the blobs, the names and `objects` what became of their packets. Returns the oldest packet still tracked,
    /// if anything did.
    #[inline]
    pub(crate) fn settle(&mut self, mut objects: impl FnMut(Outcome)) -> Option<u64> {
        let mut any = false;
        while let Some(outcome) = self.connection.poll_outcome() {
            self.sender.settle(outcome.sequence, outcome.fate);
            self.receiver.settle(outcome.sequence, outcome.fate);
            self.exporter.settle(outcome.sequence, outcome.fate);
            objects(outcome);
            any = true;
        }
        any.then(|| {
            let oldest = self.connection.oldest_tracked();
            self.sender.journal.forget_before(oldest);
            self.receiver.journal.forget_before(oldest);
            self.exporter.journal.forget_before(oldest);
            oldest
        })
    }

    /// Reads the rest of a packet, from its blob section on. Only if all of it is sound does any of it count.
    pub(crate) fn accept(
        &mut self,
        incoming: Incoming<'_>,
        registry: &Registry,
        out: &mut Vec<Delivered>,
    ) -> Parsed<()> {
        let result = self.read_and_commit(incoming, registry, out);
        self.receiver.unstage();
        result
    }

    fn read_and_commit(
        &mut self,
        mut incoming: Incoming<'_>,
        registry: &Registry,
        out: &mut Vec<Delivered>,
    ) -> Parsed<()> {
        let credit = self.receiver.read(&mut incoming.r, registry, &mut self.importer)?;
        self.receiver.trail.mark(&incoming.r, || Step::End);
        let sequence = incoming.sequence;
        self.connection.accept(incoming)?;
        self.importer.commit();
        if let Some(credit) = credit {
            self.sender.on_credit(sequence, credit);
        }
        Ok(self.receiver.commit(sequence, self.connection.now(), registry, out)?)
    }

    /// Starts a data packet, if the connection, the blobs or the `objects` have a reason for one.
    #[inline]
    pub(crate) fn begin<'a>(&mut self, buffer: &'a mut [u8], objects: bool) -> Option<Packet<'a>> {
        if !self.connection.may_send() {
            return None;
        }
        let allowance = match objects || self.sender.has_work() {
            true => self.connection.allowance(self.sender.is_urgent()),
            false => 0,
        };
        let due = allowance > 0 || self.connection.must_send() || self.receiver.credit_to_announce().is_some();
        due.then(|| self.connection.begin(buffer, allowance))
    }

    /// Writes the blob section and ends the packet. Returns its sequence number and length.
    pub(crate) fn finish(&mut self, mut packet: Packet<'_>, clock: Clock, registry: &Registry) -> Option<(u64, usize)> {
        let credit = self.receiver.credit_to_announce().filter(|_| packet.room() >= 8);
        self.sender.write(&mut packet, credit, registry.blobs.len(), &mut self.exporter);
        let (sequence, len) = self.connection.finish(packet, clock)?;
        if let Some(steps) = credit {
            self.receiver.on_announced(steps);
        }
        self.sender.journal.seal(sequence);
        self.receiver.journal.seal(sequence);
        self.exporter.journal.seal(sequence);
        Some((sequence, len))
    }

    pub(crate) fn stats(&self) -> Stats {
        Stats {
            resends: self.sender.resent,
            blobs_dropped_unsent: self.sender.dropped,
            blobs_dropped_received: self.receiver.dropped,
            blobs_pending: self.sender.pending,
            ..self.connection.stats()
        }
    }
}

/// A delivered blob of the type with this wire index, as the game gets it.
#[inline]
pub(crate) fn to_blob(
    blob: Delivered,
    index: u32,
    sender: Option<ConnectionId>,
    tick: Tick,
    registry: &Registry,
) -> Blob {
    let kind = &registry.blobs[index as usize];
    let envelope = Envelope { sender, target: blob.target, delivery: blob.delivery, tick };
    Blob { id: kind.id, name: kind.name, payload: blob.payload, envelope }
}
