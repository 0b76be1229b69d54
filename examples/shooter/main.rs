//! Bots play a whole match of a shooter over a bad simulated link, with prediction and lag compensation.
//!
//! The files to copy are `netcode.rs`, for play, and `lobby.rs`, for what surrounds it. The program exits 0 only if
//! guarantee 13 held for every input, and every client's part went as it should.

mod bot;
mod cast;
mod lobby;
mod netcode;
mod referee;
mod rules;
mod stage;
mod state;
mod types;
mod witness;

use std::error::Error;
use std::time::Duration;

use clap::Parser;
use netblob::sim::Faults;

use cast::Role;
use stage::Stage;

/// Plays bots against each other, and checks every input.
#[derive(Parser)]
struct Options {
    /// Decides the bots' moves and the link's faults.
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many play. One more watches, and one is refused.
    #[arg(long, default_value_t = 6, value_parser = clap::value_parser!(u16).range(3..))]
    bots: u16,
    /// The length of the match. It has to leave time for two maps, which take one bot 15 s each to load.
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u32).range(50..))]
    seconds: u32,
    /// The round trip in milliseconds, before jitter.
    #[arg(long, default_value_t = 100)]
    rtt: u16,
    /// The most milliseconds that are added to each packet's way.
    #[arg(long, default_value_t = 20)]
    jitter: u16,
    /// The percentage of packets that are lost.
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(0..=50))]
    loss: u8,
}

/// How long the bot that crashes stays away.
const ABSENCE: Duration = Duration::from_secs(3);

fn main() -> Result<(), Box<dyn Error>> {
    let options = Options::parse();
    let millis = |millis: u16| Duration::from_millis(millis.into());
    let faults = Faults::none().delay(millis(options.rtt) / 2).jitter(millis(options.jitter));
    let mut stage = Stage::new(faults.loss(f64::from(options.loss) / 100.0), options.seed);
    let quarter = Duration::from_secs(options.seconds.into()) / 4;

    let regulars = (3..options.bots).map(Role::Regular);
    for role in [Role::Host, Role::SlowLoader, Role::Returner, Role::Intruder].into_iter().chain(regulars) {
        stage.enter(role);
    }
    stage.play_until(quarter)?;

    stage.enter(Role::Spectator);
    stage.crash(Role::Returner);
    stage.play_until(quarter + ABSENCE)?;

    stage.enter(Role::Returner);
    stage.play_until(quarter * 2)?;

    stage.change_map_under_fire()?;
    stage.play_until(quarter * 4)?;
    stage.finish()
}
