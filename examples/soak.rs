//! Plays random games through every fault of the link, and checks the guarantees in each.
//!
//! ```sh
//! cargo run --release --example soak -- --seeds 1000 --first-seed 0
//! cargo run --release --example soak -- --seeds 50 --ticks 5000
//! cargo run --release --example soak -- --hours 24
//! ```

#[path = "../tests/model/mod.rs"]
mod model;

use std::alloc::System;
use std::process::ExitCode;

use clap::Parser;
use model::crowd::{self, Crowd, Size};
use model::{Game, Rules, Summary};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const TICKS_PER_HOUR: u64 = 60 * 60 * 60;

/// Plays random games and checks netblob's guarantees.
#[derive(Parser)]
struct Options {
    /// How many games to play
    #[arg(long, default_value_t = 100)]
    seeds: u64,
    /// The first game's seed; a seed always gives the same game
    #[arg(long, default_value_t = 0)]
    first_seed: u64,
    /// How many ticks a usual game lasts
    #[arg(long, default_value_t = Rules::default().ticks)]
    ticks: u64,
    /// Play one game of this many virtual hours instead, and watch the heap
    #[arg(long, conflicts_with_all = ["seeds", "ticks"])]
    hours: Option<u64>,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let seeds = if options.hours.is_some() { 1 } else { options.seeds };
    let rules = Rules { ticks: options.ticks, ..Rules::default() };
    let (mut violations, mut total) = (0, Summary::default());
    for seed in (0..seeds).map(|offset| options.first_seed.wrapping_add(offset)) {
        let outcome = std::panic::catch_unwind(|| match options.hours {
            Some(hours) => play_long(seed, hours),
            None => play(seed, rules),
        });
        if let Ok(summary) = outcome {
            total += summary;
        } else {
            violations += 1;
            let length =
                options.hours.map_or(format!("--seeds 1 --ticks {}", rules.ticks), |hours| format!("--hours {hours}"));
            println!("replay: cargo run --release --example soak -- {length} --first-seed {seed}");
        }
    }
    let Summary { states_checked, scenes_checked, inputs_applied, blobs_delivered, resyncs, handovers, .. } = total;
    println!("soak.games = {seeds}\nsoak.states_checked = {states_checked}\nsoak.scenes_checked = {scenes_checked}");
    println!("soak.inputs_applied = {inputs_applied}\nsoak.blobs_delivered = {blobs_delivered}");
    println!("soak.resyncs = {resyncs}\nsoak.handovers = {handovers}");
    println!("soak.violations = {violations}");
    if violations == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// The seed decides the kind of game. The rare kinds take a hundred times as long as the usual one.
fn play(seed: u64, rules: Rules) -> Summary {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut size = |clients, drones, seconds| Size {
        clients: random.usize(clients),
        drones: random.u16(drones),
        storm_seconds: random.u64(seconds),
    };
    match seed % 400 {
        199 => crowd::play(seed, size(24..48, 1000..4000, 8..12)),
        // So many watch each object that they share baselines, and the wider links carry it in every tick.
        79 | 279 => crowd::play(seed, size(56..72, 50..100, 8..12)),
        399 => crowd::play(seed, size(2..5, 300..1000, 120..240)),
        99 | 299 => model::play(seed, Rules { ticks: rules.ticks.saturating_mul(30), ..rules }),
        _ if seed % 40 == 1 => crowd::play(seed, size(1..6, 200..600, 8..12)),
        // Twins take twice the time, and have no client that sends garbage.
        _ if seed.is_multiple_of(4) => model::play_twins(seed, rules),
        _ => model::play(seed, rules),
    }
}

/// A random game and a small crowd, side by side. The heap holds the servers, the clients and the checker's record, and its
/// hourly mean must not grow.
fn play_long(seed: u64, hours: u64) -> Summary {
    // Light enough for the slowest budget to keep up through the worst link.
    let mut game = Game::new(seed, Rules { objects: 0.15, blobs: 0.03, ..Rules::default() });
    let mut crowd = Crowd::new(seed, Size { clients: 1, drones: 200, storm_seconds: 10 });
    let mut first = None;
    for hour in 1..=hours {
        let mut sum = 0;
        for _ in 0..TICKS_PER_HOUR {
            game.turn();
            crowd.turn();
            let heap = ALLOCATOR.stats();
            sum += (heap.bytes_allocated - heap.bytes_deallocated) as u64;
        }
        let kib = sum / TICKS_PER_HOUR / 1024;
        println!("hour {hour}: mean heap {kib} KiB");
        assert!(kib < *first.get_or_insert(kib) * 3 / 2, "9: the heap grows");
    }
    crowd.summary += game.finish();
    crowd.summary
}
