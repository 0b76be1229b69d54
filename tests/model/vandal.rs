//! A connection whose packets are damaged in both directions. It may come to any end, but must not panic or harm the
//! others.

use fastrand::Rng;
use netblob::sim::Network;
use netblob::{Client, Config, ConnectionId, Object, PACKET_SIZE, Relevancy};

use super::ledger::Letter;
use super::types::{GAME, Keys, Part, Unit, Walker};

pub struct Vandal {
    id: ConnectionId,
    client: Client,
    walker: Object<Walker>,
    config: Config,
    random: Rng,
}

impl Vandal {
    pub fn new(network: &mut Network, config: Config, seed: u64) -> Self {
        let now = network.now();
        let client = Client::new(&GAME, config.clone().max_objects(1000), now);
        let id = network.server.connect(now);
        let walker = network.server.spawn(&Walker::default()).unwrap();
        network.server.set_owner(walker, id).unwrap();
        network.server.set_relevancy(walker, Relevancy::Owner).unwrap();
        Self { id, client, walker, config, random: Rng::with_seed(seed) }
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
        self.steer(network);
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
            network.server.despawn(self.walker).unwrap();
            *self = Self::new(network, self.config.clone(), self.random.u64(..));
        }
    }

    /// These calls fail in a game whose ticks have no length.
    fn steer(&mut self, network: &mut Network) {
        let (now, client, server) = (network.now(), &mut self.client, &mut network.server);
        let view = client.scene_time(now);
        while client.poll_scene_event(view).is_some() {}
        _ = client.scene(view).all::<Unit>().next();
        _ = client.set_input(self.walker.id(), &Keys { walk: 1.0, strike: self.random.bool() }, view);
        while client.poll_tick(now).is_some() {}
        while let Ok(Some(_)) = server.take_late_press::<Keys>(self.walker) {}
        if let Ok(input) = server.take_input::<Keys>(self.walker) {
            _ = server.scene(self.id, input.view).all::<Unit>().next();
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
