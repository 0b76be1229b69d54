//! The words of a field, as the numbers that the game gave.

use std::f64::consts::TAU;

use netblob_core::internal::{Kind, Number, Shared};

/// The least and the greatest of some numbers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub(crate) least: f64,
    pub(crate) greatest: f64,
}

impl Extent {
    /// Of the finite lanes of a field of numbers.
    pub(crate) fn of(kind: Kind, words: &[u64]) -> Option<Self> {
        let Kind::Numbers { number, .. } = kind else { return None };
        let lanes = words.iter().map(|&word| to_f64(number, word)).filter(|lane| lane.is_finite());
        lanes.map(|lane| Self { least: lane, greatest: lane }).reduce(Self::union)
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), greatest: self.greatest.max(other.greatest) }
    }

    /// As a range would be written in an attribute.
    pub(crate) fn show(self, number: Number) -> String {
        format!("{}..={}", round(number, self.least), round(number, self.greatest))
    }
}

pub(crate) fn to_f64(number: Number, word: u64) -> f64 {
    match number {
        Number::Integer { min, .. } => (min + i128::from(word)) as f64,
        Number::Varint { signed: true, .. } => word as i64 as f64,
        Number::Varint { signed: false, .. } => word as f64,
        Number::Fixed { step, zero, .. } => (word as f64 - zero) * step,
        Number::Step { step, .. } => word as i64 as f64 * step,
        Number::Angle { bits } => ((word << (64 - bits)) as i64) as f64 * TAU / 2f64.powi(64),
        Number::Float { bits: 32 } => f32::from_bits(word as u32).into(),
        Number::Float { .. } => f64::from_bits(word),
    }
}

/// With the decimals that tell one code from the next.
fn round(number: Number, value: f64) -> String {
    let step = match number {
        Number::Integer { .. } | Number::Varint { .. } => return format!("{value:.0}"),
        Number::Float { bits: 32 } => return format!("{:?}", value as f32),
        Number::Float { .. } => return format!("{value:?}"),
        Number::Fixed { step, .. } | Number::Step { step, .. } => step,
        Number::Angle { bits } => TAU / 2f64.powi(bits as i32),
    };
    // A step of 0.01 is a little under that as an `f32`.
    let decimals = (-step.log10() - 1e-4).ceil().clamp(1.0, 17.0) as usize;
    format!("{value:.decimals$}")
}

fn show_word(number: Number, word: u64) -> String {
    match number {
        // An `f64` would lose the low digits of large integers.
        Number::Integer { min, .. } => (min + i128::from(word)).to_string(),
        Number::Varint { signed: true, .. } => (word as i64).to_string(),
        Number::Varint { signed: false, .. } => word.to_string(),
        _ => round(number, to_f64(number, word)),
    }
}

/// A field that is held in words.
pub(crate) fn words(kind: Kind, words: &[u64]) -> Option<String> {
    Some(match (kind, words) {
        (Kind::Numbers { number, .. }, &[word]) => show_word(number, word),
        (Kind::Numbers { number, .. }, _) => {
            let lanes: Vec<_> = words.iter().map(|&word| show_word(number, word)).collect();
            format!("[{}]", lanes.join(", "))
        }
        (Kind::Rotation(rotation), &[code]) => format!("{:.3?}", rotation.decode(code)),
        (Kind::Word(_), &[word]) => format!("code {}", word & !(1 << (word | 1).ilog2())),
        _ => return None,
    })
}

/// A field's name, and as much of its value as can be told without its type.
pub(crate) fn field(name: &str, kind: Kind, lanes: &[u64], cell: Option<&Shared>) -> String {
    match (words(kind, lanes), kind, cell.map(|cell| cell.items().len())) {
        (Some(value), ..) => format!("{name} = {value}"),
        (_, Kind::List { .. }, Some(items)) => format!("{name}, length {items}"),
        (_, Kind::Map { .. }, Some(items)) => format!("{name}, length {}", items / 2),
        _ => name.to_owned(),
    }
}
