//! What expires under load, what `Stats::load` says of it, and narrow links at other tick rates.

use std::time::Duration;

use netblob::load::{Limit, Load};
use netblob::sim::{Capacity, Faults, Network};
use netblob::{Budget, Channel, Config, ConnectionId, Delivery, Object, SendOptions, To};

use crate::common::*;

fn limited(rate: u32) -> Config {
    Config::default().budget(Budget::bytes_per_second(rate))
}

/// Sends ten unreliable blobs a tick for 3 s, far over the budget, and checks that each arrives or is counted.
/// Returns the most ticks that one of them waited.
fn longest_wait(net: &mut Network, id: ConnectionId, options: SendOptions) -> u64 {
    let (mut arrived, mut longest) = (0, 0);
    for tick in 0..600_u64 {
        for _ in 0..if tick < 180 { 10 } else { 0 } {
            let blob = Bytes(tick.to_le_bytes().into());
            net.server.send_with(To::All, &blob, options.delivery(Delivery::Unreliable)).unwrap();
        }
        net.step();
        for Bytes(sent) in values(blobs(net.client(id))) {
            longest = longest.max(tick - u64::from_le_bytes(sent.try_into().unwrap()));
            arrived += 1;
        }
    }
    let stats = stats(net, id);
    assert!((100..1000).contains(&arrived), "{arrived}");
    assert_eq!((arrived + stats.blobs_dropped_unsent, stats.load.bytes_queued), (1800, 0));
    longest
}

#[test]
fn an_unreliable_attachment_is_dropped_and_counted_after_half_a_second() {
    let (mut net, id) = joined_with(limited(2000).unreliable_ring(500), Faults::none());
    let gear = net.server.spawn(&Gear(0)).unwrap();
    assert!((28..=30).contains(&longest_wait(&mut net, id, SendOptions::new().on(gear))));
}

#[test]
fn unreliable_blobs_expire_only_on_a_channel_that_asks_for_it() {
    let config = limited(2000).unreliable_ring(500).channel_expiry(Channel::new(2), millis(200));
    let [expiring, other] = [2, 3].map(|channel| {
        let (mut net, id) = joined_with(config.clone(), Faults::none());
        longest_wait(&mut net, id, SendOptions::new().channel(Channel::new(channel)))
    });
    assert!((10..=12).contains(&expiring) && other > 60, "{expiring} and {other} ticks");
}

#[test]
fn a_clients_unreliable_blobs_expire_too_and_reliable_ones_never() {
    let (mut net, id) = joined_with(limited(2000).channel_expiry(Channel::new(0), millis(200)), Faults::none());
    for number in 0..200 {
        net.client(id).send(&Number(number)).unwrap();
        net.client(id).send_with(&Bytes(vec![0; 50]), SendOptions::new().delivery(Delivery::Unreliable)).unwrap();
    }
    net.run(300);
    let arrived = server_blobs(&mut net.server);
    let (unreliable, dropped) = (arrived.len() as u64 - 200, net.client(id).stats().blobs_dropped_unsent);
    assert!(unreliable + dropped == 200 && dropped > 100, "{unreliable} arrived, and {dropped} were dropped");
    assert!(values::<Number>(arrived).into_iter().eq((0..200).map(Number)));
}

/// A client with its own player among others, all of which change in every tick.
struct Crowd {
    net: Network,
    id: ConnectionId,
    gears: Vec<Object<Gear>>,
    random: fastrand::Rng,
}

#[derive(Debug)]
struct Measured {
    /// The percentages of the link that were used, and of the packets that found it full.
    used: u64,
    dropped: u64,
    /// The median and the 99th percentile of the own player's age, in ticks.
    usual_age: u32,
    worst_age: u32,
}

fn narrow(kbit: u32, queue_millis: u64) -> Capacity {
    Capacity::kilobits_per_second(kbit).queue_time(millis(queue_millis))
}

impl Crowd {
    fn new(config: Config, count: u32) -> Self {
        let (net, id) = joined_with(config, Faults::none().delay(millis(25)));
        Self::on(net, id, count, 1)
    }

    /// The link is narrow from the first packet on.
    fn behind(capacity: Capacity, count: u32, faults: Faults, seed: u64) -> Self {
        let mut net = Network::new(&GAME, Config::default(), faults, seed);
        let (id, now) = (net.connect(), net.now());
        net.downlink(id).set_capacity(now, capacity);
        Self::on(net, id, count, seed)
    }

    fn on(mut net: Network, id: ConnectionId, count: u32, seed: u64) -> Self {
        let gears: Vec<_> = (0..count).map(|_| net.server.spawn(&Gear(0)).unwrap()).collect();
        net.server.set_owner(gears[gears.len() / 2], id).unwrap();
        Self { net, id, gears, random: fastrand::Rng::with_seed(seed) }
    }

    /// The hello passes, and the acknowledgements of the packets that found the queue empty do not.
    fn lose_first_acknowledgements(&mut self, outage: Duration) {
        self.play(2);
        let until = self.net.now() + outage;
        self.net.uplink(self.id).black_out_until(until);
    }

    fn measure(&mut self, ticks: u32) -> Measured {
        let [(_, before), (mut ages, after)] = [0, ticks].map(|ticks| {
            let ages = self.play(ticks);
            let now = self.net.now();
            (ages, self.net.downlink(self.id).stats(now))
        });
        ages.sort_unstable();
        Measured {
            used: 100 * (after.bytes_carried - before.bytes_carried) / (after.bytes_offered - before.bytes_offered),
            dropped: 100 * (after.packets_dropped - before.packets_dropped)
                / (after.packets_sent - before.packets_sent),
            usual_age: ages[ages.len() / 2] as u32,
            worst_age: ages[ages.len() * 99 / 100] as u32,
        }
    }

    fn narrow_to(&mut self, kbit: u32) {
        let now = self.net.now();
        self.net.downlink(self.id).set_capacity(now, Capacity::kilobits_per_second(kbit));
    }

    /// Returns the age of the own player after each tick, in ticks.
    fn play(&mut self, ticks: u32) -> Vec<u64> {
        let play_tick = |_| {
            self.gears.iter().for_each(|&gear| self.net.server.sync(gear, &Gear(self.random.u32(..))).unwrap());
            let tick = self.net.step();
            events(self.net.client(self.id));
            let own = self.net.client(self.id).confirmed_tick(self.gears[self.gears.len() / 2].id());
            tick.get() - own.unwrap_or_default().get()
        };
        (0..ticks).map(play_tick).collect()
    }

    /// The load in each tick of a second, once it has settled.
    fn loads(&mut self) -> Vec<Load> {
        self.play(300);
        let load = |_| {
            self.play(1);
            stats(&self.net, self.id).load
        };
        (0..60).map(load).collect()
    }
}

#[test]
fn a_connection_that_sends_everything_reports_no_load() {
    for config in [Config::default(), Config::default().budget(Budget::UNLIMITED)] {
        assert_eq!(Crowd::new(config, 50).loads(), [Load::default(); 60]);
    }
}

#[test]
fn the_load_names_the_budget_and_what_waits_for_it_until_that_has_been_sent() {
    let mut crowd = Crowd::new(limited(10_000), 300);
    crowd.net.server.send(To::All, &file(100_000)).unwrap();
    for load in crowd.loads() {
        assert_eq!((load.limit, load.link_rate), (Limit::Budget, None));
        assert!((250..=300).contains(&load.objects_waiting) && load.bytes_queued >= 100_000, "{load:?}");
    }
    crowd.net.run(900);
    assert_eq!(stats(&crowd.net, crowd.id).load, Load::default());
}

#[test]
fn the_load_names_the_link_and_its_rate() {
    let mut crowd = Crowd::new(Config::default(), 300);
    crowd.narrow_to(256);
    for load in crowd.loads() {
        assert_eq!(load.limit, Limit::Link);
        assert!((20_000..40_000).contains(&load.link_rate.unwrap()), "{load:?}");
        assert!(load.queue_delay < millis(100) && load.objects_waiting > 100, "{load:?}");
    }
}

#[test]
fn the_load_names_a_link_that_has_stopped_answering() {
    for config in [Config::default(), limited(10_000), Config::default().budget(Budget::UNLIMITED)] {
        let mut crowd = Crowd::new(config, 50);
        crowd.play(60);
        crowd.net.set_faults(Faults::none().loss(1.0));
        let limits: Vec<_> = crowd.loads().iter().map(|load| load.limit).collect();
        assert_eq!(limits, [Limit::Link; 60]);
    }
}

#[test]
fn a_narrow_link_is_well_used_and_the_own_player_is_fresh_at_any_tick_rate() {
    let mut misses = Vec::new();
    for (hertz, kbit) in [20, 30, 128].into_iter().flat_map(|hertz| [128, 256, 512].map(|kbit| (hertz, kbit))) {
        let tick = Duration::from_secs(1) / hertz;
        let mut crowd = Crowd::new(Config::default(), 4 * kbit * 50 / hertz.max(50));
        crowd.net.set_tick_length(tick);
        crowd.narrow_to(kbit);
        crowd.play(10 * hertz);
        let measured = crowd.measure(20 * hertz);
        if measured.used < 90 || measured.dropped >= 2 || tick * measured.worst_age > millis(100) + 3 * tick {
            misses.push(format!("{hertz} Hz on {kbit} kbit/s: {measured:?}"));
        }
    }
    assert!(misses.is_empty(), "{misses:#?}");
}

/// With these delays a packet arrives a tick early now and then, so the usual round trip lies well above the shortest.
#[test]
fn jitter_is_not_taken_for_a_queue_wherever_the_delay_falls_within_a_tick() {
    for (delay, jitter, loss) in
        [(15, 16, 0.1), (32, 16, 0.03), (65, 16, 0.1), (82, 8, 0.1), (83, 14, 0.1), (99, 16, 0.0)]
    {
        let faults = Faults::none().delay(millis(delay)).jitter(millis(jitter)).loss(loss);
        let (mut net, id) = joined_with(limited(64_000), faults);
        net.server.send(To::All, &file(2_000_000)).unwrap();
        net.run(20 * 60);
        let rate = stats(&net, id).bytes_sent / 20;
        assert!(rate > 58_000, "{rate} bytes a second at {faults:?}");
    }
}

#[test]
fn a_route_that_becomes_a_little_longer_is_not_taken_for_a_queue() {
    for (delay, loss) in [(33, 0.0), (33, 0.1), (45, 0.03)] {
        let (mut net, id) = joined_with(limited(64_000), Faults::none().delay(millis(10)).loss(loss));
        net.server.send(To::All, &file(2_000_000)).unwrap();
        net.run(120);
        net.set_faults(Faults::none().delay(millis(delay)).jitter(millis(8)).loss(loss));
        let before = stats(&net, id).bytes_sent;
        net.run(15 * 60);
        let rate = (stats(&net, id).bytes_sent - before) / 15;
        assert!(rate > 54_000, "{rate} bytes a second at {delay} ms and a loss of {loss}");
    }
}

#[test]
fn a_short_buffer_that_is_full_from_the_start_is_not_taken_for_random_loss() {
    let drops = (100..160).step_by(4).map(|count| {
        let mut crowd = Crowd::behind(narrow(256, 50), count, Faults::none().delay(millis(90)), 1);
        crowd.lose_first_acknowledgements(millis(400));
        crowd.play(300);
        crowd.measure(600).dropped
    });
    let drops: Vec<_> = drops.collect();
    assert!(drops.iter().all(|&percent| percent < 5), "{drops:?}");
}

#[test]
fn a_long_queue_that_is_there_from_the_start_is_not_taken_for_distance() {
    let cases = [128, 256, 512].into_iter().flat_map(|kbit| [200, 300, 450, 700, 900].map(|outage| (kbit, outage)));
    let ages = cases.map(|(kbit, outage)| {
        let mut crowd = Crowd::behind(narrow(kbit, 1000), 500, Faults::none().delay(millis(10)), 1);
        crowd.lose_first_acknowledgements(millis(outage));
        crowd.play(4 * 60);
        crowd.measure(60).usual_age
    });
    let ages: Vec<_> = ages.collect();
    assert!(ages.iter().all(|&ticks| ticks <= 6), "{ages:?}");
}

#[test]
fn lost_packets_on_a_narrow_link_are_not_taken_for_stalls_that_explain_its_queue() {
    let ages = (0..60).map(|seed| {
        let mut crowd = Crowd::behind(narrow(128, 1000), 400, Faults::none().delay(millis(80)).loss(0.1), seed);
        crowd.play(3 * 60);
        crowd.measure(30).usual_age
    });
    let ages: Vec<_> = ages.collect();
    assert!(ages.iter().all(|&ticks| ticks <= 20), "{ages:?}");
}

#[test]
fn a_cut_that_follows_a_pause_does_not_leave_a_lossy_link_idle() {
    let used = (0..50).map(|seed| {
        let mut crowd = Crowd::behind(narrow(128, 50), 200, Faults::none().delay(millis(90)).loss(0.1), seed);
        crowd.play(120);
        crowd.measure(180).used
    });
    let mut used: Vec<_> = used.collect();
    used.sort_unstable();
    assert!(used[0] >= 40, "{used:?}");
}

#[test]
fn a_search_for_a_higher_rate_stays_under_twice_what_a_lossy_link_carries() {
    let highest = (0..20).map(|seed| {
        let mut crowd = Crowd::behind(narrow(128, 1000), 200, Faults::none().delay(millis(30 + seed)).loss(0.1), seed);
        crowd.play(3 * 60);
        let rate = |_| {
            crowd.play(1);
            stats(&crowd.net, crowd.id).load.link_rate.unwrap_or(u32::MAX)
        };
        (0..20 * 60).map(rate).max().unwrap()
    });
    let highest: Vec<_> = highest.collect();
    assert!(highest.iter().all(|&rate| rate < 2 * 16_000), "{highest:?}");
}
