//! What travels between the server and its clients.

use std::time::Duration;

use netblob::{Protocol, Replicated};

pub const TICK: Duration = Duration::from_nanos(1_000_000_000 / 60);

pub const GAME: Protocol = netblob::protocol! { objects: [Car, Body], inputs: [Controls] };

#[derive(Replicated, Clone, Copy, Debug, Default, PartialEq)]
pub struct Controls {
    #[net(range = -1.0..=1.0, step = 0.125)]
    pub throttle: f32,
    #[net(range = -1.0..=1.0, step = 0.125)]
    pub steer: f32,
}

/// The ball, or the physical part of a car. Whoever predicts it gets every bit of it.
#[derive(Replicated, Clone, Debug, Default)]
pub struct Body {
    #[net(step = 0.01, interpolate, rate = velocity, predict)]
    pub position: [f32; 2],
    #[net(step = 0.01, predict)]
    pub velocity: [f32; 2],
    #[net(angle(bits = 12), interpolate, predict)]
    pub angle: f32,
    #[net(step = 0.01, predict)]
    pub spin: f32,
}

#[derive(Replicated, Clone, Debug, Default)]
pub struct Car {
    #[net(flatten)]
    pub body: Body,
    /// Its driver's last input. The other client predicts that this stays as it is.
    #[net(flatten)]
    pub controls: Controls,
}
