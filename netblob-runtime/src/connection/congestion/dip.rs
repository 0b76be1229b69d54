//! Dips: times of sending less, so that the link's queue empties and the least round trip is seen as it is.

use std::time::Duration;

const SHORT: Duration = Duration::from_millis(150);

/// If the least round trip goes unseen for this long, a dip shows it again.
const LEAST_UNSEEN: Duration = Duration::from_secs(5);

/// Suspect loss brings no more than one dip in this long.
const SUSPICION_RESTS: Duration = Duration::from_secs(15);

#[derive(Clone, Copy)]
struct Dip {
    start: Duration,
    length: Duration,
    rate: f64,
}

#[derive(Default)]
pub(super) struct Dips {
    last: Option<Dip>,
    /// What was sent before the first packet that was timed, until a dip has drained it. On a narrow link it was a queue,
    /// which hides in the least round trip.
    untimed_bytes: u64,
}

impl Dips {
    fn current(&self, now: Duration) -> Option<Dip> {
        self.last.filter(|dip| now - dip.start < dip.length)
    }

    /// The rate to send at, during a dip.
    pub(super) fn rate(&self, now: Duration) -> Option<f64> {
        self.current(now).map(|dip| dip.rate)
    }

    /// Whether a dip is under way that is too long for its deliveries to be a measure of the link.
    pub(super) fn is_long(&self, now: Duration) -> bool {
        self.current(now).is_some_and(|dip| dip.length > SHORT)
    }

    pub(super) fn is_due_for_least(&self, now: Duration, least_seen_at: Duration) -> bool {
        now - self.last.map_or(least_seen_at, |dip| dip.start.max(least_seen_at)) > LEAST_UNSEEN
    }

    pub(super) fn is_due_for_loss(&self, now: Duration) -> bool {
        self.last.is_none_or(|dip| now - dip.start > SUSPICION_RESTS)
    }

    pub(super) fn begin_short(&mut self, now: Duration, rate: f64) {
        self.last = Some(Dip { start: now, length: SHORT, rate });
    }

    pub(super) fn on_first_sample(&mut self, bytes_before: u64) {
        self.untimed_bytes = bytes_before;
    }

    /// Drains what the first round trip may hide, once. At `half` of the `capacity`, that takes twice the queue's length.
    pub(super) fn drain_untimed(&mut self, now: Duration, least_round_trip: Duration, capacity: f64, half: f64) {
        let longest_queue = Duration::from_secs_f64(std::mem::take(&mut self.untimed_bytes) as f64 / capacity);
        let length = longest_queue.min(least_round_trip) * 2;
        if length > SHORT {
            self.last = Some(Dip { start: now, length, rate: half });
        }
    }
}
