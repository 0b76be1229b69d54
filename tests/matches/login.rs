use netblob::{Error, Group, To};

use super::*;

#[test]
fn a_held_client_gets_no_object_and_no_broadcast() {
    let (mut net, id) = held();
    let hero = hero_of(&mut net, id);
    net.server.override_relevancy(hero, id, Some(true)).unwrap();
    let other = net.connect();
    for to in [To::All, To::AllExcept(other)] {
        net.server.send(to, &Number(1)).unwrap();
        net.server.send(to, &file(500)).unwrap();
    }
    net.server.send_on(hero, To::Relevant, &Number(2)).unwrap();
    assert_eq!(net.server.send_on(hero, To::One(id), &Order), Err(Error::NotRelevant(hero.id())));
    assert_eq!(stats(&net, id).blobs_pending, 0);
    net.run(60);
    assert!(net.server.is_held(id) && !net.server.is_relevant(hero, id));
    assert_eq!(story(net.client(id)), [""; 0]);
}

#[test]
fn blobs_that_name_a_held_client_reach_it_and_its_own_reach_the_game() {
    let (mut net, id) = held();
    let gear = gear(&mut net, Relevancy::Everyone);
    net.server.send(To::One(id), &Number(1)).unwrap();
    net.server.send(To::Many(&[id]), &Pointer(gear.into())).unwrap();
    net.client(id).send(&Number(2)).unwrap();
    net.run(3);
    let got = blobs(net.client(id));
    assert_eq!(values::<Number>(got.clone()), [Number(1)]);
    assert_eq!(values::<Pointer>(got)[0].0.id(), None, "a reference is withheld");
    assert_eq!(values::<Number>(server_blobs(&mut net.server)), [Number(2)]);
}

#[test]
fn admission_brings_all_that_was_arranged_during_the_hold_and_only_later_broadcasts() {
    let (mut net, id) = held_with(Config::default(), bad_link(), 3);
    let [public, own, shown, teams, _hidden] =
        [Relevancy::Everyone, Relevancy::Owner, Relevancy::Owner, Relevancy::Group(Group::new(1)), Relevancy::Owner]
            .map(|relevancy| gear(&mut net, relevancy));
    net.server.set_owner(own, id).unwrap();
    net.server.override_relevancy(shown, id, Some(true)).unwrap();
    net.server.join_group(id, Group::new(1)).unwrap();
    net.run(30);
    net.server.send(To::All, &Number(1)).unwrap();
    net.server.admit(id).unwrap();
    net.server.send(To::All, &Number(2)).unwrap();
    let mut seen = events_until(&mut net, id, is_synced);
    assert_eq!(holdings(&mut net, id), [public, own, shown, teams].map(Object::id).into());
    net.run(120);
    seen.extend(events(net.client(id)));
    let number =
        |event: &ClientEvent| if let ClientEvent::Blob { blob, .. } = event { blob.get().unwrap() } else { None };
    assert_eq!(seen.iter().filter_map(number).collect::<Vec<Number>>(), [Number(2)]);
}

#[test]
fn a_hold_ends_the_connection_at_its_limit() {
    let (mut net, id) = held_with(Config::default().hold_limit(seconds(20)), Faults::none(), 0);
    net.run(19 * 60);
    assert!(net.server.is_connected(id));
    assert_eq!(reasons(&mut net, id), [DisconnectReason::HeldTooLong, DisconnectReason::HeldTooLong]);
    assert!(net.now() < seconds(21));
    assert_eq!(net.server.admit(id), Err(Error::NoSuchConnection(id)));
}

#[test]
fn what_a_held_client_is_sent_does_not_depend_on_the_world() {
    let packets = |objects: u32| {
        let (mut net, _) = held_with(Config::default().scenes(true), Faults::none(), 0);
        let mut packets = Vec::new();
        for tick in 0..600 {
            for _ in 0..objects {
                net.server.spawn(&Gear(tick)).unwrap();
                net.server.send(To::All, &Number(tick)).unwrap();
            }
            net.step_with(|_, _, packet| packets.push(packet.to_vec()));
        }
        packets
    };
    let in_empty_world = packets(0);
    assert_eq!(in_empty_world, packets(5));
    assert!(in_empty_world.len() <= 21 && in_empty_world.concat().len() < 300, "two keep-alives a second");
}

#[test]
fn a_held_connection_takes_a_few_kilobytes_however_large_the_world_is() {
    let mut net = Network::new(&GAME, Config::default().scenes(true).hold_connections(true), Faults::none(), 0);
    (0..20_000).for_each(|_| _ = gear(&mut net, Relevancy::Everyone));
    net.run(2);
    let heap = allocation_counter::measure(|| {
        let ids: Vec<_> = (0..128).map(|_| net.connect()).collect();
        net.run(130);
        assert!(ids.iter().all(|&id| net.server.is_connected(id)));
        ids.into_iter().for_each(|id| drop(net.remove(id)));
    });
    assert!(heap.bytes_current / 128 < 10 * 1024, "{} bytes each", heap.bytes_current / 128);
}
