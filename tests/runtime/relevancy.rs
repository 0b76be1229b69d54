//! Which objects a client holds, and which the server looks at.

use netblob::sim::{Faults, Network};
use netblob::{Config, Error, Group, ObjectId, Relevancy, UpdateRate};

use crate::common::*;

fn due(net: &mut Network) -> Vec<ObjectId> {
    let mut due = Vec::new();
    net.server.due(&mut due);
    due.sort();
    due
}

#[test]
fn owners_groups_and_overrides_decide_who_holds_an_object() {
    let (mut net, a) = joined();
    let b = join(&mut net);
    let gear = net.server.spawn(&Gear(1)).unwrap();
    let holders = |net: &mut Network| {
        net.step();
        [a, b].map(|id| net.client(id).objects().count() == 1)
    };
    assert_eq!(holders(&mut net), [true, true]);
    net.server.set_relevancy(gear, Relevancy::Owner).unwrap();
    net.server.set_owner(gear, a).unwrap();
    assert_eq!(holders(&mut net), [true, false]);
    assert_eq!(story(net.client(b)), [about("spawned", gear), about("irrelevant", gear)]);
    net.server.set_relevancy(gear, Relevancy::Group(Group::new(4))).unwrap();
    net.server.join_group(b, Group::new(4)).unwrap();
    assert_eq!(holders(&mut net), [true, true]);
    net.server.override_relevancy(gear, a, Some(false)).unwrap();
    net.server.leave_group(b, Group::new(4)).unwrap();
    assert_eq!(holders(&mut net), [false, false]);
    net.server.override_relevancy(gear, a, None).unwrap();
    net.server.override_relevancy(gear, b, Some(true)).unwrap();
    assert_eq!(holders(&mut net), [true, true]);
}

#[test]
fn the_grid_has_hysteresis_and_takes_the_nearest_viewpoint() {
    let (mut net, id) = joined_with(Config::default().view_distance(100.0, 40.0), Faults::none());
    let gear = net.server.spawn(&Gear(1)).unwrap();
    net.server.set_relevancy(gear, Relevancy::Nearby).unwrap();
    net.server.set_viewpoints(id, &[[0.0; 3], [-5000.0, 0.0, 0.0]]).unwrap();
    let walk = [(200.0, 0), (120.0, 0), (100.0, 1), (120.0, 1), (141.0, 0), (120.0, 0), (-5050.0, 1), (1e30, 0)];
    for (x, held) in walk {
        net.server.set_position(gear, [x, 0.0, 0.0]).unwrap();
        net.step();
        assert_eq!(net.client(id).objects().count(), held, "at {x}");
    }
    net.server.set_viewpoints(id, &[[1e30, 0.0, 99.0]]).unwrap();
    net.step();
    assert_eq!(net.client(id).objects().count(), 1);
    assert!(matches!(net.server.set_position(gear, [f32::NAN; 3]), Err(Error::InvalidNumber(_))));
}

#[test]
fn relevancy_that_flaps_through_loss_ends_as_it_was_left() {
    let (mut net, id) = joined_with(Config::default(), Faults::none().loss(0.4).reordering(0.4).delay(millis(40)));
    let gear = net.server.spawn(&Gear(0)).unwrap();
    for round in 0..20 {
        for flap in 0..=round {
            net.server.override_relevancy(gear, id, Some(flap % 2 == 0)).unwrap();
            net.server.sync(gear, &Gear(round)).unwrap();
            net.run(round as usize % 3 + 1);
        }
        net.run(120);
        events(net.client(id));
        assert_eq!(net.client(id).get(gear.id()), (round % 2 == 0).then_some(Gear(round)));
    }
}

#[test]
fn only_objects_that_are_seen_and_awake_are_due() {
    let (mut net, id) = joined();
    let [seen, unseen, dormant] = [1, 2, 3].map(|n| net.server.spawn(&Gear(n)).unwrap());
    let part = net.server.attach(seen, &Gear(4)).unwrap();
    net.server.set_relevancy(unseen, Relevancy::Owner).unwrap();
    net.server.set_dormant(dormant, true).unwrap();
    net.step();
    assert_eq!(due(&mut net), [seen.id(), part.id()]);

    // An object that comes into view is due at once, so that nobody is sent its stale shadow.
    net.server.set_update_rate(unseen, UpdateRate::every(1000)).unwrap();
    net.server.set_owner(unseen, id).unwrap();
    assert_eq!(due(&mut net), [seen.id(), unseen.id(), part.id()]);
    net.server.sync(unseen, &Gear(20)).unwrap();
    net.server.sync(dormant, &Gear(30)).unwrap();
    net.step();
    assert_eq!([unseen, dormant].map(|gear| net.client(id).get(gear.id())), [Some(Gear(20)), Some(Gear(30))]);
    assert_eq!(due(&mut net), [seen.id(), part.id()]);
}

#[test]
fn an_update_rate_spaces_out_both_the_due_list_and_the_updates() {
    let (mut net, id) = joined();
    let gear = net.server.spawn(&Gear(0)).unwrap();
    net.server.set_update_rate(gear, UpdateRate::every(6)).unwrap();
    net.step();
    let mut turns = 0;
    for value in 1..=60 {
        let is_due = !due(&mut net).is_empty();
        net.server.sync(gear, &Gear(value)).unwrap();
        net.step();
        assert_eq!(net.client(id).get(gear.id()) == Some(Gear(value)), is_due);
        turns += u32::from(is_due);
    }
    assert_eq!(turns, 10);
}
