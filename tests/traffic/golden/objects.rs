use netblob::{Audience, Budget, Object, Relevancy, Target, TargetKey, To, Viewers};

use super::*;

impl Bits {
    /// The server's first data packet, at tick 1, up to its news.
    fn first_packet() -> Self {
        Self::data(0).is("0").is("1").long_clock(1)
    }

    /// Its second, to a client that has answered the first.
    fn second_packet(tick: u64) -> Self {
        Self::data(1).ack_of_first(true).is("1").short_clock(tick)
    }

    /// The start of ascending records with `k` = 0, and the position of replica 0.
    fn first_record(self) -> Self {
        self.is("1").is("1").eg(0, 0).eg(0, 0)
    }

    /// No baseline, with an identity; not the owner, and in no audience.
    fn spawn(self, index: u64, kind: u64) -> Self {
        self.is("0 0 0 1").id(index).u(kind, 1).is("0").eg(0, 0)
    }

    /// The update of a lamp's level, which is the same with or without a baseline.
    fn level(self, level: u64) -> Self {
        self.is("1 0").u(level, 3)
    }

    /// No more records, no blobs, and a request for an acknowledgement.
    fn end(self) -> Self {
        self.is("0").is("0 1")
    }
}

fn lamp(level: u8) -> Lamp {
    Lamp { level, code: 12 }
}

/// A pair at tick 1, whose client has acknowledged what `spawn` made. The first sync is still to be announced.
fn holding<T>(spawn: impl FnOnce(&mut Server) -> T) -> (Pair, T) {
    let mut pair = Pair::connected(Config::default());
    let spawned = spawn(&mut pair.server);
    pair.tick();
    pair.down();
    pair.up();
    (pair, spawned)
}

fn holding_lamp() -> (Pair, Object<Lamp>) {
    holding(|server| server.spawn(&lamp(0)).unwrap())
}

/// News of the first sync, without despawns.
const SYNCED: &str = "1 1 0";

#[test]
fn spawns() {
    let mut pair = Pair::connected(Config::default());
    let rider = pair.server.spawn(&lamp(5)).unwrap().id().into();
    pair.server.spawn(&Lift { floor: 6.0, rider }).unwrap();
    pair.tick();
    let lamp = Bits::first_packet().is("0").first_record().spawn(0, 0).is("0").level(5);
    let exports = lamp.is("1").eg(0, 0).spawn(1, 1).is("1 1 0").eg(0, 0).is("0 1").id(0);
    check(&pair.down(), "71fe35005200780c90ea3860d7003702", exports.is("1 1").u(6, 3).is("0").end()); // both fields, and no motion
}

#[test]
fn records_in_order_of_priority() {
    let mut pair = Pair::connected(Config::default().budget(Budget::bytes_per_second(1000)));
    let lamps: Vec<_> = (0..400).map(|_| pair.server.spawn(&lamp(5)).unwrap()).collect();
    pair.server.set_priority(lamps[300], 2.0).unwrap();
    pair.tick();
    let mut packet = [0; 18];
    let len = pair.server.poll_transmit(pair.id, &mut packet).unwrap();
    let first = Bits::first_packet().is("0").is("1 0").eg(300, 8).spawn(300, 0).is("0").level(5);
    check(
        &packet[..len],
        "71fe350052004816288b5407c000a912",
        first.is("1").eg(0, 8).spawn(0, 0).is("0").level(5).end(),
    );
}

#[test]
fn the_three_baselines() {
    let (mut pair, lamps) = holding(|server| [0; 2].map(|level| server.spawn(&lamp(level)).unwrap()));
    let mut set = |level| {
        lamps.iter().for_each(|&object| pair.server.sync(object, &lamp(level)).unwrap());
        // No time passes, so that no packet is taken for lost.
        pair.server.tick(Duration::from_millis(40));
        pair.down()
    };
    let newest = Bits::second_packet(2).is(SYNCED).first_record().is("1").is("0").level(1);
    check(&set(1), "73fee3fccf020afbca1502", newest.is("1").eg(0, 0).is("1").is("0").level(1).end());

    let clock = Bits::data(2).ack_of_first(false).is("1 1").u(3, 6).u(40, 10);
    let named = clock.is("0").first_record().is("0 0 1").eg(2, 2).is("0").level(2);
    check(&set(2), "75fee3fccb030a9e955622", named.is("1").eg(0, 0).is("0 1").is("0").level(2).end());
}

#[test]
fn a_new_view() {
    let (mut pair, object) = holding_lamp();
    pair.server.set_owner(object, pair.id).unwrap();
    pair.server.set_audience(object, Audience::new(2), Viewers::Everyone).unwrap();
    pair.tick();
    let view = Bits::second_packet(2).is(SYNCED).first_record().is("0 0 0 0").is("1").eg(0b100, 0);
    check(&pair.down(), "73fee3fccf020a7bc8c804", view.is("0").is("0 1").u(12, 4).end());
}

#[test]
fn despawns() {
    let (mut pair, lamps) = holding(|server| [0; 2].map(|level| server.spawn(&lamp(level)).unwrap()));
    pair.server.despawn(lamps[0]).unwrap();
    pair.server.set_relevancy(lamps[1], Relevancy::Owner).unwrap();
    pair.tick();
    let news = Bits::second_packet(2).is("1 1").is("1").eg(0, 6).is("0").is("1").eg(1, 6).is("1").is("0");
    check(&pair.down(), "73fee3fccf020a0f3888", news.end());
}

#[test]
fn a_subobject() {
    let (mut pair, root) = holding_lamp();
    pair.server.attach(root, &lamp(7)).unwrap();
    pair.tick();
    let root = Bits::second_packet(2).is(SYNCED).first_record().is("1").is("1 0 1").is("0 0"); // an empty mask
    let members = root.is("0").is("1").id(1).u(0, 1).is("1").level(7).is("0");
    check(&pair.down(), "73fee3fccf020afbc501ed08", members.end());
}

#[test]
fn the_subobjects_that_remain() {
    let (mut pair, [_, gone]) = holding(|server| {
        let root = server.spawn(&lamp(5)).unwrap();
        [1, 2].map(|level| server.attach(root, &lamp(level)).unwrap())
    });
    pair.server.despawn(gone).unwrap();
    pair.tick();
    let root = Bits::second_packet(2).is(SYNCED).first_record().is("1").is("1 0 1").is("0 0");
    check(&pair.down(), "73fee3fccf020afba50644", root.is("1").eg(1, 0).id(1).is("0").end());
}

#[test]
fn motion_notes() {
    let (mut pair, lift) = holding(|server| server.spawn(&Lift::default()).unwrap());
    (0..3).for_each(|_| pair.tick());
    pair.server.sync(lift, &Lift { floor: 4.0, ..Lift::default() }).unwrap();
    pair.server.teleport(lift).unwrap();
    pair.tick();
    let update = Bits::second_packet(5).is(SYNCED).first_record().is("1").is("0").is("1 0").u(4, 3);
    check(&pair.down(), "73fee3fccf0519fbe29a", update.is("1").is("1").eg(1, 0).is("1").eg(0, 0).end());
}

#[test]
fn a_snapshot_ahead_of_a_keyed_attachment() {
    let mut pair = Pair::connected(Config::default());
    let object = pair.server.spawn(&lamp(5)).unwrap();
    pair.server.send_on(Target::keyed(object, TargetKey::new(6)), To::Relevant, &Note(9)).unwrap();
    pair.tick();
    let snapshot = Bits::default().eg(1, 12).eg(20, 16).eg(0, 8).spawn(0, 0).is("0").level(5);
    let stream = Bits::default().bytes(&snapshot.padded()).is("0").u(0, 63).u(snapshot.0.len() as u64, 64).padded();

    let objects = Bits::first_packet().is("0").first_record().spawn(0, 0).is("0").level(5).is("0");
    let head = objects.is("1 0").is("1 1").u(0, 2).is("0").u(FIRST_BLOB, 24).is("0");
    let part = head.u(3, 2).eg(stream.len() as u64, 12).eg(0, 10).eg(1, 6).bytes(&stream);
    let head = part.is("1 0").u(0, 2).is("1").id(0).is("1").eg(6, 2).u(FIRST_BLOB + 1, 24).is("1").eg(0, 0);
    check(
        &pair.down(),
        "71fe35005200780c90aa06b5ffbf6340000603200540000c902a00000000000000003e0000000000000031c0aadaff7f162402",
        head.note(9).is("0").is("0 1"),
    );
}

#[test]
fn a_spawn_or_a_new_view_that_lacks_a_shown_field_ends_the_connection() {
    let broken = Err(netblob::Violation::BrokenObject.into());
    let mut pair = Pair::connected(Config::default());
    let spawn = Bits::first_packet().is("0").first_record().spawn(0, 0).is("0").is("0 0").end();
    assert_eq!(pair.client.handle_packet(pair.now, &spawn.padded()), broken);
    assert_eq!(pair.client.objects().count(), 0);

    let (mut pair, _) = holding_lamp();
    let view = Bits::second_packet(2).is(SYNCED).first_record().is("0 0 0 0").is("1").eg(0b100, 0);
    assert_eq!(pair.client.handle_packet(pair.now, &view.is("0").is("0 0").end().padded()), broken);
}
