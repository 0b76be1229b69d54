//! The figures as text.

use std::fmt::{self, Formatter};
use std::time::Duration;

use super::figures::{ConnectionTraffic, Row, Traffic};

impl fmt::Display for Traffic {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (bytes, seconds) = (self.bits() / 8, self.duration.as_secs_f64());
        writeln!(f, "{bytes} bytes sent in {seconds:.1} s\n")?;
        self.write_accounts(f)?;
        writeln!(
            f,
            "\n{:<18} {:>11} {:>9} {:>8} {:>7} {:>8} {:>6} {:>10}",
            "to", "bytes", "bytes/s", "packets", "lost", "resends", "drops", "fallbacks"
        )?;
        self.connections.iter().try_for_each(|connection| write_connection(connection, f))?;
        self.hints
            .iter()
            .enumerate()
            .try_for_each(|(at, hint)| writeln!(f, "{}hint: {hint}", if at == 0 { "\n" } else { "" }))
    }
}

impl Traffic {
    fn write_accounts(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let names =
            self.accounts.iter().flat_map(|account| account.rows.iter().map(label).chain([account.name.into()]));
        let width = names.map(|name| name.chars().count()).max().unwrap_or(0).max(18);
        let total = self.bits().max(1) as f64;
        let share = |bits: u64| 100.0 * bits as f64 / total;
        writeln!(f, "{:<width$} {:>12} {:>7} {:>10} {:>10}", "type and field", "bits", "share", "times", "bits each")?;
        for account in &self.accounts {
            writeln!(f, "{:<width$} {:>12} {:>6.1}%", account.name, account.bits(), share(account.bits()))?;
            for row @ &Row { bits, count, .. } in &account.rows {
                let each = bits as f64 / count.max(1) as f64;
                writeln!(f, "{:<width$} {bits:>12} {:>6.1}% {count:>10} {each:>10.1}", label(row), share(bits))?;
            }
        }
        Ok(())
    }
}

fn label(row: &Row) -> String {
    if row.is_field { format!("  {}", row.name) } else { format!("  ({})", row.name) }
}

fn write_connection(
    ConnectionTraffic { id, duration, stats, .. }: &ConnectionTraffic,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    writeln!(
        f,
        "{:<18} {:>11} {:>9.0} {:>8} {:>6.1}% {:>8} {:>6} {:>10}",
        id.map_or_else(|| "the server".into(), |id| id.to_string()),
        stats.bytes_sent,
        stats.bytes_sent as f64 / Duration::from_secs(1).max(*duration).as_secs_f64(),
        stats.packets_sent,
        100.0 * stats.packets_lost as f64 / stats.packets_sent.max(1) as f64,
        stats.resends,
        stats.blobs_dropped_unsent,
        stats.baseline_fallbacks,
    )
}
