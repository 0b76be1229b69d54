//! The types and the connected pair that the fuzz targets share.
#![forbid(unsafe_code)]

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::num::NonZeroU16;
use std::time::Duration;

use netblob::{
    Audience, Client, ClientEvent, Config, ConnectionId, NetBlob, NetName, NetRef, Object, Protocol, RawBits,
    Replicated, Server, ServerEvent,
};

pub const TEAM: Audience = Audience::new(0);
pub const GAME: Protocol = netblob::protocol! { blobs: [Value, Bulk], objects: [Unit, Part, Camp], inputs: [Keys] };
pub const TICK: Duration = Duration::from_millis(40);

/// One variant for each family of encodings.
#[derive(NetBlob, Clone, Debug)]
#[net(from = both)]
pub enum Value {
    Empty,
    Integers(#[net(range = -5..=700)] i16, #[net(varint)] i64, u128, NonZeroU16, char, Duration),
    Floats(#[net(range = -3.0..=7.0, bits = 9)] f32, #[net(step = 0.01)] [f64; 3], #[net(step = 0.5)] f32, f32),
    Turns(#[net(rotation(bits = 7))] [f32; 4], #[net(normal(bits = 6))] [f32; 3], #[net(angle(bits = 5))] f32),
    Text(#[net(max_len = 40)] String, NetName),
    Lists(Vec<Value>, VecDeque<()>),
    Keyed(BTreeMap<u8, Result<bool, Box<Value>>>, BTreeSet<i8>),
    Links(Vec<NetRef>, Option<RawBits>),
}

#[derive(NetBlob)]
#[net(from = both)]
pub struct Bulk(pub RawBits);

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Unit {
    #[net(step = 0.25, rate = velocity, interpolate)]
    pub position: [f32; 3],
    #[net(range = -64.0..=64.0, step = 0.25)]
    pub velocity: [f32; 3],
    #[net(rotation(bits = 9), rate = velocity, interpolate)]
    pub facing: [f32; 4],
    #[net(range = 0..=100, notify)]
    pub health: u8,
    #[net(max_len = 1000, notify)]
    pub log: Vec<u16>,
    #[net(owner_only)]
    pub bag: BTreeMap<u8, String>,
    #[net(audience = TEAM)]
    pub target: Option<NetRef>,
    #[net(initial_only)]
    pub skin: NetName,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Part {
    #[net(varint)]
    pub charge: i32,
    #[net(angle(bits = 8), interpolate)]
    pub aim: f32,
}

/// Its fields change by their parts.
#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Camp {
    #[net(step = 0.01, interpolate, predict)]
    pub x: f32,
    pub tents: BTreeMap<u8, Vec<Option<(u16, String)>>>,
    pub watch: Vec<Result<[i8; 3], NetRef>>,
    pub visitors: BTreeSet<u16>,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
pub struct Keys {
    #[net(range = -1.0..=1.0, step = 0.125)]
    pub walk: f32,
    pub target: NetRef,
    #[net(max_len = 8)]
    pub word: String,
    #[net(once)]
    pub fire: bool,
}

pub fn config() -> Config {
    Config::default().max_server_blob(8192).max_client_blob(8192).max_objects(256).history_ticks(8)
}

/// A server and a client that have shaken hands and share a unit with one part.
pub struct Pair {
    pub server: Server,
    pub client: Client,
    pub id: ConnectionId,
    pub unit: Object<Unit>,
    pub now: Duration,
}

impl Pair {
    /// The two low bits of `features` turn on scenes, and ticks of a fixed length, which input needs.
    pub fn connected(features: u8) -> Self {
        let config = if features & 2 == 0 { config() } else { config().tick_length(TICK) }.scenes(features & 1 != 0);
        let (mut server, now) = (Server::new(&GAME, config.clone()), Duration::ZERO);
        let id = server.connect(now);
        let unit = server.spawn(&Unit { log: vec![1, 2, 3], ..Unit::default() }).unwrap();
        server.attach(unit, &Part::default()).unwrap();
        server.set_owner(unit, id).unwrap();
        let mut pair = Self { server, client: Client::new(&GAME, config, now), id, unit, now };
        (0..3).for_each(|_| pair.exchange());
        assert!(pair.client.owns(unit.id()));
        pair
    }

    /// Ticks both ends, and returns what the server and the client wrote.
    pub fn tick(&mut self, packet_size: usize) -> [Vec<Vec<u8>>; 2] {
        self.now += TICK;
        self.server.tick(self.now);
        self.client.tick(self.now);
        let mut buffer = vec![0; packet_size];
        let down =
            std::iter::from_fn(|| self.server.poll_transmit(self.id, &mut buffer).map(|len| buffer[..len].to_vec()));
        let down = down.collect();
        [
            down,
            std::iter::from_fn(|| self.client.poll_transmit(&mut buffer).map(|len| buffer[..len].to_vec())).collect(),
        ]
    }

    /// One tick over a perfect link.
    pub fn exchange(&mut self) {
        let [down, up] = self.tick(1000);
        down.iter().for_each(|packet| _ = self.client.handle_packet(self.now, packet));
        up.iter().for_each(|packet| _ = self.server.handle_packet(self.now, self.id, packet));
        self.poll();
    }

    /// Uses everything that has arrived, as a game would.
    pub fn poll(&mut self) {
        while let Some(event) = self.server.poll_event() {
            if let ServerEvent::Blob { blob, .. } = event {
                _ = (blob.get::<Value>(), blob.get::<Bulk>());
            }
        }
        while let Some(event) = self.client.poll_event() {
            match event {
                ClientEvent::Blob { blob, .. } => _ = (blob.get::<Value>(), blob.get::<Bulk>()),
                ClientEvent::Spawned { id, .. } | ClientEvent::Changed { id, .. } => self.read(id),
                ClientEvent::Resync { epoch, .. } => self.client.ready(epoch),
                _ => {}
            }
        }
        let time = self.client.scene_time(self.now);
        while self.client.poll_scene_event(time).is_some() {}
        let scene = self.client.scene(time).extrapolate(TICK);
        _ = (scene.all::<Unit>().count(), scene.all::<Camp>().count());
    }

    fn read(&mut self, id: netblob::ObjectId) {
        let time = self.client.render_time(self.now);
        _ = (self.client.sample::<Unit>(id, time), self.client.sample::<Part>(id, time));
        if self.client.kind(id) == Some(Camp::OBJECT_ID) {
            self.client.get::<Camp>(id).expect("what was accepted can be read");
        }
        if self.client.kind(id) == Some(Unit::OBJECT_ID) {
            let mut unit = self.client.get::<Unit>(id).expect("what was accepted can be read");
            assert!(unit.health <= 100 && unit.log.len() <= 1000 && unit.velocity.iter().all(|v| v.abs() <= 64.0));
            self.client.apply(id, &mut unit).expect("what was accepted can be applied");
        }
    }
}
