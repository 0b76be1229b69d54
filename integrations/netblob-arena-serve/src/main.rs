//! One command from the sources to the arena in a browser.
#![forbid(unsafe_code)]

mod bots;
mod page;
mod site;

use std::net::Ipv4Addr;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use netblob_arena::{Bot, Door, Error, Host};

use site::Site;

/// Builds the arena's page, serves it to this machine, and hosts the game that it joins.
#[derive(Parser)]
#[command(name = "netblob-arena-serve")]
struct Options {
    /// The TCP port of the page [default: any free one]
    #[arg(long)]
    port: Option<u16>,
    /// How many bots join, as native players
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(..=Bot::NAMES.len() as i64))]
    bots: u8,
    /// Stop after serving for this many seconds
    #[arg(long)]
    seconds: Option<u32>,
}

fn main() -> ExitCode {
    if let Err(error) = serve(&Options::parse()) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn serve(options: &Options) -> Result<(), Error> {
    let http = tiny_http::Server::http((Ipv4Addr::LOCALHOST, options.port.unwrap_or(0)));
    let http = http.map_err(|error| format!("cannot listen on that port: {error}"))?;
    let port = http.server_addr().to_ip().ok_or("the page has no port")?.port();
    let page = page::build()?;

    let origins = ["127.0.0.1", "localhost"].map(|host| format!("http://{host}:{port}"));
    let door = Door::open((Ipv4Addr::LOCALHOST, 0).into(), &origins)?;
    let site = Site::new(page, &door);
    bots::send_in(&door, options.bots.into())?;
    println!("The window joins with: {}", door.invitation());
    let host = Host::start(Some(door), 0)?;
    println!("Open {}/", origins[0]);

    let start = Instant::now();
    while options.seconds.is_none_or(|seconds| start.elapsed().as_secs() < seconds.into()) {
        if let Some(request) = http.recv_timeout(Duration::from_millis(250))? {
            site.answer(request, &host);
        }
    }
    host.stop()
}
