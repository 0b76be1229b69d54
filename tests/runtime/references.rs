//! References between objects: unresolved or right, and withheld while their object is hidden.

use netblob::sim::Network;
use netblob::{ConnectionId, NetRef, Object, Relevancy, To};

use crate::common::*;

fn befriend(friend: impl Into<NetRef>) -> Hero {
    Hero { friend: Some(friend.into()), ..Hero::default() }
}

fn friend(net: &mut Network, id: ConnectionId, hero: Object<Hero>) -> NetRef {
    net.client(id).get::<Hero>(hero.id()).unwrap().friend.unwrap()
}

#[test]
fn a_reference_that_arrives_before_its_object_is_unresolved_and_then_reported() {
    let (mut net, id) = joined();
    let a = net.server.spawn(&Gear(1)).unwrap();
    let late = intercept(&mut net, id);
    let b = net.server.spawn(&befriend(a)).unwrap();
    let early = intercept(&mut net, id);
    deliver(&mut net, id, &early);
    let reference = friend(&mut net, id, b);
    assert_eq!((net.client(id).resolve(reference), story(net.client(id))), (None, vec![about("spawned", b)]));
    deliver(&mut net, id, &late);
    assert_eq!(net.client(id).resolve(reference), Some(a.id()));
    assert_eq!(story(net.client(id)), [about("spawned", a), format!("resolved {} in {}", a.id(), b.id())]);
}

#[test]
fn a_reference_to_a_hidden_object_is_withheld_until_it_is_shown() {
    let (mut net, id) = joined();
    let secret = net.server.spawn(&Gear(1)).unwrap();
    net.server.set_relevancy(secret, Relevancy::Owner).unwrap();
    let hero = net.server.spawn(&befriend(secret)).unwrap();
    net.server.send(To::All, &Pointer(secret.into())).unwrap();
    net.run(5);
    assert_eq!(values::<Pointer>(blobs(net.client(id))), [Pointer(NetRef::default())]);
    assert_eq!(friend(&mut net, id, hero).id(), None);

    net.server.set_relevancy(secret, Relevancy::Everyone).unwrap();
    net.step();
    assert_eq!(friend(&mut net, id, hero).id(), Some(secret.id()));
    let resolved = format!("resolved {} in {}", secret.id(), hero.id());
    assert_eq!(story(net.client(id)).iter().filter(|word| **word == resolved).count(), 1);
}

#[test]
fn a_reference_never_resolves_to_a_later_object_in_the_same_slot() {
    let (mut net, id) = joined();
    let first = net.server.spawn(&Gear(1)).unwrap();
    let hero = net.server.spawn(&befriend(first)).unwrap();
    net.step();
    net.server.despawn(first).unwrap();
    net.step();
    net.server.spawn(&Gear(2)).unwrap();
    net.step();
    let reference = friend(&mut net, id, hero);
    assert_eq!((reference.id(), net.client(id).resolve(reference)), (Some(first.id()), None));
}

#[test]
fn a_blob_can_name_an_object_in_the_tick_of_its_spawn_or_despawn() {
    let (mut net, id) = joined();
    let gear = net.server.spawn(&Gear(1)).unwrap();
    net.server.send(To::All, &Pointer(gear.into())).unwrap();
    net.step();
    net.server.despawn(gear).unwrap();
    net.server.send(To::All, &Pointer(gear.into())).unwrap();
    net.step();
    assert_eq!(values::<Pointer>(blobs(net.client(id))), [Pointer(gear.into()), Pointer(gear.into())]);
}

#[test]
fn a_client_cannot_name_an_object_that_it_does_not_see() {
    let (mut net, id) = joined();
    let [shown, secret] = [1, 2].map(|n| net.server.spawn(&Gear(n)).unwrap());
    net.server.set_relevancy(secret, Relevancy::Owner).unwrap();
    [shown, secret].into_iter().for_each(|gear| net.client(id).send(&Pointer(gear.into())).unwrap());
    net.step();
    assert_eq!(values::<Pointer>(server_blobs(&mut net.server)), [Pointer(shown.into()), Pointer(NetRef::default())]);
}
