//! What a client knows of the ticks between two versions of an object.

use std::ops::Range;

use super::staged::Piece;
use crate::replication::format::dates::Subject;
use crate::tick::{Clock, Moment, Tick};

/// Without word of a rest, a longer gap between two versions is not blended across in full.
const LONGEST_BLEND_NANOS: u64 = 2_000_000_000;

const NO_BLEND: u64 = u64::MAX;

/// The way to a version from the one before it.
#[derive(Clone, Copy, Default)]
pub(super) struct Transition {
    /// The `interpolate` fields leave the old values at the first tick, and reach the new ones at the second.
    blend: Option<(Tick, Tick)>,
    /// Only for scenes. Strictly between these ticks the server had states that never arrived.
    missed: (Tick, Tick),
}

impl Transition {
    /// The old version is known to have held until the tick `known`.
    #[inline]
    pub(super) fn new(old: Clock, new: Clock, known: Tick, piece: &Piece, for_scenes: bool) -> Self {
        if piece.motion.is_none() && !for_scenes {
            return Self::default();
        }
        if new.tick == old.tick.next() {
            let teleported = |at| at > old.tick;
            let is_blended = piece.motion.is_some_and(|motion| !motion.teleported.is_some_and(teleported));
            return Self { blend: is_blended.then_some((old.tick, new.tick)), ..Self::default() };
        }
        Self::across_gap(old, new, known.clamp(old.tick, new.tick), piece, for_scenes)
    }

    #[inline(never)]
    fn across_gap(old: Clock, new: Clock, known: Tick, piece: &Piece, for_scenes: bool) -> Self {
        let mut missed = known..if piece.is_dated { known } else { new.tick };
        let (mut stopped, mut has_missed_motion) = (new.tick, false);
        for &(subject, date) in &piece.dates {
            let has_missed = date.earlier > Some(known);
            if has_missed {
                missed.end = missed.end.max(date.last);
            }
            if subject == Subject::Motion {
                (stopped, has_missed_motion) = (date.last, has_missed);
            }
        }
        let is_repeated_spawn = piece.born.is_some();
        let blend = piece.motion.filter(|_| stopped > old.tick).map(|motion| {
            let is_news = |tick: &Tick| *tick > old.tick;
            match (motion.teleported.filter(is_news), motion.rested.filter(is_news)) {
                (Some(jump), _) => jump.min(stopped)..jump.min(stopped),
                (_, Some(rested)) => rested.min(stopped)..stopped,
                _ if is_repeated_spawn => known.min(stopped)..stopped,
                _ => old.tick.max(stopped - longest_blend(old, new))..stopped,
            }
        });
        if let Some(blend) = blend.as_ref().filter(|_| has_missed_motion || !piece.is_dated) {
            missed.start = missed.start.min(blend.start);
        }
        Self {
            blend: blend.map(|blend| (blend.start, blend.end)),
            missed: if for_scenes { (missed.start, missed.end) } else { Default::default() },
        }
    }

    /// Its ticks as their ages at the `version` that it leads to, each in half a word.
    #[inline(always)]
    pub(super) fn to_words(self, version: Tick) -> [u64; 2] {
        let age = |tick: Tick| (version - tick).min(u32::MAX.into());
        let pack = |(start, end)| age(start) << 32 | age(end);
        [self.blend.map_or(NO_BLEND, pack), pack(self.missed)]
    }

    #[inline(always)]
    pub(super) fn from_words([blend, missed]: [u64; 2], version: Tick) -> Self {
        let unpack = |ages: u64| (version - (ages >> 32), version - u64::from(ages as u32));
        Self { blend: (blend != NO_BLEND).then(|| unpack(blend)), missed: unpack(missed) }
    }

    /// The ticks of the blend, unless it is a jump.
    pub(super) fn blend_ticks(&self) -> Option<Range<Tick>> {
        self.blend.map(|(start, end)| start..end).filter(|ticks| !ticks.is_empty())
    }

    /// How far the blend has come, if it has begun.
    #[inline]
    pub(super) fn progress(&self, moment: Moment) -> Option<f32> {
        let (start, end) = self.blend?;
        if moment.tick >= end {
            return Some(1.0);
        }
        let ticks = (moment.tick - start) as f64 + f64::from(moment.fraction);
        (moment.tick >= start && ticks > 0.0).then(|| (ticks / (end - start) as f64) as f32)
    }

    pub(super) fn is_guess(&self, moment: Moment) -> bool {
        let (start, end) = self.missed;
        end - start > 1 && moment.next_tick() > start && moment.tick < end
    }
}

/// The fields that are not interpolated and took their new values strictly between two ticks, and when.
pub(super) fn switches(piece: &Piece, known: Tick, new: Tick) -> impl Iterator<Item = (usize, Tick)> {
    piece.dates.iter().filter_map(move |&(subject, date)| match subject {
        Subject::Field(handle) if date.last > known && date.last < new => Some((handle, date.last)),
        _ => None,
    })
}

/// [`LONGEST_BLEND_NANOS`] in ticks of the mean length between two clocks.
fn longest_blend(old: Clock, new: Clock) -> u64 {
    let tick_nanos = new.nanos.saturating_sub(old.nanos) / (new.tick - old.tick).max(1);
    LONGEST_BLEND_NANOS.div_ceil(tick_nanos.max(1))
}
