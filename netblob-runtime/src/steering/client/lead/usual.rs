//! The lead that a client's inputs have usually needed of late, in seconds.

use std::collections::VecDeque;
use std::time::Duration;

use crate::steering::spans::Spans;

/// It is the median of this long, and of at least this many ticks.
const OVER: Duration = Duration::from_millis(400);
const FEWEST: usize = 5;

/// A need that is this many seconds and a tick above a later one came of a queue that has drained since.
const DRAINED: f64 = 0.1;

pub(super) struct UsualNeed {
    spans: Spans,
    /// Those of the last ticks that had a new input, oldest first.
    needs: VecDeque<f64>,
    /// The same in rising order, as of the last time that there were enough.
    sorted: Vec<f64>,
}

impl UsualNeed {
    pub(super) fn new(spans: Spans) -> Self {
        Self { spans, needs: VecDeque::new(), sorted: Vec::new() }
    }

    pub(super) fn add(&mut self, need: f64) {
        let most = self.spans.ticks_in(OVER).clamp(FEWEST as u64, self.spans.kept);
        if self.needs.len() as u64 >= most {
            self.needs.pop_front();
        }
        self.needs.retain(|&earlier| earlier < need + DRAINED + self.spans.tick_length().as_secs_f64());
        self.needs.push_back(need);
        if self.needs.len() >= FEWEST {
            self.sorted.clear();
            self.sorted.extend(&self.needs);
            self.sorted.sort_unstable_by(f64::total_cmp);
        }
    }

    pub(super) fn forget(&mut self) {
        self.needs.clear();
        self.sorted.clear();
    }

    pub(super) fn median(&self) -> Option<f64> {
        self.sorted.get(self.sorted.len() / 2).copied()
    }

    pub(super) fn least(&self) -> Option<f64> {
        self.sorted.first().copied()
    }
}
