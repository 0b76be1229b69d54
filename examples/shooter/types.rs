//! What travels between the server and its clients.

use std::time::Duration;

use netblob::{Config, NetBlob, Protocol, Replicated};

pub const TICK: Duration = Duration::from_nanos(1_000_000_000 / 60);

pub const GAME: Protocol = netblob::protocol! { objects: [Player, Rocket], inputs: [Controls], blobs: [Login, Load] };

pub fn config() -> Config {
    Config::default().tick_length(TICK).scenes(true).hold_connections(true)
}

#[derive(NetBlob)]
#[net(from = client)]
pub struct Login {
    #[net(max_len = 32)]
    pub name: String,
    #[net(max_len = 32)]
    pub password: String,
    /// For a spectator, a player's name.
    pub watches: Option<String>,
}

/// The name of the next map.
#[derive(NetBlob)]
#[net(from = server)]
pub struct Load(pub String);

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Controls {
    #[net(range = -1.0..=1.0, step = 0.125)]
    pub walk: [f32; 2],
    #[net(angle(bits = 16))]
    pub aim: f32,
    #[net(once)]
    pub shoot: bool,
    #[net(once)]
    pub launch: bool,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Player {
    #[net(step = 0.01, interpolate, rate = velocity, predict)]
    pub position: [f32; 2],
    #[net(step = 0.01, predict)]
    pub velocity: [f32; 2],
    #[net(angle(bits = 10), interpolate)]
    pub aim: f32,
    /// Ticks until each weapon is ready.
    #[net(owner_only)]
    pub gun_cooldown: u8,
    #[net(owner_only)]
    pub launcher_cooldown: u8,
    /// Only the server changes these two.
    pub score: u32,
    pub wounds: u32,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Rocket {
    #[net(step = 0.01, interpolate, rate = velocity, predict)]
    pub position: [f32; 2],
    #[net(step = 0.01, predict)]
    pub velocity: [f32; 2],
}
