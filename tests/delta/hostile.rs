//! Bad bytes give an error and change nothing, or a value within its declaration.

use std::collections::BTreeMap;

use fastrand::Rng;
use netblob::{DecodeErrorKind, DeltaCodec, EncodeErrorKind, NetBlob, Replicated};

use crate::golden::bits;
use crate::packets::{Ends, Update};
use crate::sample::Sample;
use crate::world::World;
use crate::{delta, quantized};

fn random_delta(rng: &mut Rng) -> (Sample, Vec<u8>) {
    let old = quantized(&Sample::random(rng));
    let mut new = old.clone();
    (0..1 << rng.u8(..6)).for_each(|_| new.change(rng));
    let bytes = delta(&old, &new);
    (old, bytes)
}

#[test]
fn every_truncation_and_any_trailing_byte_is_refused() {
    let (mut rng, mut codec) = (Rng::with_seed(4), DeltaCodec::new());
    for _ in 0..30 {
        let (old, bytes) = random_delta(&mut rng);
        let mut value = old.clone();
        for len in 0..bytes.len() {
            assert_eq!(codec.apply(&mut value, &bytes[..len]).err().unwrap().kind(), DecodeErrorKind::Truncated);
        }
        let longer = [&bytes[..], &[0]].concat();
        assert_eq!(codec.apply(&mut value, &longer).err().unwrap().kind(), DecodeErrorKind::Trailing);
        assert_eq!(value, old);
    }
}

#[test]
fn flipped_bits_never_give_a_value_outside_its_declaration() {
    let (mut rng, mut codec) = (Rng::with_seed(5), DeltaCodec::new());
    let mut accepted = 0;
    for _ in 0..50 {
        let (old, bytes) = random_delta(&mut rng);
        for _ in 0..60 {
            let (mut value, mut bytes) = (old.clone(), bytes.clone());
            for _ in 0..=rng.u8(..3) {
                let at = rng.usize(..bytes.len());
                bytes[at] ^= 1 << rng.u8(..8);
            }
            if codec.apply(&mut value, &bytes).is_err() {
                assert_eq!(value, old);
                continue;
            }
            accepted += 1;
            codec.encode(&old, &value).expect("integers and lengths are within their limits");
            assert!(value.velocity.iter().all(|lane| lane.abs() <= 64.0));
            let length: f32 = value.facing.iter().map(|part| part * part).sum();
            assert!((length - 1.0).abs() < 1e-4);
        }
    }
    assert!(accepted > 250, "only {accepted} deltas got as far as a value");
}

#[derive(Replicated, Clone, Default)]
struct Limits {
    #[net(range = 0..=1000)]
    score: u16,
    #[net(max_len = 3)]
    list: Vec<bool>,
    map: BTreeMap<u8, bool>,
    array: [Option<u8>; 20],
}

fn refusal(delta: &str) -> (Option<&'static str>, DecodeErrorKind) {
    let mut value =
        Limits { score: 1000, list: vec![true; 2], map: [(1, true), (2, true)].into(), ..Limits::default() };
    let error = DeltaCodec::new().apply(&mut value, &bits(delta)).err().unwrap();
    assert_eq!(error.type_name(), Some("Limits"));
    (error.field(), error.kind())
}

#[test]
fn a_difference_that_leaves_the_range_is_refused() {
    assert_eq!(refusal("1:4 2:3 0:1"), (Some("score"), DecodeErrorKind::OutOfRange));
}

#[test]
fn edits_past_the_end_of_the_baseline_are_refused() {
    assert_eq!(refusal("2:4 1:1 eg3=2 eg0=1 eg0=0 0:1"), (Some("list"), DecodeErrorKind::OutOfRange));
    let huge = format!("2:4 1:1 eg3=1 eg0={} eg0=0 0:1", u64::MAX);
    assert_eq!(refusal(&huge), (Some("list"), DecodeErrorKind::OutOfRange));
}

#[test]
fn edits_cannot_grow_a_list_past_its_limit() {
    let too_long = |len| (Some("list"), DecodeErrorKind::TooLong { len, max: 3 });
    assert_eq!(refusal("2:4 1:1 eg3=0 eg0=0 eg0=2 3:2 0:1"), too_long(4));
    assert_eq!(refusal("2:4 1:1 eg3=0 eg0=0 eg0=4000000000"), too_long(4_000_000_000));
}

#[test]
fn edits_cannot_shorten_an_array() {
    assert_eq!(refusal("8:4 1:1 eg3=0 eg0=1 eg0=0 0:1"), (Some("array"), DecodeErrorKind::OutOfRange));
}

#[test]
fn edits_cannot_turn_keys_into_values() {
    assert_eq!(refusal("4:4 1:1 eg3=0 eg0=1 eg0=0 0:1"), (Some("map"), DecodeErrorKind::OutOfRange));
}

#[test]
fn damaged_nested_changes_give_an_error_or_a_value_that_can_be_sent() {
    let (mut rng, ends, mut accepted) = (Rng::with_seed(6), Ends::new::<World>(), 0);
    for _ in 0..8 {
        let mut world = World::default();
        (0..40).for_each(|_| world.change(&mut rng));
        let mut held = ends.state(&world);
        for _ in 0..5 {
            let old = ends.state(&world);
            (0..4).for_each(|_| world.change(&mut rng));
            let honest = ends.write(Some(&old), &ends.state(&world));
            for _ in 0..15 {
                let mut update = honest.clone();
                let at = rng.usize(..update.bytes.len().min(48));
                match rng.u8(..8) {
                    0 => update.bytes.truncate(at),
                    1 => update.exports.clear(),
                    _ => update.bytes[at] ^= 1 << rng.u8(..8),
                }
                // The second baseline is what earlier damage has left.
                for base in [&old, &held.clone()] {
                    let Ok(state) = ends.read(Some(base), &update) else { continue };
                    ends.capture(None, &ends.restore::<World>(&state)).expect("it is within its declaration");
                    (held, accepted) = (state, accepted + 1);
                }
            }
        }
    }
    assert!(accepted > 150, "only {accepted} updates got as far as a value");
}

#[derive(Replicated)]
struct One<T>(T);

/// Why this change to the one field of an object is refused.
#[track_caller]
fn nested_refusal<T: netblob::NetValue + 'static>(base: T, change: &str) -> DecodeErrorKind {
    let ends = Ends::new::<One<T>>();
    ends.read(Some(&ends.state(&One(base))), &Update::of(&format!("1:1 {change}"))).unwrap_err().kind()
}

#[test]
fn a_nested_change_must_fit_its_baseline() {
    let out_of_range = DecodeErrorKind::OutOfRange;
    // The differences of `Some`, against `None`.
    assert_eq!(nested_refusal(None::<String>, "1:1 1:1 eg2=0"), out_of_range);
    // Those of `Err` against `Ok`, which has as many fields.
    assert_eq!(nested_refusal(Ok::<u64, String>(7), "1:1 1:1 eg2=0"), out_of_range);
    for counts in
        ["eg3=3 eg0=0 eg0=0", "eg3=2 eg0=1 eg0=0", "eg3=1 eg0=0 eg0=2", &format!("eg3=1 eg0=0 eg0={}", u64::MAX)]
    {
        assert_eq!(nested_refusal(vec![1u8, 2], &format!("1:1 1:1 {counts} eg0=0 0:9")), out_of_range);
    }
    assert_eq!(nested_refusal([0u32; 20], "1:1 1:1 eg3=0 eg0=0 eg0=1 eg0=0 0:1"), out_of_range);
    let wide = (0u64, 0u8, 0u8, 0u8, 0u8, 0u8, 0u8, 0u8, 0u8);
    assert_eq!(nested_refusal(wide, "1:1 1:1 eg0=9 0:9"), out_of_range);

    let ends = Ends::new::<One<Vec<u8>>>();
    let blank = netblob_core::internal::Plan::new(One::<Vec<u8>>::LAYOUT).blank();
    assert_eq!(ends.read(Some(&blank), &Update::of("1:1 1:1 0:1")).unwrap_err().kind(), out_of_range);
}

#[test]
fn a_nested_change_cannot_leave_a_declaration() {
    #[derive(NetBlob)]
    struct Inner(#[net(range = 0..=1000)] u16, #[net(max_len = 2)] Vec<u8>);
    let inner = || Inner(1000, vec![1, 2]);
    assert_eq!(nested_refusal(inner(), "1:1  1:1 1:1 2:3 0:1  0:1"), DecodeErrorKind::OutOfRange);
    let insert = |count| format!("1:1  0:1 1:1  1:1 1:1 eg3=0 eg0=0 eg0=0 eg0={count} 9:8 0:1");
    assert_eq!(nested_refusal(inner(), &insert(1u64)), DecodeErrorKind::TooLong { len: 3, max: 2 });
    assert_eq!(nested_refusal(inner(), &insert(1 << 40)), DecodeErrorKind::TooLong { len: 1 << 40, max: 2 });
}

#[derive(NetBlob, Default)]
struct Chain(Option<Box<Chain>>);

impl Chain {
    fn of(links: usize) -> Self {
        (0..links).fold(Self(None), |rest, _| Self(Some(Box::new(rest))))
    }
}

/// The differences of a `Chain`, of its `Some`, and of the box in that.
const DOWN_ONE_LINK: &str = "1:1 1:1 1:1 1:1 ";

#[test]
fn nested_changes_stop_at_the_depth_limit_with_or_without_a_baseline() {
    let ends = Ends::new::<One<Chain>>();
    let endless = Update { bytes: vec![0xff; 100_000], exports: Vec::new() };
    assert_eq!(ends.skip(true, &endless).unwrap_err().kind(), DecodeErrorKind::TooDeep);
    assert_eq!(ends.read(None, &endless).unwrap_err().kind(), DecodeErrorKind::TooDeep);
    assert_eq!(ends.capture(None, &One(Chain::of(129))).unwrap_err().kind(), EncodeErrorKind::TooDeep);
}

#[test]
fn a_value_cannot_pass_the_depth_limit_in_small_steps() {
    let ends = Ends::new::<One<Chain>>();
    let one_more_link = |links| Update::of(&format!("1:1 {} 0:1 1:1 0:1", DOWN_ONE_LINK.repeat(links)));
    let grow = |state, links| ends.read(Some(&state), &one_more_link(links));
    let deepest = (0..128).try_fold(ends.state(&One(Chain::of(0))), grow).unwrap();
    assert!(deepest == ends.state(&One(Chain::of(128))));
    assert_eq!(grow(deepest, 128).unwrap_err().kind(), DecodeErrorKind::TooDeep);
}

#[test]
fn the_deepest_value_changes_within_a_small_stack() {
    #[derive(NetBlob, Clone)]
    struct Tree(u32, Vec<Option<Tree>>);
    let tree = |leaf| One((0..127).fold(Tree(leaf, vec![None; 300]), |rest, _| Tree(7, vec![Some(rest)])));
    let ends = Ends::new::<One<Tree>>();
    let (old, new) = with_stack(16 << 20, || (ends.state(&tree(1)), ends.state(&tree(2))));
    with_stack(1 << 20, || {
        let (whole, change) = (ends.write(None, &old), ends.write(Some(&old), &new));
        let received = ends.read(Some(&ends.read(None, &whole).unwrap()), &change).unwrap();
        assert!(received == new && change.bytes.len() < 300);
    });
}

fn with_stack<T: Send>(bytes: usize, run: impl FnOnce() -> T + Send) -> T {
    let builder = std::thread::Builder::new().stack_size(bytes);
    std::thread::scope(|scope| builder.spawn_scoped(scope, run).unwrap().join().unwrap())
}

/// A bit on the wire, and 8 KiB in memory.
type Large = Option<[u64; 1024]>;

#[test]
fn a_value_cannot_pass_the_allocation_budget_in_small_steps() {
    type Rows = One<Vec<Vec<Large>>>;
    let ends = Ends::new::<Rows>();
    let one_more_row = Update::of("1:1 1:1  1:1 eg3=0 eg0=0 eg0=0 eg0=1  eg2=7 0:6 0:64  0:1");
    let (mut state, mut rows) = (ends.state::<Rows>(&One(Vec::new())), 0);
    let error = loop {
        match ends.read(Some(&state), &one_more_row) {
            Ok(next) if rows < 100 => (state, rows) = (next, rows + 1),
            outcome => break outcome.map(drop).unwrap_err(),
        }
    };
    assert_eq!(error.kind(), DecodeErrorKind::OverBudget);
    // The sender's limit is the very same.
    let mut value: Rows = ends.restore(&state);
    assert!(ends.capture(None, &value).unwrap() == state);
    value.0.push(vec![None; 64]);
    assert_eq!(ends.capture(None, &value).unwrap_err().kind(), EncodeErrorKind::OverBudget);
}

#[test]
fn a_short_change_allocates_little_whatever_it_claims() {
    let empty_items = "1:1 eg3=0 eg0=0 eg0=0 eg0=60000 ".to_owned() + &"eg2=16 32767:15 ".repeat(400);
    let memory = allocation_counter::measure(|| {
        let huge_row = "1:1 1:1 eg3=0 eg0=0 eg0=0 eg0=1 eg2=16 32767:15";
        assert_eq!(nested_refusal(Vec::<Vec<Large>>::new(), huge_row), DecodeErrorKind::OverBudget);
        let many_rows = "1:1 1:1 eg3=0 eg0=0 eg0=0 eg0=65535";
        assert_eq!(nested_refusal(Vec::<Vec<Large>>::new(), many_rows), DecodeErrorKind::Truncated);
        let nested = format!("1:1 1:1 {empty_items}");
        assert_eq!(nested_refusal((Vec::<Vec<()>>::new(),), &nested), DecodeErrorKind::OverBudget);
    });
    assert!(memory.bytes_max < 1 << 20, "{} bytes", memory.bytes_max);
}

#[test]
fn a_change_that_the_receivers_budget_would_refuse_is_sent_in_full() {
    // The long list's bits earn the budget for the large items, and a change that adds only those would not.
    let with_large = |count| One((vec![0u64; 4000], vec![Large::None; count]));
    assert!(crate::packets::update(&with_large(0), &with_large(10)).bytes.len() < 10);
    assert!(crate::packets::update(&with_large(0), &with_large(400)).bytes.len() > 32_000);
}
