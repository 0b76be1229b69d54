//! A server and bot clients over real UDP sockets on loopback, through loss, delay and a limited capacity.
//!
//! The fighters roam a grid in two teams, with owner-only inventories and a budget for each client. When play stops, the
//! link stays as bad as it was, and the run succeeds only if every bot then holds exactly the server's state.

mod ages;
mod bot;
mod host;
mod protocol;
mod socket;
mod verdict;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use netblob::sim::{Capacity, Faults};
use netblob::{Budget, Config, Stats};

use ages::Ages;
use bot::Bot;
use host::Host;
use protocol::Fighter;
use socket::{LossySocket, Route};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const TICKS_PER_SECOND: u32 = 30;

/// How long the bots have to catch up once play has stopped.
const SETTLING: Duration = Duration::from_secs(9);

/// Runs a netblob server and bots over a lossy loopback, and checks that they agree.
#[derive(Parser)]
struct Options {
    /// Bot clients
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=500))]
    clients: u16,
    /// Fighters in the world
    #[arg(long, default_value_t = 500, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    objects: u32,
    /// Packets lost in each direction, in percent
    #[arg(long, default_value_t = 10.0, value_parser = percent)]
    loss: f64,
    /// Round trip, in milliseconds
    #[arg(long, default_value_t = 100)]
    rtt: u16,
    /// Each bot's capacity in each direction, in kbit/s, behind a queue of 200 ms [default: no limit]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    kbit: Option<u32>,
    /// Seconds of play, before the bots are checked
    #[arg(long, default_value_t = 5)]
    seconds: u16,
    /// Seeds the game and the losses
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|number| (0.0..=100.0).contains(number)).ok_or("expected a number from 0 to 100")
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("FAILED: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Outcome {
    let Options { clients, objects, loss, rtt, kbit, seconds, seed } = *options;
    let limit = kbit.map_or(String::new(), |kbit| format!(", {kbit} kbit/s for each bot"));
    println!("{clients} bots, {objects} fighters, {loss}% loss each way, {rtt} ms round trip{limit}");
    let faults = Faults::none().loss(loss / 100.0).delay(Duration::from_millis(rtt.into()) / 2);
    let route = Route { faults, capacity: kbit.map(Capacity::kilobits_per_second) };
    let config = Config::default().budget(Budget::bytes_per_second(32_000)).view_distance(90.0, 15.0);
    let mut host = Host::new(LossySocket::bind(&route, seed)?, config.clone(), objects as usize, seed)?;
    let address = host.socket.address()?;
    let connect =
        |n: u16| Ok(Bot::new(LossySocket::bind(&route, seed ^ (u64::from(n) << 32))?, address, config.clone()));
    let mut bots = (1..=clients).map(connect).collect::<Outcome<Vec<_>>>()?;
    let admitted = bots.iter().map(|bot| bot.socket.address()).collect::<Result<Vec<_>, _>>()?;

    let (start, play) = (Instant::now(), Duration::from_secs(seconds.into()));
    let mut next_line = Duration::from_secs(1);
    for tick in 1.. {
        let now = start.elapsed();
        host.receive(now, &admitted)?;
        if now < play {
            host.play(1.0 / TICKS_PER_SECOND as f32)?;
            bots.iter_mut().filter(|_| tick % 10 == 0).try_for_each(Bot::report)?;
        }
        host.transmit(now)?;
        bots.iter_mut().try_for_each(|bot| bot.frame(now, &host))?;
        if now < play {
            bots.iter_mut().try_for_each(|bot| bot.note_fighter_age(now, &host))?;
        }
        if now >= next_line {
            next_line += Duration::from_secs(1);
            print_progress(now, if now < play { "playing" } else { "settling" }, &host, &bots);
        }
        if now >= play && tick % 5 == 0 {
            let check = |(n, bot)| verdict::check(&host, bot).map_err(|error| format!("bot {n}: {error}"));
            match bots.iter().enumerate().try_for_each(check) {
                Ok(()) => break,
                Err(error) if now > play + SETTLING => return Err(error.into()),
                Err(_) => {}
            }
        }
        std::thread::sleep((Duration::from_secs(tick) / TICKS_PER_SECOND).saturating_sub(start.elapsed()));
    }
    print_ages(&bots);
    if kbit.is_some() {
        let (dropped, sent) = (host.socket.packets_dropped(start.elapsed()), total(&host, |stats| stats.packets_sent));
        println!("\n{dropped} of the server's {sent} packets found a queue full");
    }
    print_summary(start.elapsed(), &host, &bots);
    Ok(())
}

fn total(host: &Host, counter: impl Fn(Stats) -> u64) -> u64 {
    host.server.connections().filter_map(|id| host.server.stats(id)).map(counter).sum()
}

fn print_progress(now: Duration, phase: &str, host: &Host, bots: &[Bot]) {
    println!(
        "{:3} s {phase:8}  {:4} fighters seen per bot  {:7} updates  {:6} packets lost  {:6} KiB sent",
        now.as_secs(),
        bots.iter().map(|bot| bot.fighters.len()).sum::<usize>() / bots.len(),
        total(host, |stats| stats.updates_sent),
        total(host, |stats| stats.packets_lost),
        total(host, |stats| stats.bytes_sent) / 1024,
    );
}

fn print_ages(bots: &[Bot]) {
    println!("\nages in ms {:>20}   {:>20}   {:>20}", "own fighter", "news (reliable)", "hits (unreliable)");
    println!("{:10} {heads}   {heads}   {heads}", "", heads = "median    95%  worst");
    for (number, bot) in bots.iter().enumerate() {
        let [fighter, news, hits] = [&bot.fighter_ages, &bot.news_ages, &bot.hit_ages].map(Ages::summary);
        println!("bot {number:<6} {fighter}   {news}   {hits}");
    }
}

fn print_summary(elapsed: Duration, host: &Host, bots: &[Bot]) {
    let sent = total(host, |stats| stats.bytes_sent);
    let plain = total(host, |stats| stats.updates_sent) * Fighter::PLAIN_BYTES;
    let rate = |bytes: u64| bytes as f64 * 8.0 / 1000.0 / elapsed.as_secs_f64() / bots.len() as f64;
    println!("\nnetblob, headers and blobs included: {:7.1} kbit/s per bot", rate(sent));
    println!(
        "the same updates as whole structs:   {:7.1} kbit/s per bot ({:.1}x)",
        rate(plain),
        plain as f64 / sent as f64
    );
    let (reports, hits) = bots.iter().fold((0, 0), |sum, bot| (sum.0 + bot.reports, sum.1 + bot.hits));
    let reliable = host.news.len() * bots.len() + reports as usize;
    println!(
        "OK: every bot holds the server's state; {reliable} reliable blobs came once and in order, and {hits} unreliable"
    );
}
