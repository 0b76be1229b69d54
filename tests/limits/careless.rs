//! Games that never poll, or ask for more than the limits allow.

use netblob::sim::Faults;
use netblob::{Budget, Client, Config, Delivery, DisconnectReason, Error, SendOptions, To};

use crate::common::*;
use crate::{MIB, assert_unharmed, peak, reason};

#[test]
fn a_server_that_never_polls_pushes_back_on_the_client_and_loses_no_reliable_blob() {
    let (mut net, id) = joined();
    let mut sent = 0;
    let grown = peak(|| {
        for _ in 0..300 {
            sent += (0..100).take_while(|_| net.client(id).send(&Bytes(vec![0; 100])).is_ok()).count();
            net.client(id).send_with(&file(2000), SendOptions::new().delivery(Delivery::Unreliable)).unwrap();
            net.step();
        }
    });
    assert!(
        grown < 5 * MIB && sent < 7000 && stats(&net, id).blobs_dropped_received > 100,
        "{grown} bytes, {sent} blobs"
    );
    until(&mut net, |net| {
        sent -= values::<Bytes>(server_blobs(&mut net.server)).len();
        sent == 0
    });
}

#[test]
fn a_client_that_never_polls_blobs_falls_behind_and_is_dropped_alone() {
    let (mut net, honest) = joined_with(Config::default().max_server_blob(10_000), Faults::none());
    let idle = join(&mut net);
    let grown = peak(|| {
        for _ in 0..400 {
            net.server.send(To::All, &file(5000)).unwrap();
            net.step();
            events(net.client(honest));
        }
    });
    assert!(grown < 2 * MIB, "{grown} bytes");
    assert_eq!(reason(&mut net, idle), DisconnectReason::QueueOverflow);
    assert_unharmed(&mut net, honest);
}

#[test]
fn a_client_that_never_polls_keeps_one_event_for_any_number_of_changes() {
    let (mut net, id) = joined();
    let mover = net.server.spawn(&Mover::default()).unwrap();
    let mut run = |ticks: std::ops::Range<u16>| {
        for tick in ticks {
            net.server.sync(mover, &Mover { x: tick.into(), heading: 0.0 }).unwrap();
            net.step();
        }
    };
    run(0..2000);
    let grown = allocation_counter::measure(|| run(2000..12_000)).bytes_current;
    assert!(grown < 1024, "{grown} bytes");
    assert_eq!(story(net.client(id)), [about("spawned", mover), about("changed", mover)]);
}

#[test]
fn a_client_disconnects_past_its_limit_of_events_or_objects() {
    let limits = [
        (Config::default().max_events(100), DisconnectReason::EventsNotPolled),
        (Config::default().max_objects(100), DisconnectReason::TooManyObjects),
    ];
    for (config, expected) in limits {
        let (mut net, honest) = joined();
        let id = net.connect_client(Client::new(&GAME, config, net.now()));
        (0..5000).for_each(|n| _ = net.server.spawn(&Gear(n)).unwrap());
        assert_eq!(reason(&mut net, id), expected);
        assert!(net.client(id).objects().count() <= 1224);
        net.run(10);
        assert_unharmed(&mut net, honest);
    }
}

#[test]
fn the_server_refuses_a_spawn_past_its_limit_until_a_tick_frees_a_slot() {
    let (mut net, _) = joined_with(Config::default().max_objects(2), Faults::none());
    let [first, _] = [1, 2].map(|n| net.server.spawn(&Gear(n)).unwrap());
    assert_eq!(net.server.attach(first, &Gear(3)), Err(Error::TooManyObjects(2)));
    net.server.despawn(first).unwrap();
    net.step();
    assert!(net.server.spawn(&Gear(3)).is_ok());
}

#[test]
fn an_object_over_the_blob_limit_ends_only_the_connections_that_see_it() {
    let (mut net, honest) =
        joined_with(Config::default().max_server_blob(1000).budget(Budget::UNLIMITED), Faults::none());
    let owner = join(&mut net);
    let giant = net.server.spawn(&Hero { items: vec![7; 40_000], ..Hero::default() }).unwrap();
    net.server.set_relevancy(giant, netblob::Relevancy::Owner).unwrap();
    net.server.set_owner(giant, owner).unwrap();
    assert_eq!(reason(&mut net, owner), DisconnectReason::ObjectTooLarge);
    assert_unharmed(&mut net, honest);
}
