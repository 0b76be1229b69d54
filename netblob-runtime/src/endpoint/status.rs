//! Gets each end's status to the other.
//!
//! A status that has changed rides in every packet until one of them is acknowledged. So nothing that is sent after the
//! change arrives ahead of it.

use super::Endpoint;
use crate::connection::Outcome;
use crate::packet::section::Section;
use crate::packet::status::Status;
use crate::packet::writer::Packet;

#[derive(Default)]
pub(super) struct StatusExchange {
    ours: Status,
    is_unconfirmed: bool,
    is_in_packet: bool,
    /// Every packet from this one on has carried ours.
    carried_since: Option<u64>,
    /// The peer's newest until it is polled, and the packet that brought it.
    theirs: Option<Status>,
    their_packet: u64,
}

impl StatusExchange {
    #[inline]
    pub(super) fn is_unconfirmed(&self) -> bool {
        self.is_unconfirmed
    }

    /// It counts as part of the header, so that an item which no packet has room for beside it is seen to be too large.
    #[inline]
    pub(super) fn write(&mut self, packet: &mut Packet<'_>) {
        if self.is_unconfirmed {
            let undo = packet.begin_item();
            packet.begin_section(Section::Status);
            self.ours.write(&mut packet.w);
            self.is_in_packet = packet.room() > 0;
            if !self.is_in_packet {
                packet.undo(undo);
            }
        }
    }

    #[inline]
    pub(super) fn on_packet_sent(&mut self, sequence: u64) {
        if self.is_unconfirmed {
            self.carried_since = self.carried_since.or(Some(sequence)).filter(|_| self.is_in_packet);
        }
    }

    /// Says whether another packet has to be sent for it.
    pub(super) fn on_fate(&mut self, outcome: Outcome) -> bool {
        let has_carried = self.carried_since.is_some_and(|first| first <= outcome.sequence);
        if has_carried && outcome.fate.delivered() {
            self.is_unconfirmed = false;
        }
        self.is_unconfirmed && (has_carried || self.carried_since.is_none())
    }

    pub(super) fn on_received(&mut self, sequence: u64, status: Status) {
        if sequence > self.their_packet {
            (self.theirs, self.their_packet) = (Some(status), sequence);
        }
    }
}

impl Endpoint {
    /// Changes this end's status, and tells the peer if that makes a difference.
    pub(crate) fn announce(&mut self, change: impl FnOnce(&mut Status)) {
        let before = self.status.ours.clone();
        change(&mut self.status.ours);
        if self.status.ours != before {
            (self.status.is_unconfirmed, self.status.carried_since) = (true, None);
            self.connection.request_packet();
        }
    }

    /// The peer's status, if a packet has brought it since the last call. It may be the same as the last.
    #[inline]
    pub(crate) fn poll_status(&mut self) -> Option<Status> {
        self.status.theirs.take()
    }
}
