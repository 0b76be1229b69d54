//! The fields, types and connections.

use std::cmp::Reverse;

use maud::{Markup, html};
use netblob::traffic::{Account, AccountKind, ConnectionTraffic, Row, Traffic};

use crate::palette::{self, Palette};
use crate::units;

const HEAVIEST: usize = 10;

pub(crate) fn heaviest_fields(traffic: &Traffic, palette: &Palette<'_>) -> Markup {
    let rows = traffic.accounts.iter().flat_map(|account| account.rows.iter().map(move |row| (account, row)));
    let mut fields: Vec<_> = rows.filter(|(_, row)| row.is_field).collect();
    fields.sort_by_key(|(_, row)| Reverse(row.bits));
    html! {
        section {
            h2 { "Heaviest fields" }
            div.scroll { table.rows {
                (row_heads("Field"))
                @for (account, row) in fields.iter().take(HEAVIEST) {
                    tr style=(palette.style(account)) {
                        td { span.dim { (account.name) "." } (row.name) }
                        (row_cells(row, fields[0].1.bits, traffic))
                    }
                }
            } }
        }
    }
}

pub(crate) fn accounts(traffic: &Traffic, palette: &Palette<'_>) -> Markup {
    html! {
        section {
            h2 { "Every bit, by type" }
            p.dim { "These add up to the " (units::count(traffic.bits())) " bits sent. Overhead is in italics." }
            @for (at, entry) in traffic.accounts.iter().enumerate() {
                details style=(palette.style(entry)) open[at == 0] { (account(entry, traffic)) }
            }
        }
    }
}

fn account(account: &Account, traffic: &Traffic) -> Markup {
    let kind = match account.kind {
        AccountKind::Object => "object",
        AccountKind::Blob => "blob",
        _ => "overhead",
    };
    html! {
        summary {
            i.swatch {} b { (account.name) } span.dim.grow { (kind) }
            span.figure { (units::percent(account.bits(), traffic.bits())) }
            span.figure { (units::size(account.bits() as f64)) }
        }
        div.scroll { table.rows {
            (row_heads("Spent on"))
            @for row in &account.rows {
                tr.overhead[!row.is_field] { td { (row.name) } (row_cells(row, account.rows[0].bits, traffic)) }
            }
        } }
    }
}

fn row_heads(first: &str) -> Markup {
    html! { tr { th { (first) } th {} th { "Times" } th { "Bits each" } th { "Share" } th { "Sent" } } }
}

fn row_cells(row: &Row, longest: u64, traffic: &Traffic) -> Markup {
    let each = row.bits as f64 / row.count.max(1) as f64;
    html! {
        td { div.bar { i style=(width(row.bits, longest)) {} } }
        td { (units::count(row.count)) }
        td { @if each < 1000.0 { (format!("{each:.1}")) } @else { (units::count(each.round() as u64)) } }
        td { (units::percent(row.bits, traffic.bits())) }
        td title={ (units::count(row.bits)) " bits" } { (units::size(row.bits as f64)) }
    }
}

fn width(part: u64, whole: u64) -> String {
    format!("width:{:.2}%", 100.0 * part as f64 / whole.max(1) as f64)
}

pub(crate) fn connections(traffic: &Traffic, palette: &Palette<'_>) -> Markup {
    let most = traffic.connections.iter().map(|connection| 8 * connection.stats.bytes_sent).max().unwrap_or(0);
    html! {
        section {
            h2 { "Connections" }
            div.scroll { table.connections {
                tr {
                    th { "To" } th {} th { "Sent" } th { "Rate" } th { "Round trip" } th { "Lost" }
                    th title="Reliable blobs and parts that were sent again" { "Resends" }
                    th title="Unreliable blobs that went stale, or were pushed out of a full queue" { "Drops" }
                    th title="Updates sent absolute, as their baseline had left the history" { "Fallbacks" }
                }
                @for entry in &traffic.connections { (connection(entry, most, palette)) }
            } }
        }
    }
}

pub(crate) fn recipient(connection: &ConnectionTraffic) -> String {
    connection.id.map_or("the server".into(), |id| id.to_string())
}

fn connection(connection: &ConnectionTraffic, most: u64, palette: &Palette<'_>) -> Markup {
    let ConnectionTraffic { duration, stats, accounts, .. } = connection;
    html! {
        tr {
            td { (recipient(connection)) }
            td { div.bar {
                @for series in &palette.0 {
                    @let bits = series.bits_in(accounts);
                    i style={ (palette::style(series.colour)) ";" (width(bits, most)) }
                        title={ (series.name) ": " (units::size(bits as f64)) } {}
                }
            } }
            td { (units::size(8.0 * stats.bytes_sent as f64)) }
            td { (units::rate(8 * stats.bytes_sent, *duration)) }
            td { @if let Some(time) = stats.round_trip { (time.as_millis()) " ms" } @else { "–" } }
            td { (units::percent(stats.packets_lost, stats.packets_sent)) }
            @for count in [stats.resends, stats.blobs_dropped_unsent, stats.baseline_fallbacks] {
                td.dim[count == 0] { (units::count(count)) }
            }
        }
    }
}
