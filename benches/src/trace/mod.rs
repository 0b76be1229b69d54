//! The `trace` workload: recorded matches, replicated to one client.

mod file;

use std::path::PathBuf;

use crate::report::Table;

#[derive(clap::Args)]
pub struct Options {
    /// Recorded matches, as CSV.
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

pub fn run(options: &Options) -> anyhow::Result<()> {
    let mut table = Table::new(&[
        "Match",
        "Seconds",
        "Bodies",
        "Updates",
        "Game's bits per update",
    ]);
    for path in &options.files {
        let frames = file::read(path)?;
        let rows = || frames.iter().flat_map(|frame| &frame.rows);
        let bodies: std::collections::HashSet<_> = rows().map(|row| row.body).collect();
        let updates = rows().filter(|row| row.state.is_some()).count();
        let bits: u64 = rows().map(|row| row.source_bits).sum();
        let span = frames[frames.len() - 1].time - frames[0].time;
        table.row(
            &path.display().to_string(),
            [
                span.as_secs().to_string(),
                bodies.len().to_string(),
                updates.to_string(),
                (bits / updates as u64).to_string(),
            ],
        );
    }
    table.print();
    Ok(())
}
