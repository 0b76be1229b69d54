//! Packets that await an acknowledgement, and the decision that one is lost.

use std::collections::VecDeque;
use std::time::Duration;

use super::acks::Ack;
use super::congestion::{Acknowledged, HEADER_BYTES};
use super::rtt::RoundTrip;
use super::{FIRST_SEQUENCE, WINDOW};
use crate::packet::journal::Fate;
use crate::tick::Clock;

/// How many loss timers a lost packet is remembered for, so that a late acknowledgement still counts.
const REMEMBER_LOST: u32 = 4;

/// The fate of one packet.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outcome {
    pub(crate) sequence: u64,
    /// The server's clock when the packet was written.
    pub(crate) clock: Clock,
    pub(crate) fate: Fate,
}

struct Sent {
    sequence: u64,
    at: Duration,
    clock: Clock,
    /// Its size on the link.
    bytes: usize,
    /// The content of all packets up to this one.
    content_end: u64,
    fate: Option<Fate>,
}

#[derive(Default)]
pub(super) struct Flight {
    /// In order of sending. Packets leave only at the front, which the reasoning in `acks` relies on.
    sent: VecDeque<Sent>,
    newest_acked: Option<u64>,
    content_sent: u64,
    /// The content up to the newest acknowledged packet. What is not acknowledged of it has left the link as well.
    content_passed: u64,
    /// Packets before this one have been counted by [`Flight::count_passed`].
    counted: u64,
    round_trip: RoundTrip,
    /// When we sent the first packet after the last acknowledgement.
    unanswered_since: Option<Duration>,
    outcomes: VecDeque<Outcome>,
}

impl Flight {
    pub(super) fn on_sent(&mut self, sequence: u64, at: Duration, clock: Clock, len: usize, has_content: bool) {
        let bytes = len + HEADER_BYTES;
        self.content_sent += if has_content { bytes as u64 } else { 0 };
        self.sent.push_back(Sent { sequence, at, clock, bytes, content_end: self.content_sent, fate: None });
        self.unanswered_since.get_or_insert(at);
    }

    pub(super) fn round_trip(&self) -> &RoundTrip {
        &self.round_trip
    }

    /// For how long packets have gone unanswered.
    pub(super) fn silence(&self, now: Duration) -> Duration {
        self.unanswered_since.map_or(Duration::ZERO, |since| now - since)
    }

    /// The content sent after the newest acknowledged packet, by its size on the link.
    #[inline]
    pub(super) fn bytes_in_flight(&self) -> usize {
        (self.content_sent - self.content_passed) as usize
    }

    /// Whether one acknowledgement could still cover both this packet and the oldest in flight.
    pub(super) fn has_room(&mut self, sequence: u64) -> bool {
        let outside = |sent: &Sent| sent.sequence + WINDOW <= sequence;
        while self.sent.pop_front_if(|sent| outside(sent) && sent.fate.is_some()).is_some() {}
        !self.sent.front().is_some_and(outside)
    }

    /// How many packets have been sent since the newest that was acknowledged.
    #[inline]
    pub(super) fn lead(&self, next_sequence: u64) -> u64 {
        next_sequence - self.newest_acked.unwrap_or(FIRST_SEQUENCE)
    }

    pub(super) fn oldest(&self) -> Option<u64> {
        self.sent.front().map(|sent| sent.sequence)
    }

    #[inline]
    pub(super) fn newest_delivered(&self) -> Option<Outcome> {
        self.outcomes.iter().filter(|outcome| outcome.fate.delivered()).max_by_key(|outcome| outcome.sequence).copied()
    }

    #[inline]
    pub(super) fn poll_outcome(&mut self) -> Option<Outcome> {
        self.outcomes.pop_front()
    }

    /// Turns an acknowledgement into outcomes, and says what it shows of the link if it was news.
    pub(super) fn on_ack(&mut self, ack: &Ack, now: Duration) -> Option<Acknowledged> {
        let (mut oldest_sent, mut newest, mut bytes) = (None, None, 0);
        for range in ack.ranges.iter().rev() {
            let first = self.sent.partition_point(|sent| sent.sequence < range.start);
            for sent in self.sent.range_mut(first..).take_while(|sent| sent.sequence < range.end) {
                let fate = match sent.fate {
                    None => Fate::Delivered,
                    Some(Fate::Lost) => Fate::Late,
                    Some(_) => continue,
                };
                sent.fate = Some(fate);
                self.outcomes.push_back(Outcome { sequence: sent.sequence, clock: sent.clock, fate });
                bytes += sent.bytes;
                oldest_sent.get_or_insert(sent.at);
                newest = Some((sent.sequence, sent.at, sent.bytes, sent.content_end));
            }
        }
        let (sequence, sent_at, size, content_end) = newest?;
        self.unanswered_since = None;
        let ends_stall = self.round_trip.on_ack(oldest_sent?, now);
        let mut round_trip = None;
        if Some(sequence) > self.newest_acked {
            self.newest_acked = Some(sequence);
            self.content_passed = content_end;
            round_trip = ack.fresh.then(|| self.round_trip.sample(sent_at, now)).flatten();
        }
        let bytes_before = content_end.saturating_sub(size as u64);
        Some(Acknowledged { bytes, sent_at, bytes_before, round_trip, ends_stall })
    }

    pub(super) fn detect_losses(&mut self, now: Duration) {
        if self.sent.is_empty() {
            return;
        }
        let (overtaken, lost) = (self.round_trip.overtaken_after(), self.round_trip.lost_after());
        for sent in self.sent.iter_mut().filter(|sent| sent.fate.is_none()) {
            if now - sent.at < if Some(sent.sequence) < self.newest_acked { overtaken } else { lost } {
                break;
            }
            sent.fate = Some(Fate::Lost);
            self.outcomes.push_back(Outcome { sequence: sent.sequence, clock: sent.clock, fate: Fate::Lost });
        }
    }

    /// Reports, once each and in order, when packets were sent and whether they were lost. It stops at the newest
    /// acknowledged one: past that, a loss may be a mere delay.
    pub(super) fn count_passed(&mut self, mut count: impl FnMut(Duration, bool)) {
        let Some(newest) = self.newest_acked.filter(|&newest| newest >= self.counted) else { return };
        let first = self.sent.partition_point(|sent| sent.sequence < self.counted);
        for sent in self.sent.range(first..).take_while(|sent| sent.sequence <= newest) {
            let Some(fate) = sent.fate else { return };
            count(sent.at, fate == Fate::Lost);
            self.counted = sent.sequence + 1;
        }
    }

    /// Drops the packets that will have no further outcome.
    pub(super) fn forget_settled(&mut self, now: Duration) {
        if self.sent.is_empty() {
            return;
        }
        let lost_after = self.round_trip.lost_after();
        // After a jump in the round trip every acknowledgement is late, and must still find its packet.
        let is_silent = self.silence(now) > lost_after;
        let remember = (lost_after * REMEMBER_LOST).max(Duration::from_secs(1));
        let newest_acked = self.newest_acked;
        let is_settled = |sent: &mut Sent| match sent.fate {
            Some(Fate::Lost) => !is_silent && Some(sent.sequence) < newest_acked && now - sent.at > remember,
            fate => fate.is_some(),
        };
        while self.sent.pop_front_if(is_settled).is_some() {}
    }
}
