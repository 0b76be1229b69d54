//! The order of waiting updates.
//!
//! A waiting replica earns its priority in each tick, and those that have earned the most go first. Each then pays the
//! *price*, which follows what the last one to be sent had earned, and keeps the rest. So a priority of 3 is sent three
//! times as often, and nothing starves.
//!
//! A replica that is due every 20 ticks competes only in every 16th: those at which the tick plus its root's phase is a
//! multiple of 16. In between it lies in a calendar and costs nothing. And as all connections go by the same phases, they
//! want the same objects in the same ticks from the same baselines, and share the bodies.

use std::collections::VecDeque;

use super::places::Places;
use super::{Class, Rank};
use crate::replication::ids::ReplicaId;
use crate::tick::Tick;

/// A key is the time since which a replica has been earning, in these parts of a tick.
const KEYS_PER_TICK: u64 = 256;

/// Priorities count as no higher than this, and no lower than its inverse.
const HIGHEST_PRIORITY: f32 = 65_536.0;

/// In ticks: the longest period at which a replica competes, and the furthest that it is put off.
const LONGEST_PERIOD: u64 = 64;
const LONGEST_WAIT: f32 = 256.0;

/// How far the price moves in a tick towards what the last replica had earned.
const PRICE_GAIN: f32 = 0.25;

#[derive(Clone, Copy)]
struct Entry {
    key: u64,
    id: ReplicaId,
    priority: f32,
    /// Up to date while it competes.
    earned: f32,
    phase: u8,
}

#[derive(Default)]
pub(super) struct UpdateOrder {
    tick: Tick,
    /// Those that compete in this tick. If `is_sorted`, the first to go is last.
    competing: Vec<Entry>,
    is_sorted: bool,
    /// Those that compete in each of the next ticks.
    calendar: VecDeque<Vec<Entry>>,
    spare_days: Vec<Vec<Entry>>,
    entries: usize,
    price: f32,
    /// The highest price by which a replica in the calendar may have been put off.
    calendar_price: f32,
    /// What the last replica that was sent in this tick had earned.
    last_earned: Option<f32>,
}

fn key_at(tick: Tick) -> u64 {
    tick.0 * KEYS_PER_TICK
}

impl UpdateOrder {
    /// With those that no longer count.
    pub(super) fn entries(&self) -> usize {
        self.entries
    }

    /// Due before anything else is done in a tick. Returns how many replicas it looked at again.
    #[inline]
    pub(super) fn advance_to(&mut self, tick: Tick) -> usize {
        if tick == self.tick { 0 } else { self.begin_tick(tick) }
    }

    fn begin_tick(&mut self, tick: Tick) -> usize {
        let elapsed = tick - std::mem::replace(&mut self.tick, tick);
        let mut losers = self.spare_days.pop().unwrap_or_default();
        // If nothing was sent, nobody has lost.
        if let Some(earned) = self.last_earned.take() {
            self.price += (earned - self.price) * PRICE_GAIN;
            std::mem::swap(&mut losers, &mut self.competing);
        }
        // After a fall of the price, those that were put off are due sooner than the calendar says.
        let days = if self.price < self.calendar_price / 2.0 { self.calendar.len() as u64 } else { elapsed };
        (0..days.min(self.calendar.len() as u64)).for_each(|_| self.take_next_day());
        let looked_at = losers.len();
        losers.drain(..).for_each(|entry| self.schedule(entry));
        self.spare_days.push(losers);
        self.is_sorted = false;
        looked_at
    }

    fn take_next_day(&mut self) {
        if let Some(mut day) = self.calendar.pop_front().filter(|day| day.capacity() > 0) {
            self.competing.append(&mut day);
            self.spare_days.push(day);
        }
        if self.calendar.is_empty() {
            self.calendar_price = 0.0;
        }
    }

    /// The time in which a priority earns the price, in keys.
    fn interval(&self, rank: &Rank) -> u64 {
        (self.price / limited(rank.priority) * KEYS_PER_TICK as f32).min(u32::MAX as f32) as u64
    }

    /// `spread`, from 0 to 1, keeps replicas that begin to wait together from all coming due together for ever after.
    pub(super) fn key_for(&self, rank: &Rank, last_key: Option<u64>, spread: f32) -> u64 {
        let (now, interval) = (key_at(self.tick), self.interval(rank));
        match last_key.filter(|_| rank.was_just_sent) {
            // Keeping the rest makes the shares exact, though a replica competes only now and then.
            Some(key) => (key + interval).clamp(now.saturating_sub(interval), now + interval / 2),
            None => now.saturating_sub((interval as f32 * (0.75 - spread / 2.0)) as u64),
        }
    }

    /// The key of a replica whose update was lost: it has earned more than the price.
    pub(super) fn key_for_lost(&self, rank: &Rank) -> u64 {
        key_at(self.tick).saturating_sub(self.interval(rank) * 3 / 2 + KEYS_PER_TICK)
    }

    /// One that `competes_at_once` does so whatever its phase.
    pub(super) fn push(&mut self, id: ReplicaId, key: u64, rank: &Rank, competes_at_once: bool) {
        let entry = Entry { key, id, priority: limited(rank.priority), earned: 0.0, phase: rank.phase };
        if competes_at_once {
            self.competing.push(entry)
        } else {
            self.schedule(entry)
        }
        self.entries += 1;
        self.is_sorted = false;
    }

    /// Has a replica compete at the ticks of its period, from the last one before it has earned the price.
    #[inline]
    fn schedule(&mut self, entry: Entry) {
        let interval = self.price / entry.priority;
        let period = 1 << (interval as u64).clamp(1, LONGEST_PERIOD).ilog2();
        let wait = (interval - entry.age(self.tick) - period as f32).min(LONGEST_WAIT) as u64;
        let phased = self.tick.0 + wait + u64::from(entry.phase);
        let wait = wait + (phased.wrapping_neg() & (period - 1));
        let Some(day) = (wait as usize).checked_sub(1) else { return self.competing.push(entry) };
        if self.calendar.len() <= day {
            self.calendar.resize_with(day + 1, Vec::new);
        }
        let day = &mut self.calendar[day];
        if day.capacity() == 0 {
            *day = self.spare_days.pop().unwrap_or_default();
        }
        day.push(entry);
        self.calendar_price = self.calendar_price.max(self.price);
    }

    pub(super) fn pop(&mut self, class: Class, places: &mut Places) -> Option<ReplicaId> {
        loop {
            if !self.is_sorted || (self.is_short_of(self.competing.last()) && !self.calendar.is_empty()) {
                self.sort();
            }
            let Entry { key, id, earned, .. } = self.competing.pop()?;
            self.entries -= 1;
            if places.take(id, class, key) {
                self.last_earned = Some(earned);
                return Some(id);
            }
        }
    }

    /// Whether the best that competes has earned so little that a better one may lie in the calendar.
    fn is_short_of(&self, best: Option<&Entry>) -> bool {
        best.is_none_or(|best| best.earned < self.price / 2.0)
    }

    /// Orders those that compete, and lets later days compete too until one has earned enough.
    fn sort(&mut self) {
        let (tick, enough) = (self.tick, self.price / 2.0);
        let reckon = |entries: &mut [Entry]| {
            entries.iter_mut().for_each(|entry| entry.earned = entry.priority * entry.age(tick));
            entries.iter().any(|entry| entry.earned >= enough)
        };
        if !reckon(&mut self.competing) {
            for day in &mut self.calendar {
                let has_enough = reckon(day);
                self.competing.append(day);
                if has_enough {
                    break;
                }
            }
            while self.calendar.back().is_some_and(Vec::is_empty) {
                self.spare_days.extend(self.calendar.pop_back().filter(|day| day.capacity() > 0));
            }
        }
        // The bits of numbers that are not negative sort as they do.
        self.competing.sort_unstable_by_key(|entry| entry.earned.to_bits());
        self.is_sorted = true;
    }

    pub(super) fn drop_stale(&mut self, class: Class, places: &Places) {
        self.entries = 0;
        for list in self.calendar.iter_mut().chain([&mut self.competing]) {
            list.retain(|entry| places.holds(entry.id, class, entry.key));
            self.entries += list.len();
        }
    }
}

impl Entry {
    /// For how many ticks it will have earned by the end of this one. Never negative.
    #[inline]
    fn age(&self, tick: Tick) -> f32 {
        key_at(tick.next()).saturating_sub(self.key) as i64 as f32 / KEYS_PER_TICK as f32
    }
}

fn limited(priority: f32) -> f32 {
    priority.clamp(1.0 / HIGHEST_PRIORITY, HIGHEST_PRIORITY)
}
