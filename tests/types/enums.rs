//! Enums as objects.

use netblob::{NetBlob, Replicated, Tracked};

use crate::session::{Session, replicates};

#[derive(Replicated, Clone, Debug, PartialEq)]
#[net(notify)]
enum Door {
    Shut,
    Moving {
        #[net(step = 0.25, interpolate)]
        opening: f32,
        pushers: Vec<u32>,
        #[net(skip)]
        creak: u8,
    },
    Locked(#[net(bits = 4)] u8),
}

fn moving(opening: f32, creak: u8) -> Door {
    Door::Moving { opening, pushers: (0..500).collect(), creak }
}

#[test]
fn an_enum_replicates_through_its_variants() {
    replicates(&[Door::Shut, moving(0.5, 0), moving(1.0, 0), Door::Locked(3), Door::Locked(4), Door::Shut]);
}

#[test]
fn within_a_variant_only_the_changed_field_is_sent_and_local_ones_stay() {
    let mut session = Session::new(&moving(0.5, 0));
    let mut copy = moving(0.5, 9);
    assert!(session.send(&moving(0.75, 0)) < 30);
    assert_eq!(session.apply(&mut copy), [DoorChange::Value { old: moving(0.5, 0) }]);
    assert_eq!(copy, moving(0.75, 9));
    session.send(&Door::Shut);
    assert_eq!(session.apply(&mut copy), [DoorChange::Value { old: moving(0.75, 9) }]);
}

#[test]
fn fields_of_one_variant_are_interpolated() {
    assert!(Door::LAYOUT.fields().all(|field| field.interpolate && field.name == "value"));
    let mut door = moving(1.0, 0);
    netblob_core::internal::blend(&mut door, &moving(3.0, 0), 0.25);
    netblob_core::internal::blend(&mut door, &Door::Shut, 0.5);
    assert_eq!(door, moving(1.5, 0));
}

#[test]
fn an_enum_can_be_tracked() {
    let mut door = Tracked::new(Door::Shut);
    let mut session = Session::new(&*door);
    session.net.server.sync_tracked(session.object, &mut door).unwrap();
    door.set_value(Door::Locked(5));
    session.net.server.sync_tracked(session.object, &mut door).unwrap();
    session.run(5);
    assert_eq!(session.get(), Door::Locked(5));
}

#[test]
fn an_enum_can_be_generic_recursive_flattened_and_a_blob_too() {
    #[derive(NetBlob, Replicated, Clone, Debug, PartialEq)]
    #[net(notify = always)]
    enum Plan<T> {
        Do(T),
        Then(Box<Self>, #[net(varint)] u32),
    }

    #[derive(Replicated, Clone, Debug, PartialEq)]
    struct Robot(u8, #[net(flatten)] Plan<String>);

    let plan = |step: &str, wait| Plan::Then(Box::new(Plan::Do(step.to_owned())), wait);
    replicates(&[plan("dig", 1), plan("fill", 1), plan("fill", 900)]);
    replicates(&[Robot(1, plan("dig", 1)), Robot(1, Plan::Do("rest".into()))]);
}
