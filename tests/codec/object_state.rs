//! A replicated struct goes into its untyped state and comes back, as the runtime moves it.

use std::collections::{HashMap, VecDeque};

use bitvec::prelude::*;
use netblob::{
    Audience, Condition, EncodeErrorKind, FieldKind, ItemChange, NetBlob, NetRef, Notify, ObjectId, Replicated,
    Tracked, field,
};
use netblob_core::internal::{self, Export, Plan, Scratch, State};

const TEAM: Audience = Audience::new(3);

#[derive(NetBlob, Clone, Debug, PartialEq)]
struct Item(#[net(bits = 5)] u8, String);

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
struct Stats {
    #[net(range = 0..=100, notify)]
    health: u8,
    #[net(angle(bits = 8), interpolate)]
    aim: f32,
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
struct Player {
    #[net(initial_only, max_len = 32)]
    name: String,
    #[net(step = 0.25, rate = velocity, interpolate, notify)]
    position: [f32; 3],
    #[net(flatten)]
    stats: Stats,
    #[net(range = -64.0..=64.0, step = 0.25)]
    velocity: [f32; 3],
    #[net(rotation(bits = 10), interpolate)]
    facing: [f32; 4],
    #[net(owner_only, max_len = 3, notify)]
    inventory: Vec<Item>,
    #[net(audience = TEAM)]
    target: Option<NetRef>,
    #[net(skip)]
    hit_flash: f32,
    #[net(notify = always)]
    r#type: Option<u16>,
    scores: HashMap<String, i32>,
}

fn player() -> Player {
    Player {
        name: "Ada".into(),
        position: [1.0, -2.5, 3.0],
        stats: Stats { health: 80, aim: 0.0 },
        velocity: [0.25, 0.0, -64.0],
        facing: [0.0, 0.0, 0.0, 1.0],
        inventory: vec![Item(1, "a sword with a long name".into()), Item(2, "rope".into())],
        target: Some(ObjectId::from_parts(4, 1).into()),
        hit_flash: 0.0,
        r#type: Some(9),
        scores: (0..20).map(|score| (format!("round {score}"), score)).collect(),
    }
}

fn capture<T: Replicated>(object: &T) -> State {
    let mut state = Plan::new(T::LAYOUT).blank();
    internal::capture(object, None, &mut state, &mut Scratch::default()).unwrap();
    state
}

fn all() -> BitVec {
    BitVec::repeat(true, 128)
}

#[test]
fn every_kind_of_field_comes_back() {
    #[derive(Replicated, Debug, PartialEq)]
    struct Odd(
        [[i16; 2]; 3],
        [bool; 40],
        [u32; 40],
        #[net(normal(bits = 9))] [[f32; 3]; 2],
        #[net(varint)] i32,
        VecDeque<()>,
        Box<u8>,
        (char, f64),
    );
    let normals = [[0.0, 0.0, -1.0], [1.0, 0.0, 0.0]];
    let odd = Odd([[-1, 2]; 3], [true; 40], [7; 40], normals, -5, [(); 3].into(), 1.into(), ('x', 0.1));
    assert_eq!(internal::restore(&capture(&odd), &all()), Ok(odd));
    assert_eq!(internal::restore(&capture(&player()), &all()), Ok(player()));
}

#[test]
fn the_table_lists_every_sent_field() {
    let fields: Vec<_> = Player::LAYOUT.fields().collect();
    let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
    assert_eq!(names.join(" "), "name position stats.health stats.aim velocity facing inventory target type scores");
    let health = &fields[2];
    assert_eq!((health.handle, health.kind, health.max_bits), (2, FieldKind::Integer, Some(7)));
    assert_eq!(health.notify, Notify::OnChange);
    assert_eq!(fields[7].condition, Condition::Audience(TEAM));
    assert_eq!(Plan::new(Player::LAYOUT).fields()[1].rate, Some(4));
}

#[test]
fn hidden_and_skipped_fields_are_default() {
    let state = capture(&Player { hit_flash: 1.0, ..player() });
    let mut visible = all();
    visible[6..8].fill(false);
    let expected = Player { inventory: vec![], target: None, ..player() };
    assert_eq!(internal::restore(&state, &visible), Ok(expected));
}

#[test]
fn references_stay_beside_the_bits() {
    let mut exports = Vec::new();
    for cell in &capture(&player()).shared {
        cell.for_each_export(|export| exports.push(export.clone()));
    }
    assert_eq!(exports, [Export::Ref(player().target.unwrap())]);
}

#[test]
fn a_capture_changes_only_the_cells_that_differ() {
    let before = capture(&player());
    let (mut after, mut changed) = (before.clone(), player());
    changed.inventory[1].0 = 3;
    internal::capture(&changed, None, &mut after, &mut Scratch::default()).unwrap();
    let equal: Vec<_> = before.shared.iter().zip(&after.shared).map(|(a, b)| a == b).collect();
    assert_eq!(equal, [true, false, true, true]);
    assert_eq!(after.shared[1].items().len(), changed.inventory.len());
    assert_eq!(after, capture(&changed));
}

#[test]
fn a_field_over_its_limit_is_named() {
    let greedy = Player { inventory: vec![Item(0, String::new()); 4], ..player() };
    let error = internal::capture(&greedy, None, &mut capture(&player()), &mut Scratch::default());
    let error = error.unwrap_err();
    assert_eq!(error.kind(), EncodeErrorKind::TooLong { len: 4, max: 3 });
    assert_eq!((error.type_name(), error.field()), (Some("Player"), Some("inventory")));
}

#[test]
fn notify_compares_with_the_games_own_copy_after_quantizing() {
    let mut own = Player { position: [1.01, -2.5, 3.0], hit_flash: 0.5, ..player() };
    own.stats.health = 100;
    own.inventory.pop();
    let (old, mut changes) = (own.inventory.clone(), Vec::new());
    internal::apply(&mut own, &capture(&player()), &all(), &all(), &mut changes).unwrap();
    assert_eq!(own, Player { hit_flash: 0.5, ..player() });
    assert_eq!(netblob::diff(&old, &own.inventory).collect::<Vec<_>>(), [ItemChange::Added(1)]);
    let health = PlayerChange::Stats(StatsChange::Health { old: 100 });
    assert_eq!(changes, [health, PlayerChange::Inventory { old }, PlayerChange::Type { old: Some(9) }]);
}

#[test]
fn only_fields_that_arrived_are_applied() {
    let (mut own, mut arrived) = (Player::default(), bitvec![0; 10]);
    arrived.set(4, true);
    internal::apply(&mut own, &capture(&player()), &all(), &arrived, &mut Vec::new()).unwrap();
    assert_eq!(own, Player { velocity: player().velocity, ..Player::default() });
}

#[test]
fn diff_names_the_keys_of_a_map() {
    let (old, new) = (HashMap::from([(1, 'a'), (2, 'b'), (3, 'c')]), HashMap::from([(2, 'b'), (3, 'x'), (4, 'd')]));
    let mut changes: Vec<_> = netblob::diff(&old, &new).collect();
    changes.sort();
    assert_eq!(changes, [ItemChange::Added(&4), ItemChange::Changed(&3), ItemChange::Removed(&1)]);
}

#[test]
fn blending_takes_the_short_way_round() {
    let (mut from, mut to) = (player(), player());
    (from.stats.aim, to.stats.aim) = (3.0, -2.9);
    (to.position[0], to.velocity[0]) = (5.0, 9.0);
    to.facing = [0.0, 0.0, -(1.0f32.sin()), -(1.0f32.cos())];
    internal::blend(&mut from, &to, 0.25);
    assert_eq!((from.position[0], from.velocity[0]), (2.0, 0.25));
    assert!((from.stats.aim - (3.0 + (std::f32::consts::TAU - 5.9) / 4.0)).abs() < 1e-5);
    assert!((from.facing[2] - 0.25f32.sin()).abs() < 1e-6);
}

#[test]
fn the_audit_names_fields_that_saturate() {
    let mut wild = Player { velocity: [0.0, 65.0, 0.0], ..player() };
    wild.stats.aim = f32::NAN;
    let mut handles = Vec::new();
    internal::saturated(&wild, &mut |handle| handles.push(handle));
    assert_eq!(handles, [3, 4]);
    netblob::quantize_object(&mut wild);
    assert_eq!(wild, Player { velocity: [0.0, 64.0, 0.0], ..player() });
}

#[test]
fn setters_mark_their_fields_and_only_those_are_captured() {
    let mut tracked = Tracked::new(player());
    assert!(Tracked::marks(&tracked).all());
    Tracked::clear_marks(&mut tracked);
    tracked.set_hit_flash(1.0);
    tracked.stats_mut().health = 1;
    tracked.set_type(None);
    assert_eq!(Tracked::marks(&tracked).iter_ones().collect::<Vec<_>>(), [2, 3, 8]);

    let mut state = capture(&Player { name: "Bea".into(), ..player() });
    internal::capture(&*tracked, Some(Tracked::marks(&tracked)), &mut state, &mut Scratch::default()).unwrap();
    assert_eq!(state, capture(&Player { name: "Bea".into(), ..tracked.into_inner() }));
}

#[test]
fn a_field_is_named_through_flattened_structs() {
    assert_eq!(field!(Player, stats).handles(), 2..4);
    assert_eq!(field!(Player, stats.aim).handles(), 3..4);
    assert_eq!(field!(Player, r#type).handles(), 8..9);
}

#[test]
fn a_struct_may_have_more_than_64_fields() {
    macro_rules! wide {
        ($($name:ident)*) => {
            #[derive(NetBlob, Replicated, Debug, Default, PartialEq)]
            struct Wide { $(#[net(bits = 3)] $name: u8),* }
        };
    }
    wide! {
        a0 a1 a2 a3 a4 a5 a6 a7 a8 a9 b0 b1 b2 b3 b4 b5 b6 b7 b8 b9 c0 c1 c2 c3 c4 c5 c6 c7 c8 c9
        d0 d1 d2 d3 d4 d5 d6 d7 d8 d9 e0 e1 e2 e3 e4 e5 e6 e7 e8 e9 f0 f1 f2 f3 f4 f5 f6 f7 f8 f9
        g0 g1 g2 g3 g4 g5 g6 g7 g8 g9
    }
    let mut wide = Tracked::<Wide>::default();
    Tracked::clear_marks(&mut wide);
    wide.set_g9(7);
    assert_eq!(Tracked::marks(&wide).iter_ones().collect::<Vec<_>>(), [69]);
    assert_eq!(internal::restore(&capture(&*wide), &all()).as_ref(), Ok(&*wide));
    assert_eq!(crate::common::round_trip(wide.into_inner()), 210);
}
