//! `play`: how soon and how surely a recorded player's input reaches the server, beside lightyear.

pub mod game;
mod hits;
mod ours;
#[cfg(feature = "lightyear")]
mod peer;
mod routes;
mod run;
mod script;

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, ensure};
use clap::value_parser;

use crate::report::{Table, figure};
use routes::Route;
use run::{Contender, Outcome, Timing};
use script::Script;

#[derive(clap::Args)]
pub struct Options {
    /// A player's input: CSV with the columns tick, pitch, yaw, forward, side and buttons.
    input: PathBuf,
    /// The cellular link to the server: a line for each millisecond at which 1,500 bytes may cross.
    up: PathBuf,
    /// The same, from the server.
    down: PathBuf,
    /// The server's ticks a second.
    #[arg(long, default_value_t = 60, value_parser = value_parser!(u32).range(5..=500))]
    hz: u32,
    /// The client's frames a second.
    #[arg(long, default_value_t = 60, value_parser = value_parser!(u32).range(5..=1000))]
    fps: u32,
    /// The percentage of the time that the client's clock gains, from -2 to 2.
    #[arg(long, default_value_t = 0.0, allow_negative_numbers = true)]
    drift: f64,
    /// The measured time, after 10 s of warm-up.
    #[arg(long, default_value_t = 60, value_parser = value_parser!(u64).range(1..=3600))]
    seconds: u64,
    /// Also plays links with no delay, bursts of loss, 100 ms of jitter, 128 kbit/s, a stall and a route that gets shorter.
    #[arg(long)]
    more_links: bool,
}

/// One library's figures.
struct Results {
    clean: Outcome,
    lossy: Outcome,
    cellular: Outcome,
    step: Outcome,
    /// Bytes a second, on the clean link and on the lossy one.
    upstream: [f64; 2],
}

pub fn run(options: &Options) -> Result<()> {
    ensure!((-2.0..=2.0).contains(&options.drift), "--drift must be from -2 to 2, and is {}", options.drift);
    let (script, cellular) = (Script::read(&options.input)?, Route::cellular(&options.up, &options.down)?);
    let timing = Timing {
        tick: Duration::from_secs(1) / options.hz,
        frame: Duration::from_secs(1) / options.fps,
        drift: options.drift / 100.0,
        length: Duration::from_secs(options.seconds),
    };
    let table =
        Table::new(&["Link", "Library", "Latency, ms", "In the last quarter", "Missed", "Corrections a minute"]);
    let mut workload = Workload { script, cellular, timing, more_links: options.more_links, table };

    let ours = workload.measure::<ours::Netblob>()?;
    #[cfg(feature = "lightyear")]
    let peer = Some(workload.measure::<peer::Lightyear>()?);
    #[cfg(not(feature = "lightyear"))]
    let peer = None::<Results>;
    let hits = hits::measure(Route::lossy().faults, timing)?;

    workload.table.print();
    figure("play.missed", ours.clean.missed.max(ours.lossy.missed), 4);
    figure("play.recovery_s", ours.step.recovery_seconds, 2);
    figure("play.corrections", ours.clean.corrections_per_minute, 2);
    figure("play.hits", hits, 4);
    figure("play.upstream_bytes", ours.upstream[0].max(ours.upstream[1]), 0);
    match peer {
        Some(peer) => print_ratios(&ours, &peer),
        None => eprintln!("Build with `--features lightyear` to compare these with lightyear's."),
    }
    Ok(())
}

struct Workload {
    script: Script,
    cellular: Route,
    timing: Timing,
    more_links: bool,
    table: Table,
}

impl Workload {
    fn measure<C: Contender>(&mut self) -> Result<Results> {
        let upstream = |route| run::upstream::<C>(&self.script, &route, self.timing);
        let results = Results {
            upstream: [upstream(Route::clean())?, upstream(Route::lossy())?],
            clean: self.add_row::<C>(&Route::clean())?,
            lossy: self.add_row::<C>(&Route::lossy())?,
            cellular: self.add_row::<C>(&self.cellular.clone())?,
            step: self.add_row::<C>(&Route::step())?,
        };
        if self.more_links {
            Route::others().iter().try_for_each(|route| self.add_row::<C>(route).map(drop))?;
        }
        Ok(results)
    }

    fn add_row<C: Contender>(&mut self, route: &Route) -> Result<Outcome> {
        let outcome = run::measure::<C>(&self.script, route, self.timing)?;
        let cells = [
            C::NAME.to_owned(),
            format!("{:.1}", outcome.latency_ms),
            format!("{:.1}", outcome.final_latency_ms),
            format!("{:.2}%", outcome.missed * 100.0),
            format!("{:.1}", outcome.corrections_per_minute),
        ];
        self.table.row(route.name, cells);
        Ok(outcome)
    }
}

fn print_ratios(ours: &Results, peer: &Results) {
    let latency = |ours: Outcome, peer: Outcome| ours.latency_ms / peer.latency_ms;
    let upstream = |link: usize| ours.upstream[link] / peer.upstream[link];
    // Where neither misses an input, they are level.
    let missed =
        if ours.cellular.missed == peer.cellular.missed { 1.0 } else { ours.cellular.missed / peer.cellular.missed };
    figure("play.peer_recovery_s", peer.step.recovery_seconds, 2);
    figure("play.peer_upstream_bytes", peer.upstream[0].max(peer.upstream[1]), 0);
    figure("play.latency_ratio", latency(ours.clean, peer.clean).max(latency(ours.lossy, peer.lossy)), 3);
    figure("play.cellular_latency_ratio", latency(ours.cellular, peer.cellular), 3);
    figure("play.cellular_missed_ratio", missed, 3);
    figure("play.upstream_ratio", upstream(0).max(upstream(1)), 3);
}
