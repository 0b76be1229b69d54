//! Blobs on objects: their order against spawns and despawns, and who may send them.

use netblob::sim::Faults;
use netblob::{Budget, Config, Delivery, Error, Owner, Relevancy, SendOptions, Target, TargetKey, To};

use crate::common::*;

#[test]
fn a_reliable_attachment_forces_the_spawn_of_an_object_that_lives_for_no_tick() {
    let (mut net, id) = joined_with(Config::default(), Faults::none().loss(0.5).delay(millis(40)));
    let gear = net.server.spawn(&Gear(1)).unwrap();
    net.server.send_on(gear, To::Relevant, &Order).unwrap();
    net.server.despawn(gear).unwrap();
    net.run(200);
    assert_eq!(story(net.client(id)), [about("spawned", gear), "Order".into(), about("despawned", gear)]);
}

#[test]
fn an_attachment_of_any_delivery_arrives_with_a_new_object_in_the_first_tick() {
    for delivery in [Delivery::Reliable, Delivery::Ordered, Delivery::Unreliable] {
        let (mut net, id) = joined();
        let gear = net.server.spawn(&Gear(1)).unwrap();
        net.server.send_with(To::All, &Order, SendOptions::new().on(gear).delivery(delivery).urgent()).unwrap();
        net.flush();
        net.step();
        assert_eq!(story(net.client(id)), [about("spawned", gear), "Order".into()]);
    }
}

#[test]
fn a_lost_attachment_still_arrives_before_its_object_or_subobject_leaves() {
    for how in 0..3 {
        let (mut net, id) = joined();
        let root = net.server.spawn(&Gear(1)).unwrap();
        let part = net.server.attach(root, &Gear(2)).unwrap();
        net.run(2);
        events(net.client(id));
        net.server.send_on(part, To::Relevant, &Order).unwrap();
        let reason = match how {
            0 => net.server.despawn(root).map(|()| "despawned"),
            1 => net.server.despawn(part).map(|()| "despawned"),
            _ => net.server.set_relevancy(root, Relevancy::Owner).map(|()| "irrelevant"),
        };
        let until = net.now() + millis(200);
        net.downlink(id).black_out_until(until);
        net.run(60);
        assert_eq!(story(net.client(id))[..2], ["Order".into(), about(reason.unwrap(), part)]);
    }
}

#[test]
fn an_unreliable_attachment_just_before_a_despawn_is_not_outrun_by_it() {
    let (mut net, id) = joined();
    let gear = net.server.spawn(&Gear(1)).unwrap();
    net.run(2);
    net.server.send_with(To::Relevant, &Order, SendOptions::new().on(gear).delivery(Delivery::Unreliable)).unwrap();
    net.server.despawn(gear).unwrap();
    net.run(3);
    assert_eq!(story(net.client(id))[1..], ["Order".into(), about("despawned", gear)]);
}

#[test]
fn an_attachment_names_its_keyed_target_and_goes_only_to_those_who_see_it() {
    let (mut net, owner) = joined();
    let other = join(&mut net);
    let ship = net.server.spawn(&Gear(1)).unwrap();
    net.server.set_owner(ship, owner).unwrap();
    let turret = Target::keyed(ship, TargetKey::new(3));
    net.server.send_on(turret, To::Owner, &Number(1)).unwrap();
    net.server.set_relevancy(ship, Relevancy::Owner).unwrap();
    net.server.send_on(turret, To::All, &Number(2)).unwrap();
    assert_eq!(net.server.send_on(turret, To::One(other), &Order), Err(Error::NotRelevant(ship.id())));
    net.run(2);
    let targets: Vec<_> = blobs(net.client(owner)).iter().map(|blob| blob.envelope().target).collect();
    assert_eq!((targets, story(net.client(other))), (vec![Some(turret); 2], vec![]));
    net.server.despawn(ship).unwrap();
    assert_eq!(net.server.send_on(ship, To::All, &Order), Err(Error::NoSuchObject(ship.id())));
}

#[test]
fn a_client_attaches_only_to_what_it_owns_unless_the_type_is_unowned() {
    let (mut net, id) = joined();
    let [mine, theirs] = [1, 2].map(|n| net.server.spawn(&Gear(n)).unwrap());
    let part = net.server.attach(mine, &Gear(3)).unwrap();
    net.server.set_owner(mine, id).unwrap();
    assert_eq!(net.client(id).send_on(mine, &Wave), Err(Error::NoSuchObject(mine.id())));
    net.step();
    assert_eq!(net.client(id).send_on(theirs, &Number(1)), Err(Error::NotOwner(theirs.id())));
    net.client(id).send_on(part, &Number(1)).unwrap();
    net.client(id).send_on(theirs, &Wave).unwrap();
    net.step();
    let mut targets: Vec<_> =
        server_blobs(&mut net.server).iter().map(|blob| blob.envelope().target.unwrap().object).collect();
    targets.sort();
    assert_eq!(targets, [theirs.id(), part.id()]);
    assert_eq!((net.server.object::<Gear>(part.id()), net.server.object::<Hero>(part.id())), (Some(part), None));
}

#[test]
fn the_server_checks_the_right_again_on_arrival_and_counts_a_refusal() {
    let (mut net, id) = joined();
    let [lost, hidden] = [1, 2].map(|n| net.server.spawn(&Gear(n)).unwrap());
    net.server.set_owner(lost, id).unwrap();
    net.step();
    net.client(id).send_on(lost, &Number(1)).unwrap();
    net.client(id).send_on(hidden, &Wave).unwrap();
    net.client(id).send(&Number(2)).unwrap();
    net.server.set_owner(lost, Owner::Nobody).unwrap();
    net.server.set_relevancy(hidden, Relevancy::Owner).unwrap();
    net.step();
    let arrived = server_blobs(&mut net.server);
    assert_eq!((arrived.len(), values(arrived), stats(&net, id).blobs_refused), (1, vec![Number(2)], 2));
}

#[test]
fn a_root_keeps_updating_while_addressed_subobjects_come_and_go_every_round_trip() {
    let (mut net, id) = joined_with(Config::default(), Faults::none().delay(millis(50)));
    let root = net.server.spawn(&Gear(0)).unwrap();
    let mut part = net.server.attach(root, &Gear(0)).unwrap();
    for tick in 1..300 {
        if tick % 6 == 0 {
            net.server.send_on(root, To::Relevant, &Order).unwrap();
            net.server.despawn(part).unwrap();
            part = net.server.attach(root, &Gear(0)).unwrap();
        }
        net.server.sync(root, &Gear(tick)).unwrap();
        net.step();
    }
    assert!(net.client(id).get::<Gear>(root.id()).unwrap().0 > 285);
}

/// An attachment may need a large update while a later one's snapshot waits behind it. Neither may leave the job to the other.
#[test]
fn attachments_of_every_delivery_flow_on_a_root_whose_updates_fit_no_packet() {
    for (loss, budget) in [(0.0, 60_000), (0.2, 60_000), (0.2, 400_000)] {
        let config = Config::default().budget(Budget::bytes_per_second(budget));
        let (mut net, id) = joined_with(config, Faults::none().delay(millis(30)).loss(loss));
        let (root, mut random) = (net.server.spawn(&Hero::default()).unwrap(), fastrand::Rng::with_seed(1));
        let unreliable = SendOptions::new().delivery(Delivery::Unreliable);
        let mut sent = Vec::new();
        for tick in 0..600 {
            if tick % 30 == 0 {
                let items = (0..400).map(|_| random.u32(..)).collect();
                net.server.sync(root, &Hero { items, ..Hero::default() }).unwrap();
                let part = net.server.attach(root, &Gear(tick)).unwrap();
                net.server.send_on(part, To::Relevant, &Number(tick)).unwrap();
                sent.push(tick);
            }
            for options in [unreliable, SendOptions::new()] {
                net.server.send_with(To::Relevant, &Bytes(vec![0; random.usize(..150)]), options.on(root)).unwrap();
            }
            net.step();
        }
        let arrived = numbers(net.client(id));
        assert!(sent.starts_with(&arrived) && arrived.last() > Some(&400), "{arrived:?} at a loss of {loss}");
    }
}

#[test]
fn an_attachment_to_an_owner_who_cannot_see_the_object_is_an_error() {
    let (mut net, id) = joined();
    let gear = net.server.spawn(&Gear(0)).unwrap();
    assert_eq!(net.server.send_on(gear, To::Owner, &Order), Ok(()));
    net.server.set_owner(gear, id).unwrap();
    net.server.override_relevancy(gear, id, Some(false)).unwrap();
    assert_eq!(net.server.send_on(gear, To::Owner, &Order), Err(Error::NotRelevant(gear.id())));
}
