//! A download without end under TCP Reno's rules, which competes for a link.

use std::collections::VecDeque;
use std::time::Duration;

/// The size of each of its packets, headers included.
pub(super) const SEGMENT_BYTES: u64 = 1500;

const FIRST_WINDOW: f64 = 4.0;

/// The receiver's window, in segments. It ends the growth on a link whose queue never fills.
const LARGEST_WINDOW: f64 = 4096.0;

/// How long the sender waits after losing all that it had in flight.
const TIMEOUT: Duration = Duration::from_secs(1);

/// The sender. Only the amount that it sends matters, so a resent segment is just the next one.
#[derive(Clone, Debug)]
pub(super) struct Download {
    round_trip: Duration,
    /// In segments.
    window: f64,
    slow_start_until: f64,
    next_segment: u64,
    /// Every segment before this one is acknowledged or known to be lost.
    settled: u64,
    /// Losses before this segment have already halved the window.
    recovery_end: u64,
    /// Its segments in the link's queue.
    queued: u64,
    /// When each acknowledgement will reach the sender, and for which segment.
    acks: VecDeque<(Duration, u64)>,
    last_event: Duration,
}

impl Download {
    pub(super) fn new(now: Duration, round_trip: Duration) -> Self {
        Self {
            round_trip,
            window: FIRST_WINDOW,
            slow_start_until: LARGEST_WINDOW,
            next_segment: 0,
            settled: 0,
            recovery_end: 0,
            queued: 0,
            acks: VecDeque::new(),
            last_event: now,
        }
    }

    /// The next segment that the window allows.
    pub(super) fn poll_segment(&mut self) -> Option<u64> {
        let in_flight = self.next_segment - self.settled;
        (in_flight < self.window as u64).then(|| {
            self.next_segment += 1;
            self.next_segment - 1
        })
    }

    /// The link's queue had room for a segment.
    pub(super) fn handle_queued(&mut self) {
        self.queued += 1;
    }

    /// A segment has crossed the link.
    pub(super) fn handle_crossed(&mut self, now: Duration, segment: u64) {
        self.queued -= 1;
        self.acks.push_back((now.saturating_add(self.round_trip), segment));
    }

    /// When the next acknowledgement arrives, or the sender times out because none will.
    pub(super) fn next_event(&self) -> Option<Duration> {
        match self.acks.front() {
            Some(&(arrival, _)) => Some(arrival),
            None => (self.queued == 0).then(|| self.last_event.saturating_add(TIMEOUT)),
        }
    }

    pub(super) fn handle_event(&mut self, now: Duration) {
        self.last_event = now;
        match self.acks.pop_front() {
            Some((_, segment)) => self.handle_ack(segment),
            None => {
                self.halve();
                self.window = 1.0;
                self.settled = self.next_segment;
            }
        }
    }

    fn handle_ack(&mut self, segment: u64) {
        // The link keeps order, so a gap is a loss.
        let shows_loss = segment > self.settled;
        self.settled = segment + 1;
        if shows_loss && segment > self.recovery_end {
            self.halve();
        } else if segment >= self.recovery_end {
            let growth = if self.window < self.slow_start_until { 1.0 } else { 1.0 / self.window };
            self.window = (self.window + growth).min(LARGEST_WINDOW);
        }
    }

    fn halve(&mut self) {
        self.window = (self.window / 2.0).max(2.0);
        self.slow_start_until = self.window;
        self.recovery_end = self.next_segment;
    }
}
