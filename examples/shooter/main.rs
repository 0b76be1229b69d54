//! Bots shoot at each other over a bad simulated link, with prediction and lag compensation.
//!
//! `netcode.rs` is the file to copy. The program exits 0 only if guarantee 13 held for every input.

mod bot;
mod netcode;
mod referee;
mod rules;
mod state;
mod types;

use std::collections::BTreeMap;
use std::error::Error;
use std::mem::take;
use std::time::Duration;

use clap::Parser;
use netblob::predict::Spawns;
use netblob::sim::{Faults, Network};

use bot::Bot;
use referee::Referee;
use state::{Log, Seat, World};
use types::{GAME, Player};

/// Plays bots against each other, and checks every input.
#[derive(Parser)]
struct Options {
    /// Decides the bots' moves and the link's faults.
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[arg(long, default_value_t = 6)]
    bots: u16,
    #[arg(long, default_value_t = 60)]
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

/// The bots' frame rates, in turn.
const FRAME_RATES: [u32; 3] = [60, 144, 30];

/// At the end the server runs on alone for this many ticks, until every press is accounted for.
const LAST_TICKS: u32 = 240;

fn main() -> Result<(), Box<dyn Error>> {
    let options = Options::parse();
    let millis = |millis: u16| Duration::from_millis(millis.into());
    let faults = Faults::none().delay(millis(options.rtt) / 2).jitter(millis(options.jitter));
    let mut net = Network::new(&GAME, types::config(), faults.loss(f64::from(options.loss) / 100.0), options.seed);
    let mut rng = fastrand::Rng::with_seed(options.seed);

    let (mut world, mut seats) = (World::default(), BTreeMap::new());
    for rate in FRAME_RATES.into_iter().cycle().take(options.bots.into()) {
        let connection = net.connect();
        net.set_frame_length(connection, Duration::from_secs(1) / rate);
        net.set_clock_drift(connection, (rng.f64() - 0.5) / 500.0);
        let player = Player { position: [(); 2].map(|()| (rng.f32() - 0.5) * rules::FIELD), ..Player::default() };
        let object = net.server.spawn(&player)?;
        net.server.set_owner(object, connection)?;
        world.players.push((object, player));
        seats.insert(
            connection,
            Seat { pad: Bot::new(rng.u64(..)), me: None, rockets: Spawns::default(), log: Log::default() },
        );
    }

    let mut referee = Referee::default();
    let ticks = options.seconds.saturating_mul(60);
    for tick in 0..ticks.saturating_add(LAST_TICKS) {
        let (mut served, mut played) = (Ok(()), Ok(()));
        net.step_game(
            |server| served = netcode::serve(server, &mut world),
            |frame| {
                while frame.client.poll_event().is_some() {}
                if let Some(seat) = seats.get_mut(&frame.connection).filter(|_| tick < ticks && played.is_ok()) {
                    played = netcode::frame(frame.client, frame.now, seat).map(drop);
                    referee.read_frame(take(&mut seat.log), frame.network_time);
                }
            },
        );
        served.and(played)?;
        referee.read_tick(take(&mut world.log), net.server.current_tick(), net.now());
        while net.server.poll_event().is_some() {}
    }

    let presses_lost = seats.keys().map(|&connection| net.client(connection).stats().presses_lost).sum();
    referee.finish(net.server.current_tick(), presses_lost);
    if let Some(first) = referee.violations.first() {
        return Err(format!("guarantee 13 was broken {} times, first by {first}", referee.violations.len()).into());
    }
    println!("guarantee 13 held");
    Ok(())
}
