//! Bandwidth over time, stacked by type.

use std::error::Error;

use maud::Markup;
use netblob::traffic::Traffic;
use plotters::prelude::*;

use crate::chart::{self, Area, Axes};
use crate::palette::Palette;
use crate::units;

const SIZE: (u32, u32) = (1040, 320);

/// For each series, the bits a second of it and those before it, in each interval.
pub(crate) struct Stack {
    tops: Vec<(RGBColor, Vec<f64>)>,
    /// The seconds in an interval.
    interval: f64,
}

impl Stack {
    pub(crate) fn new(traffic: &Traffic, palette: &Palette<'_>) -> Self {
        let interval = traffic.interval.as_secs_f64();
        let mut top = vec![0.0; traffic.accounts.first().map_or(0, |account| account.timeline.len())];
        let tops = palette.0.iter().map(|series| {
            top.iter_mut().enumerate().for_each(|(at, rate)| *rate += series.bits_at(at) as f64 / interval);
            (series.colour, top.clone())
        });
        Self { tops: tops.collect(), interval }
    }

    /// The bits a second in the busiest interval.
    pub(crate) fn peak(&self) -> f64 {
        self.tops.iter().flat_map(|(_, top)| top).fold(0.0, |peak, &rate| rate.max(peak))
    }

    pub(crate) fn svg(&self) -> Markup {
        chart::svg(SIZE, |area| self.draw(area))
    }

    fn draw(&self, area: &Area<'_>) -> Result<(), Box<dyn Error>> {
        let axes = Axes {
            seconds: self.tops.first().map_or(1, |(_, top)| top.len().max(1)) as f64 * self.interval,
            top: (self.peak() / 8.0).max(1.0) * 1.05,
            labels: 8,
            label: |bytes| format!("{}/s", units::size(8.0 * bytes)),
        };
        let mut plot = axes.draw(area)?;
        // The tallest goes first, and each lower one covers its foot.
        for (colour, top) in self.tops.iter().rev() {
            let step = |(at, rate): (usize, &f64)| [at, at + 1].map(|edge| (edge as f64 * self.interval, rate / 8.0));
            plot.draw_series(AreaSeries::new(top.iter().enumerate().flat_map(step), 0.0, colour))?;
        }
        Ok(())
    }
}
