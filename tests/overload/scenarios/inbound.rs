//! Clients that send a lot. These do not use `Network`, which panics when the server refuses a packet.

use std::time::Duration;

use netblob::sim::{Faults, Link};
use netblob::{
    Budget, Channel, Client, Config, ConnectionId, Delivery, PACKET_SIZE, PacketError, SendOptions, Server, ServerEvent,
};

use super::game::{Command, Empty, File, GAME};
use super::samples::{TICKS_PER_SECOND, millis, ticks};
use super::{Figure, Parameters};

/// A server with the default `Config`, and one client that has connected.
struct Pair {
    server: Server,
    id: ConnectionId,
    client: Client,
    up: Link,
    down: Link,
    now: Duration,
}

impl Pair {
    fn new(client_budget: Budget, faults: Faults, seed: u64) -> Self {
        let now = Duration::ZERO;
        let mut server = Server::new(&GAME, Config::default());
        let client = Client::new(&GAME, Config::default().budget(client_budget), now);
        let [up, down] = [seed, !seed].map(|seed| Link::new(faults, seed));
        let mut pair = Self { id: server.connect(now), server, client, up, down, now };
        for _ in 0..ticks(1) {
            pair.run_client();
            pair.run_server();
        }
        pair
    }

    /// One frame of the client. Gives the number of packets that it sent.
    fn run_client(&mut self) -> u64 {
        while let Some(packet) = self.down.poll(self.now) {
            self.client.handle_packet(self.now, &packet).unwrap();
        }
        while self.client.poll_event().is_some() {}
        self.client.tick(self.now);
        let (mut buffer, mut packets) = ([0; PACKET_SIZE], 0);
        while let Some(len) = self.client.poll_transmit(&mut buffer) {
            self.up.send(self.now, buffer[..len].to_vec());
            packets += 1;
        }
        packets
    }

    /// One tick of the server. Gives the number of blobs that it took in.
    ///
    /// It polls after each packet, so that the cap on unpolled blobs hides none of those that it has read.
    fn run_server(&mut self) -> u64 {
        self.now += Duration::from_secs(1) / TICKS_PER_SECOND as u32;
        let mut blobs = 0;
        while let Some(packet) = self.up.poll(self.now) {
            let result = self.server.handle_packet(self.now, self.id, &packet);
            assert!(matches!(result, Ok(()) | Err(PacketError::TooManyPackets)), "{result:?}");
            while let Some(event) = self.server.poll_event() {
                blobs += u64::from(matches!(event, ServerEvent::Blob { .. }));
            }
        }
        self.server.tick(self.now);
        let mut buffer = [0; PACKET_SIZE];
        while let Some(len) = self.server.poll_transmit(self.id, &mut buffer) {
            self.down.send(self.now, buffer[..len].to_vec());
        }
        blobs
    }

    /// Makes the client send empty blobs until it has written this many packets or will write no more. Gives the
    /// number of blobs in them.
    fn send_flood(&mut self, packets: u64) -> u64 {
        const CHANNELS: u8 = 8;
        const PER_CHANNEL: u64 = 250;
        let (mut written, mut blobs) = (0, 0);
        while written < packets {
            let dropped_before = self.client.stats().blobs_dropped_unsent;
            for channel in 0..CHANNELS {
                let options = SendOptions::new().channel(Channel::new(channel));
                (0..PER_CHANNEL).for_each(|_| self.client.send_with(&Empty, options).unwrap());
            }
            let dropped = self.client.stats().blobs_dropped_unsent - dropped_before;
            match self.run_client() {
                0 => break,
                more => written += more,
            }
            blobs += (u64::from(CHANNELS) * PER_CHANNEL).saturating_sub(dropped);
        }
        blobs
    }
}

/// The server's time goes with the blobs that it reads, so in no tick may it take in more than a tenth of the largest
/// flood. That is 1,024 packets at most, which is all that a real client sends without an acknowledgement.
pub fn flood(parameters: Parameters) -> Vec<Figure> {
    let packets = u64::from(parameters.scaled(570_000_000 / 8)) / TICKS_PER_SECOND / PACKET_SIZE as u64;
    let mut pair = Pair::new(Budget::UNLIMITED, Faults::none(), parameters.seed);
    let (mut most_sent, mut most_taken) = (0, 0);
    for _ in 0..5 * parameters.length {
        most_sent = most_sent.max(pair.send_flood(packets));
        most_taken = most_taken.max(pair.run_server());
    }
    vec![
        Figure::new("blobs_sent_per_tick", most_sent as f64).at_least(400_000.0 * parameters.scale.min(1.0)),
        Figure::new("blobs_taken_per_tick", most_taken as f64).at_most(most_sent as f64 / 10.0),
    ]
}

/// The client sends 3,000 reliable and 3,000 unreliable commands a second, and uploads with the rest of the default
/// budget. Every 5 s its link stalls for half a second, and then delivers all of that in one tick.
pub fn busy_client(parameters: Parameters) -> Vec<Figure> {
    let mut pair = Pair::new(Budget::default(), Faults::none().delay(millis(25)), parameters.seed);
    let upload = File(vec![7; 60_000].into());
    let (length, mut taken) = (ticks(20) * parameters.length, 0);
    for tick in 1..=length {
        if tick.is_multiple_of(ticks(5)) {
            pair.up.hold_until(pair.now + millis(500));
        }
        for _ in 0..parameters.scaled(50) {
            pair.client.send_with(&Command(tick), SendOptions::new().delivery(Delivery::Unreliable)).unwrap();
            if pair.client.room() > size_of::<Command>() {
                pair.client.send(&Command(tick)).unwrap();
            }
        }
        if pair.client.uploads().count() < 2 && pair.client.room() > 500_000 {
            pair.client.send(&upload).unwrap();
        }
        pair.run_client();
        taken += pair.run_server();
    }
    let stats = pair.server.stats(pair.id).expect("the client is still connected");
    let seconds = (length / TICKS_PER_SECOND) as f64;
    vec![
        Figure::new("packets_refused", stats.packets_refused as f64).at_most(0.0),
        Figure::new("blobs_dropped", stats.blobs_dropped_received as f64).at_most(0.0),
        Figure::new("blobs_per_second", taken as f64 / seconds).at_least(3000.0 * parameters.scale),
        Figure::new("bytes_per_second", stats.bytes_received as f64 / seconds),
    ]
}
