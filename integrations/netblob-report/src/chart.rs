//! Bandwidth over time, stacked by type.

use std::error::Error;

use maud::{Markup, PreEscaped};
use netblob::traffic::Traffic;
use plotters::prelude::*;

use crate::palette::Palette;
use crate::units;

const SIZE: (u32, u32) = (1040, 320);
const INK: RGBColor = RGBColor(128, 134, 146);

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

    /// The picture holds numbers only, so there is nothing in it to escape.
    pub(crate) fn svg(&self) -> Markup {
        let mut svg = String::new();
        self.draw(&mut svg).expect("drawing into a string cannot fail");
        PreEscaped(svg)
    }

    fn draw(&self, svg: &mut String) -> Result<(), Box<dyn Error>> {
        let area = SVGBackend::with_string(svg, SIZE).into_drawing_area();
        let seconds = self.tops.first().map_or(1, |(_, top)| top.len().max(1)) as f64 * self.interval;
        let mut chart = ChartBuilder::on(&area)
            .margin_top(10)
            .margin_right(24)
            .x_label_area_size(28)
            .y_label_area_size(84)
            .build_cartesian_2d(0.0..seconds, 0.0..(self.peak() / 8.0).max(1.0) * 1.05)?;
        chart
            .configure_mesh()
            .disable_x_mesh()
            .y_labels(8)
            .max_light_lines(0)
            .bold_line_style(INK.mix(0.2))
            .axis_style(INK.mix(0.0))
            .label_style(("sans-serif", 15).into_font().color(&INK))
            .x_label_formatter(&|&seconds| units::time(seconds))
            .y_label_formatter(&|&bytes| format!("{}/s", units::size(8.0 * bytes)))
            .draw()?;
        // The tallest goes first, and each lower one covers its foot.
        for (colour, top) in self.tops.iter().rev() {
            let step = |(at, rate): (usize, &f64)| [at, at + 1].map(|edge| (edge as f64 * self.interval, rate / 8.0));
            chart.draw_series(AreaSeries::new(top.iter().enumerate().flat_map(step), 0.0, colour))?;
        }
        Ok(area.present()?)
    }
}
