//! Each root's small differences, ready to be copied into packets.
//!
//! A difference depends on its baseline only through how many of the root's changes that baseline lacks. So a few places,
//! one for each count, serve connections at any round trip. They stay filled until the root changes, so resends find
//! them too. Threads that fill a place at once all write the same values, so it needs no lock.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use netblob_core::BitWriter;
use netblob_core::internal::Code;
use prefetch_index::prefetch_index;

use super::body::{Body, Key};
use crate::packet::payload::Payload;
use crate::replication::format::view::View;
use crate::replication::ids::Slot;
use crate::tick::Tick;

const PLACES: usize = 5;
/// The 32-bit words of a body, after its first.
const TAIL: usize = 6;

// A place holds a label in its low half, and the body's first word in its high half. It is zero while empty.
const BIT_LEN: u64 = 0xFF;
const FILLED: u64 = 1 << 8;
const ANY_VIEW: u64 = 1 << 9;
const HAS_MEMBERS: u64 = 1 << 10;
/// The 16 bits from here: for how many ticks after the change the body is right.
const LIFE_SHIFT: u32 = 16;

/// One cache line.
#[derive(Default)]
#[repr(align(64))]
struct Row {
    /// The last tick at which the root changed.
    changed: u64,
    /// How many ticks before that it changed, newest first, or the greatest number if more.
    earlier: [u16; PLACES],
    places: [AtomicU64; PLACES],
}

/// Written before its place.
type Tail = [AtomicU32; TAIL];

/// By slot.
#[derive(Default)]
pub(crate) struct DeltaCache {
    rows: Vec<Row>,
    tails: Vec<[Tail; PLACES]>,
}

/// A cached difference. It has no exports.
#[derive(Clone, Copy)]
pub(crate) struct CachedDelta {
    place: u64,
    root: usize,
    at: usize,
}

impl Row {
    /// The place for a baseline: the number of changes before the last one that it lacks.
    #[inline(always)]
    fn place_for(&self, Tick(acked): Tick) -> Option<usize> {
        // Huge if it does not lack the last one either.
        let lag = self.changed.wrapping_sub(acked).wrapping_sub(1);
        let lacks = |age: &u16| u64::from(*age) <= lag;
        if !lacks(&self.earlier[0]) {
            return Some(0);
        }
        Some(self.earlier.iter().filter(|age| lacks(age)).count()).filter(|&at| at < PLACES)
    }
}

impl DeltaCache {
    pub(crate) fn add(&mut self, slot: Slot, Tick(born): Tick) {
        let len = self.rows.len().max(slot.index() + 1);
        self.rows.resize_with(len, Row::default);
        self.tails.resize_with(len, Default::default);
        self.rows[slot] = Row { changed: born, ..Row::default() };
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, root: Slot) {
        prefetch_index(&self.rows, root.index());
    }

    /// Notes that something which a root's updates show has changed at `tick`.
    #[inline]
    pub(crate) fn on_change(&mut self, root: Slot, Tick(tick): Tick) {
        let Row { changed, earlier, .. } = &mut self.rows[root];
        if tick > *changed {
            let gap = u16::try_from(tick - *changed).unwrap_or(u16::MAX);
            earlier.copy_within(..PLACES - 1, 1);
            earlier[0] = 0;
            earlier.iter_mut().for_each(|age| *age = age.saturating_add(gap));
            *changed = tick;
        }
        self.clear(root);
    }

    #[inline]
    pub(crate) fn clear(&mut self, root: Slot) {
        self.rows[root].places = Default::default();
    }

    /// The difference from the baseline `acked`, for a replica that allows differences. If a conditional field has
    /// changed, only the common view is served.
    #[inline(always)]
    pub(crate) fn get(
        &self,
        root: Slot,
        Tick(acked): Tick,
        is_common_view: bool,
        Tick(tick): Tick,
    ) -> Option<CachedDelta> {
        let row = &self.rows[root];
        let at = row.place_for(Tick(acked))?;
        let place = row.places[at].load(Acquire);
        let serves = place & ANY_VIEW != 0 || (is_common_view && place & FILLED != 0);
        let is_live = tick == row.changed || tick - row.changed <= u64::from((place >> LIFE_SHIFT) as u16);
        (serves && is_live).then_some(CachedDelta { place, root: root.index(), at })
    }

    /// Takes a body that was encoded at `tick`, and says whether it could.
    #[inline]
    pub(crate) fn put(&self, key: Key, body: &Body, Tick(tick): Tick, history: u16) -> bool {
        let row = &self.rows[key.root];
        let Some(at) = key.acked.and_then(|acked| row.place_for(acked)) else { return false };
        // The client drops a baseline when the history drops the first change after it.
        let first_change = at.checked_sub(1).map_or(0, |at| row.earlier[at]);
        let life = u64::from(if body.is_dated { 0 } else { history.saturating_sub(first_change).saturating_sub(1) });
        let bit_len = body.payload.bit_len();
        let is_small = bit_len <= (1 + TAIL) * 32 && body.payload.exports().is_empty();
        let suits_any_view = body.conditions | View::ALWAYS == View::ALWAYS;
        let is_served = suits_any_view || key.view == View::COMMON;
        if body.absolute || !is_small || !is_served || tick - row.changed > life {
            return false;
        }
        let mut words = [[0; 4]; 1 + TAIL];
        words.as_flattened_mut()[..bit_len.div_ceil(8)].copy_from_slice(body.payload.bytes());
        let [first, rest @ ..] = words.map(u32::from_le_bytes);
        for (word, bits) in self.tails[key.root][at].iter().zip(rest).take(bit_len.saturating_sub(1) / 32) {
            word.store(bits, Relaxed);
        }
        let any_view = if suits_any_view { ANY_VIEW } else { 0 };
        let members = if body.has_members { HAS_MEMBERS } else { 0 };
        let label = life << LIFE_SHIFT | members | any_view | FILLED | bit_len as u64;
        row.places[at].store(u64::from(first) << 32 | label, Release);
        true
    }

    /// Writes a record, in one go if it is short. Its position and head must fit one code.
    #[inline(always)]
    pub(crate) fn write(&self, position: Code, head: Code, body: CachedDelta, w: &mut BitWriter<'_>) {
        let record = position.then(head.then(Code::new(body.place >> 32, body.bit_len())));
        if body.bit_len() <= 32 && record.is_whole() {
            return record.write(w);
        }
        position.then(head).write(w);
        Code::new(body.place >> 32, body.bit_len().min(32)).write(w);
        self.tail(body).for_each(|word| word.write(w));
    }

    #[inline(always)]
    fn tail(&self, body: CachedDelta) -> impl Iterator<Item = Code> {
        let words = self.tails[body.root][body.at].iter().zip((32..body.bit_len()).step_by(32));
        words.map(move |(word, at)| Code::new(word.load(Relaxed).into(), (body.bit_len() - at).min(32)))
    }

    pub(crate) fn to_body(&self, body: CachedDelta) -> Body {
        let payload = Payload::inline(|w| self.write(Code::EMPTY, Code::EMPTY, body, w));
        Body { payload, absolute: false, has_members: body.has_members(), conditions: View::NONE, is_dated: false }
    }
}

impl CachedDelta {
    #[inline(always)]
    pub(crate) fn bit_len(self) -> u32 {
        (self.place & BIT_LEN) as u32
    }

    #[inline(always)]
    pub(crate) fn has_members(self) -> bool {
        self.place & HAS_MEMBERS != 0
    }
}
