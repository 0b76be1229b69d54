//! The `replication` workload: 10,000 objects that 100 clients all see, beside bevy_replicon.

mod ours;
#[cfg(feature = "replicon")]
mod peer;

use std::time::Duration;

use anyhow::Result;

use self::ours::{Model, Netblob};
use crate::game::Game;
use crate::player::{Player, WithSecret, WithoutRate};
use crate::report::{Table, figure};
use crate::session::Cost;
use crate::timing::median;
use crate::wire::Network;

const OBJECTS: usize = 10_000;
const CLIENTS: usize = 100;
/// Longer than the default history, so that every pool has reached its size.
const WARM_UP_TICKS: usize = 100;
const ROUNDS: usize = 5;
const TICKS_PER_ROUND: usize = 3;
/// The lossy run: half a second to fill the links, a blackout of two, and one to recover in.
const LOSSY_TICKS: usize = 210;
const BLACKOUT_TICKS: std::ops::Range<usize> = 30..150;

/// A game, its server and its clients.
trait Contender {
    fn tick(&mut self, active: bool) -> Cost;
    /// Fails unless every client holds every player.
    fn check(&mut self) -> Result<()>;
}

/// A contender's median tick.
struct Outcome {
    active: Duration,
    idle: Duration,
    bytes_per_client: f64,
    /// The most in any active tick.
    allocations: usize,
}

pub fn run() -> Result<()> {
    let game = Game::new(OBJECTS);
    let mut push = Netblob::<Player>::new(game.clone(), Model::Push)?;
    let mut polling = Netblob::<Player>::new(game.clone(), Model::Polling)?;
    let mut without_rate = Netblob::<WithoutRate>::new(game.clone(), Model::Push)?;
    let mut contenders: Vec<(&str, &mut dyn Contender)> =
        vec![("netblob", &mut push), ("netblob, polling", &mut polling), ("netblob, no rate", &mut without_rate)];
    for (_, contender) in &mut contenders {
        (0..WARM_UP_TICKS).for_each(|_| _ = contender.tick(true));
    }
    let mut peers = peers(&game);
    contenders.extend(peers.iter_mut().map(|(name, peer)| (*name, &mut **peer as &mut dyn Contender)));
    let outcomes = compare(&mut contenders)?;
    drop((polling, without_rate, peers));

    let (ours, peers) = (&outcomes[0], &outcomes[3..]);
    if let Some(fastest) = peers.iter().map(|peer| peer.active).min() {
        let smallest = peers.iter().map(|peer| peer.bytes_per_client).fold(f64::INFINITY, f64::min);
        figure("replication.speedup", fastest.div_duration_f64(ours.active), 1);
        figure("replication.bytes_ratio", ours.bytes_per_client / smallest, 3);
    } else {
        eprintln!("Build with `--features replicon` for the figures that compare with bevy_replicon.");
    }
    figure("replication.idle_ratio", ours.idle.div_duration_f64(ours.active), 4);
    figure("replication.allocations", ours.allocations as f64, 0);
    figure("replication.lossy_ratio", lossy_ratio(game, &mut push)?, 2);
    Ok(())
}

#[cfg(feature = "replicon")]
fn peers(game: &Game) -> Vec<(&'static str, Box<dyn Contender>)> {
    vec![
        ("bevy_replicon, one component", Box::new(peer::Replicon::<peer::Whole>::new(game.clone()))),
        ("bevy_replicon, position apart", Box::new(peer::Replicon::<peer::Position>::new(game.clone()))),
    ]
}

#[cfg(not(feature = "replicon"))]
fn peers(_: &Game) -> Vec<(&'static str, Box<dyn Contender>)> {
    Vec::new()
}

/// Lets the contenders take turns, checks their clients, and prints the table.
fn compare(contenders: &mut [(&str, &mut dyn Contender)]) -> Result<Vec<Outcome>> {
    let mut measure = |active| {
        let mut costs = vec![Vec::new(); contenders.len()];
        for _ in 0..ROUNDS {
            for ((_, contender), costs) in contenders.iter_mut().zip(&mut costs) {
                // The first tick of a turn finds the caches full of another contender.
                contender.tick(active);
                costs.extend((0..TICKS_PER_ROUND).map(|_| contender.tick(active)));
            }
        }
        costs
    };
    let (active, idle) = (measure(true), measure(false));
    let time = |costs: &[Cost]| median(costs.iter().map(|cost| cost.time).collect());
    let mut table = Table::new(&["Replication", "Server tick, ms", "Idle tick, ms", "Bytes per client and tick"]);
    let mut outcomes = Vec::new();
    for (((name, contender), active), idle) in contenders.iter_mut().zip(active).zip(idle) {
        contender.check()?;
        let outcome = Outcome {
            active: time(&active),
            idle: time(&idle),
            bytes_per_client: median(active.iter().map(|cost| cost.bytes).collect()) as f64 / CLIENTS as f64,
            allocations: active.iter().map(|cost| cost.allocations).max().unwrap_or(0),
        };
        let millis = |time: Duration| format!("{:.3}", time.as_secs_f64() * 1e3);
        table.row(name, [millis(outcome.active), millis(outcome.idle), format!("{:.0}", outcome.bytes_per_client)]);
        outcomes.push(outcome);
    }
    table.print();
    Ok(outcomes)
}

/// The server's time over a whole bad spell, against that of `clean` in the same ticks.
fn lossy_ratio(game: Game, clean: &mut Netblob<Player>) -> Result<f64> {
    let round_trips = (0..CLIENTS as u64).map(|client| Duration::from_millis(50 + client * 37 % 100 * 200 / 99));
    let mut lossy = Netblob::<WithSecret>::lossy(game, &round_trips.collect::<Vec<_>>(), 0.05)?;
    let (mut lossy_time, mut clean_time) = (Duration::ZERO, Duration::ZERO);
    for tick in 0..LOSSY_TICKS {
        let dark = if BLACKOUT_TICKS.contains(&tick) { 0..10 } else { 0..0 };
        let Network { down, up } = &mut lossy.session.network;
        (down.blackout, up.blackout) = (dark.clone(), dark);
        lossy_time += lossy.tick(true).time;
        clean_time += clean.tick(true).time;
    }
    // A last change may be lost several times in a row.
    (0..120).for_each(|_| _ = lossy.tick(false));
    lossy.check()?;
    Ok(lossy_time.div_duration_f64(clean_time))
}
