//! The column beside the field: the scores, the bandwidth graph, the link and the chat.

use glam::{Vec2, vec2};

use super::canvas::{BACKDROP, Canvas, Colour, EDGE, FAINT, INK, Rect, SURFACE, text_width};
use crate::meter::{Meter, Rates};
use crate::protocol::Heard;
use crate::scene::Scene;

const LEFT: f32 = 940.0;
const WIDTH: f32 = 320.0;
const PADDING: f32 = 14.0;
const ROW: f32 = 18.0;
const TYPE: f32 = 13.0;

const DOWN: Colour = Colour::from_hex(0x4fd6ff);
const UP: Colour = Colour::from_hex(0xffb454);
const WARNING: Colour = Colour::from_hex(0xff6b81);

/// A line of the graph.
struct Series {
    name: &'static str,
    colour: Colour,
    /// `None` where the transport does not tell.
    rate: fn(Rates) -> Option<f32>,
}

const SERIES: [Series; 3] = [
    Series { name: "down", colour: DOWN, rate: |rates| Some(rates.down) },
    Series { name: "with QUIC", colour: FAINT, rate: |rates| rates.wire },
    Series { name: "up", colour: UP, rate: |rates| Some(rates.up) },
];

pub(super) fn draw(canvas: &dyn Canvas, scene: &Scene, place: &str, draft: Option<&str>) {
    let after = canvas.text("netblob", vec2(LEFT, 38.0), 22.0, INK);
    canvas.text(" arena", after, 22.0, DOWN);
    canvas.text(place, vec2(LEFT, 58.0), 12.0, FAINT);
    draw_scores(canvas, section(canvas, "SCORES", 72.0, 120.0), scene);
    draw_bandwidth(canvas, section(canvas, "BANDWIDTH, kB/s", 204.0, 182.0), &scene.meter);
    draw_link(canvas, section(canvas, "LINK", 398.0, 84.0), scene);
    draw_chat(canvas, section(canvas, "CHAT", 494.0, 208.0), &scene.chat, draft);
}

/// Draws a card with a title, and returns the area below the title.
fn section(canvas: &dyn Canvas, title: &str, top: f32, height: f32) -> Rect {
    canvas.card(Rect::new(LEFT, top, WIDTH, height), SURFACE);
    canvas.text(title, vec2(LEFT + PADDING, top + 21.0), 11.0, FAINT);
    Rect::new(LEFT + PADDING, top + 32.0, WIDTH - 2.0 * PADDING, height - 32.0 - PADDING)
}

/// The best eight in two columns, with the player's own in the last place if it is not among them.
fn draw_scores(canvas: &dyn Canvas, area: Rect, scene: &Scene) {
    let me_below = scene.ships.iter().skip(8).find(|seen| seen.mine);
    let best = scene.ships.iter().take(8 - usize::from(me_below.is_some()));
    let column = area.w / 2.0 + 10.0;
    for (rank, seen) in best.chain(me_below).enumerate() {
        let at = area.point() + vec2((rank / 4) as f32 * column, (rank % 4) as f32 * (ROW + 2.0) + 12.0);
        let ink = if seen.mine { INK } else { FAINT };
        canvas.disc(at + vec2(4.0, -4.5), 4.0, Colour::of(seen.ship.paint));
        canvas.text(&format!("{:.11}", seen.ship.name), at + Vec2::X * 15.0, TYPE, ink);
        canvas.text_right(&seen.ship.score.to_string(), at + Vec2::X * (area.w - column), TYPE, INK);
    }
}

fn draw_bandwidth(canvas: &dyn Canvas, area: Rect, meter: &Meter) {
    let plot = Rect::new(area.x + 20.0, area.y + 5.0, area.w - 20.0, area.h - 33.0);
    let highest = SERIES.iter().flat_map(|series| meter.history().filter_map(series.rate)).fold(1.0, f32::max);
    let top = (highest / 2000.0).ceil() * 2000.0;
    for share in [0.0, 0.5, 1.0] {
        let y = (plot.bottom() - plot.h * share).round();
        canvas.rectangle(Rect::new(plot.x, y, plot.w, 1.0), EDGE);
        canvas.text_right(&format!("{}", top * share / 1000.0), vec2(plot.x - 7.0, y + 4.0), 11.0, FAINT);
    }
    let step = plot.w / (Meter::LENGTH - 1) as f32;
    let mut legend = vec2(area.x, area.bottom());
    for Series { name, colour, rate } in SERIES {
        let rates: Vec<f32> = meter.history().filter_map(rate).collect();
        if rates.is_empty() {
            continue;
        }
        let point = |(age, rate)| vec2(plot.right() - age as f32 * step, plot.bottom() - rate / top * plot.h);
        let points: Vec<_> = rates.iter().copied().enumerate().map(point).collect();
        for &[a, b] in points.array_windows() {
            let (floor, fill) = (|at: Vec2| vec2(at.x, plot.bottom()), colour.with_alpha(0.12));
            canvas.triangle([a, b, floor(a)], fill);
            canvas.triangle([floor(a), b, floor(b)], fill);
            canvas.stroke(a, b, 1.6, colour);
        }
        let last_second = rates.iter().take(4).sum::<f32>() / 4.0;
        legend = canvas.text(name, legend, 12.0, colour);
        legend = canvas.text(&format!(" {:<6.2}", last_second / 1000.0), legend, 12.0, INK).round();
    }
}

fn draw_link(canvas: &dyn Canvas, area: Rect, scene: &Scene) {
    let weather = scene.weather.unwrap_or_default();
    let (prediction, colour) = if scene.predicts { ("prediction on", FAINT) } else { ("prediction off", WARNING) };
    canvas.text_right(prediction, vec2(area.right(), area.y - 11.0), 11.0, colour);
    let round_trip = scene.stats.round_trip.map_or("–".into(), |time| format!("{} ms", time.as_millis()));
    let figures = [
        ("round trip", round_trip, false),
        ("added loss", format!("{}%", weather.loss), weather.loss > 0),
        ("added delay", format!("{} ms", weather.delay.as_millis()), !weather.delay.is_zero()),
    ];
    for (column, (name, value, added)) in figures.into_iter().enumerate() {
        let at = area.point() + vec2(column as f32 * 104.0, 16.0);
        canvas.text(&value, at, 20.0, if added { WARNING } else { INK });
        canvas.text(name, at + Vec2::Y * 20.0, 12.0, FAINT);
    }
}

fn draw_chat(canvas: &dyn Canvas, area: Rect, chat: &[Heard], draft: Option<&str>) {
    let columns = (area.w / text_width(" ", TYPE)) as usize;
    let entry = Rect::new(area.x, area.bottom() - 24.0, area.w, 24.0);
    canvas.card(entry, BACKDROP);
    let typed: Vec<char> = draft.map_or("Enter to chat".into(), |draft| format!("{draft}_")).chars().collect();
    let tail = String::from_iter(&typed[typed.len().saturating_sub(columns - 2)..]);
    canvas.text(&tail, entry.point() + vec2(7.0, 17.0), TYPE, if draft.is_some() { INK } else { FAINT });

    let mut at = vec2(area.x, entry.y - 11.0);
    for heard in chat.iter().rev() {
        let (mark, ink) = if heard.spoken { (":", INK) } else { ("", FAINT) };
        let line = format!("{}{mark} {}", heard.name, heard.text);
        for (row, text) in textwrap::wrap(&line, columns).iter().enumerate().rev() {
            if at.y < area.y + 10.0 {
                return;
            }
            let name = if row == 0 && text.starts_with(&heard.name) { heard.name.len() } else { 0 };
            let after = canvas.text(&text[..name], at, TYPE, Colour::of(heard.paint));
            canvas.text(&text[name..], after, TYPE, ink);
            at.y -= ROW;
        }
    }
}
