//! Sees both ends, and checks guarantee 13 on every input.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use netblob::input::{Input, SpawnAnswer};
use netblob::predict::{Cause, SpawnEvent};
use netblob::{ConnectionId, ObjectId, Tick};

use crate::state::Log;
use crate::types::Controls;

/// An input as its client predicted it, and what the server made of it.
struct Sent {
    input: Input<Controls>,
    by: ConnectionId,
    at: Duration,
    times_applied: u32,
}

#[derive(Default)]
pub struct Referee {
    sent: BTreeMap<(ObjectId, Tick), Sent>,
    missed: BTreeSet<(ObjectId, Tick)>,
    pub violations: Vec<String>,
    latencies: Vec<Duration>,
    late_presses: u64,
    hits_on_screen: BTreeSet<(ObjectId, Tick, ObjectId)>,
    hits_that_count: u64,
    /// Corrections by a hit, by a missed input, and of rockets.
    by_hit: u64,
    by_miss: u64,
    of_rockets: u64,
    rockets_matched: u64,
    rockets_refused: u64,
}

fn is_press(controls: &Controls) -> bool {
    controls.shoot || controls.launch
}

impl Referee {
    /// Takes the log of one of the server's ticks, which ran at this time.
    pub fn read_tick(&mut self, log: Log, tick: Tick, time: Duration) {
        log.inputs.iter().for_each(|input| self.on_applied(input, tick, time));
        self.hits_that_count += log.hits.iter().filter(|hit| self.hits_on_screen.contains(hit)).count() as u64;
    }

    /// Takes the log of a client's frame.
    pub fn read_frame(&mut self, log: Log, by: ConnectionId, time: Duration) {
        for input in log.inputs {
            self.sent.insert((input.pawn, input.tick), Sent { input, by, at: time, times_applied: 0 });
        }
        self.hits_on_screen.extend(log.hits);
        for correction in log.corrections {
            match correction.cause {
                Cause::MissedInput => self.by_miss += 1,
                _ if ["Player.score", "Player.wounds"].contains(&correction.difference.field()) => self.by_hit += 1,
                _ => self.violations.push(format!("a correction without a cause: {correction}")),
            }
        }
        for event in log.spawn_events {
            match event {
                SpawnEvent::Answered { answer: SpawnAnswer::Refused, .. } => self.rockets_refused += 1,
                SpawnEvent::Answered { .. } => self.rockets_matched += 1,
                SpawnEvent::Corrected { .. } => self.of_rockets += 1,
                _ => {}
            }
        }
    }

    fn on_applied(&mut self, input: &Input<Controls>, tick: Tick, time: Duration) {
        let key = (input.pawn, input.tick);
        if input.missed {
            self.missed.insert(key);
            self.violations.extend(is_press(&input.value).then(|| format!("a press was repeated: {input:?}")));
            return;
        }
        let Some(sent) = self.sent.get_mut(&key).filter(|sent| sent.input.value == input.value) else {
            return self.violations.push(format!("the server applied an input that no client sent: {input:?}"));
        };
        sent.times_applied += 1;
        if sent.times_applied > 1 {
            self.violations.push(format!("an input was applied twice: {input:?}"));
        } else if tick == input.tick {
            self.latencies.push(time - sent.at);
        } else if is_press(&input.value) && self.missed.contains(&key) {
            self.late_presses += 1;
        } else {
            self.violations.push(format!("an input was applied at tick {tick}: {input:?}"));
        }
    }

    /// Ends the game. The server has run every tick up to `last`, and the clients that are left have counted these
    /// `presses_lost`.
    pub fn finish(&mut self, last: Tick, presses_lost: &BTreeMap<ConnectionId, u64>) {
        self.sent.retain(|&(_, tick), _| tick <= last);
        let unapplied = || self.sent.iter().filter(|(_, sent)| sent.times_applied == 0);
        let vanished = unapplied().filter(|(key, _)| !self.missed.contains(key));
        self.violations.extend(vanished.map(|(_, sent)| format!("neither applied nor missed: {:?}", sent.input)));
        for (&client, &counted) in presses_lost {
            let lost = unapplied().filter(|(_, sent)| sent.by == client && is_press(&sent.input.value)).count() as u64;
            self.violations
                .extend((lost != counted).then(|| format!("{lost} presses were lost, and {counted} were counted")));
        }
        self.print(presses_lost.values().sum());
    }

    fn print(&self, presses_lost: u64) {
        let percent = |part: u64, whole: usize| 100.0 * part as f64 / whole.max(1) as f64;
        let latency = self.latencies.iter().sum::<Duration>() / self.latencies.len().max(1) as u32;
        let missed = self.sent.keys().filter(|key| self.missed.contains(key)).count() as u64;
        let hits = self.hits_on_screen.len();
        println!(
            "input latency    {} ms from the frame to the server's tick, and none on the screen",
            latency.as_millis()
        );
        println!("missed inputs    {missed} of {} ({:.2}%)", self.sent.len(), percent(missed, self.sent.len()));
        println!("presses          {} applied late, {presses_lost} lost", self.late_presses);
        println!(
            "corrections      {} after a missed input, {} of a score, {} of a rocket",
            self.by_miss, self.by_hit, self.of_rockets
        );
        println!("rockets          {} matched, {} refused", self.rockets_matched, self.rockets_refused);
        println!("hits that count  {} of {hits} ({:.1}%)", self.hits_that_count, percent(self.hits_that_count, hits));
    }
}
