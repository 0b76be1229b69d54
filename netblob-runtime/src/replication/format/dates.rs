//! When the fields of an update changed, which a scene needs if the update spans several ticks.

use netblob_core::{BitReader, BitWriter};

use super::record::Context;
use crate::packet::codes::{self, Parsed};
use crate::tick::Tick;

/// What a date is about. An update has one for each of its fields that is not interpolated, and then one for the others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subject {
    Field(usize),
    Motion,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Date {
    pub(crate) last: Tick,
    /// The change before that, if it came after the baseline.
    pub(crate) earlier: Option<Tick>,
}

impl Date {
    /// The date of the changes of both.
    pub(crate) fn merge(self, other: Self) -> Self {
        let last = self.last.max(other.last);
        let before_last = Some(self.last.min(other.last)).filter(|&tick| tick < last);
        Self { last, earlier: self.earlier.max(other.earlier).max(before_last) }
    }
}

pub(crate) fn write(w: &mut BitWriter<'_>, dates: impl Iterator<Item = Date> + Clone, tick: Tick) {
    let are_usual = dates.clone().all(|date| date == Date { last: tick, earlier: None });
    w.write_bool(!are_usual);
    for Date { last, earlier } in dates.filter(|_| !are_usual) {
        w.write_golomb(tick - last, 0);
        codes::write_option(w, earlier, |w, earlier| w.write_golomb(last - earlier - 1, 0));
    }
}

/// Adds nothing if all of them changed only in the update's own tick.
pub(crate) fn read(
    r: &mut BitReader<'_>,
    subjects: impl Iterator<Item = Subject>,
    context: &Context,
    out: &mut Vec<(Subject, Date)>,
) -> Parsed<()> {
    if r.read_bool()? {
        for subject in subjects {
            let last = context.read_age(r, 0)?;
            let earlier = codes::read_option(r, |r| Ok(last - r.read_golomb(0)? - 1))?;
            out.push((subject, Date { last, earlier }));
        }
    }
    Ok(())
}
