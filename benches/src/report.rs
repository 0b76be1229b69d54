//! What every workload prints: a Markdown table, then its headline figures as `key = value` lines.

use comfy_table::{CellAlignment, presets::ASCII_MARKDOWN};

/// A table whose first column names the row, and whose other columns hold figures.
pub struct Table(comfy_table::Table);

impl Table {
    pub fn new(header: &[&str]) -> Self {
        let mut table = comfy_table::Table::new();
        table.load_preset(ASCII_MARKDOWN).set_header(header);
        for column in table.column_iter_mut().skip(1) {
            column.set_cell_alignment(CellAlignment::Right);
        }
        Self(table)
    }

    pub fn row(&mut self, name: &str, cells: impl IntoIterator<Item = String>) {
        self.0.add_row([name.to_owned()].into_iter().chain(cells));
    }

    pub fn print(&self) {
        println!("{}\n", self.0);
    }
}

/// Prints a headline figure, with `decimals` digits after the point.
pub fn figure(key: &str, value: f64, decimals: usize) {
    println!("{key} = {value:.decimals$}");
}
