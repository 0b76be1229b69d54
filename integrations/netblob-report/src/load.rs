//! Each connection's load over time: what held it back, the link's rate and queue, and the backlog.

use std::error::Error;
use std::ops::Range;
use std::time::Duration;

use maud::{Markup, html};
use netblob::load::{Limit, Load};
use netblob::traffic::{ConnectionTraffic, LoadSample, Traffic};
use plotters::prelude::*;

use crate::chart::{self, Area, Axes};
use crate::{palette, tables, units};

const SIZE: (u32, u32) = (520, 150);
const LINE: RGBColor = RGBColor(66, 105, 208);

/// The background while each limit holds.
const SHADES: [(Limit, RGBColor); 2] = [(Limit::Link, RGBColor(255, 114, 92)), (Limit::Budget, RGBColor(239, 177, 24))];

/// How many connections start unfolded, of those that were held back.
const UNFOLDED: usize = 3;

/// One figure of a [`Load`], which gets a plot of its own.
struct Quantity {
    name: &'static str,
    value: fn(&Load) -> Option<f64>,
    label: fn(f64) -> String,
    /// The axis goes at least this high, so that its labels differ and noise looks small.
    least_top: f64,
}

const QUANTITIES: [Quantity; 4] = [
    Quantity {
        name: "Estimated link rate",
        value: |load| load.link_rate.map(f64::from),
        label: |bytes| format!("{}/s", units::size(8.0 * bytes)),
        least_top: 1000.0,
    },
    Quantity {
        name: "Queue delay",
        value: |load| Some(load.queue_delay.as_secs_f64() * 1000.0),
        label: |millis| format!("{millis:.0} ms"),
        least_top: 50.0,
    },
    Quantity {
        name: "Objects waiting",
        value: |load| Some(load.objects_waiting as f64),
        label: |objects| units::count(objects as u64),
        least_top: 10.0,
    },
    Quantity {
        name: "Blobs queued",
        value: |load| Some(load.bytes_queued as f64),
        label: |bytes| units::size(8.0 * bytes),
        least_top: 1000.0,
    },
];

pub(crate) fn section(traffic: &Traffic) -> Markup {
    let sampled = || traffic.connections.iter().filter(|connection| !connection.load.is_empty());
    let times = || sampled().flat_map(|connection| &connection.load).map(|sample| sample.time);
    let Some((first, last)) = times().min().zip(times().max()) else { return html! {} };
    let was_held_back =
        |connection: &&ConnectionTraffic| samples_at(&connection.load, Limit::Nothing) < connection.load.len();
    let unfolded: Vec<_> = sampled().filter(was_held_back).take(UNFOLDED).map(|connection| connection.id).collect();
    html! {
        section {
            h2 { "Load over time" }
            ul.legend {
                @for (limit, colour) in SHADES {
                    li style=(palette::style(colour)) { i.swatch {} "held back by " (limit) }
                }
                li.dim { "A link's rate is known only while it carries less than the budget." }
            }
            @for connection in sampled() {
                details open[unfolded.contains(&connection.id)] {
                    summary { b { (tables::recipient(connection)) } span.dim.grow { (verdict(&connection.load)) } }
                    div.plots { @for quantity in &QUANTITIES { (quantity.figure(&connection.load, first..last)) } }
                }
            }
        }
    }
}

fn samples_at(samples: &[LoadSample], limit: Limit) -> usize {
    samples.iter().filter(|sample| sample.load.limit == limit).count()
}

/// What held a connection back, and for what share of its time.
fn verdict(samples: &[LoadSample]) -> String {
    let counts = SHADES.iter().map(|&(limit, _)| (limit, samples_at(samples, limit))).filter(|&(_, count)| count > 0);
    let share =
        |(limit, count)| format!("by {limit} {} of the time", units::percent(count as u64, samples.len() as u64));
    let shares: Vec<_> = counts.map(share).collect();
    if shares.is_empty() {
        "not held back in any sample".into()
    } else {
        format!("held back {}", shares.join(", and "))
    }
}

impl Quantity {
    /// All plots span the same `time`, so that they can be compared.
    fn figure(&self, samples: &[LoadSample], time: Range<Duration>) -> Markup {
        let peak = samples.iter().filter_map(|sample| (self.value)(&sample.load)).reduce(f64::max);
        let note = peak.map_or("never below the budget".into(), |peak| format!("at most {}", (self.label)(peak)));
        let top = peak.unwrap_or(0.0).max(self.least_top) * 1.05;
        html! {
            figure {
                figcaption { (self.name) " " span.dim { (note) } }
                (chart::svg(SIZE, |area| self.draw(area, samples, time, top)))
            }
        }
    }

    fn draw(
        &self,
        area: &Area<'_>,
        samples: &[LoadSample],
        time: Range<Duration>,
        top: f64,
    ) -> Result<(), Box<dyn Error>> {
        let seconds = |at: Duration| (at - time.start).as_secs_f64();
        let axes = Axes { seconds: seconds(time.end).max(1.0), top, labels: 4, label: self.label };
        let mut plot = axes.draw(area)?;

        // A run of samples with the same limit lasts until the next sample.
        let mut runs = samples.chunk_by(|a, b| a.load.limit == b.load.limit).peekable();
        while let Some(run) = runs.next() {
            let (start, end) = (run[0], runs.peek().map_or(run[run.len() - 1], |next| next[0]));
            if let Some((_, colour)) = SHADES.iter().find(|(limit, _)| *limit == start.load.limit) {
                let corners = [(seconds(start.time), 0.0), (seconds(end.time), top)];
                plot.draw_series([Rectangle::new(corners, colour.mix(0.25).filled())])?;
            }
        }

        // The line has a gap wherever the value is unknown.
        let point = |sample: &LoadSample| Some((seconds(sample.time), (self.value)(&sample.load)?));
        for known in samples.split(|sample| point(sample).is_none()).filter(|known| !known.is_empty()) {
            plot.draw_series([PathElement::new(
                known.iter().filter_map(point).collect::<Vec<_>>(),
                LINE.stroke_width(2),
            )])?;
        }
        Ok(())
    }
}
