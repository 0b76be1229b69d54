//! What the arena's server and clients agree on.

use netblob::{Audience, NetBlob, NetRef, Protocol, Replicated};

pub const TEAM: Audience = Audience::new(0);

pub const ARENA: Protocol = netblob::protocol! { blobs: [News, Report, Hit], objects: [Fighter] };

#[derive(NetBlob, Clone, Debug, PartialEq)]
pub struct Item {
    #[net(bits = 6)]
    pub kind: u8,
    #[net(range = 1..=99)]
    pub count: u8,
}

#[derive(Replicated, Clone, Debug, PartialEq)]
pub struct Fighter {
    #[net(initial_only, max_len = 32)]
    pub name: String,
    #[net(step = 0.01, rate = velocity, interpolate)]
    pub position: [f32; 3],
    #[net(range = -64.0..=64.0, step = 0.01)]
    pub velocity: [f32; 3],
    #[net(rotation(bits = 10), interpolate)]
    pub facing: [f32; 4],
    #[net(range = 0..=100, notify)]
    pub health: u8,
    #[net(owner_only, max_len = 200)]
    pub inventory: Vec<Item>,
    #[net(audience = TEAM)]
    pub target: Option<NetRef>,
}

impl Fighter {
    /// Its fields as they are in memory, less the name and the inventory: what a naive game sends for each change.
    pub const PLAIN_BYTES: u64 = 12 + 12 + 16 + 1 + 8;
}

/// Numbered, from the server to everyone.
#[derive(NetBlob)]
pub struct News(#[net(varint)] pub u32);

/// Numbered, from each client.
#[derive(NetBlob)]
#[net(from = client)]
pub struct Report(#[net(varint)] pub u32);

/// An effect on a fighter that nobody misses if it is lost.
#[derive(NetBlob)]
#[net(unreliable)]
pub struct Hit {
    #[net(bits = 4)]
    pub weapon: u8,
    /// The low bits of the tick in which it happened.
    pub tick: u16,
}
