//! The simulated link and network do what they are told.

use std::time::Duration;

use netblob::sim::{Capacity, Faults, Link, Network, Recording, RecordingError};
use netblob::{ConnectionId, To};

use crate::common::{Number, joined, millis, numbers};

/// Sends the numbers below 10,000, one each millisecond, and returns them as they arrive.
fn carry(faults: Faults, seed: u64) -> Vec<u64> {
    let mut link = Link::new(faults, seed);
    (0..10_000).for_each(|number| link.send(millis(number), number));
    std::iter::from_fn(|| link.poll(Duration::MAX)).collect()
}

#[test]
fn the_same_seed_gives_the_same_faults() {
    let faults = Faults::none().loss(0.2).jitter(millis(9)).duplication(0.1).reordering(0.1);
    assert_eq!(carry(faults, 1), carry(faults, 1));
    assert_ne!(carry(faults, 1), carry(faults, 2));
}

#[test]
fn bursts_keep_the_share_of_losses_and_lengthen_their_runs() {
    let runs = |arrived: &[u64]| arrived.windows(2).filter(|pair| pair[1] > pair[0] + 1).count();
    let [single, bursts] = [1.0, 10.0].map(|length| carry(Faults::none().loss(0.2).bursts(length), 1));
    assert!((7800..8200).contains(&single.len()) && (7400..8600).contains(&bursts.len()));
    assert!(runs(&single) > 1400 && runs(&bursts) < 260);
}

#[test]
fn jitter_keeps_the_order_and_reordering_does_not() {
    assert!(carry(Faults::none().jitter(millis(50)), 1).is_sorted());
    assert!(!carry(Faults::none().reordering(0.01), 1).is_sorted());
    assert!((10_900..11_100).contains(&carry(Faults::none().duplication(0.1), 1).len()));
}

#[test]
fn a_packet_takes_the_delay_unless_it_is_sent_in_a_blackout() {
    let mut link = Link::new(Faults::none().delay(millis(30)), 1);
    link.black_out_until(millis(10));
    link.send(millis(9), "lost");
    link.send(millis(10), "kept");
    assert_eq!([39, 40, 41].map(|now| link.poll(millis(now))), [None, Some("kept"), None]);
}

#[test]
fn a_seed_plays_as_it_did_before_links_had_a_capacity() {
    let faults = Faults::none().loss(0.2).bursts(3.0).jitter(millis(9)).duplication(0.1).reordering(0.1);
    let digest = carry(faults, 7).iter().fold(0u64, |digest, &number| digest.wrapping_mul(31).wrapping_add(number));
    assert_eq!(digest, 12_610_225_341_397_294_153);
}

/// A packet that takes this many bytes of a capacity.
fn packet(bytes: usize) -> Vec<u8> {
    vec![0; bytes - 28]
}

fn limited(capacity: Capacity) -> Link {
    let mut link = Link::new(Faults::none(), 1);
    link.set_capacity(Duration::ZERO, capacity);
    link
}

/// The millisecond at which each packet arrives.
fn arrivals(link: &mut Link, during: std::ops::Range<u64>) -> Vec<u64> {
    during.flat_map(|now| vec![now; std::iter::from_fn(|| link.poll(millis(now))).count()]).collect()
}

#[test]
fn a_rate_spaces_packets_by_their_size_and_saves_nothing_up() {
    let mut link = limited(Capacity::kilobits_per_second(80));
    link.set_faults(Faults::none().delay(millis(5)));
    [100, 300, 28].into_iter().for_each(|bytes| link.send(millis(1000), packet(bytes)));
    assert_eq!(arrivals(&mut link, 1000..2000), [1015, 1045, 1048]);
}

#[test]
fn a_full_queue_drops_the_newest_and_counts_them() {
    for capacity in
        [Capacity::kilobits_per_second(80).queue_time(millis(25)), Capacity::kilobits_per_second(80).queue_bytes(250)]
    {
        let mut link = limited(capacity);
        (0..10).for_each(|number| link.send(Duration::ZERO, vec![number; 72]));
        let stats = link.stats(millis(100));
        assert_eq!((stats.packets_sent, stats.packets_dropped, stats.packets_lost), (10, 7, 0));
        assert_eq!((stats.bytes_carried, stats.bytes_offered), (300, 1000));
        let arrived: Vec<_> = std::iter::from_fn(|| link.poll(Duration::MAX)).map(|packet| packet[0]).collect();
        assert_eq!(arrived, [0, 1, 2]);
    }
}

#[test]
fn an_idle_link_takes_a_packet_larger_than_its_queue() {
    let mut link = limited(Capacity::kilobits_per_second(80).queue_bytes(0));
    (0..2).for_each(|_| link.send(Duration::ZERO, packet(1000)));
    assert_eq!(arrivals(&mut link, 0..1000), [100]);
}

#[test]
fn a_change_of_rate_applies_to_the_rest_of_what_waits() {
    let mut link = limited(Capacity::kilobits_per_second(80));
    (0..2).for_each(|_| link.send(Duration::ZERO, packet(1000)));
    link.set_capacity(millis(50), Capacity::kilobits_per_second(8));
    assert_eq!(arrivals(&mut link, 50..2000), [550, 1550]);
    assert_eq!(link.stats(millis(2050)).bytes_offered, 2500);
}

#[test]
fn losses_are_counted_apart_from_drops() {
    let mut link = limited(Capacity::kilobits_per_second(8000));
    link.set_faults(Faults::none().loss(0.5));
    link.black_out_until(millis(1000));
    (0..2000).for_each(|now| link.send(millis(now), packet(100)));
    let stats = link.stats(millis(3000));
    assert_eq!(stats.packets_lost as usize, 2000 - arrivals(&mut link, 3000..3001).len());
    assert!((1450..1550).contains(&stats.packets_lost));
    assert_eq!((stats.packets_dropped, stats.bytes_carried), (0, 100_000));
}

#[test]
fn a_recording_carries_1500_bytes_a_chance_and_repeats() {
    let mut link = limited(Capacity::recorded("10\n10\n40\n".parse().unwrap()));
    (0..6).for_each(|_| link.send(Duration::ZERO, packet(1000)));
    assert_eq!(arrivals(&mut link, 0..85), [10, 10, 10, 40, 50, 50]);
    // The chances at 50 and 80 ms that nothing used are gone.
    (0..4).for_each(|_| link.send(millis(85), packet(1000)));
    assert_eq!(arrivals(&mut link, 85..200), [90, 90, 90, 120]);
    assert_eq!(link.stats(millis(401)).bytes_offered, 45_000);
}

#[test]
fn a_recording_reads_the_same_however_it_was_saved() {
    let clean = Recording::new([7, 0, 7, 30].map(millis));
    assert_eq!("0\n7\n7\n30\n".parse(), clean);
    assert_eq!("\u{feff}0\r\n\r\n 7\t\r\n7 \r\n30".parse(), clean);
}

#[test]
fn a_bad_recording_is_refused_with_its_line() {
    let error = |text: &str| text.parse::<Recording>().unwrap_err();
    for bad in ["soon", "-1", "2.5", "3 4", "4294967296"] {
        assert!(
            matches!(error(&format!("1\n\n{bad}\n")), RecordingError::NotATime { line: 3, text, .. } if text == bad)
        );
    }
    assert!(matches!(error("5\n4\n"), RecordingError::OutOfOrder { line: 2, .. }));
    assert_eq!([error(""), error("0\n0\n")], [RecordingError::Empty, RecordingError::Empty]);
    assert!(error(&"x".repeat(10_000)).to_string().len() < 200);
}

/// The download's share of a link of 1,000 kbit/s over a minute, beside a sender that never slows down.
fn download_share(rival_bytes_in_10_ms: usize) -> f64 {
    let mut link = limited(Capacity::kilobits_per_second(1000));
    link.start_download(Duration::ZERO, millis(50));
    (0..6000).for_each(|step| link.send(millis(step * 10), packet(rival_bytes_in_10_ms)));
    let stats = link.stats(millis(60_000));
    assert!(stats.bytes_carried + stats.download_bytes_carried <= stats.bytes_offered);
    assert!(stats.packets_dropped > 0, "Reno fills the queue");
    assert!(std::iter::from_fn(|| link.poll(Duration::MAX)).count() > 0);
    stats.download_bytes_carried as f64 / stats.bytes_offered as f64
}

#[test]
fn a_download_takes_what_is_left_and_yields_to_loss() {
    assert!(download_share(28) > 0.95);
    assert!((0.45..0.55).contains(&download_share(625)));
    assert!((0.001..0.1).contains(&download_share(2000)));
}

#[test]
fn a_stall_lets_everything_go_at_once_and_in_order() {
    let mut link = Link::new(Faults::none().delay(millis(10)), 1);
    link.hold_until(millis(100));
    [0, 50, 95].into_iter().for_each(|now| link.send(millis(now), now));
    assert_eq!([99, 100, 100, 100, 105].map(|now| link.poll(millis(now))), [None, Some(0), Some(50), None, Some(95)]);
}

/// The times of a client's frames in some steps: on its own clock, and on the network's.
fn frames(net: &mut Network, id: ConnectionId, steps: usize) -> Vec<(Duration, Duration)> {
    let mut times = Vec::new();
    for _ in 0..steps {
        net.step_frames(|frame| times.extend((frame.connection == id).then_some((frame.now, frame.network_time))));
    }
    times
}

#[test]
fn each_client_has_its_own_frame_rate() {
    for (tick_rate, frame_rate) in [(15, 240), (128, 30), (60, 60), (60, 144)] {
        let (mut net, id) = joined();
        let in_step = net.connect();
        net.set_tick_length(Duration::from_secs(1) / tick_rate);
        let length = Duration::from_secs(1) / frame_rate;
        net.set_frame_length(id, length);
        let times = frames(&mut net, id, tick_rate as usize);
        assert!(times.len().abs_diff(frame_rate as usize) <= 1);
        assert!(times.windows(2).all(|pair| pair[1].0 - pair[0].0 == length));
        assert_eq!(frames(&mut net, in_step, 10).len(), 10);
    }
}

#[test]
fn a_packet_is_read_in_the_first_frame_after_it_arrives() {
    let (mut net, id) = joined();
    net.set_faults(Faults::none().delay(millis(25)));
    net.set_tick_length(millis(100));
    net.set_frame_length(id, millis(10));
    net.server.send(To::All, &Number(1)).unwrap();
    net.step();
    let (sent, mut read) = (net.now(), Vec::new());
    net.step_frames(|frame| read.extend(numbers(frame.client).iter().map(|_| frame.now - sent)));
    assert_eq!(read, [millis(30)]);
}

#[test]
fn a_drifting_clock_gains_its_share_and_never_jumps() {
    let (mut net, id) = joined();
    net.set_tick_length(millis(10));
    net.set_clock_drift(id, 0.01);
    assert_eq!(net.client_now(id), net.now());
    let (own, network) = *frames(&mut net, id, 100).last().unwrap();
    assert_eq!((own - network, own), (millis(10), net.client_now(id)));

    net.set_clock_drift(id, -0.2);
    net.set_frame_length(id, millis(10));
    assert_eq!(frames(&mut net, id, 100).len(), 80);
    assert_eq!(net.now() - net.client_now(id), millis(190));
}

#[test]
fn a_frozen_client_does_nothing_and_then_reads_what_waited() {
    for frame_length in [None, Some(millis(7))] {
        let (mut net, id) = joined();
        frame_length.inspect(|&length| net.set_frame_length(id, length));
        net.freeze_until(id, net.now() + millis(1010));
        let before = net.client(id).stats();
        net.server.send(To::All, &Number(1)).unwrap();
        assert_eq!(frames(&mut net, id, 60), []);
        net.flush();
        assert_eq!(net.client(id).stats(), before);
        assert_eq!(frames(&mut net, id, 1).len(), 1);
        assert_eq!(numbers(net.client(id)), [1]);
    }
}
