//! The server's shortcuts give the same results as looking at everything would.

use std::time::Duration;

use netblob::sim::{Faults, Network};
use netblob::{Budget, ClientEvent, Config, ConnectionId, Group, Object, Relevancy, Viewers};

use crate::{Soldier, TEAM, joined, spawn};

/// Moves every soldier in every tick, and lists the ticks in which each one's updates arrive.
fn arrivals(net: &mut Network, id: ConnectionId, soldiers: &[Object<Soldier>], ticks: u64) -> Vec<Vec<u64>> {
    let (mut arrivals, mut random) = (vec![Vec::new(); soldiers.len()], fastrand::Rng::with_seed(1));
    for _ in 0..ticks {
        for &soldier in soldiers {
            net.server.sync(soldier, &Soldier { position: random.f32() * 100.0, ..Soldier::default() }).unwrap();
        }
        net.step();
        while let Some(event) = net.client(id).poll_event() {
            if let ClientEvent::Changed { id, tick, .. } = event {
                arrivals[id.index() as usize].push(tick.get());
            }
        }
    }
    arrivals
}

fn longest_gap(ticks: &[u64]) -> u64 {
    ticks.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap()
}

#[test]
fn a_short_budget_keeps_shares_and_even_gaps_and_sends_in_phase() {
    let (mut net, id) = joined(Config::default().budget(Budget::bytes_per_second(4000)));
    let soldiers = spawn(&mut net, 300);
    net.server.set_priority(soldiers[0], 8.0).unwrap();
    net.server.set_priority(soldiers[1], 3.0).unwrap();
    arrivals(&mut net, id, &soldiers, 150);
    let arrivals = arrivals(&mut net, id, &soldiers, 400);

    let usual = &arrivals[2..];
    let mean_count = usual.iter().map(Vec::len).sum::<usize>() as f64 / usual.len() as f64;
    for (ticks, priority) in arrivals.iter().zip([8.0, 3.0].into_iter().chain(std::iter::repeat(1.0))) {
        let (share, interval) = (ticks.len() as f64 / mean_count / priority, 400.0 / mean_count / priority);
        assert!((0.85..1.15).contains(&share), "priority {priority} got {share} of its share");
        assert!(longest_gap(ticks) as f64 <= 2.25 * interval + 1.0, "every {interval} ticks, but {ticks:?}");
    }
    // Such gaps are what lets clients share their updates.
    let gaps: Vec<_> = usual.iter().flat_map(|ticks| ticks.windows(2).map(|pair| pair[1] - pair[0])).collect();
    let in_phase = gaps.iter().filter(|&gap| gap % 8 == 0).count();
    assert!(in_phase * 10 > gaps.len() * 9, "{in_phase} of {}", gaps.len());
}

#[test]
fn objects_that_were_put_off_come_soon_after_the_budget_grows() {
    let (mut net, id) = joined(Config::default().budget(Budget::bytes_per_second(2000)));
    let soldiers = spawn(&mut net, 400);
    arrivals(&mut net, id, &soldiers, 300);
    net.server.set_budget(id, Budget::bytes_per_second(40_000)).unwrap();
    let arrivals = arrivals(&mut net, id, &soldiers, 20);
    assert!(arrivals.iter().all(|ticks| !ticks.is_empty()));
}

#[test]
fn old_baselines_are_found_among_changes_of_any_rhythm() {
    let (mut net, first) = joined(Config::default().budget(Budget::UNLIMITED));
    let ids: Vec<_> = [first].into_iter().chain((0..7).map(|_| net.connect())).collect();
    let soldiers = spawn(&mut net, 4);
    net.run(10);
    for (step, &id) in (0..).zip(&ids) {
        net.uplink(id).set_faults(Faults::none().delay(Duration::from_millis(120 * step)).loss(0.3));
    }
    let (mut truths, mut random) = (vec![Soldier::default(); 4], fastrand::Rng::with_seed(1));
    for _ in 0..200 {
        for ((&soldier, truth), chance) in soldiers.iter().zip(&mut truths).zip([1.0, 0.9, 0.5, 0.05]) {
            if random.f32() < chance {
                truth.position = f32::from(random.i8(..));
            }
            net.server.sync(soldier, truth).unwrap();
        }
        net.step();
        for (&soldier, truth) in soldiers.iter().zip(&truths) {
            ids.iter().for_each(|&id| assert_eq!(net.client(id).get(soldier.id()).as_ref(), Some(truth)));
        }
    }
}

#[test]
fn a_crowd_that_shares_baselines_holds_true_states_when_packets_overtake_each_other() {
    let (mut net, first) = joined(Config::default().budget(Budget::UNLIMITED));
    let ids: Vec<_> = [first].into_iter().chain((0..39).map(|_| net.connect())).collect();
    let soldiers = spawn(&mut net, 6);
    net.run(10);
    for (step, &id) in (0..).zip(&ids) {
        let faults = Faults::none().delay(Duration::from_millis(40 + 2 * step)).loss(0.1);
        net.uplink(id).set_faults(faults.jitter(Duration::from_millis(step)));
        net.downlink(id).set_faults(faults.jitter(Duration::from_millis(step)).reordering(0.2));
    }
    let (mut now, mut random) = (vec![Soldier::default(); 6], fastrand::Rng::with_seed(1));
    let mut truths = std::collections::BTreeMap::new();
    for step in 0..400 {
        for ((&soldier, truth), period) in soldiers.iter().zip(&mut now).zip([1, 1, 1, 2, 4, 7]) {
            if step < 300 && step % period == 0 {
                truth.position = f32::from(random.i8(..));
                truth.target =
                    if random.f32() < 0.2 { Some(soldiers[random.usize(..6)].id().into()) } else { truth.target };
            }
            net.server.sync(soldier, truth).unwrap();
        }
        net.step();
        truths.insert(net.server.current_tick(), now.clone());
        for (&id, (index, soldier)) in ids.iter().flat_map(|id| soldiers.iter().enumerate().map(move |it| (id, it))) {
            let client = net.client(id);
            let truth =
                if step == 399 { Some(&now) } else { truths.get(&client.confirmed_tick(soldier.id()).unwrap()) };
            assert_eq!(
                client.get::<Soldier>(soldier.id()),
                Some(truth.map_or_else(Soldier::default, |all| all[index].clone()))
            );
        }
    }
    assert!(ids.iter().all(|&id| net.server.stats(id).unwrap().baseline_fallbacks == 0));
}

#[test]
fn a_world_too_large_to_search_in_one_tick_arrives_whole_and_by_priority() {
    let mut net = Network::new(&crate::GAME, Config::default(), Faults::none(), 1);
    let soldiers = spawn(&mut net, 20_000);
    let last = soldiers[soldiers.len() - 1];
    net.server.set_priority(last, 2.0).unwrap();
    net.step();
    let id = net.connect();
    let (mut spawned, mut place_of_last) = (0, None);
    'join: loop {
        net.step();
        while let Some(event) = net.client(id).poll_event() {
            match event {
                ClientEvent::Spawned { id, .. } if id == last.id() => place_of_last = Some(spawned),
                ClientEvent::Spawned { .. } => spawned += 1,
                ClientEvent::Synced { .. } => break 'join,
                _ => {}
            }
        }
    }
    assert_eq!(spawned, soldiers.len() - 1);
    assert!(place_of_last.unwrap() < 8000, "{place_of_last:?}");
}

#[test]
fn a_change_of_group_reaches_its_objects_and_its_audiences() {
    let (mut net, id) = joined(Config::default());
    let (squad, [member, briefed]) = (Group::new(1), [(); 2].map(|()| spawn(&mut net, 1)[0]));
    net.server.set_relevancy(member, Relevancy::Group(squad)).unwrap();
    net.server.set_audience(briefed, TEAM, Viewers::Group(squad)).unwrap();
    net.server.sync(briefed, &Soldier { orders: 7, ..Soldier::default() }).unwrap();
    let seen = |net: &mut Network| {
        net.run(5);
        while net.client(id).poll_event().is_some() {}
        (net.client(id).kind(member.id()).is_some(), net.client(id).get::<Soldier>(briefed.id()).unwrap().orders)
    };
    assert_eq!(seen(&mut net), (false, 0));
    net.server.join_group(id, squad).unwrap();
    assert_eq!(seen(&mut net), (true, 7));
    net.server.leave_group(id, squad).unwrap();
    assert_eq!(seen(&mut net), (false, 0));
}

#[test]
fn a_client_that_holds_much_else_still_loses_what_it_moves_away_from() {
    let (mut net, id) = joined(Config::default());
    let near = spawn(&mut net, 50)[0];
    net.server.set_relevancy(near, Relevancy::Nearby).unwrap();
    net.server.set_position(near, [0.0; 3]).unwrap();
    for (x, is_held) in [(0.0, true), (150.0, false), (10.0, true), (5000.0, false)] {
        net.server.set_viewpoints(id, &[[x, 0.0, 0.0]]).unwrap();
        net.run(5);
        while net.client(id).poll_event().is_some() {}
        assert_eq!(net.client(id).kind(near.id()).is_some(), is_held, "at {x}");
    }
}
