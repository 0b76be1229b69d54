//! The way to the game for the player who hosts it.

use std::time::Duration;

use netblob::Client;
use netblob::matches::LocalLink;
use netblob::sim::Faults;

use super::game::SharedGame;
use crate::Error;
use crate::transport::Transport;

/// Carries a guest's packets in memory, with no socket, delay or loss.
pub struct Local {
    pub(super) game: SharedGame,
    pub(super) link: LocalLink,
}

impl Transport for Local {
    fn receive(&mut self, now: Duration, client: &mut Client) -> Result<(), Error> {
        self.game.lock().exchange(&mut self.link, client, now);
        Ok(())
    }

    fn send(&mut self, now: Duration, client: &mut Client) {
        self.game.lock().exchange(&mut self.link, client, now);
    }

    fn set_faults(&mut self, _: Faults) -> bool {
        false
    }
}
