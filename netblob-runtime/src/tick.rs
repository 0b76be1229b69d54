//! The server's tick counter and clock.

use std::fmt;
use std::time::Duration;

/// The number of a call to [`Server::tick`](crate::Server::tick). The first is 1.
///
/// It has 64 bits, so it never wraps; only its low bits travel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tick(pub(crate) u64);

impl Tick {
    /// The tick as a number.
    pub const fn get(self) -> u64 {
        self.0
    }
}

impl fmt::Display for Tick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A moment on the server's clock, which is the `now` that it gives to [`Server::tick`](crate::Server::tick).
///
/// A client's own `now` has another start, so this is a type of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ServerTime(Duration);

impl ServerTime {
    /// The moment at which the server's `now` is this.
    pub const fn new(since_start: Duration) -> Self {
        Self(since_start)
    }

    /// The server's `now` at this moment.
    pub const fn get(self) -> Duration {
        self.0
    }
}

/// A tick, and the server's time at it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Clock {
    pub(crate) tick: u64,
    pub(crate) millis: u64,
}

impl Clock {
    /// Far past any real clock, and low enough that sums of clocks cannot overflow.
    pub(crate) const MAX: u64 = 1 << 60;

    pub(crate) fn new(tick: u64, now: Duration) -> Self {
        let millis = now.as_millis().min(Self::MAX.into()) as u64;
        Self { tick, millis }
    }

    pub(crate) fn time(self) -> Duration {
        Duration::from_millis(self.millis)
    }
}
