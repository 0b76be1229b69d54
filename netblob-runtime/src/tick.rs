//! The server's tick counter and clock.

use std::fmt;
use std::ops::{Add, AddAssign, Sub, SubAssign};
use std::time::Duration;

use netblob_derive::NetBlob;

/// The number of a call to [`Server::tick`](crate::Server::tick). The first is 1.
///
/// It has 64 bits, so it never wraps; only its low bits travel. Add or subtract a number of ticks, or subtract another
/// tick: all of these stop at 0 and at the greatest value. As a field it is a varint.
#[derive(NetBlob, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[net(crate = netblob_core, name = "netblob::Tick")]
pub struct Tick(#[net(varint)] pub(crate) u64);

impl Tick {
    /// The tick with this number.
    pub const fn new(number: u64) -> Self {
        Self(number)
    }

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

/// A moment on the server's clock, which is the `now` that it gives to [`Server::tick`](crate::Server::tick). With a
/// [`tick_length`](crate::Config::tick_length) it is the tick times that length.
///
/// A client's own `now` has another start, so this is a type of its own. Add or subtract a [`Duration`], or subtract
/// another time: all of these stop at zero and at the greatest value. It can be a field.
#[derive(NetBlob, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[net(crate = netblob_core, name = "netblob::ServerTime")]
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

macro_rules! saturating_arithmetic {
    ($point:ty, $distance:ty) => {
        impl Add<$distance> for $point {
            type Output = Self;

            #[inline]
            fn add(self, distance: $distance) -> Self {
                Self(self.0.saturating_add(distance))
            }
        }

        impl Sub<$distance> for $point {
            type Output = Self;

            #[inline]
            fn sub(self, distance: $distance) -> Self {
                Self(self.0.saturating_sub(distance))
            }
        }

        impl Sub for $point {
            type Output = $distance;

            #[inline]
            fn sub(self, earlier: Self) -> $distance {
                self.0.saturating_sub(earlier.0)
            }
        }

        impl AddAssign<$distance> for $point {
            fn add_assign(&mut self, distance: $distance) {
                *self = *self + distance;
            }
        }

        impl SubAssign<$distance> for $point {
            fn sub_assign(&mut self, distance: $distance) {
                *self = *self - distance;
            }
        }
    };
}

saturating_arithmetic!(Tick, u64);
saturating_arithmetic!(ServerTime, Duration);

/// A time or a span in the unit of a [`Clock`].
#[inline]
pub(crate) fn nanos(time: Duration) -> u64 {
    time.as_nanos().min(Clock::MAX.into()) as u64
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

    /// The time of a tick between this one and a `later` one, if the ticks between them were even.
    pub(crate) fn nanos_towards(self, later: Self, tick: Tick) -> u64 {
        let (part, whole) = (tick.min(later.tick) - self.tick, (later.tick - self.tick).max(1));
        self.nanos + (u128::from(later.nanos.saturating_sub(self.nanos)) * u128::from(part) / u128::from(whole)) as u64
    }
}

/// A point among the server's ticks.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    pub(crate) tick: Tick,
    /// How far it is on the way to the next tick.
    pub(crate) fraction: f32,
}

impl Moment {
    pub(crate) fn at(tick: Tick) -> Self {
        Self { tick, fraction: 0.0 }
    }

    /// That of a time between two clocks, if the ticks between them were even. Any other time gets the nearer clock's.
    #[inline]
    pub(crate) fn between(before: Clock, after: Clock, nanos: u64) -> Self {
        if nanos >= after.nanos {
            return Self::at(after.tick);
        }
        let Some(elapsed) = nanos.checked_sub(before.nanos) else { return Self::at(before.tick) };
        let span = after.nanos - before.nanos;
        let (ticks, rest) = match after.tick - before.tick {
            // The usual case needs no long division.
            1 => (0, elapsed),
            ticks => {
                let scaled = u128::from(elapsed) * u128::from(ticks);
                ((scaled / u128::from(span)) as u64, (scaled % u128::from(span)) as u64)
            }
        };
        Self { tick: before.tick + ticks, fraction: (rest as f64 / span as f64) as f32 }
    }

    /// The first tick that is not before it.
    pub(crate) fn next_tick(self) -> Tick {
        self.tick + u64::from(self.fraction > 0.0)
    }
}
