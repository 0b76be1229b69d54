//! The credit that the peer is granted for reliable blobs, and how it learns what has been given back.

use crate::blob::frame::CREDIT_BITS;
use crate::blob::limits::Limits;
use crate::error::Violation;
use crate::packet::codes;
use crate::packet::journal::{Fate, Journal};
use crate::packet::section::Section;
use crate::packet::writer::Packet;

pub(super) struct Grant {
    credit: usize,
    step: u64,
    /// The cost of the reliable blobs in assembly, awaiting their turn, or not yet polled.
    held: usize,
    /// The cost of all that were ever released.
    released: u64,
    /// The steps that the peer has been told of, unless that packet was lost.
    announced: Option<u64>,
    announcements: Journal<u64>,
}

impl Grant {
    pub(super) fn new(limits: &Limits) -> Self {
        let (credit, step) = (limits.credit, limits.credit_step());
        Self { credit, step, held: 0, released: 0, announced: Some(0), announcements: Journal::default() }
    }

    #[inline]
    pub(super) fn reserve(&mut self, cost: usize) -> Result<(), Violation> {
        self.held += cost;
        if self.held > self.credit { Err(Violation::CreditExceeded) } else { Ok(()) }
    }

    #[inline]
    pub(super) fn release(&mut self, cost: usize) {
        self.held -= cost;
        self.released += cost as u64;
    }

    #[inline]
    pub(super) fn is_due(&self) -> bool {
        self.announced.is_none_or(|steps| self.released >= (steps + 1) * self.step)
    }

    /// Tells the peer how many steps have been given back, if there is room.
    pub(super) fn announce(&mut self, packet: &mut Packet<'_>) {
        let (steps, undo) = (self.released / self.step, packet.begin_item());
        packet.begin_section(Section::Credit);
        codes::write_low(&mut packet.w, steps, CREDIT_BITS);
        if packet.end_item(undo, 0) {
            self.announced = Some(steps);
            self.announcements.push(steps);
        }
    }

    #[inline]
    pub(super) fn on_packet_sent(&mut self, sequence: u64) {
        self.announcements.seal(sequence);
    }

    #[inline]
    pub(super) fn on_fate(&mut self, sequence: u64, fate: Fate) {
        if fate == Fate::Lost && self.announcements.items(sequence).any(|&steps| self.announced == Some(steps)) {
            self.announced = None;
        }
    }

    #[inline]
    pub(super) fn forget_before(&mut self, oldest: u64) {
        self.announcements.forget_before(oldest);
    }
}
