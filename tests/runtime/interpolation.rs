//! The server's clock on the client, and objects sampled between ticks.

use std::f32::consts::PI;
use std::time::Duration;

use netblob::sim::{Faults, Network};
use netblob::{Config, ConnectionId, Object, UpdateRate};

use crate::common::*;

struct Scene {
    net: Network,
    id: ConnectionId,
    mover: Object<Mover>,
}

impl Scene {
    fn new() -> Self {
        let mut net = Network::new(&GAME, Config::default(), Faults::none(), 1);
        net.set_tick_length(millis(20));
        let id = join(&mut net);
        let mover = net.server.spawn(&Mover::default()).unwrap();
        net.run(2);
        Self { net, id, mover }
    }

    /// Returns the time of the tick that sends it.
    fn go(&mut self, x: f32, heading: f32) -> Duration {
        self.net.server.sync(self.mover, &Mover { x, heading }).unwrap();
        self.net.step();
        self.net.now()
    }

    fn at(&mut self, time: Duration) -> Mover {
        self.net.client(self.id).sample(self.mover.id(), netblob::ServerTime::new(time)).unwrap()
    }

    #[track_caller]
    fn expect(&mut self, time: Duration, x: f32) {
        let got = self.at(time).x;
        assert!((got - x).abs() < 0.02, "{got} in place of {x}");
    }
}

#[test]
fn a_sample_blends_between_ticks_and_across_a_lost_one_and_stops_at_the_newest() {
    let mut scene = Scene::new();
    let first = scene.go(10.0, 0.0);
    lose_next(&mut scene.net, scene.id);
    scene.net.set_tick_length(millis(19));
    scene.go(20.0, 0.0);
    scene.net.set_tick_length(millis(21));
    scene.go(30.0, 0.0);
    for (after, x) in [(0, 10.0), (10, 15.0), (30, 25.0), (40, 30.0), (500, 30.0)] {
        scene.expect(first + millis(after), x);
    }
}

#[test]
fn an_object_that_was_idle_stands_still_until_the_tick_before_it_moved() {
    let mut scene = Scene::new();
    scene.go(10.0, 0.0);
    scene.net.run(30);
    let moved = scene.go(20.0, 0.0);
    for (before, x) in [(300, 10.0), (20, 10.0), (10, 15.0), (0, 20.0)] {
        scene.expect(moved - millis(before), x);
    }
}

#[test]
fn a_slow_update_rate_is_blended_across_its_whole_period() {
    let mut scene = Scene::new();
    scene.net.server.set_update_rate(scene.mover, UpdateRate::every(5)).unwrap();
    let times: Vec<_> = (0..30_u8).map(|x| scene.go(x.into(), 0.0)).collect();
    (10..20).for_each(|tick| scene.expect(times[tick], tick as f32));
}

#[test]
fn a_teleport_jumps_even_if_its_first_update_is_lost_and_only_once() {
    for lost in [false, true] {
        let mut scene = Scene::new();
        let before = scene.go(10.0, 0.0);
        let until = scene.net.now() + millis(500);
        scene.net.uplink(scene.id).black_out_until(until);
        scene.net.server.teleport(scene.mover).unwrap();
        scene.net.downlink(scene.id).black_out_until(before + millis(if lost { 21 } else { 0 }));
        let times = [500.0, 502.0, 504.0].map(|x| scene.go(x, 0.0));
        scene.expect(before + millis(19), 10.0);
        scene.expect(times[1] + millis(10), 503.0);
    }
}

#[test]
fn a_roots_teleport_reaches_its_subobjects() {
    let mut scene = Scene::new();
    let root = scene.mover;
    scene.mover = scene.net.server.attach(root, &Mover::default()).unwrap();
    scene.net.run(2);
    let before = scene.go(10.0, 0.0);
    scene.net.server.teleport(root).unwrap();
    scene.go(500.0, 0.0);
    scene.expect(before + millis(19), 10.0);
}

#[test]
fn an_angle_is_blended_the_short_way_round() {
    let mut scene = Scene::new();
    let first = scene.go(0.0, PI - 0.1);
    scene.go(0.0, -PI + 0.1);
    assert!(scene.at(first + millis(10)).heading.cos() < -0.999);
}

#[test]
fn render_time_runs_smoothly_a_fixed_delay_behind_the_ticks_that_arrive() {
    let (mut net, id) = joined_with(Config::default(), Faults::none().delay(millis(40)).jitter(millis(30)));
    let mover = net.server.spawn(&Mover::default()).unwrap();
    let mut last = Duration::ZERO;
    for tick in 0..400_u16 {
        net.server.sync(mover, &Mover { x: tick.into(), heading: 0.0 }).unwrap();
        let (newest, now) = (net.step(), net.now());
        let render = net.client(id).render_time(now).get();
        if tick > 200 {
            assert!((millis(150)..millis(185)).contains(&(now - render)), "{:?} behind", now - render);
            assert!((millis(15)..millis(18)).contains(&(render - last)));
            assert!((3..=5).contains(&(newest.get() - net.client(id).server_tick().get())));
        }
        last = render;
    }
}
