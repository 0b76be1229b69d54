//! The clients of the match, and the part that each plays.

use std::error::Error;
use std::time::Duration;

use netblob::predict::Spawns;
use netblob::sim::Frame;

use crate::bot::Bot;
use crate::lobby::{Member, PASSWORD};
use crate::netcode;
use crate::state::{Log, Screen, Seat};
use crate::types::Login;

pub const MAPS: [&str; 2] = ["harbour", "quarry"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Plays in the server's process.
    Host,
    /// Blocks for 15 s to load a map.
    SlowLoader,
    /// Crashes, and comes back.
    Returner,
    Regular(u16),
    /// Watches the host.
    Spectator,
    /// Does not know the password.
    Intruder,
}

/// One client's game. It is the same code in every role.
pub struct Actor {
    pub role: Role,
    pub member: Member,
    pub seat: Seat,
}

impl Actor {
    pub fn new(role: Role, seed: u64) -> Self {
        let login = Login {
            name: format!("{role:?}"),
            password: if role == Role::Intruder { "guess" } else { PASSWORD }.into(),
            watches: (role == Role::Spectator).then(|| format!("{:?}", Role::Host)),
        };
        let load_time = Duration::from_millis(if role == Role::SlowLoader { 15_000 } else { 200 });
        let seat = Seat { pad: Bot::new(seed), me: None, rockets: Spawns::default(), log: Log::default() };
        Self { role, member: Member::new(login, load_time), seat }
    }

    pub fn frame(&mut self, frame: &mut Frame<'_>) -> Result<Screen, Box<dyn Error>> {
        self.member.frame(frame.client, frame.now)?;
        Ok(netcode::frame(frame.client, frame.now, &mut self.seat)?)
    }
}
