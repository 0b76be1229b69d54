//! One direction of a faulty link.

use std::collections::BTreeMap;
use std::time::Duration;

use super::bottleneck::Bottleneck;
use super::capacity::Capacity;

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

/// What a [`Link`] has done since it was made. Bytes include headers, and count only while it has a [`Capacity`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkStats {
    /// Packets put on the link.
    pub packets_sent: u64,
    /// Those that found the queue full.
    pub packets_dropped: u64,
    /// Those that were lost to [`Faults::loss`] or in a blackout.
    pub packets_lost: u64,
    /// The bytes of the packets that have left the queue.
    pub bytes_carried: u64,
    /// The same for the [competing download](Link::start_download).
    pub download_bytes_carried: u64,
    /// The bytes that the capacity could have carried.
    pub bytes_offered: u64,
}

const STRAGGLE: Duration = Duration::from_millis(100);

/// Takes packets in and gives them out later, or twice, or never.
///
/// A packet is any `Clone` value, so it can carry its address: around a real socket, `send` what you would have
/// written, and write what `poll` gives.
///
/// A packet first waits for the link's [`Capacity`], if it has one, and then meets the [`Faults`].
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
    held_until: Duration,
    bottleneck: Option<Bottleneck<P>>,
    /// The counts of packets. The bottleneck counts the bytes.
    stats: LinkStats,
}

impl<P: Clone + AsRef<[u8]>> Link<P> {
    /// Limits what the link carries from `now` on, which is also when a recording starts. Call it again to change the
    /// rate: packets that are waiting stay in the queue.
    pub fn set_capacity(&mut self, now: Duration, capacity: Capacity) {
        self.advance(now);
        match &mut self.bottleneck {
            Some(bottleneck) => bottleneck.set_capacity(now, capacity),
            None => self.bottleneck = Some(Bottleneck::new(now, capacity, |packet| packet.as_ref().len())),
        }
    }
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
            held_until: Duration::ZERO,
            bottleneck: None,
            stats: LinkStats::default(),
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

    /// Stalls the link: nothing arrives before this time, and then all that was held up arrives at once.
    pub fn hold_until(&mut self, time: Duration) {
        self.held_until = time;
    }

    /// Starts a download without end that shares the link's queue, and follows TCP Reno's rules. `round_trip` is its
    /// own, without the wait in the queue. The link's faults do not touch it. A link has at most one.
    ///
    /// # Panics
    /// If the link has no [`Capacity`] to compete for.
    pub fn start_download(&mut self, now: Duration, round_trip: Duration) {
        self.advance(now);
        self.bottleneck.as_mut().expect("call `set_capacity` first").start_download(now, round_trip);
    }

    /// The link's counters at `now`.
    pub fn stats(&mut self, now: Duration) -> LinkStats {
        self.advance(now);
        let Some(bottleneck) = &self.bottleneck else { return self.stats };
        LinkStats {
            bytes_carried: bottleneck.bytes_carried,
            download_bytes_carried: bottleneck.download_bytes_carried,
            bytes_offered: bottleneck.bytes_offered(now),
            ..self.stats
        }
    }

    /// Puts a packet on the link.
    pub fn send(&mut self, now: Duration, packet: P) {
        self.advance(now);
        self.stats.packets_sent += 1;
        match &mut self.bottleneck {
            None => self.launch(now, packet),
            Some(_) if now < self.dark_until => self.stats.packets_lost += 1,
            Some(bottleneck) => self.stats.packets_dropped += u64::from(!bottleneck.push(now, packet)),
        }
    }

    /// The next packet that has arrived by `now`.
    pub fn poll(&mut self, now: Duration) -> Option<P> {
        // It stops at the last packet, so that a `now` in the far future does not play the download up to then.
        while self.bottleneck.as_ref().is_some_and(Bottleneck::has_packets) && self.launch_next(now) {}
        if now < self.held_until {
            return None;
        }
        self.in_transit.first_entry().filter(|first| first.key().0 <= now).map(|first| first.remove())
    }

    /// Brings the bottleneck up to `now`.
    fn advance(&mut self, now: Duration) {
        while self.launch_next(now) {}
    }

    /// Launches the next packet that has left the bottleneck by `now`, and says whether there was one.
    fn launch_next(&mut self, now: Duration) -> bool {
        let next = self.bottleneck.as_mut().and_then(|bottleneck| bottleneck.poll(now));
        next.map(|(time, packet)| self.launch(time, packet)).is_some()
    }

    /// Applies the faults to a packet that starts on its way at `now`.
    fn launch(&mut self, now: Duration, packet: P) {
        if self.loses() || now < self.dark_until {
            self.stats.packets_lost += 1;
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
