//! The bytes of every kind of packet and frame. They are a promise: a change here is a new version of the format.
//!
//! Each packet is made through the public API, and must equal both its pinned bytes and the same bytes put together
//! from docs/wire-format.md, with a bit writer that shares nothing with the library's.

mod blobs;
mod connection;
mod extensions;
mod input;
mod objects;
mod scenes;
mod status;

use std::time::Duration;

use netblob::{Client, Config, ConnectionId, NetBlob, NetName, NetRef, Protocol, RawBits, Replicated, Server};

#[derive(NetBlob)]
#[net(id = 1, from = both)]
struct Note(#[net(bits = 5)] u8);

#[derive(NetBlob)]
#[net(id = 2, from = both, unowned)]
struct Mention(NetName, NetRef);

#[derive(NetBlob)]
#[net(id = 3, from = both)]
struct File(RawBits);

#[derive(Replicated, Default)]
#[net(id = 1)]
struct Lamp {
    #[net(bits = 3)]
    level: u8,
    #[net(bits = 4, owner_only)]
    code: u8,
}

#[derive(Replicated, Default)]
#[net(id = 2)]
struct Lift {
    #[net(range = 0.0..=7.0, step = 1.0, interpolate)]
    floor: f32,
    rider: NetRef,
}

const PROTOCOL: Protocol = netblob::protocol! { blobs: [File, Note, Mention], objects: [Lift, Lamp] };

const FIRST_PACKET: u64 = 130_872;
const FIRST_BLOB: u64 = 33_554_132;

/// A tick's 20 ms in fine time, which `Lift`'s `interpolate` calls for.
const TICK_TIME: u64 = 20 * 32;

/// The numbers of the sections that have one.
const DESPAWNS: u64 = 0;
const CREDIT: u64 = 1;
const SYNCED: u64 = 2;

/// Bits in the order of the wire.
#[derive(Default)]
struct Bits(Vec<bool>);

impl Bits {
    /// Single bits, as the grammar writes them.
    fn is(mut self, bits: &str) -> Self {
        self.0.extend(bits.split_whitespace().map(|bit| bit == "1"));
        self
    }

    /// The low bits of a number.
    fn u(mut self, value: u64, bits: u32) -> Self {
        self.0.extend((0..bits).map(|bit| value >> bit & 1 == 1));
        self
    }

    fn eg(self, value: u64, order: u32) -> Self {
        let biased = value + (1 << order);
        self.u(0, biased.ilog2() - order).is("1").u(biased, biased.ilog2())
    }

    fn bytes(self, bytes: &[u8]) -> Self {
        bytes.iter().fold(self, |bits, &byte| bits.u(byte.into(), 8))
    }

    fn text(self, text: &str) -> Self {
        self.u(text.len() as u64, 8).bytes(text.as_bytes())
    }

    /// An object of generation 0.
    fn id(self, index: u64) -> Self {
        self.eg(index, 8).eg(0, 0)
    }

    /// The start of a side's data packet, counted from 0.
    fn data(packet: u64) -> Self {
        Self::default().is("1").u(FIRST_PACKET + packet, 16)
    }

    /// An acknowledgement of the other side's first packet alone.
    fn ack_of_first(self, fresh: bool) -> Self {
        self.is("1").u(FIRST_PACKET, 16).u(fresh.into(), 1).eg(0, 1).is("0")
    }

    fn long_clock(self, tick: u64) -> Self {
        self.is("0").eg(tick, 12).eg(TICK_TIME * tick, 16)
    }

    fn short_clock(self, tick: u64) -> Self {
        self.is("1").u(tick, 6).u(TICK_TIME * tick, 15)
    }

    fn blobs(self) -> Self {
        self.u(1, 2)
    }

    /// The start of a section of records, with the order `k` of its gaps.
    fn records(self, k: u64) -> Self {
        self.u(2, 2).eg(k, 0)
    }

    fn section(self, number: u64) -> Self {
        self.u(3, 2).eg(number, 0)
    }

    /// No more sections, and a request for an acknowledgement.
    fn end(self) -> Self {
        self.u(0, 2).is("1")
    }

    /// Other bits, after their length.
    fn counted(mut self, bits: Self) -> Self {
        self = self.eg(bits.0.len() as u64, 7);
        self.0.extend(bits.0);
        self
    }

    fn padded(&self) -> Vec<u8> {
        self.0.chunks(8).map(|byte| byte.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit))).collect()
    }
}

#[track_caller]
fn check(packet: &[u8], pinned: &str, specified: Bits) {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    assert_eq!(hex(packet), hex(&specified.padded()), "the packet differs from the specification");
    assert_eq!(hex(packet), pinned.replace(char::is_whitespace, ""), "the packet differs from its pinned bytes");
}

/// A server and a client whose packets are carried by hand. The server's tick `n` is at `20 n` ms.
struct Pair {
    server: Server,
    client: Client,
    id: ConnectionId,
    now: Duration,
}

impl Pair {
    fn new(client_protocol: &Protocol, config: Config) -> Self {
        let (mut server, now) = (Server::new(&PROTOCOL, config.clone()), Duration::ZERO);
        Self { id: server.connect(now), server, client: Client::new(client_protocol, config, now), now }
    }

    /// A pair that has exchanged hellos, and nothing else.
    fn connected(config: Config) -> Self {
        let mut pair = Self::new(&PROTOCOL, config);
        pair.up();
        pair.down();
        pair
    }

    fn tick(&mut self) {
        self.now += Duration::from_millis(20);
        self.server.tick(self.now);
        self.client.tick(self.now);
    }

    /// The server's next packet, which is lost.
    fn lose_down(&mut self) -> Vec<u8> {
        let mut buffer = [0; 1000];
        let len = self.server.poll_transmit(self.id, &mut buffer).unwrap();
        buffer[..len].to_vec()
    }

    /// The server's next packet, which arrives.
    fn down(&mut self) -> Vec<u8> {
        let packet = self.lose_down();
        self.client.handle_packet(self.now, &packet).unwrap();
        packet
    }

    /// The client's next packet, which arrives.
    fn up(&mut self) -> Vec<u8> {
        self.up_within(1000)
    }

    fn up_within(&mut self, size: usize) -> Vec<u8> {
        let mut packet = vec![0; size];
        let len = self.client.poll_transmit(&mut packet).unwrap();
        packet.truncate(len);
        self.server.handle_packet(self.now, self.id, &packet).unwrap();
        packet
    }
}
