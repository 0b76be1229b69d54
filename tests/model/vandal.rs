//! A connection whose packets are damaged in both directions. It may come to any end, but must not panic or harm the
//! others.

use fastrand::Rng;
use netblob::sim::Network;
use netblob::{Client, Config, ConnectionId, PACKET_SIZE};

use super::ledger::Letter;
use super::types::{GAME, Part, Unit};

pub struct Vandal {
    id: ConnectionId,
    client: Client,
    config: Config,
    random: Rng,
}

impl Vandal {
    pub fn new(network: &mut Network, config: Config, seed: u64) -> Self {
        let now = network.now();
        let client = Client::new(&GAME, config.clone().max_objects(1000), now);
        Self { id: network.server.connect(now), client, config, random: Rng::with_seed(seed) }
    }

    pub fn step(&mut self, network: &mut Network) {
        let (now, mut buffer) = (network.now(), [0; PACKET_SIZE]);
        while let Some(len) = network.server.poll_transmit(self.id, &mut buffer) {
            let packet = self.damage(&mut buffer[..len]);
            _ = self.client.handle_packet(now, packet);
        }
        while self.client.poll_event().is_some() {}
        let on = self.client.objects().min().filter(|_| self.random.bool());
        if let Some(id) = on {
            _ = (self.client.sample::<Unit>(id, self.client.render_time(now)), self.client.get::<Part>(id));
            _ = Letter::random(0, Some((id, id)), on, &mut self.random).send(&mut self.client);
        }
        self.client.ready(self.client.epoch());
        match self.random.u32(..100) {
            0 => _ = network.server.resync(self.id),
            1..30 => _ = network.server.admit(self.id),
            _ => {}
        }
        self.client.tick(now);
        while let Some(len) = self.client.poll_transmit(&mut buffer) {
            let packet = self.damage(&mut buffer[..len]);
            _ = network.server.handle_packet(now, self.id, packet);
        }
        if self.client.disconnect_reason().is_some() || self.random.u32(..200) == 0 {
            network.server.disconnect(self.id);
            *self = Self::new(network, self.config.clone(), self.random.u64(..));
        }
    }

    fn damage<'a>(&mut self, packet: &'a mut [u8]) -> &'a [u8] {
        let at = self.random.usize(..packet.len());
        match self.random.u32(..16) {
            0 => return &packet[..at],
            1 => self.random.fill(&mut packet[at..]),
            2 | 3 => packet[at] ^= 1 << self.random.u32(..8),
            _ => {}
        }
        packet
    }
}
