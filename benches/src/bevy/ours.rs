//! netblob-bevy in the `bevy` workload.

use std::time::{Duration, Instant};

use aeronet_io::bytes::Bytes;
use aeronet_io::packet::RecvPacket;
use aeronet_io::{IoSystems, Session};
use anyhow::{Result, anyhow, ensure};
use bevy020_app::prelude::*;
use bevy020_ecs::component::{Mutable, StorageType};
use bevy020_ecs::prelude::*;
use bevy020_time::{TimePlugin, TimeUpdateStrategy};
use netblob_bevy::prelude::*;

use super::bare::{as_seen, config};
use super::{Contender, Cost, Layout};
use crate::battle::Links;
use crate::battle::field::{Field, Soldier};
use crate::timing::cpu_time;
use crate::wire::{Network, PACKET_BYTES, Packets, TICK, Wire};

/// Bevy's derive would name the other version of Bevy that this crate has.
macro_rules! components {
    ($($name:ident),*) => {$(
        impl Component for $name {
            const STORAGE_TYPE: StorageType = StorageType::Table;
            type Mutability = Mutable;
        }
    )*};
}

components!(Motion, Aim, Ammunition, Health, Target, Whole, Socket);

#[derive(Replicated, Clone, Copy, PartialEq)]
struct Motion {
    #[net(step = 0.01, rate = velocity, interpolate)]
    position: [f32; 3],
    #[net(range = -64.0..=64.0, step = 0.01)]
    velocity: [f32; 3],
}

#[derive(Replicated, Clone, Copy, PartialEq)]
struct Aim {
    #[net(angle(bits = 12), interpolate)]
    yaw: f32,
    #[net(angle(bits = 12), interpolate)]
    pitch: f32,
}

#[derive(Replicated, Clone, Copy, PartialEq)]
struct Ammunition(#[net(owner_only)] u8);

#[derive(Replicated, Clone, Copy, PartialEq)]
struct Health(#[net(range = 0..=100, notify)] u8);

#[derive(Replicated, Clone, Copy, PartialEq)]
struct Target(#[net(with = Mapped)] Option<Entity>);

#[derive(Replicated, Clone, Copy, PartialEq)]
struct Whole {
    #[net(flatten)]
    motion: Motion,
    #[net(flatten)]
    aim: Aim,
    #[net(flatten)]
    ammunition: Ammunition,
    #[net(flatten)]
    health: Health,
    #[net(flatten)]
    target: Target,
}

type Parts = (Motion, Aim, Ammunition, Health, Target);

impl Whole {
    fn new(
        &Soldier { position, velocity, yaw, pitch, ammunition, health, .. }: &Soldier,
        target: Option<Entity>,
    ) -> Self {
        let (motion, aim) = (Motion { position, velocity }, Aim { yaw, pitch });
        Self { motion, aim, ammunition: Ammunition(ammunition), health: Health(health), target: Target(target) }
    }

    fn parts(self) -> Parts {
        (self.motion, self.aim, self.ammunition, self.health, self.target)
    }
}

/// A session's packets, outside the part of the frame in which aeronet has them.
#[derive(Default)]
struct Socket {
    inbound: Vec<RecvPacket>,
    outbound: Vec<Bytes>,
}

fn app(plugin: impl bevy020_app::Plugin, layout: Layout, interpolates: bool) -> App {
    let poll = |mut sessions: Query<(&mut Session, &mut Socket)>| {
        sessions.iter_mut().for_each(|(mut session, mut socket)| session.recv.append(&mut socket.inbound));
    };
    let flush = |mut sessions: Query<(&mut Session, &mut Socket)>| {
        sessions.iter_mut().for_each(|(mut session, mut socket)| socket.outbound.append(&mut session.send));
    };
    let mut app = App::new();
    app.add_plugins((TimePlugin, plugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(TICK))
        .add_systems(PreUpdate, poll.in_set(IoSystems::Poll))
        .add_systems(PostUpdate, flush.in_set(IoSystems::Flush));
    match layout {
        Layout::Whole => app.replicate::<Whole>(),
        Layout::Split => app
            .replicate::<Motion>()
            .replicate::<Aim>()
            .replicate::<Ammunition>()
            .replicate::<Health>()
            .replicate::<Target>(),
    };
    if interpolates {
        app.replicate_interpolated::<Motion>().replicate_interpolated::<Aim>();
    }
    app.finish();
    app
}

fn open(app: &mut App, link: impl Component) -> Entity {
    app.world_mut().spawn((Session::new(Instant::now(), PACKET_BYTES), Socket::default(), link)).id()
}

fn socket(app: &mut App, session: Entity) -> Mut<'_, Socket> {
    app.world_mut().get_mut(session).expect("no connection ends")
}

fn deliver(app: &mut App, session: Entity, packet: &[u8]) {
    socket(app, session).inbound.push(RecvPacket { recv_at: Instant::now(), payload: Bytes::copy_from_slice(packet) });
}

/// Gives the bytes sent.
fn send(app: &mut App, session: Entity, client: usize, wire: &mut Wire, now: Duration) -> usize {
    let mut outbox = Packets::default();
    socket(app, session).outbound.drain(..).for_each(|packet| outbox.push(client, &packet));
    let bytes = outbox.byte_count();
    wire.send(now, &mut outbox);
    bytes
}

struct Client {
    app: App,
    session: Entity,
    /// Its session on the server.
    far_session: Entity,
}

pub(super) struct Plugin {
    server: App,
    clients: Vec<Client>,
    soldiers: Vec<Entity>,
    layout: Layout,
    network: Network,
    now: Duration,
}

impl Plugin {
    pub(super) fn new(field: &Field, links: &Links, layout: Layout, interpolates: bool) -> Self {
        let mut server =
            app(ServerPlugin::default().config(config()).tick_interval(Duration::ZERO), layout, interpolates);
        let connect = |_| {
            let mut app = app(ClientPlugin::default().config(config()), layout, interpolates);
            Client { session: open(&mut app, ServerLink), far_session: open(&mut server, ClientLink), app }
        };
        let clients: Vec<_> = links.round_trips.iter().map(connect).collect();
        let spawn = |(index, soldier)| {
            let (mut entity, whole) = (server.world_mut().spawn(Replicate), Whole::new(soldier, None));
            if let Some(Client { far_session, .. }) = clients.get(index) {
                entity.insert(OwnedBy(*far_session));
            }
            if layout == Layout::Whole { entity.insert(whole).id() } else { entity.insert(whole.parts()).id() }
        };
        let soldiers = field.soldiers.iter().enumerate().map(spawn).collect();
        Self { server, clients, soldiers, layout, network: links.network(), now: Duration::ZERO }
    }

    fn publish(&mut self, field: &Field) {
        let new = |index: usize| Whole::new(&field.soldiers[index], field.targets[index].map(|it| self.soldiers[it]));
        let world = self.server.world_mut();
        let mut wholes = world.query::<&mut Whole>();
        let mut parts = world.query::<(&mut Motion, &mut Aim, &mut Health, &mut Target)>();
        for (index, &entity) in self.soldiers.iter().enumerate() {
            let new = new(index);
            if self.layout == Layout::Whole {
                *wholes.get_mut(world, entity).expect("soldiers are never despawned") = new;
            } else if let Ok((mut motion, mut aim, mut health, mut target)) = parts.get_mut(world, entity) {
                (*motion, *aim) = (new.motion, new.aim);
                health.set_if_neq(new.health);
                target.set_if_neq(new.target);
            }
        }
    }
}

impl Contender for Plugin {
    fn tick(&mut self, field: Option<&Field>) -> Cost {
        self.now += TICK;
        for (client, packet) in self.network.up.receive(self.now).iter() {
            deliver(&mut self.server, self.clients[client].far_session, packet);
        }
        let server = cpu_time(|| {
            field.inspect(|field| self.publish(field));
            self.server.update();
        });
        let Self { server: app, clients, network, now, .. } = self;
        let sessions = clients.iter().map(|client| client.far_session).enumerate();
        let bytes = sessions.map(|(number, session)| send(app, session, number, &mut network.down, *now)).sum();
        for (client, packet) in network.down.receive(*now).iter() {
            let Client { app, session, .. } = &mut clients[client];
            deliver(app, *session, packet);
        }
        let frames = cpu_time(|| clients.iter_mut().for_each(|client| client.app.update()));
        for (number, Client { app, session, .. }) in clients.iter_mut().enumerate() {
            send(app, *session, number, &mut network.up, *now);
        }
        Cost { server, clients: frames, bytes }
    }

    fn check(&mut self, field: &Field) -> Result<()> {
        let server = self.server.world().resource::<NetServer>();
        for (number, client) in self.clients.iter().enumerate() {
            let world = client.app.world();
            let replica = |index: usize| world.resource::<NetClient>().entity(server.net_ref(self.soldiers[index])?);
            for index in 0..self.soldiers.len() {
                let entity = world.entity(replica(index).ok_or_else(|| anyhow!("client {number} lacks a soldier"))?);
                let truth = Whole::new(&as_seen(field, index, number), field.targets[index].and_then(replica));
                let (motion, aim, ammunition, health, target) = truth.parts();
                let parts = entity.get_components::<(&Motion, &Aim, &Ammunition, &Health, &Target)>();
                let is_right =
                    entity.get() == Some(&truth) || parts.ok() == Some((&motion, &aim, &ammunition, &health, &target));
                let is_drawn_right = entity.get::<Interpolated<Motion>>().is_none_or(|drawn| **drawn == motion);
                ensure!(is_right && is_drawn_right, "netblob-bevy's client {number} has a wrong soldier {index}");
            }
        }
        Ok(())
    }
}
