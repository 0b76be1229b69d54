//! Runs netblob's workloads beside its peers, after checking that each contender's output is right.

mod battle;
#[cfg(feature = "replicon")]
mod bevy;
mod chart;
mod codec;
mod derive_time;
mod game;
mod heap;
mod messages;
mod overload;
mod play;
mod player;
mod prediction;
mod replication;
mod report;
mod session;
mod timing;
mod trace;
mod wire;
mod world;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(about = "netblob's workloads, measured beside its peers")]
enum Workload {
    /// Reliable messages, small and large, beside renet.
    Messages,
    /// 10,000 objects seen by 100 clients, beside bevy_replicon if built with `--features replicon`.
    Replication,
    /// 500 soldiers that all move, for 100 clients on varied links, beside bevy_replicon with the same feature.
    Battle(battle::Options),
    /// The battle through netblob's Bevy plugins and through bevy_replicon's.
    #[cfg(feature = "replicon")]
    Bevy,
    /// 100,000 objects and 1,000 clients that each see a few, against a world a tenth the size.
    World,
    /// Games that ask for more than a link or a budget carries, beside what must hold for them.
    Overload(overload::Options),
    /// A recorded player's input on four links, beside lightyear if built with `--features lightyear`.
    Play(play::Options),
    /// The cost of input and of a rewind for 100 players, and of a rollback of 12 ticks.
    Prediction,
    /// Encodes and decodes a player, one at a time and in batches.
    Codec,
    /// Times `cargo check` over many derived structs, beside serde.
    DeriveTime,
    /// Replicates recorded matches, and compares the bits sent with the game's own.
    Trace(trace::Options),
    /// Draws the figures that the workloads printed.
    Chart(chart::Options),
}

fn main() -> ExitCode {
    let outcome = match Workload::parse() {
        Workload::Messages => messages::run(),
        Workload::Replication => replication::run(),
        Workload::Battle(options) => battle::run(&options),
        #[cfg(feature = "replicon")]
        Workload::Bevy => bevy::run(),
        Workload::World => world::run(),
        Workload::Overload(options) => overload::run(&options),
        Workload::Play(options) => play::run(&options),
        Workload::Prediction => prediction::run(),
        Workload::Codec => codec::run(),
        Workload::DeriveTime => derive_time::run(),
        Workload::Trace(options) => trace::run(&options),
        Workload::Chart(options) => chart::run(&options),
    };
    if let Err(error) = outcome {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
