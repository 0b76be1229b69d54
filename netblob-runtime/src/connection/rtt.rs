//! The round-trip estimate, and the timers that follow from it.

use std::time::Duration;

const BEFORE_FIRST_SAMPLE: Duration = Duration::from_millis(250);
const GRANULARITY: Duration = Duration::from_millis(2);

/// Samples are cut to this, which keeps the arithmetic from overflowing.
const LONGEST: Duration = Duration::from_secs(60);

/// An acknowledgement that is less overdue than this is never taken for a stall.
const SHORTEST_STALL: Duration = Duration::from_millis(60);

#[derive(Default)]
pub(super) struct RoundTrip {
    smoothed: Option<Duration>,
    deviation: Duration,
    last_ack: Duration,
    /// By how much acknowledgements are usually overdue: a peer that draws few frames answers in batches.
    usual_wait: Duration,
    last_stall: Option<Stall>,
}

/// Packets sent before its end timed the stall, and not the link.
#[derive(Clone, Copy)]
struct Stall {
    end: Duration,
    /// The longest round trip that it explains: it held up no packet for longer than the first.
    longest: Duration,
}

impl RoundTrip {
    /// Notes an acknowledgement by the oldest packet that it is news of. Says whether it ends a stall, of the link or
    /// of either game.
    pub(super) fn on_ack(&mut self, oldest_sent: Duration, now: Duration) -> bool {
        let expected = self.last_ack.max(oldest_sent.saturating_add(self.get()));
        let overdue = now.saturating_sub(expected);
        let threshold = SHORTEST_STALL + self.usual_wait * 2;
        // Stall after stall raises the threshold, so a route that has become longer is soon believed.
        self.usual_wait = (self.usual_wait * 3 + overdue.min(threshold * 2).min(LONGEST)) / 4;
        self.last_ack = now;
        let is_stall = overdue > threshold && self.smoothed.is_some();
        if is_stall {
            let longest = now.saturating_sub(oldest_sent).saturating_add(threshold / 2);
            self.last_stall = Some(Stall { end: now, longest });
        }
        is_stall
    }

    /// Times a packet whose acknowledgement came at once, unless a stall can explain its delay. On a narrow link a
    /// lost packet or two look like a stall, and must not hide a long queue.
    pub(super) fn sample(&mut self, sent: Duration, now: Duration) -> Option<Duration> {
        let sample = (now - sent).min(LONGEST);
        if self.last_stall.is_some_and(|stall| sent < stall.end && sample <= stall.longest) {
            return None;
        }
        (self.smoothed, self.deviation) = match self.smoothed {
            None => (Some(sample), sample / 4),
            Some(old) => (Some((old * 7 + sample) / 8), (self.deviation * 3 + old.abs_diff(sample)) / 4),
        };
        Some(sample)
    }

    pub(super) fn measured(&self) -> Option<Duration> {
        self.smoothed
    }

    pub(super) fn get(&self) -> Duration {
        self.smoothed.unwrap_or(BEFORE_FIRST_SAMPLE)
    }

    pub(super) fn usual_wait(&self) -> Duration {
        self.usual_wait
    }

    /// The age at which a packet is lost if a later one has been acknowledged. The margin allows for reordering.
    pub(super) fn overtaken_after(&self) -> Duration {
        (self.get() + self.deviation * 2).saturating_sub(GRANULARITY)
    }

    /// The age at which a packet is lost whatever else has happened.
    pub(super) fn lost_after(&self) -> Duration {
        self.get() + (self.deviation * 4).max(self.get() / 8).max(GRANULARITY)
    }
}
