//! Clients share encoded updates, and each must still get exactly its own.

use netblob::sim::{Faults, Network};
use netblob::{Budget, Client, Config, ConnectionId, Object, PACKET_SIZE, Server, Viewers};

use crate::common::*;

/// Clients that hold some acknowledged heroes. There are several, as a packet's first record is written with more care.
fn crowd<const N: usize>(config: Config) -> (Network, [ConnectionId; N], Vec<Object<Hero>>) {
    let mut net = Network::new(&GAME, config, Faults::none(), 1);
    let ids = [(); N].map(|()| join(&mut net));
    let heroes = (0..4).map(|_| net.server.spawn(&Hero::default()).unwrap()).collect();
    net.run(5);
    (net, ids, heroes)
}

fn sync_all(net: &mut Network, heroes: &[Object<Hero>], value: &Hero) {
    heroes.iter().for_each(|&hero| net.server.sync(hero, value).unwrap());
}

fn held(net: &mut Network, id: ConnectionId, heroes: &[Object<Hero>]) -> Vec<Hero> {
    heroes.iter().map(|hero| net.client(id).get(hero.id()).unwrap()).collect()
}

#[test]
fn clients_that_lack_different_numbers_of_changes_get_the_same_state() {
    let (mut net, ids, heroes) = crowd::<9>(Config::default());
    for (ticks, id) in (0..).zip(ids) {
        net.uplink(id).set_faults(Faults::none().delay(millis(17 * ticks)));
    }
    for score in 1..40 {
        let value = Hero { score: score * score, health: score as u8 / 3, ..Hero::default() };
        sync_all(&mut net, &heroes, &value);
        net.step();
        ids.iter().for_each(|&id| assert_eq!(held(&mut net, id, &heroes), vec![value.clone(); 4], "at {score}"));
    }
}

#[test]
fn a_change_to_conditional_fields_reaches_each_view_as_its_own() {
    let (mut net, ids @ [_, owner, mate, _], heroes) = crowd(Config::default());
    for &hero in &heroes {
        net.server.set_owner(hero, owner).unwrap();
        net.server.set_audience(hero, TEAM, Viewers::Only(vec![mate])).unwrap();
    }
    net.run(5);
    sync_all(&mut net, &heroes, &Hero { score: 1, gold: 2, rumour: 3, plan: 4, ..Hero::default() });
    net.step();
    for (id, (gold, rumour, plan)) in ids.into_iter().zip([(0, 3, 0), (2, 0, 0), (0, 3, 4), (0, 3, 0)]) {
        assert_eq!(held(&mut net, id, &heroes), vec![Hero { score: 1, gold, rumour, plan, ..Hero::default() }; 4]);
    }
}

#[test]
fn a_difference_is_not_resent_once_its_baseline_has_left_the_history() {
    let (mut net, [id], heroes) = crowd(Config::default().history_ticks(4));
    let light = net.now() + millis(300);
    net.downlink(id).black_out_until(light);
    let value = Hero { score: 7, ..Hero::default() };
    sync_all(&mut net, &heroes, &value);
    net.run(60);
    assert_eq!(held(&mut net, id, &heroes), vec![value; 4]);
    assert!(stats(&net, id).baseline_fallbacks >= 4);
}

#[test]
fn a_baseline_older_than_65_536_ticks_is_not_taken_for_a_recent_one() {
    let (mut net, [id], heroes) = crowd(Config::default());
    sync_all(&mut net, &heroes, &Hero { score: 5, ..Hero::default() });
    net.run(65_536);
    // The first is lost, so the second needs the old baseline. Its low bits alone would name the tick of the first.
    lose_next(&mut net, id);
    sync_all(&mut net, &heroes, &Hero { score: 5, health: 1, ..Hero::default() });
    net.step();
    let value = Hero { score: 6, health: 1, ..Hero::default() };
    sync_all(&mut net, &heroes, &value);
    net.run(30);
    assert_eq!(held(&mut net, id, &heroes), vec![value; 4]);
}

#[test]
fn more_large_objects_than_the_credit_holds_all_arrive_without_a_further_change() {
    let config = Config::default().max_server_blob(1000).budget(Budget::UNLIMITED);
    let mut net = Network::new(&GAME, config, Faults::none(), 1);
    for _ in 0..30 {
        net.server.spawn(&Hero { items: (0..5000).collect(), ..Hero::default() }).unwrap();
    }
    let id = join(&mut net);
    assert_eq!(net.client(id).objects().count(), 30);
}

#[test]
fn a_client_may_join_and_acknowledge_between_two_ticks() {
    let (now, mut buffer) = (millis(0), [0; PACKET_SIZE]);
    let (mut server, mut client) = (Server::new(&GAME, Config::default()), Client::new(&GAME, Config::default(), now));
    server.tick(now);
    let id = server.connect(now);
    for _ in 0..4 {
        client.tick(now);
        while let Some(len) = client.poll_transmit(&mut buffer) {
            server.handle_packet(now, id, &buffer[..len]).unwrap();
        }
        while let Some(len) = server.poll_transmit(id, &mut buffer) {
            client.handle_packet(now, &buffer[..len]).unwrap();
        }
    }
    assert!(server.is_connected(id) && server.stats(id).unwrap().round_trip.is_some());
}
