use netblob::matches::Epoch;
use netblob::scene::SceneEvent;
use netblob::{Budget, Channel, SendOptions, To};

use super::*;

fn map(net: &mut Network, objects: usize) -> BTreeSet<ObjectId> {
    (0..objects).map(|_| gear(net, Relevancy::Everyone).id()).collect()
}

fn answers(net: &mut Network) -> Vec<Epoch> {
    let epoch = |event| if let ServerEvent::Ready { epoch, .. } = event { Some(epoch) } else { None };
    server_events(&mut net.server).into_iter().filter_map(epoch).collect()
}

fn change_map(config: Config, objects: usize, seed: u64) {
    let (mut net, id) = held_with(config, bad_link(), seed);
    net.server.admit(id).unwrap();
    let old = map(&mut net, objects);
    // Some seeds change the map before the first has arrived.
    net.run(seed as usize % 4 * 10);
    let on = *old.first().unwrap();
    net.server.send_on(on, To::Relevant, &Number(1)).unwrap();
    old.iter().for_each(|&object| net.server.despawn(object).unwrap());
    net.server.send(To::All, &file(5000)).unwrap();
    let new = map(&mut net, objects);
    let epoch = net.server.resync(id).unwrap();
    net.server.send(To::One(id), &Number(2)).unwrap();
    net.server.admit(id).unwrap();

    let before = events_until(&mut net, id, is_resync);
    assert!(matches!(before.last(), Some(ClientEvent::Resync { epoch: told, .. }) if *told == epoch));
    assert_eq!(before.iter().filter(|event| matches!(event, ClientEvent::Blob { .. })).count(), 3);
    assert!(!before.iter().any(|event| matches!(event, ClientEvent::Spawned { id, .. } if new.contains(id))));
    net.run(60);
    assert!(holdings(&mut net, id).is_empty() && events(net.client(id)).is_empty() && net.server.is_held(id));

    net.client(id).ready(epoch);
    let after = events_until(&mut net, id, is_synced);
    assert!(after.iter().any(|event| matches!(event, ClientEvent::Synced { epoch: told, .. } if *told == epoch)));
    assert_eq!((holdings(&mut net, id), answers(&mut net)), (new, vec![epoch]));
}

#[test]
fn no_new_object_comes_before_the_client_is_ready_and_all_that_is_old_comes_first() {
    (0..24).for_each(|seed| change_map(Config::default().scenes(seed % 3 == 0), 300, seed));
}

#[test]
fn a_large_map_changes_on_a_small_budget() {
    change_map(Config::default().budget(Budget::bytes_per_second(4000)), 3000, 3);
}

#[test]
fn a_ready_client_still_waits_for_the_game_and_then_gets_the_objects_that_stayed() {
    let (mut net, id) = joined();
    let hero = hero_of(&mut net, id);
    net.run(2);
    let epoch = net.server.resync(id).unwrap();
    events_until(&mut net, id, is_resync);
    net.client(id).ready(epoch);
    net.run(30);
    assert_eq!((answers(&mut net), holdings(&mut net, id)), (vec![epoch], BTreeSet::new()));
    net.server.admit(id).unwrap();
    events_until(&mut net, id, is_synced);
    assert!(net.client(id).owns(hero.id()));
}

#[test]
fn an_answer_to_an_earlier_map_does_not_count() {
    let (mut net, id) = joined_with(Config::default(), Faults::none().delay(millis(100)));
    map(&mut net, 3);
    let first = net.server.resync(id).unwrap();
    events_until(&mut net, id, is_resync);
    net.client(id).ready(first);
    net.step();
    let second = net.server.resync(id).unwrap();
    net.server.admit(id).unwrap();
    events_until(&mut net, id, is_resync);
    net.client(id).ready(first);
    net.run(60);
    assert!(answers(&mut net).is_empty() && holdings(&mut net, id).is_empty());
    assert_eq!((first.get(), second.get(), net.server.epoch(id)), (1, 2, Some(net.client(id).epoch())));
    net.client(id).ready(second);
    events_until(&mut net, id, is_synced);
    assert_eq!(answers(&mut net), [second]);
}

#[test]
fn a_late_packet_of_the_old_map_neither_brings_an_object_nor_ends_the_loading() {
    let (mut net, id) = held();
    net.server.admit(id).unwrap();
    let old = map(&mut net, 1);
    let late = intercept(&mut net, id);
    net.server.despawn(*old.first().unwrap()).unwrap();
    let later: Vec<_> = (0..3).flat_map(|_| intercept(&mut net, id)).collect();
    net.server.resync(id).unwrap();
    events_until(&mut net, id, is_resync);
    deliver(&mut net, id, &[late, later].concat());
    assert_eq!(story(net.client(id)), [""; 0]);
}

#[test]
fn blobs_in_every_tick_do_not_hold_up_a_resync_and_the_clients_own_come_before_its_answer() {
    let (mut net, id) = joined_with(Config::default(), bad_link());
    let epoch = net.server.resync(id).unwrap();
    until(&mut net, |net| {
        net.server.send(To::One(id), &Order).unwrap();
        events(net.client(id)).iter().any(is_resync)
    });
    net.client(id).send_with(&file(20_000), SendOptions::new().channel(Channel::new(3))).unwrap();
    net.client(id).ready(epoch);
    let mut seen = Vec::new();
    until(&mut net, |net| {
        seen.extend(server_events(&mut net.server));
        seen.len() == 2
    });
    assert!(matches!(seen[..], [ServerEvent::Blob { .. }, ServerEvent::Ready { .. }]));
}

#[test]
fn a_resync_clears_the_scene_and_gives_its_waiting_events_at_once() {
    let config = Config::default().scenes(true).scene_delay(millis(900)..=millis(900));
    let (mut net, id) = joined_with(config, Faults::none());
    map(&mut net, 2);
    net.run(120);
    let now = net.now();
    let time = net.client(id).scene_time(now);
    assert_eq!(std::iter::from_fn(|| net.client(id).poll_scene_event(time)).count(), 2);
    net.server.resync(id).unwrap();
    events_until(&mut net, id, is_resync);
    let client = net.client(id);
    assert_eq!(client.scene(time).objects().count(), 0);
    let left: Vec<_> = std::iter::from_fn(|| client.poll_scene_event(time)).collect();
    assert!(matches!(left[..], [SceneEvent::Despawned { .. }, SceneEvent::Despawned { .. }]));
}

#[test]
fn a_client_that_never_answers_is_not_held_for_ever() {
    let (mut net, id) = joined();
    net.server.resync(id).unwrap();
    net.server.admit(id).unwrap();
    assert_eq!(reasons(&mut net, id)[0], DisconnectReason::HeldTooLong);
}
