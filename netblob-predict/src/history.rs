//! A value's recent ticks.

use std::collections::VecDeque;

use netblob_runtime::Tick;

use crate::Settings;

/// What a value was after each of the last ticks: for state that rolls back and is not replicated, such as a physics
/// world. Once it is full it reuses its copies, through [`Clone::clone_from`].
#[derive(Clone, Debug)]
pub struct History<T> {
    /// Never empty, and without gaps.
    values: VecDeque<T>,
    oldest: Tick,
    capacity: usize,
}

impl<T: Clone> History<T> {
    /// One that starts with the value after `tick`, and is as deep as a rollback with these settings.
    pub fn new(tick: Tick, value: T, settings: Settings) -> Self {
        Self { values: VecDeque::from([value]), oldest: tick, capacity: settings.max_depth as usize + 1 }
    }

    /// The first tick that it has.
    pub fn oldest_tick(&self) -> Tick {
        self.oldest
    }

    /// The last tick that it has.
    pub fn newest_tick(&self) -> Tick {
        self.oldest + (self.values.len() as u64 - 1)
    }

    fn index(&self, tick: Tick) -> usize {
        (tick.min(self.newest_tick()) - self.oldest) as usize
    }

    /// The value after a tick, or after the nearest that it has.
    pub fn get(&self, tick: Tick) -> &T {
        &self.values[self.index(tick)]
    }

    pub(crate) fn get_mut(&mut self, tick: Tick) -> &mut T {
        let index = self.index(tick);
        &mut self.values[index]
    }

    /// The value after the last tick.
    pub fn newest(&self) -> &T {
        self.get(self.newest_tick())
    }

    /// Keeps the value after a tick, in place of any that a replay has outdated. Ticks that were left out get it too.
    pub fn record(&mut self, tick: Tick, value: &T) {
        if tick < self.oldest {
            return;
        }
        if tick <= self.newest_tick() {
            return self.get_mut(tick).clone_from(value);
        }
        let added = tick - self.newest_tick();
        for _ in 0..added.min(self.capacity as u64) {
            self.push(value);
        }
        self.oldest = tick - (self.values.len() as u64 - 1);
    }

    fn push(&mut self, value: &T) {
        if self.values.len() < self.capacity {
            return self.values.push_back(value.clone());
        }
        self.values.rotate_left(1);
        self.values[self.capacity - 1].clone_from(value);
    }
}
