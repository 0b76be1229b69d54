//! The model game's objects and blobs: one field of every kind and condition.

use std::collections::BTreeMap;

use netblob::{Audience, NetBlob, NetName, NetRef, Protocol, RawBits, Replicated};

pub const TEAM: Audience = Audience::new(3);
pub const MAX_BLOB: usize = 20_000;

pub const GAME: Protocol =
    netblob::protocol! { blobs: [Note, Poke, Decree, Bulk], objects: [Unit, Part, Walker, Spark], inputs: [Keys] };

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Unit {
    #[net(initial_only)]
    pub tag: u32,
    #[net(initial_only)]
    pub maker: NetRef,
    #[net(step = 0.25, rate = velocity, interpolate)]
    pub position: [f32; 3],
    #[net(range = -64.0..=64.0, step = 0.25)]
    pub velocity: [f32; 3],
    #[net(range = 0..=100, notify)]
    pub health: u8,
    /// Sometimes larger than a packet.
    #[net(max_len = 2000)]
    pub log: Vec<u16>,
    #[net(owner_only)]
    pub bag: BTreeMap<u8, u32>,
    #[net(skip_owner)]
    pub disguise: u16,
    #[net(audience = TEAM)]
    pub plan: String,
    #[net(audience = TEAM, step = 0.25, interpolate)]
    pub lean: f32,
    pub skin: NetName,
    pub friends: Vec<NetRef>,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Part {
    pub charge: i32,
    #[net(owner_only, varint)]
    pub ammo: u32,
    #[net(audience = TEAM)]
    pub aim: Option<NetRef>,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Walker {
    #[net(step = 0.01, interpolate, predict)]
    pub x: f32,
    #[net(step = 0.01, predict)]
    pub speed: f32,
    pub strikes: u32,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Spark {
    #[net(step = 0.01, interpolate, predict)]
    pub x: f32,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Keys {
    #[net(range = -1.0..=1.0, step = 0.5)]
    pub walk: f32,
    #[net(once)]
    pub strike: bool,
}

#[derive(NetBlob, Debug)]
#[net(from = both)]
pub struct Note {
    pub serial: u32,
    pub about: Option<NetRef>,
    pub name: Option<NetName>,
    #[net(max_len = 20_000)]
    pub body: Vec<u8>,
}

#[derive(NetBlob)]
#[net(from = both, unowned)]
pub struct Poke(pub u32);

/// Empty, and only the server's to send.
#[derive(NetBlob)]
pub struct Decree;

/// Starts with its serial number.
#[derive(NetBlob)]
#[net(from = both)]
pub struct Bulk(#[net(max_len = MAX_BLOB)] pub RawBits);

pub fn name(number: u32) -> NetName {
    NetName::new(&format!("name {number}")).expect("short enough")
}
