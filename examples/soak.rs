//! Plays random games through every fault of the link, and checks the ten guarantees in each.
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
    /// How many ticks each game lasts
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
    let (mut violations, mut states, mut blobs, mut resyncs, mut handovers) = (0, 0, 0, 0, 0);
    for seed in (0..seeds).map(|offset| options.first_seed.wrapping_add(offset)) {
        let outcome = std::panic::catch_unwind(|| match options.hours {
            Some(hours) => play_long(seed, hours),
            // Twins take twice the time, and have no client that sends garbage.
            None if seed.is_multiple_of(4) => model::play_twins(seed, rules),
            None => model::play(seed, rules),
        });
        if let Ok(summary) = outcome {
            states += summary.states_checked;
            blobs += summary.blobs_delivered;
            resyncs += summary.resyncs;
            handovers += summary.handovers;
        } else {
            violations += 1;
            let length =
                options.hours.map_or(format!("--seeds 1 --ticks {}", rules.ticks), |hours| format!("--hours {hours}"));
            println!("replay: cargo run --release --example soak -- {length} --first-seed {seed}");
        }
    }
    println!("soak.games = {seeds}\nsoak.states_checked = {states}\nsoak.blobs_delivered = {blobs}");
    println!("soak.resyncs = {resyncs}\nsoak.handovers = {handovers}");
    println!("soak.violations = {violations}");
    if violations == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// The heap holds the server, the clients and the checker's record. Its hourly mean must not grow.
fn play_long(seed: u64, hours: u64) -> Summary {
    // Light enough for the slowest budget to keep up through the worst link.
    let mut game = Game::new(seed, Rules { objects: 0.15, blobs: 0.03, ..Rules::default() });
    let mut first = None;
    for hour in 1..=hours {
        let mut sum = 0;
        for _ in 0..TICKS_PER_HOUR {
            game.turn();
            let heap = ALLOCATOR.stats();
            sum += (heap.bytes_allocated - heap.bytes_deallocated) as u64;
        }
        let kib = sum / TICKS_PER_HOUR / 1024;
        println!("hour {hour}: mean heap {kib} KiB");
        assert!(kib < *first.get_or_insert(kib) * 3 / 2, "9: the heap grows");
    }
    game.finish()
}
