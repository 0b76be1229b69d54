//! Runs netblob's workloads beside its peers, after checking that each contender's output is right.

#[expect(dead_code, reason = "the timed workloads come next")]
mod report;
#[expect(dead_code, reason = "the timed workloads come next")]
mod timing;
mod trace;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(about = "netblob's workloads, measured beside its peers")]
enum Workload {
    /// Replicates recorded matches, and compares the bits sent with the game's own.
    Trace(trace::Options),
}

fn main() -> ExitCode {
    let outcome = match Workload::parse() {
        Workload::Trace(options) => trace::run(&options),
    };
    if let Err(error) = outcome {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
