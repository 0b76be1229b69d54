//! Clients that break the rules.

use netblob::sim::Network;
use netblob::{DisconnectReason, PacketError, To, Violation};

use crate::common::*;
use crate::forge::*;
use crate::{KIB, MIB, assert_unharmed, peak, reason};

/// Runs an attack that must end in a violation, within a number of bytes.
#[track_caller]
fn expelled(
    violation: Violation,
    bytes: u64,
    mut attack: impl FnMut(&mut Network, &mut Forger, u64) -> Result<(), PacketError>,
) {
    let (mut net, honest) = joined();
    let mut forger = Forger::new(&mut net);
    let grown =
        peak(|| assert_eq!((0..1000).try_for_each(|n| attack(&mut net, &mut forger, n)), Err(violation.into())));
    assert!(grown < bytes, "{grown} bytes");
    assert_eq!(reason(&mut net, forger.id), DisconnectReason::Violation(violation));
    assert_unharmed(&mut net, honest);
}

#[test]
fn the_forger_can_write_a_packet_that_is_accepted() {
    let (mut net, _) = joined();
    let mut forger = Forger::new(&mut net);
    forger.send(&mut net, Some((1 << 16) - 200), |w| empty_blobs(w, RELIABLE, FIRST_BLOB, index::<Wave>(), 2)).unwrap();
    assert_eq!(values::<Wave>(server_blobs(&mut net.server)), [Wave, Wave]);
}

#[test]
fn acknowledging_an_unsent_packet_ends_the_connection() {
    expelled(Violation::AckedUnsent, 4 * KIB, |net, forger, _| forger.send(net, Some(500), |_| {}));
}

#[test]
fn sending_a_type_that_is_the_servers_ends_the_connection() {
    expelled(Violation::ForbiddenType("Order"), 4 * KIB, |net, forger, _| {
        forger.send(net, None, |w| empty_blobs(w, UNRELIABLE, 0, index::<Order>(), 1))
    });
}

#[test]
fn announcing_a_blob_over_the_limit_allocates_nothing_for_it() {
    expelled(Violation::BlobTooLarge, 4 * KIB, |net, forger, _| {
        forger.send(net, None, |w| first_part(w, RELIABLE, FIRST_BLOB, 1 << 30))
    });
}

#[test]
fn skipping_past_the_window_ends_the_connection() {
    expelled(Violation::BrokenSequence, 4 * KIB, |net, forger, _| {
        forger.send(net, None, |w| empty_blobs(w, RELIABLE, FIRST_BLOB + 1024, index::<Wave>(), 1))
    });
}

#[test]
fn reliable_assemblies_that_never_finish_stop_at_the_credit() {
    expelled(Violation::CreditExceeded, 300 * KIB, |net, forger, n| {
        forger.send(net, None, |w| first_part(w, RELIABLE, FIRST_BLOB + n, 60_000))
    });
}

#[test]
fn a_flood_of_reliable_blobs_stops_at_the_credit() {
    expelled(Violation::CreditExceeded, MIB, |net, forger, n| {
        forger.send(net, None, |w| empty_blobs(w, RELIABLE, FIRST_BLOB + n * 500, index::<Wave>(), 500))
    });
}

#[test]
fn floods_of_unreliable_blobs_and_unfinished_parts_are_dropped_and_counted() {
    for parts in [false, true] {
        let (mut net, honest) = joined();
        let mut forger = Forger::new(&mut net);
        let grown = peak(|| {
            for n in 0..1000 {
                let frames = |w: &mut netblob::BitWriter<'_>| match parts {
                    true => first_part(w, UNRELIABLE, n, 60_000),
                    false => empty_blobs(w, UNRELIABLE, 0, index::<Wave>(), 500),
                };
                forger.send(&mut net, None, frames).unwrap();
                // Often enough to stay within the inbound limit.
                if n % 20 == 0 {
                    net.server.tick(net.now());
                }
            }
        });
        assert!(grown < MIB && stats(&net, forger.id).blobs_dropped_received > 990, "{grown} bytes");
        assert_unharmed(&mut net, honest);
    }
}

#[test]
fn packets_past_the_rate_are_refused_until_the_next_tick() {
    let (mut net, honest) = joined();
    let mut forger = Forger::new(&mut net);
    net.step();
    let mut accepted = 0;
    let grown = peak(|| accepted = (0..10_000).filter(|_| forger.send(&mut net, None, |_| {}).is_ok()).count());
    assert_eq!((accepted, grown < KIB), (1024, true));
    assert_eq!(forger.send(&mut net, None, |_| {}), Err(PacketError::TooManyPackets));
    assert_unharmed(&mut net, honest);
    assert_eq!(forger.send(&mut net, None, |_| {}), Ok(()));
    assert!(matches!(net.server.handle_packet(net.now(), forger.id, &[1; 70_000]), Err(PacketError::Malformed(_))));
}

#[test]
fn packets_past_the_inbound_limit_are_refused_until_the_next_tick() {
    let (mut net, honest) = joined();
    let mut forger = Forger::new(&mut net);
    net.step();
    let mut flood = |net: &mut Network| forger.send(net, None, |w| empty_blobs(w, UNRELIABLE, 0, index::<Wave>(), 512));
    // Each packet counts for 512 times 128 and its own bytes, so 32 of them pass 2 MiB.
    let accepted = (0..100).filter(|_| flood(&mut net).is_ok()).count();
    assert_eq!((accepted, flood(&mut net)), (32, Err(PacketError::TooManyPackets)));
    assert_unharmed(&mut net, honest);
    assert_eq!(flood(&mut net), Ok(()));
}

#[test]
fn malformed_packets_count_against_the_inbound_limit() {
    let (mut net, honest) = joined();
    let mut forger = Forger::new(&mut net);
    net.step();
    // The zeros end the sections early, and the rest is left over.
    let mut send = || forger.send(&mut net, None, |w| w.write_bytes(&[0; 60_000])).unwrap_err();
    let parsed = (0..100).filter(|_| send() != PacketError::TooManyPackets).count();
    assert_eq!(parsed, 3);
    assert_unharmed(&mut net, honest);
}

#[test]
fn tiny_parts_of_ever_new_blobs_cost_by_their_bytes_and_not_by_the_size_that_they_claim() {
    let allocated_per_byte = |claimed_size| {
        let (mut net, honest) = joined();
        let mut forger = Forger::new(&mut net);
        let allocated = allocation_counter::measure(|| {
            for packet in 0..50 {
                let parts = |w: &mut netblob::BitWriter<'_>| {
                    (0..40).for_each(|part| first_part(w, UNRELIABLE, 40 * packet + part, claimed_size));
                };
                forger.send(&mut net, None, parts).unwrap();
            }
        });
        assert!(stats(&net, forger.id).blobs_dropped_received > 1900);
        assert_unharmed(&mut net, honest);
        allocated.bytes_total / forger.bytes_sent
    };
    let (small, large) = (allocated_per_byte(KIB), allocated_per_byte(64 * KIB));
    assert!(large <= small && large < 64, "{small} and {large} bytes for each byte received");
}

#[test]
fn a_client_that_never_acknowledges_holds_little_and_is_disconnected() {
    let (mut net, honest) = joined();
    let mut forger = Forger::new(&mut net);
    let mut gears: Vec<_> = (0..200).map(|n| net.server.spawn(&Gear(n)).unwrap()).collect();
    let grown = peak(|| {
        for n in 0..620 {
            net.server.despawn(gears.remove(0)).unwrap();
            gears.push(net.server.spawn(&Gear(n)).unwrap());
            gears.iter().for_each(|&gear| net.server.sync(gear, &Gear(n)).unwrap());
            net.server.send(To::All, &Number(n)).unwrap();
            _ = forger.send(&mut net, None, |_| {});
            net.step();
            forger.discard(&mut net);
            events(net.client(honest));
        }
    });
    // Mostly the records of a full window of packets.
    assert!(grown < 6 * MIB, "{grown} bytes");
    assert_eq!(reason(&mut net, forger.id), DisconnectReason::Unacknowledged);
    assert_unharmed(&mut net, honest);
}

#[test]
fn the_largest_packet_of_the_smallest_blobs_leaves_no_more_behind_than_the_credit() {
    let (mut net, _) = joined();
    let mut forger = Forger::new(&mut net);
    let flood = || forger.send(&mut net, None, |w| empty_blobs(w, UNRELIABLE, 0, index::<Wave>(), 40_000)).unwrap();
    let kept = allocation_counter::measure(flood).bytes_current;
    assert!(kept < MIB as i64, "{kept} bytes");
}
