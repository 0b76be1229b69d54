//! A server and its clients on a virtual clock, with an IO layer that goes through netblob's simulated link.

use std::time::{Duration, Instant};

use aeronet_io::bytes::Bytes;
use aeronet_io::packet::RecvPacket;
use aeronet_io::{IoSystems, Session};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::TimeUpdateStrategy;
use netblob::sim::{Faults, Link};
use netblob_bevy::*;

use crate::game::{client_app, server_app};

pub(crate) const FRAME: Duration = Duration::from_millis(10);

/// The smallest packet size that netblob supports.
const MIN_MTU: usize = 320;

pub(crate) fn bad_link() -> Faults {
    Faults::none().loss(0.25).delay(FRAME * 4).jitter(FRAME * 2).duplication(0.1).reordering(0.1)
}

#[derive(Component, Default)]
struct Wire {
    inbound: Vec<Bytes>,
    outbound: Vec<Bytes>,
}

fn poll(mut sessions: Query<(&mut Session, &mut Wire)>) {
    for (mut session, mut wire) in &mut sessions {
        session.recv.extend(wire.inbound.drain(..).map(|payload| RecvPacket { recv_at: Instant::now(), payload }));
    }
}

fn flush(mut sessions: Query<(&mut Session, &mut Wire)>) {
    for (mut session, mut wire) in &mut sessions {
        assert!(session.send.iter().all(|packet| packet.len() <= session.mtu()), "a packet is over the MTU");
        wire.outbound.append(&mut session.send);
    }
}

fn wire_up(mut app: App) -> App {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(FRAME))
        .add_systems(PreUpdate, poll.in_set(IoSystems::Poll))
        .add_systems(PostUpdate, flush.in_set(IoSystems::Flush))
        .finish();
    app
}

/// One end of a link: its session, and the packets on their way to it.
pub(crate) struct End {
    pub(crate) session: Entity,
    pub(crate) link: Link<Bytes>,
}

impl End {
    fn open(app: &mut App, marker: impl Bundle, faults: Faults, seed: u64) -> Self {
        let mut session = Session::new(Instant::now(), MIN_MTU);
        session.set_mtu(usize::MAX).unwrap();
        Self { session: app.world_mut().spawn((session, Wire::default(), marker)).id(), link: Link::new(faults, seed) }
    }

    fn update_wire(&mut self, app: &mut App, other: &mut Self, now: Duration) {
        if let Some(mut wire) = app.world_mut().get_mut::<Wire>(self.session) {
            wire.outbound.drain(..).for_each(|packet| other.link.send(now, packet));
            wire.inbound.extend(std::iter::from_fn(|| self.link.poll(now)));
        }
    }
}

pub(crate) struct Rig {
    pub(crate) server: App,
    pub(crate) clients: Vec<App>,
    /// For each client, the server's end and its own.
    pub(crate) ends: Vec<(End, End)>,
    pub(crate) now: Duration,
    faults: Faults,
}

impl Rig {
    pub(crate) fn with(server: App, faults: Faults) -> Self {
        Self { server: wire_up(server), clients: Vec::new(), ends: Vec::new(), now: Duration::ZERO, faults }
    }

    /// A server with this many clients, which have connected.
    pub(crate) fn new(clients: usize, faults: Faults) -> Self {
        let mut rig = Self::with(server_app(ServerPlugin::default()), faults);
        for _ in 0..clients {
            rig.join(client_app());
        }
        rig.settle();
        rig
    }

    /// Gives the client's session on the server.
    pub(crate) fn join(&mut self, client: App) -> Entity {
        self.clients.push(wire_up(client));
        let ends = self.open(self.clients.len() - 1);
        self.ends.push(ends);
        self.session(self.clients.len() - 1)
    }

    pub(crate) fn open(&mut self, client: usize) -> (End, End) {
        let seed = client as u64 * 2;
        let near = End::open(&mut self.server, ClientLink, self.faults, seed);
        (near, End::open(&mut self.clients[client], ServerLink, self.faults, seed + 1))
    }

    pub(crate) fn session(&self, client: usize) -> Entity {
        self.ends[client].0.session
    }

    pub(crate) fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.server.world_mut().spawn((Replicate, bundle)).id()
    }

    pub(crate) fn edit_session(&mut self, client: usize) -> EntityWorldMut<'_> {
        self.server.world_mut().entity_mut(self.ends[client].0.session)
    }

    pub(crate) fn net(&mut self) -> Mut<'_, NetServer> {
        self.server.world_mut().resource_mut()
    }

    pub(crate) fn step(&mut self) {
        self.now += FRAME;
        self.server.update();
        for (client, (near, far)) in self.clients.iter_mut().zip(&mut self.ends) {
            near.update_wire(&mut self.server, far, self.now);
            far.update_wire(client, near, self.now);
            client.update();
        }
    }

    pub(crate) fn run(&mut self, frames: usize) {
        (0..frames).for_each(|_| self.step());
    }

    /// Runs for long enough that everything sent has arrived.
    pub(crate) fn settle(&mut self) {
        self.run(if self.faults == Faults::none() { 20 } else { 300 });
    }

    /// Settles, and gives what `look` finds on each client.
    pub(crate) fn each<T>(&mut self, look: impl FnMut(&mut App) -> T) -> Vec<T> {
        self.settle();
        self.clients.iter_mut().map(look).collect()
    }
}
