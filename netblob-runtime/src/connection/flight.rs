//! Packets that await an acknowledgement, and the decision that one is lost.

use std::collections::VecDeque;
use std::time::Duration;

use super::acks::Ack;
use super::rtt::RoundTrip;
use super::{FIRST_SEQUENCE, WINDOW};
use crate::tick::Clock;

/// How many loss timers a lost packet is remembered for, so that a late acknowledgement still counts.
const REMEMBER_LOST: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Delivered,
    Lost,
    /// Delivered, after it was reported lost.
    Late,
}

impl Fate {
    pub(crate) fn delivered(self) -> bool {
        self != Self::Lost
    }
}

/// What became of a packet.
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
    fate: Option<Fate>,
}

#[derive(Default)]
pub(super) struct Flight {
    /// In order of sending. Packets leave only at the front, which the reasoning in `acks` relies on.
    sent: VecDeque<Sent>,
    newest_acked: u64,
    pub(super) round_trip: RoundTrip,
    /// When we sent the first packet after the last acknowledgement.
    pub(super) unanswered_since: Option<Duration>,
    pub(super) outcomes: VecDeque<Outcome>,
}

impl Flight {
    pub(super) fn on_sent(&mut self, sequence: u64, at: Duration, clock: Clock) {
        self.sent.push_back(Sent { sequence, at, clock, fate: None });
        self.unanswered_since.get_or_insert(at);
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
        next_sequence - self.newest_acked.max(FIRST_SEQUENCE)
    }

    pub(super) fn oldest(&self) -> Option<u64> {
        self.sent.front().map(|sent| sent.sequence)
    }

    pub(super) fn on_ack(&mut self, ack: &Ack, now: Duration) {
        let mut newest = None;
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
                newest = Some((sent.sequence, sent.at));
            }
        }
        let Some((sequence, at)) = newest else { return };
        self.unanswered_since = None;
        if sequence > self.newest_acked {
            self.newest_acked = sequence;
            if ack.fresh {
                self.round_trip.sample(now - at);
            }
        }
    }

    pub(super) fn detect_losses(&mut self, now: Duration) {
        if self.sent.is_empty() {
            return;
        }
        let (overtaken, lost) = (self.round_trip.overtaken_after(), self.round_trip.lost_after());
        for sent in self.sent.iter_mut().filter(|sent| sent.fate.is_none()) {
            if now - sent.at < if sent.sequence < self.newest_acked { overtaken } else { lost } {
                break;
            }
            sent.fate = Some(Fate::Lost);
            self.outcomes.push_back(Outcome { sequence: sent.sequence, clock: sent.clock, fate: Fate::Lost });
        }
        // After a jump in the round trip every acknowledgement is late, and must still find its packet.
        let silent = self.unanswered_since.is_some_and(|since| now - since > lost);
        let remember = (lost * REMEMBER_LOST).max(Duration::from_secs(1));
        let done = |sent: &mut Sent| match sent.fate {
            Some(Fate::Lost) => !silent && now - sent.at > remember,
            fate => fate.is_some(),
        };
        while self.sent.pop_front_if(done).is_some() {}
    }
}
