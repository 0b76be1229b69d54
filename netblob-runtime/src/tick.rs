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

    #[inline]
    pub(crate) const fn next(self) -> Self {
        Self(self.0 + 1)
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
    pub(crate) tick: Tick,
    pub(crate) nanos: u64,
}

impl Clock {
    /// The greatest tick or time: far past any real one, and low enough that sums cannot overflow.
    pub(crate) const MAX: u64 = 1 << 62;

    pub(crate) fn time(self) -> Duration {
        Duration::from_nanos(self.nanos)
    }
}
