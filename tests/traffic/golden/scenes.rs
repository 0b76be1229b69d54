use netblob::To;

use super::*;

/// A pair with scenes and fixed ticks, at tick 1, whose client has acknowledged a lamp.
fn holding_lamp() -> (Pair, netblob::Object<Lamp>, Vec<u8>) {
    let mut pair = Pair::connected(Config::default().scenes(true).tick_length(Duration::from_millis(20)));
    let lamp = pair.server.spawn(&Lamp { level: 5, code: 0 }).unwrap();
    pair.tick();
    let packet = pair.down();
    pair.up();
    (pair, lamp, packet)
}

impl Bits {
    /// A claim of the packet's own tick that needs no other packet, and the end.
    fn claim_and_end(self) -> Self {
        self.is("1 1").eg(3, 0).eg(0, 0).is("0").is("0 0").is("1")
    }
}

#[test]
fn a_dated_spawn_and_a_claim() {
    let clock = Bits::data(0).is("0").is("0").eg(1, 12);
    let spawn = clock.is("0 1").eg(0, 0).eg(0, 0).is("0 0 0 1").id(0).u(0, 1).eg(0, 0);
    let record = spawn.is("0").eg(0, 0).is("0").is("1 0").u(5, 3).is("0");
    check(&holding_lamp().2, "", record.claim_and_end());
}

#[test]
fn a_change_and_a_blob_that_are_sent_two_ticks_late() {
    let (mut pair, lamp, _) = holding_lamp();
    pair.server.sync(lamp, &Lamp { level: 6, code: 0 }).unwrap();
    pair.server.send_with(To::All, &Note(9), netblob::SendOptions::new().delivery(netblob::Delivery::Unreliable)).unwrap();
    (0..3).for_each(|_| pair.tick());
    let clock = Bits::data(1).ack_of_first(true).is("1").u(4, 6);
    let synced = clock.is("1 1").eg(2, 0);
    let sent = synced.is("1 1").eg(4, 0).eg(3, 0);
    let blob = sent.is("1 0").is("0").is("0 1").is("0").note(9).is("0");
    let record = blob.is("0 1").eg(0, 0).eg(0, 0).is("1").is("0").is("1 0").u(6, 3);
    check(&pair.down(), "", record.is("1").eg(2, 0).is("0").is("0").claim_and_end());
}
