//! The page from top to bottom. `maud` escapes everything that is not marked as markup.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use netblob::traffic::{Hint, HintKind, Traffic};

use crate::palette::{self, Palette};
use crate::stack::Stack;
use crate::{load, tables, units};

pub(crate) fn page(title: &str, traffic: &Traffic) -> Markup {
    let palette = Palette::new(traffic);
    let stack = Stack::new(traffic, &palette);
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header { p.brand { "netblob traffic" } h1 { (title) } }
                @if traffic.accounts.is_empty() {
                    section { p { "Nothing has been sent yet." } }
                } @else {
                    (summary(traffic, &stack))
                    (bandwidth(traffic, &palette, &stack))
                    (hints(&traffic.hints))
                    (tables::heaviest_fields(traffic, &palette))
                    (tables::accounts(traffic, &palette))
                    (tables::connections(traffic, &palette))
                    (load::section(traffic))
                }
            }
        }
    }
}

fn summary(traffic: &Traffic, stack: &Stack) -> Markup {
    let rows = traffic.accounts.iter().flat_map(|account| &account.rows);
    let values = rows.filter(|row| row.is_field).map(|row| row.bits).sum();
    let stats = || traffic.connections.iter().map(|connection| &connection.stats);
    let (lost, packets) =
        (stats().map(|stats| stats.packets_lost).sum(), stats().map(|stats| stats.packets_sent).sum());
    let tiles = [
        ("Sent", units::size(traffic.bits() as f64), format!("in {}", units::time(traffic.duration.as_secs_f64()))),
        ("Mean rate", units::rate(traffic.bits(), traffic.duration), "all connections".into()),
        (
            "Peak rate",
            format!("{}/s", units::size(stack.peak())),
            format!("over {}", units::time(traffic.interval.as_secs_f64())),
        ),
        ("Field values", units::percent(values, traffic.bits()), "of the bits sent".into()),
        ("Lost", units::percent(lost, packets), format!("of {} packets", units::count(packets))),
    ];
    html! {
        dl.tiles { @for (name, figure, note) in tiles { div { dt { (name) } dd { (figure) small { (note) } } } } }
    }
}

fn bandwidth(traffic: &Traffic, palette: &Palette<'_>, stack: &Stack) -> Markup {
    html! {
        section {
            h2 { "Bandwidth over time" }
            ul.legend {
                @for series in &palette.0 {
                    li style=(palette::style(series.colour)) {
                        i.swatch {} (series.name) " " span.dim { (units::percent(series.bits(), traffic.bits())) }
                    }
                }
            }
            div.scroll { (stack.svg()) }
        }
    }
}

fn hints(hints: &[Hint]) -> Markup {
    html! {
        section {
            h2 { "Hints" }
            @if hints.is_empty() { p.dim { "No exact floats, unused ranges or saturated values were seen." } }
            ul.hints { @for found in hints { (hint(found)) } }
        }
    }
}

fn hint(hint: &Hint) -> Markup {
    let label = match hint.kind {
        HintKind::Saturated => "saturates",
        HintKind::ExactFloat => "exact float",
        HintKind::UnusedRange => "unused range",
        _ => "hint",
    };
    html! {
        li {
            span.tag.loses[hint.kind == HintKind::Saturated] { (label) }
            p {
                b { (hint.type_name) @if let Some(field) = &hint.field { "." (field) } } " "
                @for (at, piece) in hint.advice.split('`').enumerate() {
                    @if at % 2 == 1 { code { (piece) } } @else { (piece) }
                }
            }
        }
    }
}
