//! An in-memory network that does its work outside the timed code.

use std::{collections::BTreeMap, ops::Range, time::Duration};

/// Every contender's packet size.
pub const PACKET_BYTES: usize = 1200;
/// A tick at 60 Hz, rounded up so that six of them are a whole 100 ms.
pub const TICK: Duration = Duration::from_nanos(16_666_667);

/// Packets, each to or from a numbered client. Pushing one copies it, as a socket would.
#[derive(Default)]
pub struct Packets {
    bytes: Vec<u8>,
    spans: Vec<(usize, Range<usize>)>,
}

impl Packets {
    pub fn push(&mut self, client: usize, packet: &[u8]) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(packet);
        self.spans.push((client, start..self.bytes.len()));
    }

    /// Pushes every packet that `poll` writes.
    pub fn drain(&mut self, client: usize, mut poll: impl FnMut(&mut [u8]) -> Option<usize>) {
        let mut buffer = [0; PACKET_BYTES];
        while let Some(len) = poll(&mut buffer) {
            self.push(client, &buffer[..len]);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &[u8])> {
        self.spans.iter().map(|(client, span)| (*client, &self.bytes[span.clone()]))
    }

    /// Removes the packets of `twins`, after checking that each twin's are those of client 0.
    pub fn remove_copies(&mut self, twins: Range<usize>) {
        let of = |wanted| self.iter().filter(move |(client, _)| *client == wanted).map(|(_, packet)| packet);
        assert!(twins.clone().all(|twin| of(twin).eq(of(0))), "clients that are alike got unlike packets");
        self.spans.retain(|(client, _)| !twins.contains(client));
    }

    /// Gives each of `twins` the packets that are here.
    pub fn add_copies(&mut self, twins: Range<usize>) {
        let originals = self.spans.len();
        for twin in twins {
            self.spans.extend_from_within(..originals);
            self.spans.iter_mut().rev().take(originals).for_each(|(client, _)| *client = twin);
        }
    }

    pub fn byte_count(&self) -> usize {
        self.bytes.len()
    }

    /// Empties it, and keeps room for twice as much, so that refilling it is not counted as an allocation.
    fn recycle(&mut self) {
        let (bytes, spans) = (self.bytes.len(), self.spans.len());
        self.bytes.clear();
        self.spans.clear();
        self.bytes.reserve(2 * bytes);
        self.spans.reserve(2 * spans);
    }
}

/// One direction of the network, for all clients.
pub struct Wire {
    /// Each client's one-way delay.
    delays: Vec<Duration>,
    /// Up to this much is added to each delay. A client's packets keep their order.
    jitter: Duration,
    last_arrivals: Vec<Duration>,
    loss: f64,
    /// The clients whose packets are all lost for now.
    pub blackout: Range<usize>,
    rng: fastrand::Rng,
    in_flight: BTreeMap<Duration, Packets>,
}

impl Wire {
    pub fn new(delays: Vec<Duration>, loss: f64, seed: u64) -> Self {
        Self {
            jitter: Duration::ZERO,
            last_arrivals: vec![Duration::ZERO; delays.len()],
            delays,
            loss,
            blackout: 0..0,
            rng: fastrand::Rng::with_seed(seed),
            in_flight: BTreeMap::new(),
        }
    }

    /// Takes the packets out of `outbox`.
    pub fn send(&mut self, now: Duration, outbox: &mut Packets) {
        for (client, packet) in outbox.iter() {
            if self.rng.f64() >= self.loss && !self.blackout.contains(&client) {
                let arrival = self.arrival(now, client);
                self.in_flight.entry(arrival).or_default().push(client, packet);
            }
        }
        outbox.recycle();
    }

    fn arrival(&mut self, now: Duration, client: usize) -> Duration {
        let jitter = if self.jitter.is_zero() { Duration::ZERO } else { self.jitter.mul_f64(self.rng.f64()) };
        let last = &mut self.last_arrivals[client];
        *last = (now + self.delays[client] + jitter).max(*last);
        *last
    }

    pub fn next_arrival(&self) -> Option<Duration> {
        self.in_flight.keys().next().copied()
    }

    /// The packets that have arrived by `now`.
    pub fn receive(&mut self, now: Duration) -> Packets {
        let mut inbox = Packets::default();
        while let Some(due) = self.in_flight.first_entry().filter(|entry| *entry.key() <= now) {
            due.remove().iter().for_each(|(client, packet)| inbox.push(client, packet));
        }
        inbox
    }
}

/// Both directions.
pub struct Network {
    pub down: Wire,
    pub up: Wire,
}

impl Network {
    /// Gives each client its round trip, half each way, and loses that share of the packets each way.
    pub fn new(round_trips: &[Duration], loss: f64, seed: u64) -> Self {
        let delays: Vec<_> = round_trips.iter().map(|&trip| trip / 2).collect();
        Self { down: Wire::new(delays.clone(), loss, 2 * seed), up: Wire::new(delays, loss, 2 * seed + 1) }
    }

    /// Adds up to this much to each packet's delay, each way.
    pub fn with_jitter(mut self, jitter: Duration) -> Self {
        self.down.jitter = jitter;
        self.up.jitter = jitter;
        self
    }
}
