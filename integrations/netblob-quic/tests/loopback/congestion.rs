//! Outages, loss and full windows, on a virtual clock. QUIC must cost little time beside netblob on its own.

use std::time::Duration;

use netblob::{Budget, Config, DisconnectReason, Object, To};

use crate::rig::{File, Noise, Quic, Rig, Setting};

const MIB: f64 = 1024.0 * 1024.0;

/// Each test's load and capacity: as stated, halved and tripled.
const SCALES: [f64; 3] = [1.0, 0.5, 3.0];

/// Objects that change wholly in every frame. Each takes 15 KB a second.
struct Load {
    objects: Vec<Object<Noise>>,
    frame: u32,
    random: fastrand::Rng,
}

impl Load {
    fn new(rig: &mut Rig, bytes_per_second: f64) -> Self {
        let spawn = |_| rig.server.spawn(&Noise { frame: 0, words: [0; 60] }).unwrap();
        let objects = (0..(bytes_per_second / 15_000.0).round() as usize).map(spawn).collect();
        Self { objects, frame: 0, random: fastrand::Rng::with_seed(1) }
    }

    /// Keeps the objects changing until something holds, and returns how long that took.
    fn until(&mut self, rig: &mut Rig, mut done: impl FnMut(&mut Rig) -> bool) -> Duration {
        rig.until(|rig| {
            self.frame += 1;
            for &object in &self.objects {
                let words = std::array::from_fn(|_| self.random.u32(..));
                rig.server.sync(object, &Noise { frame: self.frame, words }).unwrap();
            }
            done(rig)
        })
    }

    fn run(&mut self, rig: &mut Rig, length: Duration) {
        let end = rig.now + length;
        self.until(rig, |rig| rig.now >= end);
    }

    /// How long after an outage every object on the client is newer than the outage's end.
    fn recovery(&mut self, rig: &mut Rig, outage: Duration) -> Duration {
        self.run(rig, Duration::from_secs(2));
        rig.black_out(outage);
        self.run(rig, outage);
        let (returned, count) = (self.frame, self.objects.len());
        self.until(rig, |rig| rig.client.all::<Noise>().filter(|(_, noise)| noise.frame >= returned).count() == count)
    }
}

fn file(bytes: f64) -> File {
    File(vec![7; bytes as usize].into())
}

fn is_held_by_quic(rig: &mut Rig) -> bool {
    let id = rig.id();
    rig.quic().server.wire_stats(id).unwrap().congested
}

#[test]
fn state_is_fresh_within_half_a_second_of_any_outage_short_of_the_timeout() {
    for scale in SCALES {
        for outage in [2.0, 4.5, 5.5, 9.0] {
            let mut rig = Rig::with_quic(&Setting { capacity: 60_000.0 * scale, ..Setting::round_trip(60) });
            let recovery = Load::new(&mut rig, 30_000.0 * scale).recovery(&mut rig, Duration::from_secs_f64(outage));
            println!("scale {scale}, outage {outage} s: fresh after {recovery:.2?}");
            assert!(recovery <= Duration::from_millis(500), "{recovery:?} after {outage} s at scale {scale}");
        }
    }
}

/// The mean time, in seconds, over several patterns of loss.
fn transfer_time(setting: &Setting, connect: fn(&Setting) -> Rig, start: impl Fn(&mut Rig)) -> f64 {
    const SEEDS: u64 = 3;
    let time = |seed| {
        let mut rig = connect(&Setting { seed, ..setting.clone() });
        start(&mut rig);
        rig.until(|rig| rig.files == 1).as_secs_f64()
    };
    (0..SEEDS).map(time).sum::<f64>() / SEEDS as f64
}

#[track_caller]
fn assert_about_as_fast_as_without_quic(case: &str, setting: &Setting, start: impl Fn(&mut Rig)) {
    let [with, without] = [Rig::with_quic, Rig::without_quic].map(|connect| transfer_time(setting, connect, &start));
    println!("{case}: {with:.2} s with QUIC, {without:.2} s without");
    assert!(with <= 1.5 * without, "{case}: {with} s with QUIC, and {without} s without");
}

fn lossy(loss: f64, config: Config) -> Setting {
    let clean = Setting::round_trip(100);
    Setting { config, faults: clean.faults.loss(loss), ..clean }
}

#[test]
fn a_download_through_loss_takes_about_as_long_as_without_quic() {
    for scale in SCALES {
        for loss in [0.02, 0.1] {
            let config = Config::default().budget(Budget::bytes_per_second((MIB / 2.0 * scale) as u32));
            let setting = Setting { capacity: MIB * scale, ..lossy(loss, config) };
            assert_about_as_fast_as_without_quic(&format!("scale {scale}, loss {loss}"), &setting, |rig| {
                rig.server.send(To::All, &file(MIB * scale)).unwrap();
            });
        }
    }
}

#[test]
fn a_download_over_a_link_slower_than_the_budget_takes_about_as_long_as_without_quic() {
    let setting = Setting { capacity: MIB / 8.0, ..lossy(0.02, Config::default()) };
    assert_about_as_fast_as_without_quic("slow link", &setting, |rig| rig.server.send(To::All, &file(MIB)).unwrap());
}

#[test]
fn an_upload_through_loss_takes_about_as_long_as_without_quic() {
    let setting = lossy(0.1, Config::default().max_client_blob(2 << 20));
    assert_about_as_fast_as_without_quic("upload", &setting, |rig| rig.client.send(&file(MIB)).unwrap());
}

#[test]
fn quic_controls_a_connection_exactly_while_its_budget_is_unlimited() {
    let config = Config::default().budget(Budget::UNLIMITED);
    let mut rig = Rig::with_quic(&Setting { config, ..Setting::round_trip(100) });
    for budget in [None, Some(Budget::bytes_per_second(4 << 20)), Some(Budget::UNLIMITED)] {
        budget.inspect(|&budget| rig.server.set_budget(rig.id(), budget).unwrap());
        rig.server.send(To::All, &file(MIB)).unwrap();
        let (files, mut was_held) = (rig.files, false);
        rig.until(|rig| {
            was_held |= is_held_by_quic(rig);
            rig.files > files
        });
        assert_eq!(was_held, budget.is_none_or(|budget| budget == Budget::UNLIMITED), "{budget:?}");
        rig.run(Duration::from_secs(1));
    }
}

/// Both ends have a packet waiting behind a full window.
fn congested() -> Rig {
    let config = Config::default().budget(Budget::UNLIMITED);
    let mut rig = Rig::with_quic(&Setting { config, ..Setting::round_trip(400) });
    rig.server.send(To::All, &file(MIB)).unwrap();
    rig.client.send(&file(60_000.0)).unwrap();
    rig.run(Duration::from_millis(100));
    assert!(is_held_by_quic(&mut rig) && rig.quic().client.wire_stats().congested);
    rig
}

#[test]
fn a_congested_server_says_goodbye_when_it_shuts_down_or_is_dropped() {
    for clean in [true, false] {
        let mut rig = congested();
        let Quic { server, mut client, mut relay } = rig.quic.take().unwrap();
        if clean {
            server.shutdown(&mut rig.server)
        } else {
            drop(server)
        }
        rig.deliver_all(&mut relay);
        client.receive(rig.now, &mut rig.client).unwrap();
        assert_eq!(rig.client.disconnect_reason(), Some(&DisconnectReason::ClosedByPeer));
    }
}

#[test]
fn a_congested_client_says_goodbye_when_it_shuts_down_or_is_dropped() {
    for clean in [true, false] {
        let mut rig = congested();
        let Quic { mut server, client, mut relay } = rig.quic.take().unwrap();
        if clean {
            client.shutdown(&mut rig.client)
        } else {
            drop(client)
        }
        rig.deliver_all(&mut relay);
        server.receive(rig.now, &mut rig.server).unwrap();
        assert!(!rig.server.is_connected(rig.id()));
    }
}

#[test]
fn a_congested_client_hears_that_it_is_kicked() {
    let mut rig = congested();
    rig.server.disconnect(rig.id());
    let told = rig.until(|rig| rig.client.disconnect_reason() == Some(&DisconnectReason::ClosedByPeer));
    assert!(told < Duration::from_millis(300), "{told:?}");
}

#[test]
fn a_client_whose_port_changes_plays_on_and_still_recovers_from_an_outage() {
    let mut rig = Rig::with_quic(&Setting::round_trip(60));
    let (mut load, id) = (Load::new(&mut rig, 30_000.0), rig.id());
    let moved = rig.quic().relay.rebind();
    assert!(load.recovery(&mut rig, Duration::from_secs(5)) <= Duration::from_millis(500));
    assert_eq!(rig.quic().server.address(id), Some(moved));
}

#[test]
fn quic_adds_under_30_bytes_to_a_packet_from_the_server() {
    let mut rig = Rig::with_quic(&Setting::round_trip(60));
    let (mut load, id) = (Load::new(&mut rig, 15_000.0), rig.id());
    let mut totals_after = |seconds| {
        load.run(&mut rig, Duration::from_secs(seconds));
        let wire = rig.quic().server.wire_stats(id).unwrap();
        (wire.bytes_sent - rig.server.stats(id).unwrap().bytes_sent, wire.datagrams_sent)
    };
    let (before, after) = (totals_after(2), totals_after(10));
    let overhead = (after.0 - before.0) as f64 / (after.1 - before.1) as f64;
    assert!(overhead < 30.0, "{overhead} bytes");
}
