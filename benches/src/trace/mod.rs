//! The `trace` workload: recorded matches, replicated to one client at the game's own precision.

mod file;
mod replay;

use std::path::PathBuf;

use anyhow::{Context, Result};

use self::replay::{Body, WithoutRates, replay};
use crate::report::{Table, figure};

#[derive(clap::Args)]
pub struct Options {
    /// Recorded matches, as CSV.
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

pub fn run(options: &Options) -> Result<()> {
    let mut table =
        Table::new(&["Match", "Updates", "Game's bits each", "Our bits each", "Ratio", "At 5% loss", "Without rates"]);
    let mut worst = 0.0f64;
    for path in &options.files {
        let frames = file::read(path)?;
        let rows = frames.iter().flat_map(|frame| &frame.rows).filter(|row| row.state.is_some());
        let (updates, source) = (rows.clone().count() as f64, rows.map(|row| row.source_bits as f64).sum::<f64>());
        let runs = || {
            anyhow::Ok([
                replay::<Body>(&frames, 0.0)?,
                replay::<Body>(&frames, 0.05)?,
                replay::<WithoutRates>(&frames, 0.0)?,
            ])
        };
        let bits =
            runs().with_context(|| format!("cannot replicate {}", path.display()))?.map(|bytes| bytes as f64 * 8.0);
        let sizes = [updates.to_string(), format!("{:.1}", source / updates), format!("{:.1}", bits[0] / updates)];
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        table.row(&name, sizes.into_iter().chain(bits.map(|bits| format!("{:.3}", bits / source))));
        worst = worst.max(bits[0] / source);
    }
    table.print();
    figure("trace.ratio", worst, 3);
    Ok(())
}
