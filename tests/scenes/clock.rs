//! The client's estimate of the server's time.

use std::time::Duration;

use netblob::sim::Faults;
use netblob::{Client, ClientEvent, Config, Server, ServerTime, To};

use crate::common::*;

/// Plays on, and returns the most by which the client's clock strays from where it was, in seconds.
fn worst_slip(rig: &mut Rig, ticks: usize) -> f64 {
    let (mut first, mut worst) = (None, 0.0_f64);
    rig.play(ticks, |frame| {
        let offset = frame.client.server_time(frame.now).get().as_secs_f64() - frame.network_time.as_secs_f64();
        worst = worst.max((offset - *first.get_or_insert(offset)).abs());
    });
    worst
}

#[test]
fn a_stall_of_the_link_or_of_the_client_moves_neither_the_clock_nor_the_round_trip() {
    for (stall_ms, is_frozen) in [(700, false), (700, true), (5000, false), (5000, true)] {
        let mut rig = Rig::new(Config::default(), clean());
        rig.add_mover();
        rig.run(300);
        let round_trip = |rig: &Rig| rig.net.server.stats(rig.id).unwrap().round_trip.unwrap();
        let (before, until) = (round_trip(&rig), rig.net.now() + ms(100 + stall_ms));
        let mut slip = worst_slip(&mut rig, 6);
        match is_frozen {
            true => rig.net.freeze_until(rig.id, until),
            false => rig.net.downlink(rig.id).hold_until(until),
        }
        slip += worst_slip(&mut rig, stall_ms as usize * 6 / 100 + 20);
        assert!(round_trip(&rig).abs_diff(before) < ms(20));
        slip += worst_slip(&mut rig, 300);
        assert!(slip < 0.002, "{slip}");
    }
}

#[test]
fn the_clock_is_valid_once_the_client_is_connected() {
    for seed in 0..100 {
        let mut net = netblob::sim::Network::new(&GAME, Config::default(), clean().loss(0.3), seed);
        net.run(600);
        net.connect();
        let mut checked = 0;
        for _ in 0..120 {
            net.step_frames(|frame| {
                while let Some(event) = frame.client.poll_event() {
                    if let ClientEvent::Connected { .. } = event {
                        assert!(frame.client.server_time(frame.now).get().abs_diff(frame.network_time) < ms(60));
                        checked += 1;
                    }
                }
            });
        }
        assert_eq!(checked, 1);
    }
}

#[test]
fn the_clock_follows_drift() {
    for drift in [-0.005, 0.005] {
        let mut rig = Rig::new(scenes(), clean().jitter(ms(20)));
        rig.net.set_clock_drift(rig.id, drift);
        rig.run(600);
        let slip = worst_slip(&mut rig, 36_000);
        assert!(slip < 0.025, "{slip}");
    }
}

/// Two ends whose packets are carried at once, each with a clock of its own.
struct Pair {
    server: Server,
    client: Client,
    id: netblob::ConnectionId,
}

impl Pair {
    fn new(config: Config, now: Duration) -> Self {
        let mut server = Server::new(&GAME, config.clone());
        Self { id: server.connect(now), server, client: Client::new(&GAME, config, now) }
    }

    fn frame(&mut self, server_now: Option<Duration>, client_now: Duration) {
        let mut buffer = [0; netblob::PACKET_SIZE];
        self.client.tick(client_now);
        let Some(now) = server_now else { return };
        while let Some(len) = self.client.poll_transmit(&mut buffer) {
            self.server.handle_packet(now, self.id, &buffer[..len]).unwrap();
        }
        self.server.tick(now);
        while let Some(len) = self.server.poll_transmit(self.id, &mut buffer) {
            self.client.handle_packet(client_now, &buffer[..len]).unwrap();
        }
    }
}

#[test]
fn play_goes_on_when_either_clock_is_set_back_an_hour_or_misread_once() {
    let start = Duration::from_secs(7200);
    for (server_slips, client_slips) in [(100..400, 0..0), (0..0, 100..400), (100..101, 0..0), (0..0, 100..101)] {
        let mut pair = Pair::new(Config::default().budget(netblob::Budget::bytes_per_second(4000)), start);
        let object = pair.server.spawn(&at(0.0)).unwrap();
        let mut shown = ServerTime::default();
        for tick in 0..400 {
            let now =
                |slips: &std::ops::Range<u32>| start + ms(20) * tick - ms(3_600_000) * slips.contains(&tick).into();
            pair.server.sync(object, &at(tick.into())).unwrap();
            pair.frame(Some(now(&server_slips)), now(&client_slips));
            let before = std::mem::replace(&mut shown, pair.client.server_time(now(&client_slips)));
            assert!(tick < 2 || (before <= shown && shown - before < ms(50)), "{before:?} to {shown:?}");
            assert!(tick < 2 || pair.client.get::<Body>(object.id()).unwrap().x >= f64::from(tick - 1));
        }
    }
}

#[test]
fn with_a_tick_length_dropped_ticks_slow_the_clients_clock_and_never_turn_it_back() {
    let mut pair = Pair::new(scenes().tick_length(ms(20)), Duration::ZERO);
    let mut shown = ServerTime::default();
    for frame in 1..=1000 {
        let now = ms(20) * frame;
        pair.frame(Some(now).filter(|_| !(200..300).contains(&frame)), now);
        assert!(std::mem::replace(&mut shown, pair.client.server_time(now)) <= shown);
    }
    assert_eq!(pair.client.server_tick().get(), 900);
    assert!(shown.get().abs_diff(ms(20) * 900) < ms(5), "{shown:?}");
}

#[test]
fn with_a_tick_length_a_loop_that_catches_up_gives_each_tick_its_own_time() {
    let mut pair = Pair::new(Config::default().tick_length(ms(20)), Duration::ZERO);
    let object = pair.server.spawn(&at(0.0)).unwrap();
    for tick in 1..=9 {
        pair.server.sync(object, &at(tick.into())).unwrap();
        let now = ms(60) * (tick as u32).div_ceil(3);
        pair.frame(Some(now), now);
    }
    assert_eq!(pair.client.sample::<Body>(object.id(), ServerTime::new(ms(150))).unwrap().x, 7.5);
}

#[test]
fn a_client_can_leave_after_its_blobs_have_arrived() {
    let mut rig = Rig::new(Config::default(), Faults::none().delay(ms(50)).loss(0.2));
    rig.run(120);
    let last_words = Shout(netblob::Tick::new(1), vec![7; 1000]);
    rig.client().send(&last_words).unwrap();
    rig.client().disconnect_after_blobs();
    assert_eq!(rig.client().send(&last_words), Err(netblob::Error::Disconnected));
    rig.run(240);
    let events: Vec<_> = std::iter::from_fn(|| rig.net.server.poll_event()).collect();
    let [_, netblob::ServerEvent::Blob { blob, .. }, netblob::ServerEvent::Disconnected { reason, .. }] = &events[..]
    else {
        panic!("{events:?}")
    };
    assert_eq!((blob.get().unwrap(), reason), (Some(last_words), &netblob::DisconnectReason::ClosedByPeer));
    assert!(rig.net.server.send(To::One(rig.id), &shout(&rig.net.server)).is_err());
}
