//! What a guest has to show at one moment.

use netblob::{ServerTime, Stats};

use crate::meter::Meter;
use crate::protocol::{Bolt, Heard, Ship};
use crate::transport::Weather;

/// A ship as it is to be drawn.
#[derive(Debug)]
pub struct Seen {
    /// Its state at the scene's time, or as it is predicted.
    pub ship: Ship,
    /// Whether it is this player's.
    pub mine: bool,
}

/// A bolt as it is to be drawn.
#[derive(Clone, Debug)]
pub struct Flying {
    /// Where and how it started.
    pub bolt: Bolt,
    /// The seconds since then.
    pub age: f32,
}

/// All that a frame shows. The field is at one time on the host's clock, a little in the past. Only what is
/// predicted is ahead of that.
#[derive(Debug)]
pub struct Scene {
    /// That time.
    pub time: ServerTime,
    /// The ships, with the best score first.
    pub ships: Vec<Seen>,
    /// The bolts in flight.
    pub bolts: Vec<Flying>,
    /// The latest bolts to have landed.
    pub landed: Vec<Bolt>,
    /// The latest lines of chat, oldest first.
    pub chat: Vec<Heard>,
    /// The recent traffic.
    pub meter: Meter,
    /// netblob's counters.
    pub stats: Stats,
    /// The faults on the link, unless it can have none.
    pub weather: Option<Weather>,
    /// Whether this player's ship is predicted.
    pub predicts: bool,
    /// How often the host has put the prediction right: after a hit, or an input that came too late.
    pub corrections: u32,
}

impl Scene {
    /// This player's ship, once it has arrived.
    pub fn mine(&self) -> Option<&Ship> {
        self.ships.iter().find(|seen| seen.mine).map(|seen| &seen.ship)
    }
}
