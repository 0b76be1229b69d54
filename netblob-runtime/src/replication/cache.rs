//! Encode once: the bodies of this tick, in a table that the writers of all threads fill and read without waiting.

use std::sync::OnceLock;

use super::body::{Body, Key};

/// How many places a key may take. If all hold other keys, its body is encoded again by whoever needs it.
const PROBES: usize = 8;

const SMALLEST: usize = 64;

#[derive(Default)]
pub(super) struct Cache {
    places: Vec<OnceLock<(Key, Body)>>,
    /// How many places this tick uses: a power of two, so that emptying them costs what the tick did.
    len: usize,
}

impl Cache {
    /// Empties the table if it was `used`, and sizes it for about `expected` bodies.
    pub(super) fn reset(&mut self, used: bool, expected: usize) {
        if used {
            self.places[..self.len].iter_mut().for_each(|place| _ = place.take());
        }
        self.len = (expected * 2).next_power_of_two().max(SMALLEST);
        if self.places.len() < self.len {
            self.places.resize_with(self.len, OnceLock::new);
        }
    }

    /// The body for a key. `spare` holds it if the table cannot.
    #[inline]
    pub(super) fn get<'a>(&'a self, key: Key, spare: &'a mut Option<Body>, encode: impl FnOnce() -> Body) -> &'a Body {
        let mixed = u64::from(key.root) ^ (key.acked << 24) ^ (u64::from(key.view.0) << 44);
        let start = (mixed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 1 >> (63 - self.len.trailing_zeros())) as usize;
        let mut encode = Some(encode);
        for place in (start..start + PROBES).map(|at| &self.places[at & (self.len - 1)]) {
            let (found, body) = place.get_or_init(|| (key, encode.take().expect("a place that we fill has our key")()));
            if *found == key {
                return body;
            }
        }
        spare.insert(encode.expect("no place was filled")())
    }
}
