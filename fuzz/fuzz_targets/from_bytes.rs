//! Any bytes decode to an error, or to a value that is within its declaration and encodes stably.
#![no_main]

use netblob::{DeltaCodec, from_bytes, to_bytes};
use netblob_fuzz::{Unit, Value};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(value) = from_bytes::<Value>(bytes) {
        let first = to_bytes(&value).expect("a decoded value is within its declaration");
        let again = from_bytes::<Value>(&first).expect("what was written can be read");
        assert_eq!(to_bytes(&again).unwrap(), first);
    }
    let mut unit = Unit { log: vec![1, 2, 3], velocity: [1.0, -2.0, 64.0], ..Unit::default() };
    let mut codec = DeltaCodec::<Unit>::new();
    if codec.apply(&mut unit, bytes).is_ok() {
        codec.encode(&Unit::default(), &unit).expect("a decoded object is within its declaration");
    }
});
