//! Ticks, times and IDs as values, and reading objects at either end.

use netblob::{Config, ConnectionId, Error, NetBlob, ObjectId, Replicated, ServerTime, Tick};

use crate::common::*;

#[test]
fn ticks_and_times_have_arithmetic_that_stops_at_the_ends() {
    let (tick, time) = (Tick::new(10), ServerTime::new(ms(50)));
    assert_eq!([tick + 5, tick - 3, tick - 11, tick + u64::MAX].map(Tick::get), [15, 7, 0, u64::MAX]);
    assert_eq!([tick - Tick::new(4), Tick::new(4) - tick], [6, 0]);
    assert_eq!([time + ms(5), time - ms(60)].map(ServerTime::get), [ms(55), ms(0)]);
    assert_eq!(time - ServerTime::new(ms(20)), ms(30));
}

#[test]
fn ticks_and_times_can_be_fields() {
    #[derive(NetBlob, Debug, PartialEq)]
    struct Fuse(Tick, Option<ServerTime>);
    #[derive(Replicated, Clone, Debug, Default, PartialEq)]
    struct Bomb(Tick, ServerTime);

    let fuse = Fuse(Tick::new(1 << 40), Some(ServerTime::new(ms(1234))));
    assert_eq!(netblob::from_bytes(&netblob::to_bytes(&fuse).unwrap()), Ok(fuse));
    let bomb = Bomb(Tick::new(77), ServerTime::new(ms(9)));
    let mut server = netblob::Server::new(&netblob::protocol! { blobs: [], objects: [Bomb] }, Config::default());
    let object = server.spawn(&bomb).unwrap();
    assert_eq!(server.get(object), Ok(bomb));
}

#[test]
fn both_ends_list_and_read_their_objects_and_say_why_there_is_no_value() {
    let mut rig = Rig::new(Config::default(), clean());
    let server = &mut rig.net.server;
    let gone = server.spawn(&Door(true)).unwrap();
    let root = server.spawn(&at(0.0)).unwrap();
    let door = server.attach(root, &Door(true)).unwrap();
    server.despawn(gone).unwrap();
    server.sync(root, &Body { secret: 9, ..at(1.0004) }).unwrap();
    assert_eq!(server.objects().collect::<Vec<_>>(), [root.id(), door.id()]);
    assert_eq!(server.get(root), Ok(Body { secret: 9, ..at(1.0) }));
    assert_eq!(server.get(gone), Err(Error::NoSuchObject(gone.id())));
    assert_eq!(server.all::<Door>().collect::<Vec<_>>(), [(door, Door(true))]);

    rig.run(30);
    assert_eq!(ConnectionId::from_bits(rig.id.to_bits()), rig.id);
    let reused = rig.net.server.spawn(&Door(false)).unwrap().id();
    assert_eq!((ObjectId::from_bits(reused.to_bits()), reused.to_bits() == gone.id().to_bits()), (reused, false));
    let client = rig.client();
    assert_eq!([door.id(), root.id(), gone.id()].map(|id| client.root(id)), [Some(root.id()), Some(root.id()), None]);
    assert_eq!(client.try_get(door.id()), Ok(Door(true)));
    assert_eq!(client.try_get::<Door>(gone.id()), Err(Error::NoSuchObject(gone.id())));
    assert!(matches!(client.try_get::<Door>(root.id()), Err(Error::WrongType { .. })));
}

#[test]
fn a_deadline_from_the_servers_time_counts_down_on_a_client() {
    let mut net = netblob::sim::Network::new(&GAME, scenes(), netblob::sim::Faults::none(), 1);
    let id = net.connect();
    net.run(60);
    let deadline = net.server.current_time() + ms(3000);
    net.run(60);
    let now = net.now();
    assert!((deadline - net.client(id).server_time(now)).abs_diff(ms(2000)) < ms(5));
}
