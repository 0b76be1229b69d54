use netblob::{Audience, Budget, Object, Relevancy, Target, TargetKey, To, Viewers};

use super::*;

impl Bits {
    /// The server's first data packet, at tick 1, up to its sections.
    fn first_packet() -> Self {
        Self::data(0).is("0").long_clock(1)
    }

    /// Its second, to a client that has answered the first.
    fn second_packet(tick: u64) -> Self {
        Self::data(1).ack_of_first(true).short_clock(tick)
    }

    /// A section of records with `k` = 0, and the gap before replica 0.
    fn first_record(self) -> Self {
        self.records(0).eg(0, 0)
    }

    /// No baseline, with an identity; not the owner, and in no audience.
    fn spawn(self, index: u64, kind: u64) -> Self {
        self.is("0 0 0 1").id(index).u(kind, 1).is("0").eg(0, 0)
    }

    /// The update of a lamp's level, which is the same with or without a baseline.
    fn level(self, level: u64) -> Self {
        self.is("1 0").u(level, 3)
    }

    /// The end of a section's list, and of the packet.
    fn close(self) -> Self {
        self.is("0").end()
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

#[test]
fn spawns() {
    let mut pair = Pair::connected(Config::default());
    let rider = pair.server.spawn(&lamp(5)).unwrap().id().into();
    pair.server.spawn(&Lift { floor: 6.0, rider }).unwrap();
    pair.tick();
    let lamp = Bits::first_packet().first_record().spawn(0, 0).is("0").level(5);
    let exports = lamp.is("1").eg(0, 0).spawn(1, 1).is("1 1 0").eg(0, 0).is("0 1").id(0);
    check(&pair.down(), "71fe190001051c03a43a0ed835c00d01", exports.is("1 1").u(6, 3).is("0").close()); // both fields, and no motion
}

#[test]
fn records_ascend_whatever_their_priority() {
    let (mut pair, lamps) = holding(|server| [0; 20].map(|level| server.spawn(&lamp(level)).unwrap()));
    pair.server.set_priority(lamps[18], 2.0).unwrap();
    pair.server.sync(lamps[18], &lamp(6)).unwrap();
    pair.server.sync(lamps[3], &lamp(5)).unwrap();
    pair.tick();
    let first = Bits::second_packet(2).section(SYNCED).records(3).eg(3, 3).is("1").is("0").level(5);
    check(&pair.down(), "73fee3fc4f01a0b02557ad9511", first.is("1").eg(14, 3).is("1").is("0").level(6).close());
}

#[test]
fn a_small_packet_has_the_record_of_the_highest_priority() {
    let mut pair = Pair::connected(Config::default().budget(Budget::bytes_per_second(1000)));
    let lamps: Vec<_> = (0..400).map(|_| pair.server.spawn(&lamp(5)).unwrap()).collect();
    pair.server.set_priority(lamps[300], 2.0).unwrap();
    pair.tick();
    let mut packet = [0; 14];
    let len = pair.server.poll_transmit(pair.id, &mut packet).unwrap();
    check(
        &packet[..len],
        "71fe190001051c65912a02",
        Bits::first_packet().first_record().spawn(300, 0).is("0").level(5).close(),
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
    let newest = Bits::second_packet(2).section(SYNCED).first_record().is("1").is("0").level(1);
    check(&set(1), "73fee3fc4f01a0b0bd720501", newest.is("1").eg(0, 0).is("1").is("0").level(1).close());

    let clock = Bits::data(2).ack_of_first(false).is("1").u(3, 6).u(2 * TICK_TIME, 15);
    let named = clock.first_record().is("0 0 1").eg(2, 2).is("0").level(2);
    check(&set(2), "75fee3fccb01a0e0acb41202", named.is("1").eg(0, 0).is("0 1").is("0").level(2).close());
}

#[test]
fn a_new_view() {
    let (mut pair, object) = holding_lamp();
    pair.server.set_owner(object, pair.id).unwrap();
    pair.server.set_audience(object, Audience::new(2), Viewers::Everyone).unwrap();
    pair.tick();
    let view = Bits::second_packet(2).section(SYNCED).first_record().is("0 0 0 0").is("1 0").eg(0b100, 0);
    check(&pair.down(), "73fee3fc4f01a0b01d626404", view.is("0").is("0 1").u(12, 4).close());
}

#[test]
fn a_spectators_view() {
    let (mut pair, object) = holding_lamp();
    let owner = pair.server.connect(pair.now);
    pair.server.set_owner(object, owner).unwrap();
    pair.server.spectate(pair.id, Some(owner)).unwrap();
    pair.tick();
    let view = Bits::second_packet(2).section(SYNCED).first_record().is("0 0 0 0").is("1 1").eg(0, 0);
    check(&pair.down(), "73fee3fc4f01a0b01d4e46", view.is("0").is("0 1").u(12, 4).close());
}

#[test]
fn despawns() {
    let (mut pair, lamps) = holding(|server| [0; 2].map(|level| server.spawn(&lamp(level)).unwrap()));
    pair.server.despawn(lamps[0]).unwrap();
    pair.server.set_relevancy(lamps[1], Relevancy::Owner).unwrap();
    pair.tick();
    // Each is of the packet's tick, and has no last state.
    let despawned = Bits::second_packet(2).section(SYNCED).section(DESPAWNS).eg(0, 6).is("0").eg(0, 0).is("0");
    check(&pair.down(), "73fee3fc4f01a0b01fd0c110", despawned.is("1").eg(1, 6).is("1").eg(0, 0).is("0").close());
}

#[test]
fn a_despawn_with_a_last_state() {
    let (mut pair, object) = holding_lamp();
    pair.server.sync(object, &lamp(3)).unwrap();
    pair.server.despawn(object).unwrap();
    pair.tick();
    let despawn = Bits::second_packet(2).section(SYNCED).section(DESPAWNS).eg(0, 6).is("0").eg(0, 0);
    let head = despawn.is("1").eg(0, 0).is("0 0 1").eg(1, 2).is("0");
    check(&pair.down(), "73fee3fc4f01a0b01f70ce4243", head.counted(Bits::default().level(3)).close());
}

#[test]
fn a_late_despawn_with_the_state_from_before_its_object_was_hidden() {
    let (mut pair, object) = holding_lamp();
    pair.server.sync(object, &lamp(3)).unwrap();
    pair.tick();
    pair.server.set_relevancy(object, Relevancy::Owner).unwrap();
    pair.server.sync(object, &lamp(7)).unwrap();
    (0..3).for_each(|_| pair.tick());
    let despawn = Bits::second_packet(5).section(SYNCED).section(DESPAWNS).eg(0, 6).is("1");
    let at_tick_3 = despawn.eg(2, 0).eg(2 * TICK_TIME, 10);
    let head = at_tick_3.is("1").eg(1, 0).eg(TICK_TIME, 10).is("0 0 1").eg(1, 2).is("0");
    check(&pair.down(), "73fee3fccf0290b11f68015201e52c3404", head.counted(Bits::default().level(3)).close());
}

#[test]
fn a_withheld_reference_that_resolves() {
    let (mut pair, (lift, rider)) = holding(|server| {
        let (lift, rider) = (server.spawn(&Lift::default()).unwrap(), server.spawn(&lamp(5)).unwrap());
        server.sync(lift, &Lift { floor: 0.0, rider: rider.id().into() }).unwrap();
        server.set_relevancy(rider, Relevancy::Owner).unwrap();
        (lift, rider)
    });
    assert_eq!(pair.client.get::<Lift>(lift.id()).unwrap().rider.id(), None);
    pair.server.set_relevancy(rider, Relevancy::Everyone).unwrap();
    pair.tick();
    let no_fields = Bits::second_packet(2).first_record().is("1").is("1 0 0 0 0").is("0 1 0");
    // The lift's field 1 has one, in its first place.
    let resolved = no_fields.is("1").id(0).eg(1, 2).eg(0, 0).eg(0, 4).id(1).is("0");
    check(
        &pair.down(),
        "73fee3fc4f01a0e08306b86140e3805411",
        resolved.is("1").eg(0, 0).spawn(1, 0).is("0").level(5).close(),
    );
    assert_eq!(pair.client.get::<Lift>(lift.id()).unwrap().rider.id(), Some(rider.id()));
}

#[test]
fn a_subobject() {
    let (mut pair, root) = holding_lamp();
    pair.server.attach(root, &lamp(7)).unwrap();
    pair.tick();
    let root = Bits::second_packet(2).section(SYNCED).first_record().is("1").is("1 0 1").is("0 0"); // an empty mask
    let members = root.is("0 0").is("1").id(1).u(0, 1).is("1").level(7).is("0");
    check(&pair.down(), "73fee3fc4f01a0b07de1807608", members.close());
}

#[test]
fn the_subobjects_that_remain() {
    let (mut pair, [_, gone]) = holding(|server| {
        let root = server.spawn(&lamp(5)).unwrap();
        [1, 2].map(|level| server.attach(root, &lamp(level)).unwrap())
    });
    pair.server.despawn(gone).unwrap();
    pair.tick();
    let root = Bits::second_packet(2).section(SYNCED).first_record().is("1").is("1 0 1").is("0 0");
    check(&pair.down(), "73fee3fc4f01a0b07d910684", root.is("0 1 0").eg(1, 0).id(1).is("0").close());
}

#[test]
fn the_subobjects_that_have_gone() {
    let (mut pair, [_, _, gone]) = holding(|server| {
        let root = server.spawn(&lamp(5)).unwrap();
        [1, 2, 3].map(|level| server.attach(root, &lamp(level)).unwrap())
    });
    pair.server.despawn(gone).unwrap();
    pair.tick();
    let root = Bits::second_packet(2).section(SYNCED).first_record().is("1").is("1 0 1").is("0 0");
    check(&pair.down(), "73fee3fc4f01a0b07db10e84", root.is("0 1 1").eg(1, 0).id(3).is("0").close());
    assert_eq!(pair.client.objects().count(), 3);
}

/// A pair whose client holds a root with this many subobjects.
fn holding_members(count: usize) -> (Pair, Vec<Object<Lamp>>) {
    holding(|server| {
        let root = server.spawn(&lamp(5)).unwrap();
        (0..count).map(|_| server.attach(root, &lamp(0)).unwrap()).collect()
    })
}

#[test]
fn subobjects_by_position() {
    let change = |count, position: usize| {
        let (mut pair, members) = holding_members(count);
        pair.server.sync(members[position], &lamp(7)).unwrap();
        pair.tick();
        let packet = pair.down();
        assert_eq!(pair.client.get::<Lamp>(members[position].id()).unwrap().level, 7);
        packet
    };
    let root = || Bits::second_packet(2).section(SYNCED).first_record().is("1").is("1 0 1").is("0 0").is("1");
    check(&change(1, 0), "73fee3fc4f01a0b07dd911", root().level(7).close());
    check(&change(3, 1), "73fee3fc4f01a0b07d6987", root().is("0 1").level(7).is("0").close());
    check(&change(20, 12), "73fee3fc4f01a0b07d19db21", root().is("1").eg(12, 0).level(7).is("0").close());
}

#[test]
fn positions_from_before_a_subobject_left_are_not_read() {
    let (mut pair, members) = holding_members(3);
    pair.server.sync(members[2], &lamp(7)).unwrap();
    pair.tick();
    let late = pair.lose_down();
    pair.server.despawn(members[0]).unwrap();
    pair.tick();
    pair.down();
    assert!(pair.client.handle_packet(pair.now, &late).is_ok());
    assert_eq!(pair.client.objects().count(), 3);
    assert_eq!([1, 2].map(|position| pair.client.get::<Lamp>(members[position].id()).unwrap().level), [0, 7]);
    let only_the_later = Bits::data(1).is("1").u(FIRST_PACKET + 2, 16).is("1").eg(0, 1).is("1").eg(0, 0).eg(0, 1);
    assert_eq!(pair.up(), only_the_later.is("0").is("0 0 0").padded());
}

#[test]
fn motion_notes() {
    let (mut pair, lift) = holding(|server| server.spawn(&Lift::default()).unwrap());
    (0..3).for_each(|_| pair.tick());
    pair.server.sync(lift, &Lift { floor: 4.0, ..Lift::default() }).unwrap();
    pair.server.teleport(lift).unwrap();
    pair.tick();
    let update = Bits::second_packet(5).section(SYNCED).first_record().is("1").is("0").is("1").u(4, 3); // the moving field
    check(&pair.down(), "73fee3fccf0290b1bd5c23", update.is("1").is("1").eg(1, 0).is("1").eg(0, 0).close());
}

#[test]
fn a_snapshot_ahead_of_a_keyed_attachment() {
    let mut pair = Pair::connected(Config::default());
    let object = pair.server.spawn(&lamp(5)).unwrap();
    pair.server.send_on(Target::keyed(object, TargetKey::new(6)), To::Relevant, &Note(9)).unwrap();
    pair.tick();
    let snapshot = Bits::default().eg(1, 12).eg(TICK_TIME, 16).is("0").eg(0, 6).spawn(0, 0).is("0").level(5);

    let objects = Bits::first_packet().first_record().spawn(0, 0).is("0").level(5).is("0");
    let head = objects.blobs().is("0").u(3, 2).u(FIRST_BLOB, 24).is("0");
    let mut whole = head.eg(snapshot.0.len() as u64, 7).is("0");
    whole.0.extend(snapshot.0);
    let target = whole.is("0").blobs().is("0").u(0, 2).is("1").id(0).is("1").eg(6, 2);
    check(
        &pair.down(),
        "71fe190001051c03a42a53fbffdb3300020a08608054850156d5feffb32021",
        target.u(FIRST_BLOB + 1, 24).is("1").eg(0, 0).note(9).close(),
    );
}

#[test]
fn a_spawn_or_a_new_view_that_lacks_a_shown_field_ends_the_connection() {
    let broken = Err(netblob::Violation::BrokenObject.into());
    let mut pair = Pair::connected(Config::default());
    let spawn = Bits::first_packet().first_record().spawn(0, 0).is("0").is("0 0").close();
    assert_eq!(pair.client.handle_packet(pair.now, &spawn.padded()), broken);
    assert_eq!(pair.client.objects().count(), 0);

    let (mut pair, _) = holding_lamp();
    let view = Bits::second_packet(2).section(SYNCED).first_record().is("0 0 0 0").is("1 0").eg(0b100, 0);
    assert_eq!(pair.client.handle_packet(pair.now, &view.is("0").is("0 0").close().padded()), broken);
}
