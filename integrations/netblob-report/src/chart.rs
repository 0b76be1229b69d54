//! What all charts share: an inline picture, and axes of a figure over time.

use std::error::Error;

use maud::{Markup, PreEscaped};
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use crate::units;

const INK: RGBColor = RGBColor(128, 134, 146);

pub(crate) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Plot<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// A picture of this size. It holds numbers only, so there is nothing in it to escape.
pub(crate) fn svg(size: (u32, u32), draw: impl FnOnce(&Area<'_>) -> Result<(), Box<dyn Error>>) -> Markup {
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    draw(&area).and_then(|()| Ok(area.present()?)).expect("drawing into a string cannot fail");
    drop(area);
    PreEscaped(svg)
}

/// Both axes start at zero.
pub(crate) struct Axes {
    pub(crate) seconds: f64,
    pub(crate) top: f64,
    /// The most values that are labelled on the upright axis.
    pub(crate) labels: usize,
    pub(crate) label: fn(f64) -> String,
}

impl Axes {
    pub(crate) fn draw<'a, 'b>(&self, area: &'a Area<'b>) -> Result<Plot<'a, 'b>, Box<dyn Error>> {
        let mut plot = ChartBuilder::on(area)
            .margin_top(10)
            .margin_right(24)
            .x_label_area_size(28)
            .y_label_area_size(84)
            .build_cartesian_2d(0.0..self.seconds, 0.0..self.top)?;
        plot.configure_mesh()
            .disable_x_mesh()
            .x_labels(area.dim_in_pixel().0 as usize / 80)
            .y_labels(self.labels)
            .max_light_lines(0)
            .bold_line_style(INK.mix(0.2))
            .axis_style(INK.mix(0.0))
            .label_style(("sans-serif", 15).into_font().color(&INK))
            .x_label_formatter(&|&seconds| units::time(seconds))
            .y_label_formatter(&|&value| (self.label)(value))
            .draw()?;
        Ok(plot)
    }
}
