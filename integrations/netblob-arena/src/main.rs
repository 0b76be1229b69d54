//! The arena's command line.
#![forbid(unsafe_code)]

mod window;

use std::net::SocketAddr;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use netblob_arena::{Bot, Door, Error, Guest, Host, Transport, Weather, protocol};
use netblob_quic::{Fingerprint, QuicClient, Trust};

/// A small shooter over netblob. With no options, it hosts a game against bots that only this machine can join.
#[derive(Parser)]
#[command(name = "netblob-arena")]
struct Options {
    /// Host at this IP address and port. 0.0.0.0:4433 lets other machines join
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:0")]
    listen: SocketAddr,
    /// How many bots the hosted game has
    #[arg(long, default_value_t = 6, value_parser = clap::value_parser!(u8).range(..=Bot::NAMES.len() as i64))]
    bots: u8,
    /// Play in the hosted game through memory, with no delay at all. Otherwise the host joins over loopback
    #[arg(long, conflicts_with_all = ["join", "loss", "delay"])]
    in_memory: bool,
    /// Play against the bots with no socket
    #[arg(long, conflicts_with_all = ["listen", "join", "loss", "delay"])]
    alone: bool,
    /// Join the game at this host name or IP address, and port
    #[arg(long, value_name = "ADDRESS", requires = "fingerprint", conflicts_with_all = ["listen", "bots"])]
    join: Option<String>,
    /// The fingerprint that the host printed
    #[arg(long, value_name = "HEX", requires = "join")]
    fingerprint: Option<Fingerprint>,
    /// Your name in the game [default: Pilot and a number]
    #[arg(long, value_parser = |name: &str| protocol::check_name(name.as_bytes()).map(str::to_owned))]
    name: Option<String>,
    /// Lose this share of datagrams in each direction
    #[arg(long, value_name = "PERCENT", default_value_t = 0, value_parser = clap::value_parser!(u8).range(..=100))]
    loss: u8,
    /// Add this much to the round trip
    #[arg(long, value_name = "MS", default_value_t = 0, value_parser = clap::value_parser!(u64).range(..=2000))]
    delay: u64,
    /// Stop after this many seconds
    #[arg(long)]
    seconds: Option<u32>,
}

fn main() -> ExitCode {
    match play(Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn play(options: Options) -> Result<(), Error> {
    let name = options.name.clone().unwrap_or_else(|| format!("Pilot {}", fastrand::u16(100..1000)));
    if let Some((address, fingerprint)) = options.join.as_ref().zip(options.fingerprint) {
        let quic = QuicClient::connect(address, &Trust::fingerprint(fingerprint), &name)?;
        return show(Guest::new(quic, Duration::ZERO), format!("joined {address}"), &options);
    }

    let door = if options.alone { None } else { Some(Door::open(options.listen, &[])?) };
    let (mut place, mut loopback) = ("alone, with no socket".to_owned(), None);
    if let Some(door) = &door {
        println!("Others join with: {}", door.invitation());
        place = format!("hosting {}", door.address());
        if !options.in_memory {
            loopback = Some(QuicClient::connect(door.address(), &Trust::fingerprint(door.fingerprint()), &name)?);
        }
    }
    let host = Host::start(door, options.bots.into())?;
    let outcome = match loopback {
        Some(quic) => show(Guest::new(quic, Duration::ZERO), place, &options),
        None => show(host.join(&name, Duration::ZERO)?, place, &options),
    };
    host.stop().and(outcome)
}

fn show(mut guest: Guest<impl Transport + Send + 'static>, place: String, options: &Options) -> Result<(), Error> {
    guest.set_weather(Weather { loss: options.loss, delay: Duration::from_millis(options.delay) });
    window::run(guest, place, options.seconds.map(|seconds| Duration::from_secs(seconds.into())))
}
