//! The types that the scenarios replicate, and how they move.

use std::f32::consts::TAU;

use fastrand::Rng;
use netblob::{NetBlob, NetRef, Object, Protocol, RawBits, Replicated, Server};

pub const GAME: Protocol = netblob::protocol! {
    blobs: [Chat, Effect, Order, File, Empty, Command],
    objects: [Mover, Hoard, Part, Roster],
};

#[derive(Replicated, Clone, Default)]
pub struct Mover {
    #[net(step = 0.01)]
    pub position: [f32; 3],
    #[net(step = 0.01)]
    pub velocity: [f32; 3],
}

#[derive(Replicated, Clone, Default)]
pub struct Hoard {
    #[net(step = 0.01)]
    pub position: [f32; 3],
    #[net(max_len = 1_000_000)]
    pub items: Vec<u32>,
}

#[derive(Replicated, Clone, Default)]
pub struct Part(pub u32);

#[derive(Replicated, Clone, Default)]
pub struct Roster(#[net(max_len = 1_000_000)] pub Vec<NetRef>);

/// 32 bytes. Here and below, `tick` is the first tick in which the blob could leave.
#[derive(NetBlob, Default)]
pub struct Chat {
    pub tick: u64,
    pub text: [u8; 24],
}

/// 16 bytes.
#[derive(NetBlob, Default)]
#[net(unreliable)]
pub struct Effect {
    pub tick: u64,
    pub detail: [u8; 8],
}

/// A reliable attachment.
#[derive(NetBlob)]
pub struct Order {
    pub tick: u64,
}

#[derive(NetBlob)]
#[net(from = both, channel = 1)]
pub struct File(pub RawBits);

#[derive(NetBlob)]
#[net(from = client, unreliable)]
pub struct Empty;

#[derive(NetBlob)]
#[net(from = client)]
pub struct Command(pub u64);

const SPEED: f32 = 5.0;

impl Mover {
    /// Somewhere on a field of 1 km square, heading anywhere at 5 m/s.
    pub fn random(random: &mut Rng) -> Self {
        let (sin, cos) = (random.f32() * TAU).sin_cos();
        let [x, z] = [(); 2].map(|()| random.f32() * 1000.0 - 500.0);
        Self { position: [x, 0.0, z], velocity: [cos * SPEED, 0.0, sin * SPEED] }
    }
}

/// A mover on the server. It walks in a circle, so it changes in every tick and never leaves the field.
pub struct Walker {
    pub object: Object<Mover>,
    state: Mover,
    /// The sine and cosine of its turn in each tick.
    turn: (f32, f32),
}

impl Walker {
    pub fn spawn(server: &mut Server, random: &mut Rng) -> Self {
        let state = Mover::random(random);
        Self { object: server.spawn(&state).unwrap(), state, turn: (0.005 + random.f32() * 0.02).sin_cos() }
    }

    pub fn walk(&mut self, server: &mut Server) {
        let (Mover { position, velocity }, (sin, cos)) = (&mut self.state, self.turn);
        *velocity = [velocity[0] * cos - velocity[2] * sin, 0.0, velocity[0] * sin + velocity[2] * cos];
        position[0] += velocity[0] / 60.0;
        position[2] += velocity[2] / 60.0;
        server.sync(self.object, &self.state).unwrap();
    }
}
