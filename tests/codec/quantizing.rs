//! What a game sees of the quantizers. Their rules are property-tested in `netblob-core`.

use std::sync::Arc;

use netblob::NetBlob;

use crate::common::{round_trip, sent};

#[test]
fn the_top_of_a_range_past_the_floats_precision_leaves_the_next_field_whole() {
    #[derive(NetBlob, Debug, PartialEq)]
    struct Odd(#[net(range = 0..=8_388_609, step = 1)] f32, bool);
    #[derive(NetBlob, Debug, PartialEq)]
    struct Full(#[net(range = 0..=16_777_215, step = 1)] [f32; 2], bool);

    for flag in [false, true] {
        assert_eq!(round_trip(Odd(8_388_609.0, flag)), 25);
        assert_eq!(round_trip(Full([16_777_215.0, 16_777_213.0], flag)), 49);
    }
}

#[test]
fn the_identity_and_zero_in_a_symmetric_range_are_exact() {
    #[derive(NetBlob, Debug, PartialEq)]
    struct Rest(
        #[net(rotation(bits = 9))] [f32; 4],
        #[net(range = -3.3..=3.3, bits = 8)] f32,
        #[net(range = -1.0..=1.0, step = 0.4)] f64,
    );
    round_trip(Rest([0.0, 0.0, 0.0, 1.0], 0.0, 0.0));
}

#[test]
fn a_step_given_as_an_f32_constant_adds_no_code() {
    const STEP: f32 = 0.01;

    #[derive(NetBlob, Debug, PartialEq)]
    struct Speed(#[net(range = 0.0..=163.83, step = STEP)] f32);
    assert_eq!(round_trip(Speed(163.83)), 14);
}

#[test]
fn floats_saturate_and_nan_is_the_value_nearest_zero() {
    #[derive(NetBlob, Debug, PartialEq)]
    struct Gauges(#[net(range = 2.0..=5.0, bits = 6)] [f32; 3], #[net(range = -9.0..=-4.0, step = 0.3)] f64);

    assert_eq!(sent(&Gauges([-1.0, f32::INFINITY, f32::NAN], f64::NAN)), Gauges([2.0, 5.0, 2.0], -4.0));
}

#[derive(NetBlob, Clone, Debug, PartialEq)]
enum Shot {
    Miss,
    Hit {
        #[net(step = 0.1)]
        at: Arc<[f32; 2]>,
        #[net(angle(bits = 6))]
        spin: Option<f32>,
        #[net(normal(bits = 7))]
        bounces: Vec<[f32; 3]>,
        exact: f32,
        #[net(skip)]
        drawn: bool,
    },
}

#[test]
fn rounding_in_place_gives_what_a_client_gets_and_keeps_skipped_fields() {
    let at = Arc::new([1.234, -9.87]);
    let shot =
        |drawn| Shot::Hit { at: at.clone(), spin: Some(7.0), bounces: vec![[1.0, 2.0, -3.0]], exact: 0.1, drawn };
    let mut shots = [shot(false), shot(true), Shot::Miss];
    netblob::quantize(&mut shots);
    assert_ne!(shots[0], shot(false));
    assert_eq!(shots[0], sent(&shot(false)));
    assert!(matches!(shots[1], Shot::Hit { drawn: true, .. }));
    assert_eq!(*at, [1.234, -9.87]);
}
