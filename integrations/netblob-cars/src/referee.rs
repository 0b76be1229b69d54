//! Sees both ends, and measures how far each tick's first prediction was from the server's result.

use std::collections::BTreeMap;
use std::fmt;

use netblob::Tick;

use crate::pitch::Pitch;

/// In metres. It is also the step of a position, so no smaller error is reported as a correction.
const VISIBLE: f32 = 0.01;

const BODIES: [&str; 3] = ["own car", "other car", "ball"];

/// What the drivers do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// They hold their controls, but the last change may still be on its way.
    Settling,
    Steady,
    Changing,
}

/// The positions of [`BODIES`] for the driver at one place.
type Positions = [[f32; 2]; 3];

fn positions(pitch: &Pitch, place: usize) -> Positions {
    [pitch.cars[place].body.position, pitch.cars[1 - place].body.position, pitch.ball.position]
}

#[derive(Default)]
pub struct Referee {
    /// By tick and place, until the server has run that tick.
    predicted: BTreeMap<(Tick, usize), Positions>,
    report: Report,
}

/// What happened in one stage.
#[derive(Default)]
pub struct Report {
    /// For each of [`BODIES`], in metres.
    errors: [Vec<f32>; 3],
    corrections: usize,
    collision_ticks: usize,
}

impl Referee {
    pub fn on_predicted(&mut self, tick: Tick, pitch: &Pitch, place: usize) {
        self.predicted.insert((tick, place), positions(pitch, place));
    }

    pub fn on_corrections(&mut self, count: usize) {
        self.report.corrections += count;
    }

    pub fn on_served(&mut self, tick: Tick, pitch: &Pitch) {
        self.report.collision_ticks += usize::from(pitch.physics.has_collision());
        for place in 0..2 {
            let Some(predicted) = self.predicted.remove(&(tick, place)) else { continue };
            for ((errors, guess), truth) in self.report.errors.iter_mut().zip(predicted).zip(positions(pitch, place)) {
                errors.push((guess[0] - truth[0]).hypot(guess[1] - truth[1]));
            }
        }
    }

    pub fn end_stage(&mut self) -> Report {
        let mut report = std::mem::take(&mut self.report);
        report.errors.iter_mut().for_each(|errors| errors.sort_by(f32::total_cmp));
        report
    }
}

impl Report {
    /// What must hold while nobody changes input.
    pub fn check_steady(&self) -> Result<(), String> {
        match self.errors.iter().flatten().copied().reduce(f32::max) {
            None => Err("no tick was predicted in time".into()),
            Some(worst) if worst >= VISIBLE => Err(format!("with steady input, a prediction was {worst:.3} m off")),
            Some(_) if self.collision_ticks == 0 => Err("nothing collided, so the physics was not tested".into()),
            Some(_) => Ok(()),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} ticks with a collision, {} corrections", self.collision_ticks, self.corrections)?;
        for (body, errors) in BODIES.iter().zip(&self.errors).filter(|(_, errors)| !errors.is_empty()) {
            let [median, high, worst] = [50, 95, 100].map(|percent| errors[(errors.len() - 1) * percent / 100] * 100.0);
            writeln!(f, "    {body:<9}  off by {median:5.1} cm in the median, {high:5.1} at 95%, {worst:5.1} at most")?;
        }
        Ok(())
    }
}
