//! The `battle` workload: objects that all move, for clients on links that all differ. It is netblob's hard case.

mod client;
pub mod field;
mod ours;
#[cfg(feature = "replicon")]
mod peer;

use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueEnum;
use netblob::{Budget, Config};

use self::field::Field;
use self::ours::Netblob;
use crate::report::{Table, figure};
use crate::timing::median;
use crate::wire::Network;

pub const SOLDIERS: usize = 500;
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
pub struct Links {
    pub round_trips: Vec<Duration>,
    pub jitter: Duration,
    loss: f64,
}

impl Links {
    fn perfect() -> Self {
        Self { round_trips: vec![Duration::ZERO; CLIENTS], jitter: Duration::ZERO, loss: 0.0 }
    }

    /// Round trips are spread evenly from 30 to 200 ms, in no order.
    pub fn varied() -> Self {
        let round_trip = |client| Duration::from_millis(30 + (client * 37 % CLIENTS * 170 / (CLIENTS - 1)) as u64);
        Self { round_trips: (0..CLIENTS).map(round_trip).collect(), jitter: JITTER, loss: LOSS }
    }

    /// One link from the middle of the varied ones.
    pub fn single() -> Self {
        Self { round_trips: vec![Duration::from_millis(115)], ..Self::varied() }
    }

    pub fn network(&self) -> Network {
        Network::new(&self.round_trips, self.loss, 0).with_jitter(self.jitter)
    }
}

/// A contender's medians over the rounds.
struct Outcome {
    case: Case,
    #[cfg_attr(not(feature = "replicon"), expect(dead_code, reason = "only the peer's is compared"))]
    tick: Duration,
    nanos_per_update: f64,
}

#[derive(clap::Args)]
pub struct Options {
    /// Plays only these cases, as for a profile. A figure is printed if the cases that it compares were played.
    #[arg(long, value_name = "CASE,...", value_delimiter = ',')]
    only: Vec<Case>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Case {
    Uniform,
    Varied,
    Short,
    /// bevy_replicon's server, on the varied links.
    #[cfg(feature = "replicon")]
    Peer,
    Client,
}

impl Case {
    /// Its name and its game, if it measures a server.
    fn server(self) -> Result<Option<(&'static str, Box<dyn Contender>)>> {
        let game = |soldiers, with_targets, links, budget| {
            Netblob::new(Field::new(soldiers, with_targets), &links, Config::default().budget(budget))
        };
        Ok(Some(match self {
            Self::Uniform => {
                ("netblob, uniform", Box::new(game(SOLDIERS, false, Links::perfect(), Budget::UNLIMITED)?))
            }
            Self::Varied => ("netblob, varied", Box::new(game(SOLDIERS, true, Links::varied(), Budget::UNLIMITED)?)),
            Self::Short => {
                let game = game(SHORT_SOLDIERS, true, Links::varied(), SHORT_BUDGET)?;
                ("netblob, short", Box::new(game.with_priorities_by_distance()))
            }
            #[cfg(feature = "replicon")]
            Self::Peer => {
                ("bevy_replicon, varied", Box::new(peer::Replicon::new(Field::new(SOLDIERS, true), &Links::varied())))
            }
            Self::Client => return Ok(None),
        }))
    }
}

pub fn run(options: &Options) -> Result<()> {
    let cases = if options.only.is_empty() { Case::value_variants() } else { &options.only };
    let servers = compare_servers(cases)?;
    let client = cases.contains(&Case::Client).then(client::measure).transpose()?;

    let server = |case| servers.iter().find(|outcome| outcome.case == case);
    #[cfg(feature = "replicon")]
    if let (Some(peer), Some(ours)) = (server(Case::Peer), server(Case::Varied)) {
        figure("battle.speedup", peer.tick.div_duration_f64(ours.tick), 1);
    }
    #[cfg(not(feature = "replicon"))]
    eprintln!("Build with `--features replicon` for the figures that compare with bevy_replicon.");
    let per_update = |case| server(case).map(|outcome| outcome.nanos_per_update);
    let in_units = |key, nanos: Option<f64>| {
        if let (Some(nanos), Some(unit)) = (nanos, per_update(Case::Uniform)) {
            figure(key, nanos / unit, 1);
        }
    };
    in_units("battle.varied", per_update(Case::Varied));
    in_units("battle.short", per_update(Case::Short));
    if let Some(client) = client {
        in_units("battle.client", Some(client.nanos_per_update));
        in_units("battle.sample", Some(client.nanos_per_sample));
        figure("battle.client_allocations", client.allocations as f64, 0);
        client.speedup.inspect(|&speedup| figure("battle.client_speedup", speedup, 1));
    }
    Ok(())
}

/// Lets the contenders take turns, checks their clients, and prints the table.
fn compare_servers(cases: &[Case]) -> Result<Vec<Outcome>> {
    let mut contenders = Vec::new();
    for &case in cases {
        contenders.extend(case.server()?.map(|(name, contender)| ((case, name), contender)));
    }
    if contenders.is_empty() {
        return Ok(Vec::new());
    }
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
    for (((case, name), _), rounds) in contenders.iter().zip(rounds) {
        let per_tick = |amount: fn(&Work) -> f64| median(rounds.iter().map(amount).collect()) / TICKS_PER_ROUND as f64;
        let (seconds, updates) = (per_tick(|work| work.time.as_secs_f64()), per_tick(|work| work.updates as f64));
        let nanos_per_update = seconds * 1e9 / updates;
        let if_counted = |number: f64| if updates > 0.0 { format!("{number:.0}") } else { String::new() };
        let bytes = per_tick(|work| work.bytes as f64) / CLIENTS as f64;
        let tick_ms = format!("{:.3}", seconds * 1e3);
        table.row(name, [tick_ms, if_counted(updates), if_counted(nanos_per_update), format!("{bytes:.0}")]);
        outcomes.push(Outcome { case: *case, tick: Duration::from_secs_f64(seconds), nanos_per_update });
    }
    table.print();
    for ((_, name), contender) in &mut contenders {
        contender.check().context(*name)?;
    }
    Ok(outcomes)
}

fn play(contender: &mut dyn Contender, ticks: usize) -> Work {
    (0..ticks).map(|_| contender.tick()).fold(Work::default(), |sum, work| Work {
        time: sum.time + work.time,
        bytes: sum.bytes + work.bytes,
        updates: sum.updates + work.updates,
    })
}
