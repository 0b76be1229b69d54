//! Reads a recorded match. docs/performance.md describes the columns.

use std::{collections::HashSet, fmt::Display, path::Path, str::FromStr, time::Duration};

use anyhow::{Context, Result, anyhow, bail, ensure};
use csv::{ReaderBuilder, StringRecord, Trim};

/// What happened to the bodies in one frame.
pub struct Frame {
    number: u64,
    pub time: Duration,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub body: u64,
    /// The body's new state, or `None` when it despawns.
    pub state: Option<Motion>,
    pub source_bits: u64,
}

/// A body's state in the file's own units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Motion {
    pub sleeping: bool,
    pub position: [f32; 3],
    pub rotation: [f32; 4],
    pub velocity: [f32; 3],
    /// In hundredths of a radian per second.
    pub spin: [f32; 3],
}

pub fn read(path: &Path) -> Result<Vec<Frame>> {
    read_frames(path).with_context(|| format!("cannot read {}", path.display()))
}

fn read_frames(path: &Path) -> Result<Vec<Frame>> {
    let text = std::fs::read_to_string(path)?;
    // The csv crate counts a record's line from the previous record's `\r`, one short.
    parse(&text.replace("\r\n", "\n"))
}

fn parse(text: &str) -> Result<Vec<Frame>> {
    let mut reader = ReaderBuilder::new().trim(Trim::All).flexible(true).from_reader(text.as_bytes());
    let header = reader.headers()?.clone();
    let mut frames = Vec::new();
    let mut live = HashSet::new();
    for record in reader.records() {
        let record = record?;
        if record.iter().all(str::is_empty) {
            continue;
        }
        let line = Line { header: &header, record: &record };
        let row = line.row(&mut live)?;
        line.frame(&mut frames)?.rows.push(row);
    }
    ensure!(!frames.is_empty(), "there are no rows under a header");
    Ok(frames)
}

/// One record, whose cells are reached by column name.
struct Line<'a> {
    header: &'a StringRecord,
    record: &'a StringRecord,
}

impl Line<'_> {
    /// The frame that this line belongs to: the last one, or a new one after it.
    fn frame<'f>(&self, frames: &'f mut Vec<Frame>) -> Result<&'f mut Frame> {
        let number = self.parse("frame")?;
        let time = Duration::from_millis(self.parse::<u32>("time_ms")?.into());
        match frames.last() {
            Some(last) if number < last.number => Err(self.error("frame", "frames must not go back"))?,
            Some(last) if time < last.time => Err(self.error("time_ms", "time must not go back"))?,
            Some(last) if number == last.number => {}
            _ => frames.push(Frame { number, time, rows: Vec::new() }),
        }
        Ok(frames.last_mut().expect("a frame was just found or added"))
    }

    fn row(&self, live: &mut HashSet<u64>) -> Result<Row> {
        let body = self.parse("body")?;
        if self.record.iter().skip(self.header.len()).any(|cell| !cell.is_empty()) {
            let last = &self.header[self.header.len() - 1];
            return Err(self.error(last, "more cells follow than the header names"));
        }
        let event = self.cell("event")?;
        let in_order = match event {
            "spawn" => live.insert(body),
            "update" => live.contains(&body),
            "despawn" => live.remove(&body),
            _ => Err(self.error("event", format!("`{event}` is not spawn, update or despawn")))?,
        };
        if !in_order {
            let state = if event == "spawn" { "already" } else { "not" };
            return Err(self.error("body", format!("{event} of body {body}, which is {state} spawned")));
        }
        let (state, source_bits) = match event {
            "despawn" => (None, 0),
            _ => (Some(self.motion()?), self.parse::<u32>("source_bits")?.into()),
        };
        Ok(Row { body, state, source_bits })
    }

    fn motion(&self) -> Result<Motion> {
        let sleeping = match self.cell("sleeping")? {
            "0" => false,
            "1" => true,
            other => Err(self.error("sleeping", format!("`{other}` is not 0 or 1")))?,
        };
        let rotation = self.floats(["qx", "qy", "qz", "qw"])?;
        let length = rotation.iter().map(|c| c * c).sum::<f32>().sqrt();
        if (length - 1.0).abs() > 1e-3 {
            return Err(self.error("qw", format!("qx to qw have length {length}, not 1")));
        }
        Ok(Motion {
            sleeping,
            position: self.floats(["px", "py", "pz"])?,
            rotation,
            velocity: self.floats(["vx", "vy", "vz"])?,
            spin: self.floats(["wx", "wy", "wz"])?,
        })
    }

    fn floats<const N: usize>(&self, columns: [&str; N]) -> Result<[f32; N]> {
        let mut values = [0.0f32; N];
        for (value, column) in values.iter_mut().zip(columns) {
            *value = self.parse(column)?;
            if !value.is_finite() {
                return Err(self.error(column, format!("`{value}` is not a finite number")));
            }
        }
        Ok(values)
    }

    fn parse<T: FromStr<Err: Display>>(&self, column: &str) -> Result<T> {
        let cell = self.cell(column)?;
        cell.parse().map_err(|error| self.error(column, format!("`{cell}`: {error}")))
    }

    fn cell(&self, column: &str) -> Result<&str> {
        let named = |name: &str| name.eq_ignore_ascii_case(column);
        let Some(index) = self.header.iter().position(named) else {
            bail!(
                "line 1, column `{column}`: missing from the header, which must come first and be separated by commas"
            );
        };
        self.record.get(index).ok_or_else(|| self.error(column, "the line ends before it"))
    }

    fn error(&self, column: &str, problem: impl Display) -> anyhow::Error {
        let line = self.record.position().map_or(0, csv::Position::line);
        anyhow!("line {line}, column `{column}`: {problem}")
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    const HEADER: &str = "frame,time_ms,body,event,sleeping,px,py,pz,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz,source_bits";
    const SPAWN: &str = "0,0,7,spawn,0,1,2,3,0,0,0,1,4,5,6,7,8,9,200";

    fn error_of(third_line: &str) -> String {
        let text = format!("{HEADER}\n{SPAWN}\n{third_line}\n");
        parse(&text).err().expect("the file is bad").to_string()
    }

    #[test]
    fn rows_are_grouped_by_frame() {
        let frames = parse(&format!("{HEADER}\n{SPAWN}\n,,,\n5,160,7,despawn\n")).unwrap();
        assert_eq!(frames.len(), 2);
        assert_eq!(frames[0].rows[0].state.unwrap().spin, [7.0, 8.0, 9.0]);
        assert_eq!(frames[1].rows[0].state, None);
    }

    #[test]
    fn a_bad_cell_is_named_by_line_and_column() {
        for (line, column) in [
            ("1,33,7,update,0,1,x,3,0,0,0,1,4,5,6,7,8,9,200", "py"),
            ("1,33,7,update,0,1,2,3,0,0,0,1,NaN,5,6,7,8,9,200", "vx"),
            ("1,33,8,update,0,1,2,3,0,0,0,1,4,5,6,7,8,9,200", "body"),
            ("1,33,7,moved,0,1,2,3,0,0,0,1,4,5,6,7,8,9,200", "event"),
            ("1,33,7,update,0,1,2,3", "qx"),
        ] {
            let error = error_of(line);
            assert!(error.starts_with(&format!("line 3, column `{column}`")), "{error}");
        }
    }
}
