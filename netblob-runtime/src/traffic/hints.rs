//! Declarations that do not suit the values seen.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use netblob_core::internal::{Kind, Number, bits_for};

use super::ledger::{Ledger, Tally};
use super::span::{Payer, Purpose};
use crate::registry::Registry;
use crate::show::{self, Extent};

/// Fewer values than this say nothing about a range.
const MIN_VALUES: u64 = 30;

/// A range counts as unused when one that just holds its values would be this much narrower: an eighth or less.
const MIN_SPARE_BITS: u32 = 3;

/// How often each field of an object type, and each blob type, was given a value that saturates.
pub(super) type Saturations = BTreeMap<(Payer, Option<usize>), u64>;

/// A declaration that wastes bits or loses values. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hint {
    /// What is wrong.
    pub kind: HintKind,
    /// The type's name.
    pub type_name: &'static str,
    /// The field's name, or `None` for a blob that saturates.
    pub field: Option<String>,
    /// What was seen and what to do, for people. Code in it stands between backticks.
    pub advice: String,
}

/// The kinds of [`Hint`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HintKind {
    /// A float was NaN or outside its range, so the receiver got another value.
    Saturated,
    /// A float is sent with all its bits.
    ExactFloat,
    /// The values of a number stay within an eighth of its range.
    UnusedRange,
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.field {
            Some(field) => write!(f, "{}.{field}: {}", self.type_name, self.advice),
            None => write!(f, "{}: {}", self.type_name, self.advice),
        }
    }
}

/// Lost values first, then waste, from the heaviest field down.
pub(super) fn find(ledger: &Ledger, saturations: &Saturations, registry: &Registry) -> Vec<Hint> {
    let hint = |payer: Payer, field: Option<&str>, (kind, advice)| Hint {
        kind,
        type_name: payer.name(registry),
        field: field.map(str::to_owned),
        advice,
    };
    let saturated = saturations.iter().map(|(&(payer, handle), &times)| {
        let field = handle.and_then(|handle| payer.field(handle, registry));
        hint(payer, field.map(|(name, _)| name), (HintKind::Saturated, saturation(field.map(|(_, kind)| kind), times)))
    });
    let mut tallies: Vec<_> = ledger.tallies.iter().collect();
    tallies.sort_by_key(|(_, tally)| Reverse(tally.bits));
    let wasteful = tallies.into_iter().filter_map(|(&(payer, purpose), tally)| {
        let Purpose::Field(handle) = purpose else { return None };
        let (name, kind) =
            payer.field(handle, registry).filter(|_| !saturations.contains_key(&(payer, Some(handle))))?;
        Some(hint(payer, Some(name), waste(kind, tally)?))
    });
    saturated.chain(wasteful).collect()
}

/// The values that a number can take, and its greatest code, if it has a range.
fn declared(number: Number) -> Option<(Extent, u64)> {
    let (Number::Integer { max, .. } | Number::Fixed { max, .. }) = number else { return None };
    Some((Extent { least: show::to_f64(number, 0), greatest: show::to_f64(number, max) }, max))
}

fn saturation(kind: Option<Kind>, times: u64) -> String {
    let range = match kind {
        Some(Kind::Numbers { number, .. }) => declared(number).map(|(range, _)| format!("`{}`", range.show(number))),
        _ => None,
    };
    let range = range.unwrap_or_else(|| "its range".into());
    let times = if times == 1 { "once".into() } else { format!("{times} times") };
    format!("A float was NaN or outside {range} {times}, and arrived as another value. Widen the range, or clamp it.")
}

fn waste(kind: Kind, tally: &Tally) -> Option<(HintKind, String)> {
    let (Kind::Numbers { number, .. }, Some(seen)) = (kind, tally.extent) else { return None };
    // A `normal` is held as two integers too, and its codes are nothing that the game could give a range.
    if matches!(kind, Kind::Numbers { lanes: 2, number: Number::Integer { .. } }) {
        return None;
    }
    let values = seen.show(number);
    if let Number::Float { bits } = number {
        let advice = format!(
            "Floats are sent exact, at {bits} bits, and stayed in `{values}`. Give them a `step`, or a `range` and `bits`."
        );
        return Some((HintKind::ExactFloat, advice));
    }
    let (range, max) = declared(number).filter(|_| tally.count >= MIN_VALUES)?;
    let used = (seen.greatest - seen.least) / (range.greatest - range.least);
    let spare = bits_for(max).saturating_sub(bits_for((used * max as f64).round() as u64));
    let range = range.show(number);
    (spare >= MIN_SPARE_BITS).then(|| {
        let advice =
            format!("Values stayed in `{values}` of `{range}`. That `range` saves {spare} bits per absolute number.");
        (HintKind::UnusedRange, advice)
    })
}
