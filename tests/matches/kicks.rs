use netblob::{Budget, Error, To};

use super::*;

#[track_caller]
fn assert_kicked(reasons: [DisconnectReason; 2], text: &str) {
    for reason in reasons {
        assert!(matches!(&reason, DisconnectReason::Kicked { reason, .. } if reason == text), "{reason}");
    }
}

#[test]
fn a_refused_client_is_told_why_through_a_bad_link() {
    for seed in 0..20 {
        let (mut net, id) = held_with(Config::default(), bad_link().bursts(5.0), seed);
        net.server.kick(id, "wrong password");
        assert_kicked(reasons(&mut net, id), "wrong password");
    }
}

#[test]
fn a_client_can_be_refused_before_its_handshake() {
    let mut net = Network::new(&GAME, Config::default(), bad_link(), 0);
    gear(&mut net, Relevancy::Everyone);
    let id = net.connect();
    net.server.kick(id, "the server is full");
    assert_kicked(reasons(&mut net, id), "the server is full");
    assert_eq!(story(net.client(id)).len(), 2, "it was connected and disconnected, and saw nothing");
}

#[test]
fn earlier_blobs_arrive_before_a_kick_and_nothing_passes_after_it() {
    let (mut net, id) = joined_with(Config::default(), bad_link());
    (0..50).for_each(|number| net.server.send(To::All, &Number(number)).unwrap());
    net.server.kick(id, "idle");
    net.server.kick(id, "a second reason");
    net.server.send(To::All, &Number(99)).unwrap();
    assert_eq!(net.server.send(To::One(id), &Order), Err(Error::NoSuchConnection(id)));
    assert_eq!(net.server.admit(id), Err(Error::NoSuchConnection(id)));
    gear(&mut net, Relevancy::Everyone);
    until(&mut net, |net| {
        _ = net.client(id).send(&Number(1));
        assert!(server_blobs(&mut net.server).is_empty() && holdings(net, id).is_empty());
        net.client(id).disconnect_reason().is_some()
    });
    assert_eq!(numbers(net.client(id)), (0..50).collect::<Vec<_>>());
    assert_eq!(net.client(id).disconnect_reason().unwrap().to_string(), r#"kicked: "idle""#);
}

#[test]
fn a_long_reason_is_cut_and_passes_a_full_queue_in_the_smallest_packets() {
    let (mut net, id) = joined_with(Config::default().budget(Budget::bytes_per_second(1000)), bad_link());
    net.set_packet_size(320);
    net.server.send(To::One(id), &file(1 << 20)).unwrap();
    net.server.kick(id, &"€".repeat(1000));
    assert_kicked(reasons(&mut net, id), &"€".repeat(66));
}

#[test]
fn a_client_that_never_answers_a_kick_is_gone_in_five_seconds() {
    let (mut net, id) = joined();
    net.remove(id);
    net.server.kick(id, "cheating");
    assert!(until(&mut net, |net| net.server.stats(id).is_none()) <= 5 * 60 + 5);
}

#[test]
fn blobs_that_had_arrived_before_a_kick_are_refused_too() {
    let (mut net, id) = joined_with(Config::default(), Faults::none());
    (0..3).for_each(|number| net.client(id).send(&Number(number)).unwrap());
    net.run(2);
    while !matches!(net.server.poll_event().unwrap(), ServerEvent::Blob { .. }) {}
    net.server.kick(id, "that was no login");
    assert!(server_blobs(&mut net.server).is_empty());
    assert_eq!(net.server.stats(id).unwrap().blobs_refused, 2);
}
