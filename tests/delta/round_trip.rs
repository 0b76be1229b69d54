//! A delta gives exactly the new value's quantized state, and little more is sent than what changed.

use fastrand::Rng;
use netblob::{DeltaCodec, Replicated};

use crate::sample::Sample;
use crate::{delta, quantized};

#[test]
fn a_chain_of_deltas_never_drifts() {
    let (mut sender, mut receiver) = (DeltaCodec::new(), DeltaCodec::new());
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let mut value = Sample::random(&mut rng);
        let mut copy = quantized(&value);
        for _ in 0..50 {
            let old = value.clone();
            (0..1 << rng.u8(..7)).for_each(|_| value.change(&mut rng));
            receiver.apply(&mut copy, sender.encode(&old, &value).unwrap()).unwrap();
            assert_eq!(copy, quantized(&value), "seed {seed}");
        }
    }
}

#[test]
fn the_ends_of_every_number_reach_each_other() {
    #[derive(Replicated, Clone, Debug, PartialEq)]
    struct Ends {
        wide: [i64; 2],
        #[net(varint)]
        signed: i64,
        #[net(varint)]
        unsigned: u64,
        #[net(step = 0.01, rate = rate)]
        far: f64,
        #[net(rate = far_rate)]
        exact: f32,
        rate: f64,
        #[net(step = 1000.0)]
        far_rate: f64,
    }
    let ends = |wide, unsigned, float: f64| Ends {
        wide: [wide, 0],
        signed: wide,
        unsigned,
        far: float,
        exact: float as f32,
        rate: float,
        far_rate: float,
    };
    let all = [
        ends(i64::MIN, 0, f64::MIN),
        ends(i64::MAX, u64::MAX, f64::INFINITY),
        ends(0, 1 << 63, 0.0),
        ends(-1, 1, 1e30),
    ];
    for old in &all {
        all.iter().for_each(|new| drop(delta(old, new)));
    }
}

#[test]
fn a_change_under_a_step_costs_what_no_change_does() {
    let old = Sample::default();
    let new = Sample { position: [0.004; 3], ..old.clone() };
    assert_eq!(delta(&old, &new), delta(&old, &old));
    assert_eq!(delta(&old, &old).len(), 1);
}

#[test]
fn one_changed_field_of_a_hundred_takes_two_bytes() {
    macro_rules! ten {
        ($name:ident, $(#[$attribute:meta])? $type:ty) => {
            #[derive(Replicated, Clone, Debug, Default, PartialEq)]
            struct $name {
                $(#[$attribute])? a: $type, $(#[$attribute])? b: $type, $(#[$attribute])? c: $type, $(#[$attribute])? d: $type,
                $(#[$attribute])? e: $type, $(#[$attribute])? f: $type, $(#[$attribute])? g: $type, $(#[$attribute])? h: $type,
                $(#[$attribute])? i: $type, $(#[$attribute])? j: $type,
            }
        };
    }
    ten!(Ten, u32);
    ten!(
        Hundred,
        #[net(flatten)]
        Ten
    );

    let (old, mut new) = (Hundred::default(), Hundred::default());
    new.i.c += 1;
    assert_eq!(delta(&old, &new).len(), 2);

    for ten in [&mut new.a, &mut new.g, &mut new.j] {
        (ten.a, ten.d, ten.e, ten.f, ten.j) = (1, 1, 1, 1, 1);
    }
    assert_eq!(delta(&old, &new).len(), (1 + 100 + 16 * 4usize).div_ceil(8));
}

#[test]
fn applying_reports_notify_fields_and_leaves_skipped_ones() {
    #[derive(Replicated)]
    struct Unit {
        #[net(notify)]
        health: u8,
        #[net(skip)]
        flash: f32,
    }
    let mut codec = DeltaCodec::new();
    let mut unit = Unit { health: 9, flash: 0.5 };
    let bytes = codec.encode(&unit, &Unit { health: 4, flash: 1.0 }).unwrap().to_vec();
    let changes = codec.apply(&mut unit, &bytes).unwrap();
    assert!(matches!(changes[..], [UnitChange::Health { old: 9 }]));
    assert_eq!((unit.health, unit.flash), (4, 0.5));
}
