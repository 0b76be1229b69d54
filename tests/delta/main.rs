//! Deltas between two values: that they restore the new one, what they cost, and their bytes.

mod collections;
mod golden;
mod hostile;
mod motion;
mod packets;
mod prediction;
mod round_trip;
mod sample;
#[path = "../types/world.rs"]
#[allow(dead_code)]
mod world;

use std::fmt::Debug;

use netblob::{DeltaCodec, Replicated};

/// What a receiver would hold of `value`.
fn quantized<T: Replicated + Clone>(value: &T) -> T {
    let mut value = value.clone();
    netblob::quantize_object(&mut value);
    value
}

/// The delta from `old` to `new`, after checking that it does turn one into the other.
#[track_caller]
fn delta<T: Replicated + Clone + PartialEq + Debug>(old: &T, new: &T) -> Vec<u8> {
    let bytes = DeltaCodec::new().encode(old, new).unwrap().to_vec();
    let mut copy = quantized(old);
    DeltaCodec::new().apply(&mut copy, &bytes).unwrap();
    assert_eq!(copy, quantized(new));
    bytes
}
