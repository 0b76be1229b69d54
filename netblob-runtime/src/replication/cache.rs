//! Encode once: the bodies of this tick, in a table that the writers of all threads fill and read without waiting.
//!
//! Each root that the tick changed has a home, which its first body takes. Most connections want that one, and find it
//! with no hashing, in the order in which the game synced. Other bodies are hashed.

use std::sync::OnceLock;

use super::body::{Body, Key};

/// How many hashed places a key may take. If all hold other keys, its body is encoded again by whoever needs it.
const PROBES: usize = 8;

const SMALLEST: usize = 64;

type Place = OnceLock<(Key, Body)>;

#[derive(Default)]
pub(super) struct Cache {
    /// By slot. A root that this tick did not change has a stale one, which `housed` gives away.
    home_of: Vec<u32>,
    /// The root of each home.
    housed: Vec<u32>,
    homes: Vec<Place>,
    /// A power of two of them, sized anew in each tick, so that emptying them costs what the tick did.
    hashed: Vec<Place>,
}

impl Cache {
    /// Forgets the last tick's homes.
    pub(super) fn begin_tick(&mut self, slots: usize) {
        self.home_of.resize(slots, 0);
        self.housed.clear();
        self.homes.clear();
    }

    /// Gives a home to a root that the tick has changed.
    #[inline]
    pub(super) fn house(&mut self, root: u32) {
        self.home_of[root as usize] = self.housed.len() as u32;
        self.housed.push(root);
        self.homes.push(Place::new());
    }

    /// Empties the hashed places if any may be `used`, and sizes them for about `expected` bodies.
    pub(super) fn reset(&mut self, used: bool, expected: usize) {
        if used {
            self.hashed.clear();
        }
        self.hashed.resize_with((expected * 2).next_power_of_two().max(SMALLEST), Place::new);
    }

    #[inline]
    fn home(&self, root: u32) -> Option<&Place> {
        let home = *self.home_of.get(root as usize)? as usize;
        self.homes.get(home).filter(|_| self.housed[home] == root)
    }

    fn probes(&self, key: Key) -> impl Iterator<Item = &Place> {
        let len = self.hashed.len();
        let mixed = u64::from(key.root) ^ (key.acked << 24) ^ (u64::from(key.view.0) << 44);
        let start = (mixed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 1 >> (63 - len.trailing_zeros())) as usize;
        (start..start + PROBES).map(move |at| &self.hashed[at & (len - 1)])
    }

    /// The body for a key, if it has been encoded and kept.
    #[inline(always)]
    pub(super) fn find(&self, key: Key) -> Option<&Body> {
        // The key tells whether the home is this root's.
        let home = self.home_of.get(key.root as usize).and_then(|&home| self.homes.get(home as usize)?.get());
        match home {
            Some((found, body)) if *found == key => Some(body),
            _ => self.probes(key).map_while(Place::get).find(|(found, _)| *found == key).map(|(_, body)| body),
        }
    }

    /// The body for a key. `spare` holds it if the table cannot.
    pub(super) fn get<'a>(&'a self, key: Key, spare: &'a mut Option<Body>, encode: impl FnOnce() -> Body) -> &'a Body {
        let mut encode = Some(encode);
        for place in self.home(key.root).into_iter().chain(self.probes(key)) {
            let (found, body) = place.get_or_init(|| (key, encode.take().expect("a place that we fill has our key")()));
            if *found == key {
                return body;
            }
        }
        spare.insert(encode.expect("no place was filled")())
    }
}
