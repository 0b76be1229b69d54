//! bevy_replicon in the `bevy` workload.
//!
//! It is spared three jobs that netblob has: every client gets the ammunition, a target is a plain number, and a message
//! of a reliable channel is never lost.

use std::ops::Range;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bevy::{prelude::*, state::app::StatesPlugin, time::TimeUpdateStrategy};
use bevy_replicon::{
    prelude::*,
    shared::server_entity_map::ServerEntityMap,
    test_app::{ServerTestAppExt, TestClientEntity},
};
use netblob::NetBlob;
use serde::{Deserialize, Serialize};

use super::{Contender, Cost, Layout};
use crate::battle::Links;
use crate::battle::field::{Field, Soldier};
use crate::timing::cpu_time;
use crate::wire::{Network, Packets, TICK, Wire};

#[derive(Component, Serialize, Deserialize, NetBlob, Clone, Copy, PartialEq)]
struct Motion(
    #[net(range = -4096.0..=4096.0, step = 0.01)] [f32; 3],
    #[net(range = -64.0..=64.0, step = 0.01)] [f32; 3],
);

#[derive(Component, Serialize, Deserialize, NetBlob, Clone, Copy, PartialEq)]
struct Aim(#[net(angle(bits = 12))] [f32; 2]);

#[derive(Component, Serialize, Deserialize, NetBlob, Clone, Copy, PartialEq)]
struct Ammunition(u8);

#[derive(Component, Serialize, Deserialize, NetBlob, Clone, Copy, PartialEq)]
struct Health(#[net(range = 0..=100)] u8);

#[derive(Component, Serialize, Deserialize, NetBlob, Clone, Copy, PartialEq)]
struct Target(Option<u16>);

#[derive(Component, Serialize, Deserialize, NetBlob, Clone, Copy, PartialEq)]
struct Whole(Motion, Aim, Ammunition, Health, Target);

/// A soldier as tight as netblob's codec makes it. Its clients never unpack it.
#[derive(Component, Serialize, Deserialize, PartialEq)]
struct Packed([u8; 20]);

impl Whole {
    fn of(field: &Field, index: usize) -> Self {
        let Soldier { position, velocity, yaw, pitch, ammunition, health, .. } = field.soldiers[index];
        let target = Target(field.targets[index].map(|target| target as u16));
        Self(Motion(position, velocity), Aim([yaw, pitch]), Ammunition(ammunition), Health(health), target)
    }

    fn pack(&self) -> Packed {
        let mut packed = Packed([0; _]);
        netblob::encode_into(self, &mut packed.0).expect("a soldier has at most 158 bits");
        packed
    }
}

/// A message with its client and its channel.
type Message = (usize, usize, Vec<u8>);

/// Carries messages over a lossy wire or a lossless one, by their channel. They leave at the start of the span, and
/// those that have arrived by its end are given.
fn carry(
    messages: Vec<Message>,
    channels: &[Channel],
    wires: [&mut Wire; 2],
    Range { start, end }: Range<Duration>,
) -> Vec<Message> {
    let mut arrived = Vec::new();
    for (wire, is_lossy) in wires.into_iter().zip([false, true]) {
        let mut outbox = Packets::default();
        for (client, channel, bytes) in messages.iter().filter(|it| (channels[it.1] == Channel::Unreliable) == is_lossy)
        {
            outbox.push(*client, &[bytes, &[*channel as u8][..]].concat());
        }
        wire.send(start, &mut outbox);
        for (client, packet) in wire.receive(end).iter() {
            arrived.extend(packet.split_last().map(|(&channel, bytes)| (client, channel.into(), bytes.to_vec())));
        }
    }
    arrived
}

pub(super) struct Replicon {
    server: App,
    clients: Vec<App>,
    /// The server's entity for each client.
    connections: Vec<Entity>,
    soldiers: Vec<Entity>,
    /// `None` is the packed one.
    layout: Option<Layout>,
    lossless: Network,
    lossy: Network,
    /// What the clients sent in their last frame.
    uplink: Vec<Message>,
    now: Duration,
}

fn app(layout: Option<Layout>) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, StatesPlugin, RepliconPlugins.set(ServerPlugin::new(PostUpdate))));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(TICK));
    match layout {
        None => app.replicate::<Packed>(),
        Some(Layout::Whole) => app.replicate::<Whole>(),
        Some(Layout::Split) => app
            .replicate::<Motion>()
            .replicate::<Aim>()
            .replicate::<Ammunition>()
            .replicate::<Health>()
            .replicate::<Target>(),
    };
    app.finish();
    app
}

impl Replicon {
    pub(super) fn new(field: &Field, links: &Links, layout: Option<Layout>) -> Self {
        let (mut server, mut clients) = (app(layout), Vec::from_iter(links.round_trips.iter().map(|_| app(layout))));
        let connect = |client: &mut App| {
            server.connect_client(client);
            **client.world().resource::<TestClientEntity>()
        };
        let connections = clients.iter_mut().map(connect).collect();
        let spawn = |index| {
            let (mut entity, whole) = (server.world_mut().spawn(Replicated), Whole::of(field, index));
            match layout {
                None => entity.insert(whole.pack()).id(),
                Some(Layout::Whole) => entity.insert(whole).id(),
                Some(Layout::Split) => entity.insert((whole.0, whole.1, whole.2, whole.3, whole.4)).id(),
            }
        };
        let soldiers = (0..field.soldiers.len()).map(spawn).collect();
        let (lossless, lossy) = (Network::new(&links.round_trips, 0.0, 0).with_jitter(links.jitter), links.network());
        Self {
            server,
            clients,
            connections,
            soldiers,
            layout,
            lossless,
            lossy,
            uplink: Vec::new(),
            now: Duration::ZERO,
        }
    }

    fn publish(&mut self, field: &Field) {
        const LIVE: &str = "soldiers are never despawned";
        let world = self.server.world_mut();
        let (mut packs, mut wholes) = (world.query::<&mut Packed>(), world.query::<&mut Whole>());
        let mut parts = world.query::<(&mut Motion, &mut Aim, &mut Health, &mut Target)>();
        for (index, &entity) in self.soldiers.iter().enumerate() {
            let new = Whole::of(field, index);
            match self.layout {
                None => *packs.get_mut(world, entity).expect(LIVE) = new.pack(),
                Some(Layout::Whole) => *wholes.get_mut(world, entity).expect(LIVE) = new,
                Some(Layout::Split) => {
                    let (mut motion, mut aim, mut health, mut target) = parts.get_mut(world, entity).expect(LIVE);
                    (*motion, *aim) = (new.0, new.1);
                    health.set_if_neq(new.3);
                    target.set_if_neq(new.4);
                }
            }
        }
    }

    fn receive_on_server(&mut self) {
        let channels = self.server.world().resource::<RepliconChannels>().client_channels().to_vec();
        let wires = [&mut self.lossless.up, &mut self.lossy.up];
        let mut inbox = self.server.world_mut().resource_mut::<ServerMessages>();
        for (client, channel, bytes) in
            carry(std::mem::take(&mut self.uplink), &channels, wires, self.now..self.now + TICK)
        {
            inbox.insert_received(self.connections[client], channel, bytes);
        }
    }

    /// Gives the bytes sent.
    fn send_to_clients(&mut self) -> usize {
        let channels = self.server.world().resource::<RepliconChannels>().server_channels().to_vec();
        let number = |connection| self.connections.iter().position(|&it| it == connection).expect("it is connected");
        let mut outbox = self.server.world_mut().resource_mut::<ServerMessages>();
        let sent: Vec<_> =
            outbox.drain_sent().map(|(to, channel, bytes)| (number(to), channel, bytes.to_vec())).collect();
        let bytes = sent.iter().map(|(_, _, bytes)| bytes.len()).sum();
        for (client, channel, bytes) in
            carry(sent, &channels, [&mut self.lossless.down, &mut self.lossy.down], self.now..self.now)
        {
            self.clients[client].world_mut().resource_mut::<ClientMessages>().insert_received(channel, bytes);
        }
        bytes
    }
}

impl Contender for Replicon {
    fn tick(&mut self, field: Option<&Field>) -> Cost {
        self.receive_on_server();
        self.now += TICK;
        let server = cpu_time(|| {
            field.inspect(|field| self.publish(field));
            self.server.update();
        });
        let bytes = self.send_to_clients();
        let clients = cpu_time(|| self.clients.iter_mut().for_each(App::update));
        for (number, client) in self.clients.iter_mut().enumerate() {
            let mut outbox = client.world_mut().resource_mut::<ClientMessages>();
            self.uplink.extend(outbox.drain_sent().map(|(channel, bytes)| (number, channel, bytes.to_vec())));
        }
        Cost { server, clients, bytes }
    }

    fn check(&mut self, field: &Field) -> Result<()> {
        for world in self.clients.iter().map(App::world) {
            for (index, soldier) in self.soldiers.iter().enumerate() {
                let replica = world.resource::<ServerEntityMap>().to_client().get(soldier);
                let (entity, truth) =
                    (world.entity(*replica.context("a soldier is missing")?), Whole::of(field, index));
                let parts = entity.get_components::<(&Motion, &Aim, &Ammunition, &Health, &Target)>();
                let joined = parts.ok().map(|(&motion, &aim, &ammunition, &health, &target)| {
                    Whole(motion, aim, ammunition, health, target)
                });
                let is_right = joined.as_ref().or(entity.get()) == Some(&truth) || entity.get() == Some(&truth.pack());
                ensure!(is_right, "a bevy_replicon client has a wrong soldier {index}");
            }
        }
        Ok(())
    }
}
