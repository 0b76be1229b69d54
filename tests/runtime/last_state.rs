//! What a client holds of an object when it leaves, and when a call on it arrives.

use netblob::sim::{Faults, Network};
use netblob::{
    Client, ClientEvent, Config, ConnectionId, Delivery, Object, Owner, Relevancy, Replicated, SendOptions, To,
    UpdateRate, Viewers,
};

use crate::common::*;

const DELIVERIES: [Delivery; 3] = [Delivery::Reliable, Delivery::Ordered, Delivery::Unreliable];

fn lossy(seed: u64) -> (Network, ConnectionId) {
    let faults = Faults::none().loss(0.2).delay(millis(40)).jitter(millis(20));
    let mut net = Network::new(&GAME, Config::default(), faults, seed);
    let id = join(&mut net);
    (net, id)
}

fn spawn_and_deliver<T: Replicated>(net: &mut Network, id: ConnectionId, value: &T) -> Object<T> {
    let object = net.server.spawn(value).unwrap();
    until(net, |net| net.client(id).kind(object.id()).is_some());
    object
}

/// Plays until an object's `Despawned`, and reads it there.
#[track_caller]
fn at_despawn<T: Replicated>(net: &mut Network, id: ConnectionId, object: Object<T>) -> T {
    let is_despawn = |event| matches!(event, ClientEvent::Despawned { id, .. } if id == object.id());
    until(net, |net| std::iter::from_fn(|| net.client(id).poll_event()).any(is_despawn));
    net.client(id).get(object.id()).unwrap()
}

/// Plays one tick, and reads an object at each blob that arrives.
fn at_blobs<T: Replicated>(net: &mut Network, object: Object<T>, mut check: impl FnMut(u32, T)) {
    net.step_with(|_, client: &mut Client, _| {
        for number in numbers(client) {
            check(number, client.get(object.id()).unwrap());
        }
    });
}

fn call(net: &mut Network, object: Object<impl Replicated>, number: u32, delivery: Delivery) {
    net.server.send_with(To::Relevant, &Number(number), SendOptions::new().on(object).delivery(delivery)).unwrap();
}

#[test]
fn a_change_in_the_tick_of_the_despawn_arrives_whatever_its_size_and_update_rate() {
    for (seed, items) in (0..24).zip([0, 30, 60, 3000].into_iter().cycle()) {
        let (mut net, id) = lossy(seed);
        let hero = spawn_and_deliver(&mut net, id, &Hero { health: 100, ..Hero::default() });
        net.server.set_update_rate(hero, UpdateRate::every(1 + seed as u16 % 3 * 5)).unwrap();
        net.run(seed as usize);
        let dead = Hero { health: 0, items: (0..items).map(|item| item * 77_777).collect(), ..Hero::default() };
        net.server.sync(hero, &dead).unwrap();
        net.server.despawn(hero).unwrap();
        assert_eq!(at_despawn(&mut net, id, hero), dead, "seed {seed}");
    }
}

#[test]
fn a_change_that_was_lost_arrives_with_the_despawn_or_the_hiding() {
    for is_hidden in [false, true] {
        let (mut net, id) = joined();
        let gear = spawn_and_deliver(&mut net, id, &Gear(100));
        net.server.sync(gear, &Gear(0)).unwrap();
        lose_next(&mut net, id);
        net.step();
        match is_hidden {
            true => net.server.set_relevancy(gear, Relevancy::Owner).unwrap(),
            false => net.server.despawn(gear).unwrap(),
        }
        assert_eq!(at_despawn(&mut net, id, gear), Gear(0));
    }
}

#[test]
fn subobjects_leave_with_their_root_in_their_last_state() {
    for seed in 0..10 {
        let (mut net, id) = lossy(seed);
        let root = net.server.spawn(&Gear(100)).unwrap();
        let part = net.server.attach(root, &Gear(100)).unwrap();
        until(&mut net, |net| net.client(id).kind(part.id()).is_some());
        net.server.sync(part, &Gear(1)).unwrap();
        net.server.sync(root, &Gear(2)).unwrap();
        net.server.despawn(root).unwrap();
        assert_eq!(at_despawn(&mut net, id, part), Gear(1));
        assert!(matches!(net.client(id).poll_event(), Some(ClientEvent::Despawned { .. })));
        assert_eq!(net.client(id).get(root.id()), Some(Gear(2)));
    }
}

#[test]
fn a_subobject_that_is_despawned_alone_leaves_in_its_last_state() {
    let (mut net, id) = joined();
    let root = net.server.spawn(&Gear(100)).unwrap();
    let part = net.server.attach(root, &Gear(100)).unwrap();
    net.run(5);
    net.server.sync(part, &Gear(0)).unwrap();
    net.server.despawn(part).unwrap();
    assert_eq!(at_despawn(&mut net, id, part), Gear(0));
}

#[test]
fn a_last_change_to_a_hidden_field_does_not_delay_a_subobjects_despawn() {
    let (mut net, id) = joined();
    let root = net.server.spawn(&Gear(0)).unwrap();
    let part = net.server.attach(root, &Hero::default()).unwrap();
    net.run(5);
    events(net.client(id));
    net.server.sync(part, &Hero { gold: 1, ..Hero::default() }).unwrap();
    net.server.despawn(part).unwrap();
    net.step();
    assert_eq!(story(net.client(id)), [about("despawned", part)]);
}

#[test]
fn an_object_that_comes_back_unheard_of_still_leaves_in_its_last_state() {
    let (mut net, id) = joined();
    let gear = spawn_and_deliver(&mut net, id, &Gear(1));
    let until = net.now() + millis(200);
    net.downlink(id).black_out_until(until);
    for relevancy in [Relevancy::Owner, Relevancy::Everyone] {
        net.server.sync(gear, &Gear(2)).unwrap();
        net.server.set_relevancy(gear, relevancy).unwrap();
        net.step();
    }
    net.server.despawn(gear).unwrap();
    assert_eq!(at_despawn(&mut net, id, gear), Gear(2));
}

#[test]
fn an_object_that_comes_back_and_leaves_within_one_tick_still_leaves_in_its_last_state() {
    let (mut net, id) = joined();
    let gear = spawn_and_deliver(&mut net, id, &Gear(1));
    let until = net.now() + millis(200);
    net.downlink(id).black_out_until(until);
    net.server.sync(gear, &Gear(2)).unwrap();
    net.step();
    net.server.set_relevancy(gear, Relevancy::Owner).unwrap();
    net.step();
    net.server.sync(gear, &Gear(3)).unwrap();
    net.server.set_relevancy(gear, Relevancy::Everyone).unwrap();
    // This applies the settings so far.
    net.server.due(&mut Vec::new());
    net.server.set_relevancy(gear, Relevancy::Owner).unwrap();
    assert_eq!(at_despawn(&mut net, id, gear), Gear(2));
}

#[test]
fn a_last_state_has_only_the_fields_that_each_client_may_see() {
    for items in [vec![], vec![u32::MAX; 1000]] {
        let (mut net, owner) = joined();
        let other = join(&mut net);
        let [hero, secret] = [(); 2].map(|()| net.server.spawn(&Hero::default()).unwrap());
        net.server.set_owner(hero, owner).unwrap();
        net.server.set_relevancy(secret, Relevancy::Owner).unwrap();
        net.run(5);
        let friend = Some(secret.id().into());
        net.server
            .sync(hero, &Hero { score: 1, gold: 2, rumour: 3, plan: 4, items, friend, ..Hero::default() })
            .unwrap();
        net.server.despawn(hero).unwrap();
        for (id, expected) in [(owner, [1, 2, 0, 0]), (other, [1, 0, 3, 0])] {
            let last = at_despawn(&mut net, id, hero);
            assert_eq!([last.score, last.gold, last.rumour, last.plan], expected);
            assert_eq!(last.friend.unwrap().id(), None);
        }
    }
}

#[test]
fn an_owner_that_loses_an_object_in_its_last_tick_gets_no_owner_only_field() {
    let (mut net, id) = joined();
    let hero = net.server.spawn(&Hero { gold: 1, ..Hero::default() }).unwrap();
    net.server.set_owner(hero, id).unwrap();
    net.run(5);
    net.server.set_owner(hero, Owner::Nobody).unwrap();
    net.server.sync(hero, &Hero { score: 2, gold: 2, ..Hero::default() }).unwrap();
    net.server.despawn(hero).unwrap();
    let last = at_despawn(&mut net, id, hero);
    assert_eq!((last.score, last.gold), (2, 0));
}

#[test]
fn what_is_synced_in_the_tick_of_a_hiding_is_no_part_of_the_last_state() {
    for is_despawned in [false, true] {
        let (mut net, id) = joined();
        let gear = spawn_and_deliver(&mut net, id, &Gear(1));
        net.server.set_relevancy(gear, Relevancy::Owner).unwrap();
        net.server.sync(gear, &Gear(2)).unwrap();
        if is_despawned {
            net.server.despawn(gear).unwrap();
        }
        assert_eq!(at_despawn(&mut net, id, gear), Gear(1));
    }
}

#[test]
fn an_object_that_is_addressed_hidden_and_then_synced_shows_what_was_synced_before_the_hiding() {
    for (delivery, is_despawned) in DELIVERIES.into_iter().flat_map(|delivery| [(delivery, false), (delivery, true)]) {
        let (mut net, id) = joined();
        let root = net.server.spawn(&Gear(0)).unwrap();
        let part = net.server.attach(root, &Gear(0)).unwrap();
        call(&mut net, root, 0, delivery);
        net.server.sync(root, &Gear(1)).unwrap();
        net.server.set_relevancy(root, Relevancy::Owner).unwrap();
        net.server.sync(root, &Gear(2)).unwrap();
        net.server.sync(part, &Gear(2)).unwrap();
        let late = net.server.attach(root, &Gear(2)).unwrap();
        if is_despawned {
            net.server.despawn(root).unwrap();
        }
        net.run(5);
        let held = [root, part, late].map(|gear| net.client(id).get(gear.id()));
        assert_eq!(held, [Some(Gear(1)), Some(Gear(0)), None], "{delivery:?}");
        assert_eq!(numbers(net.client(id)), [0]);
    }
}

#[test]
fn the_bytes_of_an_object_that_is_addressed_and_hidden_do_not_tell_whether_it_was_synced_afterwards() {
    for delivery in DELIVERIES {
        let [synced, untouched] = [true, false].map(|is_synced| {
            let (mut net, id) = joined();
            let mover = net.server.spawn(&Mover::default()).unwrap();
            let hero = net.server.attach(mover, &Hero { plan: 7, ..Hero::default() }).unwrap();
            net.server.set_relevancy(mover, Relevancy::Owner).unwrap();
            net.step();
            net.server.teleport(mover).unwrap();
            net.run(3);
            net.server.set_relevancy(mover, Relevancy::Everyone).unwrap();
            call(&mut net, mover, 0, delivery);
            net.server.set_relevancy(mover, Relevancy::Owner).unwrap();
            if is_synced {
                net.server.sync(hero, &Hero { plan: 8, ..Hero::default() }).unwrap();
            }
            net.server.set_audience(mover, TEAM, Viewers::Only(vec![id])).unwrap();
            intercept(&mut net, id)
        });
        assert!(!synced.is_empty());
        assert_eq!(synced, untouched, "{delivery:?}");
    }
}

#[test]
fn a_call_never_sees_the_state_from_before_it_whatever_the_update_rate() {
    for delivery in DELIVERIES {
        for (mut net, id) in [joined(), lossy(1)] {
            let gear = spawn_and_deliver(&mut net, id, &Gear(0));
            net.server.set_update_rate(gear, UpdateRate::every(6)).unwrap();
            let mut calls = 0;
            for number in 1..=200 {
                net.server.sync(gear, &Gear(number)).unwrap();
                call(&mut net, gear, number, delivery);
                for _ in 0..1 + number % 7 {
                    at_blobs(&mut net, gear, |number, Gear(held)| {
                        assert!(held >= number, "{delivery:?} call {number} saw {held}");
                        calls += 1;
                    });
                }
            }
            assert!(calls > 120, "{delivery:?}: {calls}");
        }
    }
}

#[test]
fn a_call_follows_a_large_change_and_one_that_fits_its_packet_even_through_loss() {
    for (items, (mut net, id)) in [(20, lossy(2)), (100, lossy(2)), (1000, joined())] {
        let hero = spawn_and_deliver(&mut net, id, &Hero::default());
        let mut calls = 0;
        for score in 1..=40 {
            let mut random = fastrand::Rng::with_seed(score.into());
            let items = (0..items).map(|_| random.u32(..)).collect();
            net.server.sync(hero, &Hero { score, items, ..Hero::default() }).unwrap();
            call(&mut net, hero, score, Delivery::Reliable);
            for _ in 0..30 {
                at_blobs(&mut net, hero, |number, held| {
                    assert!(held.score >= number, "call {number} saw {} of {} items", held.score, held.items.len());
                    calls += 1;
                });
            }
        }
        assert!(calls > 35, "{items} items: {calls}");
    }
}

#[test]
fn an_attachment_keeps_a_despawned_object_for_at_most_one_more_tick() {
    let ticks_to_leave = |delivery: Option<Delivery>, is_subobject: bool| {
        let (mut net, id) = joined_with(Config::default(), Faults::none().delay(millis(150)));
        let root = net.server.spawn(&Gear(0)).unwrap();
        let part = net.server.attach(root, &Gear(0)).unwrap();
        net.run(60);
        let gear = if is_subobject { part } else { root };
        if let Some(delivery) = delivery {
            call(&mut net, gear, 1, delivery);
        }
        net.server.despawn(gear).unwrap();
        let mut heard = Vec::new();
        let ticks = until(&mut net, |net| {
            heard.extend(story(net.client(id)));
            heard.contains(&about("despawned", gear))
        });
        let before_despawn = heard.iter().take_while(|word| !word.starts_with("despawned"));
        assert_eq!(before_despawn.filter(|word| *word == "Number").count(), delivery.iter().len());
        ticks
    };
    for (delivery, is_subobject) in DELIVERIES.into_iter().flat_map(|delivery| [(delivery, false), (delivery, true)]) {
        let (with, without) = (ticks_to_leave(Some(delivery), is_subobject), ticks_to_leave(None, is_subobject));
        assert!(with <= without + 1, "{delivery:?}, subobject {is_subobject}: {with} ticks against {without}");
    }
}
