//! The bytes of docs/wire-format-deltas.md. Each case is spelled out from that page, part by part.

use std::collections::BTreeMap;

use netblob::{BitWriter, NetBlob, Replicated};

use crate::delta;
use crate::packets::{Update, update};

/// Packs parts written as `value:bits`, or `egK=value` for an exp-Golomb code of order K.
pub fn bits(parts: &str) -> Vec<u8> {
    let mut bytes = vec![0; 64 + parts.len()];
    let mut writer = BitWriter::new(&mut bytes);
    for part in parts.split_whitespace() {
        let (left, right) = part.split_once([':', '=']).unwrap();
        match left.strip_prefix("eg") {
            Some(order) => writer.write_golomb(right.parse().unwrap(), order.parse().unwrap()),
            None => writer.write_bits(left.parse().unwrap(), right.parse().unwrap()),
        }
    }
    let len = writer.finish().unwrap();
    bytes.truncate(len);
    bytes
}

#[derive(Replicated, Clone, Debug, Default, PartialEq)]
struct Numbers {
    small: u8,
    score: u16,
    vector: [i32; 3],
}

#[test]
fn numbers() {
    let to = |small, score, vector| delta(&Numbers::default(), &Numbers { small, score, vector });
    assert_eq!(to(200, 0, [0; 3]), bits("1:3 200:8"));
    assert_eq!(to(0, u16::MAX, [0; 3]), bits("2:3 1:3"));
    // Zigzagged, 100 is 200: a width of 8, and 72 under the top bit.
    assert_eq!(to(0, 100, [0; 3]), bits("2:3  4:3 1:2  72:7"));
    assert_eq!(to(0, 0, [1, -2, 0]), bits("4:3  2:3  2:2 3:2 0:2"));
    // Lengths of 2, 8 and 0: drops of 6 before the largest and of 0 after it.
    assert_eq!(to(0, 0, [1, 100, 0]), bits("4:3  4:3 1:2  1:1 0:1  2:2 1:1 0:1 0:1  72:7  0:2 0:1"));
    assert_eq!(to(0, 0, [0, 0, 1 << 23]), bits("4:3  7:3 3:2 3:4  3:2  0:3 0:3 0:24"));
    assert_eq!(to(200, 100, [1, 100, 0]), [0x47, 0x66, 0x48, 0x96, 0x41, 0x02]);
}

#[test]
fn masks() {
    #[derive(Replicated, Clone, Debug, Default, PartialEq)]
    struct Nine(bool, bool, bool, bool, bool, bool, bool, bool, bool);
    let none = Nine::default();
    assert_eq!(delta(&none, &none), bits("1:1 9:4"));
    assert_eq!(delta(&none, &Nine { 7: true, ..none }), bits("1:1 7:4 0:1  1:1"));
    assert_eq!(delta(&none, &Nine { 0: true, 8: true, ..none }), bits("0:1 257:9  1:1 1:1"));
}

#[test]
fn predicted_numbers() {
    #[derive(Replicated, Clone, Debug, PartialEq)]
    struct Mover {
        #[net(step = 0.01, rate = speed)]
        place: f32,
        #[net(range = -512.0..=512.0, step = 0.5)]
        speed: f32,
    }
    let to = |place, speed| delta(&Mover { place: 1.004, speed: 300.2 }, &Mover { place, speed });
    assert_eq!(to(6.003, 300.0), bits("1:2  1:1 eg3=1  0:3"));
    // The speed comes first. At a mean of 301.5, a 30th of a second is 1,005 steps, and one more is sent.
    assert_eq!(to(11.06, 303.0), bits("3:2  3:3 1:2 4:3  1:1 eg3=3  2:3 0:1"));
    assert_eq!(to(5.69, 300.0), bits("1:2  0:1 1:2 eg3=1  0:3"));
    assert_eq!(to(7.0, 300.0), bits("1:2  0:1 2:2 eg3=1  0:3"));
    assert_eq!(to(0.99, 300.0), bits("1:2  0:1 0:2  1:3"));
}

#[test]
fn turns() {
    #[derive(Replicated, Clone, Debug, PartialEq)]
    struct Wheel {
        #[net(rotation(bits = 12), rate = spin)]
        facing: [f32; 4],
        #[net(step = 0.01)]
        spin: [f32; 3],
    }
    let wheel = |radians: f64, spin| Wheel {
        facing: [0.0, 0.0, (radians / 2.0).sin() as f32, (radians / 2.0).cos() as f32],
        spin: [0.0, 0.0, spin],
    };
    // A step is 1 / (2047 × √2), so 0.004 radians are 5.79 steps.
    assert_eq!(delta(&wheel(0.0, 0.0), &wheel(0.004, 0.0)), bits("1:2  0:3  0:1  3:3 1:2 0:4 0:4 12:4"));
    assert_eq!(delta(&wheel(0.0, 5.0), &wheel(1.0, 5.0)), bits("1:2  1:1 eg3=23  0:1 0:3"));
    assert_eq!(delta(&wheel(0.0, 9.0), &wheel(1.8, 9.0)), bits("1:2  1:1 eg3=23  1:1 2:2 0:3"));
}

#[test]
fn edits() {
    #[derive(Replicated, Clone, Debug, PartialEq)]
    struct Bag {
        list: Vec<u8>,
        map: BTreeMap<u8, u8>,
    }
    let old = Bag { list: vec![1, 2, 3, 4, 5], map: [(1, 10), (2, 20)].into() };
    let list = Bag { list: vec![2, 3, 4, 5, 6], ..old.clone() };
    assert_eq!(delta(&old, &list), bits("1:2  1:1 eg3=0 eg0=1 eg0=0  1:1 eg3=4 eg0=0 eg0=1 6:8  0:1"));
    let map = Bag { map: [(1, 10), (2, 21)].into(), ..old.clone() };
    assert_eq!(delta(&old, &map), bits("2:2  1:1 eg3=3 eg0=1 eg0=1 21:8  0:1"));
}

#[derive(Replicated)]
struct One<T>(T);

#[test]
fn nested_fields_and_variants() {
    #[derive(NetBlob)]
    enum Shot {
        Miss,
        Hit(u64, u8, Box<u32>),
    }
    let hit = |small, boxed| One(Shot::Hit(5, small, Box::new(boxed)));
    // The mask; differences; the tag; the second field, which is narrow.
    assert_eq!(update(&hit(1, 9), &hit(2, 9)), Update::of("1:1  1:1  1:1  0:1 1:1 2:8 0:1"));
    // The third field; differences of the box, and of its number; a residual of 1.
    assert_eq!(update(&hit(1, 9), &hit(1, 10)), Update::of("1:1  1:1  1:1  0:2 1:1  1:1 1:1  2:3 0:1"));
    assert_eq!(update(&hit(1, 9), &One(Shot::Miss)), Update::of("1:1  0:1  0:1"));
}

#[test]
fn nested_indices_of_many_parts() {
    let wide = |last| One((0u64, 0u8, 0u8, 0u8, 0u8, 0u8, 0u8, last, 0u8));
    assert_eq!(update(&wide(0u8), &wide(3)), Update::of("1:1  1:1  1:1 eg0=7 3:8  0:1"));
    let lanes = |last| One((0u8, [0u32, 0, 0, 0, last]));
    assert_eq!(update(&lanes(0), &lanes(1)), Update::of("1:1  1:1  0:1 1:1  1:1  0:1 1:1  2:3 0:1"));
}

#[test]
fn nested_edits() {
    let list = |items: &[u8]| One([&[0xff; 9], items].concat());
    let edit = "1:1  1:1  1:1 eg3=9 eg0=1 eg0=0 eg0=1 7:8 8:8  1:1 eg3=2 eg0=0 eg0=1 eg0=0  0:1";
    assert_eq!(update(&list(&[1, 2, 3, 4, 5]), &list(&[7, 8, 2, 3, 5])), Update::of(edit));
    // Differences would be longer than the length and the item.
    assert_eq!(update(&One(vec![1u8]), &One(vec![2])), Update::of("1:1  0:1  eg2=1 2:8"));
    // An entry's differences: its value, and not its key.
    let map = |value| One(BTreeMap::from([(1u64, 1u8), (2, value)]));
    assert_eq!(update(&map(2), &map(3)), Update::of("1:1  1:1  1:1 eg3=1 eg0=1 eg0=0 eg0=0  1:1 0:1 1:1 3:8  0:1"));
}
