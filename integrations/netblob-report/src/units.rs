//! Numbers as people read them.

use std::time::Duration;

use num_format::{Locale, ToFormattedString};

pub(crate) fn count(number: u64) -> String {
    number.to_formatted_string(&Locale::en)
}

/// Bits in decimal units of bytes, to three figures.
pub(crate) fn size(bits: f64) -> String {
    let (mut value, mut unit) = (bits / 8.0, "B");
    for larger in ["kB", "MB", "GB", "TB"] {
        if value >= 999.5 {
            (value, unit) = (value / 1000.0, larger);
        }
    }
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    if unit == "B" && (value >= 10.0 || value.fract() == 0.0) {
        return format!("{value:.0} B");
    }
    format!("{value:.decimals$} {unit}")
}

/// Less than a second counts as one, as a single packet takes no time at all.
pub(crate) fn rate(bits: u64, duration: Duration) -> String {
    format!("{}/s", size(bits as f64 / duration.as_secs_f64().max(1.0)))
}

pub(crate) fn percent(part: u64, whole: u64) -> String {
    match 100.0 * part as f64 / whole.max(1) as f64 {
        share if share > 0.0 && share < 0.05 => "<0.1%".into(),
        share => format!("{share:.1}%"),
    }
}

pub(crate) fn time(seconds: f64) -> String {
    match seconds {
        ..120.0 => format!("{} s", (seconds * 10.0).round() / 10.0),
        ..7200.0 => format!("{} min", (seconds / 6.0).round() / 10.0),
        _ => format!("{} h", (seconds / 360.0).round() / 10.0),
    }
}
