//! The codes of a packet's masks, times and numbers: their bits, that they lose nothing, and what motion costs in them.

use fastrand::Rng;
use netblob::{DecodeErrorKind, Replicated};

use crate::packets::{Ends, Update};
use crate::sample::Sample;

/// The tables of docs/wire-format-deltas.md.
const TABLES: [(&str, &str); 10] = [
    ("coarse", "43344444555555556666777766"),
    ("fine", "75555555555554333456677766"),
    ("steady", "22236777788888888888888886"),
    ("relative", "77654333345444578888888876"),
    ("unknown", "244444444455666747"),
    ("unknown'", "233445567666555637"),
    ("busy", "133445667778888868"),
    ("busy'", "222445667778888868"),
    ("quiet", "455443333445688848"),
    ("quiet'", "333433346678888848"),
];

/// As [`Update::of`], with `table/symbol` for a prefix code.
fn spelled(parts: &str) -> Update {
    let spell = |part: &str| {
        let Some((table, symbol)) = part.split_once('/') else { return part.to_owned() };
        let lengths = TABLES.iter().find(|(name, _)| *name == table).unwrap().1.bytes().map(|digit| digit - b'0');
        let keys: Vec<_> = lengths.zip(0usize..).collect();
        let own = keys[symbol.parse::<usize>().unwrap()];
        let earlier: u32 = keys.iter().filter(|&&key| key < own).map(|(len, _)| 1 << (own.0 - len)).sum();
        format!("{}:{}", earlier.reverse_bits() >> (32 - own.0), own.0)
    };
    Update::of(&parts.split_whitespace().map(spell).collect::<Vec<_>>().join(" "))
}

/// The update of these fields and its length in bits, after checking that it turns `old` into `new`.
#[track_caller]
fn update_of<T: Replicated>(fields: &[usize], old: &T, new: &T) -> (Update, usize) {
    let ends = Ends::new::<T>();
    let (old, new) = (ends.state(old), ends.state(new));
    let update = ends.write_only(fields, &old, &new);
    assert!(ends.read(Some(&old), &update).unwrap() == new);
    let (bits, _) = ends.skip(true, &update).unwrap();
    (update, bits)
}

#[derive(Replicated)]
struct Vector([i32; 3]);

#[test]
fn lengths() {
    let to = |vector| update_of(&[0], &Vector([0; 3]), &Vector(vector)).0;
    assert_eq!(to([1, -2, 0]), spelled("1:1  coarse/2 2:2 3:2 0:2"));
    assert_eq!(to([1, 100, 0]), spelled("1:1  coarse/8  unknown/6 0:1  unknown/0 72:7  unknown'/16"));
    assert_eq!(to([0, 0, 1 << 23]), spelled("1:1  coarse/24 25:7  unknown/16  unknown/16  0:24"));
    assert_eq!(to([1 << 20, 1, 0]), spelled("1:1  coarse/22  unknown/0 0:21  unknown'/17 2:7 0:1  unknown'/16"));
}

#[test]
fn a_width_or_a_length_that_cannot_be_is_refused() {
    let ends = Ends::new::<Vector>();
    for parts in ["coarse/24 33:7", "coarse/25", "coarse/5 unknown/6", "coarse/5 unknown/17 6:7"] {
        let refusal = ends.skip(true, &spelled(&format!("1:1 {parts} 0:64 0:64"))).unwrap_err();
        assert_eq!(refusal.kind(), DecodeErrorKind::OutOfRange, "{parts}");
    }
}

#[test]
fn masks_and_times() {
    #[derive(Replicated)]
    struct Mover {
        #[net(step = 0.01, rate = speed)]
        place: f32,
        #[net(range = -512.0..=512.0, step = 0.5)]
        speed: f32,
        lives: u8,
    }
    let old = Mover { place: 1.0, speed: 300.0, lives: 0 };
    let to = |fields, place, speed, lives| update_of(fields, &old, &Mover { place, speed, lives }).0;
    assert_eq!(to(&[2], 1.0, 300.0, 7), spelled("0:2 4:3  7:8"));
    assert_eq!(to(&[0], 6.0, 300.0, 0), spelled("0:1 1:1 1:2  2:5  steady/0"));
    assert_eq!(to(&[0], 76.0, 300.0, 0), spelled("0:1 1:1 1:2  27:5 eg3=3  steady/0"));
    assert_eq!(to(&[0], 0.99, 300.0, 0), spelled("0:1 1:1 1:2  0:5  fine/1"));
    assert_eq!(to(&[0, 1], 11.06, 303.0, 0), spelled("1:1  coarse/4 4:3  4:5  steady/0"));
    // A 30th of a second at a mean of 350 is 1,167 steps, and the lead adds 42. The expected width is 9.
    assert_eq!(to(&[0, 1], 13.09, 400.0, 0), spelled("1:1  coarse/9 144:8  4:5  relative/11 0:1"));
    assert_eq!(to(&[0, 1], 12.67, 400.0, 0), spelled("1:1  coarse/9 144:8  28:5 eg3=3  relative/13"));
}

#[test]
fn a_rate_hints_at_its_lanes() {
    #[derive(Replicated)]
    struct Puck {
        #[net(step = 1.0, rate = velocity)]
        position: [f32; 2],
        #[net(step = 1.0)]
        velocity: [f32; 2],
    }
    let old = Puck { position: [0.0; 2], velocity: [0.0; 2] };
    let (update, _) = update_of(&[0, 1], &old, &Puck { position: [20.0, 130.0], velocity: [0.0, 2400.0] });
    assert_eq!(update, spelled("1:1  fine/13 unknown/16 704:12  12:5  relative/7 quiet/0 8:5 busy'/16"));
}

#[test]
fn a_turn_names_its_omitted_component_only_if_the_spin_does_not_tell_it() {
    #[derive(Replicated)]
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
    let turn = |from, to, spin| update_of(&[0], &wheel(from, spin), &wheel(to, spin)).0;
    assert_eq!(turn(0.0, 1.8, 9.0), spelled("0:1 1:1 1:2  24:5  steady/0"));
    // The sent component is expected at 2,049 steps, and is at 2,045.
    assert_eq!(turn(1.569, 1.573, 0.0), spelled("0:1 1:1 1:2  0:5  coarse/25 2:2  coarse/3 0:3 0:3 7:3"));
}

#[test]
fn any_fields_arrive_exactly_and_damage_to_them_is_harmless() {
    let (ends, mut rng) = (Ends::new::<Sample>(), Rng::with_seed(1));
    let mut value = Sample::default();
    for _ in 0..600 {
        let old = ends.state(&value);
        (0..1 << rng.u8(..7)).for_each(|_| value.change(&mut rng));
        let new = ends.state(&value);
        let mut update = ends.write_only(&ends.changed(&old, &new), &old, &new);
        assert!(ends.read(Some(&old), &update).unwrap() == new);
        for _ in 0..5 {
            let at = rng.usize(..update.bytes.len());
            update.bytes[at] ^= 1 << rng.u8(..8);
            if let Ok(state) = ends.read(Some(&old), &update) {
                assert!(ends.restore::<Sample>(&state).velocity.iter().all(|lane| lane.abs() <= 64.0));
            }
        }
    }
}

/// The mean bits of a body's update after 5 ticks of even acceleration. `lead` is the share of a tick's change of velocity
/// that moves the body in that tick.
fn accelerating_bits(hertz: f64, lead: f64) -> usize {
    #[derive(Replicated, Clone)]
    struct Body {
        #[net(step = 0.001, rate = velocity)]
        position: [f64; 3],
        #[net(step = 0.001)]
        velocity: [f64; 3],
    }
    let mut rng = Rng::with_seed(1);
    let bits = (0..100).map(|_| {
        let mut vector = || [(); 3].map(|()| rng.f64() * 200.0 - 100.0);
        let (old, acceleration) = (Body { position: vector(), velocity: vector() }, vector());
        let mut new = old.clone();
        for lane in (0..5).flat_map(|_| 0..3) {
            let change = acceleration[lane] / hertz;
            new.position[lane] += (new.velocity[lane] + lead * change) / hertz;
            new.velocity[lane] += change;
        }
        let only_velocity = Body { position: old.position, ..new.clone() };
        update_of(&[0, 1], &old, &new).1 + 3 - update_of(&[1], &old, &only_velocity).1
    });
    bits.sum::<usize>() / 100
}

#[test]
fn an_accelerating_body_pays_little_for_its_position_whether_it_is_stepped_or_integrated_exactly() {
    for (hertz, lead) in [(120.0, 1.0), (128.0, 1.0), (100.0, 1.0), (120.0, 0.5), (60.0, 0.5)] {
        let bits = accelerating_bits(hertz, lead);
        assert!(bits <= 20, "{bits} bits at {hertz} Hz with a lead of {lead}");
    }
}
