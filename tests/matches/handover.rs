use netblob::{Error, Group, Viewers};

use super::*;

const RED: Group = Group::new(1);

/// A player with one of every kind of setting.
struct Place {
    hero: Object<Hero>,
    visible: BTreeSet<ObjectId>,
    hidden: Object<Gear>,
}

fn settle_in(net: &mut Network, id: ConnectionId) -> Place {
    let hero = hero_of(net, id);
    let [bag, teams, near, shown, hidden] =
        [Relevancy::Owner, Relevancy::Group(RED), Relevancy::Nearby, Relevancy::Owner, Relevancy::Everyone]
            .map(|relevancy| gear(net, relevancy));
    net.server.set_owner(bag, hero).unwrap();
    net.server.set_audience(hero, TEAM, Viewers::Only(vec![id])).unwrap();
    net.server.join_group(id, RED).unwrap();
    net.server.set_position(near, [500.0; 3]).unwrap();
    net.server.set_viewpoints(id, &[[500.0; 3]]).unwrap();
    net.server.override_relevancy(shown, id, Some(true)).unwrap();
    net.server.override_relevancy(hidden, id, Some(false)).unwrap();
    net.run(3);
    Place { hero, visible: [hero.id(), bag.id(), teams.id(), near.id(), shown.id()].into(), hidden }
}

fn leave(net: &mut Network, id: ConnectionId) {
    net.server.disconnect(id);
    net.remove(id);
    net.run(2);
}

/// Connections that come, are given something to remember, and go.
fn churn(net: &mut Network, count: usize, shown: Object<Gear>) {
    for _ in 0..count {
        let id = net.connect();
        net.server.override_relevancy(shown, id, Some(true)).unwrap();
        leave(net, id);
        server_events(&mut net.server);
    }
}

#[test]
fn the_game_can_list_what_a_player_owned_when_it_hears_that_they_left() {
    let (mut net, id) = joined();
    let other = join(&mut net);
    let [hero, given_away, despawned, _others] = [id, id, id, other].map(|owner| hero_of(&mut net, owner));
    let gun = net.server.attach(hero, &Gear(0)).unwrap();
    let bullet = gear(&mut net, Relevancy::Everyone);
    net.server.set_owner(bullet, gun).unwrap();
    net.server.set_owner(given_away, other).unwrap();
    net.server.despawn(despawned).unwrap();
    leave(&mut net, id);
    let [ServerEvent::Disconnected { connection, .. }] = server_events(&mut net.server)[..] else { panic!() };
    assert_eq!(net.server.owned(connection), [hero.id(), bullet.id()]);
    let successor = net.connect();
    assert_eq!((successor.index(), net.server.owned(successor)), (id.index(), vec![]));
    net.server.owned(connection).into_iter().for_each(|object| net.server.despawn(object).unwrap());
    assert_eq!(net.server.owned(connection), []);
}

#[test]
fn a_player_returns_to_all_that_they_had_however_many_came_and_went() {
    let (mut net, old) = joined();
    let place = settle_in(&mut net, old);
    leave(&mut net, old);
    churn(&mut net, 300, place.hidden);
    let new = net.connect();
    net.server.hand_over(old, new).unwrap();
    events_until(&mut net, new, is_synced);
    assert_eq!((holdings(&mut net, new), secrets(&mut net, new, place.hero)), (place.visible, [1, 0, 3]));
    assert_eq!((net.server.owned(old).len(), net.server.owned(new).len()), (0, 2));
    assert_eq!(net.server.hand_over(new, old), Err(Error::NoSuchConnection(old)));
}

#[test]
fn a_player_who_owns_nothing_keeps_their_groups_and_no_override_passes_to_another_object() {
    let (mut net, old) = joined();
    let [teams, gone] = [Relevancy::Group(RED), Relevancy::Owner].map(|relevancy| gear(&mut net, relevancy));
    net.server.join_group(old, RED).unwrap();
    net.server.override_relevancy(gone, old, Some(true)).unwrap();
    leave(&mut net, old);
    net.server.despawn(gone).unwrap();
    net.run(2);
    assert_eq!(gear(&mut net, Relevancy::Owner).id().index(), gone.id().index());
    let new = net.connect();
    net.server.hand_over(old, new).unwrap();
    events_until(&mut net, new, is_synced);
    assert_eq!(holdings(&mut net, new), [teams.id()].into());
}

#[test]
fn a_replaced_connection_that_is_still_open_loses_its_view_and_its_rights() {
    let (mut net, old) = joined();
    let place = settle_in(&mut net, old);
    let [new, spectator] = [(); 2].map(|()| join(&mut net));
    net.server.spectate(spectator, Some(old)).unwrap();
    net.client(old).send_on(place.hero, &Number(1)).unwrap();
    net.server.hand_over(old, new).unwrap();
    net.run(3);
    assert!(server_blobs(&mut net.server).is_empty() && stats(&net, old).blobs_refused == 1);
    assert_eq!((holdings(&mut net, old), secrets(&mut net, old, place.hero)), ([place.hero.id()].into(), [0, 2, 0]));
    assert_eq!(holdings(&mut net, new), place.visible);
    assert_eq!(secrets(&mut net, spectator, place.hero), [1, 2, 3]);
    net.client(new).send_on(place.hero, &Number(2)).unwrap();
    net.run(2);
    assert_eq!(values::<Number>(server_blobs(&mut net.server)), [Number(2)]);
}

#[test]
fn what_is_remembered_of_ended_connections_stops_growing() {
    let mut net = Network::new(&GAME, Config::default(), Faults::none(), 0);
    let shown = gear(&mut net, Relevancy::Owner);
    churn(&mut net, 1000, shown);
    assert!(allocation_counter::measure(|| churn(&mut net, 3000, shown)).bytes_current < 4096);
}
