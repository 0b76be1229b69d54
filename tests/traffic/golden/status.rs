use netblob::{ClientEvent, PacketError};

use super::*;

const STATUS: u64 = 8;

#[test]
fn a_resync_with_a_timeout_and_its_answer() {
    let mut pair = Pair::connected(Config::default());
    pair.server.set_timeout(pair.id, Duration::from_secs(30)).unwrap();
    let epoch = pair.server.resync(pair.id).unwrap();
    pair.tick();
    let status = Bits::data(0).is("0").long_clock(1).section(STATUS).eg(1, 0);
    check(&pair.down(), "71fe19000105c6a8303504", status.is("1").eg(30_000, 14).is("0").end());
    assert!(std::iter::from_fn(|| pair.client.poll_event()).any(|event| matches!(event, ClientEvent::Resync { .. })));

    pair.client.ready(epoch);
    pair.tick();
    check(&pair.up(), "71fee3fccf1841", Bits::data(0).ack_of_first(true).section(STATUS).eg(1, 0).is("0 0").end());
}

#[test]
fn a_kick() {
    let mut pair = Pair::connected(Config::default());
    pair.server.kick(pair.id, "bye");
    pair.tick();
    let status = Bits::data(0).is("0").long_clock(1).section(STATUS).eg(0, 0);
    check(&pair.down(), "71fe19000105c674402caf8c", status.is("0 1").text("bye").end());
    check(&pair.up(), "420200", Bits::default().bytes(&[0x42, 2, 0]));
}

#[test]
fn the_farewell_of_a_hold_that_lasted_too_long() {
    let timeout = Duration::from_millis(50);
    let mut pair = Pair::connected(Config::default().hold_connections(true).hold_limit(timeout).timeout(timeout));
    for _ in 0..3 {
        pair.tick();
        pair.down();
        pair.up();
    }
    pair.tick();
    check(&pair.down(), "42020b", Bits::default().bytes(&[0x42, 2, 11]));
}

#[test]
fn a_client_cannot_admit_itself_or_choose_its_timeout() {
    let mut pair = Pair::connected(Config::default().hold_connections(true));
    let status = |packet, epoch| Bits::upload(packet).section(STATUS).eg(epoch, 0);
    for forged in [status(0, 0).is("1").eg(1 << 30, 14).is("0"), status(0, 0).is("0 1").text("bye")] {
        let result = pair.server.handle_packet(pair.now, pair.id, &forged.end().padded());
        assert!(matches!(result, Err(PacketError::Malformed(_))));
    }
    for epoch in 0..3 {
        pair.server.handle_packet(pair.now, pair.id, &status(epoch, epoch).is("0 0").end().padded()).unwrap();
        assert!(pair.server.is_held(pair.id));
    }
    // Nor does an answer count that comes before the resync has been announced.
    pair.server.resync(pair.id).unwrap();
    pair.server.admit(pair.id).unwrap();
    pair.server.handle_packet(pair.now, pair.id, &status(3, 1).is("0 0").end().padded()).unwrap();
    assert!(pair.server.is_held(pair.id));
}
