//! How fast a link is, and how much may wait for it.

use std::time::Duration;

use super::recording::Recording;

const NANOS_PER_SECOND: u128 = 1_000_000_000;

/// How much a [`Link`](super::Link) carries, and the drop-tail queue in front of it.
///
/// Each packet counts 28 bytes more than its length, for its UDP and IP headers. A packet that finds more than the
/// queue's size ahead of it is dropped, so an idle link takes a packet of any size.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Capacity {
    supply: Supply,
    pub(super) queue_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Supply {
    Steady { bytes_per_second: u128 },
    Recorded(Recording),
}

impl Capacity {
    /// A steady rate, behind a queue of 200 ms. Zero counts as 1.
    pub fn kilobits_per_second(rate: u32) -> Self {
        let supply = Supply::Steady { bytes_per_second: u128::from(rate.max(1)) * 1000 / 8 };
        Self { supply, queue_bytes: 0 }.queue_time(Duration::from_millis(200))
    }

    /// The chances of a recording, behind a queue of 256,000 bytes.
    pub fn recorded(recording: Recording) -> Self {
        Self { supply: Supply::Recorded(recording), queue_bytes: 256_000 }
    }

    /// Sets the queue's size.
    #[must_use]
    pub fn queue_bytes(self, bytes: usize) -> Self {
        Self { queue_bytes: bytes as u64, ..self }
    }

    /// Sets the queue's size to what the link carries in this time, at its mean rate.
    #[must_use]
    pub fn queue_time(self, time: Duration) -> Self {
        let period = match &self.supply {
            Supply::Steady { .. } => Duration::from_secs(1),
            Supply::Recorded(recording) => recording.length(),
        };
        let in_period = self.bytes_before(period.saturating_add(Duration::from_nanos(1)));
        let bytes = time.as_nanos().saturating_mul(in_period.into()) / period.as_nanos();
        Self { queue_bytes: saturate(bytes), ..self }
    }

    /// The bytes that can cross before this much time has passed.
    pub(super) fn bytes_before(&self, elapsed: Duration) -> u64 {
        saturate(match &self.supply {
            Supply::Steady { bytes_per_second } => {
                elapsed.as_nanos().saturating_mul(*bytes_per_second) / NANOS_PER_SECOND
            }
            Supply::Recorded(recording) => recording.bytes_before(elapsed.as_nanos()),
        })
    }

    /// The time in which this many bytes can cross.
    pub(super) fn time_for(&self, bytes: u64) -> Duration {
        Duration::from_nanos(saturate(match &self.supply {
            Supply::Steady { bytes_per_second } => (u128::from(bytes) * NANOS_PER_SECOND).div_ceil(*bytes_per_second),
            Supply::Recorded(recording) => recording.nanos_for(bytes.into()),
        }))
    }
}

fn saturate(number: u128) -> u64 {
    number.try_into().unwrap_or(u64::MAX)
}
