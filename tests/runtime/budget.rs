//! What fills a connection's bytes when there are too few.

use netblob::sim::{Faults, Network};
use netblob::{Budget, Channel, ClientEvent, Config, ConnectionId, Object, SendOptions, To, Weight};

use crate::common::*;

fn limited(rate: u32) -> Config {
    Config::default().budget(Budget::bytes_per_second(rate))
}

/// Changes every object in every tick, and counts the updates of each that arrive.
fn churn(net: &mut Network, id: ConnectionId, gears: &[Object<Gear>], ticks: u32) -> Vec<u32> {
    let (mut counts, mut random) = (vec![0; gears.len()], fastrand::Rng::with_seed(1));
    for _ in 0..ticks {
        gears.iter().for_each(|&gear| net.server.sync(gear, &Gear(random.u32(..))).unwrap());
        net.step();
        for event in events(net.client(id)) {
            if let ClientEvent::Changed { id, .. } = event {
                counts[gears.iter().position(|gear| gear.id() == id).unwrap()] += 1;
            }
        }
    }
    counts
}

fn gears(net: &mut Network, count: u32) -> Vec<Object<Gear>> {
    (0..count).map(|n| net.server.spawn(&Gear(n)).unwrap()).collect()
}

#[test]
fn the_budget_is_kept_and_priority_and_distance_share_it_with_nothing_starved() {
    let (mut net, id) = joined_with(limited(6000), Faults::none());
    let gears = gears(&mut net, 100);
    net.server.set_viewpoints(id, &[[0.0; 3]]).unwrap();
    net.server.set_priority(gears[0], 3.0).unwrap();
    net.server.set_position(gears[1], [500.0, 0.0, 0.0]).unwrap();
    net.server.set_priority(gears[2], 0.03).unwrap();
    let counts = churn(&mut net, id, &gears, 600);
    assert!((57_000..61_000).contains(&stats(&net, id).bytes_sent), "{:?}", stats(&net, id));
    let ratio = |index: usize| f64::from(counts[index]) / f64::from(counts[50]);
    assert!((2.4..3.6).contains(&ratio(0)) && (0.08..0.18).contains(&ratio(1)) && counts[2] > 0, "{counts:?}");
    assert!(net.server.set_priority(gears[0], 0.0).is_err());
}

#[test]
fn a_priority_for_one_client_holds_for_that_client_and_that_object_alone() {
    let (mut net, id) = joined_with(limited(6000), Faults::none());
    let (other, gone) = (net.connect(), net.server.spawn(&Gear(0)).unwrap());
    net.server.set_priority_for(gone, id, Some(3.0)).unwrap();
    net.server.despawn(gone).unwrap();
    net.step();
    let gears = gears(&mut net, 100);
    for (gear, client) in [(1, id), (2, other), (3, id)] {
        net.server.set_priority_for(gears[gear], client, Some(3.0)).unwrap();
    }
    net.server.set_priority_for(gears[3], id, None).unwrap();
    let counts = churn(&mut net, id, &gears, 300);
    let ratios: Vec<_> = counts[..4].iter().map(|&count| (f64::from(count) / f64::from(counts[50])).round()).collect();
    assert_eq!(ratios, [1.0, 3.0, 1.0, 1.0]);
    assert!(net.server.set_priority_for(gears[0], id, Some(f32::NAN)).is_err());
}

#[test]
fn channels_and_objects_share_the_budget_by_weight() {
    let config = limited(60_000).channel_weight(Channel::new(2), Weight::new(3)).object_weight(Weight::new(4));
    let (mut net, id) = joined_with(config, Faults::none());
    for channel in [1, 2] {
        net.server.send_with(To::All, &file(1 << 20), SendOptions::new().channel(Channel::new(channel))).unwrap();
    }
    let gears = gears(&mut net, 300);
    churn(&mut net, id, &gears, 300);
    let total = stats(&net, id).bytes_sent as f64;
    let shares: Vec<_> = net.server.uploads(id).map(|progress| (progress.done as f64 / total * 8.0).round()).collect();
    assert_eq!(shares, [1.0, 3.0]);
}

#[test]
fn the_budget_backs_off_under_lasting_loss_or_a_rising_round_trip_and_recovers() {
    let good = Faults::none().delay(millis(25)).loss(0.05);
    for bad in [good.loss(0.45), good.delay(millis(200))] {
        let (mut net, id) = joined_with(limited(100_000), good);
        net.server.send(To::All, &file(4 << 20)).unwrap();
        let mut rate_after = |faults, ticks| {
            net.set_faults(faults);
            net.run(ticks);
            stats(&net, id).budget.rate().unwrap()
        };
        assert_eq!(rate_after(good, 300), 100_000);
        assert!(rate_after(bad, 240) < 50_000);
        assert_eq!(rate_after(good, 400), 100_000);
    }
}

#[test]
fn an_urgent_blob_passes_a_spent_budget() {
    let (mut net, id) = joined_with(limited(2000), Faults::none());
    net.server.send(To::All, &file(100_000)).unwrap();
    net.run(10);
    net.server.send_with(To::All, &Number(1), SendOptions::new().urgent()).unwrap();
    net.flush();
    assert_eq!(numbers(net.client(id)), [1]);
}

#[test]
fn a_dead_link_is_only_probed() {
    let (mut net, id) = joined_with(Config::default().budget(Budget::UNLIMITED), Faults::none());
    net.server.set_budget(id, Budget::bytes_per_second(1 << 20)).unwrap();
    net.set_faults(Faults::none().loss(1.0));
    net.server.send(To::All, &file(1 << 20)).unwrap();
    assert!(step_bytes(&mut net, id) > 10_000);
    net.run(60);
    assert!(step_bytes(&mut net, id) <= 1000);
}

#[test]
fn acknowledgements_alone_cannot_use_up_a_small_budget() {
    let (mut net, id) = joined_with(Config::default(), Faults::none());
    net.server.set_budget(id, Budget::bytes_per_second(1000)).unwrap();
    net.set_tick_length(millis(4));
    let gear = net.server.spawn(&Gear(0)).unwrap();
    for tick in 0..1000 {
        net.client(id).send(&Number(tick)).unwrap();
        net.server.sync(gear, &Gear(tick)).unwrap();
        net.step();
    }
    assert!(net.client(id).get::<Gear>(gear.id()).unwrap().0 > 980);
}
