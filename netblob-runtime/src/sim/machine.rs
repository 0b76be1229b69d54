//! The computer that a client runs on: its clock, and when its frames are.

use std::time::Duration;

/// Every time that it takes or gives is on the network's clock, except the result of [`Machine::clock`].
#[derive(Debug, Default)]
pub(super) struct Machine {
    drift: f64,
    /// When the drift was set, and what the machine's clock showed then.
    drift_since: Duration,
    clock_then: Duration,
    /// `None` for one frame at each of the server's ticks.
    frames: Option<Frames>,
    frozen_until: Duration,
}

#[derive(Debug)]
struct Frames {
    /// On the machine's clock.
    length: Duration,
    next: Duration,
}

impl Machine {
    /// What the machine's clock shows at a time.
    pub(super) fn clock(&self, time: Duration) -> Duration {
        self.clock_then + stretch(time.saturating_sub(self.drift_since), self.drift)
    }

    pub(super) fn set_drift(&mut self, now: Duration, share: f64) {
        assert!((-0.5..=0.5).contains(&share), "a clock's drift must be within -0.5 to 0.5, and is {share}");
        self.clock_then = self.clock(now);
        self.drift_since = now;
        self.drift = share;
    }

    pub(super) fn set_frame_length(&mut self, now: Duration, length: Duration) {
        assert!(length >= Duration::from_micros(1), "a frame must last at least a microsecond");
        let next = now.saturating_add(network_length(length, self.drift)).max(self.frozen_until);
        self.frames = Some(Frames { length, next });
    }

    pub(super) fn freeze_until(&mut self, time: Duration) {
        self.frozen_until = self.frozen_until.max(time);
        if let Some(frames) = &mut self.frames {
            frames.next = frames.next.max(time);
        }
    }

    pub(super) fn is_frozen(&self, now: Duration) -> bool {
        now < self.frozen_until
    }

    /// The time of the next frame, if it is before the server's tick at `tick_time`.
    pub(super) fn take_frame_before(&mut self, tick_time: Duration) -> Option<Duration> {
        let frames = self.frames.as_mut().filter(|frames| frames.next < tick_time)?;
        let time = frames.next;
        frames.next = time.saturating_add(network_length(frames.length, self.drift));
        Some(time)
    }

    /// Whether there is a frame at the very time of the server's tick.
    pub(super) fn take_frame_at(&mut self, tick_time: Duration) -> bool {
        match self.frames {
            None => !self.is_frozen(tick_time),
            Some(_) => self.take_frame_before(tick_time + Duration::from_nanos(1)).is_some(),
        }
    }
}

/// How long it takes until a drifting clock has moved by `length`.
fn network_length(length: Duration, drift: f64) -> Duration {
    stretch(length, -drift / (1.0 + drift))
}

/// Makes a time longer by a share of it, or shorter. A share of zero leaves it exact.
fn stretch(time: Duration, share: f64) -> Duration {
    let change = time.mul_f64(share.abs());
    if share < 0.0 { time.saturating_sub(change) } else { time.saturating_add(change) }
}
