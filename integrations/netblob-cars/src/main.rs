//! Two cars and a ball on rapier2d, over a bad simulated link. Both clients predict all three, and roll them back together.
//!
//! `netcode.rs` is the file to copy. The program prints how far off the predictions were, and exits 0 only if they were
//! within a centimetre for as long as nobody changed input.

mod driver;
mod netcode;
mod pitch;
mod referee;
mod types;

use std::collections::BTreeMap;
use std::error::Error;
use std::time::Duration;

use clap::Parser;
use netblob::Config;
use netblob::sim::{Faults, Network};

use driver::Driver;
use netcode::Match;
use referee::{Referee, Report, Stage};
use types::{GAME, TICK};

/// Plays two cars and a ball, and measures how far off both clients' predictions are.
#[derive(Parser)]
struct Options {
    /// Decides the drivers' moves and the link's faults.
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The length of each stage: steady input, changing input, and steady input again.
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u16).range(10..))]
    seconds: u16,
    /// The round trip in milliseconds, before jitter.
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u16).range(..=500))]
    rtt: u16,
    /// The percentage of packets that are lost.
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(..=30))]
    loss: u8,
}

const JITTER: Duration = Duration::from_millis(20);
const FRAME_RATES: [u32; 2] = [60, 144];

/// Time to connect, or for a change of input to reach the other client.
const SETTLING: Duration = Duration::from_secs(3);

fn main() -> Result<(), Box<dyn Error>> {
    for (stage, report) in play(&Options::parse())? {
        print!("{stage:?} input: {report}");
        if stage == Stage::Steady {
            report.check_steady()?;
        }
    }
    Ok(())
}

fn play(options: &Options) -> Result<Vec<(Stage, Report)>, netblob::Error> {
    let faults = Faults::none().delay(Duration::from_millis(options.rtt.into()) / 2).jitter(JITTER);
    let faults = faults.loss(f64::from(options.loss) / 100.0);
    let mut net = Network::new(&GAME, Config::default().tick_length(TICK), faults, options.seed);
    let (mut seeds, mut drivers) = (fastrand::Rng::with_seed(options.seed), BTreeMap::new());
    let connections = FRAME_RATES.map(|rate| {
        let connection = net.connect();
        net.set_frame_length(connection, Duration::from_secs(1) / rate);
        drivers.insert(connection, Driver::new(seeds.u64(..)));
        connection
    });
    let mut game = Match::start(&mut net.server, connections)?;

    let (mut referee, mut reports) = (Referee::default(), Vec::new());
    for stage in [Stage::Settling, Stage::Steady, Stage::Changing, Stage::Settling, Stage::Steady] {
        let length = if stage == Stage::Settling { SETTLING } else { Duration::from_secs(options.seconds.into()) };
        let end = net.now() + length;
        while net.now() < end {
            let (mut served, mut played) = (Ok(()), Ok(()));
            let tick = net.step_game(
                |server| served = game.serve(server),
                |frame| {
                    if let Some(driver) = drivers.get_mut(&frame.connection).filter(|_| played.is_ok()) {
                        played = driver.frame(frame, stage, &mut referee);
                    }
                },
            );
            served.and(played)?;
            referee.on_served(tick, &game.pitch);
            while net.server.poll_event().is_some() {}
        }
        reports.push((stage, referee.end_stage()));
    }
    reports.retain(|&(stage, _)| stage != Stage::Settling);
    Ok(reports)
}

#[cfg(test)]
mod tests {
    use super::{Options, Parser, Stage, play};

    #[test]
    fn predictions_are_off_only_while_input_changes() {
        let reports = play(&Options::parse_from(["cars", "--seconds", "10"])).unwrap();
        assert_eq!(reports.len(), 3);
        for (stage, report) in reports {
            assert_eq!(report.check_steady().is_ok(), stage == Stage::Steady, "{stage:?} input: {report}");
        }
    }
}
