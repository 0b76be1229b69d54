//! Spawns, changes and despawns through loss, and what the client's game is told.

use netblob::sim::{Faults, Network};
use netblob::{
    Budget, ClientEvent, Config, ConnectionId, Delivery, Error, ItemChange, Object, Replicated, SendOptions, To,
};

use crate::common::*;

/// A client that holds an acknowledged hero, with no events left.
fn with_hero(config: Config, hero: &Hero) -> (Network, ConnectionId, Object<Hero>) {
    let (mut net, id) = joined_with(config, Faults::none());
    let handle = net.server.spawn(hero).unwrap();
    net.run(5);
    assert_eq!(story(net.client(id)), [about("spawned", handle)]);
    (net, id, handle)
}

fn scoring(score: u32) -> Hero {
    Hero { score, ..Hero::default() }
}

#[test]
fn nothing_is_sent_for_no_change_noise_below_a_step_or_a_change_undone_within_a_tick() {
    let (mut net, id, hero) = with_hero(Config::default(), &Hero::default());
    for value in [scoring(9), Hero { heat: 0.2, flash: 1.0, ..Hero::default() }] {
        net.server.sync(hero, &value).unwrap();
    }
    assert_eq!(step_bytes(&mut net, id), 0);
}

#[test]
fn an_object_that_was_idle_for_40_000_ticks_changes() {
    let (mut net, id, hero) = with_hero(Config::default(), &scoring(1_000_000));
    net.run(40_000);
    net.server.sync(hero, &scoring(1_000_001)).unwrap();
    let tick = net.step();
    assert_eq!(net.client(id).get(hero.id()), Some(scoring(1_000_001)));
    assert_eq!((net.client(id).confirmed_tick(hero.id()), stats(&net, id).baseline_fallbacks), (Some(tick), 0));
}

#[test]
fn a_lost_change_to_one_field_comes_with_the_next_change_to_another() {
    let (mut net, id, hero) = with_hero(Config::default(), &Hero::default());
    net.server.sync(hero, &scoring(7)).unwrap();
    intercept(&mut net, id);
    net.server.sync(hero, &Hero { health: 3, ..scoring(7) }).unwrap();
    let packets = intercept(&mut net, id);
    deliver(&mut net, id, &packets);
    assert_eq!(net.client(id).get(hero.id()), Some(Hero { health: 3, ..scoring(7) }));
}

#[test]
fn updates_that_arrive_together_or_swapped_leave_a_baseline_that_the_client_has() {
    for order in [[0, 1], [1, 0]] {
        let (mut net, id, hero) = with_hero(Config::default(), &scoring(100));
        let packets = [107, 110].map(|score| {
            net.server.sync(hero, &scoring(score)).unwrap();
            intercept(&mut net, id)
        });
        order.iter().for_each(|&index| deliver(&mut net, id, &packets[index]));
        assert_eq!(net.client(id).get(hero.id()), Some(scoring(110)));
        net.flush();
        net.server.sync(hero, &scoring(111)).unwrap();
        net.step();
        assert_eq!((net.client(id).get(hero.id()), stats(&net, id).packets_lost), (Some(scoring(111)), 0));
    }
}

#[test]
fn a_value_that_goes_back_to_the_acknowledged_one_is_still_sent() {
    let (mut net, id, hero) = with_hero(Config::default(), &scoring(0));
    let until = net.now() + millis(500);
    net.uplink(id).black_out_until(until);
    for score in [1, 0] {
        net.server.sync(hero, &scoring(score)).unwrap();
        net.step();
        assert_eq!(net.client(id).get(hero.id()), Some(scoring(score)));
    }
}

#[test]
fn values_go_absolute_and_are_counted_once_the_baseline_has_left_the_history() {
    let (mut net, id, hero) = with_hero(Config::default().history_ticks(4), &scoring(0));
    let until = net.now() + millis(400);
    net.uplink(id).black_out_until(until);
    for score in 1..=10 {
        net.server.sync(hero, &scoring(score)).unwrap();
        net.step();
        assert_eq!(net.client(id).get(hero.id()), Some(scoring(score)));
        assert_eq!(stats(&net, id).baseline_fallbacks, u64::from(score).saturating_sub(4));
    }
}

#[test]
fn a_despawn_and_a_spawn_in_one_tick_are_a_despawn_and_then_a_fresh_object() {
    let (mut net, id, mut old) = with_hero(Config::default(), &scoring(0));
    // From the second round on, the new object takes a slot that was just freed.
    for score in 1..5 {
        net.server.despawn(old).unwrap();
        let new = net.server.spawn(&scoring(score)).unwrap();
        net.step();
        assert_eq!(story(net.client(id)), [about("despawned", old), about("spawned", new)]);
        assert_eq!((net.client(id).get(new.id()), net.client(id).kind(old.id())), (Some(scoring(score)), None));
        assert_eq!(net.server.sync(old, &scoring(9)), Err(Error::NoSuchObject(old.id())));
        old = new;
    }
}

#[test]
fn a_client_hears_nothing_of_an_object_that_it_never_saw() {
    let (mut net, id) = joined();
    let gear = net.server.spawn(&Gear(1)).unwrap();
    net.server.despawn(gear).unwrap();
    assert_eq!(step_bytes(&mut net, id), 0);

    let gear = net.server.spawn(&Gear(2)).unwrap();
    let late = intercept(&mut net, id);
    net.server.despawn(gear).unwrap();
    net.run(2);
    deliver(&mut net, id, &late);
    assert_eq!(story(net.client(id)), [""; 0]);
}

#[test]
fn a_despawned_object_is_readable_until_the_event_after_its_own_is_polled() {
    let (mut net, id, hero) = with_hero(Config::default(), &scoring(5));
    net.server.despawn(hero).unwrap();
    net.step();
    let client = net.client(id);
    assert!(matches!(client.poll_event(), Some(ClientEvent::Despawned { kind, .. }) if kind == Hero::OBJECT_ID));
    assert_eq!((client.get(hero.id()), client.objects().count()), (Some(scoring(5)), 0));
    assert!(client.poll_event().is_none() && client.get::<Hero>(hero.id()).is_none());
}

#[test]
fn what_is_synced_after_a_tick_waits_for_the_next_even_if_no_packet_was_written_yet() {
    let (mut net, id, hero) = with_hero(Config::default(), &scoring(0));
    net.server.sync(hero, &scoring(1)).unwrap();
    net.server.tick(net.now());
    net.server.sync(hero, &scoring(2)).unwrap();
    net.flush();
    assert_eq!(net.client(id).get(hero.id()), Some(scoring(1)));
}

#[test]
fn a_sync_that_fails_changes_nothing() {
    let (mut net, id, hero) = with_hero(Config::default(), &scoring(0));
    net.server.sync(hero, &scoring(1)).unwrap();
    let error = net.server.sync(hero, &Hero { name: "changed".into(), health: 101, ..scoring(2) }).unwrap_err();
    assert!(error.to_string().contains("Hero.health"), "{error}");
    net.step();
    assert_eq!(net.client(id).get(hero.id()), Some(scoring(1)));
}

#[test]
fn an_object_larger_than_a_packet_that_changes_every_tick_arrives_whole_and_keeps_up() {
    let (mut net, id) = joined_with(Config::default(), Faults::none().loss(0.3).delay(millis(30)));
    let version = |n: u32| Hero { items: vec![n; 1500], ..scoring(n) };
    let hero = net.server.spawn(&version(0)).unwrap();
    let part = net.server.attach(hero, &Gear(0)).unwrap();
    let mut seen = std::collections::BTreeSet::new();
    for n in 1..400 {
        net.server.sync(hero, &version(n)).unwrap();
        net.server.sync(part, &Gear(n)).unwrap();
        net.step_with(|_, client, _| {
            let Some(Gear(n)) = client.get(part.id()) else { return };
            assert!(!seen.insert(n) || client.get(hero.id()) == Some(version(n)));
        });
    }
    assert!(seen.len() > 10 && seen.last() > Some(&330) && net.client(id).is_connected(), "{seen:?}");
}

#[test]
fn a_late_joiner_is_told_when_it_has_everything() {
    let config = Config::default().budget(Budget::bytes_per_second(20_000));
    let mut net = Network::new(&GAME, config, Faults::none().loss(0.2).delay(millis(50)), 1);
    (0..2000).for_each(|n| _ = net.server.spawn(&Gear(n)).unwrap());
    net.run(10);
    let id = join(&mut net);
    assert_eq!(net.client(id).objects().count(), 2000);
}

#[test]
fn an_item_appended_in_the_tick_in_which_a_client_joins_appears_once() {
    let mut hero = Hero { items: vec![1], ..Hero::default() };
    let (mut net, first, handle) = with_hero(Config::default(), &hero);
    let second = net.connect();
    for item in 2..6 {
        hero.items.push(item);
        net.server.sync(handle, &hero).unwrap();
        net.step();
    }
    assert_eq!([first, second].map(|id| net.client(id).get::<Hero>(handle.id()).unwrap().items), [[1, 2, 3, 4, 5]; 2]);
}

#[test]
fn one_item_of_a_thousand_costs_about_that_item_and_the_client_learns_which() {
    let mut hero = Hero { items: (0..1000).collect(), skills: (0..1000).map(|n| (n, 0)).collect(), ..Hero::default() };
    let (mut net, id, handle) = with_hero(Config::default(), &hero);
    let mut copy = net.client(id).get::<Hero>(handle.id()).unwrap();
    net.client(id).apply(handle.id(), &mut copy).unwrap();
    let mut edit = |edit: fn(&mut Hero)| {
        edit(&mut hero);
        net.server.sync(handle, &hero).unwrap();
        let bytes = step_bytes(&mut net, id);
        let changes = net.client(id).apply(handle.id(), &mut copy).unwrap();
        assert!(bytes < 24 && copy == hero, "{bytes} bytes");
        match &changes[..] {
            [HeroChange::Items { old }] => format!("{:?}", Vec::from_iter(netblob::diff(old, &copy.items))),
            [HeroChange::Skills { old }] => format!("{:?}", Vec::from_iter(netblob::diff(old, &copy.skills))),
            _ => panic!("other changes"),
        }
    };
    let only = |change: ItemChange<usize>| format!("[{change:?}]");
    assert_eq!(edit(|hero| hero.items[500] = 7), only(ItemChange::Changed(500)));
    assert_eq!(edit(|hero| hero.items.push(9)), only(ItemChange::Added(1000)));
    assert_eq!(edit(|hero| _ = hero.skills.remove(&40)), only(ItemChange::Removed(40)));
    assert_eq!(edit(|hero| _ = hero.skills.insert(600, 1)), only(ItemChange::Changed(600)));
}

#[test]
fn apply_writes_what_arrived_and_notifies_with_the_games_own_old_value() {
    let (mut net, id, hero) = with_hero(Config::default(), &Hero::default());
    let mut copy = Hero::default();
    net.client(id).apply(hero.id(), &mut copy).unwrap();
    (copy.score, copy.health, copy.flash) = (99, 40, 1.0);
    for health in [10, 20] {
        net.server.sync(hero, &Hero { health, ..Hero::default() }).unwrap();
        net.step();
    }
    assert_eq!(story(net.client(id)), [about("changed", hero)]);
    assert!(matches!(net.client(id).apply(hero.id(), &mut copy).unwrap()[..], [HeroChange::Health { old: 40 }]));
    assert_eq!((copy.score, copy.health), (99, 20));

    // The game predicted this one, so there is nothing to tell.
    copy.health = 30;
    net.server.sync(hero, &Hero { health: 30, ..Hero::default() }).unwrap();
    net.step();
    assert!(net.client(id).reset(hero.id(), &mut copy).unwrap().is_empty());
    assert_eq!(copy, Hero { health: 30, flash: 1.0, ..Hero::default() });
    assert!(matches!(net.client(id).apply(hero.id(), &mut Gear(0)), Err(Error::WrongType { .. })));
}

#[test]
fn a_forced_field_is_sent_although_equal_and_fires_notify_always() {
    let (mut net, id, hero) = with_hero(Config::default(), &Hero::default());
    let mut copy = Hero::default();
    net.client(id).apply(hero.id(), &mut copy).unwrap();
    net.server.force(hero, netblob::field!(Hero, pulse)).unwrap();
    net.server.force(hero, netblob::field!(Hero, health)).unwrap();
    net.step();
    assert!(matches!(net.client(id).apply(hero.id(), &mut copy).unwrap()[..], [HeroChange::Pulse { old: 0 }]));
}

#[test]
fn a_full_world_can_replace_objects_while_their_despawns_are_lost() {
    let (mut net, id, hero) = with_hero(Config::default().max_objects(1), &scoring(0));
    net.server.despawn(hero).unwrap();
    intercept(&mut net, id);
    let next = net.server.spawn(&scoring(1)).unwrap();
    net.run(10);
    assert!(net.client(id).is_connected() && net.client(id).objects().eq([next.id()]));
}

#[test]
fn one_more_subobject_costs_the_same_however_many_there_are() {
    let (mut net, id, hero) = with_hero(Config::default(), &scoring(0));
    (0..500).for_each(|n| _ = net.server.attach(hero, &Gear(n)).unwrap());
    net.run(10);
    net.server.attach(hero, &Gear(0)).unwrap();
    assert!(step_bytes(&mut net, id) < 24);
    assert_eq!((net.client(id).all::<Hero>().count(), net.client(id).all::<Gear>().count()), (1, 501));
}

#[test]
fn a_snapshot_that_an_update_has_overtaken_is_no_baseline() {
    let (mut net, id) = joined_with(Config::default(), Faults::none().delay(millis(100)));
    // The client's own packets use up the repeats of each acknowledgement.
    let chatter = |net: &mut Network, ticks| {
        for _ in 0..ticks {
            net.client(id).send_with(&Number(0), SendOptions::new().delivery(Delivery::Unreliable)).unwrap();
            net.step();
        }
    };
    net.run(600);
    let gear = net.server.spawn(&Gear(1000)).unwrap();
    net.server.send_on(gear, To::Relevant, &Order).unwrap();
    lose_next(&mut net, id);
    chatter(&mut net, 6);

    // The update arrives and is never acknowledged. The snapshot then is, and the update's first resend is lost.
    net.server.sync(gear, &Gear(1005)).unwrap();
    let until = net.now() + millis(220);
    net.uplink(id).black_out_until(until);
    chatter(&mut net, 12);
    assert_eq!((net.client(id).get(gear.id()), stats(&net, id).resends > 0), (Some(Gear(1005)), true));
    let until = net.now() + millis(170);
    net.downlink(id).black_out_until(until);
    chatter(&mut net, 60);
    assert_eq!(net.client(id).get(gear.id()), Some(Gear(1005)));
}

#[test]
fn a_subobject_that_no_tick_has_shown_leaves_no_trace_in_its_roots_spawn() {
    let [with, without] = [true, false].map(|attaches| {
        let (mut net, id) = joined();
        let (root, now) = (net.server.spawn(&Gear(1)).unwrap(), net.now() + millis(16));
        net.server.tick(now);
        if attaches {
            net.server.attach(root, &Gear(2)).unwrap();
        }
        let mut packet = vec![0; netblob::PACKET_SIZE];
        let len = net.server.poll_transmit(id, &mut packet).expect("the spawn is due");
        packet[..len].to_vec()
    });
    assert_eq!(with, without);
}
