//! What a client knows of the ticks between two versions of an object.

use std::ops::Range;

use super::staged::Piece;
use crate::replication::format::dates::Subject;
use crate::tick::{Clock, Moment, Tick};

/// Without word of a rest, a longer gap between two versions is not blended across in full.
const LONGEST_BLEND_NANOS: u64 = 2_000_000_000;

/// The way to a version from the one before it.
#[derive(Default)]
pub(super) struct Transition {
    /// The `interpolate` fields leave the old values at its start, and reach the new ones at its end.
    blend: Option<Range<Tick>>,
    /// Only for scenes, and only if something happened between the two ticks.
    gap: Option<Box<Gap>>,
}

struct Gap {
    /// Strictly between its ends the server had states that never arrived.
    missed: Range<Tick>,
    /// The other fields that took their new values before the version's own tick.
    switches: Vec<(usize, Tick)>,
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
            return Self { blend: is_blended.then_some(old.tick..new.tick), ..Self::default() };
        }
        Self::across_gap(old, new, known.clamp(old.tick, new.tick), piece, for_scenes)
    }

    #[inline(never)]
    fn across_gap(old: Clock, new: Clock, known: Tick, piece: &Piece, for_scenes: bool) -> Self {
        let mut missed = known..if piece.is_dated { known } else { new.tick };
        let (mut switches, mut stopped, mut has_missed_motion) = (Vec::new(), new.tick, false);
        for &(subject, date) in &piece.dates {
            let has_missed = date.earlier > Some(known);
            if has_missed {
                missed.end = missed.end.max(date.last);
            }
            match subject {
                Subject::Field(handle) if date.last > known && date.last < new.tick => {
                    switches.push((handle, date.last))
                }
                Subject::Field(_) => {}
                Subject::Motion => (stopped, has_missed_motion) = (date.last, has_missed),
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
        let is_eventful = missed.end - missed.start > 1 || !switches.is_empty();
        Self { blend, gap: (for_scenes && is_eventful).then(|| Box::new(Gap { missed, switches })) }
    }

    /// The ticks of the blend, unless it is a jump.
    pub(super) fn blend_ticks(&self) -> Option<Range<Tick>> {
        self.blend.clone().filter(|ticks| !ticks.is_empty())
    }

    /// How far the blend has come, if it has begun.
    pub(super) fn progress(&self, moment: Moment) -> Option<f32> {
        let Range { start, end } = self.blend.clone()?;
        if moment.tick >= end {
            return Some(1.0);
        }
        let ticks = (moment.tick - start) as f64 + f64::from(moment.fraction);
        (moment.tick >= start && ticks > 0.0).then(|| (ticks / (end - start) as f64) as f32)
    }

    /// The fields that have their new values by a tick.
    pub(super) fn switched(&self, tick: Tick) -> impl Iterator<Item = usize> {
        self.gap.iter().flat_map(|gap| &gap.switches).filter(move |&&(_, at)| at <= tick).map(|&(handle, _)| handle)
    }

    pub(super) fn is_guess(&self, moment: Moment) -> bool {
        let Some(Range { start, end }) = self.gap.as_ref().map(|gap| gap.missed.clone()) else { return false };
        end - start > 1 && moment.next_tick() > start && moment.tick < end
    }
}

/// [`LONGEST_BLEND_NANOS`] in ticks of the mean length between two clocks.
fn longest_blend(old: Clock, new: Clock) -> u64 {
    let tick_nanos = new.nanos.saturating_sub(old.nanos) / (new.tick - old.tick).max(1);
    LONGEST_BLEND_NANOS.div_ceil(tick_nanos.max(1))
}
