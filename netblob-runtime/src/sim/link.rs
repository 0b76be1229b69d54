//! One direction of a faulty link.

use std::collections::BTreeMap;
use std::time::Duration;

/// What a [`Link`] does to packets. The default does nothing. Shares go from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Faults {
    loss: f64,
    burst: f64,
    delay: Duration,
    jitter: Duration,
    duplication: f64,
    reordering: f64,
}

impl Faults {
    /// A perfect link.
    pub fn none() -> Self {
        Self::default()
    }

    /// The share of packets that are lost.
    #[must_use]
    pub fn loss(self, share: f64) -> Self {
        Self { loss: share, ..self }
    }

    /// Makes losses come in runs of this mean length, at the same share overall.
    #[must_use]
    pub fn bursts(self, packets: f64) -> Self {
        Self { burst: packets, ..self }
    }

    /// The time that a packet takes one way: half the round trip.
    #[must_use]
    pub fn delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Adds up to this much to each packet's delay. Packets keep their order.
    #[must_use]
    pub fn jitter(self, jitter: Duration) -> Self {
        Self { jitter, ..self }
    }

    /// The share of packets that arrive a second time, up to 100 ms later.
    #[must_use]
    pub fn duplication(self, share: f64) -> Self {
        Self { duplication: share, ..self }
    }

    /// The share of packets that are held for up to 100 ms while later ones pass.
    #[must_use]
    pub fn reordering(self, share: f64) -> Self {
        Self { reordering: share, ..self }
    }
}

const STRAGGLE: Duration = Duration::from_millis(100);

/// Takes packets in and gives them out later, or twice, or never.
///
/// A packet is any `Clone` value, so it can carry its address: around a real socket, `send` what you would have
/// written, and write what `poll` gives.
#[derive(Clone, Debug)]
pub struct Link<P = Vec<u8>> {
    faults: Faults,
    random: fastrand::Rng,
    /// By time of arrival, then by order of sending.
    in_transit: BTreeMap<(Duration, u64), P>,
    queued: u64,
    last_arrival: Duration,
    in_burst: bool,
    dark_until: Duration,
}

impl<P: Clone> Link<P> {
    /// A link whose every choice follows from the seed.
    pub fn new(faults: Faults, seed: u64) -> Self {
        Self {
            faults,
            random: fastrand::Rng::with_seed(seed),
            in_transit: BTreeMap::new(),
            queued: 0,
            last_arrival: Duration::ZERO,
            in_burst: false,
            dark_until: Duration::ZERO,
        }
    }

    /// Changes the faults for the packets to come.
    pub fn set_faults(&mut self, faults: Faults) {
        self.faults = faults;
    }

    /// Loses every packet that is sent before this time.
    pub fn black_out_until(&mut self, time: Duration) {
        self.dark_until = time;
    }

    /// Puts a packet on the link.
    pub fn send(&mut self, now: Duration, packet: P) {
        if self.loses() || now < self.dark_until {
            return;
        }
        let delay = self.faults.delay.saturating_add(self.up_to(self.faults.jitter));
        self.last_arrival = self.last_arrival.max(now.saturating_add(delay));
        if self.random.f64() < self.faults.duplication {
            self.queue(packet.clone(), true);
        }
        let straggles = self.random.f64() < self.faults.reordering;
        self.queue(packet, straggles);
    }

    /// The next packet that has arrived by `now`.
    pub fn poll(&mut self, now: Duration) -> Option<P> {
        self.in_transit.first_entry().filter(|first| first.key().0 <= now).map(|first| first.remove())
    }

    fn queue(&mut self, packet: P, straggles: bool) {
        let extra = if straggles { self.up_to(STRAGGLE) } else { Duration::ZERO };
        self.in_transit.insert((self.last_arrival.saturating_add(extra), self.queued), packet);
        self.queued += 1;
    }

    fn up_to(&mut self, most: Duration) -> Duration {
        most / 1024 * self.random.u32(0..=1024)
    }

    /// Bursts are a chain of two states, whose rate of entry keeps the share of losses.
    fn loses(&mut self) -> bool {
        let Faults { loss, burst, .. } = self.faults;
        let chance = match self.in_burst {
            _ if burst <= 1.0 || loss >= 1.0 => loss,
            true => 1.0 - 1.0 / burst,
            false => loss / (burst * (1.0 - loss)),
        };
        self.in_burst = self.random.f64() < chance;
        self.in_burst
    }
}
