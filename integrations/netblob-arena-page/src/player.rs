//! The arena's guest over WebTransport, which joins again when its connection ends.

use std::time::Duration;

use netblob::Client;
use netblob::sim::Faults;
use netblob_arena::{Error, Guest, Keyboard, Transport};
use netblob_web::{SetupError, Trust, WebClient};

/// Enough tries, a second apart, to outlast the host's wait for the old connection, which holds the name.
const TRIES: u32 = 15;
const PAUSE: Duration = Duration::from_secs(1);

pub(crate) struct Web(WebClient);

impl Transport for Web {
    fn receive(&mut self, now: Duration, client: &mut Client) -> Result<(), Error> {
        Ok(self.0.receive(now, client)?)
    }

    fn send(&mut self, _: Duration, client: &mut Client) {
        self.0.send(client);
    }

    fn set_faults(&mut self, faults: Faults) -> bool {
        self.0.set_faults(faults);
        true
    }
}

/// What it takes to join.
pub(crate) struct Ticket {
    pub(crate) address: String,
    pub(crate) trust: Trust,
    pub(crate) name: String,
}

impl Ticket {
    fn join(&self, now: Duration) -> Result<Guest<Web>, SetupError> {
        Ok(Guest::new(Web(WebClient::connect(&self.address, &self.trust, &self.name)?), now))
    }
}

enum Stage {
    Joining,
    Playing,
    Pausing { until: Duration },
    GivenUp,
}

pub(crate) struct Player {
    pub(crate) guest: Guest<Web>,
    pub(crate) keyboard: Keyboard,
    /// How often it has got its ship.
    pub(crate) joins: u32,
    /// What to tell the player, or nothing.
    pub(crate) notice: String,
    ticket: Ticket,
    stage: Stage,
    /// None at first: what keeps a player out of a game that it was never in will not pass by itself.
    tries_left: u32,
}

impl Player {
    pub(crate) fn new(ticket: Ticket, now: Duration) -> Result<Self, SetupError> {
        let (guest, keyboard, notice) = (ticket.join(now)?, Keyboard::default(), "Joining".into());
        Ok(Self { guest, keyboard, joins: 0, notice, ticket, stage: Stage::Joining, tries_left: 0 })
    }

    pub(crate) fn update(&mut self, now: Duration) {
        if matches!(self.stage, Stage::Joining | Stage::Playing)
            && let Err(error) = self.play(now)
        {
            self.fail(&error, now);
        }
        if matches!(self.stage, Stage::Pausing { until } if now >= until) {
            match self.ticket.join(now) {
                Ok(guest) => (self.guest, self.stage) = (guest, Stage::Joining),
                Err(error) => self.fail(&error.into(), now),
            }
        }
    }

    fn play(&mut self, now: Duration) -> Result<(), Error> {
        self.guest.update(now, self.keyboard.controls(self.guest.ship()))?;
        if matches!(self.stage, Stage::Joining) && self.guest.ship().is_some() {
            self.stage = Stage::Playing;
            self.joins += 1;
            self.tries_left = TRIES;
            self.notice.clear();
        }
        Ok(())
    }

    fn fail(&mut self, error: &Error, now: Duration) {
        let was_playing = matches!(self.stage, Stage::Playing);
        if self.tries_left == 0 {
            self.notice = format!("Cannot join: {error}");
            self.stage = Stage::GivenUp;
            return;
        }
        if was_playing {
            self.notice = format!("Disconnected: {error}. Joining again");
        }
        self.tries_left -= 1;
        self.stage = Stage::Pausing { until: if was_playing { now } else { now + PAUSE } };
    }
}
