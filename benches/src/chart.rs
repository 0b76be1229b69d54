//! Draws the workloads' headline figures.

use std::path::PathBuf;

use anyhow::{Context, Result};
use plotters::prelude::*;

#[derive(clap::Args)]
pub struct Options {
    /// A text file with the `key = value` lines of every workload.
    figures: PathBuf,
    /// The SVG file to write.
    output: PathBuf,
}

enum Figure {
    /// The peer's time over ours.
    Speedup(&'static str),
    /// Our bytes over the peer's.
    Ratio(&'static str),
}

const BARS: [(&str, Figure); 8] = [
    ("Battle, server time (bevy_replicon)", Figure::Speedup("battle.speedup")),
    ("Codec time, one value (fastest peer)", Figure::Speedup("codec.single_speedup")),
    ("Codec time, batches (fastest peer)", Figure::Speedup("codec.batch_speedup")),
    ("Message time, one client (renet)", Figure::Speedup("messages.speedup")),
    ("Broadcast time, 100 clients (renet)", Figure::Speedup("messages.broadcast_speedup")),
    ("Replication time (bevy_replicon)", Figure::Speedup("replication.speedup")),
    ("Replication bytes (bevy_replicon)", Figure::Ratio("replication.bytes_ratio")),
    ("Match bytes (Rocket League's own)", Figure::Ratio("trace.ratio")),
];

const LEFT: i32 = 290;
const FULL_WIDTH: i32 = 400;
const TOP: i32 = 56;
const ROW: i32 = 34;
const BAR: i32 = 22;
const OURS: RGBColor = RGBColor(0x1f, 0x6f, 0xb5);
const PEER: RGBColor = RGBColor(0xdd, 0xe1, 0xe6);

pub fn run(options: &Options) -> Result<()> {
    let path = options.figures.display();
    let text = std::fs::read_to_string(&options.figures).with_context(|| format!("cannot read {path}"))?;
    let shares = BARS.iter().map(|(_, figure)| match figure {
        Figure::Speedup(key) => value(&text, key).map(f64::recip),
        Figure::Ratio(key) => value(&text, key),
    });
    let shares = shares.collect::<Result<Vec<_>>>().with_context(|| format!("cannot chart {path}"))?;

    let size = ((LEFT + FULL_WIDTH + 70) as u32, (TOP + ROW * BARS.len() as i32 + 8) as u32);
    let area = SVGBackend::new(&options.output, size).into_drawing_area();
    area.fill(&WHITE)?;
    let title = "netblob's cost as a share of its peer's (shorter is better)";
    area.draw(&Text::new(title, (16, 18), ("sans-serif", 21)))?;
    for (row, ((label, _), share)) in BARS.iter().zip(shares).enumerate() {
        let (top, end) = (TOP + ROW * row as i32, LEFT + (share * f64::from(FULL_WIDTH)) as i32);
        area.draw(&Text::new(*label, (16, top + 6), ("sans-serif", 17)))?;
        area.draw(&Rectangle::new([(LEFT, top), (LEFT + FULL_WIDTH, top + BAR)], PEER.filled()))?;
        area.draw(&Rectangle::new([(LEFT, top), (end, top + BAR)], OURS.filled()))?;
        area.draw(&Text::new(format!("{:.0}%", share * 100.0), (end + 8, top + 6), ("sans-serif", 17)))?;
    }
    area.present().with_context(|| format!("cannot write {}", options.output.display()))
}

fn value(text: &str, key: &str) -> Result<f64> {
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    let (_, value) =
        pairs.rev().find(|(name, _)| name.trim() == key).with_context(|| format!("no line gives `{key}`"))?;
    value.trim().parse().with_context(|| format!("`{key}` is not a number"))
}
