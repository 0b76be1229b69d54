//! The handshake, the timers and the ways in which a connection ends.

use netblob::sim::{Faults, Network};
use netblob::{
    Client, ClientEvent, Config, ConnectionId, DisconnectReason, Error, NetBlob, PacketError, Protocol, ServerEvent, To,
};

use crate::common::*;

/// Runs until both ends have ended, and returns the server's reason and the client's.
fn reasons(net: &mut Network, id: ConnectionId) -> [DisconnectReason; 2] {
    until(net, |net| net.server.stats(id).is_none() && net.client(id).disconnect_reason().is_some());
    match (server_events(&mut net.server).pop(), events(net.client(id)).pop()) {
        (Some(ServerEvent::Disconnected { reason: server, .. }), Some(ClientEvent::Disconnected { reason, .. })) => {
            [server, reason]
        }
        other => panic!("the last events were {other:?}"),
    }
}

#[test]
fn the_handshake_gets_through_heavy_loss_and_tells_each_end_once() {
    let mut net = Network::new(&GAME, Config::default(), Faults::none().loss(0.6).duplication(0.5), 3);
    let id = net.connect();
    net.run(200);
    assert!(
        matches!(server_events(&mut net.server)[..], [ServerEvent::Connected { connection: told, .. }] if told == id)
    );
    assert!(matches!(events(net.client(id))[..], [ClientEvent::Connected { .. }, ClientEvent::Synced { .. }]));
}

#[test]
fn the_order_of_registration_does_not_matter() {
    let built = Protocol::builder().object::<Gear>().blob::<Order>().blob::<Number>().build().unwrap();
    let mut net = Network::new(
        &netblob::protocol! { blobs: [Number, Order], objects: [Gear] },
        Config::default(),
        Faults::none(),
        1,
    );
    let id = net.connect_client(Client::new(&built, Config::default(), net.now()));
    net.server.send(To::All, &Number(7)).unwrap();
    net.run(5);
    assert_eq!(numbers(net.client(id)), [7]);
}

#[test]
fn a_schema_mismatch_names_the_types_that_differ_at_both_ends() {
    #[derive(NetBlob)]
    #[net(name = "Number", from = both)]
    struct Wider(u32);
    #[derive(NetBlob)]
    struct Extra;
    let other =
        netblob::protocol! { blobs: [Wider, Extra, Order, Wave, Bytes, File, Label, Pointer], objects: [Hero, Mover] };
    let mut net = Network::new(&GAME, Config::default(), Faults::none().loss(0.2), 1);
    // Small enough that the lists take several packets.
    net.set_packet_size(100);
    let id = net.connect_client(Client::new(&other, Config::default(), net.now()));
    for reason in reasons(&mut net, id) {
        let DisconnectReason::SchemaMismatch { types, .. } = reason else { panic!("{reason}") };
        assert_eq!(types, ["Extra", "Gear", "Number", "Wider"]);
    }
}

#[test]
fn different_blob_limits_are_a_reason_of_their_own() {
    let mut net = Network::new(&GAME, Config::default(), Faults::none(), 1);
    let id = net.connect_client(Client::new(&GAME, Config::default().max_client_blob(9), net.now()));
    assert_eq!(reasons(&mut net, id), [DisconnectReason::LimitMismatch, DisconnectReason::LimitMismatch]);
}

#[test]
fn another_format_version_is_named() {
    let mut net = Network::new(&GAME, Config::default(), Faults::none(), 1);
    let id = net.server.connect(net.now());
    net.server.handle_packet(net.now(), id, &[0x4E, 1, 0xFF]).unwrap();
    net.run(2);
    let [ServerEvent::Disconnected { reason, .. }] = &server_events(&mut net.server)[..] else { panic!() };
    assert!(matches!(reason, DisconnectReason::VersionMismatch { ours: 2, theirs: 1, .. }));
}

#[test]
fn either_end_can_close_and_the_other_is_told() {
    let (mut net, id) = joined();
    net.server.disconnect(id);
    assert_eq!(reasons(&mut net, id), [DisconnectReason::Closed, DisconnectReason::ClosedByPeer]);
    assert_eq!(net.client(id).send(&Number(1)), Err(Error::Disconnected));

    let second = join(&mut net);
    assert_ne!(id, second);
    assert_eq!(net.server.send(To::One(id), &Order), Err(Error::NoSuchConnection(id)));
    assert_eq!(net.server.handle_packet(net.now(), id, &[1]), Err(PacketError::NoSuchConnection(id)));
    net.client(second).disconnect();
    assert_eq!(reasons(&mut net, second), [DisconnectReason::ClosedByPeer, DisconnectReason::Closed]);
}

#[test]
fn a_transport_can_end_a_connection_with_its_own_reason() {
    let (mut net, id) = joined();
    net.server.transport_ended(id, DisconnectReason::Transport);
    assert!(!net.server.is_connected(id));
    net.client(id).transport_ended(DisconnectReason::Transport);
    assert_eq!(reasons(&mut net, id), [DisconnectReason::Transport, DisconnectReason::Transport]);
}

#[test]
fn an_idle_connection_stays_up_cheaply_and_a_silent_one_times_out() {
    let (mut net, id) = joined_with(Config::default(), Faults::none().loss(0.3));
    net.run(60 * 60);
    assert!(net.client(id).is_connected() && stats(&net, id).bytes_sent < 60 * 50);
    net.set_faults(Faults::none().loss(1.0));
    let start = net.now();
    assert_eq!(reasons(&mut net, id), [DisconnectReason::TimedOut, DisconnectReason::TimedOut]);
    assert!((millis(9000)..millis(10_100)).contains(&(net.now() - start)));
}

#[test]
fn both_ends_measure_the_round_trip() {
    let (mut net, id) = joined_with(Config::default(), Faults::none().delay(millis(95)));
    net.run(300);
    for round_trip in [stats(&net, id).round_trip, net.client(id).stats().round_trip] {
        assert!((millis(190)..millis(220)).contains(&round_trip.unwrap()), "{round_trip:?}");
    }
}

#[test]
fn an_empty_packet_and_every_truncation_are_errors_that_apply_nothing() {
    let (mut net, id) = joined();
    let hero = net.server.spawn(&Hero { name: "Ada".into(), ..Hero::default() }).unwrap();
    net.server.send(To::All, &Label(netblob::NetName::new("a name").unwrap())).unwrap();
    net.server.send(To::All, &file(300)).unwrap();
    let packets = intercept(&mut net, id);
    let now = net.now();
    for len in 0..packets[0].len() {
        assert!(net.client(id).handle_packet(now, &packets[0][..len]).is_err(), "{len} bytes were accepted");
    }
    assert_eq!(story(net.client(id)), [""; 0]);
    assert_eq!(net.client(id).stats().packets_refused, packets[0].len() as u64);
    deliver(&mut net, id, &packets);
    assert_eq!(story(net.client(id)), [about("spawned", hero), "Label".into(), "File".into()]);
}

#[test]
fn an_ack_that_comes_in_the_update_in_which_its_timer_ends_counts_as_delivered() {
    let (mut net, id) = joined();
    net.server.send(To::All, &Number(1)).unwrap();
    net.server.spawn(&Gear(1)).unwrap();
    let packets = intercept(&mut net, id);
    deliver(&mut net, id, &packets);
    let mut ack = [0; 100];
    let len = net.client(id).poll_transmit(&mut ack).unwrap();

    let later = net.now() + millis(400);
    net.server.tick(later);
    assert_eq!(stats(&net, id).packets_lost, 1);
    net.server.handle_packet(later, id, &ack[..len]).unwrap();
    while net.server.poll_transmit(id, &mut [0; 1000]).is_some() {}
    let after = stats(&net, id);
    assert_eq!((after.packets_lost, after.resends, after.updates_sent, after.blobs_pending), (0, 0, 1, 0));
}

#[test]
fn a_buffer_too_small_for_anything_loses_nothing() {
    let (mut net, id) = joined();
    let gear = net.server.spawn(&Gear(5)).unwrap();
    net.server.send(To::All, &Number(1)).unwrap();
    for size in 0..12 {
        net.set_packet_size(size);
        net.step();
    }
    net.set_packet_size(320);
    net.run(5);
    assert_eq!((numbers(net.client(id)), net.client(id).get(gear.id())), (vec![1], Some(Gear(5))));
}

#[test]
fn writers_on_other_threads_send_what_the_server_itself_would() {
    let [alone, shared] = [false, true].map(|threads| {
        let (mut net, _) = joined();
        (0..3).for_each(|_| _ = join(&mut net));
        (0..500).for_each(|n| _ = net.server.spawn(&Gear(n)).unwrap());
        net.server.tick(net.now());
        let drain = |mut writer: netblob::PacketWriter<'_>| {
            let mut buffer = [0; 1000];
            std::iter::from_fn(|| writer.poll_transmit(&mut buffer).map(|len| buffer[..len].to_vec()))
                .collect::<Vec<_>>()
        };
        if !threads {
            return net.server.writers().map(drain).collect::<Vec<_>>();
        }
        std::thread::scope(|scope| {
            let running: Vec<_> = net.server.writers().map(|writer| scope.spawn(move || drain(writer))).collect();
            running.into_iter().map(|thread| thread.join().unwrap()).collect()
        })
    });
    assert!(alone == shared && alone.len() == 4 && alone[0].len() > 2);
}

#[test]
fn a_connection_recovers_from_a_blackout_longer_than_its_sequence_numbers_cover() {
    let (mut net, id) = joined_with(Config::default().timeout(millis(3_600_000)), Faults::none());
    let gear = net.server.spawn(&Gear(0)).unwrap();
    let until = net.now() + millis(300_000);
    net.downlink(id).black_out_until(until);
    for tick in 0..18_120 {
        net.server.sync(gear, &Gear(tick)).unwrap();
        net.step();
    }
    assert_eq!(net.client(id).get(gear.id()), Some(Gear(18_119)));
}

#[test]
fn a_kicked_client_is_told_why_through_loss_and_further_broadcasts() {
    let (mut net, id) = joined_with(Config::default(), Faults::none().loss(0.3).delay(millis(50)));
    (0..3).for_each(|number| net.server.send(To::All, &Number(number)).unwrap());
    net.server.disconnect_after_blobs(id);
    lose_next(&mut net, id);
    let steps = until(&mut net, |net| {
        net.server.send(To::All, &Number(9)).unwrap();
        net.client(id).disconnect_reason() == Some(&DisconnectReason::ClosedByPeer)
    });
    assert_eq!((numbers(net.client(id)), steps < 200), (vec![0, 1, 2], true));
}

#[test]
fn a_game_that_never_ticks_is_told_so() {
    for server_ticks in [false, true] {
        let mut server = netblob::Server::new(&GAME, Config::default());
        let (id, mut client) = (server.connect(millis(0)), Client::new(&GAME, Config::default(), millis(0)));
        let mut buffer = [0; 1000];
        for now in (0..120).map(|frame| millis(frame * 100)) {
            if server_ticks {
                _ = server.tick(now)
            } else {
                client.tick(now)
            }
            while let Some(len) = client.poll_transmit(&mut buffer) {
                _ = server.handle_packet(now, id, &buffer[..len]);
            }
            while let Some(len) = server.poll_transmit(id, &mut buffer) {
                client.handle_packet(now, &buffer[..len]).unwrap();
            }
        }
        assert_eq!(client.disconnect_reason(), Some(&DisconnectReason::NotTicked));
    }
}
