//! What the server keeps for each client, and a client for its server: a connection with its blobs and names.
//! `receive` reads its packets, and `scheduler` fills them.

mod receive;
mod scheduler;
mod status;

use std::time::Duration;

pub(crate) use receive::Inbox;
pub(crate) use scheduler::{Clearance, Objects};

use crate::blob::{Delivered, Limits, Receiver, Sender};
use crate::config::{Config, Side};
use crate::connection::{Capabilities, Connection, Outcome};
use crate::error::DisconnectReason;
use crate::packet::exports::{Exporter, Importer};
use crate::packet::trail::Trail;
use crate::packet::writer::Allowance;
use crate::registry::Registry;
use crate::stats::Stats;
use crate::steering::Feedback;
use scheduler::Scheduler;
use status::StatusExchange;

pub(crate) struct Endpoint {
    pub(crate) connection: Connection,
    pub(crate) sender: Sender,
    pub(crate) receiver: Receiver,
    /// What the last packet said of this end's input.
    pub(crate) feedback: Feedback,
    scheduler: Scheduler,
    status: StatusExchange,
    exporter: Exporter,
    importer: Importer,
    trail: Trail,
    /// The blobs of the packet being read whose turn has come.
    delivered: Vec<Delivered>,
    /// What the packets since the last tick have cost to read.
    inbound_work: usize,
    /// The connection is to end when its blobs have been delivered, or at this time.
    close_by: Option<Duration>,
}

/// A packet that has been written.
pub(crate) struct Written {
    pub(crate) len: usize,
    /// Its number, if it is a data packet.
    pub(crate) sequence: Option<u64>,
}

impl Endpoint {
    pub(crate) fn new(side: Side, config: &Config, registry: &Registry, now: Duration) -> Self {
        Self {
            connection: Connection::new(side, config, registry, now),
            sender: Sender::new(config, side, registry, now),
            receiver: Receiver::new(Limits::new(config, side.other())),
            feedback: Feedback::default(),
            scheduler: Scheduler::new(),
            status: StatusExchange::default(),
            exporter: Exporter::default(),
            importer: Importer::default(),
            trail: Trail::default(),
            delivered: Vec::new(),
            inbound_work: 0,
            close_by: None,
        }
    }

    /// An endpoint that never answers, and leaves a trail of what it reads.
    pub(crate) fn listener(side: Side, config: &Config, registry: &Registry) -> Self {
        let mut endpoint = Self { trail: Trail::recording(), ..Self::new(side, config, registry, Duration::ZERO) };
        endpoint.connection.only_listen();
        endpoint
    }

    /// Whether it takes new blobs.
    #[inline]
    pub(crate) fn is_open(&self) -> bool {
        self.connection.closed().is_none() && self.close_by.is_none()
    }

    #[inline]
    pub(crate) fn uses_scenes(&self) -> bool {
        self.connection.both_have(Capabilities::SCENES)
    }

    pub(crate) fn close_after_blobs(&mut self, timeout: Duration) {
        self.close_by.get_or_insert(self.connection.now().saturating_add(timeout));
    }

    /// Due after a tick's acknowledgements have been settled.
    #[inline]
    pub(crate) fn close_if_done(&mut self) {
        if self.close_by.is_some_and(|deadline| self.sender.pending() == 0 || self.connection.now() > deadline) {
            self.connection.close(DisconnectReason::Closed);
        }
    }

    pub(crate) fn trail(&mut self) -> &mut Trail {
        &mut self.trail
    }

    #[inline]
    pub(crate) fn tick(&mut self, now: Duration, registry: &Registry, config: &Config) {
        self.connection.tick(now, registry);
        self.receiver.tick(self.connection.now());
        self.sender.tick(self.connection.now());
        self.scheduler.tick(&mut self.sender, config);
        self.inbound_work = 0;
    }

    /// Tells the blobs, the names and `objects` what became of their packets. Returns the oldest packet still tracked,
    /// if anything did.
    #[inline]
    pub(crate) fn settle(&mut self, mut objects: impl FnMut(Outcome)) -> Option<u64> {
        let mut any = false;
        while let Some(outcome) = self.connection.poll_outcome() {
            self.sender.on_fate(outcome.sequence, outcome.fate);
            self.receiver.on_fate(outcome.sequence, outcome.fate);
            self.exporter.on_fate(outcome.sequence, outcome.fate);
            if self.status.is_unconfirmed() && self.status.on_fate(outcome) {
                self.connection.request_packet();
            }
            objects(outcome);
            any = true;
        }
        any.then(|| {
            let oldest = self.connection.oldest_tracked();
            self.sender.forget_before(oldest);
            self.receiver.forget_before(oldest);
            self.exporter.forget_before(oldest);
            oldest
        })
    }

    /// Writes a hello or a farewell, if one is due.
    #[inline]
    pub(crate) fn poll_control(&mut self, buffer: &mut [u8], registry: &Registry) -> Option<Written> {
        self.connection.poll_control(buffer, registry).map(|len| Written { len, sequence: None })
    }

    /// Writes the next packet, if anything has a reason for one.
    #[inline]
    pub(crate) fn transmit(
        &mut self,
        buffer: &mut [u8],
        objects: &mut impl Objects,
        registry: &Registry,
        config: &Config,
    ) -> Option<Written> {
        if let Some(written) = self.poll_control(buffer, registry) {
            return Some(written);
        }
        if !self.connection.may_send() {
            return None;
        }
        let is_urgent = self.sender.has_urgent() || objects.input_is_due();
        let allowance = match is_urgent || self.scheduler.has_work(&self.sender, objects) || objects.claim_is_due() {
            true => self.connection.request_allowance(buffer.len()),
            false => Allowance::default(),
        };
        let may_fill = allowance.ordinary > 0 || (allowance.urgent > 0 && is_urgent);
        if !may_fill && !self.connection.must_send() && !self.receiver.has_credit_to_announce() {
            return None;
        }
        self.write_data(buffer, may_fill.then_some(allowance), objects, config)
    }

    fn write_data(
        &mut self,
        buffer: &mut [u8],
        allowance: Option<Allowance>,
        objects: &mut impl Objects,
        config: &Config,
    ) -> Option<Written> {
        let uses_scenes = self.uses_scenes();
        let mut packet = self.connection.begin(buffer, &mut self.exporter);
        let clock = objects.write_clock(&mut packet);
        if uses_scenes {
            self.sender.date_blobs_from(clock.tick);
        }
        self.status.write(&mut packet);
        if self.receiver.has_credit_to_announce() {
            self.receiver.announce_credit(&mut packet);
        }
        if let Some(allowance) = allowance {
            self.scheduler.fill(&mut packet, allowance, &mut self.sender, objects, config);
        }
        let (sequence, len) = self.connection.finish(packet, clock)?;
        self.sender.on_packet_sent(sequence);
        self.receiver.on_packet_sent(sequence);
        self.exporter.on_packet_sent(sequence);
        self.status.on_packet_sent(sequence);
        Some(Written { len, sequence: Some(sequence) })
    }

    pub(crate) fn stats(&self) -> Stats {
        let mut stats = self.connection.stats();
        self.sender.add_to(&mut stats);
        stats.blobs_dropped_received = self.receiver.dropped();
        stats.scheduler_steps = self.scheduler.steps();
        stats
    }
}
