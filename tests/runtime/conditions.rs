//! Who gets which field, and what happens when that flips.

use netblob::sim::{Faults, Network};
use netblob::{Config, ConnectionId, Error, Group, Object, Owner, Viewers};

use crate::common::*;

fn full(value: u32) -> Hero {
    Hero { name: value.to_string(), gold: value, rumour: value, level: value, plan: value, ..Hero::default() }
}

/// Gold, rumour, level and plan.
fn seen(net: &mut Network, id: ConnectionId, hero: Object<Hero>) -> [u32; 4] {
    let hero: Hero = net.client(id).get(hero.id()).unwrap();
    [hero.gold, hero.rumour, hero.level, hero.plan]
}

#[test]
fn each_fixed_condition_filters_the_spawn_and_later_changes() {
    let (mut net, owner) = joined_with(Config::default(), Faults::none().delay(millis(50)));
    let other = join(&mut net);
    let hero = net.server.spawn(&full(1)).unwrap();
    net.server.set_owner(hero, owner).unwrap();
    net.step();
    // The spawn is not acknowledged yet, so it is repeated with these.
    net.server.sync(hero, &full(2)).unwrap();
    net.run(20);
    assert_eq!([owner, other].map(|id| seen(&mut net, id, hero)), [[2, 0, 2, 0], [0, 2, 1, 0]]);
    assert_eq!([owner, other].map(|id| net.client(id).get::<Hero>(hero.id()).unwrap().name), ["1", "1"]);
}

#[test]
fn a_new_owner_gets_the_unchanged_field_and_the_old_one_goes_back_to_default() {
    let (mut net, a) = joined();
    let b = join(&mut net);
    let hero = net.server.spawn(&full(1)).unwrap();
    net.server.set_owner(hero, a).unwrap();
    net.run(2);
    assert_eq!(story(net.client(a)), [about("spawned", hero), about("owns", hero)]);
    let mut copy: Hero = net.client(a).get(hero.id()).unwrap();
    net.client(a).apply(hero.id(), &mut copy).unwrap();
    events(net.client(b));

    net.server.set_owner(hero, b).unwrap();
    net.step();
    assert_eq!([a, b].map(|id| seen(&mut net, id, hero)), [[0, 1, 1, 0], [1, 0, 1, 0]]);
    assert_eq!([a, b].map(|id| story(net.client(id)).pop().unwrap()), [about("lost", hero), about("owns", hero)]);
    net.client(a).apply(hero.id(), &mut copy).unwrap();
    assert_eq!((copy.gold, copy.rumour), (0, 1));
}

#[test]
fn an_owner_that_loses_and_regains_an_object_unacknowledged_ends_with_the_current_value() {
    let (mut net, id) = joined();
    let hero = net.server.spawn(&full(1)).unwrap();
    net.server.set_owner(hero, id).unwrap();
    net.run(2);
    let until = net.now() + millis(300);
    net.uplink(id).black_out_until(until);
    for (owner, gold) in [(Owner::Nobody, 0), (id.into(), 1), (Owner::Nobody, 0), (id.into(), 1)] {
        net.server.set_owner(hero, owner).unwrap();
        net.step();
        assert_eq!(seen(&mut net, id, hero)[0], gold);
    }
}

#[test]
fn ownership_follows_a_chain_of_objects_and_ends_with_it() {
    let (mut net, id) = joined();
    let [pilot, ship, drone] = [(); 3].map(|()| net.server.spawn(&full(1)).unwrap());
    let turret = net.server.attach(drone, &full(1)).unwrap();
    net.server.set_owner(drone, ship).unwrap();
    net.server.set_owner(ship, pilot).unwrap();
    assert_eq!(net.server.set_owner(pilot, turret), Err(Error::OwnerCycle(pilot.id())));
    assert_eq!(net.server.set_owner(turret, id), Err(Error::Subobject(turret.id())));
    net.run(2);
    net.server.set_owner(pilot, id).unwrap();
    net.step();
    assert_eq!(
        (seen(&mut net, id, turret)[0], net.client(id).owns(turret.id()), net.server.owner(turret)),
        (1, true, Some(id))
    );
    net.server.despawn(ship).unwrap();
    net.step();
    assert_eq!((seen(&mut net, id, turret)[0], net.server.owner(turret)), (0, None));
}

#[test]
fn an_audience_follows_its_setting_and_its_groups_members() {
    let (mut net, a) = joined();
    let b = join(&mut net);
    let hero = net.server.spawn(&full(1)).unwrap();
    let red = Group::new(1);
    let plans = |net: &mut Network| {
        net.step();
        [a, b].map(|id| seen(net, id, hero)[3])
    };
    let settings = [(Viewers::Everyone, [1, 1]), (Viewers::Only(vec![b]), [0, 1]), (Viewers::Group(red), [0, 0])];
    for (viewers, expected) in settings {
        net.server.set_audience(hero, TEAM, viewers).unwrap();
        assert_eq!(plans(&mut net), expected);
    }
    net.server.join_group(a, red).unwrap();
    assert_eq!(plans(&mut net), [1, 0]);
    net.server.leave_group(a, red).unwrap();
    assert_eq!(plans(&mut net), [0, 0]);
}

#[test]
fn a_change_to_hidden_fields_alone_sends_nothing() {
    let (mut net, id) = joined();
    let hero = net.server.spawn(&full(1)).unwrap();
    net.run(2);
    net.server.sync(hero, &Hero { rumour: 1, ..full(2) }).unwrap();
    assert_eq!(step_bytes(&mut net, id), 0);
}

#[test]
fn ownership_through_a_subobject_ends_when_that_is_despawned() {
    let (mut net, id) = joined();
    let [player, bullet, spark] = [(); 3].map(|()| net.server.spawn(&Gear(0)).unwrap());
    let gun = net.server.attach(player, &Gear(0)).unwrap();
    net.server.set_owner(player, id).unwrap();
    net.server.set_owner(bullet, gun.id()).unwrap();
    net.server.set_owner(spark, bullet.id()).unwrap();
    net.server.set_relevancy(spark, netblob::Relevancy::Owner).unwrap();
    net.step();
    assert!(net.client(id).owns(bullet.id()) && net.client(id).owns(spark.id()));

    net.server.despawn(gun).unwrap();
    assert_eq!([player, bullet, spark].map(|gear| net.server.owner(gear)), [Some(id), None, None]);
    net.step();
    // The next subobject takes the gun's place in the server's tables.
    net.server.attach(player, &Gear(0)).unwrap();
    net.step();
    assert!(story(net.client(id)).contains(&about("irrelevant", spark)));
    assert!(net.client(id).owns(player.id()) && !net.client(id).owns(bullet.id()));
}
