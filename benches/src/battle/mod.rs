//! The `battle` workload: objects that all move, for clients on links that all differ. It is netblob's hard case.

mod client;
mod field;
mod ours;
#[cfg(feature = "replicon")]
mod peer;

use std::time::Duration;

use anyhow::Result;
use netblob::Budget;

use self::field::Field;
use self::ours::Netblob;
use crate::report::{Table, figure};
use crate::timing::median;
use crate::wire::Network;

const SOLDIERS: usize = 500;
const CLIENTS: usize = 100;
const SHORT_SOLDIERS: usize = 2000;
const SHORT_BUDGET: Budget = Budget::bytes_per_second(60_000);

const LOSS: f64 = 0.02;
const JITTER: Duration = Duration::from_millis(5);

/// Time for the join, and then for the default history to fill.
const WARM_UP_TICKS: usize = 180;
const ROUNDS: usize = 7;
/// A multiple of any short cycle in a server's work.
const TICKS_PER_ROUND: usize = 16;

/// What a server spent on some ticks.
#[derive(Clone, Copy, Default)]
struct Work {
    time: Duration,
    bytes: usize,
    /// Zero for a peer, which does not count them.
    updates: u64,
}

/// A game, its server and its clients.
trait Contender {
    fn tick(&mut self) -> Work;
    /// Stops the game, and fails unless every client comes to hold every soldier.
    fn check(&mut self) -> Result<()>;
}

/// The clients' links.
struct Links {
    round_trips: Vec<Duration>,
    jitter: Duration,
    loss: f64,
}

impl Links {
    fn perfect() -> Self {
        Self { round_trips: vec![Duration::ZERO; CLIENTS], jitter: Duration::ZERO, loss: 0.0 }
    }

    /// Round trips are spread evenly from 30 to 200 ms, in no order.
    fn varied() -> Self {
        let round_trip = |client| Duration::from_millis(30 + (client * 37 % CLIENTS * 170 / (CLIENTS - 1)) as u64);
        Self { round_trips: (0..CLIENTS).map(round_trip).collect(), jitter: JITTER, loss: LOSS }
    }

    /// One link from the middle of the varied ones.
    fn single() -> Self {
        Self { round_trips: vec![Duration::from_millis(115)], ..Self::varied() }
    }

    fn network(&self) -> Network {
        Network::new(&self.round_trips, self.loss, 0).with_jitter(self.jitter)
    }
}

/// A contender's medians over the rounds.
struct Outcome {
    tick: Duration,
    nanos_per_update: f64,
}

pub fn run() -> Result<()> {
    let [uniform, varied, short, peers @ ..] = &compare_servers()?[..] else {
        unreachable!("netblob plays three games")
    };
    let client = client::measure()?;

    let unit = uniform.nanos_per_update;
    match peers.iter().map(|peer| peer.tick).min() {
        Some(fastest) => figure("battle.speedup", fastest.div_duration_f64(varied.tick), 1),
        None => eprintln!("Build with `--features replicon` for the figure that compares with bevy_replicon."),
    }
    figure("battle.varied", varied.nanos_per_update / unit, 1);
    figure("battle.short", short.nanos_per_update / unit, 1);
    figure("battle.client", client.nanos_per_update / unit, 1);
    figure("battle.sample", client.nanos_per_sample / unit, 1);
    figure("battle.client_allocations", client.allocations as f64, 0);
    Ok(())
}

#[cfg(feature = "replicon")]
fn peers() -> Vec<(&'static str, Box<dyn Contender>)> {
    vec![("bevy_replicon, varied", Box::new(peer::Replicon::new(Field::new(SOLDIERS, true), &Links::varied())))]
}

#[cfg(not(feature = "replicon"))]
fn peers() -> Vec<(&'static str, Box<dyn Contender>)> {
    Vec::new()
}

/// Lets the contenders take turns, checks their clients, and prints the table.
fn compare_servers() -> Result<Vec<Outcome>> {
    let uniform = Netblob::new(Field::new(SOLDIERS, false), &Links::perfect(), Budget::UNLIMITED)?;
    let varied = Netblob::new(Field::new(SOLDIERS, true), &Links::varied(), Budget::UNLIMITED)?;
    let short = Netblob::new(Field::new(SHORT_SOLDIERS, true), &Links::varied(), SHORT_BUDGET)?;
    let mut contenders: Vec<(&str, Box<dyn Contender>)> = vec![
        ("netblob, uniform", Box::new(uniform)),
        ("netblob, varied", Box::new(varied)),
        ("netblob, short", Box::new(short)),
    ];
    contenders.extend(peers());
    for (_, contender) in &mut contenders {
        play(&mut **contender, WARM_UP_TICKS);
    }
    let mut rounds = vec![Vec::new(); contenders.len()];
    for _ in 0..ROUNDS {
        for ((_, contender), rounds) in contenders.iter_mut().zip(&mut rounds) {
            // The first tick of a turn finds the caches full of another contender.
            contender.tick();
            rounds.push(play(&mut **contender, TICKS_PER_ROUND));
        }
    }

    let mut table =
        Table::new(&["Battle", "Server tick, ms", "Updates per tick", "ns per update", "Bytes per client and tick"]);
    let mut outcomes = Vec::new();
    for ((name, contender), rounds) in contenders.iter_mut().zip(rounds) {
        contender.check()?;
        let per_tick = |amount: fn(&Work) -> f64| median(rounds.iter().map(amount).collect()) / TICKS_PER_ROUND as f64;
        let (seconds, updates) = (per_tick(|work| work.time.as_secs_f64()), per_tick(|work| work.updates as f64));
        let nanos_per_update = seconds * 1e9 / updates;
        let if_counted = |number: f64| if updates > 0.0 { format!("{number:.0}") } else { String::new() };
        let bytes = per_tick(|work| work.bytes as f64) / CLIENTS as f64;
        let tick_ms = format!("{:.3}", seconds * 1e3);
        table.row(name, [tick_ms, if_counted(updates), if_counted(nanos_per_update), format!("{bytes:.0}")]);
        outcomes.push(Outcome { tick: Duration::from_secs_f64(seconds), nanos_per_update });
    }
    table.print();
    Ok(outcomes)
}

fn play(contender: &mut dyn Contender, ticks: usize) -> Work {
    (0..ticks).map(|_| contender.tick()).fold(Work::default(), |sum, work| Work {
        time: sum.time + work.time,
        bytes: sum.bytes + work.bytes,
        updates: sum.updates + work.updates,
    })
}
