//! The types and the set-up that the tests share.

use std::collections::BTreeMap;
use std::time::Duration;

use netblob::sim::{Faults, Network};
use netblob::{
    Audience, Blob, Client, ClientEvent, Config, ConnectionId, NetBlob, NetName, NetRef, ObjectId, PACKET_SIZE,
    Protocol, RawBits, Replicated, Server, ServerEvent, Stats,
};

pub const TEAM: Audience = Audience::new(0);
pub const GAME: Protocol = netblob::protocol! {
    blobs: [Number, Order, Wave, Bytes, File, Label, Pointer],
    objects: [Hero, Gear, Mover],
};

#[derive(NetBlob, Clone, Copy, Debug, PartialEq)]
#[net(from = both)]
pub struct Number(#[net(range = 0..=1_000_000)] pub u32);

/// Only the server's to send.
#[derive(NetBlob, Debug, PartialEq)]
pub struct Order;

#[derive(NetBlob, Debug, PartialEq)]
#[net(from = client, unowned)]
pub struct Wave;

#[derive(NetBlob, Debug, PartialEq)]
#[net(from = both)]
pub struct Bytes(pub Vec<u8>);

#[derive(NetBlob, Debug, PartialEq)]
#[net(from = both, channel = 1)]
pub struct File(pub RawBits);

#[derive(NetBlob, Debug, PartialEq)]
pub struct Label(pub NetName);

#[derive(NetBlob, Debug, PartialEq)]
#[net(from = both)]
pub struct Pointer(pub NetRef);

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Hero {
    #[net(initial_only)]
    pub name: String,
    #[net(range = 0..=100, notify)]
    pub health: u8,
    pub score: u32,
    #[net(range = -100.0..=100.0, step = 0.5)]
    pub heat: f32,
    #[net(notify = always)]
    pub pulse: u8,
    #[net(owner_only)]
    pub gold: u32,
    #[net(skip_owner)]
    pub rumour: u32,
    #[net(initial_or_owner)]
    pub level: u32,
    #[net(audience = TEAM)]
    pub plan: u32,
    #[net(notify)]
    pub items: Vec<u32>,
    #[net(notify)]
    pub skills: BTreeMap<u16, u32>,
    pub friend: Option<NetRef>,
    #[net(skip)]
    pub flash: f32,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Gear(pub u32);

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Mover {
    #[net(step = 0.01, interpolate)]
    pub x: f32,
    #[net(angle(bits = 12), interpolate)]
    pub heading: f32,
}

pub fn millis(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn file(len: usize) -> File {
    File((0..len).map(|at| (at % 251) as u8).collect::<Vec<u8>>().into())
}

/// A network with one client that has connected and whose events so far have been polled.
pub fn joined_with(config: Config, faults: Faults) -> (Network, ConnectionId) {
    let mut net = Network::new(&GAME, config, faults, 1);
    let id = join(&mut net);
    (net, id)
}

pub fn joined() -> (Network, ConnectionId) {
    joined_with(Config::default(), Faults::none())
}

pub fn join(net: &mut Network) -> ConnectionId {
    let id = net.connect();
    until(net, |net| events(net.client(id)).iter().any(|event| matches!(event, ClientEvent::Synced { .. })));
    server_events(&mut net.server);
    id
}

/// Steps until something holds, and returns how many steps that took.
#[track_caller]
pub fn until(net: &mut Network, mut done: impl FnMut(&mut Network) -> bool) -> usize {
    let mut step = |_: &usize| {
        net.step();
        done(net)
    };
    (1..5000).find(&mut step).expect("it never happened")
}

pub fn events(client: &mut Client) -> Vec<ClientEvent> {
    std::iter::from_fn(|| client.poll_event()).collect()
}

pub fn server_events(server: &mut Server) -> Vec<ServerEvent> {
    std::iter::from_fn(|| server.poll_event()).collect()
}

/// A client's events, as short words.
pub fn story(client: &mut Client) -> Vec<String> {
    let word = |event| match event {
        ClientEvent::Spawned { id, .. } => format!("spawned {id}"),
        ClientEvent::Changed { id, .. } => format!("changed {id}"),
        ClientEvent::Despawned { id, reason, .. } => format!("{reason:?} {id}").to_lowercase(),
        ClientEvent::Ownership { id, owned, .. } => format!("{} {id}", if owned { "owns" } else { "lost" }),
        ClientEvent::Resolved { id, target, .. } => format!("resolved {target} in {id}"),
        ClientEvent::Blob { blob, .. } => blob.type_name().to_owned(),
        other => format!("{other:?}"),
    };
    events(client).into_iter().map(word).collect()
}

pub fn about(word: &str, object: impl Into<ObjectId>) -> String {
    format!("{word} {}", object.into())
}

pub fn blobs(client: &mut Client) -> Vec<Blob> {
    let blob = |event| if let ClientEvent::Blob { blob, .. } = event { Some(blob) } else { None };
    events(client).into_iter().filter_map(blob).collect()
}

pub fn server_blobs(server: &mut Server) -> Vec<Blob> {
    let blob = |event| if let ServerEvent::Blob { blob, .. } = event { Some(blob) } else { None };
    server_events(server).into_iter().filter_map(blob).collect()
}

pub fn values<T: NetBlob>(blobs: Vec<Blob>) -> Vec<T> {
    blobs.iter().filter_map(|blob| blob.get().unwrap()).collect()
}

pub fn numbers(client: &mut Client) -> Vec<u32> {
    values(blobs(client)).into_iter().map(|Number(number)| number).collect()
}

pub fn stats(net: &Network, id: ConnectionId) -> Stats {
    net.server.stats(id).unwrap()
}

/// The bytes that the server sends in one step.
pub fn step_bytes(net: &mut Network, id: ConnectionId) -> u64 {
    let before = stats(net, id).bytes_sent;
    net.step();
    stats(net, id).bytes_sent - before
}

/// Ticks the server and returns its packets, for the test to deliver or not.
pub fn intercept(net: &mut Network, id: ConnectionId) -> Vec<Vec<u8>> {
    net.server.tick(net.now());
    let mut buffer = [0; PACKET_SIZE];
    std::iter::from_fn(|| net.server.poll_transmit(id, &mut buffer).map(|len| buffer[..len].to_vec())).collect()
}

pub fn deliver(net: &mut Network, id: ConnectionId, packets: &[Vec<u8>]) {
    let now = net.now();
    packets.iter().for_each(|packet| net.client(id).handle_packet(now, packet).unwrap());
}

/// Makes the next step lose what the server sends.
pub fn lose_next(net: &mut Network, id: ConnectionId) {
    let until = net.now() + millis(20);
    net.downlink(id).black_out_until(until);
}
