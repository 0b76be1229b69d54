//! The `overload` workload: the scenarios of `tests/overload` at any size and on recorded links, and
//! the costs that must not grow too fast.

mod costs;
#[path = "../../../tests/overload/scenarios/mod.rs"]
#[allow(dead_code, reason = "the tests list the scenarios in another way")]
mod scenarios;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use netblob::sim::Recording;

use crate::report::Table;
use scenarios::{Figure, Parameters, Scenario};

#[derive(clap::Args)]
pub struct Options {
    /// Recorded links to play as well, in pairs. Each line of a file is a millisecond at which 1,500 bytes may cross.
    #[arg(value_name = "LINK.up LINK.down")]
    links: Vec<PathBuf>,
    /// Plays only the scenarios whose names start with one of these. A recorded link's is `recorded_` and its file's.
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    only: Vec<String>,
    /// Multiplies the load, the capacity and the bounds in bytes, by 0.1 to 10.
    #[arg(long, default_value_t = 1.0, value_parser = parse_scale, conflicts_with = "check")]
    scale: f64,
    /// Multiplies the time played.
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=1000), conflicts_with = "check")]
    length: u64,
    /// Decides the movers, the random losses and the made-up cellular links.
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Plays at scales 0.5, 1 and 3 and for ten times as long, and fails if anything that must hold does not.
    /// It leaves out the `cost_` scenarios, which are timed and have one size.
    #[arg(long)]
    check: bool,
}

fn parse_scale(text: &str) -> Result<f64> {
    let scale = text.parse()?;
    ensure!((0.1..=10.0).contains(&scale), "it must be within 0.1 to 10");
    Ok(scale)
}

pub fn run(options: &Options) -> Result<()> {
    let mut tables =
        [scenarios::of_games(), if options.check { Vec::new() } else { costs::all() }, scenarios::of_links()];
    tables[2].extend(recorded_links(&options.links)?);
    let names: Vec<_> = tables.iter().flatten().map(|scenario| scenario.name.as_str()).collect();
    if let Some(unknown) = options.only.iter().find(|start| !names.iter().any(|name| name.starts_with(*start))) {
        bail!("no scenario's name starts with {unknown:?}. They are: {}", names.join(", "));
    }
    for table in &mut tables {
        table.retain(|scenario| options.includes(&scenario.name));
    }

    let runs = options.runs();
    let mut outcomes = Vec::new();
    for table in tables.iter().filter(|table| !table.is_empty()) {
        let played: Vec<_> = table.iter().map(|scenario| Outcome::play(scenario, &runs)).collect();
        print_table(&played, &runs);
        outcomes.extend(played);
    }
    for Outcome { name, figures, .. } in &outcomes {
        for figure in &figures[0] {
            println!("overload.{name}.{} = {}", figure.name, figure.measured());
        }
    }
    let misses: usize = outcomes.iter().map(Outcome::misses).sum();
    println!("overload.misses = {misses}");
    let missed: Vec<_> = outcomes.iter().filter(|outcome| outcome.misses() > 0).map(|outcome| &*outcome.name).collect();
    ensure!(!options.check || missed.is_empty(), "not everything holds in: {}", missed.join(", "));
    Ok(())
}

impl Options {
    fn includes(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|start| name.starts_with(start))
    }

    /// The first gives the `key = value` lines.
    fn runs(&self) -> Vec<Parameters> {
        let sizes =
            if self.check { vec![(1.0, 1), (0.5, 1), (3.0, 1), (1.0, 10)] } else { vec![(self.scale, self.length)] };
        sizes.into_iter().map(|(scale, length)| Parameters { scale, length, seed: self.seed }).collect()
    }
}

fn recorded_links(paths: &[PathBuf]) -> Result<Vec<Scenario>> {
    let (pairs, rest) = paths.as_chunks();
    ensure!(rest.is_empty(), "links come in pairs of files: first the way up, then the way down");
    let scenario = |[up, down]: &[PathBuf; 2]| {
        let stem = down.file_stem().unwrap_or_default().to_string_lossy();
        let name = format!("recorded_{}", stem.replace(|letter: char| !letter.is_alphanumeric(), "_"));
        let (up, down) = (read_recording(up)?, read_recording(down)?);
        let summary = format!("{} chances down in {:.1?}", down.chances().len(), down.length());
        Ok(Scenario::new(&name, &summary, move |parameters| scenarios::cellular::recorded(parameters, &up, &down)))
    };
    pairs.iter().map(scenario).collect()
}

fn read_recording(path: &Path) -> Result<Recording> {
    let read = || -> Result<Recording> {
        // Bytes that are not UTF-8 become a line that is no number, so that the message can name it.
        let recording: Recording = String::from_utf8_lossy(&std::fs::read(path)?).parse()?;
        let seconds = recording.length().as_secs();
        ensure!(seconds <= 86_400, "it lasts {seconds} s, which is over a day: its times must count from its start");
        Ok(recording)
    };
    read().with_context(|| path.display().to_string())
}

/// A table that doubles once looks like a leak if it does so in the second half. A longer run tells the two apart, as only
/// a leak goes on. The other figures stay those of the first run.
fn play_until_memory_is_clear(scenario: &Scenario, parameters: Parameters) -> Vec<Figure> {
    let is_growth = |figure: &Figure| figure.name == scenarios::MEMORY_GROWTH;
    let mut figures = (scenario.play)(parameters);
    if let Some(missed) = figures.iter_mut().find(|figure| is_growth(figure) && !figure.holds()) {
        let longer = (scenario.play)(Parameters { length: parameters.length * 4, ..parameters });
        if let Some(growth) = longer.into_iter().find(is_growth) {
            *missed = growth;
        }
    }
    figures
}

/// A scenario's figures in each run.
struct Outcome {
    name: String,
    summary: String,
    figures: Vec<Vec<Figure>>,
}

impl Outcome {
    fn play(scenario: &Scenario, runs: &[Parameters]) -> Self {
        let figures = runs.iter().map(|&parameters| play_until_memory_is_clear(scenario, parameters)).collect();
        Self { name: scenario.name.clone(), summary: scenario.summary.clone(), figures }
    }

    fn misses(&self) -> usize {
        self.figures.iter().flatten().filter(|figure| !figure.holds()).count()
    }

    /// One figure of each name, from the first run that has it.
    fn distinct_figures(&self) -> Vec<&Figure> {
        let mut distinct: Vec<&Figure> = Vec::new();
        for figure in self.figures.iter().flatten() {
            if distinct.iter().all(|other| other.name != figure.name) {
                distinct.push(figure);
            }
        }
        distinct
    }
}

/// A row for each figure, and a column for each run. A miss repeats its bound if that is not the row's.
fn print_table(outcomes: &[Outcome], runs: &[Parameters]) {
    let columns: Vec<_> = runs.iter().map(|run| format!("Scale {}, length {}", run.scale, run.length)).collect();
    let header = ["Scenario", "Figure", "Must hold"].into_iter().chain(columns.iter().map(String::as_str));
    let mut table = Table::new(&header.collect::<Vec<_>>());
    for outcome in outcomes {
        let mut title = format!("{}: {}", outcome.name, outcome.summary);
        for row in outcome.distinct_figures() {
            let cells = outcome.figures.iter().map(|run| match run.iter().find(|figure| figure.name == row.name) {
                None => String::new(),
                Some(figure) if figure.holds() => figure.measured(),
                Some(figure) if figure.must_hold() == row.must_hold() => format!("MISS {}", figure.measured()),
                Some(figure) => format!("MISS {} ({})", figure.measured(), figure.must_hold()),
            });
            table.row(&std::mem::take(&mut title), [row.name.to_owned(), row.must_hold()].into_iter().chain(cells));
        }
    }
    table.print();
}
