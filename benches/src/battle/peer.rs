//! bevy_replicon's half of the `battle` workload.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bevy::{prelude::*, state::app::StatesPlugin};
use bevy_replicon::{
    prelude::*,
    shared::server_entity_map::ServerEntityMap,
    test_app::{ServerTestAppExt, TestClientEntity},
};
use netblob::NetBlob;
use serde::{Deserialize, Serialize};

use super::{Contender, Links, Work, field::Field};
use crate::timing::cpu_time;
use crate::wire::{Network, Packets, TICK, Wire};

const SETTLING_TICKS: usize = 120;

/// A whole soldier in one component, which is the layout that is fastest for bevy_replicon.
///
/// It is spared two jobs that netblob has: every client gets the ammunition, and a target is a plain number.
#[derive(Component, Serialize, Deserialize, PartialEq)]
struct Packed([u8; 20]);

#[derive(NetBlob)]
struct Bits {
    #[net(range = -4096.0..=4096.0, step = 0.01)]
    position: [f32; 3],
    #[net(angle(bits = 12))]
    yaw: f32,
    #[net(angle(bits = 12))]
    pitch: f32,
    #[net(range = -64.0..=64.0, step = 0.01)]
    velocity: [f32; 3],
    ammunition: u8,
    #[net(range = 0..=100)]
    health: u8,
    target: Option<u16>,
}

fn pack(field: &Field, index: usize) -> Packed {
    let super::field::Soldier { position, yaw, pitch, velocity, ammunition, health, .. } = field.soldiers[index];
    let target = field.targets[index].map(|target| target as u16);
    let mut bytes = [0; 20];
    netblob::encode_into(&Bits { position, yaw, pitch, velocity, ammunition, health, target }, &mut bytes)
        .expect("a soldier has at most 158 bits");
    Packed(bytes)
}

/// One direction of the links. A message of a reliable channel is never lost, as if resending it cost nothing.
struct Transport {
    unreliable: Wire,
    reliable: Wire,
    channels: Vec<Channel>,
}

impl Transport {
    fn send(&mut self, now: Duration, client: usize, channel: usize, message: &[u8]) {
        let wire =
            if self.channels[channel] == Channel::Unreliable { &mut self.unreliable } else { &mut self.reliable };
        let mut outbox = Packets::default();
        outbox.push(client, &[&[channel as u8][..], message].concat());
        wire.send(now, &mut outbox);
    }

    /// The client, the channel and the bytes of each message that has arrived.
    fn receive(&mut self, now: Duration) -> Vec<(usize, usize, Vec<u8>)> {
        let inboxes = [self.reliable.receive(now), self.unreliable.receive(now)];
        let packets = inboxes.iter().flat_map(Packets::iter);
        packets.map(|(client, packet)| (client, usize::from(packet[0]), packet[1..].to_vec())).collect()
    }
}

pub struct Replicon {
    field: Field,
    server: App,
    clients: Vec<App>,
    /// The server's entity for each client.
    connections: Vec<Entity>,
    soldiers: Vec<Entity>,
    down: Transport,
    up: Transport,
    now: Duration,
    /// What the clients spent in the last tick.
    pub client_time: Duration,
}

fn app() -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, StatesPlugin, RepliconPlugins.set(ServerPlugin::new(PostUpdate))));
    app.replicate::<Packed>();
    app.finish();
    app
}

impl Replicon {
    pub fn new(field: Field, links: &Links) -> Self {
        let mut server = app();
        let mut clients: Vec<_> = links.round_trips.iter().map(|_| app()).collect();
        clients.iter_mut().for_each(|client| server.connect_client(client));
        let connections = clients.iter().map(|client| **client.world().resource::<TestClientEntity>()).collect();
        let spawn = |index| server.world_mut().spawn((Replicated, pack(&field, index))).id();
        let soldiers = (0..field.soldiers.len()).map(spawn).collect();

        let channels = server.world().resource::<RepliconChannels>();
        let lossy = links.network();
        let lossless = Network::new(&links.round_trips, 0.0, 0).with_jitter(links.jitter);
        let down = Transport {
            unreliable: lossy.down,
            reliable: lossless.down,
            channels: channels.server_channels().to_vec(),
        };
        let up =
            Transport { unreliable: lossy.up, reliable: lossless.up, channels: channels.client_channels().to_vec() };
        Self {
            field,
            server,
            clients,
            connections,
            soldiers,
            down,
            up,
            now: Duration::ZERO,
            client_time: Duration::ZERO,
        }
    }

    /// One tick of both ends. With `publish`, the server first takes the soldiers from the field.
    fn tick_ends(&mut self, publish: bool) -> Work {
        self.now += TICK;
        for (client, channel, message) in self.up.receive(self.now) {
            let mut messages = self.server.world_mut().resource_mut::<ServerMessages>();
            messages.insert_received(self.connections[client], channel, message);
        }
        let time = cpu_time(|| {
            for (index, &entity) in self.soldiers.iter().enumerate().filter(|_| publish) {
                let mut packed =
                    self.server.world_mut().get_mut::<Packed>(entity).expect("soldiers are never despawned");
                *packed = pack(&self.field, index);
            }
            self.server.update();
        });
        let mut bytes = 0;
        for (connection, channel, message) in self.server.world_mut().resource_mut::<ServerMessages>().drain_sent() {
            let client = self.connections.iter().position(|&other| other == connection).expect("it is connected");
            bytes += message.len();
            self.down.send(self.now, client, channel, &message);
        }
        self.tick_clients();
        Work { time, bytes, updates: 0 }
    }

    fn tick_clients(&mut self) {
        for (client, channel, message) in self.down.receive(self.now) {
            self.clients[client].world_mut().resource_mut::<ClientMessages>().insert_received(channel, message);
        }
        self.client_time = cpu_time(|| self.clients.iter_mut().for_each(App::update));
        for (number, client) in self.clients.iter_mut().enumerate() {
            for (channel, message) in client.world_mut().resource_mut::<ClientMessages>().drain_sent() {
                self.up.send(self.now, number, channel, &message);
            }
        }
    }
}

impl Contender for Replicon {
    fn tick(&mut self) -> Work {
        self.field.step();
        self.tick_ends(true)
    }

    fn check(&mut self) -> Result<()> {
        (0..SETTLING_TICKS).for_each(|_| _ = self.tick_ends(false));
        for client in &self.clients {
            let world = client.world();
            let local = world.resource::<ServerEntityMap>().to_client();
            for (index, entity) in self.soldiers.iter().enumerate() {
                let entity = *local.get(entity).context("a bevy_replicon client lacks a soldier")?;
                let right = world.get::<Packed>(entity) == Some(&pack(&self.field, index));
                ensure!(right, "a bevy_replicon client holds a wrong soldier");
            }
        }
        Ok(())
    }
}
