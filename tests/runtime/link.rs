//! The simulated link does what it is told.

use std::time::Duration;

use netblob::sim::{Faults, Link};

use crate::common::millis;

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
