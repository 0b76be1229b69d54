//! The capacity of a real link over time.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

/// The bytes that may cross at each chance.
const CHANCE_BYTES: u128 = 1500;

/// How much of a bad line an error repeats.
const EXCERPT_CHARS: usize = 40;

/// The moments at which a link can carry 1,500 bytes. A chance that is not used expires, and after the last one the
/// recording starts again.
///
/// As text it is the format of Mahimahi: a line for each chance, with its time in whole milliseconds.
///
/// ```
/// # use netblob_runtime::sim::{Capacity, Recording};
/// let recording: Recording = "10\n10\n40\n".parse()?; // 4,500 bytes in every 40 ms
/// let capacity = Capacity::recorded(recording);
/// # Ok::<(), netblob_runtime::sim::RecordingError>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Recording {
    /// In rising order, and the last is not zero.
    chances: Arc<[Duration]>,
}

/// Why there is no [`Recording`]. Lines count from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RecordingError {
    /// A line holds something other than a time.
    #[error("line {line}: expected one whole number of milliseconds up to 4294967295, and found {text:?}")]
    #[non_exhaustive]
    NotATime {
        /// The line.
        line: usize,
        /// How it starts.
        text: String,
    },
    /// A time is earlier than the one before it.
    #[error("line {line}: the time is earlier than the one before it")]
    #[non_exhaustive]
    OutOfOrder {
        /// The line.
        line: usize,
    },
    /// There is no chance after time zero, so the recording has no length to repeat.
    #[error("the recording has no time after 0 ms")]
    Empty,
}

impl Recording {
    /// A recording of these chances, in any order.
    ///
    /// # Errors
    /// If none is after time zero.
    pub fn new(chances: impl IntoIterator<Item = Duration>) -> Result<Self, RecordingError> {
        let mut chances: Vec<_> = chances.into_iter().collect();
        chances.sort_unstable();
        if chances.last().is_none_or(Duration::is_zero) {
            return Err(RecordingError::Empty);
        }
        Ok(Self { chances: chances.into() })
    }

    /// The chances, in rising order.
    pub fn chances(&self) -> &[Duration] {
        &self.chances
    }

    /// The time of the last chance, after which the recording repeats.
    pub fn length(&self) -> Duration {
        self.chances[self.chances.len() - 1]
    }

    /// The bytes of all chances before a time, in nanoseconds from the start.
    pub(super) fn bytes_before(&self, nanos: u128) -> u128 {
        let Some(latest) = nanos.checked_sub(1) else { return 0 };
        let length = self.length().as_nanos();
        let in_last_round = self.chances.partition_point(|chance| chance.as_nanos() <= latest % length);
        let in_whole_rounds = (latest / length).saturating_mul(self.chances.len() as u128);
        in_whole_rounds.saturating_add(in_last_round as u128).saturating_mul(CHANCE_BYTES)
    }

    /// The time of the chance that brings the total to `bytes`, in nanoseconds from the start.
    pub(super) fn nanos_for(&self, bytes: u128) -> u128 {
        let (chance, count) = (bytes.saturating_sub(1) / CHANCE_BYTES, self.chances.len() as u128);
        let whole_rounds = (chance / count).saturating_mul(self.length().as_nanos());
        whole_rounds.saturating_add(self.chances[(chance % count) as usize].as_nanos())
    }
}

impl FromStr for Recording {
    type Err = RecordingError;

    /// Passes over a byte order mark, blank lines, and spaces around a number.
    fn from_str(text: &str) -> Result<Self, RecordingError> {
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        let mut chances = Vec::new();
        for (line, text) in (1..).zip(lines).filter(|(_, text)| !text.is_empty()) {
            let Ok(millis) = text.parse::<u32>() else {
                return Err(RecordingError::NotATime { line, text: text.chars().take(EXCERPT_CHARS).collect() });
            };
            let chance = Duration::from_millis(millis.into());
            if chances.last().is_some_and(|&last| chance < last) {
                return Err(RecordingError::OutOfOrder { line });
            }
            chances.push(chance);
        }
        Self::new(chances)
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").field("chances", &self.chances.len()).field("length", &self.length()).finish()
    }
}
