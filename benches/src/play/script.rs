//! What a player did in each tick. docs/performance.md describes the file's columns.

use std::{fmt::Display, ops::RangeInclusive, path::Path, str::FromStr, sync::Arc};

use anyhow::{Context, Result, bail, ensure};
use csv::{Position, ReaderBuilder, StringRecord, Trim};

use super::game::{self, Controls, FULL_SPEED};

const COLUMNS: [&str; 6] = ["tick", "pitch", "yaw", "forward", "side", "buttons"];

/// Gives one row at a time, and starts again after the last.
#[derive(Clone)]
pub struct Script {
    rows: Arc<[Controls]>,
    played: u32,
    is_tagged: bool,
}

impl Script {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || Self::parse(&std::fs::read_to_string(path)?);
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    pub(super) fn parse(text: &str) -> Result<Self> {
        // Only with plain line feeds does the csv crate count lines right.
        let text = text.replace("\r\n", "\n");
        let mut reader = ReaderBuilder::new().trim(Trim::All).flexible(true).from_reader(text.as_bytes());
        let header = reader.headers()?.clone();
        let mut places = [0; COLUMNS.len()];
        for (place, column) in places.iter_mut().zip(COLUMNS) {
            *place = find_column(&header, column)?;
        }

        let (mut rows, mut last_tick) = (Vec::new(), None);
        for record in reader.records() {
            let record = record?;
            if record.iter().all(str::is_empty) {
                continue;
            }
            let line = record.position().map_or(0, Position::line);
            let has_extra_cells = record.iter().skip(header.len()).any(|cell| !cell.is_empty());
            ensure!(!has_extra_cells, "line {line} has more cells than the header");
            let cells = places.map(|place| Cell { column: &header[place], text: record.get(place).unwrap_or("") });
            let (tick, controls) = parse_row(cells).with_context(|| format!("line {line}"))?;
            ensure!(last_tick.replace(tick) < Some(tick), "line {line}: column `tick` must rise from row to row");
            rows.push(controls);
        }
        ensure!(!rows.is_empty(), "there are no rows under the header");
        Ok(Self { rows: rows.into(), played: 0, is_tagged: false })
    }

    /// The same with a serial number in place of the buttons. Many rows repeat, and this tells them apart.
    pub fn tagged(&self) -> Self {
        Self { is_tagged: true, ..self.clone() }
    }

    pub fn next_row(&mut self) -> Controls {
        let row = self.rows[self.played as usize % self.rows.len()];
        self.played += 1;
        if self.is_tagged { Controls { buttons: self.played, ..row } } else { row }
    }
}

fn find_column(header: &StringRecord, column: &str) -> Result<usize> {
    let mut places = (0..header.len()).filter(|&place| header[place].eq_ignore_ascii_case(column));
    match (places.next(), places.next()) {
        (Some(place), None) => Ok(place),
        (Some(_), Some(_)) => bail!("the header has two columns `{column}`"),
        (None, _) => bail!("no column `{column}`: the first line must be a header like `{}`", COLUMNS.join(",")),
    }
}

fn parse_row([tick, pitch, yaw, forward, side, buttons]: [Cell<'_>; 6]) -> Result<(u64, Controls)> {
    let controls = Controls {
        pitch: pitch.angle()?,
        yaw: yaw.angle()?,
        forward: forward.speed()?,
        side: side.speed()?,
        buttons: buttons.number("a whole number", 0..=u32::MAX)?,
    };
    Ok((tick.number("a whole number", 0..=u64::MAX)?, controls))
}

struct Cell<'a> {
    column: &'a str,
    text: &'a str,
}

impl Cell<'_> {
    fn angle(&self) -> Result<u16> {
        Ok(game::angle(self.number::<f32>("degrees", -360.0..=360.0)? / 360.0))
    }

    fn speed(&self) -> Result<i16> {
        let most = f32::from(FULL_SPEED);
        Ok(self.number("a speed", -most..=most)?.round() as i16)
    }

    fn number<T: FromStr + PartialOrd + Display>(&self, meaning: &str, range: RangeInclusive<T>) -> Result<T> {
        let (Self { column, text }, least, most) = (self, range.start(), range.end());
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.with_context(|| {
            format!("column `{column}`: expected {meaning} from {least} to {most}, and found {text:?}")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{Controls, Script};

    #[test]
    fn a_file_that_a_spreadsheet_has_saved_gives_the_same_rows() {
        let clean = "tick,pitch,yaw,forward,side,buttons\n0,-90,45,450,-175,9\n1,0,360,0,0,0\n";
        let saved =
            "\u{feff}Yaw, Tick,pitch,side,forward,buttons,note\r\n45,0,-90,-175,450.0,9,x\r\n\r\n,,,\r\n360,1,0,0,0,0";
        let first = Controls { pitch: 49_152, yaw: 8192, forward: 450, side: -175, buttons: 9 };
        for text in [clean, saved] {
            assert_eq!(*Script::parse(text).unwrap().rows, [first, Controls::default()]);
        }
    }

    #[test]
    fn a_bad_row_is_named_by_its_line() {
        for (row, cause) in [
            ("1,NaN,0,0,0,0", "column `pitch`"),
            ("1,0,0,451,0,0", "column `forward`"),
            ("1,0,0,0,0", "column `buttons`"),
            ("0,0,0,0,0,0", "must rise"),
            ("1,0,5,0,0,0,0", "more cells"),
        ] {
            let text = format!("tick,pitch,yaw,forward,side,buttons\r\n0,0,0,0,0,0\r\n{row}\r\n");
            let error = format!("{:#}", Script::parse(&text).err().expect("the row is bad"));
            assert!(error.starts_with("line 3") && error.contains(cause), "{error}");
        }
    }
}
