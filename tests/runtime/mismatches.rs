//! Types that look alike and are not: namesakes, fields that differ between the ends, and codecs that disagree with
//! themselves.

use netblob::sim::{Faults, Network};
use netblob::{
    BitReader, BitWriter, Client, Codec, Config, ConnectionId, DecodeError, DisconnectReason, EncodeError, Error,
    NetBlob, PACKET_SIZE, Protocol, Replicated, Server, ServerEvent, To,
};

use crate::common::*;

mod namesakes {
    use netblob::{NetBlob, Replicated};

    #[derive(Replicated, Default)]
    pub struct Gear(pub u32, pub [u64; 8], pub String);

    #[derive(Replicated, Default)]
    pub struct Hero(pub bool);

    #[derive(NetBlob)]
    #[net(from = both)]
    pub struct Number(pub String);
}

#[test]
fn an_unregistered_namesake_of_an_object_type_is_an_error_and_changes_nothing() {
    let (mut net, id) = joined();
    let gear = net.server.spawn(&Gear(7)).unwrap();
    assert!(matches!(net.server.spawn(&namesakes::Gear::default()), Err(Error::Unregistered(_))));
    assert!(matches!(net.server.spawn(&namesakes::Hero::default()), Err(Error::Unregistered(_))));
    assert!(matches!(net.server.attach(gear, &namesakes::Gear::default()), Err(Error::Unregistered(_))));
    assert!(net.server.object::<namesakes::Gear>(gear.id()).is_none());
    net.step();

    let (client, mut other) = (net.client(id), namesakes::Gear::default());
    assert!(client.get::<namesakes::Gear>(gear.id()).is_none());
    assert!(client.sample::<namesakes::Gear>(gear.id(), Default::default()).is_none());
    assert_eq!(client.all::<namesakes::Gear>().count(), 0);
    assert!(matches!(client.apply(gear.id(), &mut other), Err(Error::WrongType { .. })));
    assert!(matches!(client.reset(gear.id(), &mut other), Err(Error::WrongType { .. })));
    assert_eq!((client.objects().count(), client.get(gear.id())), (1, Some(Gear(7))));
}

#[test]
fn an_unregistered_namesake_of_a_blob_type_is_neither_sent_nor_read() {
    let (mut net, id) = joined();
    let namesake = namesakes::Number("seven".into());
    assert!(matches!(net.server.send(To::All, &namesake), Err(Error::Unregistered(_))));
    assert!(matches!(net.client(id).send(&namesake), Err(Error::Unregistered(_))));
    net.server.send(To::All, &Number(0)).unwrap();
    net.step();
    let [blob] = &blobs(net.client(id))[..] else { panic!("one blob was sent") };
    assert!(!matches!(blob.get::<namesakes::Number>(), Ok(Some(_))));
}

fn meet(server: &Protocol, client: &Protocol) -> (Network, ConnectionId) {
    let mut net = Network::new(server, Config::default(), Faults::none().loss(0.2), 1);
    let id = net.connect_client(Client::new(client, Config::default(), net.now()));
    net.run(300);
    (net, id)
}

/// Whichever of the two protocols the server has, both ends name the type.
#[track_caller]
fn assert_mismatch(a: &Protocol, b: &Protocol, name: &str) {
    for (server, client) in [(a, b), (b, a)] {
        let (mut net, id) = meet(server, client);
        let [ServerEvent::Disconnected { reason, .. }] = &server_events(&mut net.server)[..] else {
            panic!("the server took the client")
        };
        for reason in [reason, net.client(id).disconnect_reason().unwrap()] {
            assert!(matches!(reason, DisconnectReason::SchemaMismatch { types, .. } if *types == [name]), "{reason}");
        }
    }
}

/// A protocol whose object `Unit` has these fields, beside a type that both ends agree on.
macro_rules! unit_with {
    ($($fields:tt)*) => {{
        #[derive(Replicated, Default)]
        struct Unit { $($fields)* }
        netblob::protocol! { blobs: [Number], objects: [Unit, Gear] }
    }};
}

macro_rules! blob_with {
    ($($fields:tt)*) => {{
        #[derive(NetBlob)]
        struct Heal { $($fields)* }
        netblob::protocol! { blobs: [Heal, Number] }
    }};
}

#[derive(NetBlob, Replicated, Clone, Default)]
#[net(name = "Pools")]
struct HealthFirst {
    health: u8,
    mana: u8,
}

#[derive(NetBlob, Replicated, Clone, Default)]
#[net(name = "Pools")]
struct ManaFirst {
    mana: u8,
    health: u8,
}

#[test]
fn interpolating_on_one_end_only_is_a_mismatch() {
    assert_mismatch(&unit_with!(#[net(interpolate)] x: f32), &unit_with!(x: f32), "Unit");
    assert_mismatch(&unit_with!(#[net(interpolate)] renamed: f32), &unit_with!(x: f32), "Unit");
}

#[test]
fn the_same_fields_in_another_order_are_a_mismatch() {
    assert_mismatch(&unit_with!(health: u8, mana: u8), &unit_with!(mana: u8, health: u8), "Unit");
    assert_mismatch(&blob_with!(health: u8, mana: u8), &blob_with!(mana: u8, health: u8), "Heal");
}

#[test]
fn fields_in_another_order_are_found_inside_other_types() {
    assert_mismatch(&unit_with!(pools: HealthFirst), &unit_with!(pools: ManaFirst), "Unit");
    assert_mismatch(&unit_with!(pools: Vec<Option<HealthFirst>>), &unit_with!(pools: Vec<Option<ManaFirst>>), "Unit");
    let flattened = [unit_with!(#[net(flatten)] pools: HealthFirst), unit_with!(#[net(flatten)] pools: ManaFirst)];
    assert_mismatch(&flattened[0], &flattened[1], "Unit");
}

#[test]
fn a_renamed_field_still_connects() {
    let (mut net, id) = meet(&unit_with!(health: u8, mana: u8), &unit_with!(life: u8, mana: u8));
    assert!(net.server.is_connected(id) && net.client(id).is_connected());
}

/// Writes any byte, and refuses to read 13.
struct Superstitious;

impl Codec<u8> for Superstitious {
    const SCHEMA: &'static str = "superstitious";

    fn write(value: &u8, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        writer.write(value)
    }

    fn read(reader: &mut BitReader<'_>) -> Result<u8, DecodeError> {
        Some(reader.read()?).filter(|&value| value != 13).ok_or(DecodeError::custom("unlucky"))
    }
}

#[derive(Replicated, Default)]
struct Lift {
    #[net(with = Superstitious)]
    floor: u8,
    cargo: Vec<u8>,
}

/// Plays for two seconds without [`Network`], which takes a refused packet for a failure of the test.
fn client_after(mut game: impl FnMut(&mut Server, u64)) -> Client {
    let protocol = netblob::protocol! { objects: [Lift] };
    let mut server = Server::new(&protocol, Config::default());
    let mut client = Client::new(&protocol, Config::default(), millis(0));
    let (id, mut buffer) = (server.connect(millis(0)), [0; PACKET_SIZE]);
    for tick in 0..120 {
        let now = millis(16 * tick);
        game(&mut server, tick);
        server.tick(now);
        while let Some(len) = server.poll_transmit(id, &mut buffer) {
            _ = client.handle_packet(now, &buffer[..len]);
        }
        client.tick(now);
        while let Some(len) = client.poll_transmit(&mut buffer) {
            _ = server.handle_packet(now, id, &buffer[..len]);
        }
    }
    client
}

#[test]
fn a_codec_that_refuses_its_own_output_ends_the_connection_with_the_fields_name() {
    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Carrier {
        Spawn,
        Update,
        LastState,
    }
    for carrier in [Carrier::Spawn, Carrier::Update, Carrier::LastState] {
        for cargo in [0, 5000] {
            let mut lift = None;
            let client = client_after(|server, tick| {
                let unlucky = Lift { floor: 13, cargo: vec![1; cargo] };
                match tick {
                    0 if carrier == Carrier::Spawn => _ = server.spawn(&unlucky).unwrap(),
                    0 => lift = server.spawn(&Lift::default()).ok(),
                    20 if let Some(lift) = lift => {
                        server.sync(lift, &unlucky).unwrap();
                        if carrier == Carrier::LastState {
                            server.despawn(lift).unwrap();
                        }
                    }
                    _ => {}
                }
            });
            let reason = client.disconnect_reason();
            assert!(
                matches!(reason, Some(DisconnectReason::Undecodable { field: "Lift.floor", cause, .. }) if cause.contains("unlucky")),
                "{carrier:?} with {cargo} bytes: {reason:?}"
            );
        }
    }
}
