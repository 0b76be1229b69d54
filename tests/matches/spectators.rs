use netblob::{Error, Group, To, Viewers};

use super::*;

/// A player and their spectator.
fn watching() -> (Network, ConnectionId, ConnectionId) {
    let (mut net, player) = joined();
    let spectator = join(&mut net);
    net.server.spectate(spectator, Some(player)).unwrap();
    (net, player, spectator)
}

#[test]
fn a_spectator_has_every_field_of_the_players_objects_and_does_not_own_them() {
    let (mut net, player, spectator) = watching();
    let hero = hero_of(&mut net, player);
    net.server.set_audience(hero, TEAM, Viewers::Only(vec![player])).unwrap();
    net.run(2);
    assert_eq!((secrets(&mut net, player, hero), secrets(&mut net, spectator, hero)), ([1, 0, 3], [1, 2, 3]));
    net.server.sync(hero, &Hero { gold: 4, rumour: 5, plan: 6, ..Hero::default() }).unwrap();
    net.server.send_on(hero, To::Owner, &Number(1)).unwrap();
    net.server.send_on(hero, To::Relevant, &Order).unwrap();
    net.run(2);
    assert_eq!(secrets(&mut net, spectator, hero), [4, 5, 6]);
    assert_eq!(story(net.client(spectator)), [about("spawned", hero), about("changed", hero), "Order".into()]);
    assert_eq!(net.client(spectator).send_on(hero, &Number(1)), Err(Error::NotOwner(hero.id())));

    net.server.spectate(spectator, None).unwrap();
    net.run(2);
    assert_eq!(secrets(&mut net, spectator, hero), [0, 5, 0]);
}

#[test]
fn a_spectator_holds_its_own_objects_and_follows_the_players() {
    let (mut net, player) = joined();
    let spectator = join(&mut net);
    let [own, players, shown, vetoed, teams, near] = [Relevancy::Owner; 4]
        .into_iter()
        .chain([Relevancy::Group(Group::new(1)), Relevancy::Nearby])
        .map(|relevancy| gear(&mut net, relevancy))
        .collect::<Vec<_>>()[..]
    else {
        unreachable!()
    };
    for (object, owner) in [(own, spectator), (players, player), (vetoed, player)] {
        net.server.set_owner(object, owner).unwrap();
    }
    net.server.override_relevancy(shown, player, Some(true)).unwrap();
    net.server.override_relevancy(vetoed, spectator, Some(false)).unwrap();
    net.server.set_position(near, [900.0; 3]).unwrap();
    net.run(2);
    let assert_holds = |net: &mut Network, objects: &[Object<Gear>]| {
        net.run(2);
        assert_eq!(holdings(net, spectator), objects.iter().map(|object| object.id()).collect());
    };
    net.server.spectate(spectator, Some(player)).unwrap();
    assert_holds(&mut net, &[own, players, shown]);
    net.server.join_group(player, Group::new(1)).unwrap();
    net.server.set_viewpoints(player, &[[900.0; 3]]).unwrap();
    assert_holds(&mut net, &[own, players, shown, teams, near]);
    net.server.set_viewpoints(player, &[[0.0; 3]]).unwrap();
    assert_holds(&mut net, &[own, players, shown, teams]);
    net.server.set_position(near, [1.0; 3]).unwrap();
    assert_holds(&mut net, &[own, players, shown, teams, near]);

    let epoch = net.server.resync(player).unwrap();
    assert_holds(&mut net, &[own]);
    events_until(&mut net, player, is_resync);
    net.client(player).ready(epoch);
    net.server.admit(player).unwrap();
    assert_holds(&mut net, &[own, players, shown, teams, near]);
    net.server.disconnect(player);
    assert_holds(&mut net, &[own]);
    assert_eq!(net.server.spectate(spectator, Some(player)), Err(Error::NoSuchConnection(player)));
}

#[test]
fn a_spectator_cannot_use_what_only_the_player_sees() {
    let (mut net, player, spectator) = watching();
    let [private, public] = [Relevancy::Owner, Relevancy::Everyone].map(|relevancy| gear(&mut net, relevancy));
    net.server.set_owner(private, player).unwrap();
    net.run(2);
    [private, public].into_iter().for_each(|object| net.client(spectator).send_on(object, &Wave).unwrap());
    net.run(2);
    let targets: Vec<_> = server_blobs(&mut net.server).iter().map(|blob| blob.envelope().target).collect();
    assert_eq!((targets, stats(&net, spectator).blobs_refused), (vec![Some(public.into())], 1));
}

#[test]
fn a_view_is_not_passed_on_by_a_spectator_or_to_one_that_is_held() {
    let (mut net, player, spectator) = watching();
    let second = join(&mut net);
    net.server.spectate(second, Some(spectator)).unwrap();
    net.server.spectate(player, Some(spectator)).unwrap();
    let hero = hero_of(&mut net, player);
    net.run(2);
    assert_eq!((secrets(&mut net, second, hero), secrets(&mut net, player, hero)), ([0, 2, 0], [1, 0, 0]));
    net.server.resync(spectator).unwrap();
    net.run(2);
    assert!(holdings(&mut net, spectator).is_empty());
}
